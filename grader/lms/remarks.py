"""Lists the headings under which `grader gradebook` and `grader push` report on students."""

from enum import StrEnum

from grader.model.results import Status, SubmissionResult


class Remark(StrEnum):
    """A heading for a list of students. `grader gradebook` prints them in this order."""

    INEXACT = "Matched by name, or by part of the id"
    INVALID = "Given 0 for the program, as it could not be marked"
    REPLACED = "Had another mark, now replaced"
    WITH_A_BONUS = "Above the maximum by a bonus. Check that the column allows that"
    BONUS_CUT = "Given only the maximum, as the course system refuses more. Add the bonus by hand"
    NO_SUBMISSION = "No submission, so left alone"
    EXCUSED = "Excused, so left alone"
    REVIEW = "Needs a decision, so left alone"
    ERROR = "The grader failed, so left alone"

    # Only `grader gradebook` uses these.
    LOCKED = "Locked in the gradebook, so left alone"
    OUTDATED = (
        "Has a newer attempt or due date in this file, so left alone. Download and mark again"
    )
    CONTESTED = "Left alone, as several submissions or rows have the same id or name"
    NO_ROW = "Marked, but not found in this file"
    UNKNOWN_MEMBER = "Listed in a group, but not found in this file"

    # Only `grader push` uses these.
    NOT_PULLED = (
        "Has new work, a new due date or a changed team, so left alone. Pull and mark again"
    )
    BEING_CHANGED = "Reopened or back in draft, so left alone"
    CHANGED_THERE = (
        "Left alone, as somebody changed the mark in the course system. Clear it there, or set "
        "the same mark here"
    )
    NOT_ENROLLED = "Marked, but no longer in the course system's list of students"
    UNREAD = "Could not be read from the course system, so left alone"
    LOST = "Did not arrive"

    @classmethod
    def for_unsettled(cls, result: SubmissionResult) -> "Remark | None":
        """Return the heading for a result that has no final mark yet, or None if it has one."""
        return {Status.REVIEW: cls.REVIEW, Status.ERROR: cls.ERROR}.get(result.status)

    @property
    def is_unfinished(self) -> bool:
        """Return True if the marker has to do something before these students have their marks."""
        return self not in _FOR_INFORMATION


_FOR_INFORMATION = {
    Remark.INEXACT,
    Remark.INVALID,
    Remark.REPLACED,
    Remark.WITH_A_BONUS,
    Remark.NO_SUBMISSION,
    Remark.EXCUSED,
}
