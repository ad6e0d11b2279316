from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from grader.cli import options

if TYPE_CHECKING:
    from pathlib import Path


@click.command()
@options.results_only
@options.assignment
@click.option("--out", type=options.NEW_FILE, required=True, help="The zip to upload.")
def feedback(results_folder: Path, assignment: str | None, out: Path) -> None:
    """Zip each student's feedback, for the course system that the download came from.

    Exits with 1 if someone is left out.
    """
    from grader.marking.feedback import pack_feedback
    from grader.reports.console import say
    from grader.util.text import counted

    report = pack_feedback(results_folder, assignment, out)
    say(f"Wrote {counted(report.packed, 'file')} for {report.system} in {out}.")
    say(report.how_to_upload)
    for heading, people in (
        ("Not settled, so given nothing yet", report.waiting),
        (f"Can't be reached through {report.system}", report.unreachable),
    ):
        if people:
            say(f"{heading} ({len(people)}):")
        for who in people:
            say(f"  {who}")
    sys.exit(1 if report.waiting or report.unreachable else 0)
