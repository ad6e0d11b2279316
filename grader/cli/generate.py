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
@options.sandbox
def generate(
    assignment: str,
    seed: int,
    count: int | None,
    public: bool,
    out: Path | None,
    config: Path | None,
    sandbox: str,
) -> None:
    """Write fresh cases that catch the known mistakes. None repeats a public one."""
    from grader.authoring.generate import generate as generate_cases
    from grader.cli.context import find_config_file
    from grader.course.files import CourseFiles
    from grader.course.location import find_cases
    from grader.marking.context import Context
    from grader.reports.console import warn
    from grader.util.files import save

    if out and out.exists():
        raise SetupError(f"{out} is there already. Remove it first, or name another file.")
    config = find_config_file(config)
    context = Context(
        CourseFiles(config, find_cases(config)), sandbox, quiet=True, inputs_only=True
    )
    context.course.require_assignment(assignment)
    generated = generate_cases(context, assignment, seed, count, hidden=not public)
    if out:
        save(out, generated.text.encode(), private=not public)
        click.echo(f"Wrote {out}.")
    else:
        click.echo(generated.text, nl=False)
    if count and generated.runs < count:
        warn(f"Only {generated.runs} different cases were found.")
    if generated.uncaught:
        warn(f"By themselves these don't catch {', '.join(generated.uncaught)}. Raise --count.")
