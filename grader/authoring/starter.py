"""Lays out a new course, with the packaged public cases and hidden ones of its own."""

import shutil
from pathlib import Path

from grader.assignments.registry import ASSIGNMENTS
from grader.authoring.generate import generate
from grader.course.files import SUBMISSIONS_NAME
from grader.course.loading import load_course
from grader.course.location import CASES_NAME, CONFIG_NAME, packaged_course
from grader.util.errors import SetupError
from grader.util.files import save


def start_course(folder: Path, seed: int) -> None:
    for name in (CONFIG_NAME, CASES_NAME):
        if (folder / name).exists():
            raise SetupError(f"{folder / name} is there already, so nothing was changed.")
    packaged = packaged_course()
    exercises = load_course(packaged / CONFIG_NAME).exercises
    hidden = {
        name: generate(
            assignment, exercises[name], seed, assignment.authoring.usual_runs, hidden=True
        )
        for name, assignment in ASSIGNMENTS.items()
    }
    try:
        for name, generated in hidden.items():
            (folder / SUBMISSIONS_NAME / name).mkdir(parents=True, exist_ok=True)
            cases = folder / CASES_NAME / name
            cases.mkdir(parents=True)
            shutil.copyfile(packaged / CASES_NAME / name / "public.yaml", cases / "public.yaml")
            save(cases / "hidden.yaml", generated.text.encode())
        shutil.copyfile(packaged / CONFIG_NAME, folder / CONFIG_NAME)
    except OSError as error:
        raise SetupError(f"{folder} can't be written: {error.strerror}.") from error
