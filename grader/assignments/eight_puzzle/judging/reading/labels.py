"""Converts between a number's slot and its label, which is how a person reads or writes a slot.

A label is the line as the program printed it, with `<n>` for the number: `States explored: <n>`.
Only its words matter. If a report has the same line several times, the label is for the last one,
unless it ends like `(2 from the end)`.
"""

import re
from collections.abc import Container

from grader.api import NUMBER
from grader.assignments.eight_puzzle.judging.reading.items import Number, Text, read_text
from grader.assignments.eight_puzzle.judging.reading.sections import Section, Slot, numbers_in
from grader.assignments.eight_puzzle.judging.reading.vocabulary import Vocabulary

_STAND_IN = 918273645000
_POSITION = re.compile(r" \(([2-9]) from the end\)$")
_NO_SLOT = Slot("", "", follows_colon=False, from_the_end=-1)


def slot_of(label: str, vocabulary: Vocabulary) -> Slot:
    """Return the slot that a label names. If it names none, return one that no output has."""
    position = _POSITION.search(label)
    line = _POSITION.sub("", label).replace(NUMBER, f" {_STAND_IN} ", 1)
    for before, after, follows_colon, value in read_text(vocabulary, line).numbers:
        if value == _STAND_IN:
            return Slot(before, after, follows_colon, int(position[1]) - 1 if position else 0)
    return _NO_SLOT


def labels_in(section: Section, wanted: Container[Slot]) -> dict[Slot, str]:
    """Return a label for each of the wanted slots that a section has."""
    labels, vocabulary = {}, section.output.vocabulary
    for slot, _, at, rank in numbers_in(section):
        text = section.items[at]
        if slot not in wanted or not isinstance(text, Text):
            continue
        position = f" ({slot.from_the_end + 1} from the end)" if slot.from_the_end else ""
        begin, end = spans_of(text.numbers, text.quote)[rank]
        label = f"{text.quote[:begin]}{NUMBER}{text.quote[end:]}{position}"
        if not label.isprintable() or slot_of(label, vocabulary) != slot:
            # The quote is only the start of a long line, so make do with the slot's own words.
            colon = ":" if slot.follows_colon else ""
            label = f"{slot.before}{colon} {NUMBER} {slot.after}".strip() + position
        labels[slot] = label
    return labels


def spans_of(numbers: tuple[Number, ...], line: str, start: int = 0) -> list[tuple[int, int]]:
    """Return where each of a text's numbers is in a line. One that is not there has no width."""
    spans = []
    for number in numbers:
        digits = "[,._' ]?".join(str(abs(number.value or 0)))
        pattern = re.compile(rf"(?<![A-Za-z\d])(?<!\d\.)0*{digits}(?!\d|\.0*[1-9])")
        match = None if number.value is None else pattern.search(line, start)
        spans.append(match.span() if match else (start, start))
        start = spans[-1][1]
    return spans
