"""A course's own `expansion_limit` and `main`."""

import subprocess
import sys

import pytest

from grader.assignments.three_digits.assignment import (
    ThreeDigits,
    ThreeDigitsSettings,
    ThreeDigitsSpec,
)
from grader.assignments.three_digits.judging.advice import advice_for
from grader.assignments.three_digits.mistakes import mistakes_at
from reference.three_digits import EXPANSION_LIMIT
from tests.assignments.three_digits import diagnosing
from tests.assignments.three_digits.planted import planted
from tests.assignments.three_digits.test_judge import EXPANDED, PATH, WEIGHTS
from tests.support import RIGHT_PYTHON, course_with, results, verdicts, write

pytestmark = pytest.mark.slow

MISTAKES = mistakes_at(EXPANSION_LIMIT)
CASES = """\
assignment: three-digits
cases:
  - {name: near, start: 320, goal: 110, algorithms: [D]}
  - {name: endless, start: 000, goal: 999, forbidden: [999], algorithms: [B, I]}
"""


def config(limit):
    return f"assignments: {{three-digits: {{expansion_limit: {limit}, line_hints: false}}}}"


def with_limit(limit, source=RIGHT_PYTHON):
    assert source.count("LIMIT = 1000") == 1
    return source.replace("LIMIT = 1000", f"LIMIT = {limit}")


def case(limit, letter, start="000", goal="999", forbidden=("999",)):
    spec = ThreeDigitsSpec(name="x", start=start, goal=goal, forbidden=forbidden, algorithms=letter)
    return next(ThreeDigits(ThreeDigitsSettings(expansion_limit=limit)).make_cases(spec))


def causes(cases, source):
    limit = cases[0].key.trace.limit
    return diagnosing.causes(diagnosing.running(source), cases, diagnosing.packaged(limit))


@pytest.mark.parametrize(
    ("limit", "code", "said"),
    [
        (50, "limit-ignored", "fails once it has expanded 50 nodes."),
        (999, "limit-too-high", "At most 999 nodes are expanded. Stop before the 1000th."),
        (10_000, "limit-too-low", "may expand a full 10000 nodes"),
    ],
)
def test_a_program_that_keeps_1000_is_told_the_courses_limit(run, limit, code, said):
    programs = {"right/ThreeDigits.py": with_limit(limit), "old/ThreeDigits.py": RIGHT_PYTHON}
    course_with(programs, config(limit), CASES)
    assert run().exit_code == 0
    assert verdicts(results()["right"]) == ["pass"] * 3
    assert verdicts(results()["old"]) == ["pass", "wrong", "wrong"]
    for wrong in results()["old"]["cases"][1:]:
        cause = wrong["findings"][0]
        assert cause["code"] == code
        assert said in cause["message"]
        assert not cause.get("tentative")


# The known mistakes are worked out again for each limit, which is slow for a high one.
@pytest.mark.parametrize("limit", [50, 160, 1200])
@pytest.mark.parametrize(("change", "code"), [(1, "limit-too-high"), (-1, "limit-too-low")])
def test_off_by_one_is_named_at_any_limit(limit, change, code):
    found = causes([case(limit, "B"), case(limit, "I")], with_limit(limit + change))
    assert [(cause.code, cause.tentative) for cause in found] == [(code, False)] * 2


def test_a_limit_for_each_pass_is_named_with_the_courses_limit():
    source = with_limit(50, planted("ids-limit-per-pass"))
    (cause,) = causes([case(50, "B"), case(50, "I")], source)
    assert cause.code == "ids-limit-per-pass"
    assert "limit of 50 expansions" in cause.message


def test_a_long_list_is_diagnosed_where_the_limit_is_high():
    (cause,) = causes([case(10_000, "I")], with_limit(20_000))
    assert cause.code == "limit-ignored"


def test_no_advice_keeps_the_handouts_limit():
    codes = {mistake.code for mistake in MISTAKES} | {"limit-counts-generated", "forbidden-counted"}
    assert [code for code in codes if "100" in advice_for(code, 500)] == []


@pytest.mark.parametrize(
    ("limit", "said"), [(1, "1 node is expanded. Stop before the 2nd."), (111, "the 112th.")]
)
def test_advice_is_grammatical(limit, said):
    assert advice_for("limit-too-high", limit).endswith(said)


@pytest.mark.parametrize(("limit", "verdict"), [(6, "pass"), (7, "wrong")])
def test_a_goal_at_the_last_expansion_may_be_missed(limit, verdict):
    key = case(limit, "A", "320", "110", ()).key
    assert key.judge(f"{PATH}\n{EXPANDED}".encode(), WEIGHTS).verdict == "pass"
    assert key.judge(f"No solution found.\n{EXPANDED}".encode(), WEIGHTS).verdict == verdict


def test_solve_follows_the_limit(grader):
    write(".", {"config.yaml": config(3), "in.txt": "320\n110"})
    printed = grader("solve", "three-digits", "A", "in.txt").output
    assert printed == "No solution found.\n320,310,210\n"


@pytest.mark.parametrize("limit", ["0", "10001", "2.5", "many"])
def test_a_limit_out_of_range_is_refused(grader, limit):
    course_with({}, config(limit), CASES)
    refusal = grader("audit")
    assert refusal.exit_code == 2
    assert "config.yaml:1: expansion_limit" in refusal.output


@pytest.mark.parametrize("limit", [1, 2, 7, 26])
def test_generated_cases_pass_the_audit_at_a_low_limit(grader, limit):
    course_with({}, config(limit), CASES)
    assert grader("audit").exit_code == 1
    grader("generate", "--assignment", "three-digits", "--seed", 1, "--out", "testcases/new.yaml")
    audit = grader("audit")
    assert audit.exit_code == 0, audit.output


def test_only_a_limit_below_100_leaves_mistakes_out():
    left_out = set(MISTAKES) - set(mistakes_at(25))
    assert "ids-reopens-shallower" in {mistake.code for mistake in left_out}
    assert set(MISTAKES) <= set(mistakes_at(100))


def test_hunt_follows_the_limit(grader, bubblewrap):
    course_with({"old/ThreeDigits.py": RIGHT_PYTHON}, config(8), CASES)
    hunt = grader("hunt", "submissions/old", "--seed", 1, "--sandbox", "bubblewrap")
    assert hunt.exit_code == 1
    assert "fails once it has expanded 8 nodes." in " ".join(hunt.output.split())


def test_the_kit_has_both_twists(grader):
    programs = {"right/Digits.py": with_limit(50), "old/Digits.py": RIGHT_PYTHON}
    course_with(programs, "assignments: {three-digits: {main: Digits, expansion_limit: 50}}", CASES)
    assert grader("kit", "--out", "check.pyz").exit_code == 0

    def check(name):
        command = [sys.executable, "-I", "-S", "check.pyz", f"submissions/{name}"]
        return subprocess.run(command, capture_output=True, text=True)

    assert check("right").returncode == 0
    assert "fails once it has expanded 50 nodes." in " ".join(check("old").stdout.split())


def test_the_main_file_can_have_another_name(grader, run):
    programs = {
        "new/Digits.py": RIGHT_PYTHON,
        "new/ThreeDigits.py": "if __name__ == '__main__': print('wrong file')",
        "old/ThreeDigits.py": RIGHT_PYTHON,
    }
    course_with(programs, "assignments: {three-digits: {main: Digits}}", CASES)
    run()
    assert verdicts(results()["new"]) == ["pass"] * 3
    assert results()["new"]["findings"] == []
    assert "Digits.py" in results()["old"]["findings"][0]["message"].replace("ThreeDigits", "")
    assert grader("check", "submissions/new", "--sandbox", "bubblewrap").exit_code == 0
