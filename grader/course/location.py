"""Finds the course that applies, and never takes it from what a student handed in."""

from collections.abc import Callable, Collection
from pathlib import Path

from grader.intake.cohort import SUBMISSIONS_NAME

CONFIG_NAME = "config.yaml"
CASES_NAME = "testcases"


def packaged_course() -> Path:
    """The folder of the course that ships: inside a wheel, or at the top of a checkout."""
    in_wheel = Path(__file__).resolve().parent / "packaged"
    return in_wheel if in_wheel.is_dir() else in_wheel.parents[2]


def find_config(
    handed_in: Path | None, assignments: Collection[str], warn: Callable[[str], None]
) -> Path:
    """The nearest config.yaml above `handed_in`, else the working directory's, else ours."""
    target = handed_in.resolve() if handed_in else None
    for folder in dict.fromkeys([*(target.parents if target else ()), Path.cwd()]):
        config = folder / CONFIG_NAME
        if not config.exists():
            config = config.with_suffix(".yml")
        if config.is_file():
            if not _may_be_a_students(folder, target, assignments):
                return config
            warn(f"{config} is not used, as a student may have written it. --config can name it.")
    return packaged_course() / CONFIG_NAME


def find_cases(config: Path) -> Path:
    """A course with no folder of cases uses the packaged ones."""
    own = config.parent / CASES_NAME
    return own if own.exists() else packaged_course() / CASES_NAME


def _may_be_a_students(folder: Path, target: Path | None, assignments: Collection[str]) -> bool:
    if target is None:
        return False
    if folder.is_relative_to(target):
        return True
    # What is named may be one part of a student's folder, or one student among many.
    lineage = [target, *target.parents]
    cohort = next((path for path in lineage if path.name == SUBMISSIONS_NAME), None)
    if cohort and folder.is_relative_to(cohort):
        return True
    beside_a_lone_file = target.is_file() and folder == target.parent
    in_a_students_place = folder.parent.name in assignments
    return (beside_a_lone_file or in_a_students_place) and not (folder / CASES_NAME).is_dir()
