"""The one place that decides what a student may learn of the hidden cases: a total for each group.

A program chooses how it fails, so any verdict, cause or count could spell out a hidden input.
"""

from dataclasses import replace

from grader.course.course import FORMAT_DEDUCTION
from grader.model.findings import Finding, Role, Verdict
from grader.model.questions import UNCONFIRMED_ZERO
from grader.model.results import REPAIR, CaseResult, Deduction, Status, SubmissionResult
from grader.scoring.hidden import hidden_format_deduction, hidden_totals
from grader.scoring.questions import CANNOT_PASS, DISAGREEMENT, LATER_QUESTION
from grader.scoring.submissions import MARKS_BY_ANSWER, earns_nothing, format_finding
from grader.util.numbers import total

_OUR_FAULT = Finding(
    "grader-fault", "This is no fault of yours, and will be run again.", role=Role.CAUSE
)
# Our own faults name the marker's files. The others depend on how the hidden cases went.
_FOR_THE_MARKER = (
    *("unreadable", FORMAT_DEDUCTION),
    *(MARKS_BY_ANSWER, LATER_QUESTION, DISAGREEMENT, CANNOT_PASS, UNCONFIRMED_ZERO),
)


def for_student(result: SubmissionResult) -> SubmissionResult:
    public = [_public(case) for case in result.cases if not case.hidden]
    findings = []
    for finding in result.findings:
        # Details are directions for the marker.
        if finding.code not in _FOR_THE_MARKER:
            findings.append(finding if finding.code == REPAIR else replace(finding, detail=()))
    if any(finding.code == FORMAT_DEDUCTION for finding in result.findings):
        findings += format_finding(public)
    return replace(
        result,
        status=_status(result, public, findings),
        cases=tuple(public or _build_error(result)),
        hidden_totals=hidden_totals(result),
        findings=tuple(findings),
        questions=(),
        topics=(),
        deductions=tuple(_deductions(result)),
    )


def _public(case: CaseResult) -> CaseResult:
    return replace(case, findings=(_OUR_FAULT,)) if case.verdict is Verdict.ERROR else case


def _build_error(result: SubmissionResult) -> list[CaseResult]:
    """With no public case, one worth nothing carries the compiler's message, which saw no input."""
    for case in result.cases:
        if case.verdict is Verdict.BUILD_ERROR:
            nothing = total(())
            return [CaseResult("build", case.verdict, nothing, nothing, False, (case.cause,))]
    return []


def _status(result: SubmissionResult, public: list[CaseResult], findings: list[Finding]) -> Status:
    """A doubt about hidden cases alone does not show."""
    if result.status is not Status.REVIEW or earns_nothing(result):
        return result.status
    has_doubt = any(case.verdict is Verdict.REVIEW for case in public)
    is_waiting = any(finding.needs_a_person for finding in findings)
    return Status.REVIEW if has_doubt or is_waiting else Status.MARKED


def _deductions(result: SubmissionResult) -> list[Deduction]:
    """The hidden cases' part of the format deduction is in their totals instead."""
    moved = hidden_format_deduction(result)
    deductions = []
    for deduction in result.deductions:
        if deduction.code == FORMAT_DEDUCTION:
            points = deduction.points - moved
            earned = (
                total([c.score for c in result.cases] + [i.score for i in result.items]) - moved
            )
            is_capped = points < earned * deduction.percent / 100
            deduction = replace(deduction, points=points, capped=is_capped)
        if deduction.points or deduction.code != FORMAT_DEDUCTION:
            deductions.append(deduction)
    return deductions
