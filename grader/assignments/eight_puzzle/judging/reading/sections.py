"""Learns how many reports a program prints in one run, and divides an output between them.

A line that comes equally often, whatever the board, comes once in each report or once in all. A
step of a path or of a trace does not.
"""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from grader.assignments.eight_puzzle.judging.puzzle import Puzzle
from grader.assignments.eight_puzzle.judging.reading.items import Item, Text, texts_in
from grader.assignments.eight_puzzle.judging.reading.output import Output
from grader.assignments.eight_puzzle.judging.reading.paths import Path, find_path

_MAX_REPORTS = 8
_USUAL = 0.7


@dataclass(eq=False)
class Section:
    """The part of an output that is one report."""

    output: Output
    items: list[Item]
    move_words: dict[str, str] = field(default_factory=dict)

    @property
    def puzzle(self) -> Puzzle:
        return self.output.puzzle

    @cached_property
    def texts(self) -> list[Text]:
        return texts_in(self.items)

    def lines_with(self, values: Iterable[int]) -> tuple[str, ...]:
        wanted = set(values)
        return tuple(t.quote for t in self.texts if wanted & {n.value for n in t.numbers})

    @cached_property
    def path(self) -> Path | None:
        return find_path(self.items, self.puzzle.start, self.puzzle.goal, self.move_words)


@dataclass(frozen=True)
class Divider:
    reports: int = 1
    markers: frozenset[str] = frozenset()
    """The shapes of the lines that each report has once."""

    def divide(self, output: Output) -> list[Section]:
        items = output.items
        if self.reports == 1:
            return [Section(output, items)]
        markers = set(self.markers)
        if output.puzzle.cost is None:
            # A failure has lines of its own.
            markers |= {shape for shape, n in _shape_counts(output).items() if n == self.reports}
        places = [at for at, i in enumerate(items) if isinstance(i, Text) and i.shape in markers]
        # What follows the last report's last marker shows what follows each of the others'.
        ends_in_boards = bool(places) and any(isinstance(i, str) for i in items[places[-1] :][:6])
        starts, seen, last = [0], set[str](), 0
        for at in places:
            shape = _shape(items[at])
            if shape in seen and len(starts) < self.reports:
                boards = [n for n in range(last, at) if isinstance(items[n], str)]
                starts.append(boards[-1] + 1 if boards and ends_in_boards else last + 1)
                seen = set()
            seen.add(shape)
            last = at
        ends = [*starts[1:], len(items)]
        return [Section(output, items[a:b]) for a, b in zip(starts, ends, strict=True)]


def learn_divider(outputs: Sequence[Output]) -> Divider:
    """From the runs of one command on boards that can be solved."""
    counts = [_shape_counts(output) for output in outputs]
    if len({output.puzzle.cost for output in outputs}) < 2:
        return Divider()
    steady: dict[str, int] = {}
    for shape in {shape for count in counts for shape in count}:
        ((times, runs),) = Counter(count[shape] for count in counts).most_common(1)
        if runs >= max(2, _USUAL * len(counts)) and 2 <= times <= _MAX_REPORTS:
            steady[shape] = times
    # The rows of a table come one after another. They are reports only if nothing else is.
    rows = {shape for output in outputs for shape in _adjacent_shapes(output)}
    for shapes in ({s: n for s, n in steady.items() if s not in rows}, steady):
        for reports in sorted(set(shapes.values()), reverse=True):
            markers = frozenset(shape for shape, times in shapes.items() if times == reports)
            divider = Divider(reports, markers)
            if any(_are_separate_reports(divider.divide(output), markers) for output in outputs):
                return divider
    return Divider()


def _are_separate_reports(sections: list[Section], markers: frozenset[str]) -> bool:
    """Each has a path of its own, or at least two numbers that are not only said again."""
    if all(section.path and section.path.moves for section in sections):
        return len(sections) > 1
    values = []
    for section in sections:
        numbers = (n for text in section.texts if text.shape in markers for n in text.numbers)
        values.append(tuple(number.value for number in numbers))
    return min(map(len, values)) >= 2 and len(set(values)) > 1


def _shape_counts(output: Output) -> Counter[str]:
    return Counter(item.shape for item in output.items if isinstance(item, Text) and item.shape)


def _adjacent_shapes(output: Output) -> set[str]:
    shapes = list(map(_shape, output.items))
    return {shape for shape, following in itertools.pairwise(shapes) if shape == following}


def _shape(item: Item) -> str:
    return item.shape if isinstance(item, Text) else ""
