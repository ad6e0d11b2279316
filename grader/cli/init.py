from __future__ import annotations

from typing import TYPE_CHECKING

import click

from grader.cli import options

if TYPE_CHECKING:
    from pathlib import Path


@click.command()
@click.argument("folder", metavar="DIR", type=options.FOLDER)
@click.option("--assignment", metavar="NAME", help="Start with this one only.")
@click.option(
    "--reference",
    type=options.EXISTING,
    metavar="PROGRAM",
    help="The solution to an assignment of your own: a source file or a folder.",
)
@options.seed
@options.sandbox
def init(
    folder: Path, assignment: str | None, reference: Path | None, seed: int, sandbox: str
) -> None:
    """Start a course in DIR, with the packaged assignments or with one of your own."""
    from grader.authoring.own_starter import start_own_course
    from grader.authoring.starter import start_course
    from grader.reports.console import say

    if reference:
        if not assignment:
            raise click.UsageError("--reference needs --assignment, to name your assignment.")
        has_a_case = start_own_course(folder, assignment, reference, sandbox)
        cases = folder / "testcases" / assignment / "public.yaml"
        if has_a_case:
            say(f"{cases} has one case, with a made-up input. Replace it with your own.")
        else:
            say(f"The reference answers none of our made-up inputs. Write a case in {cases}.")
    else:
        click.echo("Choosing hidden cases that catch every known mistake.", err=True)
        start_course(folder, seed, assignment)
    submissions = folder / "submissions"
    say(f"Started a course in {folder}. Read its config.yaml, and put each student's work in")
    say(f"{submissions / (assignment or 'ASSIGNMENT')}. Then: grader run {submissions}")
