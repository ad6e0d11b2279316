from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from grader.cli import options

if TYPE_CHECKING:
    from pathlib import Path


@click.command()
@click.argument("submission", type=options.EXISTING)
@options.assignment
@options.config
@options.cases
@options.overrides
@click.option("--only", metavar="CASE", help="Run one case, given as NAME or NAME/STRATEGY.")
@options.sandbox
def check(
    submission: Path,
    assignment: str | None,
    config: Path | None,
    cases: Path | None,
    overrides: Path | None,
    only: str | None,
    sandbox: str,
) -> None:
    """Check one SUBMISSION's packaging, and run it on the public cases.

    Exits with 0 only if all is well.
    """
    from grader.assignments.registry import require_assignment
    from grader.cli import opening
    from grader.intake.cohort import lone_upload, read_cohort
    from grader.marking.pool import LocalPool, usable_cores
    from grader.marking.precheck import mark_alone, public_part
    from grader.reports import terminal
    from grader.reports.precheck import print_check, print_commands
    from grader.reports.progress import ProgressDisplay

    require_assignment(assignment)
    whole = opening.open_course(submission, config, cases, overrides)
    upload = lone_upload(submission, whole.exercises, assignment)
    cohort = read_cohort([upload], opening.reader_for(whole), whole.in_use)
    course = public_part(whole, cohort[0].assignment, only)
    cohort = opening.with_cases(course, cohort)
    if course.overrides and cohort[0].owner not in course.overrides:
        opening.warn(f"No override has this submission's id, {cohort[0].id}.")
    chosen = opening.open_sandbox(sandbox, course, submission)
    with ProgressDisplay(terminal.make_console(stderr=True)) as progress:
        result = mark_alone(cohort[0], course, LocalPool(chosen, usable_cores()), progress)

    console = terminal.make_console()
    if only:
        print_commands(console, cohort[0], course)
    again = ["grader", "check", str(submission)]
    given = {"assignment": assignment, "config": config, "cases": cases, "overrides": overrides}
    for option, value in given.items():
        again += [f"--{option}", str(value)] if value else []
    sys.exit(0 if print_check(console, result, None if only else again) else 1)
