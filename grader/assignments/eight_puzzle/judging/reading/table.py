"""Finds the table at the end of an output, by its rows of values. Its titles don't matter."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from grader.assignments.eight_puzzle.judging.boards import HEURISTICS
from grader.assignments.eight_puzzle.judging.reading.items import Item, Text, read_items, texts_in
from grader.assignments.eight_puzzle.judging.reading.vocabulary import Vocabulary

OTHER = "other"
"""A search that is none of the four, such as a greedy one."""


@dataclass(frozen=True)
class Clues:
    """What is known of one report, over all the boards."""

    described: str | None
    """By what it measures, or as `h4`."""
    numbered: str | None
    """Programs have numberings of their own, so this is the weaker name."""
    fits: frozenset[str]
    """The heuristics that could give its counts, even by a known mistake."""
    fits_exactly: frozenset[str] = frozenset()
    """Those that give its counts and its paths' lengths with no mistake."""


def names_in(texts: Sequence[Text], vocabulary: Vocabulary) -> tuple[str | None, str | None]:
    """What a report's heading describes, and what it numbers."""
    for text in _headings(texts, vocabulary):
        described = vocabulary.heuristics_in(text.words)
        if text.numbered == "h4" or "h4" in described:
            return "h4", "h4"
        numbered = f"h{text.numbered[-1]}" if text.numbered else None
        if len(described) == 1 or (numbered and not described):
            return next(iter(described), None), numbered
    return None, None


def _headings(texts: Sequence[Text], vocabulary: Vocabulary) -> Iterator[Text]:
    """The lines that name a heuristic, but for a menu, a table and the steps of a path."""
    times = Counter(text.shape for text in texts)
    names = [(text.numbered, vocabulary.heuristics_in(text.words)) for text in texts]
    naming = [at for at, (numbered, described) in enumerate(names) if numbered or described]
    in_lists = set()
    for first, third in zip(naming, naming[2:], strict=False):
        if third - first == 2 and names[first] != names[first + 1]:
            in_lists |= {first, first + 1, third}
    # A heading may come straight after a menu, and then it names one of its items again.
    for at in sorted(in_lists):
        if names[at] in (names[other] for other in in_lists if other < at):
            in_lists.remove(at)
    for at in naming:
        if at not in in_lists and (times[texts[at].shape] <= 2 or not texts[at].numbers):
            yield texts[at]


def identify(reports: Sequence[Clues]) -> list[str | None]:
    """Each report's heuristic, or None where that would be a guess."""
    found: list[str | None] = [OTHER if clues.described == OTHER else None for clues in reports]
    is_in_order = len(reports) == len(HEURISTICS) and all(
        # h4 is often named after the heuristic that it multiplies.
        clues.described != OTHER if name == "h4" else _may_be(clues, name)
        for name, clues in zip(HEURISTICS, reports, strict=False)
    )
    if is_in_order:
        return list(HEURISTICS)
    tests: list[Callable[[Clues, str], bool]] = [
        lambda clues, name: clues.described == name,
        lambda clues, name: clues.described == name and name in clues.fits,
        lambda clues, name: clues.described == name and name in clues.fits_exactly,
        lambda clues, name: clues.numbered == name and name in clues.fits,
        lambda clues, name: clues.fits == {name} and clues.described is None,
        lambda clues, name: clues.fits_exactly == {name} and clues.described is None,
        lambda clues, name: clues.numbered == name and clues.described is None,
    ]
    for test in tests:
        for name in HEURISTICS:
            suitors = [at for at, c in enumerate(reports) if not found[at] and test(c, name)]
            if len(suitors) == 1 and name not in found:
                found[suitors[0]] = name
    left = [name for name in HEURISTICS if name not in found]
    if len(left) == 1 and found.count(None) == 1:
        found[found.index(None)] = left[0]
    return found


def _may_be(clues: Clues, name: str) -> bool:
    return clues.described in (None, name) and name in clues.fits


_STRONG_GAP = re.compile(r"[|│┃║;\t]| {2,}")
_WEAK_GAP = re.compile(r"(?<!\d),|,(?!\d{3}\b)|\s")
_VALUE = re.compile(r"(?:[^\W\d]+[=:] ?)?(-?\d[\d,]{0,14})(\.\d+)?(e[-+]?\d+)?(?: ?[^\W\d]{1,12})?")
_AFTER_A_FULL_CELL = re.compile(r"(?<=\w{3}) (?=\d{1,7}$)")
_NO_VALUE = re.compile(r"(?i)-+|n/?a|none|null|inf\w*")
_HAS_CONTENT = re.compile(r"[^\W_]")
_MAX_LINES, _MAX_LINE_LENGTH = 400, 4000
_MIN_ROWS = _MIN_VALUES = 3
_BOARD_AS_A_NUMBER = 10**7


class TableRow(NamedTuple):
    name: str | None
    """The heuristic that it names."""
    numbers: list[int | None]
    """None stands for a fraction, which can only be a time."""
    path: list[Item]
    path_cells: list[str]
    """Those that are neither its name nor a number."""
    quote: str


class Table(NamedTuple):
    rows: list[TableRow]
    places: list[int]
    """The indices of its lines."""


def find_table(lines: list[str], vocabulary: Vocabulary) -> Table:
    """The last block of rows that each hold several values. It has no rows if there is none."""
    blocks: list[dict[int, list[str]]] = [{}]
    for at in range(max(0, len(lines) - _MAX_LINES), len(lines)):
        line, block = lines[at][:_MAX_LINE_LENGTH], blocks[-1]
        if not _HAS_CONTENT.search(line):
            continue
        cells = _cells(line)
        if _is_a_row(cells):
            block[at] = cells
        elif block and _is_steps(line, vocabulary):
            # A long path is wrapped, or a table on its side has a line of paths.
            last = block[max(block)]
            if len(cells) == len(last) and line[:4].strip(" |│"):
                block[at] = cells
            else:
                last += cells
        elif block:
            blocks.append({})
    block = next((block for block in reversed(blocks) if len(block) >= _MIN_ROWS), {})
    return Table(_rows(list(block.values()), vocabulary), list(block))


def _rows(block: list[list[str]], vocabulary: Vocabulary) -> list[TableRow]:
    if [cells[0] for cells in block] in (list("0123"), list("1234")):
        block = [cells[1:] for cells in block]
    rows = [_row(cells, vocabulary) for cells in block]
    is_on_its_side = {len(cells) for cells in block} == {5} and len(block) != 4
    if is_on_its_side and not any(row.name for row in rows):
        return [_row(list(cells), vocabulary) for cells in zip(*block, strict=True)][1:]
    return rows


def _cells(line: str) -> list[str]:
    line = line.strip(" |│┃║[]()")
    cells = [cell.strip(" '\"") for cell in _STRONG_GAP.split(line)]
    if sum(map(_is_a_number, cells)) < 4:
        # A cell that fills its column is only one space from the next.
        cells = [part for cell in cells for part in _AFTER_A_FULL_CELL.split(cell)]
    if not _is_a_row(cells) and len(list(filter(None, cells))) < 5:
        cells = [cell.strip("'\"") for cell in _WEAK_GAP.split(_STRONG_GAP.sub(" ", line))]
    return list(filter(None, cells))


def _is_a_row(cells: list[str]) -> bool:
    values = [cell for cell in cells if _is_a_number(cell) or _NO_VALUE.fullmatch(cell)]
    # A board, or a row of one, has only single digits beside its label.
    is_of_a_board = all(len(cell) <= 2 and not cell.startswith("h") for cell in cells)
    is_a_board = len(values) >= 9 and sum(len(value) > 1 for value in values) < 2
    return len(values) >= _MIN_VALUES and not (
        is_a_board or (is_of_a_board and len(cells) % 3 == 0)
    )


def _is_a_number(cell: str) -> bool:
    match = _VALUE.fullmatch(cell)
    return bool(match) and len(match[1]) < len(str(_BOARD_AS_A_NUMBER)) if match else False


def _is_steps(line: str, vocabulary: Vocabulary) -> bool:
    items = list(read_items([line], vocabulary))
    return any(isinstance(item, str) or len(item.moves) > 1 for item in items)


def _row(cells: list[str], vocabulary: Vocabulary) -> TableRow:
    numbers: list[int | None] = []
    for match in (_VALUE.fullmatch(cell) for cell in cells if _is_a_number(cell)):
        assert match
        is_whole = not (match[2] or "").strip(".0") and not match[3]
        numbers.append(int(match[1].replace(",", "")) if is_whole else None)
    rest = " ".join(cell for cell in cells if not _is_a_number(cell))
    path = list(read_items([rest], vocabulary))
    described, numbered = names_in(texts_in(path)[:1], vocabulary)
    path_cells = [cell for cell in cells[1:] if not _is_a_number(cell)]
    return TableRow(described or numbered, numbers, path, path_cells, " | ".join(cells))
