"""The interface behind which each course system is read and written."""

import io
import re
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import tzinfo

from grader.intake.upload import Entry, HandIn, Upload
from grader.lms.gradebook.book import Gradebook
from grader.lms.sheet import Sheet


@dataclass(frozen=True)
class Download:
    uploads: list[Upload]
    unmatched_files: list[Entry]
    """The entries that belong to no student."""


@dataclass(frozen=True)
class Feedback:
    """One student's or one group's feedback, in two forms."""

    page: bytes
    text: Callable[[], str]


class UnreachableError(Exception):
    """The system has no way to give this student a file. The message says why."""


@dataclass(frozen=True, kw_only=True)
class System:
    """A course system: how to read its download and its gradebook, and to pack its feedback."""

    name: str
    read_download: Callable[[list[Entry]], Download]
    """Any entries that are not named in its way come back as unmatched."""
    resembles: re.Pattern[str]
    """Is found in its download's names, even in those that can't be read."""
    expects: str
    """How its download is laid out, for the error if one can't be read."""
    has_distinctive_names: bool = True
    """False if a name could resemble its own by chance."""
    read_gradebook: Callable[[Sheet], Gradebook | None]
    """Returns None if the sheet is not its export."""
    read_hand_ins: Callable[[Sheet, tzinfo | None], dict[int, HandIn] | None] | None = None
    """Reads its own export of times, by line. Returns None for any other sheet."""
    pack_feedback: Callable[[str, Feedback], tuple[str, bytes]] | None = None
    """Given a name from the download, returns a file's path in the zip, and its contents."""
    feedback_help: str
    """How to upload that zip, or what to do if it takes none."""
    flags_late_work: bool = False
    """Work that it has not flagged was on time."""
    numbers_participants: bool = False
    """Its ids are in its own worksheet only, and a team has a number of its own."""
    has_internal_ids: bool = False
    """Its ids may be in no gradebook, which leaves the names."""


def zipped(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, contents in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = 0o644 << 16
            archive.writestr(member, contents, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
