from __future__ import annotations

from typing import TYPE_CHECKING

import click

from grader.cli import options

if TYPE_CHECKING:
    from pathlib import Path


@click.command()
@click.argument("submissions", type=options.EXISTING)
@click.option(
    "--out", type=options.FOLDER, default="results", show_default=True, help="Where the files go."
)
@options.assignment
@options.config
@options.overrides
@click.option("--past", type=options.EXISTING, multiple=True, help="Earlier classes' submissions.")
@click.option(
    "--starter", type=options.EXISTING, multiple=True, help="Code that students were given."
)
@click.option(
    "--results",
    "results_folder",
    type=options.EXISTING_FOLDER,
    help="What `grader run` wrote, to compare wrong answers too.  [default: --out, or results]",
)
def similarity(
    submissions: Path,
    out: Path,
    assignment: str | None,
    config: Path | None,
    overrides: tuple[Path, ...],
    past: tuple[Path, ...],
    starter: tuple[Path, ...],
    results_folder: Path | None,
) -> None:
    """List the pairs of SUBMISSIONS that are most alike. It runs nothing, and changes no mark."""
    from pathlib import Path

    from grader.assignments.registry import require_assignment
    from grader.cli import context
    from grader.course.location import HandedIn
    from grader.marking.class_list import open_cohort
    from grader.reports import results_json
    from grader.reports.console import say, warn
    from grader.util.text import counted, listed

    with context.extra("similarity"):
        from grader.similarity import gathering, report
        from grader.similarity.pairs import find_pairs

    require_assignment(assignment)
    course = context.open_course(HandedIn(submissions, is_a_cohort=True), config, None, overrides)
    cohort = open_cohort(submissions, course, assignment, None, out, overrides).submissions
    if skipped := [submission.id for submission in cohort if not submission.program]:
        warn(f"These have no program to compare: {listed(skipped, most=20)}.")
    usual = (
        folder for folder in (out, Path("results")) if (folder / results_json.FILE_NAME).exists()
    )
    results_folder = results_folder or next(usual, None)
    results = results_json.read_results(results_folder).submissions if results_folder else ()
    say(f"Answers:   {results_folder or 'not compared, until `grader run` has written results'}")

    versions = {submission.owner: submission.version for submission in cohort}
    if stale := [r for r in results if versions.get((r.assignment, r.id), r.version) != r.version]:
        warn(f"These have changed, so their answers are left out: {listed([r.id for r in stale])}.")
    results = tuple(r for r in results if versions.get((r.assignment, r.id)) == r.version)

    earlier = list(gathering.past_cohorts(past, course, assignment))
    for prefix, old in earlier:
        say(f"{prefix}  {sum(bool(s.program) for s in old)} of {len(old)} submissions read")
    starters = gathering.starter_works(starter, course)
    pairs = []
    for name in course.exercises:
        if works := gathering.works_of(cohort, name):
            works += [w for prefix, old in earlier for w in gathering.works_of(old, name, prefix)]
            works.append(gathering.reference_work(name))
            pairs += find_pairs(
                name, works, starters, [r for r in results if r.assignment == name], warn
            )
    report.write_similarity(pairs, out)
    say(f"Wrote {counted(len(pairs), 'pair')} in {out / report.CSV_NAME}.")
    say(f"Open {out / report.PAGE_NAME}.")
