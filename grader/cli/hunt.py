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
@options.cases
@options.overrides
@options.sandbox
def hunt(
    submission: Path,
    assignment: str | None,
    seconds: float,
    seed: int,
    config: Path | None,
    cases: Path | None,
    overrides: tuple[Path, ...],
    sandbox: str,
) -> None:
    """Look for a small case that SUBMISSION gets wrong.

    Exits with 1 if it finds one.
    """
    import shlex

    from grader.authoring import hunt as hunting
    from grader.authoring.drafts import as_yaml
    from grader.cli.context import find_files, open_context
    from grader.course.location import HandedIn
    from grader.intake.cohort import read_one
    from grader.marking.class_list import drop_unused_assignments
    from grader.reports.console import make_console, say
    from grader.reports.explanation import print_finding, print_inputs
    from grader.reports.progress import ProgressDisplay
    from grader.util import cache
    from grader.util.text import counted

    files = find_files(HandedIn(submission), config, cases, overrides)
    context = open_context(files, assignment, sandbox, [submission])
    course = context.course
    read = read_one(submission, course.reader, assignment, course.in_use)
    if not read.program or not read.assignment:
        raise GraderError(read.cause.message)
    drop_unused_assignments(course, [read])
    with ProgressDisplay(make_console(stderr=True)) as progress:
        context.pool.toolchain(read.program.language, progress, cache)
        progress.step(f"Hunting for up to {seconds:g} s, with --seed {seed}")
        found = hunting.hunt(context, read, seed, seconds)

    if found.misformatted:
        say(f"The format was wrong in {counted(found.misformatted, 'run')}. See `grader check`.")
    if not (trial := found.counterexample):
        say(f"No wrong answer in {counted(found.runs, 'run')}.")
        return
    console = make_console()
    say(f"After {counted(found.runs, 'run')}, this is the smallest case that it fails.")
    print_inputs(console, trial.case)
    say("")
    cause = trial.judgement.cause
    code = f"perhaps {cause.code}" if cause.tentative else cause.code
    arguments = shlex.join(trial.case.arguments) or "no arguments"
    say(f"With {arguments}: {trial.judgement.verdict} ({code})")
    for finding in trial.judgement.findings:
        print_finding(console, finding)
    click.echo("\nTo keep it as a case:\n")
    kept = {"name": f"{hunting.NAME}-{seed}", **trial.draft.fields}
    click.echo(as_yaml(read.assignment, [kept]), nl=False)
    sys.exit(1)
