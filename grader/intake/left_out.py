"""Recognises what is no part of a program, and keeps the documents among it for the marker."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from grader.intake.limits import MAX_DOCUMENTS, MAX_DOCUMENTS_MB, MB, Budget
from grader.intake.submission import LEFT_OUT, Files
from grader.model.findings import Finding
from grader.util.text import listed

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
RECORDING_ENDINGS = (
    *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".wmv", ".flv", ".mpg", ".mpeg"),
    *(".3gp", ".mts", ".m2ts", ".ogv"),
    *(".mp3", ".m4a", ".aac", ".wav", ".aiff", ".flac", ".ogg", ".opus", ".wma"),
)
_ENVIRONMENT_MARKERS = ("pyvenv.cfg", "conda-meta")


def virtual_environments(paths: Iterable[str]) -> set[str]:
    """The folders that hold a virtual environment, whatever they are called."""
    found = set()
    for path in paths:
        for marker in _ENVIRONMENT_MARKERS:
            folder, is_marked, _ = f"{path}/".partition(f"/{marker}/")
            if is_marked:
                found.add(folder)
    return found


def document_budget() -> Budget:
    return Budget(MAX_DOCUMENTS, MAX_DOCUMENTS_MB * MB)


@dataclass(frozen=True)
class LeftOut:
    """What was handed in, but never goes into the sandbox."""

    others: frozenset[str] = frozenset()
    """Recordings, links and tools' folders."""
    documents: Files = field(default_factory=dict)
    not_kept: frozenset[str] = frozenset()
    """The documents that are too large or can't be read."""

    @classmethod
    def combined(cls, parts: Iterable["LeftOut"]) -> "LeftOut":
        """Joins those of several bundles within one budget. The first of two namesakes is kept."""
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
        message = f"Left out, as no part of a program: {listed(paths, most=10)}."
        if self.not_kept:
            message += (
                f" Not kept for the marker, being unreadable or past {MAX_DOCUMENTS_MB} MB of"
                f" documents: {listed(sorted(self.not_kept), most=10)}."
            )
        return (Finding(LEFT_OUT, message),)
