"""Labels the reports and the numbers in one real output, for the marker to check our reading."""

import itertools
from collections import defaultdict

from grader.api import NO_GROUP, Case, Judged, LabelledReport, OutputReader, Piece, Verdict
from grader.assignments.eight_puzzle.judging.boards import HEURISTICS
from grader.assignments.eight_puzzle.judging.checks import TABLE, Examination
from grader.assignments.eight_puzzle.judging.key import Habits, key_of
from grader.assignments.eight_puzzle.judging.parts import NAMES, Field
from grader.assignments.eight_puzzle.judging.reading.items import Text
from grader.assignments.eight_puzzle.judging.reading.labels import labels_in, slot_of, spans_of
from grader.assignments.eight_puzzle.judging.reading.layout import Layout
from grader.assignments.eight_puzzle.judging.reading.output import lines_to_read, read_output
from grader.assignments.eight_puzzle.judging.reading.sections import (
    NUMERIC_FIELDS,
    Section,
    numbers_in,
    values_in,
)

_Marks = dict[int, dict[tuple[int, int], Piece]]
"""The numbers on each line, by where in the line they begin and end."""


def _label(judged: Judged, case: Case, stdout: bytes) -> list[LabelledReport]:
    """Return an output's lines, divided into its reports. `judged` is all the program's runs."""
    key, habits = key_of(case), Habits.of(judged)
    output = read_output(stdout, key.puzzle, key.strategy, key.vocabulary)
    lines, _ = lines_to_read(stdout, key.vocabulary)
    layout = habits.layout
    strict = habits.examine(output, path_is_success=False)
    lenient = habits.examine(output, path_is_success=True)
    sections = layout.divide(output) or [Section(output, [])]
    names = (*layout.order(output.asked), *[NO_GROUP] * len(sections))

    marks: _Marks = defaultdict(dict)
    for section in sections:
        _mark_numbers(section, layout, lines, marks)
    starts = [0, *(output.places[section.first] for section in sections[1:])]
    reports = []
    for name, begin, end in zip(names, starts, [*starts[1:], len(lines)], strict=False):
        pieces = [_in_pieces(lines[at], marks.get(at, {})) for at in range(begin, end)]
        reports.append(LabelledReport(name, pieces, _parts_of(strict.get(name), lenient.get(name))))
    return reports


def _mark_numbers(section: Section, layout: Layout, lines: list[str], marks: _Marks) -> None:
    """Add each of a section's numbers to `marks`, with its label and the part that it gives."""
    values = values_in(section)
    parts = {layout.slot_for(field, values): field.value for field in NUMERIC_FIELDS}
    # The contract's layout has a parser of its own, which no label can change.
    labels = {} if section.output.published else labels_in(section, values)
    # Keep the reading's own label for a slot, which may quote the line from another run.
    for label in itertools.chain.from_iterable(layout.reading.numbers.values()):
        if (slot := slot_of(label, section.output.vocabulary)) in labels:
            labels[slot] = label
    for slot, _, item, rank in numbers_in(section):
        text, at = section.items[item], section.output.places[section.first + item]
        assert isinstance(text, Text)
        begin, end = spans_of(text.numbers, lines[at], max(0, lines[at].find(text.quote)))[rank]
        if begin < end:
            piece = Piece(lines[at][begin:end], labels.get(slot, ""), parts.get(slot, ""))
            marks[at].setdefault((begin, end), piece)


def _in_pieces(line: str, numbers: dict[tuple[int, int], Piece]) -> list[Piece]:
    pieces, done = [], 0
    for (begin, end), number in sorted(numbers.items()):
        if begin >= done:
            pieces += [Piece(line[done:begin]), number]
            done = end
    return [*pieces, Piece(line[done:])]


def _parts_of(strict: Examination | None, lenient: Examination | None) -> dict[str, bool]:
    """Say whether each part is right, leaving out any that depends on `path_is_success`."""
    if not strict or not lenient:
        return {}
    parts = {}
    for field, check in strict.checks.items():
        if check.verdict is lenient.checks[field].verdict:
            parts[_SHORT_NAMES[field]] = check.verdict is Verdict.PASS
    return parts


_SHORT_NAMES = NAMES | {
    Field.OUTCOME: "message",
    Field.COUNT: "count",
    Field.PATH_STATES: "states on the path",
}

OUTPUT_READER = OutputReader(
    groups=HEURISTICS,
    numbers={field.value: _SHORT_NAMES[field] for field in NUMERIC_FIELDS},
    acceptable={
        Field.OUTCOME.value: "It does say that the search succeeded",
        Field.START.value: "It does show the start",
        Field.GOAL.value: "It does show the goal",
        Field.PATH.value: "It does print a right path, in a form of its own",
        Field.COUNT.value: "Its counts are right, though they fit no known way of counting",
        TABLE: "It does print a right table, in a form of its own",
    },
    notation={"T": "Before a tile", "B": "The blank", " ": "Between tiles", "\n": "Between rows"},
    fixable=("goal",),
    label=_label,
)
