"""Lays out a new course with the packaged assignments, and hidden cases of its own."""

import contextlib
import shutil
import signal
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from grader.authoring.generate import Generated, generate
from grader.course.files import CASES_NAME, CONFIG_NAME, SUBMISSIONS_NAME, CourseFiles
from grader.course.loading import load_assignments
from grader.course.location import packaged_course
from grader.course.trust import trust
from grader.marking.context import Context
from grader.runner.pool import usable_cores
from grader.util.errors import SetupError
from grader.util.files import save


def start_course(folder: Path, seed: int, only: str | None = None) -> None:
    require_no_course(folder)
    packaged = packaged_course()
    assignments = load_assignments(packaged / CONFIG_NAME)
    if only and only not in assignments:
        names = ", ".join(assignments)
        raise SetupError(f"{only} is not packaged, as are {names}. Give its --reference.")
    chosen = [only] if only else list(assignments)
    hidden = dict(zip(chosen, _generate_all(chosen, seed), strict=True))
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


def _generate_all(names: list[str], seed: int) -> list[Generated | None]:
    """Each assignment gets a core of its own, if there are several."""
    work = partial(_hidden_cases, seed)
    if (workers := min(len(names), usable_cores())) > 1:
        # Some systems lack the semaphores that a pool needs.
        with contextlib.suppress(OSError, NotImplementedError):
            # Ctrl-C ends a worker at once, and is reported by this process alone.
            on_interrupt = (signal.SIGINT, signal.SIG_DFL)
            with ProcessPoolExecutor(workers, None, signal.signal, on_interrupt) as pool:
                return list(pool.map(work, names))
    return list(map(work, names))


def _hidden_cases(seed: int, name: str) -> Generated | None:
    files = CourseFiles(packaged_course() / CONFIG_NAME, packaged_course() / CASES_NAME)
    context = Context(files, quiet=True, inputs_only=True)
    if not context.course.assignments[name].authoring.draw:
        return None
    return generate(context, name, seed, None, hidden=True)


def require_no_course(folder: Path) -> None:
    for name in (CONFIG_NAME, "config.yml", CASES_NAME):
        if (folder / name).exists():
            raise SetupError(f"{folder / name} is there already, so nothing was changed.")
