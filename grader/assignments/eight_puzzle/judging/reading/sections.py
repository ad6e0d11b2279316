"""Learns how many reports a program prints in one run, and divides an output between them.

A line that comes equally often, whatever the board, comes once in each report or once in all. A
step of a path or of a trace does not.

A slot is a place for a number in the layout. The slot that follows the path's length from board to
board is the cost, and so on. A plain label outranks that, and one mapping serves every case.
"""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from grader.assignments.eight_puzzle.judging.puzzle import USUAL, Convention, Puzzle
from grader.assignments.eight_puzzle.judging.reading.items import Item, Text, texts_in
from grader.assignments.eight_puzzle.judging.reading.output import Output
from grader.assignments.eight_puzzle.judging.reading.paths import Path, find_path
from grader.assignments.eight_puzzle.judging.reading.report import Field
from grader.assignments.eight_puzzle.judging.reading.vocabulary import Vocabulary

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


_NUMBERS = (Field.COST, Field.PATH_STATES, Field.COUNT)

_LABEL_WORDS = ("cost", "states", "path", "count", "aside", "measure")
_MAX_REPEATS = 3
_MIN_AGREEMENT = 0.6


class Slot(NamedTuple):
    before: str
    after: str
    is_led: bool
    from_the_end: int
    """0 for the last number in the report that has these words around it."""


Source = Sequence[Section]
"""The reports on one heuristic from one command, on different boards."""


def values_in(section: Section) -> dict[Slot, int]:
    values = {}
    later: Counter[tuple[str, str, bool]] = Counter()
    for text in reversed(section.texts):
        for before, after, is_led, value in reversed(text.numbers):
            place = (before, after, is_led)
            if value is not None and later[place] <= _MAX_REPEATS:
                # Where there is a path, ":-1" is ":-" and 1.
                values[Slot(*place, later[place])] = abs(value) if section.puzzle.cost else value
            later[place] += 1
    return values


def labels_of(slot: Slot, vocabulary: Vocabulary) -> set[Field]:
    words = slot.before if slot.is_led else f"{slot.before} {slot.after}"
    says = {meaning for meaning in _LABEL_WORDS if vocabulary.says(meaning, words)}
    if says & {"aside", "measure"} or ("h" in words.split() and "count" not in says):
        return set()
    labels = {Field.COST} if "cost" in says else set()
    labels |= {Field.PATH_STATES} if {"states", "path"} <= says else set()
    return labels | ({Field.COUNT} if "count" in says else set())


def plain_label(slot: Slot, vocabulary: Vocabulary) -> Field | None:
    """The one thing that its words can mean. In a sentence they may be another number's."""
    labels = labels_of(slot, vocabulary)
    is_plain = len(labels) == 1 and (slot.is_led or not slot.after or not slot.before)
    return labels.pop() if is_plain and not slot.from_the_end else None


def heuristics_fitting(counts: Iterable[tuple[Section, int]]) -> set[str]:
    """Those for which A*, right or with a known mistake, could give nearly all these counts."""
    pairs = [(section.puzzle, count) for section, count in counts]
    fitting = set()
    for name in ("h1", "h2", "h3") if len({count for _, count in pairs}) > 1 else ():
        hits = sum(puzzle.counts[name].could_be(count) for puzzle, count in pairs)
        if hits >= len(pairs) - len(pairs) // 4:
            fitting.add(name)
    return fitting


def heuristics_fitting_exactly(counts: Sequence[tuple[Section, int]]) -> set[str]:
    """Those for which a right A* gives all these paths and counts, by one convention."""
    fitting = set()
    is_optimal = all(_moves(section) == section.puzzle.cost for section, _ in counts)
    for name, convention in itertools.product(heuristics_fitting(counts), USUAL):
        if is_optimal and all(n in s.puzzle.counts[name].right[convention] for s, n in counts):
            fitting.add(name)
    return fitting


@dataclass(frozen=True)
class Slots:
    ranked: Mapping[Field, list[Slot]]
    """A field has several where the wording changes with the heuristic."""
    proven: frozenset[Field]
    """The fields whose first slot follows the boards."""
    spare: frozenset[Slot]
    """Those that are no field's, but change with the board and are large enough to be a count."""
    vocabulary: Vocabulary

    def value(self, field: Field, values: Mapping[Slot, int]) -> int | None:
        for slot in self.ranked[field]:
            if slot in values:
                return values[slot]
        # A special case, such as a failure, may be worded in its own way.
        labelled = (v for slot, v in values.items() if plain_label(slot, self.vocabulary) is field)
        return next(labelled, None)

    def spare_in(self, values: Mapping[Slot, int]) -> list[Slot]:
        taken = [next((s for s in own if s in values), None) for own in self.ranked.values()]
        spare = (slot for slot in values if slot in self.spare and slot not in taken)
        return [s for s in spare if not self.vocabulary.says("measure", f"{s.before} {s.after}")]

    def is_traced(self, field: Field, values: Mapping[Slot, int]) -> bool:
        """Whether the field's line comes too often, or changes too much, to be a result."""
        own = [v for slot, v in values.items() if field in labels_of(slot, self.vocabulary)]
        return len(own) > 2 or len(set(own)) > 1


def learn_slots(sources: Sequence[Source], vocabulary: Vocabulary) -> Slots:
    seen: dict[Slot, list[list[tuple[Section, int]]]] = defaultdict(list)
    for source in sources:
        own = defaultdict(list)
        for section in source:
            for slot, value in values_in(section).items():
                own[slot].append((section, value))
        for slot, values in own.items():
            seen[slot].append(values)
    traces = {slot[:3] for slot in seen if slot.from_the_end == _MAX_REPEATS}

    scores: dict[Field, dict[Slot, tuple[float, ...]]] = {field: {} for field in _NUMBERS}
    proven, spare = set(), set()
    for slot, by_source in seen.items():
        labels, plain = labels_of(slot, vocabulary), plain_label(slot, vocabulary)
        # The last of a running total is the total, but the number of the last step is no cost.
        if slot[:3] in traces and (not plain or slot.from_the_end):
            continue
        fits = _fits(by_source)
        varies = len({value for values in by_source for _, value in values}) > 1
        # With a bold h4 the count may follow the cost, so a wording of its own is enough.
        is_apart = not any(fits.values()) or len(by_source) < len(sources) / 2
        if varies and is_apart and not plain and _may_be_a_count(by_source):
            spare.add(slot)
        for quantity in _NUMBERS:
            if fits[quantity] and plain in (None, quantity):
                scores[quantity][slot] = (3 if quantity in labels else 1, fits[quantity])
                proven.add(quantity)
            elif plain is quantity:
                scores[quantity][slot] = (2 if varies and slot[:3] not in traces else 0, 0)
    ranked = {
        quantity: sorted(own, key=lambda slot: own[slot], reverse=True)
        for quantity, own in scores.items()
    }
    return Slots(ranked, frozenset(proven), frozenset(spare), vocabulary)


def _fits(by_source: list[list[tuple[Section, int]]]) -> dict[Field, float]:
    """How well one slot's values follow each quantity. 0 means that they don't."""
    pairs = [(_moves(section), value) for values in by_source for section, value in values]
    fits = dict.fromkeys(_NUMBERS, 0.0)
    for quantity, extra in ((Field.COST, 0), (Field.PATH_STATES, 1)):
        hits = [value for moves, value in pairs if value == moves + extra]
        if len(set(hits)) > 1 and len(hits) >= _MIN_AGREEMENT * len(pairs):
            fits[quantity] = len(hits) / len(pairs)
    if not any(fits.values()):
        for values in by_source:
            for name in heuristics_fitting(values):
                # Of two counts, the number expanded says more about the search.
                spans = (s.puzzle.counts[name].right[Convention.EXPANDED] for s, _ in values)
                expanded = sum(
                    value in span for span, (_, value) in zip(spans, values, strict=True)
                )
                fits[Field.COUNT] += 1 + expanded / len(values)
    return fits


def _may_be_a_count(by_source: list[list[tuple[Section, int]]]) -> bool:
    return all(value >= _moves(section) for values in by_source for section, value in values)


def _moves(section: Section) -> int:
    return (section.path and section.path.moves) or section.puzzle.cost or 0
