"""Checks one submission's packaging and runs it on the public cases."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from rich.console import Console

from grader.course.course import Course
from grader.course.overrides import Override
from grader.intake.cohort import read_one
from grader.intake.submission import Submission
from grader.languages.language import Language
from grader.marking.checker.ending import conclude, write_reports
from grader.marking.checker.patience import Patience
from grader.marking.checker.signals import interrupted_by_signals
from grader.marking.checker.transcript import print_transcripts
from grader.marking.checker.unfinished import (
    is_unfinished,
    print_result,
    with_unfinished,
    without_guesses,
)
from grader.marking.checker.watching import WatchedPool
from grader.marking.single import mark_with_recipe
from grader.model.findings import Finding, Verdict
from grader.model.results import Results, SubmissionResult
from grader.reports.console import ProgressDisplay, make_console, plain
from grader.runner.pool import Pool
from grader.util.errors import GraderError, SandboxError, SetupError
from grader.util.text import listed


@dataclass(frozen=True)
class Request:
    """What the user asked for."""

    path: Path
    command: Sequence[str]
    """What makes this check again."""
    assignment: str | None = None
    only: str | None = None
    wait: bool = False
    json_file: Path | None = None
    junit_file: Path | None = None


class Fitted(NamedTuple):
    """A language on this machine, made as much like the course's as it can be."""

    language: Language
    notes: tuple[str, ...] = ()
    caveats: tuple[str, ...] = ()
    """Why a program that passes here may still fail in marking."""


def check(
    request: Request,
    course: Course,
    open_pool: Callable[[], Pool],
    with_keys: Callable[[Course, list[str]], Course] = lambda course, assignments: course,
    fit: Callable[[Language, str], Fitted] | None = None,
) -> bool:
    """Returns whether all is well.

    `with_keys` adds any keys that the course lacks. `fit` is given this machine's version.
    """
    console = make_console()
    submission = read_one(request.path, course.reader, request.assignment, course.in_use)
    course = public_part(course)
    if course.overrides and submission.owner not in course.overrides:
        message = f"No recipe or repair has this submission's id, {submission.id}."
        console.print(plain(message, "yellow"))
    caveats: tuple[str, ...] = ()
    with interrupted_by_signals():
        if submission.assignment:
            course = with_keys(course, [submission.assignment] if submission.program else [])
            course = _narrowed(course, submission.assignment, request.only)
        pool = open_pool()
        if fit:
            submission, caveats = _fitted(console, submission, pool, fit)
        result = _mark(console, request, submission, course, pool)

    result = replace(
        result, findings=(*result.findings, *(Finding("own-toolchain", text) for text in caveats))
    )
    results = Results(course.config_file, course.cases_path, pool.sandbox_name, {}, (result,))
    write_reports(results, request.json_file, request.junit_file)
    if result.cases and all(
        c.verdict is Verdict.ERROR and not is_unfinished(c) for c in result.cases
    ):
        raise GraderError(result.cases[0].cause.message)
    console.print()
    command = request.command
    print_result(
        console, result, None if request.only else lambda id: shlex.join([*command, "--only", id])
    )
    console.print()
    return conclude(console, result, is_sure=not caveats, is_whole=not request.only)


def public_part(course: Course) -> Course:
    """A check is about the program alone, so deadlines and the marker's scores go too."""
    exercises = {}
    for name, exercise in course.exercises.items():
        cases = tuple(case for case in exercise.cases if not case.hidden)
        used = {case.group for case in cases}
        groups = {group: text for group, text in exercise.groups.items() if group in used}
        exercises[name] = replace(exercise, cases=cases, groups=groups, deadline=None, items={})
    overrides = {}
    for owner, override in course.overrides.items():
        if override.recipe or override.repair:
            overrides[owner] = Override(override.place, override.recipe, override.repair)
    return replace(course, exercises=exercises, overrides=overrides)


def _narrowed(course: Course, assignment: str, only: str | None) -> Course:
    exercise = course.exercises[assignment]
    if not exercise.cases:
        raise SetupError(f"There are no public cases for {assignment}.")
    if only:
        chosen = []
        for case in exercise.shown_cases.values():
            if only.lower() in (case.name.lower(), case.id.lower()):
                # With no points on offer, a pass would look like a program that earns nothing.
                chosen.append(replace(case, points=case.points or Fraction(1)))
        if not chosen:
            names = listed(list(dict.fromkeys(case.name for case in exercise.cases)), most=30)
            raise SetupError(f"There is no case {only} to show. The public ones are {names}.")
        ids = {case.id for case in chosen}
        practice = tuple(case for case in exercise.practice if case.id not in ids)
        exercise = replace(exercise, cases=tuple(chosen), practice=practice)
    return replace(course, exercises={assignment: exercise})


def _fitted(
    console: Console, submission: Submission, pool: Pool, fit: Callable[[Language, str], Fitted]
) -> tuple[Submission, tuple[str, ...]]:
    """The submission in its fitted language, and the caveats."""
    if not (program := submission.program):
        return submission, ()
    try:
        version = pool.toolchain(program.language, ProgressDisplay(console), None).version
    except SandboxError:
        # Marking it will say what is missing.
        return submission, ()
    fitted = fit(program.language, version)
    for note in fitted.notes:
        console.print(plain(note))
    return replace(submission, program=replace(program, language=fitted.language)), fitted.caveats


def _mark(
    console: Console, request: Request, submission: Submission, course: Course, pool: Pool
) -> SubmissionResult:
    patience = None
    if submission.program and not request.wait:
        exercise = course.exercise_for(submission)
        limit = exercise.limits.cpu_seconds * submission.program.language.time_factor
        patience = Patience(limit, starts_with_small_cases=bool(exercise.calibration))
    with ProgressDisplay(make_console(stderr=True)) as progress:

        def report(line: str) -> None:
            progress.print_above(console, line)

        watched = WatchedPool(pool, submission, patience, report, keeps_runs=bool(request.only))
        result, course = mark_with_recipe(submission, course, pool, progress, watched.serving)
    if request.only and submission.program:
        print_transcripts(console, submission, course, watched.runs)
    if patience and patience.has_refused:
        result = without_guesses(result, watched.timeouts)
    return with_unfinished(result, watched.still_running)
