"""Lays out a new course with the packaged assignments, and hidden cases of its own."""

import shutil
from pathlib import Path

from grader.authoring.generate import generate
from grader.course.files import CASES_NAME, CONFIG_NAME, SUBMISSIONS_NAME, CourseFiles
from grader.course.location import packaged_course
from grader.course.trust import trust
from grader.marking.context import Context
from grader.util.errors import SetupError
from grader.util.files import save


def start_course(folder: Path, seed: int, only: str | None = None) -> None:
    require_no_course(folder)
    packaged = packaged_course()
    context = Context(CourseFiles(packaged / CONFIG_NAME, packaged / CASES_NAME), quiet=True)
    if only and only not in context.course.assignments:
        names = ", ".join(context.course.assignments)
        raise SetupError(f"{only} is not packaged, as are {names}. Give its --reference.")
    hidden = {}
    for name, assignment in context.course.assignments.items():
        if only in (None, name):
            can_draw = assignment.authoring.draw
            hidden[name] = generate(context, name, seed, None, hidden=True) if can_draw else None
    try:
        for name, generated in hidden.items():
            (folder / SUBMISSIONS_NAME / name).mkdir(parents=True, exist_ok=True)
            cases = folder / CASES_NAME / name
            cases.mkdir(parents=True)
            if (public := packaged / CASES_NAME / name / "public.yaml").exists():
                shutil.copyfile(public, cases / public.name)
            if generated:
                save(cases / "hidden.yaml", generated.text.encode())
        shutil.copyfile(packaged / CONFIG_NAME, folder / CONFIG_NAME)
    except OSError as error:
        raise SetupError(f"{folder} can't be written: {error.strerror}.") from error
    trust(folder / CONFIG_NAME)


def require_no_course(folder: Path) -> None:
    for name in (CONFIG_NAME, "config.yml", CASES_NAME):
        if (folder / name).exists():
            raise SetupError(f"{folder / name} is there already, so nothing was changed.")
