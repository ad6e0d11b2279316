"""Turns students' code and output into escaped HTML, with highlighting or differences marked."""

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
_HIGHLIGHT_AS = {".ipynb": ".py", ".h": ".cpp"}


@functools.lru_cache(maxsize=16)
def highlighted(name: str, text: str) -> list[Markup]:
    """Return each line as HTML, highlighted if the language is known and the text is short."""
    lines, ending = _visible_lines(text), os.path.splitext(name.lower())[1]
    if not lines or len(text) > _MAX_HIGHLIGHTED_CHARACTERS:
        return list(map(escape, lines))
    try:
        lexer = _lexer(_HIGHLIGHT_AS.get(ending, ending))
    except ClassNotFound:
        return list(map(escape, lines))
    html = highlight("\n".join(lines) + "\n", lexer, HtmlFormatter(nowrap=True))
    return [Markup(line) for line in html.split("\n")[: len(lines)]]


def with_differences(expected: str, actual: str) -> tuple[Markup, Markup]:
    """Return both texts as HTML, with the parts that differ inside `<mark>` tags."""
    sides = _visible_lines(expected), _visible_lines(actual)
    # Texts that are too long to align are compared line by line, as one changed block.
    steps = [("replace", 0, len(sides[0]), 0, len(sides[1]))]
    if max(map(len, sides)) <= _MAX_ALIGNED_LINES:
        steps = list(difflib.SequenceMatcher(None, *sides).get_opcodes())
    left: list[Markup] = []
    right: list[Markup] = []
    for _, start, end, other_start, other_end in steps:
        ours, theirs = sides[0][start:end], sides[1][other_start:other_end]
        left += [_mark_difference(line, theirs[at : at + 1]) for at, line in enumerate(ours)]
        right += [_mark_difference(line, ours[at : at + 1]) for at, line in enumerate(theirs)]
    return Markup("\n").join(left), Markup("\n").join(right)


def _visible_lines(text: str) -> list[str]:
    """Split the start of a text into lines, with control characters spelt out."""
    lines = text[:MAX_SHOWN_CHARACTERS].removesuffix("\n").split("\n") if text else []
    return [printable(line.removesuffix("\r").expandtabs(4)) for line in lines]


@functools.lru_cache(maxsize=16)
def _lexer(ending: str) -> object:
    # Pygments would take a MATLAB file for Objective-C.
    if ending == ".m":
        return get_lexer_by_name("octave", stripnl=False)
    return get_lexer_for_filename(f"file{ending}", stripnl=False)


def _mark_difference(line: str, counterpart: list[str]) -> Markup:
    """Mark a line from its first difference to its last, widened to whole words.

    `counterpart` holds the matching line of the other text, or is empty if there is none.
    """
    other = counterpart[0] if counterpart else ""
    if line == other:
        return escape(line)
    start = _common_prefix_length(line, other)
    end = len(line) - _common_prefix_length(line[start:][::-1], other[start:][::-1])
    while start and line[start - 1].isalnum():
        start -= 1
    while end < len(line) and line[end].isalnum():
        end += 1
    return Markup("{}<mark>{}</mark>{}").format(line[:start], line[start:end], line[end:])


def _common_prefix_length(one: str, other: str) -> int:
    for at, (ours, theirs) in enumerate(zip(one, other, strict=False)):
        if ours != theirs:
            return at
    return min(len(one), len(other))
