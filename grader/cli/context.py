"""The course and the sandbox that a command works with, found from its options."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from grader.assignments.registry import ASSIGNMENTS
from grader.course.course import Course
from grader.course.files import CourseFiles
from grader.course.loading import load_course
from grader.course.location import (
    CONFIG_NAME,
    HandedIn,
    find_course,
    packaged_course,
)
from grader.reports.console import say, warn
from grader.runner.pool import LocalPool, Pool, usable_cores
from grader.sandbox.base import Sandbox
from grader.sandbox.choice import choose_sandbox
from grader.util.errors import SetupError
from grader.util.files import shown_path
from grader.util.installation import GRADER, REFERENCE


def open_course(
    handed_in: HandedIn | None,
    config: Path | None,
    cases: Path | None,
    overrides: Sequence[Path] = (),
) -> Course:
    return load_and_announce(find_course(handed_in, ASSIGNMENTS, warn, config, cases, overrides))


def load_and_announce(files: CourseFiles) -> Course:
    course = load_course(files.config, files.cases, files.decisions)
    is_packaged = Path(course.config_file) == packaged_course() / CONFIG_NAME
    say(f"Course:    {shown_path(course.config_file)}{' (the packaged course)' * is_packaged}")
    say(f"Cases:     {shown_path(course.cases_path)}")
    if files.decisions:
        say(f"Overrides: {', '.join(map(shown_path, files.decisions))}")
    return course


def private_paths(course: Course, *others: Path) -> list[Path]:
    """Everything that holds answers or other students' work."""
    return [
        GRADER,
        REFERENCE,
        packaged_course(),
        Path(course.config_file),
        Path(course.cases_path),
        *others,
    ]


def open_sandbox(name: str, course: Course, *private: Path) -> Sandbox:
    sandbox = choose_sandbox(name, course.base_image, private_paths(course, *private), warn)
    say(f"Sandbox:   {sandbox.name}")
    return sandbox


@contextlib.contextmanager
def extra(name: str) -> Iterator[None]:
    """Goes around the imports that need an optional part of the package."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise SetupError(
            f"This needs the extra `{name}`. From grader's folder: pip install '.[{name}]'"
        ) from error


@contextlib.contextmanager
def open_pool(
    sandbox: Sandbox, course: Course, jobs: int | None, scheduler: str | None
) -> Iterator[Pool]:
    if not scheduler:
        yield LocalPool(sandbox, jobs or usable_cores())
        return
    with extra("cluster"):
        from grader.runner.cluster.connection import connect
        from grader.runner.cluster.pool import ClusterPool
    with contextlib.closing(connect(scheduler)) as client:
        say(f"Cluster:   {scheduler}")
        yield ClusterPool(client, sandbox, course.base_image, jobs, warn)
