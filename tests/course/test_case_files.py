"""Which files under testcases/ become cases, and which are refused because they would be lost."""

from pathlib import Path

import pytest

from grader.course.loading import load_course
from grader.util.errors import SetupError
from tests.support import write


def cases_of(folder, files):
    write(folder, {"config.yaml": "assignments: {lab2: {reference: ref.py}}", "ref.py": "pass"})
    write(folder / "testcases/lab2", {"1.in": "1\n", **files})
    cases = load_course(folder / "config.yaml").exercises["lab2"].cases
    return {case.id: case for case in cases}


@pytest.mark.parametrize(
    "names",
    [
        ["secret/3.in.txt"],
        ["input02.txt", "output02.txt"],
        ["2.txt"],
        ["maze1.dat", "maze2.dat"],
        ["test-3/in"],
        ["2.inp", "2.out"],
        ["too-big-1.txt", "too-big-2.txt"],
    ],
    ids=lambda names: names[0],
)
def test_a_numbered_input_that_no_case_uses_is_refused(tmp_path, names):
    with pytest.raises(SetupError) as refusal:
        cases_of(tmp_path, dict.fromkeys(names, "7\n"))
    assert f"{names[0]}:1: this looks like a numbered input" in str(refusal.value)
    assert "out" not in str(refusal.value).replace("move it out", "")


def test_notes_and_what_belongs_to_a_case_are_left_alone(tmp_path):
    names = ["README", "notes.txt", "week1-notes.txt", "week2-notes.txt", "marks-2026.csv"]
    names += ["gen1.py", "gen2.py", "1.desc", "1.png", "1.in~", "1.in.bak", "1.ans", ".DS_Store"]
    names += ["week1-plan.txt", "week2-plan.txt", "why-case-3.txt"]
    files = dict.fromkeys(names, "1\n2\n")
    files |= {"input2.txt": "5\r\n", "more.yaml": "cases: [{name: pasted, stdin: 5}]"}
    assert set(cases_of(tmp_path, files)) == {"1", "pasted"}


def test_the_settings_of_a_kattis_package_are_passed_over(tmp_path):
    files = {"secret/testdata.yaml": "on_reject: continue", "1.yaml": "hint: none"}
    assert list(cases_of(tmp_path, files)) == ["1"]


def test_links_are_followed_but_not_in_circles(tmp_path):
    write(tmp_path, {"elsewhere/2.in": "2\n", "testcases/lab2/1.in": "1\n"})
    Path(tmp_path, "testcases/lab2/secret").symlink_to(tmp_path / "elsewhere")
    Path(tmp_path, "elsewhere/back").symlink_to(tmp_path / "testcases")
    assert {id: case.hidden for id, case in cases_of(tmp_path, {}).items()} == {
        "1": False,
        "2": True,
    }


def test_an_input_is_not_taken_for_an_answer_by_a_word_in_its_name(tmp_path):
    with pytest.raises(SetupError, match=r"out-of-range-2\.txt:1"):
        cases_of(tmp_path, {"out-of-range-1.txt": "7", "out-of-range-2.txt": "8"})


def test_a_link_with_another_name_does_not_publish_a_hidden_folder(tmp_path):
    write(tmp_path, {"testcases/lab2/secret/2.in": "2\n"})
    Path(tmp_path, "testcases/lab2/all").symlink_to("secret")
    assert [id for id, case in cases_of(tmp_path, {}).items() if not case.hidden] == ["1"]


def test_a_link_that_leads_nowhere_is_refused(tmp_path):
    write(tmp_path, {"testcases/lab2/1.in": "1\n"})
    Path(tmp_path, "testcases/lab2/secret").symlink_to(tmp_path / "unmounted")
    with pytest.raises(SetupError, match="secret:1: this link leads nowhere"):
        cases_of(tmp_path, {})


def test_typed_input_ends_with_a_line_end(tmp_path):
    listed = "cases: [{name: a, stdin: x}, {name: b, stdin: x, end_last_line: false}, {name: c}]"
    files = {"more.yaml": listed, "saved.in": "x", "paired.in": "x", "paired.ans": "1"}
    given = {id: case.stdin for id, case in cases_of(tmp_path, files).items()}
    assert given == {"a": b"x\n", "b": b"x", "c": b"", "1": b"1\n", "paired": b"x", "saved": b"x\n"}


def test_binary_text_is_refused_and_not_passed_on_as_base_64(tmp_path):
    with pytest.raises(SetupError, match=r"a\.yaml:2: !!binary can't be used"):
        cases_of(tmp_path, {"a.yaml": "cases:\n- {name: a, files: {in.bin: !!binary /wCA}}"})
