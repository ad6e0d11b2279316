"""Prints to the terminal, and shows progress.

Much of the text comes from students, so all of it goes through `plain`, which disables Rich's
markup and escapes control characters.
"""

import io
import sys
import time
from types import TracebackType
from typing import Self

from rich import progress
from rich.console import Console
from rich.table import Column
from rich.text import Text

from grader.util.text import counted, excerpt, printable

_UNLIMITED_WIDTH = 10_000
_SECONDS_BETWEEN_LOG_LINES = 15


def make_console(*, stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="replace")
    console = Console(stderr=stderr, highlight=False, markup=False, emoji=False, soft_wrap=True)
    if not console.is_terminal:
        console.width = _UNLIMITED_WIDTH
    return console


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def say(message: str) -> None:
    make_console().print(plain(message))


def warn(message: str) -> None:
    make_console(stderr=True).print(plain(message, "yellow"))


class ProgressDisplay:
    """Shows a progress bar in a terminal, or prints an occasional line when output is a log."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._bar = progress.Progress(
            progress.BarColumn(bar_width=24),
            progress.MofNCompleteColumn(),
            progress.TimeElapsedColumn(),
            progress.TextColumn(
                "{task.description}", markup=False, table_column=Column(no_wrap=True)
            ),
            console=console,
            transient=True,
            refresh_per_second=4,
            disable=not console.is_terminal,
        )
        self._task = self._bar.add_task("Starting", total=None)
        self._unit = "runs"
        self._logged_at = time.monotonic()

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: object, trace: TracebackType | None
    ) -> None:
        if self._console.is_terminal:
            self._bar.stop()

    def step(self, message: str) -> None:
        """Print a line that stays on the screen."""
        self._console.print(plain(message))
        self._logged_at = time.monotonic()

    def print_above(self, console: Console, message: str) -> None:
        """Print on another console, which may share our terminal, without breaking the bar."""
        shares_terminal = console.is_terminal and self._console.is_terminal
        (self._console if shares_terminal else console).print(plain(message))

    def detail(self, message: str) -> None:
        """Show a passing message beside the bar."""
        line = excerpt(message.strip(), 100)
        self._bar.update(self._task, description=line[:40])
        self._log_if_due(f"  {line}")

    def expect(self, runs: int, stored: int = 0, *, unit: str = "runs") -> None:
        """Restart the bar for `runs` runs. `stored` is how many others are being reused."""
        if stored:
            self.step(f"{counted(stored, 'run')} stored already, and {runs:,} to do.")
        self._bar.reset(self._task, total=runs, description=unit)
        self._unit = unit

    def advance(self) -> None:
        self._bar.advance(self._task)
        task = self._bar.tasks[0]
        self._log_if_due(f"{task.completed:,.0f} of {task.total or 0:,.0f} {self._unit}")

    def _log_if_due(self, line: str) -> None:
        is_due = time.monotonic() - self._logged_at > _SECONDS_BETWEEN_LOG_LINES
        if is_due and not self._console.is_terminal:
            self.step(line)
