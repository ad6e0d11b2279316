"""Converts a result into the format of Gradescope's results.json."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from grader.course.course import FORMAT_DEDUCTION
from grader.model.findings import Finding, Verdict
from grader.model.results import CaseResult, Status, SubmissionResult, worth
from grader.reports.redaction import for_student
from grader.reports.summary import deduction_text
from grader.scoring.forbidden import USES_A_FORBIDDEN_NAME
from grader.scoring.program_runs import BETTER_PROGRAM, UNTRIED_PROGRAM, VARIES_ON_A_HIDDEN_CASE
from grader.util.numbers import rounded
from grader.util.text import listed, printable

_PROVISIONAL = "This score is provisional."
_ZERO = Fraction(0)

Test = dict[str, Any]


def results_for(result: SubmissionResult, hidden_visibility: str) -> dict[str, Any]:
    """Return the contents of Gradescope's results.json.

    Students see the top-level output at once, so none of it may depend on a hidden case.
    """
    shown = for_student(result)
    lines = _finding_lines(shown.findings)
    if any(finding.code == USES_A_FORBIDDEN_NAME for finding in shown.findings):
        lines.append("A marker will look at the forbidden name, and may take marks off this score.")
    if shown.status is Status.INVALID:
        lines.append("Nothing could be marked.")
    # If a public case has the wrong format, it is safe to say so while there is time to fix it.
    if any(case.verdict is Verdict.FORMAT for case in shown.cases):
        for deduction in shown.deductions:
            if deduction.code == FORMAT_DEDUCTION:
                lines.append(
                    f"The wrong format costs {rounded(deduction.percent)}% of your mark, or half "
                    "of what those cases earn if that is less."
                )
    tests = [_public_test(case) for case in shown.cases]
    tests += _practice_and_hidden(shown, hidden_visibility)
    for deduction in shown.deductions:
        name = deduction_text(deduction)
        tests.append(_test(name, -deduction.points, _ZERO, [], hidden_visibility))
    tests += _for_staff(result)
    return {
        "score": _number(result.score),
        "output": "\n".join(map(printable, lines)),
        "output_format": "text",
        "test_name_format": "text",
        "stdout_visibility": "hidden",
        "tests": tests,
    }


def _public_test(case: CaseResult) -> Test:
    lines = _explanation_lines(case)
    if case.rests_on_hidden_cases:
        lines.append(f"Its points are part of the total for the hidden cases of {case.group}.")
    elif case.withheld:
        lines.append(f"It earns nothing by the rule for {case.group}, which is explained above.")
    if case.bonus:
        lines.append(f"This is a bonus of {rounded(case.bonus)}, on top of the maximum.")
    has_passed = case.verdict.has_right_logic
    if worth(case):
        has_passed = (case.score or case.withheld) == worth(case)
    test = _test(case.id, case.score, case.max_score, lines, "visible")
    return test | {"status": "passed" if has_passed else "failed"}


def _practice_and_hidden(shown: SubmissionResult, hidden_visibility: str) -> list[Test]:
    """Return the tests for the failed practice cases, and for each group's hidden total.

    A practice case is shown at once if its group fails a public case. Otherwise it would reveal
    that a hidden case failed, so it is shown only with the group's hidden total.
    """
    failing = {case.group for case in shown.cases if case.verdict is not Verdict.PASS}
    tests = []
    for case in shown.practice:
        if case.group in failing:
            test = _test(case.id, _ZERO, _ZERO, _explanation_lines(case), "visible")
            tests.append(test | {"status": "failed"})
    for hidden in shown.hidden_totals:
        lines = ["For hidden cases you see only the total, after any deduction for the format."]
        if hidden.note:
            lines.append(hidden.note)
        if hidden.bonus:
            lines.append(f"They include a bonus of {rounded(hidden.bonus)}, on top of the maximum.")
        has_lost_points = hidden.score != worth(hidden)
        if hidden.group not in failing and has_lost_points:
            for case in shown.practice:
                if case.group == hidden.group:
                    lines += ["", f"It also fails {case.id}.", *_explanation_lines(case)]
        name = " of ".join(filter(None, ["Hidden cases", hidden.group]))
        test = _test(name, hidden.score, hidden.max_score, lines, hidden_visibility)
        tests.append(test | {"status": "failed" if has_lost_points else "passed"})
    return tests


def _for_staff(result: SubmissionResult) -> list[Test]:
    """Return staff-only tests for the hidden cases under review, and for other doubts."""
    tests = []
    if doubts := [case for case in result.cases if case.hidden and case.verdict is Verdict.REVIEW]:
        lines = [listed([case.id for case in doubts]), *_explanation_lines(doubts[0])]
        tests.append(
            _test("Hidden cases that a person must look at", _ZERO, _ZERO, lines, "hidden")
        )
    for finding in result.findings:
        if finding.code in (BETTER_PROGRAM, UNTRIED_PROGRAM, VARIES_ON_A_HIDDEN_CASE):
            lines = [finding.message]
            tests.append(_test("A person should look at this", _ZERO, _ZERO, lines, "hidden"))
    return [test | {"status": "failed"} for test in tests]


def _explanation_lines(case: CaseResult) -> list[str]:
    lines = [_PROVISIONAL] if case.verdict is Verdict.REVIEW else []
    if case.verdict is not Verdict.PASS:
        doubt = "perhaps " if case.cause.tentative else ""
        lines.append(f"{case.verdict.meaning} ({doubt}{case.cause.code}).")
    return lines + _finding_lines(case.findings)


def _finding_lines(findings: Sequence[Finding]) -> list[str]:
    lines = []
    for finding in findings:
        lines += [finding.message, *(f"  {line}" for line in finding.detail)]
    return lines


def _test(
    name: str, score: Fraction | None, max_score: Fraction, lines: Sequence[str], visibility: str
) -> Test:
    return {
        "name": name,
        "score": _number(score),
        "max_score": _number(max_score),
        "status": "passed" if score == max_score else "failed",
        "output": "\n".join(map(printable, lines)),
        "output_format": "text",
        "visibility": visibility,
    }


def _number(value: Fraction | None) -> float:
    return rounded(value or _ZERO, places=6)
