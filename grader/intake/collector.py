"""Lists a submission's files, chooses which of them to keep, and reads those.

A `Collector` first sorts the files by kind, from their names alone. `keep_files` and
`keep_documents` then read as many as fit within the limits.
"""

import io
import posixpath
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from pathlib import Path

from grader.intake.limits import (
    DOCUMENT_ENDINGS,
    MAX_DEPTH,
    MAX_FILES,
    MAX_MB,
    MB,
    RECORDING_ENDINGS,
    TOOL_FOLDERS,
    VENV_CONFIG,
    Budget,
    LeftOut,
    LimitError,
    document_budget,
    is_too_long,
    link_error,
    virtual_environments,
)
from grader.intake.submission import (
    OVER_LIMIT,
    Files,
    InvalidSubmissionError,
    NeedsMarkerError,
    PackagingIssue,
)
from grader.model.findings import Finding
from grader.util.text import excerpt, listed

_SYSTEM_FILES = frozenset({"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini"})

_PLACEHOLDER = ".keep"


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
    """Reads the file in pieces. Raises InvalidSubmissionError if a zip's entry can't be read."""
    on_disk: Path | None = None
    is_nested: bool = False
    """True if the file is inside a zip that the student made."""


@dataclass
class Contents:
    """Holds the files that were unpacked from one bundle, and notes those that were left out."""

    files: Files = field(default_factory=dict)
    folders: set[str] = field(default_factory=set)
    """The folders that must exist even if no file is kept in them."""
    left_out: LeftOut = field(default_factory=LeftOut)
    dropped: list[str] = field(default_factory=list)
    """The files that our own limits kept out, the most important first."""
    blocked: dict[str, LimitError] = field(default_factory=dict)
    """The error for each dropped source or zip."""
    unopened: dict[str, Files | None] = field(default_factory=dict)
    """The main files inside each archive that was not needed, or None if it can't be read."""
    findings: list[Finding] = field(default_factory=list)
    error: InvalidSubmissionError | None = None
    """Set if the bundle can't be turned into a program."""

    @property
    def over_limit(self) -> tuple[Finding, ...]:
        """Return a finding that lists the files which our limits kept out, if there are any."""
        if not self.dropped:
            return ()
        message = (
            f"These files were left out: {listed(self.dropped, most=10)}. "
            f"The grader keeps at most {MAX_FILES:,} files and {MAX_MB} MB. It also leaves out "
            "links, very long paths, and files zipped with Deflate64 or bzip2."
        )
        return (Finding(OVER_LIMIT, message),)


class Collector:
    """Sorts a submission's entries into program files, documents and things to leave out."""

    def __init__(self, is_code: Callable[[str], bool]) -> None:
        self.is_code = is_code
        self.files: list[Item] = []
        """The files that may be part of the program."""
        self.documents: list[Item] = []
        self.folders: set[str] = set()
        self.fallback_errors: list[LimitError] = []
        """Errors to report if no source is found: the program may be in what was left out."""
        self.left_out: set[str] = set()
        """Recordings, links and tools' folders."""
        self.blocked: dict[str, LimitError] = {}
        """The sources and zips that we can't read, and why."""
        self.findings: dict[str, Finding] = {}

    def note(self, issue: PackagingIssue, message: str) -> None:
        """Record a packaging issue. Only the first message for each kind of issue is kept."""
        self.findings.setdefault(issue, Finding(issue, message))

    def add(self, items: list[Item]) -> None:
        """Add the listing of a folder or a zip.

        Pass the whole listing at once, because a virtual environment is recognised by its contents.
        """
        environments = virtual_environments([item.path for item in items], self.is_code)
        for item in items:
            if item.path and not self._is_excluded(item, environments):
                self._classify(item)

    def add_unpacked(self, inner: "Collector", prefix: str) -> None:
        """Add a zip's listing under `prefix`. A zipped file replaces a loose one with its path."""
        self.files = _merge_listings(self.files, inner.files, prefix)
        self.documents = _merge_listings(self.documents, inner.documents, prefix)
        self.folders.update(prefix + path for path in inner.folders)
        self.fallback_errors += inner.fallback_errors
        self.left_out.update(prefix + path for path in inner.left_out)
        for path, error in inner.blocked.items():
            self.blocked[prefix + path] = error
        for code, finding in inner.findings.items():
            self.findings.setdefault(code, finding)

    def _is_excluded(self, item: Item, environments: Collection[str]) -> bool:
        """Return True if the item belongs to an operating system or a tool, and record that."""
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
                    message = (
                        f"{excerpt(item.path)} was not read, because it is in a folder that "
                        "belongs to an editor or another tool. Move it out."
                    )
                    self.fallback_errors.append(LimitError("source-in-tool-folder", message))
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
            self.fallback_errors.append(link_error(path))
            self._leave_out(path)
        else:
            self.files.append(item)

    def _leave_out(self, path: str) -> None:
        self.left_out.add(path)
        if folder := posixpath.dirname(path):
            self.folders.add(folder)


def keep_files(collector: Collector, is_main: Callable[[str], bool]) -> Contents:
    """Read the main file, then sources and headers, then the rest, for as long as they fit."""

    def priority(item: Item) -> tuple[bool, bool, int, int]:
        is_code = collector.is_code(item.path)
        # The student's own sources are usually less deep than a bundled library's.
        depth = item.path.count("/") if is_code else 0
        return not is_main(item.path), not is_code, depth, item.size

    contents = Contents(dropped=list(collector.blocked), blocked=dict(collector.blocked))
    budget = Budget(MAX_FILES, MAX_MB * MB)
    tree = FileTree()
    for item in sorted(collector.files, key=priority):
        try:
            _reserve(item, budget)
            if not tree.add(item.path, read_item(item)):
                message = f"Two different files or folders have the name {excerpt(item.path)}."
                how = "Unpack it by hand and keep one of them"
                raise NeedsMarkerError("clashing-names", message, how)
        except LimitError as error:
            contents.dropped.append(item.path)
            if collector.is_code(item.path):
                # A traceback would hold on to this function's files.
                contents.blocked[item.path] = error.with_traceback(None)
    contents.files = tree.files
    return contents


def keep_documents(collector: Collector, files: Files) -> LeftOut:
    """Read the documents, smallest first. Their budget is separate from the program's."""
    budget = document_budget()
    tree = FileTree(files)
    documents: Files = {}
    not_kept = set()
    for item in sorted(collector.documents, key=lambda item: item.size):
        contents = None if is_too_long(item.path) else read_within(item, budget)
        if contents is not None and tree.add(item.path, contents):
            documents[item.path] = contents
        else:
            not_kept.add(item.path)
    return LeftOut(frozenset(collector.left_out), documents, frozenset(not_kept))


def placeholders(folders: Iterable[str], files: Collection[str]) -> Files:
    """Return a `.keep` file for each empty folder, since a program may expect to write there."""
    occupied: set[str] = set()
    for path in files:
        occupied.update(_folders_above(path))
    result: Files = {}
    usable = [folder for folder in folders if folder and not is_too_long(folder)]
    for folder in sorted(usable, key=lambda folder: folder.split("/")):
        if folder in occupied or _PLACEHOLDER in folder.split("/"):
            continue
        path = posixpath.join(folder, _PLACEHOLDER)
        if not any(above in files for above in _folders_above(path)):
            result[path] = b""
        if len(result) == MAX_FILES:
            break
    return result


def read_item(item: Item) -> bytes:
    buffer = io.BytesIO()
    for chunk in item.chunks():
        buffer.write(chunk)
    return buffer.getvalue()


def read_within(item: Item, budget: Budget) -> bytes | None:
    """Return the file's contents, or None if it does not fit in `budget` or can't be read."""
    try:
        return read_item(item) if budget.take(item.size) else None
    except InvalidSubmissionError:
        return None


def is_system_file(name: str) -> bool:
    """Return True for a file or folder that macOS or Windows adds by itself."""
    return name in _SYSTEM_FILES or name.startswith("._")


class FileTree:
    """A set of files whose paths don't clash, so that all can be written under one folder."""

    def __init__(self, files: Files | None = None) -> None:
        self.files: Files = {}
        self._folders: set[str] = set()
        for path, contents in (files or {}).items():
            self.add(path, contents)

    def add(self, path: str, contents: bytes) -> bool:
        """Add a file. Return False if its path clashes with a folder or with a different file."""
        above = _folders_above(path)
        if path in self._folders or not self.files.keys().isdisjoint(above):
            return False
        self._folders.update(above)
        return self.files.setdefault(path, contents) == contents


def _merge_listings(loose: list[Item], zipped: list[Item], prefix: str) -> list[Item]:
    if prefix:
        zipped = [replace(item, path=prefix + item.path) for item in zipped]
    taken = {item.path for item in zipped}
    return zipped + [item for item in loose if item.path not in taken]


def _reserve(item: Item, budget: Budget) -> None:
    """Take room for `item` from `budget`. Raise LimitError if it can't be kept."""
    if is_too_long(item.path):
        raise LimitError("path-too-long", f"The path {excerpt(item.path)} is too long.")
    if not budget.files:
        raise LimitError("too-many-files", f"It holds more than {MAX_FILES:,} source files.")
    if not budget.take(item.size):
        raise LimitError("too-large", f"Its source files add up to more than {MAX_MB} MB.")


def _folders_above(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[:end]) for end in range(1, len(parts))]
