from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from grader.cli import options

if TYPE_CHECKING:
    from pathlib import Path


@click.command()
@click.argument("submissions", type=options.EXISTING)
@options.assignment
@options.config
@options.cases
@options.overrides
@click.option("--times", type=options.FILE, help="A sheet of when each id was handed in.")
@options.lms
@click.option(
    "--out", type=options.FOLDER, default="results", show_default=True, help="Where results go."
)
@click.option(
    "--jobs", type=click.IntRange(min=1), help="Programs to run at once.  [default: one per core]"
)
@click.option("--fresh", is_flag=True, help="Run everything again, even what is stored.")
@click.option(
    "--replace",
    is_flag=True,
    help="Replace results that are for another class, or were marked with other files.",
)
@options.sandbox
@click.option("--scheduler", metavar="ADDRESS", help="Run the programs on this Dask cluster.")
def run(
    submissions: Path,
    assignment: str | None,
    config: Path | None,
    cases: Path | None,
    overrides: tuple[Path, ...],
    times: Path | None,
    lms: str | None,
    out: Path,
    jobs: int | None,
    fresh: bool,
    replace: bool,
    sandbox: str,
    scheduler: str | None,
) -> None:
    """Mark SUBMISSIONS: a folder of them, or a course system's download, zipped or not.

    Exits with 0 when all are marked, however low the marks, and with 1 when any needs a person,
    or there is a deadline but no times.
    """
    from grader.cli.context import find_files
    from grader.course.location import HandedIn
    from grader.marking.run import RunOptions, mark_class
    from grader.reports.cohort_table import print_changes, print_cohort
    from grader.reports.console import make_console, say

    marked = mark_class(
        find_files(HandedIn(submissions, is_a_cohort=True), config, cases, overrides),
        RunOptions(
            submissions=submissions,
            out=out,
            assignment=assignment,
            times=times,
            lms=lms,
            sandbox=sandbox,
            jobs=jobs,
            scheduler=scheduler,
            fresh=fresh,
            replace=replace,
            config_given=bool(config),
            cases_given=bool(cases),
        ),
    )
    print_cohort(make_console(), marked.results)
    print_changes(make_console(), marked.results, marked.earlier)
    say("")
    for name in marked.kept:
        say(f"The earlier results for {name} are kept.")
    say(f"Open {out / 'index.html'}. Beside it are marks.csv, results.json and feedback/.")
    sys.exit(0 if marked.is_safe_to_import else 1)
