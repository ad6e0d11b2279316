"""From outcomes to a mark. It runs nothing, and the same outcomes always give the same mark."""

from collections.abc import Callable
from fractions import Fraction

from grader.assignments.case import Case, Judgement
from grader.course.course import FORMAT_DEDUCTION, Course, Policy
from grader.findings import Finding, Verdict
from grader.intake.submission import UNKNOWN_ASSIGNMENT, Submission
from grader.marking.job import Outcome
from grader.marking.results import CaseResult, Deduction, Status, SubmissionResult
from grader.marking.verdicts import decide
from grader.text import counted


def score_submission(
    submission: Submission, outcome_of: Callable[[str], Outcome], course: Course
) -> SubmissionResult:
    if not submission.program or not submission.assignment:
        return _unmarked(submission, course)
    exercise, policy = course.exercises[submission.assignment], course.policy
    judged = [
        (case, decide(outcome_of(case.id), case, submission.program, exercise, course))
        for case in exercise.cases
    ]
    diagnosed = zip(exercise.cases, exercise.diagnose(judged), strict=True)
    cases = tuple(_case_result(case, judgement, policy) for case, judgement in diagnosed)
    findings = submission.findings
    misformatted = sum(judgement.misformatted for _, judgement in judged)
    if misformatted and not policy.strict_format:
        message = f"The logic is credited in {counted(misformatted, 'case')} with a wrong format."
        findings += (Finding(FORMAT_DEDUCTION, message),)

    status = _status({case.verdict for case in cases})
    earned = sum((case.score for case in cases if case.score), Fraction(0))
    deductions = () if status is Status.ERROR else _deductions(findings, earned, policy)
    return SubmissionResult(
        id=submission.id,
        assignment=submission.assignment,
        status=status,
        score=None if status is Status.ERROR else earned - sum(d.points for d in deductions),
        max_score=exercise.max_score,
        language=submission.program.language.name,
        strategies=tuple(sorted({case.strategy for case in cases}, key=exercise.strategies.index)),
        findings=findings,
        deductions=deductions,
        cases=cases,
    )


def _unmarked(submission: Submission, course: Course) -> SubmissionResult:
    exercise = course.exercises.get(submission.assignment or "")
    is_unplaced = submission.findings[0].code == UNKNOWN_ASSIGNMENT
    status = Status.REVIEW if is_unplaced else Status.INVALID
    return SubmissionResult(
        id=submission.id,
        assignment=submission.assignment,
        status=Status.ERROR if submission.unreadable else status,
        score=None if submission.unreadable else Fraction(0),
        max_score=exercise.max_score if exercise else Fraction(0),
        findings=submission.findings,
    )


def _case_result(case: Case, judgement: Judgement, policy: Policy) -> CaseResult:
    share = 0 if judgement.misformatted and policy.strict_format else judgement.share
    score = None if judgement.verdict is Verdict.ERROR else case.points * share
    return CaseResult(
        case.id, judgement.verdict, score, case.points, case.hidden, judgement.findings
    )


def _status(verdicts: set[Verdict]) -> Status:
    if Verdict.ERROR in verdicts:
        return Status.ERROR
    return Status.REVIEW if Verdict.REVIEW in verdicts else Status.MARKED


def _deductions(
    findings: tuple[Finding, ...], earned: Fraction, policy: Policy
) -> tuple[Deduction, ...]:
    """Each is a share of the points earned, taken once. Together they stop at zero."""
    deductions, left = [], earned
    for code in dict.fromkeys(finding.code for finding in findings):
        if percent := policy.deductions.get(code):
            points = min(left, earned * percent / 100)
            deductions.append(Deduction(code, percent, points))
            left -= points
    return tuple(deductions)
