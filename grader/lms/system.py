"""Defines `System`, the interface through which each course system is read and written."""

import io
import re
import zipfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import tzinfo
from typing import Protocol

from grader.intake.upload import Entry, HandIn, Upload
from grader.lms.api import ApiAccess
from grader.lms.gradebook import Gradebook
from grader.lms.roster import Owned
from grader.lms.sheet import Sheet


@dataclass(frozen=True)
class Download:
    """The uploads that a course system recognised among the entries of a folder or a zip."""

    uploads: list[Upload]
    unmatched_files: list[Entry]
    """The entries that belong to no student."""


@dataclass(frozen=True)
class Feedback:
    """One student's or one group's feedback, as an HTML page and as plain text."""

    page: bytes
    text: Callable[[], str]


class ReadHandIns(Protocol):
    def __call__(
        self, sheet: Sheet, zone: tzinfo | None, works: Sequence[Owned] = (), /
    ) -> dict[int, HandIn] | None:
        """Read a system's export of hand-in times, keyed by line. Return None for any other sheet.

        `works` are the submissions that the grader holds, which show who has really handed in.
        """


class UnreachableError(Exception):
    """The system has no way to give this student a file. The message says why."""


@dataclass(frozen=True, kw_only=True)
class System:
    """A course system: how to read its files, to pack its feedback, and to reach its API."""

    name: str
    read_download: Callable[[list[Entry]], Download]
    """Reads a download. Entries that are not named in this system's way come back as unmatched."""
    resembles: re.Pattern[str]
    """A loose pattern for the names in its download. It matches even those that can't be read."""
    expects: str
    """A sentence on how its download is laid out, for the error if one can't be read."""
    has_distinctive_names: bool = True
    """False if an unrelated file's name could match `resembles` by chance."""
    read_gradebook: Callable[[Sheet], Gradebook | None]
    """Reads its exported gradebook. Returns None for any other sheet."""
    read_hand_ins: ReadHandIns | None = None
    pack_feedback: Callable[[str, Feedback], tuple[str, bytes]] | None = None
    """Takes a name from the download. Returns the path and contents of a file in the feedback zip.
    """
    feedback_help: str
    """Tells the marker how to upload that zip, or what to do if the system does not take one."""
    api: ApiAccess | None = None
    """How `grader pull` and `grader push` reach it, if they can."""
    flags_late_work: bool = False
    """True if its download flags late work, so that work with no flag was on time."""
    may_deduct_for_lateness: bool = False
    """True if it can be set to take its own late deduction off the marks that it imports."""
    anonymous_help: str = ""
    """Tells the marker what to do if the download has no names, and its ids are in no gradebook."""
    numbers_participants: bool = False
    """True if its ids appear only in its own worksheet, and each team has a number of its own."""
    has_internal_ids: bool = False
    """True if its ids may be missing from a gradebook, so that students must be matched by name."""


def zipped(files: Iterable[tuple[str, bytes]]) -> bytes:
    """Return a zip of `files`. Its bytes depend only on the files, and not on the current time."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, contents in files:
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o644 << 16
            archive.writestr(member, contents, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
