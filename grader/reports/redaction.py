"""The one place that decides what a student may learn of a hidden case."""

import itertools
from dataclasses import replace

from grader.model.cases import case_id
from grader.model.findings import Finding, Role, Verdict
from grader.model.results import REPAIR, CaseResult, SubmissionResult

_OUR_FAULT = Finding(
    "grader-fault", "This is no fault of yours, and will be run again.", role=Role.CAUSE
)
_HIDDEN_MESSAGE = "The details of a hidden case stay hidden."


def for_student(result: SubmissionResult) -> SubmissionResult:
    """Redacts a result. A hidden case keeps only its group, marks, and cause's code and advice."""
    numbers = itertools.count(1)
    cases = (
        _redacted(case, next(numbers)) if case.hidden else _public(case) for case in result.cases
    )
    findings = []
    for finding in result.findings:
        # Details are directions for the marker, and our own faults name the marker's files.
        if finding.code != "unreadable":
            findings.append(finding if finding.code == REPAIR else replace(finding, detail=()))
    return replace(result, cases=tuple(cases), findings=tuple(findings))


def _public(case: CaseResult) -> CaseResult:
    return replace(case, findings=(_OUR_FAULT,)) if case.verdict is Verdict.ERROR else case


def _redacted(case: CaseResult, number: int) -> CaseResult:
    findings: tuple[Finding, ...] = ()
    if case.verdict is Verdict.BUILD_ERROR:
        # The compiler has seen no case.
        findings = (case.cause,)
    elif case.verdict is not Verdict.PASS:
        cause = case.cause
        message = cause.advice or _HIDDEN_MESSAGE
        findings = (replace(cause, message=message, detail=(), picture=None),)
    return replace(case, id=case_id(f"hidden-{number}", case.group), findings=findings)
