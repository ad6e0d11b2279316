"""Signs people in by their links, and out again. Only `grader serve` has these routes."""

from datetime import timedelta

from flask import Blueprint, abort, redirect, url_for
from werkzeug import Response

from grader.lms.people import Role
from grader.review.access import ANYONE, COOKIE, CourseAccess, needs
from grader.review.site import render_plain, site

signing_in = Blueprint("account", __name__)

_SESSION_LENGTH = timedelta(days=30)


@signing_in.get("/sign-in/<token>")
@needs(ANYONE)
def sign_in(token: str) -> Response:
    """Start a session, and move on at once, so that the token does not stay in the address."""
    access = _access()
    if not (session := access.invitations.session_for(token)):
        abort(403, "This link is not valid any more. Ask the course's coordinator for a new one.")
    response = redirect(url_for("queue.index"), 303)
    response.set_cookie(
        COOKIE,
        session,
        max_age=_SESSION_LENGTH,
        path=f"{access.prefix}/",
        secure=access.origin.startswith("https:"),
        httponly=True,
        # With Strict, the page that follows a link from an email would get no cookie.
        samesite="Lax",
    )
    return response


@signing_in.post("/sign-out")
@needs(Role.STUDENT)
def sign_out() -> Response:
    page = render_plain("You have signed out", "Your link signs you in again.")
    response = Response(page, mimetype="text/html")
    response.delete_cookie(COOKIE, path=f"{_access().prefix}/")
    return response


def _access() -> CourseAccess:
    access = site().access
    assert isinstance(access, CourseAccess)
    return access
