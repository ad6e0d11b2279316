from __future__ import annotations

from typing import TYPE_CHECKING

import click

from grader.cli import options

if TYPE_CHECKING:
    from pathlib import Path


@click.command()
@click.option(
    "--out",
    type=options.NEW_FILE,
    default="autograder.zip",
    show_default=True,
    help="The file to make.",
)
@options.assignment
@options.config
@options.cases
@click.option(
    "--hidden-visibility",
    type=click.Choice(["after_published", "after_due_date", "hidden"]),
    default="after_published",
    show_default=True,
    help="When students see their marks on hidden cases.",
)
@click.option(
    "--minutes",
    type=click.FloatRange(min=0.1, max=24 * 60),
    default=10,
    show_default=True,
    help="The autograder's timeout, as set on Gradescope.",
)
@click.option(
    "--memory-mb",
    type=click.IntRange(min=1),
    default=768,
    show_default=True,
    help="The autograder's memory, as set on Gradescope.",
)
@options.sandbox
def gradescope(
    out: Path,
    assignment: str | None,
    config: Path | None,
    cases: Path | None,
    hidden_visibility: str,
    minutes: float,
    memory_mb: int,
    sandbox: str,
) -> None:
    """Build an autograder to upload to Gradescope. It holds the hidden cases."""
    from grader.bundles.gradescope.budget import Budget
    from grader.bundles.gradescope.builder import build_autograder, is_an_autograder
    from grader.cli.context import find_files, open_context
    from grader.reports.console import say, warn
    from grader.util.files import require_replaceable, save

    require_replaceable(out, is_an_autograder)
    context = open_context(find_files(None, config, cases), assignment, sandbox)
    if not assignment and len(context.course.in_use) > 1:
        warn("Without --assignment, each student's main file decides which assignment is marked.")
    budget = Budget(minutes, memory_mb)
    save(out, build_autograder(context, assignment, hidden_visibility, budget, warn))
    say(f"Wrote {out}. Keep it from students: it holds the hidden cases.")
