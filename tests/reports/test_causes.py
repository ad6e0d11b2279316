from dataclasses import replace
from fractions import Fraction

import pytest

from grader.model.findings import Finding, Role, Verdict
from grader.model.results import CaseResult, Status, SubmissionResult
from grader.reports.causes import causes_of
from grader.reports.redaction import for_student


def headlines(view, verdict, *findings):
    """Every second case is hidden."""
    findings = [replace(finding, role=Role.CAUSE) for finding in findings]
    cases = tuple(
        CaseResult(f"c{number}/B", verdict, Fraction(0), Fraction(1), bool(number % 2), (finding,))
        for number, finding in enumerate(findings)
    )
    result = SubmissionResult("ada", "a", Status.MARKED, Fraction(0), Fraction(9), cases=cases)
    return [(cause.code, cause.headline) for cause in causes_of(view(result))]


VIEWS = pytest.mark.parametrize("view", [for_student, lambda result: result])


@VIEWS
def test_only_the_commonest_symptom_is_offered_and_only_as_likely(view):
    guesses = [Finding(code, "Rule.", advice="Rule.", tentative=True) for code in "aabc"]
    assert headlines(view, Verdict.WRONG, *guesses) == [
        ("a", "A likely cause in 2 cases"),
        ("unexplained", "We can't name the mistake behind 2 cases"),
    ]


@VIEWS
def test_crashes_at_one_line_are_one_group(view):
    crashes = [Finding("crash", "It crashed.", (f"main.py:{line}",)) for line in (7, 7, 7, 7, 9)]
    assert headlines(view, Verdict.CRASH, *crashes) == [
        ("crash", "It crashed in 4 cases"),
        ("crash", "It crashed in 1 case"),
    ]
