"""Works out how late a submission is, and asks the marker when that is not clear."""

from dataclasses import dataclass
from datetime import datetime
from fractions import Fraction

from grader.course.course import LATE_DEDUCTION, Course, Deadline, Exercise
from grader.intake.submission import Submission
from grader.intake.upload import HandIn
from grader.model.findings import Finding
from grader.model.questions import Kind, Option, Proposal, Question
from grader.model.results import Lateness, SubmissionResult
from grader.scoring.questions import MAX_OPTIONS, decision_note, evidence_of, verdict_option
from grader.util.text import counted

PAST_CUT_OFF, FLAG_OVERRULED = "past-cut-off", "late-flag-overruled"
LATE_FLAG, UNCLEAR_TIME, ABSENT_ATTEMPT = "late-flag", "unclear-time", "absent-attempt"

# record/migration.py looks for this message in older folders, so its text must stay as it is.
NO_TIMES = Question(
    "no-times",
    Kind.ASSIGNMENT,
    "There is a deadline, but no times",
    (
        Finding(
            "no-times",
            "There is a deadline, but no times, so nothing counts as late. Give --times. "
            "If nobody was late, its file needs only the header id,submitted_at.",
        ),
    ),
    (verdict_option("pass", "no-times", "Nobody was late", "Checked in the course system."),),
)

_TITLES = {
    LATE_FLAG: "Flagged as late, with no time",
    UNCLEAR_TIME: "The time or the due date is unclear",
    ABSENT_ATTEMPT: "Past the cut-off, with an earlier attempt that was not downloaded",
}
# This estimates the points at stake for work that is flagged as late, to rank its question.
_USUAL_LATE_SHARE = Fraction(15, 100)


@dataclass(frozen=True)
class Timeliness:
    shown: str | None
    """When it was handed in, if that is known."""
    lateness: Lateness
    findings: tuple[Finding, ...]
    questions: tuple[Question, ...]


def timeliness_of(submission: Submission, exercise: Exercise, course: Course) -> Timeliness:
    override, deadline = course.override_for(submission), course.deadline_for(submission)
    time = deadline.local(submission.time) if deadline and submission.time else submission.time
    days, missed, findings = 0, None, []
    extension = course.extension_for(submission)
    if extension and deadline:
        # The whole team reads this, and a member's reason is private.
        reason = "A member of the team has an extension." if extension.part else extension.reason
        message = f"The deadline was extended to {_formatted(deadline.last_moment)}"
        findings.append(decision_note(f"{message}: {reason}"))
    elif deadline and deadline != exercise.deadline:
        message = (
            "The course system gives this work its own deadline, "
            f"{_formatted(deadline.last_moment)}."
        )
        findings.append(Finding("own-due-date", message))
    if deadline and not override.days_late:
        findings += _unclear_time(submission, course, deadline)
        findings += _absent_attempt(submission, course, deadline)

    if override.days_late:
        days = override.days_late.value
        message = (
            f"The marker counts it as {counted(days, 'day')} late: {override.days_late.reason}"
        )
        findings.append(decision_note(message))
    elif deadline and time and (days := deadline.days_late(time)):
        missed = deadline.last_moment
        message = (
            f"It was handed in at {_formatted(time)}, {counted(days, 'day')} late. "
            f"It was due at {_formatted(missed)}."
        )
        findings.append(Finding(LATE_DEDUCTION, message))
        if not course.is_before_the_cut_off(submission, time):
            message = "It came after the cut-off, so it scores nothing."
            findings.append(Finding(PAST_CUT_OFF, message))
    elif submission.flagged_late and deadline and time and not extension:
        message = (
            "The course system flags it as late, but it was handed in on time, at "
            f"{_formatted(time)}."
        )
        findings.append(Finding(FLAG_OVERRULED, message))
    elif submission.flagged_late and not (deadline and time):
        message = "The course system flags it as late, but does not say by how much."
        ask = "Give its time with --times" if deadline else "Set a deadline and give --times"
        how = f"{ask}, or decide with late: {{days: N, reason: …}}"
        findings.append(Finding(LATE_FLAG, message, (how,), needs_a_person=True))

    is_known = time or submission.record.time_doubt or override.days_late or override.mark
    is_unknown = bool(deadline) and not is_known
    return Timeliness(
        time.isoformat(timespec="seconds") if time else None,
        Lateness(missed, bool(extension or override.days_late), is_unknown, days),
        tuple(findings),
        tuple(_how_late(finding, exercise) for finding in findings if finding.needs_a_person),
    )


def is_outdated_by(result: SubmissionResult, hand_in: HandIn) -> bool:
    """Return True if a gradebook shows a later attempt or due date than the mark rests on.

    The gradebook's times are on the deadline's clock. A marker's decision outranks them.
    """
    if not result.submitted_at or result.lateness.is_decided:
        return False
    time, missed = datetime.fromisoformat(result.submitted_at), result.lateness.missed_deadline

    def is_after(stated: datetime | None, known: datetime | None) -> bool:
        if not stated or not known:
            return False
        if stated.tzinfo:
            stated = stated.astimezone(known.tzinfo)
        # A gradebook gives times only to the minute.
        return f"{stated:%Y-%m-%d %H:%M}" > f"{known:%Y-%m-%d %H:%M}"

    return is_after(hand_in.time, time) or is_after(hand_in.due, missed)


def _how_late(finding: Finding, exercise: Exercise) -> Question:
    """Return the question that a finding raises, with an option for each number of days."""
    options = []
    for days in range(min(exercise.late_policy.most_days + 2, MAX_OPTIONS)):
        label = f"{counted(days, 'day')} late" if days else "On time"
        decision = Proposal("late", "", {"days": str(days)})
        options.append(Option(f"late-{days}", label, (decision,), "Checked in the course system."))
    points = exercise.max_score * (_USUAL_LATE_SHARE if finding.code == LATE_FLAG else 1)
    title = _TITLES[finding.code]
    return Question(finding.code, Kind.LATE, title, evidence_of(finding), tuple(options), points)


def _unclear_time(submission: Submission, course: Course, deadline: Deadline) -> list[Finding]:
    """Return a finding if a time or a due date is in doubt, and that could change the mark."""
    record, time = submission.record, submission.time
    doubt = ""
    if not time:
        doubt = record.time_doubt
    elif not course.extension_for(submission):
        days = deadline.days_late(time)
        if record.due and deadline.extended(record.due).days_late(time) > days:
            doubt = (
                f"The course system has it due at {_formatted(deadline.local(record.due))}, before "
                f"the course's deadline. It was handed in at {_formatted(deadline.local(time))}."
            )
        elif days:
            doubt = record.time_doubt
    if not doubt:
        return []
    how = "Decide with late: {days: N, reason: …}"
    if time:
        how += ", or with extension: {until: …, reason: …}"
    return [Finding(UNCLEAR_TIME, doubt, (how,), needs_a_person=True)]


def _absent_attempt(submission: Submission, course: Course, deadline: Deadline) -> list[Finding]:
    """Return a finding if the attempt that should count is one whose files we don't have."""
    time = submission.time
    in_time = []
    for absent in submission.record.absent_attempts:
        if course.is_before_the_cut_off(submission, absent):
            in_time.append(deadline.local(absent))
    if not time or not in_time:
        return []
    is_too_late = not course.is_before_the_cut_off(submission, time)
    is_superseded = bool(submission.later_attempts) and max(in_time) > deadline.local(time)
    if not is_too_late and not is_superseded:
        return []
    message = (
        f"An attempt was handed in at {_formatted(max(in_time))}, before the cut-off, but its "
        "files are not in the download."
    )
    how = "Download that attempt, or set the mark, or decide with late: {days: N, reason: …}"
    return [Finding(ABSENT_ATTEMPT, message, (how,), needs_a_person=True)]


def _formatted(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} {moment.tzname() or f'{moment:%z}'}"
