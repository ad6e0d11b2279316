from __future__ import annotations

from typing import TYPE_CHECKING

import click

from grader.cli import options

if TYPE_CHECKING:
    from pathlib import Path


@click.command()
@click.argument("folder", metavar="DIR", type=options.FOLDER)
def init(folder: Path) -> None:
    """Start a course in DIR: a config.yaml, test cases and a place for submissions."""
    from grader.course.starter import start_course

    start_course(folder)
    click.echo(
        f"Started a course in {folder}. Read its config.yaml, and put each student's work in"
    )
    click.echo(f"{folder / 'submissions'}/ASSIGNMENT/. Then: grader run {folder / 'submissions'}")
