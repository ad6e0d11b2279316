"""Students' code and output as HTML in which they stay text."""

import difflib
import functools
import os

from markupsafe import Markup, escape
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.util import ClassNotFound

from grader.util.text import printable

MAX_SHOWN_CHARACTERS = 200_000

_MAX_HIGHLIGHTED_CHARACTERS = 60_000
_MAX_ALIGNED_LINES = 1000
_SAME_AS = {".ipynb": ".py", ".h": ".cpp"}


def visible_lines(text: str) -> list[str]:
    lines = text[:MAX_SHOWN_CHARACTERS].removesuffix("\n").split("\n") if text else []
    return [printable(line.removesuffix("\r").expandtabs(4)) for line in lines]


@functools.lru_cache(maxsize=16)
def highlighted(name: str, text: str) -> list[Markup]:
    """A line of HTML for each line of the text."""
    lines, ending = visible_lines(text), os.path.splitext(name.lower())[1]
    if not lines or len(text) > _MAX_HIGHLIGHTED_CHARACTERS:
        return list(map(escape, lines))
    try:
        lexer = _lexer(_SAME_AS.get(ending, ending))
    except ClassNotFound:
        return list(map(escape, lines))
    html = highlight("\n".join(lines) + "\n", lexer, HtmlFormatter(nowrap=True))
    return [Markup(line) for line in html.split("\n")[: len(lines)]]


@functools.lru_cache(maxsize=16)
def _lexer(ending: str) -> object:
    # Pygments would take this one for Objective-C.
    if ending == ".m":
        return get_lexer_by_name("octave", stripnl=False)
    return get_lexer_for_filename(f"file{ending}", stripnl=False)


def with_differences(expected: str, actual: str) -> tuple[Markup, Markup]:
    """Both texts, with what differs between them marked."""
    sides = visible_lines(expected), visible_lines(actual)
    steps = [("replace", 0, len(sides[0]), 0, len(sides[1]))]
    if max(map(len, sides)) <= _MAX_ALIGNED_LINES:
        steps = list(difflib.SequenceMatcher(None, *sides).get_opcodes())
    left: list[Markup] = []
    right: list[Markup] = []
    for _, start, end, other_start, other_end in steps:
        ours, theirs = sides[0][start:end], sides[1][other_start:other_end]
        left += [_marked(line, theirs[at : at + 1]) for at, line in enumerate(ours)]
        right += [_marked(line, ours[at : at + 1]) for at, line in enumerate(theirs)]
    return Markup("\n").join(left), Markup("\n").join(right)


def _same_start(one: str, other: str) -> int:
    for at, (ours, theirs) in enumerate(zip(one, other, strict=False)):
        if ours != theirs:
            return at
    return min(len(one), len(other))


def _marked(line: str, counterpart: list[str]) -> Markup:
    """Marks all between the first difference and the last, in whole words."""
    other = counterpart[0] if counterpart else ""
    if line == other:
        return escape(line)
    start = _same_start(line, other)
    end = len(line) - _same_start(line[start:][::-1], other[start:][::-1])
    while start and line[start - 1].isalnum():
        start -= 1
    while end < len(line) and line[end].isalnum():
        end += 1
    return Markup("{}<mark>{}</mark>{}").format(line[:start], line[start:end], line[end:])
