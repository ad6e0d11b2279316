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
@click.option("--times", type=options.FILE, help="A CSV of when each id was handed in.")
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
    out: Path,
    jobs: int | None,
    fresh: bool,
    replace: bool,
    sandbox: str,
    scheduler: str | None,
) -> None:
    """Mark SUBMISSIONS: a folder of them, or a course system's download, zipped or not.

    Exits with 0 when all are marked, however low the marks, and with 1 when any needs a person.
    """
    import dataclasses

    from grader.assignments.registry import ASSIGNMENTS, require_assignment
    from grader.cli import context
    from grader.course.location import HandedIn, find_course
    from grader.marking import continuity
    from grader.marking.class_list import open_cohort
    from grader.marking.cohort import mark_cohort
    from grader.marking.history import read_history, write_history
    from grader.marking.inputs import take_inputs
    from grader.reports.cohort_table import print_changes, print_cohort
    from grader.reports.console import make_console, say, warn
    from grader.reports.folder import prepare_folder, write_reports
    from grader.reports.progress import ProgressDisplay
    from grader.reports.results_json import read_summary
    from grader.runner.store import open_store

    require_assignment(assignment)
    handed_in = HandedIn(submissions, is_a_cohort=True)
    files = find_course(handed_in, ASSIGNMENTS, warn, config, cases, overrides)
    inputs = take_inputs(files, list(ASSIGNMENTS), submissions, times, out)
    course = context.load_and_announce(files)
    cohort = open_cohort(submissions, course, assignment, times, out, files.decision_places)
    inputs = {s.assignment: inputs[s.assignment] for s in cohort.submissions if s.assignment}
    chosen = context.open_sandbox(sandbox, course, submissions, out)
    prepare_folder(out, cohort.submissions)

    with (
        context.open_pool(chosen, course, jobs, scheduler) as pool,
        open_store(out, fresh=fresh) as store,
        chosen.claim(store.owner),
    ):
        history, earlier = read_history(out), read_summary(out)
        if not replace:
            continuity.require_same_class(cohort.submissions, inputs, history, earlier, out)
            continuity.require_same_inputs(
                inputs, history, earlier, out, config_given=bool(config), cases_given=bool(cases)
            )
        with ProgressDisplay(make_console(stderr=True)) as progress:
            results = mark_cohort(
                cohort.submissions, course, pool, store, history, progress, fresh=fresh
            )
        results = dataclasses.replace(results, download=cohort.download, notices=cohort.notices)
        whole = write_reports(results, cohort.submissions, earlier, course, out)
        history.record(inputs)
        write_history(history, out)
    print_cohort(make_console(), results)
    print_changes(make_console(), results, earlier)
    say("")
    for name in whole.other_downloads:
        say(f"The earlier results for {name} are kept.")
    say(f"Open {out / 'index.html'}. Beside it are marks.csv, results.json and feedback/.")
    sys.exit(1 if results.needs_a_person else 0)
