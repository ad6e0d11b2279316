"""Holds what the students' routes share, and works out whose pages a request is for."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from flask import abort, current_app, request, url_for

from grader.lms.people import Person, Role
from grader.marking.context import Context
from grader.review.site import is_staff, me, render_part, site
from grader.review.students.checks import Attempt
from grader.review.students.classroom import Classroom, Seat
from grader.review.students.workshop import Workshop

BuildKit = Callable[[Context, str], bytes]
"""Returns the students' checker for one assignment of a course."""

MAX_UPLOAD_MB = 50
MAX_FILES = 100


@dataclass
class StudentsSide:
    classroom: Classroom
    workshop: Workshop
    build_kit: BuildKit
    handing_in: threading.Lock = field(default_factory=threading.Lock)
    """Held while an upload is checked against the limits and published."""
    _kits: dict[str, tuple[str, bytes]] = field(default_factory=dict)
    _building: threading.Lock = field(default_factory=threading.Lock)

    def kit_for(self, assignment: str) -> bytes:
        """Return an assignment's kit. It is built when it is first wanted, or has changed."""
        classroom = self.classroom
        version = classroom.version_of(assignment)
        with self._building:
            if self._kits.get(assignment, ("",))[0] != version:
                private = [classroom.submissions, classroom.out]
                files, sandbox = classroom.files_of(assignment), self.workshop.sandbox_name
                context = Context(files, sandbox, private=private, quiet=True)
                self._kits[assignment] = version, self.build_kit(context, assignment)
            return self._kits[assignment][1]


def side() -> StudentsSide:
    found: StudentsSide = current_app.extensions[__name__]
    return found


def student() -> Person:
    """Return the person whose pages these are. Only the staff can name somebody else."""
    if not (id := request.args.get("student")) or id == me().id:
        return me()
    if not is_staff():
        abort(403, "Only the course's staff can see another student's pages.")
    person = site().people.by_id().get(id)
    if not person or person.role is not Role.STUDENT:
        abort(404, "people.csv has no student with that id.")
    return person


def chosen_seat(assignment: str) -> Seat:
    """Return the student's seat in an assignment that is open, or that the staff are looking at."""
    classroom = side().classroom
    if assignment not in classroom.assignments:
        abort(404)
    seat = classroom.seat(student(), assignment)
    if not is_staff() and not seat.has_opened(datetime.now(UTC)):
        abort(404, "This assignment has not opened yet.")
    return seat


def chosen_attempt(seat: Seat, number: str) -> Attempt:
    by_number = {attempt.receipt.upload_id: attempt for attempt in seat.attempts}
    return by_number.get(number) or abort(404)


def address(page: str, seat: Seat | None = None, **values: Any) -> str:
    """Return the address of a student's page, for the same student as this one."""
    other = student().id if student() != me() else None
    return url_for(page, assignment=seat and seat.assignment, student=other, **values)


def render(template: str, **values: Any) -> str:
    shared = {"student": student(), "address": address, "now": datetime.now(UTC)}
    return render_part(f"students/{template}", classroom=side().classroom, **shared, **values)
