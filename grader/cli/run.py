from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING

import click

from grader.cli import options
from grader.errors import SetupError

if TYPE_CHECKING:
    from pathlib import Path


@click.command()
@click.argument("submissions", type=options.EXISTING)
@options.assignment
@options.config
@options.cases
@options.overrides
@click.option("--times", type=options.FILE, help="A CSV of when each id was handed in.")
@click.option(
    "--out", type=options.FOLDER, default="results", show_default=True, help="Where results go."
)
@click.option(
    "--jobs", type=click.IntRange(min=1), help="Programs to run at once.  [default: one per core]"
)
@click.option("--fresh", is_flag=True, help="Run everything again, even what is stored.")
@options.sandbox
@click.option("--scheduler", metavar="ADDRESS", help="Run the programs on this Dask cluster.")
def run(
    submissions: Path,
    assignment: str | None,
    config: Path | None,
    cases: Path | None,
    overrides: Path | None,
    times: Path | None,
    out: Path,
    jobs: int | None,
    fresh: bool,
    sandbox: str,
    scheduler: str | None,
) -> None:
    """Mark SUBMISSIONS: a folder of them, or a course system's download, zipped or not.

    Exits with 0 when all are marked, however low the marks, and with 1 when any needs a person.
    """
    from dataclasses import replace

    from grader.assignments.registry import require_assignment
    from grader.cli import opening
    from grader.cli.cohort import open_cohort, refuse_a_students_folder, require_the_times_again
    from grader.course.location import HandedIn
    from grader.marking.cohort import mark_cohort
    from grader.marking.ledger import read_ledger, write_ledger
    from grader.marking.store import open_store
    from grader.reports.cohort_table import print_changes, print_cohort
    from grader.reports.console import make_console, say
    from grader.reports.folder import write_reports
    from grader.reports.progress import ProgressDisplay
    from grader.reports.results_json import earlier_scores

    require_assignment(assignment)
    refuse_a_students_folder(out, submissions)
    course = opening.open_course(HandedIn(submissions, is_a_cohort=True), config, cases, overrides)
    cohort = open_cohort(submissions, course, assignment, times, out)
    chosen = opening.open_sandbox(sandbox, course, submissions, out)
    _make_folder(out)

    with (
        opening.open_pool(chosen, course, jobs, scheduler) as pool,
        open_store(out, fresh=fresh) as store,
        chosen.claim(store.owner),
    ):
        ledger = read_ledger(out)
        require_the_times_again(cohort, course, times, ledger)
        earlier = earlier_scores(out)
        with ProgressDisplay(make_console(stderr=True)) as progress:
            results = mark_cohort(
                cohort.submissions, course, pool, store, ledger, progress, fresh=fresh
            )
        write_ledger(ledger, out)
        results = replace(results, download=cohort.download, notices=cohort.notices)
        write_reports(results, course, out)
    print_cohort(make_console(), results)
    print_changes(make_console(), results, earlier)
    click.echo()
    say(f"Open {out / 'index.html'}. Beside it are marks.csv, results.json and feedback/.")
    sys.exit(1 if results.needs_a_person else 0)


def _make_folder(out: Path) -> None:
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SetupError(f"The folder {out} can't be made: {error.strerror}.") from error
    if not os.access(out, os.W_OK):
        raise SetupError(f"The folder {out} can't be written to.")
