"""Lays out a new course."""

import shutil
from pathlib import Path

from grader.assignments.registry import ASSIGNMENTS
from grader.course.location import CASES_NAME, CONFIG_NAME, packaged_course
from grader.errors import SetupError
from grader.intake.cohort import SUBMISSIONS_NAME


def start_course(folder: Path) -> None:
    for name in (CONFIG_NAME, CASES_NAME):
        if (folder / name).exists():
            raise SetupError(f"{folder / name} is there already, so nothing was changed.")
    try:
        for assignment in ASSIGNMENTS:
            (folder / SUBMISSIONS_NAME / assignment).mkdir(parents=True, exist_ok=True)
        shutil.copyfile(packaged_course() / CONFIG_NAME, folder / CONFIG_NAME)
        shutil.copytree(
            packaged_course() / CASES_NAME, folder / CASES_NAME, copy_function=shutil.copyfile
        )
    except OSError as error:
        raise SetupError(f"{folder} can't be written: {error.strerror}.") from error
