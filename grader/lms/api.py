"""Defines `Api`, the interface to one assignment on a course system's server."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from fractions import Fraction
from typing import IO, TYPE_CHECKING, Protocol

from grader.model.results import Member

if TYPE_CHECKING:
    from grader.lms.server import Server

OUR_PAGE = re.compile(r"feedback-[0-9a-f]{8}(?=(?:-\d+)?\.html\Z)")
"""A pattern for the name of a page that we have posted. The digits are from a hash of the page."""


@dataclass(frozen=True, kw_only=True)
class Details:
    """An assignment's settings on the server."""

    title: str
    points: Fraction
    due: datetime | None
    visibility: str
    """A sentence that says when students will see what is posted."""
    refusal: str = ""
    """A sentence that says why no mark can be posted, if that is so."""
    takes_comments: bool = True
    takes_files: bool = True
    takes_a_bonus: bool = True


@dataclass(frozen=True)
class RemoteFile:
    """A file to download, or else a text that the student typed in."""

    path: str
    """Its name as the server gives it, which can't be trusted."""
    url: str = ""
    size: int | None = None
    text: str = ""


@dataclass(frozen=True)
class RemoteAttempt:
    time: datetime
    files: tuple[RemoteFile, ...]


@dataclass(frozen=True)
class Student:
    key: str
    """The server's id for them. It is never stored, because marking may be blind."""
    shown: Member
    """The id, name and email that we store and print. Under blind marking, only a pseudonym."""
    is_excused: bool = False


@dataclass(frozen=True)
class Work:
    """One student's or one team's attempts and due date, as the course system lists them."""

    key: str
    label: str
    """The id to file it under, if it has none yet."""
    students: tuple[Student, ...]
    attempts: tuple[RemoteAttempt, ...] = ()
    """The attempts that were handed in, oldest first."""
    due: datetime | None = None
    """Its own due date, with any extension. For a team, it is the latest of its members'."""
    is_being_changed: bool = False
    """True if there is a draft or a reopened attempt, which has not been handed in."""


@dataclass(frozen=True)
class Posted:
    """The mark that a student has on the server, and the feedback there that is ours."""

    mark: Fraction | None = None
    comment: str = ""
    page: str = ""
    """The part of the page's name that `OUR_PAGE` matches."""


class Api(Protocol):
    """Its methods may be called from several threads at once, each about another student."""

    @property
    def details(self) -> Details: ...

    def deducts_for_lateness(self) -> bool | None:
        """Return whether the server takes its own penalty off a mark, or None if it won't say."""

    def works(self) -> list[Work]:
        """List the class in a few requests. Give each work to `complete` before using it."""

    def complete(self, work: Work) -> Work:
        """Return the work with any due date or attempt that takes a request of its own."""

    def download(self, file: RemoteFile, out: IO[bytes]) -> None: ...

    def posted(self, student: Student) -> Posted: ...

    def post(self, student: Student, wanted: Posted, page: bytes) -> None:
        """Send the parts of `wanted` that are not there yet. Keep all that markers have added."""


@dataclass(frozen=True)
class ApiAccess:
    """How to reach one course system's API."""

    page: re.Pattern[str]
    """A pattern for the address of an assignment's page. The group `root` is the site's address."""
    address: str
    """A template that makes the plain form of that address from the pattern's groups."""
    open: Callable[["Server", re.Match[str]], Api]
