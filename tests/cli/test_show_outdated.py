"""`grader show` says when the result that it prints may no longer be right."""

import pytest

from tests.support import RIGHT_PYTHON, TWO_RUNS, course_with, write

DEADLINE = "assignments: {three-digits: {deadline: 2027-03-12 23:59, time_zone: UTC}}"
MARK = "three-digits: {%s: {mark: {score: 1, reason: Copied}}}"


@pytest.mark.parametrize(
    ("change", "is_outdated"),
    [
        ({"config.yaml": DEADLINE + " # Only a comment", "overrides.yaml": MARK % "ben"}, False),
        ({"overrides.yaml": MARK % "ada"}, True),
        ({"config.yaml": DEADLINE.replace("12", "11")}, True),
        ({"testcases/cases.yaml": TWO_RUNS.replace("320", "321")}, True),
        ({"times.csv": "id,time\nada,2027-03-13 10:00"}, True),
        ({"submissions/ada/ThreeDigits.py": "print()"}, True),
    ],
)
def test_show_warns_of_a_change_until_it_is_marked(run, grader, change, is_outdated):
    course_with({"ada/ThreeDigits.py": RIGHT_PYTHON, "ben/ThreeDigits.py": RIGHT_PYTHON}, DEADLINE)
    write(".", {"times.csv": "id,time"})
    run("--times", "times.csv")
    write(".", change)
    for options in ((), ("--for-student",)):
        shown = grader("show", "ada", *options)
        assert (shown.exit_code, "out of date" in shown.output) == (0, is_outdated)
    run("--times", "times.csv")
    assert "out of date" not in grader("show", "ada").output
