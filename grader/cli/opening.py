"""The course and the sandbox that a command works with, found from its options."""

from pathlib import Path

import grader
import reference
from grader.assignments.registry import ASSIGNMENTS
from grader.course.course import Course
from grader.course.loading import load_course
from grader.course.location import (
    CONFIG_NAME,
    HandedIn,
    find_config,
    find_overrides,
    packaged_course,
)
from grader.course.problems import shown_path
from grader.course.times_file import with_times
from grader.errors import SetupError
from grader.intake.cohort import read_cohort
from grader.intake.layout import find_uploads
from grader.intake.submission import Submission
from grader.reports.console import say, warn
from grader.sandbox.base import Sandbox
from grader.sandbox.choice import choose_sandbox
from grader.text import close_match, listed


def open_course(
    handed_in: HandedIn | None,
    config: Path | None,
    cases: Path | None,
    overrides: Path | None = None,
) -> Course:
    config = config or find_config(handed_in, ASSIGNMENTS, warn)
    overrides = overrides or find_overrides(config.resolve(), handed_in, ASSIGNMENTS, warn)
    course = load_course(config, cases, overrides)
    is_packaged = Path(course.config_file) == packaged_course() / CONFIG_NAME
    say(f"Course:    {shown_path(course.config_file)}{' (the packaged course)' * is_packaged}")
    say(f"Cases:     {shown_path(course.cases_path)}")
    if overrides:
        say(f"Overrides: {shown_path(overrides)}")
    return course


def open_cohort(
    root: Path, course: Course, assignment: str | None, times: Path | None, out: Path
) -> tuple[list[Submission], list[str]]:
    """The submissions, and the files that belong to nobody."""
    markers_own = [out, Path(course.cases_path), *filter(None, [times])]
    layout = find_uploads(root, course.exercises, assignment, markers_own)
    if not layout.uploads:
        raise SetupError(f"There are no submissions in {root}.")
    if layout.systems:
        say(f"Download:  {', '.join(sorted(layout.systems))}")
    cohort = read_cohort(layout.uploads, course.reader, course.in_use, course.is_before_the_cut_off)
    cohort = with_cases(course, cohort)
    _require_owners(course, cohort)
    return _timed(cohort, course, times) if times else cohort, layout.strays


def _timed(cohort: list[Submission], course: Course, times: Path) -> list[Submission]:
    assignments = {submission.assignment for submission in cohort if submission.assignment}
    if len(assignments) != 1:
        raise SetupError("A file of times is for one assignment. Say which with --assignment.")
    if not (deadline := course.exercises[assignment := assignments.pop()].deadline):
        raise SetupError(f"--times needs a deadline for {assignment} in config.yaml.")
    cohort, unmatched = with_times(cohort, times, deadline)
    if unmatched:
        warn(f"{times} has times for ids that match no submission: {listed(unmatched, most=20)}.")
    return cohort


def _require_owners(course: Course, submissions: list[Submission]) -> None:
    """An override that matches nobody would be lost in silence."""
    ids: dict[str | None, list[str]] = {}
    for submission in submissions:
        ids.setdefault(submission.assignment, []).append(submission.id)
    strays = [
        f"{override.place}: nobody has the id {id} in {assignment}."
        + close_match(id, ids[assignment])
        for (assignment, id), override in course.overrides.items()
        if assignment in ids and id not in ids[assignment]
    ]
    if strays:
        raise SetupError("\n".join(strays))


def with_cases(course: Course, submissions: list[Submission]) -> list[Submission]:
    """Leaves out, and says so, the submissions for an assignment that has no cases."""
    kept = [s for s in submissions if s.assignment in (None, *course.in_use)]
    for name in sorted({s.assignment or "" for s in submissions} - {"", *course.in_use}):
        message = f"There are no cases to run for {name} in {shown_path(course.cases_path)}"
        if not kept:
            raise SetupError(f"{message}.")
        warn(f"{message}, so its submissions are left out.")
    return kept


def private_paths(course: Course, *others: Path) -> list[Path]:
    """Everything that holds answers or other students' work."""
    packages = [Path(package.__path__[0]) for package in (grader, reference)]
    return [
        *packages,
        packaged_course(),
        Path(course.config_file),
        Path(course.cases_path),
        *others,
    ]


def open_sandbox(name: str, course: Course, *private: Path) -> Sandbox:
    sandbox = choose_sandbox(name, course.base_image, private_paths(course, *private), warn)
    say(f"Sandbox:   {sandbox.name}")
    return sandbox
