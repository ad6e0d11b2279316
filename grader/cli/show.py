from __future__ import annotations

from typing import TYPE_CHECKING

import click

from grader.cli import options
from grader.util.errors import SetupError

if TYPE_CHECKING:
    from pathlib import Path


@click.command()
@click.argument("submission_id", metavar="ID")
@options.assignment
@options.results
@click.option("--for-student", is_flag=True, help="Leave out what would give away a hidden case.")
def show(
    submission_id: str, assignment: str | None, results_folder: Path, for_student: bool
) -> None:
    """Explain the mark of the submission ID."""
    from grader.reports.console import make_console
    from grader.reports.explanation import print_submission
    from grader.reports.redaction import for_student as redacted
    from grader.reports.results_json import read_results
    from grader.util.text import close_match, printable

    every = [
        result
        for result in read_results(results_folder).submissions
        if assignment in (None, result.assignment)
    ]
    found = [result for result in every if result.id == printable(submission_id)]
    if not found:
        hint = close_match(submission_id, [result.id for result in every])
        raise SetupError(f"There is no result for {submission_id} in {results_folder}.{hint}")
    console = make_console()
    for result in found:
        print_submission(console, redacted(result) if for_student else result)
