"""How late a submission is, after the marker's decisions."""

import re
from dataclasses import dataclass
from datetime import datetime

from grader.course.course import LATE_DEDUCTION, Course, Deadline
from grader.intake.submission import Submission
from grader.intake.upload import HandIn
from grader.model.findings import Finding
from grader.model.results import SubmissionResult
from grader.scoring.cases import decision_note
from grader.util.text import counted

PAST_CUT_OFF, FLAG_OVERRULED = "past-cut-off", "late-flag-overruled"
LATE_FLAG, UNCLEAR_TIME, ABSENT_ATTEMPT = "late-flag", "unclear-time", "absent-attempt"
_EXTENDED, _COUNTED, _DUE = "The deadline was extended to", "The marker counts it as", "was due at"


@dataclass(frozen=True)
class Timeliness:
    days_late: int
    shown: str | None
    """When it was handed in, if that is known."""
    findings: tuple[Finding, ...]


def timeliness_of(submission: Submission, course: Course) -> Timeliness:
    override, deadline = course.override_for(submission), course.deadline_for(submission)
    time = deadline.local(submission.time) if deadline and submission.time else submission.time
    days, findings = 0, []
    if override.extension and deadline:
        message = f"{_EXTENDED} {_spelt(deadline.last_moment)}"
        findings.append(decision_note(f"{message}: {override.extension.reason}"))
    elif deadline and deadline != course.exercises[submission.assignment or ""].deadline:
        message = f"The course system gives it until {_spelt(deadline.last_moment)}."
        findings.append(Finding("own-due-date", message))
    if deadline and not override.days_late:
        findings += _doubts(submission, course, deadline)
    if override.days_late:
        days = override.days_late.value
        message = f"{_COUNTED} {counted(days, 'day')} late: {override.days_late.reason}"
        findings.append(decision_note(message))
    elif deadline and time and (days := deadline.days_late(time)):
        message = (
            f"It was handed in at {_spelt(time)}, {counted(days, 'day')} late. "
            f"It {_DUE} {_spelt(deadline.last_moment)}."
        )
        findings.append(Finding(LATE_DEDUCTION, message))
        if not course.is_before_the_cut_off(submission, time):
            findings.append(
                Finding(PAST_CUT_OFF, "It came after the cut-off, so it scores nothing.")
            )
    elif submission.flagged_late and deadline and time and not override.extension:
        message = f"The course system flags it as late, but its time, {_spelt(time)}, is not."
        findings.append(Finding(FLAG_OVERRULED, message))
    elif submission.flagged_late and not (deadline and time):
        message = "The course system flags it as late, but does not say by how much."
        ask = "Give its time with --times" if deadline else "Set a deadline and give --times"
        how = f"{ask}, or decide with late: {{days: N, reason: …}}"
        findings.append(Finding(LATE_FLAG, message, (how,), needs_a_person=True))
    return Timeliness(days, time.isoformat(timespec="seconds") if time else None, tuple(findings))


def is_outdated_by(result: SubmissionResult, hand_in: HandIn) -> bool:
    """True if an export has a later attempt or due date than the mark was worked out from.

    The export's times are on the deadline's clock. A marker's decision outranks them.
    """
    said = " ".join(finding.message for finding in result.findings)
    if not result.submitted_at or _EXTENDED in said or _COUNTED in said:
        return False
    time = datetime.fromisoformat(result.submitted_at)

    def minute(moment: datetime) -> str:
        return f"{moment.astimezone(time.tzinfo) if moment.tzinfo else moment:%Y-%m-%d %H:%M}"

    if hand_in.time and minute(hand_in.time) > minute(time):
        return True
    missed = re.search(rf"{_DUE} (\S+ \S+)", said)
    return bool(missed and hand_in.due and minute(hand_in.due) > missed[1])


def _doubts(submission: Submission, course: Course, deadline: Deadline) -> list[Finding]:
    """The questions whose answers could change how late it is."""
    override, record, time = course.override_for(submission), submission.record, submission.time
    doubt = ""
    if not time:
        doubt = record.time_doubt
    elif not override.extension:
        days = deadline.days_late(time)
        if record.due and deadline.extended(record.due).days_late(time) > days:
            doubt = (
                f"The course system has it due at {_spelt(deadline.local(record.due))}, before "
                f"the course's deadline. It was handed in at {_spelt(deadline.local(time))}."
            )
        elif days:
            doubt = record.time_doubt
    findings = []
    if doubt:
        how = "Decide with late: {days: N, reason: …}"
        how += ", or with extension: {until: …, reason: …}" if time else ""
        findings.append(Finding(UNCLEAR_TIME, doubt, (how,), needs_a_person=True))

    in_time = [t for t in record.absent_attempts if course.is_before_the_cut_off(submission, t)]
    if time and in_time and not course.is_before_the_cut_off(submission, time):
        message = (
            f"An attempt of {_spelt(deadline.local(max(in_time)))} came before the cut-off, but "
            "the download only mentions it."
        )
        how = "Download that attempt, or set the mark, or decide with late: {days: N, reason: …}"
        findings.append(Finding(ABSENT_ATTEMPT, message, (how,), needs_a_person=True))
    return findings


def _spelt(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M} {moment.tzname() or f'{moment:%z}'}"
