"""A folder called secret or hidden hides the cases below it."""

import pytest

from grader.course.loading import load_course
from tests.support import write

CONFIG = "assignments: {sum: {reference: reference.py}}"
PUZZLE = "assignment: three-digits\ncases: [{name: a, start: 123, goal: 345%s}]"


@pytest.mark.parametrize(
    ("path", "text", "is_hidden"),
    [
        ("sum/a.in", "1", False),
        ("secretary/sum/a.in", "1", False),
        ("sum/secret/a.in", "1", True),
        ("Secret/sum/a.in", "1", True),
        ("hidden/sum.yaml", "assignment: sum\ncases: [{name: a}]", True),
        ("three-digits/a.yaml", PUZZLE % "", False),
        ("three-digits/HIDDEN/a.yaml", PUZZLE % "", True),
        ("hidden/a.yaml", PUZZLE % ", hidden: false", False),
    ],
)
def test_a_case_is_hidden_by_any_folder_below_testcases(tmp_path, path, text, is_hidden):
    home = tmp_path / "secret"
    write(home, {"config.yaml": CONFIG, "reference.py": "print(1)", f"testcases/{path}": text})
    course = load_course(home / "config.yaml", home / "testcases")
    hidden = {case.hidden for exercise in course.exercises.values() for case in exercise.cases}
    assert hidden == {is_hidden}
