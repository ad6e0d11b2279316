"""Describes what one student handed in, before any of it has been read.

An `Upload` has one or more `Attempt`s, and each attempt has `Bundle`s of files. A bundle is made
from `Entry` objects, so that a download can be read in the same way from a folder or from a zip.
"""

import stat
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Protocol

from grader.intake.archive import ZIP_ERRORS, member_chunks, member_kind, member_name
from grader.intake.collector import Collector, Item, Kind, is_system_file
from grader.intake.limits import TOOL_FOLDERS, LimitError
from grader.intake.submission import NO_RECORD, InvalidSubmissionError, SystemRecord
from grader.model.findings import Finding
from grader.model.results import Member
from grader.util.errors import SetupError

_CHUNK_BYTES = 64 * 1024


class Entry(Protocol):
    """A file or a folder in a download."""

    @property
    def name(self) -> str: ...

    @property
    def is_folder(self) -> bool: ...

    def children(self) -> list["Entry"]: ...

    def add_to(self, collector: Collector, parts: list[str]) -> None:
        """Add the file, or the folder's contents, to `collector` under the path `parts`."""

    def head(self, max_bytes: int) -> bytes:
        """Read the start of a file. Use this for the course system's files, not a student's."""


@dataclass(frozen=True)
class Bundle:
    """Files that make up one program: a folder, a zip, or loose files uploaded together."""

    name: str
    fill: Callable[[Collector], None]

    @classmethod
    def of(cls, files: Sequence[tuple[str, Entry]]) -> "Bundle":
        """Make a bundle from (name, entry) pairs. A folder's contents go at the top level."""

        def fill(collector: Collector) -> None:
            for name, entry in files:
                entry.add_to(collector, [] if entry.is_folder else [name])

        return cls(files[0][0] if files else "", fill)


@dataclass(frozen=True)
class Attempt:
    """One occasion on which a student handed in work."""

    bundles: tuple[Bundle, ...]
    """There is usually one bundle, but a folder `ada` may sit beside `ada.zip`."""
    time: datetime | None = None
    """When it was handed in. If this has no time zone, the deadline's zone applies."""
    flagged_late: bool = False
    findings: tuple[Finding, ...] = ()
    upload_id: str = ""
    """The course system's own number for it, which tells a second upload from a corrected time."""
    newest: Bundle | None = None
    """The part that was uploaded last, which is preferred if there are two programs."""


@dataclass(frozen=True)
class Upload:
    """Everything that one student or group handed in."""

    id: str
    attempts: tuple[Attempt, ...]
    """The attempts, oldest first."""
    assignment: str | None = None
    name: str | None = None
    members: tuple[Member, ...] = ()
    record: SystemRecord = NO_RECORD


@dataclass(frozen=True)
class HandIn:
    """What a file of submission times says about a student's last attempt."""

    time: datetime | None = None
    due: datetime | None = None
    doubt: str = ""
    """A sentence that says why the time or the due date is uncertain, if it is."""
    findings: tuple[Finding, ...] = ()


@dataclass(frozen=True)
class OnDisk:
    """An `Entry` that is an ordinary file or folder."""

    path: Path

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def is_folder(self) -> bool:
        return self.path.is_dir() and not self.path.is_symlink()

    def children(self) -> list[Entry]:
        return [OnDisk(path) for path in sorted(self.path.iterdir())]

    def add_to(self, collector: Collector, parts: list[str]) -> None:
        collector.add(list(_walk(self.path, "/".join(parts))))

    def head(self, max_bytes: int) -> bytes:
        if not stat.S_ISREG(self.path.lstat().st_mode):
            return b""
        with self.path.open("rb") as file:
            return file.read(max_bytes)


@dataclass(frozen=True)
class InZip:
    """An `Entry` inside the zip that was downloaded from the course system."""

    archive: zipfile.ZipFile
    name: str
    members: list[tuple[zipfile.ZipInfo, list[str]]] = field(repr=False)
    """Everything at or below this entry, each with the rest of its path."""

    @classmethod
    def open(cls, path: Path) -> "InZip":
        """Open a zip, and return the entry for its top level."""
        try:
            archive = zipfile.ZipFile(path)
        except ZIP_ERRORS as error:
            raise SetupError(
                f"{path} is neither a folder nor a complete zip. Download it again."
            ) from error
        # Treat a backslash as a separator only if the zip has no slashes at all.
        names = [member_name(member) for member in archive.infolist()]
        separator = "/" if any("/" in name for name in names) else "\\"
        members = []
        for member, name in zip(archive.infolist(), names, strict=True):
            parts = [part for part in name.split(separator) if part not in ("", ".")]
            members.append((member, parts))
        return cls(archive, path.stem, members)

    @property
    def is_folder(self) -> bool:
        return any(rest or member.is_dir() for member, rest in self.members)

    def children(self) -> list[Entry]:
        below: dict[str, InZip] = {}
        for member, rest in self.members:
            if rest:
                child = below.setdefault(rest[0], InZip(self.archive, rest[0], []))
                child.members.append((member, rest[1:]))
        return [below[name] for name in sorted(below)]

    def add_to(self, collector: Collector, parts: list[str]) -> None:
        items = []
        for member, rest in self.members:
            chunks = partial(self._chunks, member)
            items.append(
                Item("/".join(parts + rest), member_kind(member), member.file_size, chunks)
            )
        collector.add(items)

    def _chunks(self, member: zipfile.ZipInfo) -> Iterator[bytes]:
        try:
            yield from member_chunks(self.archive, member, self.name)
        except LimitError:
            raise
        except InvalidSubmissionError as error:
            # The student did not make this zip, so this must not become their zero.
            raise OSError(
                0, "that part of the download is damaged or encrypted", self.name
            ) from error

    def head(self, max_bytes: int) -> bytes:
        try:
            with self.archive.open(self.members[0][0]) as file:
                return file.read(max_bytes)
        except (*ZIP_ERRORS, RuntimeError) as error:
            raise SetupError(
                f"The download is damaged at {self.name}. Download it again."
            ) from error


def _walk(root: Path, root_path: str) -> Iterator[Item]:
    """Yield a file, or everything in a folder, without following links.

    Only the top level of a tool's or the system's folder, such as `.git`, is listed.
    """
    pending = [(root, root_path)]
    while pending:
        file, path = pending.pop()
        status = file.lstat()
        if stat.S_ISREG(status.st_mode):
            yield Item(path, Kind.FILE, status.st_size, partial(_file_chunks, file), on_disk=file)
        elif not stat.S_ISDIR(status.st_mode):
            yield Item(path, Kind.LINK)
        elif path and (file.name in TOOL_FOLDERS or is_system_file(file.name)):
            yield Item(path, Kind.FOLDER)
            with suppress(OSError):
                for child in sorted(file.iterdir()):
                    yield Item(f"{path}/{child.name}", Kind.FILE)
        else:
            yield Item(path, Kind.FOLDER)
            for child in sorted(file.iterdir(), reverse=True):
                pending.append((child, f"{path}/{child.name}" if path else child.name))


def _file_chunks(path: Path) -> Iterator[bytes]:
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            yield chunk


def id_from_time(time: datetime) -> str:
    """Return an upload's id, for a course system that tells uploads apart only by their times."""
    return f"{time.astimezone(UTC) if time.tzinfo else time:%Y%m%d%H%M%S}"
