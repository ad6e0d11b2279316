from __future__ import annotations

from typing import TYPE_CHECKING

import click

from grader.cli import options

if TYPE_CHECKING:
    from pathlib import Path


@click.command()
@click.argument("folder", metavar="DIR", type=options.FOLDER)
@options.seed
def init(folder: Path, seed: int) -> None:
    """Start a course in DIR: a config.yaml, the public cases, and hidden ones of its own."""
    from grader.authoring.starter import start_course

    click.echo("Choosing hidden cases that catch every known mistake.", err=True)
    start_course(folder, seed)
    click.echo(
        f"Started a course in {folder}. Read its config.yaml, and put each student's work in"
    )
    click.echo(f"{folder / 'submissions'}/ASSIGNMENT/. Then: grader run {folder / 'submissions'}")
