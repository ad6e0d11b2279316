"""Chooses which of a submission's listed files to keep, and reads them."""

import io
import posixpath
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field

from grader.intake.collector import Collector, Item
from grader.intake.left_out import LeftOut, document_budget
from grader.intake.limits import MAX_FILES, MAX_MB, MB, Budget, LimitError, is_too_long
from grader.intake.submission import OVER_LIMIT, Files, InvalidSubmissionError, NeedsMarkerError
from grader.model.findings import Finding
from grader.util.text import excerpt, listed

_PLACEHOLDER = ".keep"


@dataclass
class Contents:
    """What was kept of one bundle, and what was not."""

    files: Files = field(default_factory=dict)
    folders: set[str] = field(default_factory=set)
    """The folders that must exist even if no file is kept in them."""
    left_out: LeftOut = field(default_factory=LeftOut)
    dropped: list[str] = field(default_factory=list)
    """The files that our own limits kept out, the most important first."""
    blocked: dict[str, LimitError] = field(default_factory=dict)
    """The error for each dropped source or zip."""
    unopened: dict[str, Files | None] = field(default_factory=dict)
    """The main files in each archive that was not needed. None if it can't be read."""
    findings: list[Finding] = field(default_factory=list)
    error: InvalidSubmissionError | None = None
    """Set if the bundle can't be turned into a program."""

    @property
    def over_limit(self) -> tuple[Finding, ...]:
        if not self.dropped:
            return ()
        message = (
            f"The grader's limits kept these from the program: {listed(self.dropped, most=10)}. "
            f"It keeps up to {MAX_FILES:,} files and {MAX_MB} MB, and no link, overlong path, "
            "or entry of a zip in Deflate64 or bzip2."
        )
        return (Finding(OVER_LIMIT, message),)


def read_item(item: Item) -> bytes:
    buffer = io.BytesIO()
    for chunk in item.chunks():
        buffer.write(chunk)
    return buffer.getvalue()


def keep_files(collector: Collector, is_main: Callable[[str], bool]) -> Contents:
    """Keeps the main file, then sources and headers, then the rest, for as long as they fit."""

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
                message = f"Two different things have the name {excerpt(item.path)}."
                how = "Unpack it by hand and keep one of them"
                raise NeedsMarkerError("clashing-names", message, how)
        except LimitError as error:
            contents.dropped.append(item.path)
            if collector.is_code(item.path):
                # A traceback would hold on to this function's files.
                contents.blocked[item.path] = error.with_traceback(None)
    contents.files = tree.files
    return contents


def _reserve(item: Item, budget: Budget) -> None:
    if is_too_long(item.path):
        raise LimitError("path-too-long", f"The path {excerpt(item.path)} is too long.")
    if not budget.files:
        raise LimitError("too-many-files", f"It holds more than {MAX_FILES:,} sources.")
    if not budget.take(item.size):
        raise LimitError("too-large", f"Its sources come to more than {MAX_MB} MB.")


def keep_documents(collector: Collector, files: Files) -> LeftOut:
    """Keeps documents, smallest first. They have a budget separate from the program's."""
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


def read_within(item: Item, budget: Budget) -> bytes | None:
    """The file's contents, or None if it does not fit or can't be read."""
    try:
        return read_item(item) if budget.take(item.size) else None
    except InvalidSubmissionError:
        return None


def placeholders(folders: Iterable[str], files: Collection[str]) -> Files:
    """Returns a `.keep` file for each empty folder, since a program may write there."""
    occupied = {folder for path in files for folder in _folders_above(path)}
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


class FileTree:
    """Files that can all be written to one folder."""

    def __init__(self, files: Files | None = None) -> None:
        self.files: Files = {}
        self._folders: set[str] = set()
        for path, contents in (files or {}).items():
            self.add(path, contents)

    def add(self, path: str, contents: bytes) -> bool:
        """Adds a file. Returns False if its path clashes with a folder or a different file."""
        above = _folders_above(path)
        if path in self._folders or not self.files.keys().isdisjoint(above):
            return False
        self._folders.update(above)
        return self.files.setdefault(path, contents) == contents


def _folders_above(path: str) -> list[str]:
    parts = path.split("/")
    return ["/".join(parts[:end]) for end in range(1, len(parts))]
