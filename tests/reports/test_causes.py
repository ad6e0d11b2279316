from dataclasses import replace
from fractions import Fraction

from grader.model.findings import Finding, Role, Verdict
from grader.model.results import CaseResult, Status, SubmissionResult
from grader.reports.causes import causes_of


def headlines(verdict, *findings):
    findings = [replace(finding, role=Role.CAUSE) for finding in findings]
    cases = tuple(
        CaseResult(f"c{number}/B", verdict, Fraction(0), Fraction(1), False, (finding,))
        for number, finding in enumerate(findings)
    )
    result = SubmissionResult("ada", "a", Status.MARKED, Fraction(0), Fraction(9), cases=cases)
    return [(cause.code, cause.headline) for cause in causes_of(result)]


def test_a_tentative_cause_is_shown_but_never_as_certain():
    sure = Finding("a", "Rule.", advice="Rule.")
    guesses = [replace(sure, code=code, tentative=True) for code in "ab"]
    assert headlines(Verdict.WRONG, sure, sure, *guesses) == [
        ("a", "One mistake costs 2 cases"),
        ("a", "A likely cause in 1 case"),
        ("b", "A likely cause in 1 case"),
    ]


def test_crashes_at_one_line_are_one_group():
    crashes = [Finding("crash", "It crashed.", (f"main.py:{line}",)) for line in (7, 7, 7, 7, 9)]
    assert headlines(Verdict.CRASH, *crashes) == [
        ("crash", "It crashed in 4 cases"),
        ("crash", "It crashed in 1 case"),
    ]
