from __future__ import annotations

from typing import TYPE_CHECKING

import click

from grader.cli import options
from grader.util.errors import SetupError

if TYPE_CHECKING:
    from pathlib import Path


@click.command()
@click.option("--assignment", metavar="NAME", required=True, help="Which assignment to write for.")
@options.seed
@click.option(
    "--count", type=click.IntRange(1, 500), help="How many runs.  [default: the assignment's usual]"
)
@click.option("--public", is_flag=True, help="Don't mark the cases as hidden.")
@click.option("--out", type=options.NEW_FILE, help="The file to make.  [default: standard output]")
@options.config
def generate(
    assignment: str,
    seed: int,
    count: int | None,
    public: bool,
    out: Path | None,
    config: Path | None,
) -> None:
    """Write fresh cases that catch the known mistakes. None repeats a public one."""
    from grader.assignments.registry import ASSIGNMENTS, require_assignment
    from grader.authoring.generate import generate as generate_cases
    from grader.course.loading import load_course
    from grader.course.location import find_config
    from grader.reports.console import warn
    from grader.util.files import save

    require_assignment(assignment)
    if out and out.exists():
        raise SetupError(f"{out} is there already. Remove it first, or name another file.")
    chosen = ASSIGNMENTS[assignment]
    exercise = load_course(config or find_config(None, ASSIGNMENTS, warn)).exercises[assignment]
    runs = count or chosen.authoring.usual_runs
    generated = generate_cases(chosen, exercise, seed, runs, hidden=not public)
    if out:
        save(out, generated.text.encode(), private=not public)
        click.echo(f"Wrote {out}.")
    else:
        click.echo(generated.text, nl=False)
    if generated.uncaught:
        warn(f"By themselves these don't catch {', '.join(generated.uncaught)}. Raise --count.")
