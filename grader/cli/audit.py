from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from grader.cli import options

if TYPE_CHECKING:
    from pathlib import Path

    from grader.authoring.audit import Audit


@click.command()
@options.assignment
@options.config
@options.cases
@options.sandbox
def audit(assignment: str | None, config: Path | None, cases: Path | None, sandbox: str) -> None:
    """Run the known mistakes against the course's cases.

    Exits with 1 if some mistake is caught by no case or makes the checker raise, if a part of the
    answers can be guessed, or if the reference's own answer fails a case.
    """
    from dataclasses import replace

    from grader.authoring.audit import audit as audit_cases
    from grader.cli.context import find_files, open_context

    context = open_context(find_files(None, config, cases), assignment, sandbox)
    names = [assignment] if assignment else context.course.in_use
    course = context.with_keys(context.course, names)
    is_sound = True
    for name in names:
        exercise = course.exercises[name]
        exercise = replace(exercise, cases=context.with_mistakes(name, exercise.cases))
        found = audit_cases(exercise, course.assignments[name].authoring)
        _print_audit(name, len(exercise.cases), found)
        is_sound = is_sound and found.is_sound
    sys.exit(0 if is_sound else 1)


def _print_audit(name: str, runs: int, found: Audit) -> None:
    from grader.reports.console import say
    from grader.util.text import counted

    say("")
    if found.mistakes:
        caught = f"{found.mistakes - len(found.uncaught)} of {found.mistakes}"
        say(f"{name}: {caught} known mistakes are caught, by {counted(runs, 'run')}.")
    else:
        say(f"{name} has {counted(runs, 'run')}, and no `mistakes` in config.yaml to try on them.")
    repeats = [f"{hidden} = {public}" for hidden, public in found.repeats.items()]
    redundant = [
        f"{name} has the same answer as {', '.join(twins)}"
        for name, twins in sorted(found.redundant.items())
    ]
    sections = {
        "The checker does not pass the reference's own answer to these": found.rejected,
        "The checker can't judge what these mistakes print, so fix it first": found.unjudged,
        "No case catches these mistakes. `grader generate` makes some that do": found.uncaught,
        "A program could guess these. `grader generate` makes cases that stop it": found.guessable,
        "These land where the handout is silent, so several answers pass": found.ambiguous,
        "These hidden cases repeat public ones. Change the input, or remove them": repeats,
        "These add nothing to another case. Change the input, or remove them": redundant,
    }
    for heading, items in sections.items():
        if items:
            say(f"  {heading}:")
        for item in items:
            say(f"    {item}")
