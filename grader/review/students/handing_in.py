"""Takes an upload, and gives its receipt only once it is safe on the disk."""

import shutil
import unicodedata
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import IO

from flask import Blueprint, abort, jsonify, redirect, request
from werkzeug import Response
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from grader.course.datetimes import read_moment
from grader.intake.upload import OnDisk
from grader.lms import uploads
from grader.lms.people import Role
from grader.review.access import needs
from grader.review.site import is_coordinator, is_staff, me, wants_json
from grader.review.students.arrivals import NO_ROOM, arrival
from grader.review.students.checks import Attempt
from grader.review.students.classroom import Seat
from grader.review.students.side import (
    MAX_FILES,
    MAX_UPLOAD_MB,
    address,
    chosen_seat,
    render,
    side,
)
from grader.util.text import excerpt

forms = Blueprint("hand_in", __name__)

_NOTHING = "Nothing was handed in."
_MAX_NAME_BYTES = 200
# A late upload waits in this hidden folder, and does not count, until its student accepts the cost.
_HELD = ".held"
_TIME_TO_CONFIRM = timedelta(hours=1)


class _NoRoom(HTTPException):
    code, description = 507, NO_ROOM


@forms.post("/work/<assignment>/upload")
@needs(Role.STUDENT)
def upload(assignment: str) -> Response:
    seat, is_by_staff = chosen_seat(assignment), is_staff()
    try:
        files = _files_sent()
        moment = _stated_time(seat) if is_by_staff else arrival()
        _require_allowed(seat, moment)
        receipt = uploads.Receipt(id=seat.id, time=moment, by=me().id, is_by_staff=is_by_staff)
        draft = uploads.write_draft(seat.folder, receipt, files)
        # The form says how late it was when the page was shown, and what that would cost.
        if is_by_staff or seat.days_late(moment) <= request.form.get("days_late", 0, int):
            return _publish(draft, assignment, moment)
        with side().handing_in:
            shutil.rmtree(seat.folder / _HELD, ignore_errors=True)
            draft.rename(seat.folder / _HELD)
    except OSError as error:
        raise _NoRoom from error
    return _go_to(address(".confirm", seat, number=receipt.upload_id))


@forms.route("/work/<assignment>/late/<number>", methods=["GET", "POST"])
@needs(Role.STUDENT)
def confirm(assignment: str, number: str) -> Response | str:
    """Show the cost of an upload that was later than its form had warned. A POST hands it in."""
    seat, now = chosen_seat(assignment), datetime.now(UTC)
    if any(attempt.receipt.upload_id == number for attempt in seat.attempts):
        return _go_to(address("work.attempt", seat, number=number))
    held = seat.folder / _HELD
    receipt = uploads.read_receipt(OnDisk(held)) if held.is_dir() else None
    has_marks = seat.is_released and seat.has_closed(now)
    if (
        not receipt
        or receipt.upload_id != number
        or now > receipt.time + _TIME_TO_CONFIRM
        or has_marks
    ):
        abort(404, f"That upload can no longer be confirmed. {_NOTHING}")
    if request.method != "POST":
        cost = side().classroom.cost_of_lateness(seat, seat.days_late(receipt.time))
        return render("late.html", seat=seat, receipt=receipt, cost=cost)
    try:
        return _publish(held, assignment, receipt.time)
    except OSError as error:
        raise _NoRoom from error


def _publish(draft: Path, assignment: str, moment: datetime) -> Response:
    """Make a draft one of the student's attempts, and send them to its receipt."""
    try:
        with side().handing_in:
            # A teammate may have used the last attempt while this one was being written.
            seat = chosen_seat(assignment)
            _require_allowed(seat, moment)
            receipt = uploads.publish(draft)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    attempt = Attempt(assignment, seat.folder / receipt.name, receipt, seat.is_a_trial)
    side().workshop.take_in(attempt)
    return _go_to(address("work.attempt", seat, number=receipt.upload_id))


def _require_allowed(seat: Seat, moment: datetime) -> None:
    if refusal := side().classroom.refusal(seat, moment, is_by_staff=is_staff()):
        abort(refusal.status, f"{refusal.message} {_NOTHING}")
    if any(attempt.receipt.time == moment for attempt in seat.attempts):
        abort(409, f"Another attempt has exactly the same time. {_NOTHING}")


def _files_sent() -> dict[str, IO[bytes]]:
    """Return the form's files by name, or refuse the upload."""
    # A little more is allowed for the form's own parts.
    request.max_content_length = (MAX_UPLOAD_MB << 20) + (1 << 16)
    too_much = f"An upload may have at most {MAX_UPLOAD_MB} MB, and {MAX_FILES} files. {_NOTHING}"
    try:
        sent = [file for file in request.files.getlist("files") if file.filename]
    except RequestEntityTooLarge:
        abort(413, too_much)
    if len(sent) > MAX_FILES:
        abort(413, too_much)
    if not sent:
        abort(400, f"No file arrived. Choose a zip or some files. {_NOTHING}")

    files: dict[str, IO[bytes]] = {}
    for file in sent:
        name = (file.filename or "").replace("\\", "/").rpartition("/")[2]
        is_usable = all(map(_is_fit_for_a_name, name)) and len(name.encode()) <= _MAX_NAME_BYTES
        if not is_usable or not name.strip(". "):
            abort(
                400, f'The name "{excerpt(name, 60)}" can\'t be used. Rename the file. {_NOTHING}'
            )
        if name.casefold() in map(str.casefold, files):
            abort(
                400,
                f"Two files are called {name}. Rename one, or hand in a zip. {_NOTHING}",
            )
        files[name] = file.stream
    return files


def _is_fit_for_a_name(character: str) -> bool:
    # macOS puts a narrow space in the name of each screenshot, and Persian words need the joiners.
    is_a_space = unicodedata.category(character) == "Zs"
    return character.isprintable() or is_a_space or character in "\u200c\u200d"


def _stated_time(seat: Seat) -> datetime:
    """Return the time that a member of staff gives an upload, such as that of an email."""
    if not (text := request.form.get("time", "").replace("T", " ").strip()):
        return arrival()
    if not is_coordinator():
        # Backdating has the same effect as an extension, which only a coordinator may give.
        abort(403, f"Only a coordinator can give an upload an earlier time. {_NOTHING}")
    try:
        moment = read_moment(text, seat.zone)
    except ValueError as error:
        abort(400, f"The time {error}. {_NOTHING}")
    if moment > arrival():
        abort(400, f"That time is in the future. {_NOTHING}")
    return moment


def _go_to(page: str) -> Response:
    return jsonify(next=page) if wants_json() else redirect(page, 303)
