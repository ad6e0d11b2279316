"""Names the files that make up a course, and lists its files of cases and of decisions."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from grader.util.errors import SetupError
from grader.util.files import shown_path

CONFIG_NAME = "config.yaml"
CASES_NAME = "testcases"
OVERRIDES_NAME = "overrides"
SUBMISSIONS_NAME = "submissions"

_CASE_ENDINGS = (".yaml", ".yml", ".in")


@dataclass(frozen=True)
class CourseFiles:
    """The paths of one course's configuration, test cases and decisions."""

    config: Path
    cases: Path
    decision_places: tuple[Path, ...] = ()
    """The files and folders from which decisions are read. They need not exist."""

    @property
    def decisions(self) -> list[Path]:
        return decision_files(self.decision_places)


def case_files(root: Path) -> list[Path]:
    """Return the case files anywhere under the folder `root`, or just `root` if it is a file."""
    if not root.is_dir():
        return [root]
    found = []
    for path in everything_under(root):
        if path.suffix.lower() in _CASE_ENDINGS and not path.is_dir():
            found.append(path)
    return found


def everything_under(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Yield each file and folder below a folder in order, apart from those that start with a dot.

    Links are followed, unless they lead back to one of the folders `above`.
    """
    if not folder.is_dir() or folder.resolve() in above:
        return
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise SetupError(f"{shown_path(folder)} can't be read: {error.strerror}.") from error
    for path in paths:
        if not path.name.startswith("."):
            yield path
            yield from everything_under(path, (*above, folder.resolve()))


def answer_files(root: Path) -> dict[Path, Path]:
    """Return the NAME.ans or NAME.out beside each NAME.in under `root` that has one."""
    by_name = {(path.with_suffix(""), path.suffix.lower()): path for path in everything_under(root)}
    answers: dict[Path, Path] = {}
    for (name, ending), path in by_name.items():
        if ending == ".in":
            for wanted in itertools.product((name, path), (".ans", ".out")):
                if wanted in by_name:
                    answers.setdefault(path, by_name[wanted])
    return answers


def decision_files(places: Iterable[Path]) -> list[Path]:
    """Return the decision files in these files and folders, listing each file only once."""
    found: dict[Path, Path] = {}
    for place in places:
        paths = sorted(place.rglob("*")) if place.is_dir() else [place]
        for path in paths:
            if path.is_file() and not _is_clutter(path.relative_to(place)):
                found.setdefault(path.resolve(), path)
    return list(found.values())


def _is_clutter(relative: Path) -> bool:
    """Return True for a README, a hidden or system file, or an editor's backup in a folder."""
    if any(name.lower().startswith((".", "#", "readme")) for name in relative.parts):
        return True
    return relative.name.endswith(("~", ".bak", "Thumbs.db", ".ini"))
