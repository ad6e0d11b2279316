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
@click.argument("submissions", type=options.EXISTING_FOLDER)
@options.assignment
@options.config
@options.cases
@options.overrides
@click.option(
    "--out", type=options.FOLDER, default="results", show_default=True, help="Where results go."
)
@click.option(
    "--jobs", type=click.IntRange(min=1), help="Programs to run at once.  [default: one per core]"
)
@click.option("--fresh", is_flag=True, help="Run everything again, even what is stored.")
@options.sandbox
def run(
    submissions: Path,
    assignment: str | None,
    config: Path | None,
    cases: Path | None,
    overrides: Path | None,
    out: Path,
    jobs: int | None,
    fresh: bool,
    sandbox: str,
) -> None:
    """Mark every submission in the folder SUBMISSIONS.

    Exits with 0 when all are marked, however low the marks, and with 1 when any needs a person.
    """
    from pathlib import Path

    from grader.assignments.registry import require_assignment
    from grader.cli import opening
    from grader.intake.cohort import find_uploads, read_cohort
    from grader.marking.cohort import mark_cohort
    from grader.marking.pool import LocalPool, usable_cores
    from grader.marking.store import open_store
    from grader.reports import marks_csv, results_json
    from grader.reports.cohort_table import print_cohort
    from grader.reports.console import make_console
    from grader.reports.progress import ProgressDisplay

    require_assignment(assignment)
    _refuse_a_students_folder(out, submissions)
    course = opening.open_course(submissions, config, cases, overrides)
    uploads = find_uploads(
        submissions, course.exercises, assignment, [out, Path(course.cases_path)]
    )
    if not uploads:
        raise SetupError(f"There are no submissions in {submissions}.")
    cohort = read_cohort(uploads, course.reader, course.in_use)
    cohort = opening.with_cases(course, cohort)
    opening.require_owners(course, cohort)
    chosen = opening.open_sandbox(sandbox, course, submissions, out)
    _make_folder(out)

    pool = LocalPool(chosen, jobs or usable_cores())
    with open_store(out, fresh=fresh) as store, chosen.claim(store.owner):
        with ProgressDisplay(make_console(stderr=True)) as progress:
            results = mark_cohort(cohort, course, pool, store, progress, fresh=fresh)
        results_json.write_results(results, out)
        marks_csv.write_marks(results, out)
    print_cohort(make_console(), results)
    click.echo()
    opening.say(f"Wrote {out / results_json.FILE_NAME} and {out / marks_csv.FILE_NAME}.")
    opening.say("`grader show ID` explains one submission's mark.")
    sys.exit(1 if results.needs_a_person else 0)


def _refuse_a_students_folder(out: Path, submissions: Path) -> None:
    is_ours = any(out.glob("runs.*")) or not any(out.glob("*"))
    if out.resolve().is_relative_to(submissions.resolve()) and not is_ours:
        raise SetupError(f"{out} holds submitted work. Choose another folder with --out.")


def _make_folder(out: Path) -> None:
    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise SetupError(f"The folder {out} can't be made: {error.strerror}.") from error
    if not os.access(out, os.W_OK):
        raise SetupError(f"The folder {out} can't be written to.")
