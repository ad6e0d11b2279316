"""Puts the app together, and does what every request needs before and after its route."""

import contextlib
import logging

from flask import Flask, Response, g, jsonify, request
from werkzeug.exceptions import HTTPException

from grader.lms.people import Role
from grader.review import (
    autosave,
    class_pages,
    extensions,
    file_pages,
    forms,
    queue_pages,
    reading_page,
    signing_in,
    site,
    submission_page,
    term_page,
)
from grader.review.access import ANYONE, check_request, needs
from grader.review.decisions_file import marker_lock, require_a_file_name
from grader.review.students import handing_in, side, staff
from grader.review.students import pages as student_pages
from grader.util.errors import GraderError, SetupError

logger = logging.getLogger(__name__)

MAX_FORM_BYTES = 4 << 20

_BLUEPRINTS = (
    queue_pages.pages,
    class_pages.pages,
    submission_page.pages,
    file_pages.pages,
    extensions.pages,
    term_page.pages,
    reading_page.pages,
    forms.forms,
    reading_page.forms,
    autosave.forms,
    autosave.background,
    extensions.forms,
)
# These routes never take the lock on the marks, even for a marker.
_BLUEPRINTS_FOR_ALL = (signing_in.signing_in, student_pages.pages, handing_in.forms)
_BLUEPRINTS_THAT_DECIDE = (
    staff.forms.name,
    forms.forms.name,
    autosave.forms.name,
    extensions.forms.name,
    reading_page.forms.name,
)
# In a class of up to this size, the request that saves a decision also rewrites the reports.
_SMALL_CLASS = 40
_POLICY = (
    "default-src 'none'; style-src 'self' 'unsafe-inline'; script-src 'self'; "
    "img-src 'self' data:; connect-src 'self'; form-action 'self'; "
    "frame-ancestors 'none'; base-uri 'none'"
)


def make_app(shared: site.Site, students: side.StudentsSide | None = None) -> Flask:
    """Make the app. With `students` it is a whole course's site, and people sign in to it."""
    prefix = shared.access.prefix
    app = Flask(__name__, static_url_path=f"{prefix}/static")
    app.config.update(MAX_CONTENT_LENGTH=MAX_FORM_BYTES, MAX_FORM_MEMORY_SIZE=MAX_FORM_BYTES)
    app.extensions[site.__name__] = shared
    needs(ANYONE)(app.view_functions["static"])
    for blueprint in _BLUEPRINTS:
        app.register_blueprint(blueprint, url_prefix=prefix)
    if students:
        app.extensions[side.__name__] = students
        for blueprint in (*_BLUEPRINTS_FOR_ALL, staff.pages, staff.forms):
            app.register_blueprint(blueprint, url_prefix=prefix)

    app.before_request(_start)
    app.after_request(_add_security_headers)
    app.teardown_request(_finish)
    app.register_error_handler(GraderError, _explain)
    app.register_error_handler(HTTPException, _refuse)
    app.register_error_handler(Exception, _apologise)
    return app


def _start() -> None:
    """Check the request. For a marker's, take the session's lock and bring it up to date."""
    g.person = person = check_request(site.site().access)
    is_about_marks = request.blueprint not in (None, *(own.name for own in _BLUEPRINTS_FOR_ALL))
    if not person or person.role < Role.MARKER or not is_about_marks:
        return
    session = site.site().session
    g.locks = contextlib.ExitStack()
    if request.blueprint in _BLUEPRINTS_THAT_DECIDE:
        # This comes before the file is read again, so that no other app's save is overwritten.
        require_a_file_name(person.id)
        for folder in sorted({review.folder for review in session.assignments.values()}):
            g.locks.enter_context(marker_lock(folder, person.id))
    g.locks.enter_context(session.lock)
    if request.blueprint == autosave.background.name:
        # A draft must be kept even while the course has a mistake.
        return
    session.refresh()
    if len(session.results) <= _SMALL_CLASS and (waiting := session.waiting):
        with session.unlocked():
            session.catch_up(waiting)
    g.is_ready = True


def _finish(error: BaseException | None) -> None:
    if "locks" in g:
        g.pop("locks").close()
    session = site.site().session
    is_a_pause = request.method == "POST" or request.blueprint == queue_pages.pages.name
    is_small = len(session.results) <= _SMALL_CLASS
    if "is_ready" in g and is_small and is_a_pause and not site.wants_json():
        session.catch_up()
        session.write_class_reports()


def _add_security_headers(response: Response) -> Response:
    response.headers.setdefault("Content-Security-Policy", _POLICY)
    response.headers["X-Content-Type-Options"] = "nosniff"
    response.headers["Referrer-Policy"] = "same-origin"
    response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
    response.headers["Cache-Control"] = "no-cache" if request.endpoint == "static" else "no-store"
    return response


def _explain(error: GraderError) -> tuple[Response | str, int]:
    """Show a marker one of our own errors. Anybody else is told only that there is one."""
    if "locks" not in g:
        logger.error("%s", error)
        return _message("The site has a problem", "Please tell the course's coordinator.", 503)
    is_a_refusal = "is_ready" in g and isinstance(error, SetupError)
    if site.wants_json():
        # A script tries again after a 503, since the course or the disk may yet be fixed.
        return jsonify(message=str(error)), 400 if is_a_refusal else 503
    was_a_decision = request.method == "POST"
    page = site.render("refusal.html", message=str(error), was_a_decision=was_a_decision)
    return page, 400 if was_a_decision else 409


def _refuse(error: HTTPException) -> tuple[Response | str, int]:
    return _message(error.name, error.description or "", error.code or 500)


def _apologise(error: Exception) -> tuple[Response | str, int]:
    # Flask's own handler would log the path, which can hold a token.
    logger.exception("The route %s failed", request.endpoint)
    return _message("The grader failed", "The server's log says why.", 500)


def _message(title: str, text: str, status: int) -> tuple[Response | str, int]:
    if site.wants_json():
        return jsonify(message=text), status
    return site.render_plain(title, text), status
