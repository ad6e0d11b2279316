"""Puts the app together, and keeps other users of the machine and other web sites out of it."""

import contextlib
import hmac

from flask import Blueprint, Flask, Response, abort, g, request
from werkzeug.exceptions import HTTPException

from grader.review import forms, pages, site
from grader.util.errors import GraderError

# Up to this many submissions, the class's reports are written before a decision is answered.
_SMALL_CLASS = 40
_MAX_FORM_BYTES = 4 << 20
_POLICY = (
    "default-src 'none'; style-src 'self' 'unsafe-inline'; script-src 'self'; img-src 'self'; "
    "form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
)


def make_app(shared: site.Site, token: str) -> Flask:
    app = Flask(__name__, static_url_path=f"/{token}/static")
    app.config.update(MAX_CONTENT_LENGTH=_MAX_FORM_BYTES, MAX_FORM_MEMORY_SIZE=_MAX_FORM_BYTES)
    app.extensions[site.__name__] = shared
    session = shared.session
    _guard(app, token)
    blueprints: list[Blueprint] = [pages.queue_pages, pages.pages, forms.forms]
    for blueprint in blueprints:
        app.register_blueprint(blueprint, url_prefix=f"/{token}")

    @app.before_request
    def take_turn() -> None:
        if request.endpoint != "static":
            g.locks = contextlib.ExitStack()
            g.locks.enter_context(session.lock)
            if request.blueprint == forms.forms.name:
                # Taken before the file is read again, so that no other app's save is overwritten.
                g.locks.enter_context(session.deciding())
            session.refresh()

    @app.after_request
    def write_reports(response: Response) -> Response:
        if "locks" in g and len(session.results) <= _SMALL_CLASS:
            session.write_class_reports()
        return response

    @app.teardown_request
    def end_turn(error: BaseException | None) -> None:
        if "locks" in g:
            g.pop("locks").close()

    @app.errorhandler(GraderError)
    def explain(error: GraderError) -> tuple[str, int]:
        was_a_decision = request.method == "POST"
        page = site.render("refusal.html", message=str(error), was_a_decision=was_a_decision)
        return page, 400 if was_a_decision else 409

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> Response:
        """Answer in plain text, since one of our pages would give the token away in its links."""
        hint = " Open the whole address that `grader review` printed." if error.code == 403 else ""
        return Response(f"{error.name}.{hint}\n", error.code, mimetype="text/plain")

    return app


def _guard(app: Flask, token: str) -> None:
    """Require the token as the first part of every path. A cookie would go to other ports too."""

    @app.before_request
    def check() -> None:
        port = request.environ["SERVER_PORT"]
        host = request.headers.get("Host", "")
        # Another site can make its own name resolve to this machine.
        if host not in (f"127.0.0.1:{port}", f"localhost:{port}"):
            abort(403)
        given = request.path.split("/")[1]
        if not hmac.compare_digest(given.encode(), token.encode()):
            abort(403)
        if request.method not in ("GET", "HEAD"):
            own = f"http://{host}"
            is_foreign = request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin"
            if is_foreign or request.headers.get("Origin", own) != own:
                abort(403)

    @app.after_request
    def restrict(response: Response) -> Response:
        # A browser's PDF viewer is apart from the page's origin, and a policy can stop it loading.
        if response.mimetype != "application/pdf":
            response.headers.setdefault("Content-Security-Policy", _POLICY)
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers["Cross-Origin-Resource-Policy"] = "same-origin"
        response.headers["Cache-Control"] = "no-store"
        return response
