"""Compares an output with the reference's, and finds the first difference that counts.

There are three modes. `exact` compares bytes, `lines` ignores blanks at the ends of lines and of
the output, and `tokens` ignores the amount of space between words. In the last two, equal values
match however they are spelt, and a course can have some kinds of near miss ignored as well.
"""

import itertools
import re
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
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
_CONTROL_BYTE = re.compile(rb"[\x00-\x06\x0e-\x1a\x1c-\x1f]")
_BLOCK_BYTES = 4096


class NearMiss(StrEnum):
    """A way to differ that matters in some assignments and not in others, as `ignore` names it."""

    LINE_ORDER = "line-order"
    SPACING = "spacing"
    CASE = "case"
    LAST_DIGITS = "last-digits"
    PROMPTS = "prompts"
    """The text that a program prints before it reads, such as "Enter a number: ".

    Finding it takes another run, so `OutputKey` handles this kind and `Comparison` does not.
    """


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

        If the order of the lines is ignored, the difference is a line that only one of them has.
        """
        difference = self._first_difference_in_order(expected, actual)
        if not difference or self.mode == "exact":
            return difference
        if values.has_json_object(expected) and not _is_far_longer(actual, expected):
            expected, actual = values.with_sorted_keys(expected), values.with_sorted_keys(actual)
            if not self._first_difference_in_order(expected, actual):
                return None
        if NearMiss.LINE_ORDER in self.ignored:
            return self._first_unmatched_line(expected, actual)
        return difference

    def near_misses(self, expected: bytes, actual: bytes) -> list[NearMiss]:
        """Return the fewest kinds of near miss that we must ignore to make a wrong output right.

        The list is empty if the output is wrong in some other way.
        """
        if _is_far_longer(actual, expected):
            return []
        kinds = [kind for kind in NearMiss if kind not in (*self.ignored, NearMiss.PROMPTS)]
        if self.tolerance is not None and NearMiss.LAST_DIGITS in kinds:
            kinds.remove(NearMiss.LAST_DIGITS)
        mode = "lines" if self.mode == "exact" else self.mode

        def is_enough(forgiven: Sequence[NearMiss]) -> bool:
            lenient = replace(self, mode=mode, ignored=self.ignored.union(forgiven))
            return not lenient.first_difference(expected, actual)

        if is_enough(()):
            # Only `exact` minds the blanks at the ends of lines, or how a value is spelt.
            is_spacing = self.mode == "exact" and expected.split() == actual.split()
            return [NearMiss.SPACING] if is_spacing else []
        # Sorting lines is slow, so it is tried last, and only if the numbers allow it to help.
        in_order = [kind for kind in kinds if kind is not NearMiss.LINE_ORDER]
        if found := smallest_set(in_order, is_enough):
            return found
        if kinds == in_order or not values.have_equal_totals(expected, actual, self.tolerance):
            return []
        return smallest_set(kinds, is_enough, needed=[NearMiss.LINE_ORDER])

    def _first_difference_in_order(self, expected: bytes, actual: bytes) -> Difference | None:
        if expected == actual:
            return None
        start = _after_equal_lines(expected, actual)
        pairs = itertools.zip_longest(self._parts(expected, start), self._parts(actual, start))
        for wanted, given in pairs:
            if wanted is None or given is None or not self._are_equal(wanted.text, given.text):
                return Difference(wanted, given)
        return None

    def _parts(self, output: bytes, start: int) -> Iterator[Part]:
        if NearMiss.SPACING in self.ignored:
            pattern = WORD
        elif self.mode == "lines":
            return _trimmed_lines(output, start)
        else:
            pattern = _TOKEN if self.mode == "tokens" else _EXACT_LINE
        return (Part(match[1], match.start()) for match in pattern.finditer(output, start))

    def _are_equal(self, expected: bytes, actual: bytes) -> bool:
        if expected == actual:
            return True
        if self.mode == "exact":
            return False
        if NearMiss.CASE in self.ignored:
            expected, actual = lower_case(expected), lower_case(actual)
        return values.have_equal_values(expected, actual, self.is_close)

    def is_close(self, expected: bytes, actual: bytes) -> bool:
        """Return True if two finite numbers differ by no more than the course allows."""
        if self.tolerance is not None and values.is_within(self.tolerance, expected, actual):
            return True
        forgives_digits = NearMiss.LAST_DIGITS in self.ignored
        return forgives_digits and values.differs_in_last_digits(expected, actual)

    def _first_unmatched_line(self, expected: bytes, actual: bytes) -> Difference | None:
        """Pair the outputs' lines off in any order, and return one that is left over."""
        wanted = list(self._lines(expected))
        # One line too many is enough to show, however many more there are.
        given = list(itertools.islice(self._lines(actual), len(wanted) + 1))
        wanted, given = _without_copies(wanted, of=given), _without_copies(given, of=wanted)
        has_too_many = len(given) > len(wanted)
        # Once they are sorted, a line's partner is nearly always the first that is left.
        unpaired = deque(sorted(given, key=_sort_key))
        for line in sorted(wanted, key=_sort_key):
            for at, other in enumerate(unpaired):
                if not self._first_difference_in_order(line.text, other.text):
                    del unpaired[at]
                    break
            else:
                return Difference(None, unpaired[0]) if has_too_many else Difference(line, None)
        return Difference(None, unpaired[0]) if unpaired else None

    def _lines(self, output: bytes) -> Iterator[Part]:
        return (line for line in _trimmed_lines(output) if line.text or not self.compares_words)


def is_blank(output: bytes) -> bool:
    return not _VISIBLE.search(output)


def is_binary(output: bytes) -> bool:
    """Return True if a file has bytes that no text would, and is not text in UTF-16."""
    return bool(_CONTROL_BYTE.search(output)) and not output.startswith((b"\xff\xfe", b"\xfe\xff"))


def lower_case(text: bytes) -> bytes:
    return text.decode(errors="surrogateescape").casefold().encode(errors="surrogateescape")


def smallest_set(
    kinds: Sequence[NearMiss],
    is_enough: Callable[[Sequence[NearMiss]], bool],
    needed: Sequence[NearMiss] = (),
) -> list[NearMiss]:
    """Return the fewest kinds that are enough, starting from `needed`. If none are, return []."""
    if not is_enough(kinds):
        return []
    others = [kind for kind in kinds if kind not in needed]
    for size in range(0 if needed else 1, len(others)):
        for chosen in itertools.combinations(others, size):
            if is_enough([*needed, *chosen]):
                return [*needed, *chosen]
    return list(kinds)


def _is_far_longer(actual: bytes, expected: bytes) -> bool:
    """Return True for a flood of output, which is not worth searching for a near miss."""
    return len(actual) > 4 * len(expected) + 100_000


def _after_equal_lines(expected: bytes, actual: bytes) -> int:
    """Skip quickly over the start that two long outputs share, and return a line's offset."""
    end = _BLOCK_BYTES
    while end < len(expected) and actual.startswith(
        expected[end - _BLOCK_BYTES : end], end - _BLOCK_BYTES
    ):
        end += _BLOCK_BYTES
    return expected.rfind(b"\n", 0, end - _BLOCK_BYTES) + 1


def _trimmed_lines(output: bytes, start: int = 0) -> Iterator[Part]:
    """Yield each line without its trailing blanks, up to the last line that is not blank."""
    next_visible = -1
    for match in _LINE.finditer(output, start):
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


def _sort_key(line: Part) -> tuple[bytes, list[float], list[float]]:
    """Return a key that puts nearly equal lines side by side: their words, then their numbers."""
    pieces = values.NUMBER.split(lower_case(line.text))
    numbers = [float(number) for number in pieces[1::2]]
    # Rounded numbers come first, so that noise in one column can't outrank the next column.
    rounded = [round(number, 3) for number in numbers]
    return b"".join(b"".join(pieces[::2]).split()), rounded, numbers
