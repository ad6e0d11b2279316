"""Finds the config, the cases and the decisions that a command should use.

They are never taken from what a student handed in. If the marker has no course of their own, the
one that is packaged with the grader is used.
"""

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
# A folder that holds one of these is another course or a virtual environment, so is not searched.
_FILES_OF_OTHER_PROJECTS = frozenset({"config.yaml", "config.yml", "pyvenv.cfg"})

Warn = Callable[[str], None]


@dataclass(frozen=True)
class HandedIn:
    """The path that a command was asked to mark: one submission, or a whole class."""

    path: Path
    is_a_cohort: bool = False


def find_course(
    handed_in: HandedIn | None,
    assignments: Collection[str],
    warn: Warn,
    config: Path | None = None,
    cases: Path | None = None,
    overrides: Sequence[Path] = (),
) -> CourseFiles:
    """Return the paths of the course's files.

    `config`, `cases` and `overrides` are paths that the marker gave. The config and the cases are
    searched for if they were not given. `overrides` are used as well as the usual files of
    decisions.
    """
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
                _require_no_misplaced_cases(home, students)
    return CourseFiles(config, cases or find_cases(config), (*places, *overrides))


def find_config(handed_in: HandedIn | None, assignments: Collection[str], warn: Warn) -> Path:
    """Return the nearest config that a student can't have written, or else the packaged one."""
    for folder, is_the_markers in _folders_to_search(handed_in, assignments):
        for path in (folder / CONFIG_NAME, (folder / CONFIG_NAME).with_suffix(".yml")):
            if path.is_file() and is_the_markers:
                return path
            if path.is_file():
                warn(_ignored_file_warning(path))
    return packaged_course() / CONFIG_NAME


def find_cases(config: Path) -> Path:
    """Return the folder of cases beside `config`, or the packaged cases if it has none."""
    own = config.parent / CASES_NAME
    return own if own.exists() else packaged_course() / CASES_NAME


def decision_places_in(folder: Path) -> list[Path]:
    """Return the paths in `folder` that may hold decisions, whether or not they exist."""
    return [folder / f"{OVERRIDES_NAME}{suffix}" for suffix in (".yaml", ".yml", "")]


def packaged_course() -> Path:
    """Return the packaged course's folder, which is inside a wheel or at the top of a checkout."""
    in_wheel = Path(__file__).resolve().parent / "packaged"
    return in_wheel if in_wheel.is_dir() else in_wheel.parents[2]


def is_packaged(path: Path) -> bool:
    """Return True for the config or the cases that ship with this or another copy of the grader."""
    folder = path.parent
    in_wheel = folder.parts[-3:] == ("grader", "course", "packaged")
    in_checkout = (folder / "grader" / "course").is_dir()
    return path.name in (CONFIG_NAME, CASES_NAME) and (in_wheel or in_checkout)


def _nearest_decisions(
    handed_in: HandedIn | None, assignments: Collection[str], warn: Warn
) -> list[Path]:
    """Return the places to look for decisions when the packaged course is used.

    These are in the folders that were searched for a config, up to the first that has decisions.
    """
    places = []
    for folder, is_the_markers in _folders_to_search(handed_in, assignments):
        present = [path for path in decision_places_in(folder) if path.exists()]
        if is_the_markers:
            places += decision_places_in(folder)
            if present:
                break
        elif present:
            warn(_ignored_file_warning(present[0]))
    return places


def _folders_to_search(
    handed_in: HandedIn | None, assignments: Collection[str]
) -> Iterator[tuple[Path, bool]]:
    """Yield the folders above `handed_in`, nearest first, and then the working directory.

    Each comes with True if it is the marker's, or False if a student may have written its files.
    """
    above = handed_in.path.resolve().parents if handed_in else ()
    for folder in dict.fromkeys([*above, Path.cwd()]):
        is_the_markers = not (handed_in and _may_be_a_students(folder, handed_in, assignments))
        yield folder, is_the_markers


def _may_be_a_students(folder: Path, handed_in: HandedIn, assignments: Collection[str]) -> bool:
    """Return True if `folder` could be a part of what some student handed in."""
    target = handed_in.path.resolve()
    if folder.is_relative_to(target):
        return True
    # The path to mark may be only a part of a student's folder, or one student among many.
    lineage = [target, *target.parents]
    cohort = next((path for path in lineage if path.name == SUBMISSIONS_NAME), None)
    if cohort and folder.is_relative_to(cohort):
        return True
    beside_a_lone_file = target.is_file() and folder == target.parent and not handed_in.is_a_cohort
    in_a_students_place = folder.parent.name in assignments
    return (beside_a_lone_file or in_a_students_place) and not (folder / CASES_NAME).is_dir()


def _ignored_file_warning(path: Path) -> str:
    return (
        f"{path} is not used, because a student may have written it. If it is yours, pass it "
        f"with --{path.stem}."
    )


def _require_no_misplaced_cases(home: Path, students: Collection[Path]) -> None:
    """Raise `SetupError` if there are test cases in or below `home`, other than in `students`.

    This is called when the packaged cases are about to be used, so that they don't silently take
    the place of cases that the marker put in the wrong folder.
    """
    if any(map(home.is_relative_to, students)):
        return
    folders = [home]
    # The search is breadth-first: the loop adds to the list that it is going through.
    for folder in folders:
        _, subfolders, names = next(os.walk(folder), ("", [], []))
        if folder != home and not _FILES_OF_OTHER_PROJECTS.isdisjoint(names):
            continue
        for name in sorted(names):
            if _holds_cases(folder / name):
                raise _misplaced_cases_error(folder / name, home)
        if len(folder.relative_to(home).parts) < _MAX_DEPTH and len(folders) < _MAX_FOLDERS:
            for name in sorted(subfolders):
                if name[0] != "." and name != SUBMISSIONS_NAME and folder / name not in students:
                    folders.append(folder / name)


def _misplaced_cases_error(path: Path, home: Path) -> SetupError:
    top = home / path.relative_to(home).parts[0]
    found = shown_path(top)
    if top.name == CASES_NAME and (home / CONFIG_NAME).is_file():
        return SetupError(
            f"{found} belongs to a course, but this command would use the packaged course "
            f"instead. To use yours, pass --config {shown_path(home / CONFIG_NAME)}."
        )
    return SetupError(
        f"{found} holds test cases, but they are read only from testcases/ beside a "
        f"config.yaml. Put them there, or give --cases {found}."
    )


def _holds_cases(path: Path) -> bool:
    if path.suffix.lower() not in (".yaml", ".yml") or not path.is_file():
        return False
    document = read_yaml(path, Problems())
    if not document or not isinstance(document.value, dict):
        return False
    cases = document.value.get("cases")
    return isinstance(cases, list) and any(isinstance(c, dict) and "name" in c for c in cases)
