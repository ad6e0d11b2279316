"""Reading `groups`: which folders become groups, and what a wrong setting says."""

import pytest

from grader.course.loading import load_course
from grader.util.errors import SetupError
from tests.support import write

FILES = ["sample/1", "secret/easy/1", "secret/easy/deep/2", "secret/hard/3", "secret/4"]


def load(folder, *lines, cases=None):
    config = "assignments:\n  sums:\n    reference: sums.py\n"
    config += "".join(f"    {line}\n" for line in lines)
    inputs = {f"testcases/sums/{name}.in": name for name in FILES}
    write(folder, {"config.yaml": config, "sums.py": "print(input())", **inputs})
    return load_course(folder / "config.yaml", cases).exercises["sums"]


def points_by_id(exercise):
    return {case.id: case.points for case in exercise.cases}


def test_no_folder_is_a_group_until_it_is_named(tmp_path):
    assert set(points_by_id(load(tmp_path))) == {"sample-1", "secret-easy-1", "2", "3", "4"}


def test_a_file_is_in_the_innermost_folder_that_is_named(tmp_path):
    exercise = load(tmp_path, "groups: {easy: 10, secret/hard: {needs: sample}, secret: 7}")
    assert points_by_id(exercise) == {
        "sample-1/sample": 1,
        "secret-easy-1/easy": 5,
        "2/easy": 5,
        "3/secret/hard": 1,
        "4/secret": 7,
    }
    assert [case.hidden for case in exercise.cases] == [False, True, True, True, True]


def test_some_of_the_cases_can_be_given_alone_but_a_misspelt_group_is_still_found(tmp_path):
    sample = tmp_path / "testcases/sums/sample"
    exercise = load(tmp_path, "groups: {sample: 4, easy: {points: 6, needs: sample}}", cases=sample)
    assert points_by_id(exercise) == {"1/sample": 4}
    with pytest.raises(SetupError, match="no case is in the group esay"):
        load(tmp_path, "groups: {sample: 4, esay: 6}", cases=sample)


def test_a_packaged_assignment_can_have_groups(tmp_path):
    write(tmp_path, {"config.yaml": "assignments: {three-digits: {groups: {B: 1000}}}"})
    cases = load_course(tmp_path / "config.yaml").exercises["three-digits"].cases
    assert sum(case.points for case in cases if case.group == "B") == 1000


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["groups:", "  easy: 1", "  hrad: 2"], ":6: no case is in the group hrad."),
        (["groups:", "  easy:", "    needs:", "    - none"], ":7: no case is in the group none."),
        (
            ["groups:", "  easy: {needs: easy}"],
            ":5: groups can't need each other in a circle: easy needs easy.",
        ),
        (
            [
                "groups:",
                "  easy: {needs: hard}",
                "  hard: {needs: sample}",
                "  sample: {needs: easy}",
            ],
            ":5: groups can't need each other in a circle: "
            "easy needs hard, which needs sample, which needs easy.",
        ),
        (["groups:", "  easy: {points: -1}"], ':5: points is "-1"'),
        (["groups:", "  easy: {need: hard}"], ":5: need is not a known key. Did you mean needs?"),
        (["groups: [easy]"], ":4: groups should be keys with values."),
        (["groups: {secret: {bonus: true}, sample: 0}"], ":2: all of its points are a bonus"),
        (["forbid:", "- sorted", "- '**'"], ':6: an item of forbid is "**", which is not a name'),
    ],
)
def test_a_wrong_setting_is_reported_with_its_line(tmp_path, lines, message):
    with pytest.raises(SetupError) as error:
        load(tmp_path, *lines)
    assert f"config.yaml{message}" in str(error.value)


def test_points_cannot_be_shared_among_cases_that_have_none(tmp_path):
    write(tmp_path, {"testcases/sums/more.yaml": "cases: [{name: a, group: free, points: 0}]"})
    with pytest.raises(SetupError, match=":5: the cases of free all have 0 points"):
        load(tmp_path, "groups:", "  free: 3")
