"""Finds the table that compares the heuristics, at the end of an output.

We recognise a table by its rows of values, so it needs no titles. Its cells may be separated by
bars, tabs, commas or spaces, and it may have a column for each heuristic instead of a row.
"""

import re
from typing import NamedTuple

from grader.assignments.eight_puzzle.judging.reading.items import (
    Item,
    names_in,
    read_items,
    texts_in,
)
from grader.assignments.eight_puzzle.judging.reading.vocabulary import Vocabulary

# A strong gap always separates two cells. A weak gap, a comma or one space, may be inside a cell.
_STRONG_GAP = re.compile(r"[|│┃║;\t]| {2,}")
_WEAK_GAP = re.compile(r"(?<!\d),|,(?!\d{3}\b)|\s")
# A number with an optional label and unit, such as "1,024", "cost=5" or "0.01 s".
_VALUE = re.compile(r"(?:[^\W\d]+[=:] ?)?(-?\d[\d,]{0,14})(\.\d+)?(e[-+]?\d+)?(?: ?[^\W\d]{1,12})?")
_AFTER_A_FULL_CELL = re.compile(r"(?<=\w{3}) (?=\d{1,7}$)")
_NO_VALUE = re.compile(r"(?i)-+|n/?a|none|null|inf\w*")
_HAS_CONTENT = re.compile(r"[^\W_]")
_MAX_LINES, _MAX_LINE_LENGTH = 400, 4000
_MIN_ROWS = _MIN_VALUES = 3
# A number with this many digits may be a board, such as 12345678, so we don't take it as a value.
_DIGITS_IN_A_BOARD = 8


class TableRow(NamedTuple):
    """What the table says about one heuristic."""

    name: str | None
    """The heuristic that the row names, if any."""
    numbers: list[int | None]
    """None stands for a number with a fraction, which can only be a time."""
    path: list[Item]
    """The boards and the text in the cells that are not numbers."""
    path_cells: list[str]
    """The cells that are not numbers, except the first cell, which holds the name."""
    quote: str
    titled: tuple[tuple[str, int | None], ...] = ()
    """Each number with its column's title, if the table has a title for each of its cells."""


class Table(NamedTuple):
    rows: list[TableRow]
    places: list[int]
    """The indices of the lines that hold the rows."""


def find_table(lines: list[str], vocabulary: Vocabulary) -> Table:
    """Return the last block of lines that each hold several values, or else an empty table."""
    # Each block maps the index of a line to that line's cells.
    blocks: list[dict[int, list[str]]] = [{}]
    for at in range(max(0, len(lines) - _MAX_LINES), len(lines)):
        line, block = lines[at][:_MAX_LINE_LENGTH], blocks[-1]
        if not _HAS_CONTENT.search(line):
            continue
        cells = _split_cells(line)
        if _is_a_row(cells):
            block[at] = cells
        elif block and _has_path_steps(line, vocabulary):
            last_row = block[max(block)]
            if len(cells) == len(last_row) and line[:4].strip(" |│"):
                # A table that is on its side has all four paths on one line.
                block[at] = cells
            else:
                # The last row's path has wrapped onto this line.
                last_row.extend(cells)
        elif block:
            blocks.append({})
    for block in reversed(blocks):
        if len(block) >= _MIN_ROWS:
            above = [line for line in lines[: min(block)][-3:] if _HAS_CONTENT.search(line)]
            titles = _split_titles(above[-1][:_MAX_LINE_LENGTH]) if above else []
            return Table(_read_rows(list(block.values()), titles, vocabulary), list(block))
    return Table([], [])


def _split_cells(line: str) -> list[str]:
    """Split a line at its strong gaps, and at weak ones too if that gives too few cells."""
    line = line.strip(" |│┃║[]()")
    cells = [cell.strip(" '\"") for cell in _STRONG_GAP.split(line)]
    if sum(map(_is_a_number, cells)) < 4:
        # A cell that fills its column is only one space from the next.
        parts = []
        for cell in cells:
            parts += _AFTER_A_FULL_CELL.split(cell)
        cells = parts
    if not _is_a_row(cells) and len([cell for cell in cells if cell]) < 5:
        cells = [cell.strip("'\"") for cell in _WEAK_GAP.split(_STRONG_GAP.sub(" ", line))]
    return [cell for cell in cells if cell]


def _split_titles(line: str) -> list[str]:
    """Split the line above a table at its strong gaps, or else at commas."""
    line = line.strip(" |│┃║[]()")
    titles = _STRONG_GAP.split(line) if _STRONG_GAP.search(line) else line.split(",")
    return [title for title in titles if title.strip()]


def _is_a_row(cells: list[str]) -> bool:
    """Return True if the cells hold several values, and are not a board or a row of one."""
    values = [cell for cell in cells if _is_a_number(cell) or _NO_VALUE.fullmatch(cell)]
    if len(values) < _MIN_VALUES:
        return False
    # A board has only single digits, apart from one label or step number.
    is_a_board = len(values) >= 9 and sum(len(value) > 1 for value in values) < 2
    are_tiles = all(len(cell) <= 2 and not cell.startswith("h") for cell in cells)
    is_a_row_of_a_board = are_tiles and len(cells) % 3 == 0
    return not is_a_board and not is_a_row_of_a_board


def _is_a_number(cell: str) -> bool:
    match = _VALUE.fullmatch(cell)
    return match is not None and len(match[1]) < _DIGITS_IN_A_BOARD


def _has_path_steps(line: str, vocabulary: Vocabulary) -> bool:
    """Return True if the line has a board, or more than one move."""
    items = list(read_items([line], vocabulary))
    return any(isinstance(item, str) or len(item.moves) > 1 for item in items)


def _read_rows(block: list[list[str]], titles: list[str], vocabulary: Vocabulary) -> list[TableRow]:
    """Turn a block of cells into one row for each heuristic."""
    first_column = [cells[0] for cells in block]
    if first_column in (list("0123"), list("1234")):
        # These are only serial numbers, which may have a title.
        titles = titles[1:] if len(titles) == len(block[0]) else titles
        block = [cells[1:] for cells in block]
    rows = [_read_row(cells, titles, vocabulary) for cells in block]
    # A table on its side has five columns: the titles, and then the four heuristics.
    is_on_its_side = {len(cells) for cells in block} == {5} and len(block) != 4
    if is_on_its_side and not any(row.name for row in rows):
        titles, *columns = map(list, zip(*block, strict=True))
        return [_read_row(cells, titles, vocabulary) for cells in columns]
    return rows


def _read_row(cells: list[str], titles: list[str], vocabulary: Vocabulary) -> TableRow:
    numbers = [_whole_number(cell) for cell in cells if _is_a_number(cell)]
    rest = " ".join(cell for cell in cells if not _is_a_number(cell))
    path = list(read_items([rest], vocabulary))
    described, numbered = names_in(texts_in(path)[:1], vocabulary)
    path_cells = [cell for cell in cells[1:] if not _is_a_number(cell)]
    titled = []
    if len(titles) == len(cells):
        for title, cell in zip(titles, cells, strict=True):
            if _is_a_number(cell):
                titled.append((title.strip(), _whole_number(cell)))
    name, quote = described or numbered, " | ".join(cells)
    return TableRow(name, numbers, path, path_cells, quote, tuple(titled))


def _whole_number(cell: str) -> int | None:
    """Return the number in a cell, or None if it has a fraction or an exponent."""
    match = _VALUE.fullmatch(cell)
    assert match
    digits, fraction, exponent = match.groups(default="")
    if fraction.strip(".0") or exponent:
        return None
    return int(digits.replace(",", ""))
