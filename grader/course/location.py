"""Finds the course that applies, and never takes it from what a student handed in."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path

from grader.intake.layout import SUBMISSIONS_NAME

CONFIG_NAME = "config.yaml"
CASES_NAME = "testcases"
OVERRIDES_NAME = "overrides.yaml"


def packaged_course() -> Path:
    """The folder of the course that ships: inside a wheel, or at the top of a checkout."""
    in_wheel = Path(__file__).resolve().parent / "packaged"
    return in_wheel if in_wheel.is_dir() else in_wheel.parents[2]


@dataclass(frozen=True)
class HandedIn:
    """What a command was asked to mark."""

    path: Path
    is_a_cohort: bool = False


Warn = Callable[[str], None]


def find_config(handed_in: HandedIn | None, assignments: Collection[str], warn: Warn) -> Path:
    found = _nearest(CONFIG_NAME, handed_in, assignments, warn)
    return found or packaged_course() / CONFIG_NAME


def find_overrides(
    config: Path, handed_in: HandedIn | None, assignments: Collection[str], warn: Warn
) -> Path | None:
    """Beside a course's own config.yaml. With the packaged course, where that would have been."""
    if config == packaged_course() / CONFIG_NAME:
        return _nearest(OVERRIDES_NAME, handed_in, assignments, warn)
    return _spelt_either_way(config.with_name(OVERRIDES_NAME))


def _nearest(
    name: str, handed_in: HandedIn | None, assignments: Collection[str], warn: Warn
) -> Path | None:
    """The nearest file of this name above `handed_in`, else the working directory's."""
    above = handed_in.path.resolve().parents if handed_in else ()
    for folder in dict.fromkeys([*above, Path.cwd()]):
        if path := _spelt_either_way(folder / name):
            if not (handed_in and _may_be_a_students(folder, handed_in, assignments)):
                return path
            option = f"--{path.stem}"
            warn(f"{path} is not used, as a student may have written it. {option} can name it.")
    return None


def _spelt_either_way(path: Path) -> Path | None:
    return next((path for path in (path, path.with_suffix(".yml")) if path.is_file()), None)


def find_cases(config: Path) -> Path:
    """A course with no folder of cases uses the packaged ones."""
    own = config.parent / CASES_NAME
    return own if own.exists() else packaged_course() / CASES_NAME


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
