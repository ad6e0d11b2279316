"""The files that make up a course."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

CONFIG_NAME = "config.yaml"
CASES_NAME = "testcases"
OVERRIDES_NAME = "overrides"
SUBMISSIONS_NAME = "submissions"

_CASE_ENDINGS = (".yaml", ".yml", ".in")


@dataclass(frozen=True)
class CourseFiles:
    config: Path
    cases: Path
    decision_places: tuple[Path, ...] = ()
    """The files and folders in which decisions count. They need not exist."""

    @property
    def decisions(self) -> list[Path]:
        return decision_files(self.decision_places)


def case_files(root: Path) -> list[Path]:
    """`root` if it is a file, and otherwise the files of cases below it."""
    if not root.is_dir():
        return [root]
    found = []
    for path in sorted(root.rglob("*")):
        is_concealed = any(part.startswith(".") for part in path.relative_to(root).parts)
        if path.suffix.lower() in _CASE_ENDINGS and not path.is_dir() and not is_concealed:
            found.append(path)
    return found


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
