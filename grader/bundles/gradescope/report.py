"""A result in the form of Gradescope's results.json."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from grader.course.course import FORMAT_DEDUCTION
from grader.model.findings import Verdict
from grader.model.results import CaseResult, Status, SubmissionResult
from grader.reports.redaction import for_student
from grader.util.numbers import rounded
from grader.util.text import listed, printable

_PROVISIONAL = "This score is provisional."
_NOTHING = Fraction(0)

Test = dict[str, Any]


def results_for(result: SubmissionResult, hidden_visibility: str) -> dict[str, Any]:
    """Students see the top-level output at once, so none of it depends on a hidden case."""
    shown = for_student(result)
    lines = [finding.message for finding in shown.findings]
    lines += ["Nothing could be marked."] * (shown.status is Status.INVALID)
    # This one is a public case's own doing, so it can be told while there is time to mend it.
    if any(case.verdict is Verdict.FORMAT for case in shown.cases):
        lines += [
            f"The wrong format costs {rounded(d.percent)}% of your mark, or half of what those "
            "cases earn if that is less."
            for d in shown.deductions
            if d.code == FORMAT_DEDUCTION
        ]
    tests = [
        _test(case.id, case.score, case.max_score, _explained(case), "visible")
        for case in shown.cases
    ]
    tests += _practice_and_hidden(shown, hidden_visibility)
    for deduction in shown.deductions:
        name = f"{rounded(deduction.percent)}% off for {deduction.label}"
        tests.append(_test(name, -deduction.points, _NOTHING, [], hidden_visibility))
    tests += _for_staff(result)
    return {
        "score": _number(result.score),
        "output": "\n".join(map(printable, lines)),
        "output_format": "text",
        "test_name_format": "text",
        "stdout_visibility": "hidden",
        "tests": tests,
    }


def _practice_and_hidden(shown: SubmissionResult, hidden_visibility: str) -> list[Test]:
    """A practice case is shown at once if its group fails a public case, or else with its total."""
    failing = {case.group for case in shown.cases if case.verdict is not Verdict.PASS}
    tests = []
    for case in shown.practice:
        if case.group in failing:
            test = _test(case.id, _NOTHING, _NOTHING, _explained(case), "visible")
            tests.append(test | {"status": "failed"})
    for hidden in shown.hidden_totals:
        lines = ["Only the total is given, after any deduction for the format."]
        if hidden.group not in failing and hidden.score != hidden.max_score:
            for case in shown.practice:
                if case.group == hidden.group:
                    lines += ["", f"It also fails {case.id}.", *_explained(case)]
        name = " of ".join(filter(None, ["Hidden cases", hidden.group]))
        tests.append(_test(name, hidden.score, hidden.max_score, lines, hidden_visibility))
    return tests


def _for_staff(result: SubmissionResult) -> list[Test]:
    """A student is not told of a doubt about a hidden case, so the staff must be."""
    doubts = [case for case in result.cases if case.hidden and case.verdict is Verdict.REVIEW]
    if not doubts:
        return []
    lines = [listed([case.id for case in doubts]), *_explained(doubts[0])]
    test = _test("Hidden cases that a person must look at", _NOTHING, _NOTHING, lines, "hidden")
    return [test | {"status": "failed"}]


def _explained(case: CaseResult) -> list[str]:
    lines = [_PROVISIONAL] * (case.verdict is Verdict.REVIEW)
    if case.verdict is not Verdict.PASS:
        doubt = "perhaps " if case.cause.tentative else ""
        lines.append(f"{case.verdict.meaning} ({doubt}{case.cause.code}).")
    for finding in case.findings:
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
    return rounded(value or _NOTHING, places=6)
