from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from grader.cli import options
from grader.util.errors import GraderError

if TYPE_CHECKING:
    from pathlib import Path


@click.command()
@click.argument("submission", type=options.EXISTING)
@options.assignment
@click.option(
    "--seconds",
    type=click.FloatRange(min=1),
    default=25,
    show_default=True,
    help="No new run starts after this long.",
)
@options.seed
@options.config
@options.overrides
@options.sandbox
def hunt(
    submission: Path,
    assignment: str | None,
    seconds: float,
    seed: int,
    config: Path | None,
    overrides: tuple[Path, ...],
    sandbox: str,
) -> None:
    """Look for a small puzzle that SUBMISSION gets wrong.

    Exits with 1 if it finds one.
    """
    from grader.assignments.registry import ASSIGNMENTS, require_assignment
    from grader.authoring import hunt as hunting
    from grader.authoring.drafts import as_yaml
    from grader.cli import context
    from grader.course.location import HandedIn
    from grader.intake.cohort import read_one
    from grader.marking.check import print_files
    from grader.marking.class_list import with_cases
    from grader.reports.console import make_console, say
    from grader.reports.explanation import print_finding
    from grader.reports.progress import ProgressDisplay
    from grader.sandbox.toolchain import ready_toolchain
    from grader.util.text import counted

    require_assignment(assignment)
    course = context.open_course(HandedIn(submission), config, None, overrides)
    read = read_one(submission, course.reader, assignment, course.in_use)
    if not read.program or not read.assignment:
        raise GraderError(" ".join(finding.message for finding in read.findings))
    with_cases(course, [read])
    chosen, hunted = context.open_sandbox(sandbox, course, submission), ASSIGNMENTS[read.assignment]
    with ProgressDisplay(make_console(stderr=True)) as progress:
        ready_toolchain(chosen, read.program.language, progress)
        progress.step(f"Hunting for up to {seconds:g} s, with --seed {seed}")
        found = hunting.hunt(read, hunted, course, chosen, seed, seconds)

    if found.misformatted:
        say(f"The format was wrong in {counted(found.misformatted, 'run')}. See `grader check`.")
    if not (quarry := found.quarry):
        say(f"No wrong answer in {counted(found.runs, 'run')}.")
        return
    console = make_console()
    say(f"After {counted(found.runs, 'run')}, this is the smallest puzzle that it fails.")
    print_files(console, dict(quarry.case.input_files))
    click.echo()
    verdict, cause = quarry.judgement.verdict, quarry.judgement.findings[0]
    say(f"With {quarry.case.strategy}: {verdict} ({'perhaps ' * cause.tentative}{cause.code})")
    for finding in quarry.judgement.findings:
        print_finding(console, finding)
    click.echo("\nTo keep it as a case:\n")
    click.echo(as_yaml(hunted, [{"name": f"{hunting.NAME}-{seed}", **quarry.fields}]), nl=False)
    sys.exit(1)
