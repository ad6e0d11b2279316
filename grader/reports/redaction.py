"""Decides what a student may learn about the hidden cases, which is one total for each group.

This is the only place that decides it. A program can choose how it fails, so any verdict, cause or
count for a hidden case could be used to spell out that case's input.
"""

from dataclasses import replace

from grader.course.course import FORMAT_DEDUCTION
from grader.intake.submission import LEFT_OUT, PackagingIssue
from grader.model.findings import Finding, Role, Verdict
from grader.model.questions import UNCONFIRMED_READING, UNCONFIRMED_ZERO
from grader.model.results import REPAIR, CaseResult, Deduction, Status, SubmissionResult
from grader.scoring.failures import NEWER_VERSION
from grader.scoring.forbidden import USES_A_FORBIDDEN_NAME
from grader.scoring.groups import GROUP_RULE_IN_HIDDEN_CASES
from grader.scoring.program_runs import BETTER_PROGRAM, UNTRIED_PROGRAM, VARIES_ON_A_HIDDEN_CASE
from grader.scoring.questions import CANNOT_PASS, DISAGREEMENT, LATER_QUESTION, TRIED_REPAIR
from grader.scoring.submissions import (
    MARKS_BY_ANSWER,
    earns_nothing,
    format_finding,
    hidden_format_deduction,
    hidden_totals,
)
from grader.scoring.timeliness import FLAG_OVERRULED
from grader.util.numbers import total

_OUR_FAULT = Finding(
    "grader-fault", "This is no fault of yours, and will be run again.", role=Role.CAUSE
)
# The codes of the findings that students never see. "unreadable" names the marker's files, and the
# others depend on how the hidden cases went.
_FOR_THE_MARKER = (
    "unreadable",
    FORMAT_DEDUCTION,
    MARKS_BY_ANSWER,
    LATER_QUESTION,
    DISAGREEMENT,
    CANNOT_PASS,
    TRIED_REPAIR,
    UNCONFIRMED_ZERO,
    UNCONFIRMED_READING,
    NEWER_VERSION,
    BETTER_PROGRAM,
    UNTRIED_PROGRAM,
    VARIES_ON_A_HIDDEN_CASE,
    GROUP_RULE_IN_HIDDEN_CASES,
)
# The codes of the notes about what the grader did by itself. They ask nothing of the student, and
# would only worry them. The marker still sees them.
_NEEDS_NOTHING = (
    LEFT_OUT,
    FLAG_OVERRULED,
    PackagingIssue.SYSTEM_FILES,
    PackagingIssue.BACKSLASHES,
    PackagingIssue.LEGACY_NAMES,
    PackagingIssue.BYTE_ORDER_MARK,
    PackagingIssue.CRLF,
    PackagingIssue.LEGACY_ENCODING,
    PackagingIssue.OWN_INPUT_FILE,
    PackagingIssue.STALE_CLASS_FILES,
)


def for_student(result: SubmissionResult) -> SubmissionResult:
    """Return a copy of a result that holds only what its student may see."""
    public = [_as_shown(case) for case in result.cases if not case.hidden]
    findings = []
    for finding in result.findings:
        # A finding's detail is meant for the marker, unless it quotes the student's own code.
        if finding.code in (REPAIR, USES_A_FORBIDDEN_NAME) or finding.role is Role.HINT:
            findings.append(finding)
        elif finding.code not in _FOR_THE_MARKER and not _needs_nothing(finding, result):
            findings.append(replace(finding, detail=()))
    if any(finding.code == FORMAT_DEDUCTION for finding in result.findings):
        findings += format_finding(public)
    return replace(
        result,
        status=_shown_status(result, public, findings),
        cases=tuple(public or _build_error(result)),
        hidden_totals=hidden_totals(result),
        findings=tuple(findings),
        questions=(),
        topics=(),
        deductions=tuple(_shown_deductions(result)),
    )


def _needs_nothing(finding: Finding, result: SubmissionResult) -> bool:
    """Return True for a note that cost the student nothing, and that they need not act on."""
    if finding.code not in _NEEDS_NOTHING or finding.needs_a_person:
        return False
    if any(deduction.code == finding.code for deduction in result.deductions):
        return False
    if finding.code == LEFT_OUT:
        # The student must hear of it if the marker never got a document, which `subject` then
        # names, or if the missing file may be why there is no program or why it could not run.
        broke = (Verdict.BUILD_ERROR, Verdict.CRASH)
        has_broken = any(case.verdict in broke and not case.hidden for case in result.cases)
        return bool(result.cases) and not has_broken and not finding.subject
    return True


def _as_shown(case: CaseResult) -> CaseResult:
    """Return a public case without the details of our fault, or any points that are hidden."""
    if case.has_a_hidden_score:
        # Its points are in the hidden total of its group.
        nothing = total(())
        case = replace(case, score=nothing, max_score=nothing, bonus=nothing, withheld=nothing)
    return replace(case, findings=(_OUR_FAULT,)) if case.verdict is Verdict.ERROR else case


def _build_error(result: SubmissionResult) -> list[CaseResult]:
    """Return a case worth no points that carries the compiler's message, if the build failed.

    This is used when there are no public cases. The message is safe, as the compiler saw no input.
    """
    for case in result.cases:
        if case.verdict is Verdict.BUILD_ERROR:
            nothing = total(())
            return [CaseResult("build", case.verdict, nothing, nothing, False, (case.cause,))]
    return []


def _shown_status(
    result: SubmissionResult, public: list[CaseResult], findings: list[Finding]
) -> Status:
    """Return the status to show, which hides a review that concerns only hidden cases."""
    if result.status is not Status.REVIEW or earns_nothing(result):
        return result.status
    has_doubt = any(case.verdict is Verdict.REVIEW for case in public)
    is_waiting = any(finding.needs_a_person for finding in findings)
    return Status.REVIEW if has_doubt or is_waiting else Status.MARKED


def _shown_deductions(result: SubmissionResult) -> list[Deduction]:
    """Return the deductions, less the part of the format one that is in the hidden totals."""
    moved = hidden_format_deduction(result)
    deductions = []
    for deduction in result.deductions:
        if deduction.code == FORMAT_DEDUCTION:
            points = deduction.points - moved
            earned = total(case.score for case in result.cases) - moved
            is_capped = points < earned * deduction.percent / 100
            deduction = replace(deduction, points=points, capped=is_capped)
        if deduction.points or deduction.code != FORMAT_DEDUCTION:
            deductions.append(deduction)
    return deductions
