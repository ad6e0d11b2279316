"""Finds the course that applies, and never takes it from what a student handed in."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.course.files import (
    CASES_NAME,
    CONFIG_NAME,
    OVERRIDES_NAME,
    SUBMISSIONS_NAME,
    CourseFiles,
)
from grader.course.yaml_file import Problems, read_yaml
from grader.util.errors import SetupError
from grader.util.files import shown_path

_MAX_DEPTH = 3
_MAX_FOLDERS = 500
# Each marks a folder as another course, or as a program's.
_OTHERS_FILES = frozenset({"config.yaml", "config.yml", "pyvenv.cfg"})


def require_no_misplaced_cases(home: Path, students: Collection[Path]) -> None:
    """Raises `SetupError` if there are cases in or below `home`, other than in `students`."""
    if any(map(home.is_relative_to, students)):
        return
    folders = [home]
    for folder in folders:
        subfolders, names = next(os.walk(folder), ("", [], []))[1:]
        if folder != home and not _OTHERS_FILES.isdisjoint(names):
            continue
        if path := next(filter(_holds_cases, (folder / name for name in sorted(names))), None):
            top = home / path.relative_to(home).parts[0]
            found = shown_path(top)
            if top.name == CASES_NAME and (home / CONFIG_NAME).is_file():
                raise SetupError(
                    f"The packaged course would be used, and not the one that has "
                    f"{found}. To use that one, give --config {shown_path(home / CONFIG_NAME)}."
                )
            raise SetupError(
                f"{found} holds test cases, but they are read only from testcases/ beside a "
                f"config.yaml. Put them there, or give --cases {found}."
            )
        if len(folder.relative_to(home).parts) < _MAX_DEPTH and len(folders) < _MAX_FOLDERS:
            for name in sorted(subfolders):
                if name[0] != "." and name != SUBMISSIONS_NAME and folder / name not in students:
                    folders.append(folder / name)


def _holds_cases(path: Path) -> bool:
    if path.suffix.lower() not in (".yaml", ".yml") or not path.is_file():
        return False
    document = read_yaml(path, Problems())
    if not document or not isinstance(document.value, dict):
        return False
    cases = document.value.get("cases")
    return isinstance(cases, list) and any(isinstance(c, dict) and "name" in c for c in cases)


def packaged_course() -> Path:
    """The folder of the course that ships: inside a wheel, or at the top of a checkout."""
    in_wheel = Path(__file__).resolve().parent / "packaged"
    return in_wheel if in_wheel.is_dir() else in_wheel.parents[2]


def is_packaged(path: Path) -> bool:
    """Whether it is the config or the cases that ship with this or another copy of the grader."""
    folder = path.parent
    in_wheel = folder.parts[-3:] == ("grader", "course", "packaged")
    in_checkout = (folder / "grader" / "course").is_dir()
    return path.name in (CONFIG_NAME, CASES_NAME) and (in_wheel or in_checkout)


@dataclass(frozen=True)
class HandedIn:
    """What a command was asked to mark."""

    path: Path
    is_a_cohort: bool = False


Warn = Callable[[str], None]


def find_course(
    handed_in: HandedIn | None,
    assignments: Collection[str],
    warn: Warn,
    config: Path | None = None,
    cases: Path | None = None,
    overrides: Sequence[Path] = (),
) -> CourseFiles:
    """The last three are what the marker named. The rest is looked for."""
    config = config or find_config(handed_in, assignments, warn)
    if config.resolve() == packaged_course() / CONFIG_NAME:
        places = _nearest_decisions(handed_in, assignments, warn)
        homes = [Path.cwd()]
        if handed_in and handed_in.path.resolve().stem == SUBMISSIONS_NAME:
            homes.append(handed_in.path.resolve().parent)
    else:
        places, homes = decision_places_in(config.resolve().parent), [config.resolve().parent]
    if not cases and find_cases(config) == packaged_course() / CASES_NAME:
        students = [handed_in.path.resolve()] if handed_in else []
        for home in homes:
            if not home.is_relative_to(packaged_course()):
                require_no_misplaced_cases(home, students)
    return CourseFiles(config, cases or find_cases(config), (*places, *overrides))


def find_config(handed_in: HandedIn | None, assignments: Collection[str], warn: Warn) -> Path:
    for folder, is_the_markers in _folders_to_search(handed_in, assignments):
        for path in (folder / CONFIG_NAME, (folder / CONFIG_NAME).with_suffix(".yml")):
            if path.is_file() and is_the_markers:
                return path
            if path.is_file():
                warn(_passed_over(path))
    return packaged_course() / CONFIG_NAME


def find_cases(config: Path) -> Path:
    """A course with no folder of cases uses the packaged ones."""
    own = config.parent / CASES_NAME
    return own if own.exists() else packaged_course() / CASES_NAME


def decision_places_in(folder: Path) -> list[Path]:
    return [folder / f"{OVERRIDES_NAME}{suffix}" for suffix in (".yaml", ".yml", "")]


def _nearest_decisions(
    handed_in: HandedIn | None, assignments: Collection[str], warn: Warn
) -> list[Path]:
    """With the packaged course, decisions lie where a config.yaml would have been."""
    places = []
    for folder, is_the_markers in _folders_to_search(handed_in, assignments):
        present = [path for path in decision_places_in(folder) if path.exists()]
        if is_the_markers:
            places += decision_places_in(folder)
            if present:
                break
        elif present:
            warn(_passed_over(present[0]))
    return places


def _folders_to_search(
    handed_in: HandedIn | None, assignments: Collection[str]
) -> Iterator[tuple[Path, bool]]:
    """Those above `handed_in` and then the working directory, each with whether it is trusted."""
    above = handed_in.path.resolve().parents if handed_in else ()
    for folder in dict.fromkeys([*above, Path.cwd()]):
        yield folder, not (handed_in and _may_be_a_students(folder, handed_in, assignments))


def _passed_over(path: Path) -> str:
    return f"{path} is not used, as a student may have written it. --{path.stem} can name it."


def _may_be_a_students(folder: Path, handed_in: HandedIn, assignments: Collection[str]) -> bool:
    target = handed_in.path.resolve()
    if folder.is_relative_to(target):
        return True
    # What is named may be one part of a student's folder, or one student among many.
    lineage = [target, *target.parents]
    cohort = next((path for path in lineage if path.name == SUBMISSIONS_NAME), None)
    if cohort and folder.is_relative_to(cohort):
        return True
    beside_a_lone_file = target.is_file() and folder == target.parent and not handed_in.is_a_cohort
    in_a_students_place = folder.parent.name in assignments
    return (beside_a_lone_file or in_a_students_place) and not (folder / CASES_NAME).is_dir()
