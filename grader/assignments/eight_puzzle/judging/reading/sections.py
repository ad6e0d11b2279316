"""Divides an output into sections, and works out what the sections' numbers and heuristics are.

A *section* is the part of an output that holds one report. Three things are learnt by comparing a
program's runs on different boards, in this order:

1. Where each section begins (`learn_divider`). A line that comes four times whatever the board
comes once in each of four reports. A step of a path or of a trace is not so regular.
2. Which number is which (`learn_slots`). A *slot* is a place in the layout where a number goes. The
slot that matches the path's length on every board is the cost, and so on. One mapping serves all
the cases, so a program gains nothing by printing several guesses.
3. Which heuristic each section is about (`identify`), from its heading and its counts.
"""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from grader.assignments.eight_puzzle.judging.boards import BOUNDED, HEURISTICS
from grader.assignments.eight_puzzle.judging.parts import Field
from grader.assignments.eight_puzzle.judging.puzzle import USUAL, Convention, Puzzle
from grader.assignments.eight_puzzle.judging.reading.items import Item, Text, texts_in
from grader.assignments.eight_puzzle.judging.reading.output import Output
from grader.assignments.eight_puzzle.judging.reading.paths import Path, find_path
from grader.assignments.eight_puzzle.judging.reading.vocabulary import Vocabulary

OTHER = "other"
"""The name for a search that uses none of the four heuristics, such as a greedy one."""

_MAX_REPORTS = 8

NUMERIC_FIELDS = (Field.COST, Field.PATH_STATES, Field.COUNT)
_LABEL_WORDS = ("cost", "states", "path", "count", "aside", "measure")
# A number with the same words around it more often than this, in one report, is part of a trace.
_MAX_REPEATS = 3
# A slot follows the path's length if it does so in at least this share of the reports.
_MIN_AGREEMENT = 0.6


@dataclass(eq=False)
class Section:
    """The part of an output that holds one report."""

    output: Output
    items: list[Item]
    first: int = 0
    """The position of its first item among the output's."""
    move_words: dict[str, str] = field(default_factory=dict)
    """The program's own words for the directions. Set this before `path` is first used."""

    @property
    def puzzle(self) -> Puzzle:
        return self.output.puzzle

    @cached_property
    def texts(self) -> list[Text]:
        return texts_in(self.items)

    @cached_property
    def path(self) -> Path | None:
        return find_path(self.items, self.puzzle.start, self.puzzle.goal, self.move_words)


Series = Sequence[Section]
"""The same report on different boards, such as the second report of every run of `all`."""

_SlotValues = list[tuple[Section, int]]
"""The value that one slot has in each section of a series."""

# 1. Where each section begins


@dataclass(frozen=True)
class Divider:
    """Knows how to divide the outputs of one command into their reports."""

    reports: int = 1
    """The number of reports in each output."""
    markers: frozenset[str] = frozenset()
    """The shapes of the lines that come once in each report."""
    steps: frozenset[str] = frozenset()
    """The shapes of the lines that come more often when the path is longer."""
    openings: tuple[str, ...] = ()
    """The first line of each report after the first, if those lines are always the same."""

    def divide(self, output: Output) -> list[Section]:
        """Split the output, starting a new section whenever a marker comes round again."""
        starts = self._starts_by_markers(output) if self.reports > 1 else [0]
        if len(starts) < self.reports and self.openings:
            # A search that gives up prints none of the markers, but it still has its heading.
            quotes = [item.quote if isinstance(item, Text) else "" for item in output.items]
            if all(quotes.count(opening) == 1 for opening in self.openings):
                starts = sorted([0, *map(quotes.index, self.openings)])
        bounds = itertools.pairwise([*starts, len(output.items)])
        return [Section(output, output.items[start:end], start) for start, end in bounds]

    def _starts_by_markers(self, output: Output) -> list[int]:
        items, places = output.items, self._marker_places(output)
        # If boards follow the last report's last marker, each report must end with its boards.
        tail = items[places[-1] : places[-1] + 6] if places else []
        ends_in_boards = any(isinstance(item, str) for item in tail)

        starts = [0]
        seen: set[str] = set()
        last_marker = 0
        for at in places:
            shape = _shape(items[at])
            if shape in seen and len(starts) < self.reports:
                boards = [n for n in range(last_marker, at) if isinstance(items[n], str)]
                start = last_marker + 1
                if boards and ends_in_boards:
                    start = boards[-1] + 1
                    # A line that comes under every board, such as its depth, stays with the last.
                    while start < at and _shape(items[start]) in self.steps:
                        start += 1
                starts.append(start)
                seen = set()
            seen.add(shape)
            last_marker = at
        return starts

    def _marker_places(self, output: Output) -> list[int]:
        """Return the positions of the items that are markers."""
        markers = set(self.markers)
        if output.puzzle.cost is None:
            # The markers were learnt on solvable boards, but a failure has lines of its own.
            for shape, times in _shape_counts(output).items():
                if times == self.reports:
                    markers.add(shape)
        return [at for at, item in enumerate(output.items) if _shape(item) in markers]


def learn_divider(outputs: Sequence[Output]) -> Divider:
    """Learn how to divide the outputs of one command, from its runs on solvable boards."""
    # The easiest boards are used, since a program may give up on the others.
    by_cost = {output.puzzle.cost or 0: output for output in outputs}
    easiest = [by_cost[cost] for cost in sorted(by_cost)[:2]]
    if len(easiest) < 2:
        # With only one length of path, the steps of a path would look as regular as markers.
        return Divider()
    first, second = map(_shape_counts, easiest)
    steady = {}
    for shape, times in first.items():
        if second[shape] == times and 2 <= times <= _MAX_REPORTS:
            steady[shape] = times
    # The rows of a table come one straight after another. They count as reports only if no
    # other lines do.
    table_rows: set[str] = set()
    for output in outputs:
        table_rows |= _adjacent_shapes(output)
    without_rows = {shape: times for shape, times in steady.items() if shape not in table_rows}

    for shapes in (without_rows, steady):
        for reports in sorted(set(shapes.values()), reverse=True):
            markers = frozenset(shape for shape, times in shapes.items() if times == reports)
            divider = Divider(reports, markers, frozenset(second - first))
            if _are_separate_reports([divider.divide(output) for output in outputs], markers):
                return replace(divider, openings=_common_openings(divider, easiest))
    return Divider()


def _common_openings(divider: Divider, outputs: Sequence[Output]) -> tuple[str, ...]:
    """Return the first line of each report after the first, if all these outputs have the same."""
    found = set()
    for output in outputs:
        firsts = [section.items[0] for section in divider.divide(output)[1:] if section.items]
        found.add(tuple(item.quote for item in firsts if isinstance(item, Text)))
    openings = found.pop()
    return openings if not found and len(openings) == divider.reports - 1 else ()


def _are_separate_reports(divided: list[list[Section]], markers: frozenset[str]) -> bool:
    """Return True if the sections are different reports, and not one report that repeats itself.

    Either each has a path of its own, or each has at least two numbers. Those must differ between
    the sections, and also between the boards, which the numbers in a row of prompts do not.
    """
    distinct = set()
    for sections in divided:
        if len(sections) > 1 and all(section.path and section.path.moves for section in sections):
            return True
        values = tuple(_marked_numbers(section, markers) for section in sections)
        if min(map(len, values)) >= 2 and len(set(values)) > 1:
            distinct.add(values)
    return len(distinct) > 1


def _marked_numbers(section: Section, markers: frozenset[str]) -> tuple[int | None, ...]:
    texts = [text for text in section.texts if text.shape in markers]
    return tuple(number.value for text in texts for number in text.numbers)


def _shape_counts(output: Output) -> Counter[str]:
    return Counter(item.shape for item in output.items if isinstance(item, Text) and item.shape)


def _adjacent_shapes(output: Output) -> set[str]:
    """Return the shapes that come on two lines in a row."""
    shapes = list(map(_shape, output.items))
    return {shape for shape, following in itertools.pairwise(shapes) if shape == following}


def _shape(item: Item) -> str:
    return item.shape if isinstance(item, Text) else ""


# 2. Which number is which


class Slot(NamedTuple):
    """A place in the layout where a number goes, known by the words around it."""

    before: str
    after: str
    follows_colon: bool
    from_the_end: int
    """The number of later numbers in the report that have the same words around them."""

    @property
    def wording(self) -> tuple[str, str, bool]:
        """Return what this slot has in common with the other repeats of its line."""
        return self.before, self.after, self.follows_colon


Ranking = dict[Field, list[Slot]]
"""Each field's slots, best first. It has several if its wording depends on the heuristic."""


def learn_slots(all_series: Sequence[Series], vocabulary: Vocabulary) -> tuple[Ranking, bool]:
    """Propose the slots of the cost, the number of states on the path, and the count.

    Also return whether any slot's values fit the boards, and not just its label.

    A slot ranks highest if both its label and its values fit the field. A clear label alone comes
    next, so that a wrong number labelled "Cost" is marked as a wrong cost. Then come values that
    fit without a label, and last a clear label on a number that never changes or is part of a
    trace.
    """
    readings = _values_by_slot(all_series)
    traces = {slot.wording for slot in readings if slot.from_the_end == _MAX_REPEATS}

    scores: dict[Field, dict[Slot, tuple[float, ...]]] = {field: {} for field in NUMERIC_FIELDS}
    is_proven = False
    for slot, by_series in readings.items():
        labels, plain = labels_of(slot, vocabulary), plain_label(slot, vocabulary)
        is_in_a_trace = slot.wording in traces
        # The last of a labelled running total is the total, but the last step's number is no cost.
        is_a_total = plain or vocabulary.says("depth", slot.before)
        if is_in_a_trace and (not is_a_total or slot.from_the_end):
            continue
        fits = _fits(by_series)
        varies = len({value for series in by_series for _, value in series}) > 1
        for quantity in NUMERIC_FIELDS:
            if fits[quantity] and plain in (None, quantity):
                scores[quantity][slot] = (3 if quantity in labels else 1, fits[quantity])
                is_proven = True
            elif plain is quantity:
                scores[quantity][slot] = (2 if varies and not is_in_a_trace else 0, 0)

    ranked = {}
    for quantity, by_slot in scores.items():
        ranked[quantity] = sorted(by_slot, key=by_slot.__getitem__, reverse=True)
    return ranked, is_proven


def values_in(section: Section) -> dict[Slot, int]:
    """Return the section's whole numbers by slot, from the last to the first."""
    return {number.slot: number.value for number in numbers_in(section)}


class PlacedNumber(NamedTuple):
    slot: Slot
    value: int
    item: int
    """The position of its text among the section's items."""
    rank: int
    """Its position among that text's numbers."""


def numbers_in(section: Section) -> Iterator[PlacedNumber]:
    """Yield the section's whole numbers from the last to the first, apart from most of a trace."""
    later: Counter[tuple[str, str, bool]] = Counter()
    for at, text in reversed(list(enumerate(section.items))):
        numbers = text.numbers if isinstance(text, Text) else ()
        for rank, (before, after, follows_colon, value) in reversed(list(enumerate(numbers))):
            wording = (before, after, follows_colon)
            if value is not None and later[wording] <= _MAX_REPEATS:
                # If the puzzle has a path, "Cost :-1" is the separator ":-" and then 1.
                meant = abs(value) if section.puzzle.cost else value
                yield PlacedNumber(Slot(*wording, later[wording]), meant, at, rank)
            later[wording] += 1


def labels_of(slot: Slot, vocabulary: Vocabulary) -> set[Field]:
    """Return the fields that the words around the slot could mean."""
    words = slot.before if slot.follows_colon else f"{slot.before} {slot.after}"
    says = {meaning for meaning in _LABEL_WORDS if vocabulary.says(meaning, words)}
    is_a_heuristic_value = "h" in words.split() and "count" not in says
    if "aside" in says or "measure" in says or is_a_heuristic_value:
        return set()
    labels = set()
    if "cost" in says:
        labels.add(Field.COST)
    if "states" in says and "path" in says:
        labels.add(Field.PATH_STATES)
    if "count" in says:
        labels.add(Field.COUNT)
    return labels


def plain_label(slot: Slot, vocabulary: Vocabulary) -> Field | None:
    """Return the field that the slot is clearly labelled as, if there is exactly one.

    A number in the middle of a sentence has no clear label, as the words may be about another.
    """
    labels = labels_of(slot, vocabulary)
    is_mid_sentence = slot.before and slot.after and not slot.follows_colon
    if len(labels) != 1 or is_mid_sentence or slot.from_the_end:
        return None
    return labels.pop()


def _values_by_slot(all_series: Sequence[Series]) -> dict[Slot, list[_SlotValues]]:
    """Collect each slot's values, with one list for each series that has the slot."""
    readings: dict[Slot, list[_SlotValues]] = defaultdict(list)
    for series in all_series:
        own = defaultdict(list)
        for section in series:
            for slot, value in values_in(section).items():
                own[slot].append((section, value))
        for slot, values in own.items():
            readings[slot].append(values)
    return readings


def _fits(by_series: list[_SlotValues]) -> dict[Field, float]:
    """Score how well one slot's values fit each field. A score of 0 means that they don't."""
    pairs = list(itertools.chain.from_iterable(by_series))
    fits = dict.fromkeys(NUMERIC_FIELDS, 0.0)
    for quantity, extra in ((Field.COST, 0), (Field.PATH_STATES, 1)):
        hits = [value for section, value in pairs if value == _path_length(section) + extra]
        if len(set(hits)) > 1 and len(hits) >= _MIN_AGREEMENT * len(pairs):
            fits[quantity] = len(hits) / len(pairs)
    if any(fits.values()):
        return fits
    for readings in by_series:
        for name in heuristics_fitting(readings):
            # If a program prints two counts, we prefer the number of states expanded.
            expanded = _count_in_range(readings, name, Convention.EXPANDED)
            fits[Field.COUNT] += 1 + expanded / len(readings)
    return fits


def _path_length(section: Section) -> int:
    """Return the number of moves in the section's path if that is valid, or else the optimum."""
    if section.path and section.path.moves:
        return section.path.moves
    return section.puzzle.cost or 0


# 3. Which heuristic each section is about


@dataclass(frozen=True)
class Clues:
    """The evidence about which heuristic one series of reports uses."""

    described: str | None
    """The heuristic that its heading describes, such as h3 for "Manhattan"."""
    numbered: str | None
    """The one that its heading numbers. This is weaker, as programs have their own numberings."""
    fits: frozenset[str]
    """The heuristics that could give its counts, perhaps with a known mistake."""
    fits_exactly: frozenset[str] = frozenset()
    """The heuristics that give its counts and its paths' lengths with no mistake."""


# Ways to tell that a report is about the named heuristic, in the order in which they are tried.
_TESTS: tuple[Callable[[Clues, str], bool], ...] = (
    lambda clues, name: clues.described == name,
    lambda clues, name: clues.described == name and name in clues.fits,
    lambda clues, name: clues.described == name and name in clues.fits_exactly,
    lambda clues, name: clues.numbered == name and name in clues.fits,
    lambda clues, name: clues.fits == {name} and clues.described is None,
    lambda clues, name: clues.fits_exactly == {name} and clues.described is None,
    lambda clues, name: clues.numbered == name and clues.described is None,
)


def identify(reports: Sequence[Clues]) -> list[str | None]:
    """Return each report's heuristic, or `OTHER`, or None where we could only guess."""
    if _may_be_in_order(reports):
        return list(HEURISTICS)
    found: list[str | None] = [OTHER if clues.described == OTHER else None for clues in reports]
    # A test settles a heuristic only if exactly one of the reports that are left passes it.
    for test in _TESTS:
        for name in HEURISTICS:
            passed = [at for at, clues in enumerate(reports) if not found[at] and test(clues, name)]
            if len(passed) == 1 and name not in found:
                found[passed[0]] = name
    left = [name for name in HEURISTICS if name not in found]
    if len(left) == 1 and found.count(None) == 1:
        found[found.index(None)] = left[0]
    return found


def heuristics_fitting(counts: Sequence[tuple[Section, int]]) -> set[str]:
    """Return the heuristics with which A* could give at least three quarters of these counts.

    The search may be correct or have a known mistake. A number that never changes fits none.
    """
    if len({count for _, count in counts}) < 2:
        return set()
    fitting = set()
    for name in BOUNDED:
        hits = sum(section.puzzle.counts[name].could_be(count) for section, count in counts)
        if hits >= len(counts) - len(counts) // 4:
            fitting.add(name)
    return fitting


def heuristics_fitting_exactly(counts: Sequence[tuple[Section, int]]) -> set[str]:
    """Return the heuristics with which a correct A* gives all these counts and paths' lengths."""
    if any(_path_length(section) != section.puzzle.cost for section, _ in counts):
        return set()
    fitting = set()
    for name in heuristics_fitting(counts):
        if any(_count_in_range(counts, name, convention) == len(counts) for convention in USUAL):
            fitting.add(name)
    return fitting


def _count_in_range(
    counts: Sequence[tuple[Section, int]], heuristic: str, convention: Convention
) -> int:
    """Return how many of the counts a correct A* can give with this heuristic and convention."""
    in_range = 0
    for section, count in counts:
        if count in section.puzzle.counts[heuristic].right[convention]:
            in_range += 1
    return in_range


def _may_be_in_order(reports: Sequence[Clues]) -> bool:
    """Return True if there are four reports, and the clues agree with the order h1 to h4."""
    if len(reports) != len(HEURISTICS):
        return False
    for name, clues in zip(BOUNDED, reports, strict=False):
        if clues.described not in (None, name) or name not in clues.fits:
            return False
    # h4 is often named after the heuristic that it multiplies, so any of their names will do.
    return reports[-1].described != OTHER
