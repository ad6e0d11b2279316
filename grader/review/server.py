"""Runs the app on waitress, for one marker on this machine or for a whole course.

A second thread scores what the markers have decided, and writes the reports when they pause.
"""

import contextlib
import ipaddress
import logging
import secrets
import socket
import sys
import threading
import time
import webbrowser
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from waitress.server import create_server

from grader.course.files import CourseFiles
from grader.course.loading import load_site_url
from grader.course.location import find_cases, is_packaged
from grader.lms.people import Role
from grader.record import exports
from grader.record.folder import open_record
from grader.record.record import FILE_NAME
from grader.reports.console import say, warn
from grader.review.access import CourseAccess, LocalAccess, People
from grader.review.app import MAX_FORM_BYTES, make_app
from grader.review.decisions_file import require_a_file_name
from grader.review.invitations import Invitations
from grader.review.journal import open_journal
from grader.review.session import Session
from grader.review.site import Site
from grader.review.students.arrivals import TimingChannel
from grader.review.students.classroom import Classroom
from grader.review.students.regrades import Regrades
from grader.review.students.side import MAX_UPLOAD_MB, BuildKit, StudentsSide
from grader.review.students.workshop import Workshop
from grader.util.errors import GraderError, SetupError
from grader.util.files import save, shown_path

logger = logging.getLogger(__name__)

_LOCAL_HOST = "127.0.0.1"
# A request that waits for a program or a PDF holds a thread, and each browser opens six at once.
_THREADS = 32
_CONNECTIONS = 500
_PAUSE_SECONDS = 1
_SECONDS_FOR_MORE_TYPING = 2
# The reports are written once the markers have paused for this many times as long as that takes.
_PAUSE_PER_SECOND_OF_WRITING = 3
# Python switches threads this often. With its default, the scoring thread would slow every page.
_SWITCH_SECONDS = 0.0002


@dataclass(frozen=True)
class SiteOptions:
    out: Path
    host: str
    port: int
    sandbox: str
    scheduler: str | None


def serve(
    out: Path, marker: str, share: tuple[int, int], port: int, *, opens_browser: bool
) -> None:
    """Serve the app to one marker on this machine, until they interrupt it."""
    require_a_file_name(marker)
    with _listen(_LOCAL_HOST, port) as listener, open_record(out) as record:
        session, access = Session(record), LocalAccess(marker)
        address = f"http://{_LOCAL_HOST}:{listener.getsockname()[1]}{access.prefix}/"
        paths = [session.file_of(marker, review).path for review in session.assignments.values()]
        with open_journal(out) as journal:
            folder = _course_folder(session)
            site = Site(session, access, People(folder), journal, Regrades(folder), share)
            for path in dict.fromkeys(paths):
                say(f"Your decisions go to {shown_path(path)}.")
            say(f"Open {address}")
            say("Do not share that address. Press Ctrl-C to stop.")
            with _opened(address, out) if opens_browser else contextlib.nullcontext():
                _run(site, listener)


def serve_course(
    options: SiteOptions, find_files: Callable[[], CourseFiles], build_kit: BuildKit
) -> None:
    """Serve the app to everybody who has a link from `grader invite`, until it is interrupted.

    `find_files` gives the course if nothing has been marked into the output folder yet.
    """
    out, host = options.out, options.host
    if not (out / FILE_NAME).exists():
        _require_an_own_course([find_files().config], out)
        exports.prepare_folder(out, ())
    with open_record(out, may_create=True) as record:
        session = Session(record, is_for_a_site=True)
        marked_by = [review.marked.files for review in session.assignments.values()]
        files = marked_by[0] if marked_by else find_files()
        _require_an_own_course([own.config for own in (files, *marked_by)], out)
        config = files.config.resolve()
        url, people = load_site_url(config), People(config.parent)
        if not _is_loopback(host) and not url.startswith("https:"):
            raise SetupError(
                f"The site can listen on {host} only if site.url in {shown_path(config)} is an "
                "https address. Put the site behind a reverse proxy that has TLS, and set site.url "
                "to the proxy's address."
            )
        _require_staff(people)
        access = CourseAccess(url, people, Invitations(config.parent))
        classroom = Classroom(replace(files, cases=find_cases(config)), session, people)
        sandbox = _sandbox_for(session, options.sandbox)
        workshop = Workshop(classroom, session, sandbox, options.scheduler)
        with (
            _listen(host, options.port) as listener,
            open_journal(out) as journal,
            workshop.running(),
        ):
            site = Site(session, access, people, journal, Regrades(config.parent))
            name = f"[{host}]" if ":" in host else host
            say(f"Listening on http://{name}:{listener.getsockname()[1]}{access.prefix}/")
            if url:
                say(f"The site's public address is {url}/")
            say("People sign in by their links from `grader invite`. Press Ctrl-C to stop.")
            _run(site, listener, StudentsSide(classroom, workshop, build_kit))


def _sandbox_for(session: Session, wanted: str) -> str:
    """Return the sandbox that the folder was marked in. If it has no marks, return `wanted`."""
    used = [marking.tools.sandbox for marking in session.markings.values()]
    if used and wanted not in ("auto", *used):
        raise SetupError(
            f"{session.out} was marked with --sandbox {used[0]}, and the site has to use the same. "
            "To change it, run `grader run` again first."
        )
    return used[0] if used and wanted == "auto" else wanted


def _course_folder(session: Session) -> Path:
    for review in session.assignments.values():
        return review.marked.files.config.parent
    return session.out


def _require_an_own_course(configs: list[Path], out: Path) -> None:
    if len({path.resolve() for path in configs}) != 1 or is_packaged(configs[0].resolve()):
        raise SetupError(
            f"A site needs one course with a config.yaml of its own, but {out} was marked with "
            "the built-in settings or with several configs. Run `grader init` to write a course."
        )


def _require_staff(people: People) -> None:
    staff = [person for person in people.by_id().values() if person.role >= Role.MARKER]
    if not staff:
        raise SetupError(
            f"{shown_path(people.path)} lists no marker or coordinator, so nobody could sign in "
            "to mark. Give it the columns id,name,email,role, and a row for each person."
        )
    for person in staff:
        require_a_file_name(person.id)


def _is_loopback(host: str) -> bool:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise SetupError(
            f"Port {port} of {host} can't be used: {error.strerror}. Choose another with --port."
        ) from error


def _run(site: Site, listener: socket.socket, students: StudentsSide | None = None) -> None:
    # Below this level, its messages name paths, and a path can hold a token.
    logging.getLogger("waitress").setLevel(logging.ERROR)
    sys.setswitchinterval(_SWITCH_SECONDS)
    with _keeping_up(site.session), contextlib.suppress(KeyboardInterrupt):
        server = create_server(
            make_app(site, students),
            sockets=[listener],
            threads=_THREADS,
            connection_limit=_CONNECTIONS,
            # This is above the app's own limits, so that the app can explain a refusal.
            max_request_body_size=2 * (MAX_UPLOAD_MB << 20 if students else MAX_FORM_BYTES),
            ident="grader",
            # Flask's own redirects, such as for a doubled slash, must not send a token by http.
            url_scheme="https" if site.access.origin.startswith("https:") else "http",
            asyncore_use_poll=True,
        )
        server.channel_class = TimingChannel  # type: ignore[union-attr]
        server.run()
    if site.session.trouble:
        raise GraderError(site.session.trouble)


@contextlib.contextmanager
def _keeping_up(session: Session) -> Iterator[None]:
    """Score and write reports in the background, and finish both when the block ends."""
    has_stopped = threading.Event()

    def keep_up() -> None:
        seen, quiet_since, seconds_to_write = -1, 0.0, 0.0
        while not has_stopped.wait(_PAUSE_SECONDS):
            try:
                session.catch_up(unless_within=_SECONDS_FOR_MORE_TYPING)
                now = time.monotonic()
                if seen != session.changes:
                    seen, quiet_since = session.changes, now
                elif now - quiet_since > _PAUSE_PER_SECOND_OF_WRITING * seconds_to_write:
                    session.write_class_reports()
                    seconds_to_write = max(seconds_to_write, time.monotonic() - now)
            except Exception:
                # The next round may succeed, and the decisions are safe in their files.
                logger.exception("Bringing the marks up to date failed")

    threading.Thread(target=keep_up, daemon=True).start()
    try:
        yield
    finally:
        has_stopped.set()
        with session.lock:
            session.refresh()
            if session.waiting:
                warn("Some marks are still being worked out. Press Ctrl-C again to stop now.")
        session.catch_up()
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
