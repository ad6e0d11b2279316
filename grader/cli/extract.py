from __future__ import annotations

from typing import TYPE_CHECKING

import click

from grader.cli import options

if TYPE_CHECKING:
    from pathlib import Path


@click.command()
@click.argument("submission_id", metavar="ID")
@click.option("--out", type=options.FOLDER, required=True, help="A new or empty folder.")
@options.assignment
@options.results_only
@click.option("--as-handed-in", is_flag=True, help="Before any renaming, conversion or repair.")
def extract(
    submission_id: str, out: Path, assignment: str | None, results_folder: Path, as_handed_in: bool
) -> None:
    """Write out the files of the submission ID that were marked, with its documents."""
    from grader.marking.regrade import extract as extract_files
    from grader.reports.console import say
    from grader.reports.results_json import read_one_id
    from grader.util.text import counted

    result, *others = read_one_id(results_folder, submission_id, assignment).submissions
    if others:
        raise click.UsageError("That id has several assignments. Choose one with --assignment.")
    count = extract_files(results_folder, result, out, as_handed_in=as_handed_in)
    say(f"Wrote {counted(count, 'file')} to {out}.")
