"""A program's files as the page shows them: numbered lines, with the shared ones marked."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from grader.similarity.documents import Work


class Line(NamedTuple):
    number: int
    """Its number in the student's own file, counted from 1."""
    text: str
    is_shared: bool


@dataclass(frozen=True)
class Listing:
    file_name: str
    lines: list[Line]

    @property
    def shared_ranges(self) -> str:
        """The numbers of the shared lines, such as `3-20, 25`. Blank lines don't end a range."""
        ranges: list[list[int]] = []
        is_in_range = False
        for line in self.lines:
            if line.is_shared and is_in_range:
                ranges[-1][1] = line.number
            elif line.is_shared:
                ranges.append([line.number, line.number])
            if line.text.strip():
                is_in_range = line.is_shared
        return ", ".join(str(low) if low == high else f"{low}-{high}" for low, high in ranges)


def listings_of(work: Work, shared: Collection[int]) -> list[Listing]:
    """Splits `work.text` back into its files. `shared` holds lines of that text, counted from 0."""
    texts = work.text.split("\n")
    listings = []
    start = 0
    for file_name, source in work.sources.items():
        if not source.strip() or start >= len(texts):
            continue
        blank_lines = source.removesuffix(source.lstrip()).count("\n")
        count = source.strip().count("\n") + 1
        lines = []
        for index, text in enumerate(texts[start : start + count]):
            shown = text.rstrip().expandtabs(4)
            lines.append(Line(blank_lines + index + 1, shown, start + index in shared))
        listings.append(Listing(file_name, lines))
        start += count
    return listings
