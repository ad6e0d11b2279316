"""A result in the form of Gradescope's results.json."""

from fractions import Fraction
from typing import Any

from grader.model.findings import Verdict
from grader.model.results import CaseResult, Status, SubmissionResult
from grader.reports.redaction import for_student
from grader.util.numbers import rounded
from grader.util.text import printable

_PROVISIONAL = "This score is provisional."


def results_for(result: SubmissionResult, hidden_visibility: str) -> dict[str, Any]:
    """Students see the top-level output at once, so none of it depends on a hidden case."""
    result = for_student(result)
    lines = [f.message for f in result.findings if f.code != "format"]
    lines += ["Nothing could be marked."] * (result.status is Status.INVALID)
    # This one is a public case's own doing, so it can be told while there is time to mend it.
    if any(case.verdict is Verdict.FORMAT and not case.hidden for case in result.cases):
        lines += [
            f"The wrong format costs {rounded(d.percent)}% of your mark, or half of what those "
            "cases earn if that is less."
            for d in result.deductions
            if d.code == "format"
        ]
    tests = [_test(case, hidden_visibility if case.hidden else "visible") for case in result.cases]
    tests += [
        {
            "name": f"{rounded(deduction.percent)}% off for {deduction.label}",
            "score": -_number(deduction.points),
            "max_score": 0,
            "status": "failed",
            "output": "",
            "output_format": "text",
            "visibility": hidden_visibility,
        }
        for deduction in result.deductions
    ]
    return {
        "score": _number(result.score),
        "output": "\n".join(map(printable, lines)),
        "output_format": "text",
        "test_name_format": "text",
        "stdout_visibility": "hidden",
        "tests": tests,
    }


def _test(case: CaseResult, visibility: str) -> dict[str, Any]:
    lines = [_PROVISIONAL] * (case.verdict is Verdict.REVIEW)
    if case.verdict is not Verdict.PASS:
        lines.append(f"{case.verdict.meaning} ({case.cause.code}).")
    for finding in case.findings:
        lines += [finding.message, *(f"  {line}" for line in finding.detail)]
    return {
        "name": case.id,
        "score": _number(case.score),
        "max_score": _number(case.max_score),
        "status": "passed" if case.score == case.max_score else "failed",
        "output": "\n".join(map(printable, lines)),
        "output_format": "text",
        "visibility": visibility,
    }


def _number(value: Fraction | None) -> float:
    return rounded(value or Fraction(0), places=6)
