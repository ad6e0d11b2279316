from __future__ import annotations

import sys
from typing import TYPE_CHECKING

import click

from grader.cli import options

if TYPE_CHECKING:
    from pathlib import Path


@click.command()
@options.config
@options.sandbox
def doctor(config: Path | None, sandbox: str) -> None:
    """Say whether the course, the sandbox and each language are ready. It builds nothing.

    Exits with 1 if a language can't be run, and with 2 if the course or the sandbox can't be used.
    """
    from grader.cli.context import find_files, open_context
    from grader.reports.console import make_console, say
    from grader.reports.progress import ProgressDisplay
    from grader.sandbox.toolchain import ready_toolchain
    from grader.util.errors import SandboxError
    from grader.util.text import counted

    context = open_context(find_files(None, config), sandbox=sandbox)
    course = context.course
    for name, exercise in course.exercises.items():
        hidden = sum(case.hidden for case in exercise.cases)
        say(f"  {name}: {counted(len(exercise.cases), 'run')}, {hidden} of them hidden")
    chosen = context.sandbox
    all_usable = True
    for name, language in course.languages.items():
        try:
            if chosen.is_prepared(language):
                toolchain = ready_toolchain(chosen, language, ProgressDisplay(make_console()))
                say(f"  ✓ {name}: {toolchain.version}")
            else:
                say(f"  - {name}: its image will be built when a submission needs it")
        except SandboxError as error:
            say(f"  ✗ {name}: {error}")
            all_usable = False
    sys.exit(0 if all_usable else 1)
