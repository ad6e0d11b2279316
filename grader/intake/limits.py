"""Sets how much of a submission is read and kept, and which files are not part of a program.

Tools' folders, virtual environments and recordings are left out. Documents are kept for the marker,
but never go into the sandbox.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from grader.intake.submission import LEFT_OUT, Files, NeedsMarkerError
from grader.model.findings import Finding
from grader.util.text import excerpt, listed

MB = 1024 * 1024

MAX_FILES = 2000
MAX_MB = 50
MAX_DOCUMENTS = 10_000
MAX_DOCUMENTS_MB = 100

MAX_DEPTH = 32
_MAX_NAME_BYTES = 240
_MAX_PATH_BYTES = 1000

MAX_LAYERS = 3
"""How deep zips may be nested."""
MAX_ARCHIVES = 100
MAX_INDEX_MB = 16
"""The most that a submission's zips may use to list their entries: about 100,000 long paths."""
MAX_COPY_MB = 2048
"""A zip inside another is copied to a temporary file, up to this size."""
MAX_GROWTH_MB = 256
"""How much larger than the upload those copies may be.

A zip barely shrinks when it is zipped again, so more growth than this means a zip bomb.
"""

TOOL_FOLDERS = frozenset(
    {".git", ".hg", ".svn"}
    | {".idea", ".metadata", ".vs", ".vscode"}
    | {".cache", ".gradle", ".m2", "CMakeFiles", "node_modules"}
    | {".ipynb_checkpoints", ".mypy_cache", ".pytest_cache", ".ruff_cache", "__pycache__"}
    | {".conda", ".pixi", ".tox", ".venv", "site-packages", "venv"}
)
DOCUMENT_ENDINGS = (
    *(".pdf", ".doc", ".docx", ".docm", ".odt", ".pages", ".rtf", ".xps"),
    *(".ppt", ".pptx", ".ppsx", ".odp", ".key"),
    *(".xls", ".xlsx", ".ods", ".numbers"),
)
ARCHIVE_ENDINGS = (".zip", ".rar", ".7z", ".tar", ".gz", ".tgz", ".bz2", ".xz")
RECORDING_ENDINGS = (
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".wmv", ".flv", ".mpg", ".mpeg"),
    *(".3gp", ".mts", ".m2ts", ".ogv"),
    *(".mp3", ".m4a", ".aac", ".wav", ".aiff", ".flac", ".ogg", ".opus", ".wma"),
)
VENV_CONFIG = "pyvenv.cfg"
# What venv and pip create. The rest of lib/ and include/ may be the student's own.
_VENV_PART = re.compile(
    r"(?:pyvenv\.cfg|bin|Scripts|lib64|share|etc"
    r"|(?i:lib|include)/(?:python\d[^/]*|pypy[^/]*|site-packages|site))(?=/|\Z)"
)


class LimitError(NeedsMarkerError):
    """One of our own limits or rules stops us from reading a file."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message, "Unpack it by hand and leave only the program's own files")


@dataclass
class Budget:
    """The number of files and bytes that may still be used."""

    files: int
    size: int

    def take(self, size: int) -> bool:
        """Deduct one file of `size` bytes. Return False, and deduct nothing, if it does not fit."""
        if self.files == 0 or size > self.size:
            return False
        self.files -= 1
        self.size -= size
        return True


@dataclass(frozen=True)
class LeftOut:
    """The files that were handed in, but never go into the sandbox."""

    others: frozenset[str] = frozenset()
    """Recordings, links and tools' folders."""
    documents: Files = field(default_factory=dict)
    not_kept: frozenset[str] = frozenset()
    """The documents that are too large or can't be read."""

    @classmethod
    def combined(cls, parts: Iterable["LeftOut"]) -> "LeftOut":
        """Merge several of these within one budget. If two paths clash, keep the first."""
        others: set[str] = set()
        not_kept: set[str] = set()
        documents: Files = {}
        budget = document_budget()
        for part in parts:
            others |= part.others
            not_kept |= part.not_kept
            for path, contents in part.documents.items():
                if path not in documents and budget.take(len(contents)):
                    documents[path] = contents
                elif documents.get(path) != contents:
                    not_kept.add(path)
        return cls(frozenset(others), documents, frozenset(not_kept))

    @property
    def paths(self) -> list[str]:
        return sorted(self.others.union(self.documents, self.not_kept))

    @property
    def findings(self) -> tuple[Finding, ...]:
        if not (paths := self.paths):
            return ()
        message = f"These files were not needed to run the program: {listed(paths, most=10)}."
        if self.not_kept:
            message += (
                " These were not kept for the marker, because they are unreadable or over the limit"
                f" of {MAX_DOCUMENTS_MB} MB of documents: {listed(sorted(self.not_kept), most=10)}."
            )
        return (Finding(LEFT_OUT, message, subject=", ".join(sorted(self.not_kept))),)


def document_budget() -> Budget:
    return Budget(MAX_DOCUMENTS, MAX_DOCUMENTS_MB * MB)


def is_too_long(path: str) -> bool:
    """Return True if a path is too deep, too long, or has too long a name in it."""
    lengths = [len(part) for part in path.encode(errors="replace").split(b"/")]
    return (
        len(lengths) > MAX_DEPTH or max(lengths) > _MAX_NAME_BYTES or sum(lengths) > _MAX_PATH_BYTES
    )


def link_error(path: str) -> LimitError:
    return LimitError(
        "link",
        f"{excerpt(path)} is a link, or another kind of special file. Hand in the file itself.",
    )


def virtual_environments(paths: Sequence[str], is_code: Callable[[str], bool]) -> set[str]:
    """Return the paths to leave out because they are virtual environments, whatever their names.

    After `python -m venv .`, the student's code shares the environment's folder. Then only the
    environment's own parts are returned.
    """
    venvs = _folders_holding(VENV_CONFIG, paths)
    found = _folders_holding("conda-meta", paths)
    if not venvs:
        return found
    with_student_code = set()
    for path in paths:
        for folder in _enclosing(path, venvs):
            if part := _VENV_PART.match(path, len(folder) + 1):
                found.add(path[: part.end()])
            elif is_code(path):
                with_student_code.add(folder)
    return found | (venvs - with_student_code)


def _folders_holding(name: str, paths: Iterable[str]) -> set[str]:
    folders = set()
    for path in paths:
        folder, separator, _ = f"{path}/".partition(f"/{name}/")
        if separator:
            folders.add(folder)
    return folders


def _enclosing(path: str, folders: set[str]) -> set[str]:
    """Return those of `folders` that `path` is inside."""
    parts = path.split("/", MAX_DEPTH)
    return folders.intersection("/".join(parts[:depth]) for depth in range(1, len(parts)))
