"""One run in the terminal: its command, the answer, and all that was printed."""

import shlex

from rich.console import Console

from grader.model.cases import Case
from grader.model.runs import Command, Run
from grader.reports.console import plain
from grader.sandbox.supervisor.capture import KEPT_BYTES
from grader.util.text import printable


def print_run(console: Console, case: Case, command: Command, run: Run | None) -> None:
    console.print(plain(f"$ {shlex.join(command.argv)}"))
    _print_text(console, "expected", case.key.expected_output())
    if run:
        _print_text(console, "stdout", run.stdout.decode(errors="backslashreplace"))
        _print_text(console, stderr_title(run), run.stderr.decode(errors="backslashreplace"))


def stderr_title(run: Run) -> str:
    is_cut = len(run.stderr) == 2 * KEPT_BYTES
    return f"stderr (the first and last {KEPT_BYTES // 1024} KB)" if is_cut else "stderr"


def _print_text(console: Console, title: str, text: str) -> None:
    console.print(plain(f"{title}:" if text else f"{title}: nothing", "bold"))
    if text:
        lines = text.removesuffix("\n").split("\n")
        # Rich would take minutes over a long trace.
        console.file.writelines(f"  {printable(line.expandtabs())}\n" for line in lines)
        console.file.flush()
