"""Compares an output with the reference's, and finds the first difference that counts.

There are three modes. `exact` compares bytes, `lines` ignores blanks at the ends of lines and of
the output, and `tokens` ignores the amount of space between words. In the last two, equal values
match however they are spelt, and a course can have some kinds of near miss ignored as well.
"""

import itertools
import re
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from enum import StrEnum
from typing import Literal, NamedTuple

from grader.assignments.custom.judging import values

Mode = Literal["exact", "lines", "tokens"]

_LINE = re.compile(rb"([^\r\n]*)(?:\r?\r?\n|\r|\Z)")
_EXACT_LINE = re.compile(rb"([^\n]*\n|[^\n]+)")
_TOKEN = re.compile(rb"(\S+)")
# Even when spacing is ignored, the space between two words or two numbers must be there.
WORD = re.compile(rb"(%s|[A-Za-z_\x80-\xff]+|\d+|\S)" % values.NUMBER.pattern)
_VISIBLE = re.compile(rb"\S")


class NearMiss(StrEnum):
    """A way to differ that matters in some assignments and not in others, as `ignore` names it."""

    LINE_ORDER = "line-order"
    SPACING = "spacing"
    CASE = "case"
    LAST_DIGITS = "last-digits"
    PROMPTS = "prompts"
    """Only another run can show which text is a prompt, so `OutputKey` deals with this one."""


class Part(NamedTuple):
    """A line or a token, with its position in the output."""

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
    """How far a number may be from the expected one."""
    ignored: frozenset[NearMiss] = frozenset()

    @property
    def compares_words(self) -> bool:
        return self.mode == "tokens" or NearMiss.SPACING in self.ignored

    def first_difference(self, expected: bytes, actual: bytes) -> Difference | None:
        """Return where the outputs first differ, or None if they count as the same.

        If the order of the lines is ignored, it has a line of each that the other lacks.
        """
        difference = self._first_difference_in_order(expected, actual)
        if not difference or self.mode == "exact":
            return difference
        if values.has_json_object(expected):
            expected, actual = values.with_sorted_keys(expected), values.with_sorted_keys(actual)
            if not self._first_difference_in_order(expected, actual):
                return None
        if NearMiss.LINE_ORDER in self.ignored:
            return self._first_unmatched_line(expected, actual)
        return difference

    def near_misses(self, expected: bytes, actual: bytes) -> list[NearMiss]:
        """Return the fewest kinds that, if ignored too, would make a wrong output right.

        The list is empty if the output is wrong in some other way.
        """
        kinds = [kind for kind in NearMiss if kind not in (*self.ignored, NearMiss.PROMPTS)]
        if self.tolerance is not None and NearMiss.LAST_DIGITS in kinds:
            kinds.remove(NearMiss.LAST_DIGITS)
        if NearMiss.LINE_ORDER in kinds and self._has_other_digits(expected, actual):
            kinds.remove(NearMiss.LINE_ORDER)

        def is_enough(forgiven: list[NearMiss]) -> bool:
            mode = "lines" if self.mode == "exact" else self.mode
            lenient = replace(self, mode=mode, ignored=self.ignored.union(forgiven))
            return not lenient.first_difference(expected, actual)

        if not is_enough(kinds):
            return []
        for kind in list(kinds):
            if is_enough([other for other in kinds if other is not kind]):
                kinds.remove(kind)
        if not kinds and self.mode == "exact" and expected.split() == actual.split():
            # It differs in the blanks at the ends of lines, which no other mode minds.
            return [NearMiss.SPACING]
        return kinds

    def _has_other_digits(self, expected: bytes, actual: bytes) -> bool:
        """Return True if a quick count shows that reordering the lines would not help."""
        if self.tolerance is not None or b"." in expected or b"." in actual:
            return False
        return any(expected.count(digit) != actual.count(digit) for digit in b"123456789")

    def _first_difference_in_order(self, expected: bytes, actual: bytes) -> Difference | None:
        if expected == actual:
            return None
        for wanted, given in itertools.zip_longest(self._parts(expected), self._parts(actual)):
            if wanted is None or given is None or not self._are_equal(wanted.text, given.text):
                return Difference(wanted, given)
        return None

    def _parts(self, output: bytes) -> Iterator[Part]:
        if NearMiss.SPACING in self.ignored:
            pattern = WORD
        elif self.mode == "lines":
            return _trimmed_lines(output)
        else:
            pattern = _TOKEN if self.mode == "tokens" else _EXACT_LINE
        return (Part(match[1], match.start()) for match in pattern.finditer(output))

    def _are_equal(self, expected: bytes, actual: bytes) -> bool:
        if expected == actual:
            return True
        if self.mode == "exact":
            return False
        if NearMiss.CASE in self.ignored:
            expected, actual = lower_case(expected), lower_case(actual)
        return values.have_equal_values(expected, actual, self._is_close)

    def _is_close(self, expected: bytes, actual: bytes) -> bool:
        if self.tolerance is not None and values.is_within(self.tolerance, expected, actual):
            return True
        forgives_digits = NearMiss.LAST_DIGITS in self.ignored
        return forgives_digits and values.differs_in_last_digits(expected, actual)

    def _first_unmatched_line(self, expected: bytes, actual: bytes) -> Difference | None:
        """Pair the outputs' lines off in any order, and return one that is left over."""
        wanted, given = self._lines(expected), self._lines(actual)
        wanted, given = _without_copies(wanted, of=given), _without_copies(given, of=wanted)
        # Once they are sorted, a line's partner is nearly always the first that is left.
        unpaired = deque(sorted(given, key=_sort_key))
        for line in sorted(wanted, key=_sort_key):
            for at, other in enumerate(unpaired):
                if not self._first_difference_in_order(line.text, other.text):
                    del unpaired[at]
                    break
            else:
                return Difference(line, None)
        return Difference(None, unpaired[0]) if unpaired else None

    def _lines(self, output: bytes) -> list[Part]:
        return [line for line in _trimmed_lines(output) if line.text or not self.compares_words]


def is_blank(output: bytes) -> bool:
    return not _VISIBLE.search(output)


def lower_case(text: bytes) -> bytes:
    return text.decode(errors="surrogateescape").casefold().encode(errors="surrogateescape")


def _trimmed_lines(output: bytes) -> Iterator[Part]:
    """Yield each line without its trailing blanks, up to the last line that is not blank."""
    next_visible = -1
    for match in _LINE.finditer(output):
        if match.start() > next_visible:
            visible = _VISIBLE.search(output, match.start())
            if not visible:
                return
            next_visible = visible.start()
        yield Part(match[1].rstrip(), match.start())


def _without_copies(lines: list[Part], of: list[Part]) -> list[Part]:
    """Return the lines that are left when each line of the other list cancels one copy."""
    copies, left = Counter(line.text for line in of), []
    for line in lines:
        if copies[line.text]:
            copies[line.text] -= 1
        else:
            left.append(line)
    return left


def _sort_key(line: Part) -> tuple[bytes, list[float]]:
    """Return a key that puts nearly equal lines side by side: their words, then their numbers."""
    pieces = values.NUMBER.split(lower_case(line.text))
    return b"".join(b"".join(pieces[::2]).split()), [float(number) for number in pieces[1::2]]
