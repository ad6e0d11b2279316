from __future__ import annotations

from typing import TYPE_CHECKING

import click

from grader.cli import options

if TYPE_CHECKING:
    from pathlib import Path


@click.command()
@click.argument("submission_id", metavar="ID")
@options.assignment
@options.results
@click.option("--case", "case_id", metavar="CASE", help="Show all of this case's run instead.")
@click.option("--for-student", is_flag=True, help="Leave out what would give away a hidden case.")
def show(
    submission_id: str,
    assignment: str | None,
    results_folder: Path,
    case_id: str | None,
    for_student: bool,
) -> None:
    """Explain the mark of the submission ID."""
    from grader.reports.console import make_console
    from grader.reports.explanation import print_submission
    from grader.reports.redaction import for_student as redacted
    from grader.reports.results_json import read_one_id

    results = read_one_id(results_folder, submission_id, assignment)
    found = [redacted(result) if for_student else result for result in results.submissions]
    console = make_console()
    if case_id is None:
        for result in found:
            print_submission(console, result)
        return

    from grader.marking.regrade import print_case

    with_it = [r for r in found if any(c.id == case_id for c in (*r.cases, *r.practice))]
    if for_student and not with_it:
        raise click.UsageError("That is not a case that this student may see.")
    for result in with_it or found[:1]:
        print_case(console, results_folder, results, result, case_id)
