"""A file or a folder that holds submissions, whether it is on disk or in a bulk zip."""

import os
import stat
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from grader.errors import SetupError
from grader.intake.archive import DAMAGE, add_members, member_name
from grader.intake.collector import Collector, link_refusal


class Entry(Protocol):
    @property
    def name(self) -> str: ...

    @property
    def is_folder(self) -> bool: ...

    def children(self) -> list["Entry"]: ...

    def add_to(self, collector: Collector, parts: list[str]) -> None:
        """Put the file, or all that the folder holds, at the path `parts`."""

    def head(self, most: int) -> bytes:
        """The start of a file that the course system wrote."""


@dataclass(frozen=True)
class OnDisk:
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
        status = self.path.lstat()
        if stat.S_ISREG(status.st_mode):
            collector.reserve(status.st_size)
            collector.add(parts, self.path.read_bytes())
        elif not stat.S_ISDIR(status.st_mode):
            raise link_refusal("/".join(parts) or self.name)
        elif not (parts and os.path.lexists(self.path / "pyvenv.cfg")):
            collector.add_folder(parts)
            for child in self.children():
                if not collector.skips([child.name]):
                    child.add_to(collector, [*parts, child.name])

    def head(self, most: int) -> bytes:
        if not stat.S_ISREG(self.path.lstat().st_mode):
            return b""
        with self.path.open("rb") as file:
            return file.read(most)


@dataclass(frozen=True)
class InZip:
    archive: zipfile.ZipFile
    name: str
    members: list[tuple[zipfile.ZipInfo, list[str]]] = field(repr=False)
    """Everything at or below this entry, each with the rest of its path."""

    @classmethod
    def open(cls, path: Path) -> "InZip":
        try:
            archive = zipfile.ZipFile(path)
        except DAMAGE as error:
            raise SetupError(
                f"{path} is not a folder or a whole zip. Download it again."
            ) from error
        # A backslash is a separator only to a zipper that writes no slashes at all.
        names = [member_name(member) for member in archive.infolist()]
        separator = "/" if any("/" in name for name in names) else "\\"
        paths = (
            [part for part in name.split(separator) if part not in ("", ".")] for name in names
        )
        return cls(archive, path.stem, list(zip(archive.infolist(), paths, strict=True)))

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
        try:
            add_members(
                self.archive, [(m, parts + rest) for m, rest in self.members], [], collector
            )
        except DAMAGE as error:
            # The student did not make this zip, so this must not become their zero.
            raise OSError(0, "the download is damaged there", self.name) from error

    def head(self, most: int) -> bytes:
        try:
            with self.archive.open(self.members[0][0]) as file:
                return file.read(most)
        except (*DAMAGE, RuntimeError) as error:
            raise SetupError(
                f"The download is damaged at {self.name}. Download it again."
            ) from error
