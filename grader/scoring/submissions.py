"""Works out a submission's mark from its judged runs, the course's rules and the decisions.

Nothing here runs a program, and the same runs and decisions always give the same mark. Start at
`score`. The causes of lost marks are added afterwards by `with_causes`, and change no mark.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

from grader.course.course import (
    FORBIDDEN_DEDUCTION,
    FORMAT_DEDUCTION,
    LATE_DEDUCTION,
    Course,
    Exercise,
    Policy,
)
from grader.course.overrides import NO_OVERRIDE, STALE_OVERRIDE, Override
from grader.intake.commands import build_findings, plan_builds
from grader.intake.repair import Repair, editable_text
from grader.intake.submission import LEFT_OUT, OVER_LIMIT, UNKNOWN_ASSIGNMENT, Submission
from grader.model.assignment import Judged
from grader.model.cases import Case, Judgement
from grader.model.findings import Finding, Role, Verdict, cause_first
from grader.model.questions import UNCONFIRMED_READING, UNCONFIRMED_ZERO, Kind, Question, Topic
from grader.model.results import (
    REPAIR,
    CaseResult,
    Comment,
    DaysLeft,
    Deduction,
    HiddenTotal,
    Item,
    Lateness,
    Status,
    SubmissionResult,
    points_of,
    worth,
)
from grader.model.runs import Fault
from grader.scoring.causes import Investigation
from grader.scoring.failures import NEWER_VERSION
from grader.scoring.forbidden import forbidden_uses, settle_forbidden_uses
from grader.scoring.free_days import Use, offer_free_days, use_free_days
from grader.scoring.groups import (
    GROUP_RULE_IN_HIDDEN_CASES,
    Shares,
    earned_by,
    group_findings,
    with_group_rules,
)
from grader.scoring.program_runs import BETTER_PROGRAM, ProgramRuns
from grader.scoring.questions import (
    CANNOT_PASS,
    DISAGREEMENT,
    TRIED_REPAIR,
    WHAT_TO_WRITE,
    Doubts,
    decision_note,
    evidence_of,
    item_options,
)
from grader.scoring.readings import ask_about_the_reading
from grader.scoring.recipes import NO_RECIPE, UNUSED_RECIPE, recipe_findings
from grader.scoring.timeliness import timeliness_of
from grader.util.numbers import rounded, total
from grader.util.text import counted, excerpt, listed

MARKS_BY_ANSWER = "question"
"""The code of the finding that says what the cases would earn under each answer."""
UNMARKED_ITEM = "unmarked-item"

# These findings quote the total mark or a decision, so marking an item can change their text.
_DEPEND_ON_HAND_MARKS = (BETTER_PROGRAM, TRIED_REPAIR, DISAGREEMENT, STALE_OVERRIDE)
_LINES_QUOTED = 3
_ZERO = Fraction(0)


def score(submission: Submission, runs: ProgramRuns | None, course: Course) -> SubmissionResult:
    """Return the mark, the open questions and the status. `runs` is None if there is no program."""
    exercise, override = course.exercise_of(submission), course.override_for(submission)
    doubts, standing = Doubts(override), course.standing_of(submission.owner)
    result = SubmissionResult(
        id=submission.id,
        assignment=submission.assignment,
        status=Status.INVALID,
        score=Fraction(0),
        max_score=exercise.max_score if exercise else Fraction(0),
        version=submission.version,
        name=standing.name or submission.name,
        members=submission.members,
        students=standing.students,
        # Until it is known to be late, it needs none of its free days.
        lateness=Lateness(days_left=standing.days_left and standing.days_left.up_to(0)),
        findings=submission.findings,
        comments=_comments_with_their_code(submission, override),
        attempt=submission.attempt,
    )
    if submission.unreadable:
        result = replace(result, status=Status.ERROR, score=None)
    elif not exercise:
        _ask_for_its_assignment(submission, doubts)
    else:
        if runs:
            result = _score_program(result, runs, course.policy, override, doubts)
        else:
            result = _score_without_a_program(result, doubts)
        result = _add_up(result, submission, exercise, course, standing.days_left, doubts)

    if override.mark:
        result = _with_the_markers_mark(result, override.mark.value, override.mark.reason)
        doubts.open.clear()
    elif result.status is not Status.ERROR:
        result = _question_a_zero(result, override, doubts)
    findings = doubts.offer(runs.repair) if runs and runs.repair else []
    findings += doubts.later_questions()
    findings += doubts.ask_about_decisions(submission.attempt, result.max_score)
    result = replace(result, findings=(*result.findings, *findings), topics=tuple(doubts.topics))
    if doubts.open and result.status is not Status.ERROR:
        result = replace(result, status=Status.REVIEW, questions=tuple(doubts.open))
    return _ask_for_items(result, exercise) if exercise and not override.mark else result


def with_new_hand_marks(
    result: SubmissionResult, submission: Submission, course: Course
) -> SubmissionResult | None:
    """Return the result that marking would give now, if only items and comments have changed.

    This needs no runs, so it is quick enough for every word that a marker types. It returns None
    where those decisions bear on more than the total, and the program must be marked in full.
    """
    exercise, override = course.exercise_of(submission), course.override_for(submission)
    if not exercise or not result.cases or result.status is Status.ERROR:
        return None
    if override.mark or override.stale or override.disagreements:
        return None
    if any(finding.code in _DEPEND_ON_HAND_MARKS for finding in result.findings):
        return None
    standing = course.standing_of(submission.owner)
    if (result.name, result.students) != (standing.name or submission.name, standing.students):
        return None
    lateness = timeliness_of(submission, exercise, course).lateness
    lateness = offer_free_days(lateness, exercise.late_policy, standing.days_left, override)
    if lateness != result.lateness:
        return None
    earlier_use = _free_days_for(result, exercise, override)
    questions = tuple(own for own in result.questions if own.kind is not Kind.ITEM)
    result = replace(
        result,
        status=Status.REVIEW if questions else Status.MARKED,
        items=_items(exercise, override, is_empty=False),
        comments=_comments_with_their_code(submission, override),
        findings=tuple(own for own in result.findings if own.code != UNMARKED_ITEM),
        questions=questions,
    )
    # An item can lift a mark from zero, which makes a free day worth using.
    if _free_days_for(result, exercise, override) != earlier_use:
        return None
    return _ask_for_items(_with_its_total(result, exercise, result.free_days), exercise)


def score_unrun(submission: Submission, fault: Fault | None, course: Course) -> SubmissionResult:
    """Score a submission that has no program, or whose program a fault kept us from running."""
    runs = None
    if runnable := course.runnable(submission):
        assert fault
        runs = ProgramRuns(runnable)
        for case in runs.missing(runnable.exercise.runs):
            runs.add(case, fault)
    return score(submission, runs, course)


def investigate(result: SubmissionResult, runs: ProgramRuns) -> Investigation:
    """Start looking for the causes of the marks that a program has lost."""
    exercise = runs.runnable.exercise
    lost_hidden: Collection[str]
    if exercise.runs_hidden_cases_last:
        lost_hidden = {case.group for case in (*exercise.practice, *exercise.calibration)}
    else:
        lost_hidden = {own.group for own in hidden_totals(result) if own.score != worth(own)}
    if _did_not_build(result):
        exercise = replace(exercise, practice=())
    return Investigation(_settled_judgements(runs), runs.calibration(), exercise, lost_hidden)


def with_causes(
    result: SubmissionResult, runs: ProgramRuns, investigation: Investigation
) -> SubmissionResult:
    """Add the cause of each failed case, and the practice cases that show them."""
    has_passed_all = all(case.verdict is Verdict.PASS for case in result.cases)
    if _did_not_build(result) or (has_passed_all and not investigation.lost_hidden):
        return result
    exercise, policy = runs.runnable.exercise, runs.runnable.course.policy
    judged, examples = investigation.conclude(_settled_judgements(runs))
    return replace(
        result,
        cases=_score_cases(judged, exercise, policy, runs.runnable.override),
        practice=_score_cases(examples, replace(exercise, group_rules={}), policy, NO_OVERRIDE),
    )


def earns_nothing(result: SubmissionResult) -> bool:
    return not any(case.score for case in result.cases)


def format_finding(cases: Sequence[CaseResult]) -> list[Finding]:
    """Return the finding that causes the format deduction, if any case has the wrong format."""
    count = sum(case.misformatted for case in cases)
    message = f"In {counted(count, 'case')}, the output earned marks but its format was wrong."
    return [Finding(FORMAT_DEDUCTION, message)] if count else []


def _did_not_build(result: SubmissionResult) -> bool:
    return any(case.verdict is Verdict.BUILD_ERROR for case in result.cases)


def _settled_judgements(runs: ProgramRuns) -> Judged:
    doubts = Doubts(runs.runnable.override)
    return [(case, doubts.settle_case(case, judgement)) for case, judgement in runs.marked()]


def _ask_for_its_assignment(submission: Submission, doubts: Doubts) -> None:
    for finding in submission.findings:
        if finding.needs_a_person or finding.code == UNKNOWN_ASSIGNMENT:
            title = "Its assignment is not known"
            doubts.open.append(Question(finding.code, Kind.ERROR, title, evidence_of(finding)))


def _score_without_a_program(result: SubmissionResult, doubts: Doubts) -> SubmissionResult:
    """Leave the submission invalid, unless it may hold a program that we failed to read."""
    if not any(finding.needs_a_person for finding in result.findings):
        return result
    findings, still_open, answer = [], [], None
    for finding in result.findings:
        if finding.needs_a_person:
            if answer := doubts.answer_to(Topic(finding.code)):
                finding = _as_answered(finding)
            else:
                doubts.ask_about_the_upload(finding, result.max_score, can_pass=False)
                still_open.append(Topic(finding.code))
        findings.append(finding)
    if answer and not still_open:
        findings.append(_confirmed_zero(answer.reason))
    findings += doubts.refused_pass(still_open)
    return replace(result, status=Status.MARKED, findings=tuple(findings))


def _score_program(
    result: SubmissionResult, runs: ProgramRuns, policy: Policy, override: Override, doubts: Doubts
) -> SubmissionResult:
    runnable, marked, decided = runs.runnable, runs.marked(), override.cases
    judged = [(case, doubts.settle_case(case, judgement)) for case, judgement in marked]
    exercise = runnable.exercise
    cases = _score_cases(judged, exercise, policy, override)
    shares = _shares(judged, policy, override)
    undecided = [(case, judgement) for case, judgement in judged if case.id not in decided]
    in_doubt = [(case, own) for case, own in undecided if own.verdict is Verdict.REVIEW]
    doubts.ask_about_cases(in_doubt, partial(_points_at_stake, in_doubt, shares, exercise))

    has_lost_marks = any(c.score != worth(c) and c.id not in decided for c in cases)
    findings = _settle_upload_findings(result, has_lost_marks, doubts)
    findings += doubts.refused_pass([Topic(own.cause.code, case.id) for case, own in in_doubt])
    findings += _marks_by_answer(in_doubt, shares, exercise)
    findings += group_findings(cases, shares, exercise)
    if runs.build:
        builds = plan_builds(runnable.program, runnable.course.build_limits)
        findings += build_findings(builds[runs.build], builds[0])
    if override.repair:
        findings.append(_repair_finding(override.repair))
    for finding in recipe_findings(runnable, has_earned=any(own.share for _, own in marked)):
        if finding.code == NO_RECIPE and undecided and not doubts.answer_to(Topic(NO_RECIPE)):
            finding = replace(finding, needs_a_person=True)
            doubts.ask_about_the_upload(finding, result.max_score, can_pass=False)
        elif finding.code == UNUSED_RECIPE and doubts.answer_to(Topic(UNUSED_RECIPE)):
            finding = _as_answered(finding)
        elif finding.code == UNUSED_RECIPE:
            doubts.ask_about_the_upload(finding, result.max_score, can_pass=False)
        findings.append(finding)
    findings += runs.findings(doubts)
    findings += ask_about_the_reading(runs, undecided, doubts)
    if not policy.strict_format:
        findings += format_finding(cases)
    findings += settle_forbidden_uses(
        forbidden_uses(runnable),
        total(case.score for case in cases),
        policy.deductions[FORBIDDEN_DEDUCTION],
        doubts,
    )

    tried = {case.group for case, _ in judged}
    return replace(
        result,
        status=Status.MARKED,
        language=runnable.program.language.name,
        groups=tuple(name for name in exercise.groups if name in tried),
        findings=tuple(findings),
        cases=cases,
    )


def _shares(judged: Judged, policy: Policy, override: Override) -> Shares:
    """Return the share of its points that each case earns by itself, before any group's rule."""
    decided = override.cases
    shares: dict[str, Fraction | None] = {}
    for case, judgement in judged:
        if decision := decided.get(case.id):
            shares[case.id] = decision.value / case.points if case.points else Fraction(1)
        elif judgement.verdict is Verdict.ERROR:
            shares[case.id] = None
        elif judgement.misformatted and policy.strict_format:
            shares[case.id] = Fraction(0)
        else:
            shares[case.id] = judgement.share
    return shares


def _score_cases(
    judged: Judged, exercise: Exercise, policy: Policy, override: Override
) -> tuple[CaseResult, ...]:
    decided, shares = override.cases, _shares(judged, policy, override)
    results = []
    for case, judgement in judged:
        verdict, findings = judgement.verdict, judgement.findings
        share = shares[case.id]
        if decision := decided.get(case.id):
            verdict = _verdict_for_a_set_score(decision.value, case, judgement)
            # The findings explain the old verdict, so they go if that has changed.
            kept = findings if verdict is judgement.verdict else ()
            findings = (
                *(finding for finding in kept if finding.role is not Role.DECISION),
                decision_note(f"The marker decided: {decision.reason}"),
            )
        results.append(
            CaseResult(
                case.id,
                verdict,
                None if share is None else case.points * share,
                _ZERO if case.bonus else case.points,
                case.hidden,
                cause_first(findings),
                judgement.wrong_output,
                judgement.misformatted and not decision,
                bonus=case.points if case.bonus else _ZERO,
            )
        )
    return with_group_rules(results, shares, exercise)


def _verdict_for_a_set_score(points: Fraction, case: Case, judgement: Judgement) -> Verdict:
    if points == case.points:
        return Verdict.PASS
    if judgement.verdict in (Verdict.REVIEW, Verdict.ERROR, Verdict.PASS):
        return Verdict.WRONG
    return judgement.verdict


def _settle_upload_findings(
    result: SubmissionResult, has_lost_marks: bool, doubts: Doubts
) -> list[Finding]:
    """Return intake's findings about a program, and ask about those that have no answer yet."""
    findings = []
    for finding in result.findings:
        topic = Topic(finding.code)
        if finding.code == OVER_LIMIT:
            # Files that our own limits kept out may be why it lost marks.
            if has_lost_marks and not doubts.answer_to(topic):
                how = (
                    "The program may need those files. If it does not, write "
                    "review: {verdict: fail, reason: …}"
                )
                finding = replace(finding, detail=(how,), needs_a_person=True)
                doubts.ask_about_the_upload(finding, result.max_score, can_pass=False)
        elif finding.needs_a_person:
            if doubts.answer_to(topic, can_pass=True, can_fail=False):
                finding = _as_answered(finding)
            else:
                doubts.ask_about_the_upload(finding, result.max_score, can_pass=True)
        findings.append(finding)
    return findings


def _as_answered(finding: Finding) -> Finding:
    return replace(finding, detail=(), needs_a_person=False)


def _points_at_stake(
    in_doubt: Judged, shares: Shares, exercise: Exercise, ids: Collection[str]
) -> Fraction:
    """Return the most that settling some of the cases in doubt can add, in any group."""
    at_best = {**shares, **{case.id: Fraction(1) for case, _ in in_doubt}}
    without_these = {**at_best, **{id: shares[id] for id in ids}}
    return earned_by(at_best, exercise) - earned_by(without_these, exercise)


def _marks_by_answer(in_doubt: Judged, shares: Shares, exercise: Exercise) -> list[Finding]:
    """Return a finding that says what the cases earn either way, if some doubt could be passed."""
    cleared = {case.id: own.if_cleared.share for case, own in in_doubt if own.if_cleared}
    if not cleared:
        return []
    low, high = earned_by(shares, exercise), earned_by({**shares, **cleared}, exercise)
    message = (
        f"Its cases earn {rounded(high)} if the marker decides for the student, and "
        f"{rounded(low)} if not."
    )
    return [Finding(MARKS_BY_ANSWER, message, needs_a_person=True)]


def _repair_finding(repair: Repair) -> Finding:
    message = f"The marker edited a copy of the program, and that was marked: {repair.reason}"
    return Finding(REPAIR, message, repair.shown_edits, role=Role.DECISION)


def _add_up(
    result: SubmissionResult,
    submission: Submission,
    exercise: Exercise,
    course: Course,
    days_left: DaysLeft | None,
    doubts: Doubts,
) -> SubmissionResult:
    """Add the hand-marked items to the cases' points, and take off the deductions."""
    override, is_invalid = course.override_for(submission), result.status is Status.INVALID
    timeliness = timeliness_of(submission, exercise, course)
    items = _items(exercise, override, is_empty=is_invalid and _is_empty_upload(submission))
    findings = (*result.findings, *timeliness.findings)
    result = replace(
        result,
        items=items,
        findings=findings,
        submitted_at=timeliness.shown,
        lateness=offer_free_days(timeliness.lateness, exercise.late_policy, days_left, override),
    )
    if any(case.verdict is Verdict.ERROR for case in result.cases):
        return replace(result, status=Status.ERROR, score=None)

    if is_invalid and all(item.score == 0 for item in items):
        # It gets nothing however late it was, so there is nothing to ask.
        return replace(result, findings=tuple(f for f in findings if not f.needs_a_person))
    doubts.open += timeliness.questions

    percents = {finding.code: course.policy.deductions.get(finding.code) for finding in findings}
    if override.repair:
        percents[REPAIR] = override.repair.deduction
    result = replace(result, deductions=tuple(_deductions(percents, result.cases)))
    use = _free_days_for(result, exercise, override)
    doubts.open += use.questions
    result = replace(result, findings=(*findings, *use.findings))
    return _with_its_total(result, exercise, use.days)


def _free_days_for(result: SubmissionResult, exercise: Exercise, override: Override) -> Use:
    def mark_with(free_days: int) -> Fraction:
        return _with_its_total(result, exercise, free_days).score or _ZERO

    return use_free_days(result.lateness, override, mark_with)


def _with_its_total(
    result: SubmissionResult, exercise: Exercise, free_days: int
) -> SubmissionResult:
    """Add up the cases and the items, less the deductions for the program and for lateness."""
    percent = exercise.late_policy.percent(result.lateness.days - free_days)
    earned = total(part.score for part in result.cases) + total(own.score for own in result.items)
    deductions = [own for own in result.deductions if own.code != LATE_DEDUCTION]
    mark = earned - total(deduction.points for deduction in deductions)
    if percent:
        # The report was as late as the program, so this one comes off the items too.
        whole = exercise.max_score if exercise.late_policy.is_of_the_maximum else earned
        # A mark with a bonus can be above the maximum, and a penalty of 100% must take all of it.
        points = mark if percent == 100 else min(mark, whole * percent / 100)
        deductions.append(Deduction(LATE_DEDUCTION, percent, points))
        mark -= points
    return replace(result, score=mark, deductions=tuple(deductions), free_days=free_days)


def _deductions(
    percents: dict[str, Fraction | None], cases: Sequence[CaseResult]
) -> list[Deduction]:
    """Turn each percentage for a fault of the program into points, which come off its cases."""
    deductions = []
    earned = left = total(case.score for case in cases)
    for code, percent in percents.items():
        if not percent:
            continue
        points, is_capped = earned * percent / 100, False
        if code == FORMAT_DEDUCTION:
            # A right answer that is wrongly presented must stay worth more than a wrong one.
            most = _misformatted_points(cases) / 2
            is_capped, points = points > most, min(points, most)
        points = min(points, left)
        deductions.append(Deduction(code, percent, points, is_capped))
        left -= points
    return deductions


def _is_empty_upload(submission: Submission) -> bool:
    """Return True if an upload that has no program holds nothing else for a person to read.

    A report can have any file name, and can be inside an archive that we could not open.
    """
    if submission.cause.code != "no-source" or submission.documents:
        return False
    if any(finding.code == LEFT_OUT for finding in submission.findings):
        return False
    return not any(contents.strip() for contents in submission.handed_in.values())


def _items(exercise: Exercise, override: Override, *, is_empty: bool) -> tuple[Item, ...]:
    items, marked = [], override.items
    for name, rubric in exercise.items.items():
        usual, bonus = (_ZERO, rubric.points) if rubric.bonus else (rubric.points, _ZERO)
        if decision := marked.get(name):
            items.append(Item(name, decision.value, usual, decision.reason, bonus))
        else:
            items.append(Item(name, _ZERO if is_empty else None, usual, bonus=bonus))
    return tuple(items)


def _ask_for_items(result: SubmissionResult, exercise: Exercise) -> SubmissionResult:
    """Add a question for each item that has no score, and a finding that lists them."""
    waiting = [item.name for item in result.items if item.score is None]
    if not waiting:
        return result
    how = f"items: {{{waiting[0]}: {{score: N, reason: …}}}}"
    message = f"A person has yet to mark {listed(waiting)}."
    findings = [*result.findings, Finding(UNMARKED_ITEM, message, (how,), needs_a_person=True)]
    # Hints come last, whether they are added before this finding or after it.
    findings.sort(key=lambda finding: finding.role is Role.HINT)
    result = replace(result, findings=tuple(findings))
    if result.status is Status.ERROR:
        return result
    questions = list(result.questions)
    for name in waiting:
        rubric = exercise.items[name]
        options = item_options(name, rubric)
        questions.append(
            Question(
                UNMARKED_ITEM, Kind.ITEM, f"Mark {name}", (), options, rubric.points, subject=name
            )
        )
    return replace(result, status=Status.REVIEW, questions=tuple(questions))


def _with_the_markers_mark(
    result: SubmissionResult, mark: Fraction, reason: str
) -> SubmissionResult:
    findings = [finding for finding in result.findings if not finding.needs_a_person]
    findings.append(decision_note(f"The marker set the mark: {reason}"))
    return replace(
        result, status=Status.MARKED, score=mark, deductions=(), findings=tuple(findings)
    )


def _question_a_zero(
    result: SubmissionResult, override: Override, doubts: Doubts
) -> SubmissionResult:
    """Ask the marker about a program that earns nothing. Its cases keep their verdicts.

    Such a program is often one line, or one difference between toolchains, away from working.
    """
    decided = override.cases
    undecided = [case for case in result.cases if worth(case) and case.id not in decided]
    # If a group's rule took its points away, the program does work and needs no repair.
    if not undecided or not earns_nothing(result) or any(case.withheld for case in result.cases):
        return result
    if any(question.code == UNCONFIRMED_READING for question in doubts.open):
        # A correction may lift the zero. If it does not, this is asked afterwards.
        return result
    topic = Topic(UNCONFIRMED_ZERO)
    if answer := doubts.answer_to(topic):
        reason = "" if answer.reason in doubts.hidden_reasons else answer.reason
        return replace(result, findings=(*result.findings, _confirmed_zero(reason)))

    example = _commonest_failure(undecided)
    hints = [finding for finding in result.findings if finding.code == NEWER_VERSION]
    points = total(map(worth, undecided))
    doubts.ask_about_a_zero(example.id, [*example.findings[:2], *hints], points)
    findings = list(result.findings)
    if not any(case.verdict is Verdict.REVIEW for case in undecided):
        message = "It earns nothing on its cases, so a person must confirm the zero or repair it."
        findings.append(Finding(UNCONFIRMED_ZERO, message, (WHAT_TO_WRITE,), needs_a_person=True))
    if all(finding.code != CANNOT_PASS for finding in findings):
        findings += doubts.refused_pass([topic])
    return replace(result, findings=tuple(findings))


def _commonest_failure(cases: Sequence[CaseResult]) -> CaseResult:
    counts = Counter(case.verdict for case in cases)
    return max(cases, key=lambda case: counts[case.verdict])


def _confirmed_zero(reason: str) -> Finding:
    return decision_note("The marker confirmed the zero" + (f": {reason}" if reason else "."))


def _comments_with_their_code(submission: Submission, override: Override) -> tuple[Comment, ...]:
    comments = []
    for comment in override.comments:
        if comment.line and comment.file in submission.handed_in:
            lines = editable_text(comment.file, submission.handed_in[comment.file]).split("\n")
            if comment.line <= len(lines):
                quoted = lines[max(0, comment.line - _LINES_QUOTED) : comment.line]
                comment = replace(comment, code=tuple(excerpt(line, 200) for line in quoted))
        comments.append(comment)
    return tuple(comments)


def hidden_totals(result: SubmissionResult) -> tuple[HiddenTotal, ...]:
    """Return each group's hidden score, less its share of the format deduction."""
    by_group: dict[str, list[CaseResult]] = defaultdict(list)
    for case in result.cases:
        if case.has_a_hidden_score:
            by_group[case.group].append(case)
    deducted = hidden_format_deduction(result)
    misformatted = _misformatted_points([case for case in result.cases if case.has_a_hidden_score])
    notes = {f.subject: f.message for f in result.findings if f.code == GROUP_RULE_IN_HIDDEN_CASES}
    totals = []
    for group, cases in by_group.items():
        score, max_score = points_of(cases)
        if score is not None and deducted:
            score -= deducted * _misformatted_points(cases) / misformatted
        bonus = total(case.bonus for case in cases)
        totals.append(HiddenTotal(group, score, max_score, bonus, notes.get(group, "")))
    return tuple(totals)


def hidden_format_deduction(result: SubmissionResult) -> Fraction:
    """Return the part of the format deduction that the public cases can't account for.

    The deduction never takes more than half of what the misformatted cases earned. So anything
    above half of what the public ones earned is due to hidden cases.
    """
    if not any(
        case.has_a_hidden_score and case.misformatted and case.score for case in result.cases
    ):
        return Fraction(0)
    deducted = total(d.points for d in result.deductions if d.code == FORMAT_DEDUCTION)
    public = _misformatted_points([case for case in result.cases if not case.has_a_hidden_score])
    return max(Fraction(0), deducted - public / 2)


def _misformatted_points(cases: Sequence[CaseResult]) -> Fraction:
    return total(case.score for case in cases if case.misformatted)
