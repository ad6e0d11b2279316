"""Lists a submission's files by name and size, and sorts them by kind. Nothing is read yet."""

import posixpath
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import Path

from grader.intake.left_out import (
    DOCUMENT_ENDINGS,
    RECORDING_ENDINGS,
    TOOL_FOLDERS,
    VENV_CONFIG,
    virtual_environments,
)
from grader.intake.limits import MAX_DEPTH, LimitError, link_error
from grader.intake.submission import InvalidSubmissionError, PackagingIssue
from grader.model.findings import Finding
from grader.util.text import excerpt

_SYSTEM_FILES = frozenset({"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini"})


def is_system_file(name: str) -> bool:
    return name in _SYSTEM_FILES or name.startswith("._")


class Kind(Enum):
    FILE = auto()
    FOLDER = auto()
    LINK = auto()
    """A link, a device or any other special file. It is never read."""


@dataclass(frozen=True, slots=True)
class Item:
    """One entry in the listing of a folder or a zip."""

    path: str
    kind: Kind
    size: int = 0
    chunks: Callable[[], Iterable[bytes]] = tuple
    """Reads a file. InvalidSubmissionError says why a zip's entry can't be read."""
    on_disk: Path | None = None
    is_nested: bool = False
    """Whether it is inside a zip that the student made."""


class Collector:
    def __init__(self, is_code: Callable[[str], bool]) -> None:
        self.is_code = is_code
        self.files: list[Item] = []
        """The files that may be part of the program."""
        self.documents: list[Item] = []
        self.folders: set[str] = set()
        self.suspects: list[LimitError] = []
        """Errors to report if no source is found: the program may be in what was left out."""
        self.left_out: set[str] = set()
        """Recordings, links and tools' folders."""
        self.blocked: dict[str, LimitError] = {}
        """The sources and zips that we can't read, and why."""
        self.findings: dict[str, Finding] = {}

    def note(self, issue: PackagingIssue, message: str) -> None:
        self.findings.setdefault(issue, Finding(issue, message))

    def add(self, items: list[Item]) -> None:
        """Adds the listing of a folder or a zip. It must be whole, to detect environments."""
        environments = virtual_environments([item.path for item in items], self.is_code)
        for item in items:
            if item.path and not self._is_excluded(item, environments):
                self._classify(item)

    def add_unpacked(self, inner: "Collector", prefix: str) -> None:
        """Adds a zip's listing. A zipped file replaces a loose file with the same path."""
        self.files = _merge_listings(self.files, inner.files, prefix)
        self.documents = _merge_listings(self.documents, inner.documents, prefix)
        self.folders.update(prefix + path for path in inner.folders)
        self.suspects += inner.suspects
        self.left_out.update(prefix + path for path in inner.left_out)
        for path, error in inner.blocked.items():
            self.blocked[prefix + path] = error
        for code, finding in inner.findings.items():
            self.findings.setdefault(code, finding)

    def _is_excluded(self, item: Item, environments: Collection[str]) -> bool:
        """True if the item belongs to an operating system or a tool. Records what is left out."""
        parts = item.path.split("/")
        for depth, part in enumerate(parts, 1):
            if is_system_file(part):
                message = f"Files that the operating system added were left out: {excerpt(part)}."
                self.note(PackagingIssue.SYSTEM_FILES, message)
                return True
            is_environment = depth <= MAX_DEPTH and "/".join(parts[:depth]) in environments
            if part in TOOL_FOLDERS or is_environment:
                path = "/".join(parts[:depth])
                self.left_out.add(path if part == VENV_CONFIG else f"{path}/")
                if depth == len(parts) - 1 and self.is_code(item.path):
                    message = f"{excerpt(item.path)} is in a tool's folder. Move it out."
                    self.suspects.append(LimitError("source-in-tool-folder", message))
                return True
        return False

    def _classify(self, item: Item) -> None:
        path, name = item.path, item.path.lower()
        if ".." in path.split("/"):
            message = f"The path {excerpt(path)} points outside its folder."
            raise InvalidSubmissionError("unsafe-path", message)
        if item.kind is Kind.FOLDER:
            self.folders.add(path)
        elif item.kind is Kind.LINK and self.is_code(path):
            self.blocked[path] = link_error(path)
        elif self.is_code(path):
            self.files.append(item)
        elif item.kind is Kind.FILE and name.endswith(DOCUMENT_ENDINGS):
            self.documents.append(item)
        elif name.endswith(DOCUMENT_ENDINGS + RECORDING_ENDINGS):
            self._leave_out(path)
        elif item.kind is Kind.LINK:
            self.suspects.append(link_error(path))
            self._leave_out(path)
        else:
            self.files.append(item)

    def _leave_out(self, path: str) -> None:
        self.left_out.add(path)
        if folder := posixpath.dirname(path):
            self.folders.add(folder)


def _merge_listings(loose: list[Item], zipped: list[Item], prefix: str) -> list[Item]:
    if prefix:
        zipped = [replace(item, path=prefix + item.path) for item in zipped]
    taken = {item.path for item in zipped}
    return zipped + [item for item in loose if item.path not in taken]
