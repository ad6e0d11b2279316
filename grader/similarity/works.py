"""Defines a program to compare, and lays out its lines for the page."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from grader.similarity.details import Detail

_MAX_CHARACTERS = 1_000_000


@dataclass(frozen=True)
class Work:
    """One program to compare."""

    id: str
    language: str
    """The name of its language in Pygments."""
    sources: Mapping[str, str]
    """The text of each source file, by its name."""
    is_current: bool = True
    """True if it is from this class, and not from a past class or the reference."""
    name: str | None = None
    """The student's name, if the download or the roster gives it."""

    @property
    def title(self) -> str:
        return f"{self.name} ({self.id})" if self.name else self.id

    @cached_property
    def text(self) -> str:
        """Return all the source files joined, without the blank space at either end of each."""
        files = (text.strip() for text in self.sources.values())
        return "\n".join(filter(None, files))[:_MAX_CHARACTERS]

    def lines_holding(self, details: Iterable[Detail]) -> set[int]:
        """Return the lines of `text`, counted from 0, that any of these details is on."""
        line_ends = [match.start() for match in re.finditer("\n", self.text)]
        lines: set[int] = set()
        for detail in details:
            first = bisect_left(line_ends, detail.start)
            last = bisect_left(line_ends, detail.end - 1)
            lines.update(range(first, last + 1))
        return lines


class Line(NamedTuple):
    """One line of source code, as the page shows it."""

    number: int
    """Its number in the student's own file, counted from 1."""
    text: str
    is_shared: bool
    """True if it has a statement that the other program has too."""
    is_evidence: bool
    """True if it has one of the unusual details that the pair is listed for."""


@dataclass(frozen=True)
class Listing:
    """One source file, as the page shows it."""

    file_name: str
    lines: list[Line]

    @property
    def shared_ranges(self) -> str:
        """Describe the shared lines, as in `3-20, 25`. A line with no word does not end a range."""
        ranges: list[list[int]] = []
        is_in_range = False
        for line in self.lines:
            if line.is_shared and is_in_range:
                ranges[-1][1] = line.number
            elif line.is_shared:
                ranges.append([line.number, line.number])
            if line.is_shared or line.text.strip(" {};") not in ("", "else", "else:"):
                is_in_range = line.is_shared
        return ", ".join(str(low) if low == high else f"{low}-{high}" for low, high in ranges)


def listings_of(work: Work, shared: Collection[int], evidence: Collection[int]) -> list[Listing]:
    """Split `work.text` back into its files, marking the given lines.

    `shared` and `evidence` hold the numbers of lines in `work.text`, counted from 0.
    """
    texts = work.text.split("\n")
    listings = []
    start = 0
    for file_name, source in work.sources.items():
        if not source.strip() or start >= len(texts):
            continue
        blank_lines = source.removesuffix(source.lstrip()).count("\n")
        count = source.strip().count("\n") + 1
        lines = []
        for index, text in enumerate(texts[start : start + count], start):
            number = blank_lines + index - start + 1
            is_evidence = index in evidence
            is_shared = is_evidence or index in shared
            lines.append(Line(number, text.rstrip().expandtabs(4), is_shared, is_evidence))
        listings.append(Listing(file_name, lines))
        start += count
    return listings
