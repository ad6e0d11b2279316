"""From outcomes to a mark. It runs nothing, and the same outcomes always give the same mark."""

from dataclasses import replace
from fractions import Fraction

from grader.course.course import Course
from grader.course.overrides import NO_OVERRIDE, Override
from grader.intake.commands import build_findings, plan_builds
from grader.intake.repair import Repair
from grader.intake.submission import OVER_LIMIT, UNKNOWN_ASSIGNMENT, Program, Submission
from grader.model.findings import Finding, Role, Verdict
from grader.model.results import REPAIR, CaseResult, Status, SubmissionResult
from grader.model.runs import Fault
from grader.scoring.cases import (
    QUESTION,
    apply_review,
    confirmed_zero,
    decision_note,
    format_finding,
    marks_by_answer,
    refused_pass,
    score_case,
)
from grader.scoring.causes import diagnose
from grader.scoring.deductions import deductions_for
from grader.scoring.hand_marking import comments_on, item_reminder, items_of
from grader.scoring.hidden import hidden_totals
from grader.scoring.program_runs import ProgramRuns
from grader.scoring.recipes import recipe_findings
from grader.scoring.timeliness import timeliness_of
from grader.util.numbers import total


def score_submission(
    submission: Submission, runs: ProgramRuns | None, course: Course
) -> SubmissionResult:
    """`runs` is None if there is no program. It may raise `PracticeNeededError`."""
    result = score_marks(submission, runs, course)
    if course.override_for(submission).review:
        asked = score_marks(submission, runs, course.without_review(submission)).questions
        settled = sorted(asked.keys() - result.questions.keys() - {QUESTION})
        result = replace(result, answered=tuple(asked[code] for code in settled))
    return _with_causes(result, runs, course) if runs and result.cases else result


def score_unrun(submission: Submission, fault: Fault | None, course: Course) -> SubmissionResult:
    """For a submission that has no program, or whose program we could not run."""
    runs = ProgramRuns(submission, lambda case: fault, course) if submission.program else None
    return score_submission(submission, runs, course)


def score_marks(
    submission: Submission, runs: ProgramRuns | None, course: Course
) -> SubmissionResult:
    """The result without its diagnosis, which is quick, and needs no practice case."""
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
        comments=comments_on(submission, override),
    )
    if submission.unreadable:
        result = replace(result, status=Status.ERROR, score=None)
    elif not exercise:
        if any(f.needs_a_person or f.code == UNKNOWN_ASSIGNMENT for f in submission.findings):
            result = replace(result, status=Status.REVIEW)
    elif runs:
        result = _add_up(_score_cases(result, submission, runs, course), submission, course)
    else:
        result = _add_up(_without_a_program(result, override), submission, course)
    if override.mark:
        note = decision_note(f"The marker set the mark: {override.mark.reason}")
        kept = tuple(finding for finding in result.findings if not finding.needs_a_person)
        return replace(
            result,
            status=Status.MARKED,
            score=override.mark.value,
            deductions=(),
            findings=(*kept, note),
        )
    return result


def _without_a_program(result: SubmissionResult, override: Override) -> SubmissionResult:
    """It is invalid, unless it holds work that only we could not read or place."""
    if not any(finding.needs_a_person for finding in result.findings):
        return result
    findings = result.findings
    if override.passed_review:
        findings += (refused_pass(override),)
    elif override.failed_review:
        findings = (*map(_settled, findings), confirmed_zero(override))
    # `_add_up` makes this `review` if a finding still needs a person.
    return replace(result, status=Status.MARKED, findings=findings)


def _score_cases(
    result: SubmissionResult, submission: Submission, runs: ProgramRuns, course: Course
) -> SubmissionResult:
    program, override = submission.program, course.override_for(submission)
    assert program
    judged = [(case, apply_review(judgement, override)) for case, judgement in runs.marked()]
    cases = [score_case(case, judgement, course.policy, override) for case, judgement in judged]

    findings = _review_findings(result.findings, cases, override)
    findings += marks_by_answer(judged, override)
    findings += _how_it_was_run(program, runs.build, override, course)
    has_earned = any(judgement.share for _, judgement in runs.marked())
    findings += recipe_findings(submission, course, has_earned=has_earned)
    if not course.policy.strict_format:
        findings += format_finding(cases)
    tried = {case.group for case, _ in judged}
    return replace(
        result,
        status=Status.MARKED,
        language=program.language.name,
        groups=tuple(name for name in runs.exercise.groups if name in tried),
        findings=tuple(findings),
        cases=tuple(cases),
    )


def _with_causes(result: SubmissionResult, runs: ProgramRuns, course: Course) -> SubmissionResult:
    """No mark changes here."""
    exercise, override = runs.exercise, course.override_for(result)
    if exercise.practises_every_group:
        lost_hidden = {case.group for case in (*exercise.practice, *exercise.calibration)}
    else:
        lost_hidden = {t.group for t in hidden_totals(result) if t.score != t.max_score}
    verdicts = {case.verdict for case in result.cases}
    if Verdict.BUILD_ERROR in verdicts or (verdicts == {Verdict.PASS} and not lost_hidden):
        return result
    judged = [(case, apply_review(judgement, override)) for case, judgement in runs.marked()]
    found = diagnose(judged, exercise, lost_hidden, runs.practice, runs.calibration())
    cases = [
        score_case(case, judgement, course.policy, override)
        for case, judgement in zip(exercise.cases, found.judgements, strict=True)
    ]
    practice = [score_case(case, own, course.policy, NO_OVERRIDE) for case, own in found.examples]
    return replace(result, cases=tuple(cases), practice=tuple(practice))


def _review_findings(
    findings: tuple[Finding, ...], cases: list[CaseResult], override: Override
) -> list[Finding]:
    """Intake's findings, given the marks and the marker's review."""
    has_lost_marks = any(c.score != c.max_score and c.id not in override.cases for c in cases)
    reviewed = []
    for finding in findings:
        if finding.code == OVER_LIMIT and has_lost_marks and not override.failed_review:
            how = "It may need them. If not: review: {verdict: fail, reason: …}"
            finding = replace(finding, detail=(how,), needs_a_person=True)
        elif override.passed_review:
            finding = _settled(finding)
        reviewed.append(finding)
    if override.passed_review and any(case.verdict is Verdict.REVIEW for case in cases):
        reviewed.append(refused_pass(override))
    return reviewed


def _settled(finding: Finding) -> Finding:
    return replace(finding, detail=(), needs_a_person=False) if finding.needs_a_person else finding


def _how_it_was_run(
    program: Program, build: int, override: Override, course: Course
) -> list[Finding]:
    findings = []
    if build:
        builds = plan_builds(program, course.build_limits)
        findings += build_findings(builds[build], builds[0])
    if override.repair:
        findings.append(_repair_finding(override.repair))
    return findings


def _repair_finding(repair: Repair) -> Finding:
    lines = []
    for edit in repair.edits:
        lines.append(f"{edit.file}:")
        lines += [f"- {line.expandtabs(4)}" for line in edit.old.splitlines()]
        lines += [f"+ {line.expandtabs(4)}" for line in edit.new.splitlines()]
    message = f"The marker edited a copy of the program, and that was marked: {repair.reason}"
    return Finding(REPAIR, message, tuple(lines), role=Role.DECISION)


def _add_up(result: SubmissionResult, submission: Submission, course: Course) -> SubmissionResult:
    assert submission.assignment
    exercise, override = course.exercises[submission.assignment], course.override_for(submission)
    timeliness = timeliness_of(submission, course)
    items = items_of(exercise, override, is_invalid=result.status is Status.INVALID)
    findings = (*result.findings, *timeliness.findings, *item_reminder(items))
    result = replace(result, items=items, findings=findings, submitted_at=timeliness.shown)
    verdicts = {case.verdict for case in result.cases}
    if Verdict.ERROR in verdicts:
        return replace(result, status=Status.ERROR, score=None)

    earned = total([case.score for case in result.cases] + [item.score for item in items])
    if result.status is Status.INVALID and not earned:
        return replace(result, findings=tuple(f for f in findings if not f.needs_a_person))
    deductions = deductions_for(
        findings,
        exercise,
        course.policy,
        override,
        earned=earned,
        earned_misformatted=total(case.score for case in result.cases if case.misformatted),
        days_late=timeliness.days_late,
    )
    awaits_a_person = Verdict.REVIEW in verdicts or any(f.needs_a_person for f in findings)
    return replace(
        result,
        status=Status.REVIEW if awaits_a_person else result.status,
        score=earned - sum(deduction.points for deduction in deductions),
        deductions=deductions,
    )
