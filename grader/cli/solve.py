from __future__ import annotations

from typing import TYPE_CHECKING

import click

from grader.cli import options

if TYPE_CHECKING:
    from pathlib import Path


@click.command()
@click.argument("assignment")
@click.argument("group")
@click.argument("file", type=options.FILE)
@options.config
def solve(assignment: str, group: str, file: Path, config: Path | None) -> None:
    """Print what a perfect program prints for the input in FILE.

    GROUP is the argument that a student's program gets before the file's name.
    """
    from grader.authoring.solve import solve_file
    from grader.cli.context import find_config_file

    click.echo(solve_file(find_config_file(config), assignment, group, file))
