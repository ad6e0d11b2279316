"""Keeps other users of the machine, and other sites in the browser, out of the app."""

import hmac

from flask import Flask, Response, abort, request

_POLICY = (
    "default-src 'none'; style-src 'self' 'unsafe-inline'; script-src 'self'; img-src 'self'; "
    "form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
)


def guard(app: Flask, token: str) -> None:
    """The token is the first part of every path. A cookie would be sent to other ports too."""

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
