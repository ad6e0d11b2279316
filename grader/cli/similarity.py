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
@options.lms
@options.config
@options.cases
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
    lms: str | None,
    config: Path | None,
    cases: Path | None,
    overrides: tuple[Path, ...],
    past: tuple[Path, ...],
    starter: tuple[Path, ...],
    results_folder: Path | None,
) -> None:
    """List the pairs of SUBMISSIONS that are most alike. It runs nothing, and changes no mark."""
    from grader.cli.context import find_files, open_context
    from grader.course.location import HandedIn
    from grader.reports.console import say
    from grader.util.errors import requiring_extra
    from grader.util.text import counted

    with requiring_extra("similarity"):
        from grader.similarity import report
        from grader.similarity.compare import SimilarityOptions, compare_class

    files = find_files(HandedIn(submissions, is_a_cohort=True), config, cases, overrides)
    pairs = compare_class(
        open_context(files, assignment),
        SimilarityOptions(
            submissions=submissions,
            out=out,
            assignment=assignment,
            lms=lms,
            past=past,
            starter=starter,
            results_folder=results_folder,
        ),
    )
    report.write_similarity(pairs, out)
    say(f"Wrote {counted(len(pairs), 'pair')} in {out / report.CSV_NAME}.")
    say(f"Open {out / report.PAGE_NAME}.")
