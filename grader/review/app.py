"""Puts the pages together, behind the guard."""

from flask import Blueprint, Flask, Response, g, request
from werkzeug.exceptions import HTTPException

from grader.review import decision_forms, queue_pages, site, submission_pages
from grader.review.guard import guard
from grader.util.errors import GraderError

# Up to this many submissions, the class's reports are written before a decision is answered.
_SMALL_CLASS = 40
_MAX_FORM_BYTES = 4 << 20


def make_app(shared: site.Site, token: str) -> Flask:
    app = Flask(__name__, static_url_path=f"/{token}/static")
    app.config.update(MAX_CONTENT_LENGTH=_MAX_FORM_BYTES, MAX_FORM_MEMORY_SIZE=_MAX_FORM_BYTES)
    app.extensions[site.__name__] = shared
    session = shared.session
    guard(app, token)
    blueprints: list[Blueprint] = [queue_pages.pages, submission_pages.pages, decision_forms.forms]
    for blueprint in blueprints:
        app.register_blueprint(blueprint, url_prefix=f"/{token}{blueprint.url_prefix or ''}")

    @app.before_request
    def take_turn() -> None:
        if request.endpoint != "static":
            g.has_lock = session.lock.acquire()
            session.refresh()

    @app.after_request
    def write_reports(response: Response) -> Response:
        if g.get("has_lock") and len(session.results) <= _SMALL_CLASS:
            session.write_class_reports()
        return response

    @app.teardown_request
    def end_turn(error: BaseException | None) -> None:
        if g.pop("has_lock", False):
            session.lock.release()

    @app.errorhandler(GraderError)
    def explain(error: GraderError) -> tuple[str, int]:
        was_a_decision = request.method == "POST"
        page = site.render("refusal.html", message=str(error), was_a_decision=was_a_decision)
        return page, 400 if was_a_decision else 409

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> Response:
        """Plain text, since one of our pages would give the token away in its links."""
        hint = " Open the whole address that `grader review` printed." if error.code == 403 else ""
        return Response(f"{error.name}.{hint}\n", error.code, mimetype="text/plain")

    return app
