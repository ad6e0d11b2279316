from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from grader.cli import options
from grader.util.errors import SetupError

if TYPE_CHECKING:
    from pathlib import Path


@click.command()
@click.argument("file", type=options.FILE)
@click.option(
    "--results",
    "results_folder",
    type=options.FOLDER,
    default="results",
    show_default=True,
    help="The folder that `grader run` wrote.",
)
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
def gradebook(
    file: Path,
    results_folder: Path,
    assignment: str | None,
    column: str | None,
    out: Path,
    groups: Path | None,
    points: float | None,
    id_column: str | None,
) -> None:
    """Fill one column of FILE: a Canvas, Moodle or Blackboard gradebook, or a plain roster.

    Exits with 1 if some mark could not be entered.
    """
    from fractions import Fraction

    from grader.lms.gradebook.column import find_column, roster_of
    from grader.lms.gradebook.filling import Remark, fill
    from grader.lms.gradebook.groups_file import read_groups
    from grader.lms.gradebook.titles import bare_title
    from grader.lms.ids import ID_TITLES
    from grader.lms.sheet import read_sheet, title_key
    from grader.marking.continuity import require_current
    from grader.marking.history import read_history
    from grader.reports.console import say
    from grader.reports.own_files import OwnFiles
    from grader.reports.results_json import FILE_NAME, read_results
    from grader.util.numbers import rounded
    from grader.util.text import counted

    stored = read_results(results_folder)
    every = stored.submissions
    names = stored.assignments
    if not (assignment in names or (assignment is None and len(names) == 1)):
        raise SetupError(
            f"Choose with --assignment. {results_folder} has results for: {', '.join(names)}."
        )
    assignment = assignment or names[0]
    written_at = (results_folder / FILE_NAME).stat().st_mtime
    require_current(assignment, stored, read_history(results_folder), results_folder, written_at)
    # An upload that could not be placed may be for this assignment, so it is never passed over.
    results = [result for result in every if result.assignment == assignment]
    ids = {result.id for result in results}
    results += [result for result in every if not result.assignment and result.id not in ids]

    known = {*ID_TITLES, *(title_key(title) for title in (column, id_column) if title)}
    sheet = read_sheet(
        file,
        lambda titles: sum(title in known or bare_title(title) in known for title in titles),
        "a column of ids. Name that column with --id-column",
    )
    width = len(sheet.header.raw)
    target = find_column(sheet, column, assignment, Fraction(str(points)) if points else None)
    roster = roster_of(sheet, target, id_column, stored.download_of(assignment))
    filling = fill(roster, target, results, read_groups(groups) if groups else {})
    OwnFiles(results_folder).export(out, bytes(sheet))

    if target.index == width:
        say(f"No column was titled {sheet.header[width]}, so one was added.")
    most = rounded(target.points_in(roster.rows[0]) or results[0].max_score)
    marks = f"{counted(filling.filled, 'mark')} out of {most}"
    say(f"Wrote {marks} under {sheet.header[target.index]} in {out}.")
    for remark in (remark for remark in Remark if remark in filling.remarks):
        say(f"{remark.heading} ({len(filling.remarks[remark])}):")
        for who in filling.remarks[remark]:
            say(f"  {who}")
    sys.exit(1 if any(remark.is_unfinished for remark in filling.remarks) else 0)
