"""Terminal output. All text goes through `plain`, which disables markup and control characters."""

import io
import sys

from rich.console import Console
from rich.text import Text

from grader.util.text import printable

_UNLIMITED_WIDTH = 10_000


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
