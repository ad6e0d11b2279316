"""Finds a student's mark and feedback, once they may see them.

This is the only part of the students' side that reads the record.
"""

import contextlib
from datetime import UTC, datetime
from typing import NamedTuple

from grader.course.overrides import Decisions
from grader.model.results import Status, SubmissionResult
from grader.record import exports
from grader.review.session import Session
from grader.review.students.classroom import Seat
from grader.util.errors import GraderError


class Released(NamedTuple):
    result: SubmissionResult
    page: str
    decisions: Decisions
    marked_upload: str
    """The `upload_id` of the attempt that was marked."""


def released_to(seat: Seat, session: Session) -> Released | None:
    """Return a student's mark if it is released, settled and current, and their cut-off is past."""
    now = datetime.now(UTC)
    if seat.is_a_trial or not seat.is_released or not seat.has_closed(now):
        return None
    with session.lock, contextlib.suppress(GraderError):
        session.refresh()
        owner, record = (seat.assignment, seat.id), session.record
        review, result = session.assignments.get(seat.assignment), session.results.get(owner)
        if not review or not result or not (work := record.work(owner)):
            return None
        # An id alone does not show that the work is theirs, since a course system has its own ids.
        if not {own.id for own in seat.members} <= {own.id for own in review.students_of(seat.id)}:
            return None

        # A course system may have given this student a later date than the site knows of.
        deadline = review.course.deadline_for(work.details)
        if deadline and deadline.days_late(now) <= seat.late_policy.most_days:
            return None
        kept = {own.details.upload_id for own in record.attempts(*owner)[seat.id]}
        is_current = (
            owner not in session.unscored
            and not review.reason_for_a_run
            and all(attempt.receipt.upload_id in kept for attempt in seat.attempts)
        )
        is_settled = result.status in (Status.MARKED, Status.INVALID)
        if is_current and is_settled and not session.markings[seat.assignment].questions:
            page = (exports.feedback_page(record, owner) or b"").decode()
            return Released(result, page, review.decisions(seat.id), work.details.upload_id)
    return None
