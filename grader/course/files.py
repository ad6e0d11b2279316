"""The files that make up a course, and the decisions in them as digests."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from grader.course.problems import Problems
from grader.course.yaml_file import read_yaml
from grader.util.hashing import digest

SUBMISSIONS_NAME = "submissions"


@dataclass(frozen=True)
class CourseFiles:
    config: Path
    cases: Path
    decision_places: tuple[Path, ...] = ()
    """The files and folders in which decisions count. They need not exist."""

    @property
    def decisions(self) -> list[Path]:
        return decision_files(self.decision_places)


def decision_files(places: Iterable[Path]) -> list[Path]:
    """Each file once. In a folder, notes and editors' backups are passed over."""
    found: dict[Path, Path] = {}
    for place in places:
        for path in sorted(place.rglob("*")) if place.is_dir() else [place]:
            names = path.relative_to(place).parts
            is_other = any(name.lower().startswith((".", "#", "readme")) for name in names)
            is_other |= bool(names) and path.name.endswith(("~", ".bak", "Thumbs.db", ".ini"))
            if path.is_file() and not is_other:
                found.setdefault(path.resolve(), path)
    return list(found.values())


def decision_digests(path: Path) -> dict[str, list[str]]:
    """One for each decision in a file, by assignment. Comments and layout don't change them."""
    document = read_yaml(path, Problems())
    digests: dict[str, list[str]] = {}
    for assignment, entries in _items(document.value if document else None):
        for id, entry in _items(entries):
            for key, value in _items(entry):
                parts = _items(value) if key in ("cases", "items") else [("", value)]
                digests.setdefault(assignment, []).extend(digest(id, key, part) for part in parts)
    return digests


def config_digest(path: Path, assignment: str) -> str:
    """Stands for the settings that bear on one assignment."""
    document = read_yaml(path, Problems())
    settings = dict(_items(document.value if document else None))
    own = dict(_items(settings.pop("assignments", None))).get(assignment)
    return digest(settings, own)


def _items(value: Any) -> list[tuple[str, Any]]:
    """Mistakes in a file are reported when it is loaded, and not here."""
    return list(value.items()) if isinstance(value, dict) else []
