"""A `review` answers only the questions that the marker could see when they wrote it."""

from pathlib import Path

import pytest

from tests.support import RIGHT_PYTHON, TWO_RUNS, codes, course_with, results, verdicts, write

# It has a doubt of one kind in depth-first search, and of another in hill climbing.
TWO_DOUBTS = f"""
import sys
if sys.argv[1] == 'H': import numpy_like
if sys.argv[1] == 'D': print('trying 320,420 next')
{RIGHT_PYTHON}
"""
REVIEW = "three-digits:\n  ada:\n    review: {verdict: fail, reason: %s}\n"


def add_a_case(algorithm):
    case = f"  - {{name: new, start: 320, goal: 110, algorithms: {algorithm}, hidden: true}}\n"
    write(".", {"testcases/cases.yaml": TWO_RUNS + case})


@pytest.fixture
def reviewed(run):
    course_with({"ada/ThreeDigits.py": TWO_DOUBTS})
    assert run().exit_code == 1
    write(".", {"overrides.yaml": REVIEW % "looked"})
    assert run().exit_code == 0


def test_a_question_of_another_kind_waits_until_the_review_is_reworded(grader, run, reviewed):
    add_a_case("H")
    assert [run().exit_code, run().exit_code] == [1, 1]
    assert "later-question" in codes(results()["ada"])
    assert "numpy_like" in grader("show", "ada").output
    assert "later-question" not in Path("results/feedback/three-digits/ada.html").read_text()
    write(".", {"overrides.yaml": REVIEW % "looked at both"})
    assert run().exit_code == 0


def test_the_same_question_about_another_case_is_asked_about_that_case(grader, run, reviewed):
    add_a_case("D")
    assert run().exit_code == 1
    assert verdicts(results()["ada"]) == ["wrong", "pass", "review"]
    assert '"cases": ["new/D"]' in grader("show", "ada").output
