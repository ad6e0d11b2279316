"""What a student can learn of the hidden cases."""

from pathlib import Path

import pytest

from tests.support import RIGHT_PYTHON, course_with, results, verdicts

CASES = """\
assignment: three-digits
cases:
  - {name: example, start: 320, goal: 110, algorithms: [B, G], points: 20}
  - {name: first, start: 472, goal: 361, algorithms: [B], hidden: true}
  - {name: second, start: 264, goal: 273, algorithms: [B], hidden: true}
  - {name: third, start: 018, goal: 007, algorithms: [G], hidden: true}
"""
FAILURES = {
    "wrong": {"472": "print('999\\n999'); sys.exit()"},
    "crash": {"472": "raise ValueError(start)"},
    "other-case": {"264": "sys.exit()"},
    "doubt": {"472": "import no_such_module"},
    "hang": {"472": "import time; time.sleep(9)"},
    # Each loses half a point.
    "format": dict.fromkeys(["472", "264"], "print('Searching')"),
}


def failing(actions):
    lines = ["import sys", "start = open(sys.argv[2]).read()[:3]"]
    lines += [f"if start == {start!r}: {action}" for start, action in actions.items()]
    return "\n".join([*lines, RIGHT_PYTHON])


@pytest.fixture
def marked(run):
    programs = {f"{name}/ThreeDigits.py": failing(actions) for name, actions in FAILURES.items()}
    course_with(programs, "limits: {cpu_seconds: 0.5}", CASES)
    run()


def test_programs_that_differ_only_in_how_they_fail_hidden_cases_get_the_same_feedback(
    marked, grader
):
    pages, texts = set(), set()
    for name in FAILURES:
        page = Path(f"results/feedback/three-digits/{name}.html").read_text()
        pages.add(page.replace(f"<title>{name}:", "").replace(f"<h1>{name}<", ""))
        texts.add(grader("show", name, "--for-student").output.removeprefix(name))
    assert len(pages) == len(texts) == 1
    assert "Hidden cases of B: 1/2" in texts.pop()
    # The marker sees how each went.
    assert len({tuple(verdicts(result)) for result in results().values()}) == len(FAILURES)
    assert "ValueError: 472" in grader("show", "crash").output
