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
@click.option("--only", metavar="CASE", help="Run NAME or NAME/GROUP, and show all its output.")
@click.option("--wait", is_flag=True, help="Give a program that hangs its whole time limits.")
@click.option("--json", "json_file", type=options.NEW_FILE, help="Write the result as JSON.")
@click.option("--junit", "junit_file", type=options.NEW_FILE, help="Write the result as JUnit XML.")
@options.sandbox
def check(
    submission: Path,
    assignment: str | None,
    config: Path | None,
    cases: Path | None,
    overrides: tuple[Path, ...],
    only: str | None,
    wait: bool,
    json_file: Path | None,
    junit_file: Path | None,
    sandbox: str,
) -> None:
    """Check one SUBMISSION's packaging, and run it on the public cases.

    Exits with 0 only if all is well.
    """
    from grader.cli.context import find_files, open_context
    from grader.course.location import HandedIn
    from grader.marking.check import Request
    from grader.marking.check import check as check_submission

    files = find_files(HandedIn(submission), config, cases, overrides)
    context = open_context(files, assignment, sandbox, [submission])
    again = ["grader", "check", str(submission)]
    given = {"assignment": assignment, "config": config, "cases": cases}
    for option, value in given.items():
        again += [f"--{option}", str(value)] if value else []
    for path in overrides:
        again += ["--overrides", str(path)]
    request = Request(submission, again, assignment, only, wait, json_file, junit_file)
    is_ready = check_submission(
        request, context.course, lambda: context.pool, context.ready_to_mark
    )
    sys.exit(0 if is_ready else 1)
