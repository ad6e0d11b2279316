"""The three ways to compare two outputs. None of them copies an output whole."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal, NamedTuple

Mode = Literal["exact", "lines", "tokens"]

_LINE = re.compile(rb"([^\r\n]*)(?:\r?\r?\n|\r|\Z)")
_EXACT_LINE = re.compile(rb"([^\n]*\n|[^\n]+)")
_TOKEN = re.compile(rb"(\S+)")
_VISIBLE = re.compile(rb"\S")
_NUMBER = re.compile(rb"[-+]?(?:\d{1,400}(?:\.\d{0,400})?|\.\d{1,400})(?:[eE][-+]?\d{1,4})?")


class Part(NamedTuple):
    """A line or a token."""

    text: bytes
    offset: int


class Difference(NamedTuple):
    """The first two parts that differ. None stands for the end of an output."""

    expected: Part | None
    actual: Part | None


@dataclass(frozen=True)
class Comparison:
    mode: Mode = "lines"
    tolerance: Decimal | None = None
    """How far a number may be from the expected one: absolutely, or relatively if that is more."""

    def first_difference(self, expected: bytes, actual: bytes) -> Difference | None:
        if expected == actual:
            return None
        for wanted, given in itertools.zip_longest(self._parts(expected), self._parts(actual)):
            if wanted is None or given is None or not self._are_equal(wanted.text, given.text):
                return Difference(wanted, given)
        return None

    def _parts(self, output: bytes) -> Iterator[Part]:
        if self.mode == "lines":
            return _trimmed_lines(output)
        pattern = _TOKEN if self.mode == "tokens" else _EXACT_LINE
        return (Part(match[1], match.start()) for match in pattern.finditer(output))

    def _are_equal(self, expected: bytes, actual: bytes) -> bool:
        if expected == actual:
            return True
        if self.tolerance is None or not (is_number(expected) and is_number(actual)):
            return False
        wanted, given = Decimal(expected.decode()), Decimal(actual.decode())
        return abs(wanted - given) <= self.tolerance * max(Decimal(1), abs(wanted))


def is_number(token: bytes) -> bool:
    return bool(_NUMBER.fullmatch(token))


def is_blank(output: bytes, start: int = 0) -> bool:
    return not _VISIBLE.search(output, start)


def _trimmed_lines(output: bytes) -> Iterator[Part]:
    """Each line without its trailing blanks, up to the last line that holds anything."""
    next_visible = -1
    for match in _LINE.finditer(output):
        if match.start() > next_visible:
            visible = _VISIBLE.search(output, match.start())
            if not visible:
                return
            next_visible = visible.start()
        yield Part(match[1].rstrip(), match.start())
