"""The one place that decides what a student may learn of a hidden case."""

import itertools
from dataclasses import replace

from grader.findings import Finding, Verdict
from grader.marking.results import CaseResult, SubmissionResult


def for_student(result: SubmissionResult) -> SubmissionResult:
    """A hidden case keeps its strategy, its marks, and its cause's name and rule."""
    numbers = itertools.count(1)
    cases = (_anonymous(case, next(numbers)) if case.hidden else case for case in result.cases)
    return replace(result, cases=tuple(cases))


def _anonymous(case: CaseResult, number: int) -> CaseResult:
    findings: tuple[Finding, ...] = ()
    if case.verdict is Verdict.BUILD_ERROR:
        # The compiler has seen no case.
        findings = case.findings
    elif case.verdict is not Verdict.PASS:
        cause = case.findings[0]
        findings = (Finding(cause.code, cause.advice, advice=cause.advice),)
    return replace(case, id=f"hidden-{number}/{case.strategy}", findings=findings)
