from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from grader.cli import options

if TYPE_CHECKING:
    from pathlib import Path


@click.command()
@click.argument("file", type=options.FILE)
@options.results_only
@options.assignment
@click.option("--column", metavar="NAME", help="The column's title, with or without its id.")
@click.option("--out", type=options.NEW_FILE, required=True, help="The file to import.")
@click.option("--groups", type=options.FILE, help="A CSV of group,member.")
@click.option(
    "--points",
    type=click.FloatRange(0, 1e6, min_open=True),
    help="What the column is out of.  [default: as the file says]",
)
@click.option(
    "--id-column", metavar="NAME", help="The column of ids.  [default: the one that matches best]"
)
@click.option(
    "--sheet", metavar="NAME", help="The sheet of a workbook.  [default: the one that fits]"
)
@options.lms
def gradebook(
    file: Path,
    results_folder: Path,
    assignment: str | None,
    column: str | None,
    out: Path,
    groups: Path | None,
    points: float | None,
    id_column: str | None,
    sheet: str | None,
    lms: str | None,
) -> None:
    """Fill one column of FILE: a course system's gradebook, or a roster in CSV or .xlsx.

    Exits with 1 if some mark could not be entered.
    """
    from fractions import Fraction

    from grader.lms.gradebook.filling import Remark
    from grader.marking.gradebook import GradebookOptions, fill_gradebook
    from grader.reports.console import say, warn
    from grader.util.numbers import rounded
    from grader.util.text import counted, printable

    filled = fill_gradebook(
        GradebookOptions(
            file=file,
            results_folder=results_folder,
            out=out,
            assignment=assignment,
            column=column,
            id_column=id_column,
            groups=groups,
            sheet=sheet,
            lms=lms,
            points=Fraction(str(points)) if points else None,
        )
    )
    filling = filled.filling
    if filled.is_a_new_column:
        say(f"No column was titled {filled.column_title}, so one was added.")
    marks = f"{counted(filling.filled, 'mark')} out of {rounded(filled.points)}"
    say(f"Wrote {marks} under {filled.column_title} in {out}.")
    for remark in (remark for remark in Remark if remark in filling.remarks):
        say(f"{remark.heading} ({len(filling.remarks[remark])}):")
        click.echo("\n".join(f"  {printable(who)}" for who in filling.remarks[remark]))
    for warning in filled.warnings:
        warn(warning)
    sys.exit(1 if any(remark.is_unfinished for remark in filling.remarks) else 0)
