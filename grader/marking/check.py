"""Checks one submission's packaging and runs it on the public cases."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from rich.console import Console

from grader.course.course import Course
from grader.course.overrides import Override
from grader.intake.cohort import read_one
from grader.intake.submission import RULE_VIOLATIONS, Submission
from grader.marking.single import mark_with_recipe
from grader.model.findings import Verdict
from grader.model.results import Status, SubmissionResult
from grader.reports.console import make_console, plain
from grader.reports.explanation import print_inputs, print_submission
from grader.reports.progress import ProgressDisplay
from grader.runner.job import Planner
from grader.runner.pool import Pool
from grader.util.errors import GraderError, SetupError
from grader.util.text import counted, listed


def check(
    path: Path,
    course: Course,
    open_pool: Callable[[], Pool],
    assignment: str | None,
    only: str | None,
    command: Sequence[str],
    with_keys: Callable[[Course, list[str]], Course] = lambda course, assignments: course,
) -> bool:
    """Returns whether all is well.

    `command` is what makes this check again. `with_keys` adds any keys that the course lacks.
    """
    console = make_console()
    submission = read_one(path, course.reader, assignment, course.in_use)
    course = public_part(course)
    if course.overrides and submission.owner not in course.overrides:
        message = f"No recipe or repair has this submission's id, {submission.id}."
        console.print(plain(message, "yellow"))
    if submission.assignment:
        course = _narrowed(course, submission.assignment, only)
        course = with_keys(course, [submission.assignment] if submission.program else [])
    pool = open_pool()
    with ProgressDisplay(make_console(stderr=True)) as progress:
        result, course = mark_with_recipe(submission, course, pool, progress)
    if {case.verdict for case in result.cases} == {Verdict.ERROR}:
        raise GraderError(result.cases[0].cause.message)

    if only and submission.program:
        _print_commands(console, submission, course)
    console.print()
    print_submission(
        console, result, None if only else lambda id: shlex.join([*command, "--only", id])
    )
    console.print()
    if found := _shortcomings(result):
        console.print(plain(f"Not ready: {', and '.join(found)}.", "bold red"))
    else:
        console.print(plain("All is well.", "bold green"))
    return not found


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
    chosen = [
        c for c in exercise.cases if not only or only.lower() in (c.name.lower(), c.id.lower())
    ]
    if not chosen:
        names = listed(list(dict.fromkeys(case.name for case in exercise.cases)), most=30)
        raise SetupError(f"There is no public case {only}. The cases are {names}.")
    return replace(course, exercises={assignment: replace(exercise, cases=tuple(chosen))})


def _shortcomings(result: SubmissionResult) -> list[str]:
    found = []
    if result.status is Status.INVALID or not result.cases:
        found.append("it can't be marked")
    if breaches := [finding.code for finding in result.findings if finding.code in RULE_VIOLATIONS]:
        found.append(f"it breaks the packaging rules ({', '.join(breaches)})")
    if failed := sum(case.verdict is not Verdict.PASS for case in result.cases):
        found.append(f"{counted(failed, 'case')} did not pass")
    return found


def _print_commands(console: Console, submission: Submission, course: Course) -> None:
    """Each case's input and command, so that the student can run it by hand."""
    shown = None
    commands = Planner(course).plan(submission).commands
    for case in course.exercise_for(submission).cases:
        if case.id not in commands:
            continue
        if case.input_texts != shown:
            shown = case.input_texts
            print_inputs(console, case)
        console.print(plain(f"$ {shlex.join(commands[case.id].argv)}"))
