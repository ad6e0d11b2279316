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
    overrides: tuple[Path, ...],
    only: str | None,
    sandbox: str,
) -> None:
    """Check one SUBMISSION's packaging, and run it on the public cases.

    Exits with 0 only if all is well.
    """
    from grader.assignments.registry import require_assignment
    from grader.cli import context
    from grader.course.location import HandedIn
    from grader.marking.check import check as check_submission

    require_assignment(assignment)
    course = context.open_course(HandedIn(submission), config, cases, overrides)
    again = ["grader", "check", str(submission)]
    given = {"assignment": assignment, "config": config, "cases": cases}
    for option, value in given.items():
        again += [f"--{option}", str(value)] if value else []
    for path in overrides:
        again += ["--overrides", str(path)]
    is_ready = check_submission(
        submission,
        course,
        lambda: context.open_sandbox(sandbox, course, submission),
        assignment,
        only,
        again,
    )
    sys.exit(0 if is_ready else 1)
