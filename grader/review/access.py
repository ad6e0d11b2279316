"""Decides who is making each request, and refuses any that their role does not allow.

Every route says which role it needs, with `needs`. One that does not is refused to everybody.
"""

import contextlib
import hmac
import secrets
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Protocol, TypeVar
from urllib.parse import urlsplit

from flask import abort, current_app, request

from grader.lms.people import PEOPLE_NAME, Person, Role, read_people
from grader.review.invitations import Invitations
from grader.util.errors import GraderError
from grader.util.files import file_stamp

COOKIE = "grader_session"
ANYONE = None
"""Give this to `needs` for a route that can be used without signing in."""

View = TypeVar("View", bound=Callable[..., Any])

_ROLE = "role_needed"
_LOOPBACK_NAMES = ("127.0.0.1", "localhost", "[::1]")
_USUAL_PORTS = {"http": 80, "https": 443}


def needs(role: Role | None) -> Callable[[View], View]:
    """Declare the least role that may use a route. Put it below the route's own decorator."""

    def declare(view: View) -> View:
        setattr(view, _ROLE, role)
        return view

    return declare


def role_needed(view: Callable[..., Any] | None) -> Role | None:
    """Return the role that a route has declared, and refuse the request if it has not."""
    if not hasattr(view, _ROLE):
        abort(403)
    role: Role | None = getattr(view, _ROLE)
    return role


class People:
    """The course's people.csv, which is read again whenever it changes."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / PEOPLE_NAME
        self._lock = threading.Lock()
        self._stamp = file_stamp(self.path)
        self._people = read_people(self.path)

    def by_id(self) -> Mapping[str, Person]:
        """Return everybody. While the file has a mistake, the last valid list is used.

        The course does not load meanwhile, so markers are shown the mistake and can save nothing.
        """
        with self._lock:
            if (stamp := file_stamp(self.path)) != self._stamp:
                self._stamp = stamp
                with contextlib.suppress(GraderError):
                    self._people = read_people(self.path)
            return self._people

    def students(self) -> list[Person]:
        return [person for person in self.by_id().values() if person.role is Role.STUDENT]


class Access(Protocol):
    """One way of telling who a request is from."""

    prefix: str
    """The start of every path of the app."""
    origin: str
    """The scheme, host and port of the site's public address, or "" if it has none."""

    def identify(self) -> Person | None:
        """Return the person who is making this request, or None if nobody is signed in."""


class LocalAccess:
    """For `grader review`. Whoever knows the token in its address is its one coordinator.

    The token is in the path, since a cookie would go to this machine's other ports too.
    """

    origin = ""

    def __init__(self, marker: str) -> None:
        self.marker = Person(marker, role=Role.COORDINATOR)
        self.prefix = f"/{secrets.token_urlsafe(24)}"

    def identify(self) -> Person | None:
        given = "/" + request.path.split("/")[1]
        if not hmac.compare_digest(given.encode(), self.prefix.encode()):
            abort(403, "Open the whole address that `grader review` printed.")
        return self.marker


class CourseAccess:
    """For `grader serve`. People sign in by their links, and have their roles from people.csv."""

    def __init__(self, url: str, people: People, invitations: Invitations) -> None:
        parts = urlsplit(url)
        self.prefix = parts.path
        self.origin = f"{parts.scheme}://{parts.netloc}".lower() if url else ""
        if url and parts.port == _USUAL_PORTS[parts.scheme]:
            # Browsers leave the usual port out.
            self.origin = self.origin.rpartition(":")[0]
        self.people, self.invitations = people, invitations

    def identify(self) -> Person | None:
        id = self.invitations.whose(request.cookies.get(COOKIE, ""))
        return self.people.by_id().get(id) if id else None


def check_request(access: Access) -> Person | None:
    """Return who is making this request, or refuse it. None stands for a visitor."""
    origins = [f"http://{name}:{request.environ['SERVER_PORT']}" for name in _LOOPBACK_NAMES]
    origins += filter(None, [access.origin])
    # Another site can make its own name resolve to this machine.
    hosts = {urlsplit(origin).netloc for origin in origins} | {urlsplit(access.origin).hostname}
    if request.headers.get("Host", "").lower() not in hosts:
        abort(403, "This is not the site's address. Check site.url in config.yaml.")
    if request.method not in ("GET", "HEAD"):
        is_foreign = request.headers.get("Sec-Fetch-Site", "same-origin") != "same-origin"
        if is_foreign or request.headers.get("Origin", origins[0]) not in origins:
            abort(403, "That form came from another site, so it was refused.")

    person = access.identify()
    if not request.endpoint:
        # Flask goes on to answer that there is no such route.
        return person
    role = role_needed(current_app.view_functions[request.endpoint])
    if role and not person:
        abort(403, "You are not signed in. Open the link that the course's coordinator sent you.")
    if role and person and person.role < role:
        abort(403, f"Only a {role.value} can do that.")
    return person
