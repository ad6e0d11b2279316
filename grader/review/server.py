"""Serves the app on this machine alone, and writes the class's reports when the marker pauses."""

import contextlib
import logging
import secrets
import socket
import sys
import threading
import webbrowser
from collections.abc import Iterator
from pathlib import Path

from werkzeug.serving import make_server

from grader.record.folder import open_record
from grader.reports.console import say, warn
from grader.review.app import make_app
from grader.review.session import Session
from grader.review.site import Site
from grader.util.errors import GraderError, SetupError
from grader.util.files import save, shown_path

_HOST = "127.0.0.1"
_PAUSE_SECONDS = 1
# A request waits this long for the thread that writes reports, each time that it reads the store.
_SWITCH_SECONDS = 0.0002


def serve(
    out: Path, marker: str, share: tuple[int, int], port: int, *, opens_browser: bool
) -> None:
    """Serve the app until the marker interrupts it."""
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        raise SetupError(
            f"Port {port} can't be used: {error.strerror}. Give another --port."
        ) from error
    with listener, open_record(out) as record:
        session = Session(record, marker)
        if session.trouble:
            warn(session.trouble)
        token = secrets.token_urlsafe(24)
        # Its log would repeat the token on every line.
        logging.getLogger("werkzeug").setLevel(logging.ERROR)
        app = make_app(Site(session, share), token)
        server = make_server(_HOST, port, app, threaded=True, fd=listener.fileno())
        address = f"http://{_HOST}:{listener.getsockname()[1]}/{token}/"
        for path in dict.fromkeys(review.own.path for review in session.assignments.values()):
            say(f"Your decisions go to {shown_path(path)}.")
        say(f"Open {address}")
        say("Keep that address to yourself. Ctrl-C stops it.")
        with (
            _writing_reports(session),
            _opened(address, out) if opens_browser else contextlib.nullcontext(),
        ):
            server.serve_forever()
    if session.trouble:
        raise GraderError(session.trouble)


@contextlib.contextmanager
def _writing_reports(session: Session) -> Iterator[None]:
    has_stopped = threading.Event()

    def write_after_pauses() -> None:
        seen = session.changes
        while not has_stopped.wait(_PAUSE_SECONDS):
            if seen == session.changes:
                session.write_class_reports()
            seen = session.changes

    sys.setswitchinterval(_SWITCH_SECONDS)
    writer = threading.Thread(target=write_after_pauses, daemon=True)
    writer.start()
    try:
        yield
    finally:
        has_stopped.set()
        with session.lock:
            session.refresh()
            session.write_class_reports()


@contextlib.contextmanager
def _opened(address: str, out: Path) -> Iterator[None]:
    """Open the browser by way of a private file, since others can read its command line."""
    page = out / f".review-{secrets.token_hex(4)}.html"
    save(page, f'<!doctype html><meta http-equiv="refresh" content="0; url={address}">'.encode())
    try:
        threading.Thread(
            target=webbrowser.open, args=[page.resolve().as_uri()], daemon=True
        ).start()
        yield
    finally:
        page.unlink(missing_ok=True)
