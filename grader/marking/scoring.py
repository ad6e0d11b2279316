"""From outcomes to a mark. It runs nothing, and the same outcomes always give the same mark."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction

from grader.assignments.case import Case, Judgement
from grader.course.course import FORMAT_DEDUCTION, Course, Exercise, Policy
from grader.course.lateness import LATE_DEDUCTION
from grader.course.overrides import Decision, Override
from grader.exact import total
from grader.findings import Finding, Verdict
from grader.intake.submission import UNKNOWN_ASSIGNMENT, Submission
from grader.marking.job import Outcome
from grader.marking.results import OVERRIDE, CaseResult, Deduction, Item, Status, SubmissionResult
from grader.marking.timeliness import Timeliness, timeliness_of
from grader.marking.verdicts import decide
from grader.text import counted, listed

_WAITING = (Verdict.REVIEW, Verdict.ERROR)


def score_submission(
    submission: Submission, outcome_of: Callable[[str], Outcome], course: Course
) -> SubmissionResult:
    exercise = course.exercises.get(submission.assignment or "")
    override = course.override_for(submission)
    result = SubmissionResult(
        id=submission.id,
        assignment=submission.assignment,
        status=Status.INVALID,
        score=Fraction(0),
        max_score=exercise.max_score if exercise else Fraction(0),
        version=submission.version,
        name=submission.name,
        members=submission.members,
        findings=submission.findings,
    )
    if submission.unreadable:
        result = replace(result, status=Status.ERROR, score=None)
    elif any(finding.code == UNKNOWN_ASSIGNMENT for finding in submission.findings):
        result = replace(result, status=Status.REVIEW)
    elif exercise:
        if submission.program:
            result = _with_cases(result, submission, outcome_of, exercise, course)
        result = _totalled(
            result, exercise, override, timeliness_of(submission, course), course.policy
        )
    if override.mark:
        note = Finding(OVERRIDE, f"The marker set the mark: {override.mark.reason}")
        kept = tuple(finding for finding in result.findings if not finding.needs_a_person)
        return replace(
            result,
            status=Status.MARKED,
            score=override.mark.value,
            deductions=(),
            findings=(*kept, note),
        )
    return result


def _with_cases(
    result: SubmissionResult,
    submission: Submission,
    outcome_of: Callable[[str], Outcome],
    exercise: Exercise,
    course: Course,
) -> SubmissionResult:
    program, policy, override = submission.program, course.policy, course.override_for(submission)
    assert program
    judged = [(c, decide(outcome_of(c.id), c, program, exercise, course)) for c in exercise.cases]
    if override.review and override.review.value:
        judged = [(case, _cleared(judgement, override.review.reason)) for case, judgement in judged]
    judged = list(zip(exercise.cases, exercise.diagnose(judged), strict=True))
    cases = tuple(_case_result(case, judgement, policy, override) for case, judgement in judged)
    findings = result.findings
    if override.review and override.review.value:
        findings = tuple(replace(f, needs_a_person=False) for f in findings)
    misformatted = sum(j.misformatted for case, j in judged if case.id not in override.cases)
    if misformatted and not policy.strict_format:
        message = f"The logic is credited in {counted(misformatted, 'case')} with a wrong format."
        findings += (Finding(FORMAT_DEDUCTION, message),)
    if override.recipe:
        findings += (Finding("recipe", "It was run by the marker's recipe, not by the contract."),)
    tried = {case.strategy for case in exercise.cases}
    return replace(
        result,
        status=Status.MARKED,
        language=program.language.name,
        strategies=tuple(name for name in exercise.strategies if name in tried),
        findings=findings,
        cases=cases,
    )


def _cleared(judgement: Judgement, reason: str) -> Judgement:
    """Passing a review settles the doubts, but forgives no fault that was never in doubt."""
    if judgement.verdict is not Verdict.REVIEW:
        return judgement
    cleared = judgement.if_cleared or Judgement(Verdict.PASS, Fraction(1))
    return replace(cleared, findings=(*cleared.findings, _decided(reason)))


def _decided(reason: str) -> Finding:
    return Finding(OVERRIDE, f"The marker decided: {reason}")


def _case_result(
    case: Case, judgement: Judgement, policy: Policy, override: Override
) -> CaseResult:
    share = 0 if judgement.misformatted and policy.strict_format else judgement.share
    verdict, score = judgement.verdict, case.points * share
    decision = override.cases.get(case.id)
    if not decision and override.review and verdict is Verdict.REVIEW:
        decision = Decision(score, override.review.reason)
    if decision and decision.value == case.points:
        verdict = Verdict.PASS
    elif decision and (verdict in _WAITING or verdict is Verdict.PASS):
        verdict = Verdict.WRONG
    findings = judgement.findings
    if decision:
        kept = findings if verdict is judgement.verdict else ()
        score, findings = decision.value, (*kept, _decided(decision.reason))
    return CaseResult(
        case.id,
        verdict,
        None if verdict is Verdict.ERROR else score,
        case.points,
        case.hidden,
        findings,
        judgement.wrong_output,
    )


def _totalled(
    result: SubmissionResult,
    exercise: Exercise,
    override: Override,
    timeliness: Timeliness,
    policy: Policy,
) -> SubmissionResult:
    items = tuple(_items(exercise, override, is_invalid=result.status is Status.INVALID))
    findings = (*result.findings, *timeliness.findings)
    if waiting := [item.name for item in items if item.score is None]:
        how = f"items: {{{waiting[0]}: {{score: N, reason: …}}}}"
        message = f"A person has yet to mark {listed(waiting)}."
        findings += (Finding("unmarked-item", message, (how,), needs_a_person=True),)
    result = replace(result, items=items, findings=findings, submitted_at=timeliness.shown)
    verdicts = {case.verdict for case in result.cases}
    if Verdict.ERROR in verdicts:
        return replace(result, status=Status.ERROR, score=None)

    scores = [case.score for case in result.cases] + [item.score for item in items]
    earned = total(scores)
    if result.status is Status.INVALID and not earned:
        return replace(result, findings=tuple(f for f in findings if not f.needs_a_person))
    charges = {f.code: (policy.deductions.get(f.code, Fraction(0)), earned) for f in findings}
    late = exercise.late_policy
    base = exercise.max_score if late.is_of_the_maximum else earned
    charges[LATE_DEDUCTION] = (late.percent(timeliness.days_late), base)
    deductions = tuple(_deductions(charges, earned))
    awaits_a_person = Verdict.REVIEW in verdicts or any(f.needs_a_person for f in findings)
    return replace(
        result,
        status=Status.REVIEW if awaits_a_person else Status.MARKED,
        score=earned - sum(deduction.points for deduction in deductions),
        deductions=deductions,
    )


def _items(exercise: Exercise, override: Override, *, is_invalid: bool) -> Iterator[Item]:
    for name, points in exercise.items.items():
        if decision := override.items.get(name):
            yield Item(name, decision.value, points, decision.reason)
        else:
            yield Item(name, Fraction(0) if is_invalid else None, points)


def _deductions(
    charges: dict[str, tuple[Fraction, Fraction]], earned: Fraction
) -> Iterator[Deduction]:
    """Each charge is a percentage and what it is taken of. Together they stop at zero."""
    left = earned
    for code, (percent, base) in charges.items():
        if percent:
            points = min(left, base * percent / 100)
            yield Deduction(code, percent, points)
            left -= points
