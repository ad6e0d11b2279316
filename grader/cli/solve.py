from __future__ import annotations

from typing import TYPE_CHECKING

import click

from grader.cli import options
from grader.util.errors import SetupError

if TYPE_CHECKING:
    from pathlib import Path

_MAX_BYTES = 1024 * 1024


@click.command()
@click.argument("assignment")
@click.argument("algorithm")
@click.argument("file", type=options.FILE)
def solve(assignment: str, algorithm: str, file: Path) -> None:
    """Print what a perfect program prints for the puzzle in FILE.

    \b
    grader solve three-digits A sample.txt
    grader solve eight-puzzle h3 input.txt
    """
    from grader.assignments.registry import ASSIGNMENTS, require_assignment
    from grader.model.assignment import InputError
    from grader.util.text import decode

    require_assignment(assignment)
    chosen = ASSIGNMENTS[assignment]
    strategy = next((s for s in chosen.strategies if s.lower() == algorithm.lower()), None)
    if strategy is None:
        choices = ", ".join(chosen.strategies)
        raise SetupError(f'There is no algorithm "{algorithm}". The choices are {choices}.')
    with file.open("rb") as stream:
        contents = stream.read(_MAX_BYTES + 1)
    if len(contents) > _MAX_BYTES:
        raise SetupError(f"{file} is larger than 1 MB, so it is no puzzle.")
    try:
        click.echo(chosen.solve(strategy, decode(contents)))
    except InputError as error:
        raise SetupError(f"{file}:{error.line}: {error}") from error
