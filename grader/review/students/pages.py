"""Shows a student their assignments, their attempts, and in the end their mark."""

import io
from datetime import UTC, datetime

from flask import Blueprint, abort, jsonify, redirect, request, send_file
from markupsafe import Markup
from werkzeug import Response

from grader.lms import uploads
from grader.lms.people import Role
from grader.review.access import needs
from grader.review.site import is_staff, me, site
from grader.review.students import regrades
from grader.review.students.checks import Attempt
from grader.review.students.classroom import Seat
from grader.review.students.release import Released, released_to
from grader.review.students.side import (
    MAX_FILES,
    MAX_UPLOAD_MB,
    address,
    chosen_attempt,
    chosen_seat,
    render,
    side,
    student,
)
from grader.util.errors import SetupError

pages = Blueprint("work", __name__)

# How long the page waits before it asks again how a check is going.
_MILLISECONDS_WHILE_RUNNING, _MILLISECONDS_WHILE_WAITING = 200, 4000


@pages.get("/work")
@needs(Role.STUDENT)
def index() -> str:
    classroom = side().classroom
    seats = [classroom.seat(student(), name) for name in classroom.assignments]
    return render(
        "index.html",
        seats=[(seat, released_to(seat, site().session)) for seat in seats],
        free_days=classroom.free_days_left(student(), classroom.assignments),
    )


@pages.get("/work/<assignment>")
@needs(Role.STUDENT)
def assignment(assignment: str) -> str:
    classroom, seat, now = side().classroom, chosen_seat(assignment), datetime.now(UTC)
    released, days_late = released_to(seat, site().session), seat.days_late(now)
    return render(
        "assignment.html",
        seat=seat,
        released=released,
        counting=_counting(seat, released),
        refusal=classroom.refusal(seat, now, is_by_staff=is_staff()),
        used=classroom.attempts_used(seat),
        days_late=days_late,
        cost=classroom.cost_of_lateness(seat, days_late) if days_late else "",
        max_mb=MAX_UPLOAD_MB,
        max_files=MAX_FILES,
    )


@pages.get("/work/<assignment>/attempt/<number>")
@needs(Role.STUDENT)
def attempt(assignment: str, number: str) -> str:
    """Show an attempt's receipt, and its public results or how far they have got."""
    seat = chosen_seat(assignment)
    chosen = chosen_attempt(seat, number)
    state = _state_of(chosen)
    return render(
        "attempt.html",
        seat=seat,
        attempt=chosen,
        counting=_counting(seat, released_to(seat, site().session)),
        results=_main_part_of(side().classroom.checks.page_of(chosen)),
        state=state,
    )


@pages.get("/work/<assignment>/attempt/<number>/progress")
@needs(Role.STUDENT)
def progress(assignment: str, number: str) -> Response:
    return jsonify(_state_of(chosen_attempt(chosen_seat(assignment), number)))


@pages.get("/work/<assignment>/attempt/<number>/file")
@needs(Role.STUDENT)
def file(assignment: str, number: str) -> Response:
    chosen, name = chosen_attempt(chosen_seat(assignment), number), request.args.get("name", "")
    if name not in chosen.receipt.files:
        abort(404)
    return _download((chosen.folder / uploads.FILES / name).read_bytes(), name)


@pages.get("/work/<assignment>/kit")
@needs(Role.STUDENT)
def kit(assignment: str) -> Response:
    chosen_seat(assignment)
    if all(case.hidden for case in side().classroom.course.exercises[assignment].cases):
        abort(404, "This assignment has no public cases, so it has no checker.")
    return _download(side().kit_for(assignment), "check.pyz")


@pages.route("/work/<assignment>/mark", methods=["GET", "POST"])
@needs(Role.STUDENT)
def mark(assignment: str) -> Response | tuple[str, int]:
    """Show the released mark and feedback. A POST asks for a regrade."""
    seat, requests, refusal = chosen_seat(assignment), site().regrades, ""
    released = released_to(seat, site().session)
    if request.method == "POST":
        reason = request.form.get("reason", "").replace("\r\n", "\n").strip()
        try:
            if not released:
                raise SetupError("Your mark is not ready, so no regrade was asked for.")
            subject = request.form.get("subject", "")
            requests.ask(released.result, released.decisions, me().id, subject, reason)
            return redirect(address(".mark", seat, _anchor="regrades"), 303)
        except SetupError as error:
            refusal = str(error)

    asked = []
    for own in requests.about(released.result.owner) if released else ():
        assert released
        asked.append((own, regrades.replies_to(own, released.decisions)))
    page = render(
        "mark.html",
        seat=seat,
        released=released,
        feedback=_main_part_of(released.page) if released else "",
        parts=regrades.parts_of(released.result) if released else {},
        asked=asked,
        refusal=refusal,
        max_characters=regrades.MAX_REASON_CHARACTERS,
    )
    return page, 400 if refusal else 200


def _counting(seat: Seat, released: Released | None) -> Attempt | None:
    if not released:
        return side().classroom.counting(seat)
    marked = (own for own in seat.attempts if own.receipt.upload_id == released.marked_upload)
    return next(marked, None)


def _state_of(attempt: Attempt) -> dict[str, object]:
    """Return how an attempt's check is going. The page loads again when `stage` changes."""
    progress, check = side().workshop.progress_of(attempt), side().classroom.checks.of(attempt)
    wait, cases = _MILLISECONDS_WHILE_WAITING, []
    if check.course_version:
        stage = "hints" if check.awaits_hints else "done"
        text = "We are looking for the line that is at fault." if check.awaits_hints else ""
    elif progress and progress.faults:
        stage = "waiting"
        text = (
            "Your work is safe, but the grader can't run it just now. That is no fault of yours, "
            "and it has not used up an attempt. We will keep trying."
        )
    elif check.had_our_fault and not progress:
        stage = "waiting"
        text = (
            "Your work is safe, but the grader could not run it. That is no fault of yours, and it "
            "has not used up an attempt. The course's staff will see that it was not run."
        )
    elif progress and (progress.is_running or progress.cases):
        stage, text, cases = "waiting", "The public cases are running.", [*progress.cases.items()]
    else:
        stage, text = "waiting", "Your work is safe, and is waiting for its turn to be run."
    if progress and progress.is_running:
        wait = _MILLISECONDS_WHILE_RUNNING
    return {"stage": stage, "text": text, "cases": cases, "wait": wait}


def _main_part_of(page: str) -> Markup:
    """Return the body of a feedback page. The student's text in it is already escaped."""
    return Markup(page.partition("<main>")[2].rpartition("</main>")[0])


def _download(contents: bytes, name: str) -> Response:
    """Send a file so that a browser saves it, and never shows or runs it."""
    stream = io.BytesIO(contents)
    return send_file(stream, "application/octet-stream", as_attachment=True, download_name=name)
