"""Gathers a submission's files from folders and archives, within one budget."""

from collections.abc import Iterable

from grader.findings import Finding
from grader.intake.submission import Files, InvalidSubmissionError, Slip
from grader.text import excerpt

MOST_FILES = 2000
MOST_MB = 50

_MOST_DEPTH = 32
_LONGEST_NAME = 240
_LONGEST_PATH = 1000
_PLACEHOLDER = ".keep"
_SYSTEM_FILES = frozenset({"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini"})
_TOOL_FOLDERS = frozenset(
    {".git", ".idea", ".ipynb_checkpoints", ".venv", ".vs", ".vscode", "__pycache__", "venv"}
    | {"CMakeFiles"}
)


def is_system_file(name: str) -> bool:
    return name in _SYSTEM_FILES or name.startswith("._")


class Collector:
    def __init__(self) -> None:
        self.files: Files = {}
        self._findings: dict[str, Finding] = {}
        self._folders: set[str] = set()
        self._listed_folders: set[tuple[str, ...]] = set()
        self._bytes_left = MOST_MB * 1024 * 1024
        self._files_left = MOST_FILES

    @property
    def findings(self) -> list[Finding]:
        return list(self._findings.values())

    def placeholders(self) -> Files:
        """An empty file for each folder that has none, since a program may write there."""
        empty = [
            parts
            for parts in sorted(self._listed_folders)
            if "/".join(parts) not in self._folders
            and self.files.keys().isdisjoint(_folders_of([*parts, _PLACEHOLDER]))
            and _PLACEHOLDER not in parts
        ]
        return {"/".join([*parts, _PLACEHOLDER]): b"" for parts in empty[:MOST_FILES]}

    def set_aside(self) -> Files:
        """Take out the files so far. They still count against the budget."""
        files, self.files, self._folders = self.files, {}, set()
        return files

    def note(self, slip: Slip, message: str) -> None:
        self._findings.setdefault(slip, Finding(slip, message))

    def skips(self, parts: Iterable[str]) -> bool:
        """Whether a path is an operating system's or a tool's, and not the student's work."""
        for part in parts:
            if is_system_file(part):
                message = f"Files that the operating system added were left out: {excerpt(part)}."
                self.note(Slip.SYSTEM_FILES, message)
                return True
            if part in _TOOL_FOLDERS:
                return True
        return False

    def reserve(self, size: int) -> None:
        """Call before reading a file, so that too much is refused unread."""
        self._bytes_left -= size
        if self._bytes_left < 0:
            raise InvalidSubmissionError("too-large", f"It holds more than {MOST_MB} MB.")
        self._files_left -= 1
        if self._files_left < 0:
            raise too_many_files()

    def add_folder(self, parts: list[str]) -> None:
        self._check_path(parts)
        if parts:
            self._listed_folders.add(tuple(parts))

    def _check_path(self, parts: list[str]) -> None:
        if ".." in parts:
            message = f"The path {excerpt('/'.join(parts))} points outside its folder."
            raise InvalidSubmissionError("unsafe-path", message)
        lengths = [len(part.encode(errors="replace")) for part in parts] or [0]
        if len(parts) > _MOST_DEPTH or max(lengths) > _LONGEST_NAME or sum(lengths) > _LONGEST_PATH:
            message = f"The path {excerpt('/'.join(parts))} is too long."
            raise InvalidSubmissionError("unsafe-path", message)

    def add(self, parts: list[str], contents: bytes) -> None:
        self._check_path(parts)
        path = "/".join(parts)
        folders = _folders_of(parts)
        if (
            self.files.setdefault(path, contents) != contents
            or path in self._folders
            or not self.files.keys().isdisjoint(folders)
        ):
            message = f"Two different things have the name {excerpt(path)}."
            raise InvalidSubmissionError("clashing-names", message)
        self._folders |= folders


def _folders_of(parts: list[str]) -> set[str]:
    return {"/".join(parts[:end]) for end in range(1, len(parts))}


def too_many_files() -> InvalidSubmissionError:
    return InvalidSubmissionError("too-many-files", f"It holds more than {MOST_FILES:,} files.")


def link_refusal(name: str) -> InvalidSubmissionError:
    message = f"{excerpt(name)} is a link or a device. Hand in real files only."
    return InvalidSubmissionError("link", message)
