from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from grader.cli import options

if TYPE_CHECKING:
    from pathlib import Path


@click.command()
@options.assignment
@options.config
@options.cases
def audit(assignment: str | None, config: Path | None, cases: Path | None) -> None:
    """Run the known mistakes against the course's cases.

    Exits with 1 if some mistake is caught by no case.
    """
    import textwrap

    from grader.assignments.registry import ASSIGNMENTS, require_assignment
    from grader.authoring.audit import audit as audit_cases
    from grader.cli.context import open_course
    from grader.reports.console import say
    from grader.util.text import counted

    require_assignment(assignment)
    course = open_course(None, config, cases)
    all_caught = True
    for name in [assignment] if assignment else course.in_use:
        exercise = course.exercises[name]
        found = audit_cases(exercise, ASSIGNMENTS[name].authoring)
        caught = found.mistakes - len(found.uncaught)
        click.echo()
        runs = counted(len(exercise.cases), "run")
        say(f"{name}: {caught} of {found.mistakes} known mistakes are caught, by {runs}.")
        sections = {
            "No case catches these mistakes. `grader generate` makes some that do": found.uncaught,
            "These land where the handout is silent, so several answers pass": found.ambiguous,
            "These hidden cases repeat public ones": [
                f"{a} = {b}" for a, b in found.repeats.items()
            ],
            "These add nothing against the known mistakes, but may still catch a crash": (
                textwrap.wrap(", ".join(sorted(found.redundant)), 96, break_on_hyphens=False)
            ),
        }
        for heading, items in sections.items():
            for line in [f"  {heading}:", *(f"    {item}" for item in items)] if items else ():
                say(line)
        all_caught = all_caught and not found.uncaught
    sys.exit(0 if all_caught else 1)
