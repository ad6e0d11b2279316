"""Finds boards in text: whole ones inside a line, and rows that three lines make into one."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from grader.assignments.eight_puzzle.judging.boards import Board, is_board

_CELL = (
    r"(?:(?<![\w.])(?:-1|[Tt]?[0-9](?:\.0?)?|[BbXx]|__?|None|null|nil|[Bb]lank|BLANK)(?!\w|\.\d))"
)
_GAP = r"""(?:[ ,;/|()\[\]{}'"*#=<>→←\u2500-\u257f]|-(?!1\b)|(?<= )\.(?= ))"""
_CELLS = re.compile(_CELL)
_RUN = re.compile(rf"{_CELL}(?>(?:(?>{_GAP}+){_CELL})+)")
_THREE = r"([0-9BbXx_*]{3})"
_COMPACT_BOARD = re.compile(rf"(?<![\w.]){_THREE}[ /|,]{{0,2}}{_THREE}[ /|,]{{0,2}}{_THREE}(?!\w)")
_COMPACT_ROW = re.compile(r" *+[0-9BbXx_*.-]{2,3} *")
_BOARD_AS_AN_INT = re.compile(r"(?<![\w.])[1-8]{8}(?![\w.])")
_NUMPY = re.compile(r"\b(?:np\.\w+|array)(?=\()")
_GLUED_TILES = re.compile(r"(?<=T[0-9])(?=T[0-9]|B)|(?<=B)(?=T[0-9])")
_EMPTY_CELL = re.compile(r"""(?<=[\[(, ])(?:' ?'|" ?"|'[*#.-]')|(?<=,) *+[*#.-]? *+(?=,)""")
_LETTER = re.compile(r"[^\W\d_]")
_BLANKS = str.maketrans("9BbXx_*", "0000000")


class Drawn(NamedTuple):
    board: Board


class Row(NamedTuple):
    """One line's cells, by the column of text in which each ends."""

    cells: dict[int, str]


def split_line(line: str) -> Iterator[str | Drawn | Row]:
    """The line's text and whole boards in their order, and last the row that it holds, if any."""
    if _COMPACT_ROW.fullmatch(line):
        yield Row(
            {at: char.translate(_BLANKS) for at, char in enumerate(line, 1) if char not in " .-"}
        )
        return
    line = _BOARD_AS_AN_INT.sub(lambda n: "0" * is_board(f"0{n[0]}") + n[0], line)
    line = _NUMPY.sub(lambda word: " " * len(word[0]), line)
    line = _COMPACT_BOARD.sub(_spaced_out, _GLUED_TILES.sub(" ", line))
    line = _EMPTY_CELL.sub(lambda cell: "0".center(len(cell[0])), line)
    row: dict[int, str] = {}
    taken = 0
    has_words = _LETTER.search(_RUN.sub("", line))
    for run in _RUN.finditer(line):
        found = list(_CELLS.finditer(line, run.start(), run.end()))
        cells = "".join([_tile(cell[0]) for cell in found])
        if boards := _whole_boards(_with_blank(found, cells) if len(cells) == 8 else cells):
            yield line[taken : run.start()]
            yield from map(Drawn, boards)
            taken = run.end()
        elif len(found) > 2 or not has_words:
            yield line[taken : run.start()]
            row.update(zip((cell.end() for cell in found), cells, strict=True))
            taken = run.end()
    yield line[taken:]
    if set(row.values()) - {"0"}:
        yield Row(row)


def boards_in(three: Sequence[Row]) -> list[Board]:
    """One board, or several side by side. Empty if the rows don't make any."""
    width = max(len(row.cells) for row in three)
    columns = sorted({column for row in three for column in row.cells})
    are_whole = width % 3 == 0 and all(len(row.cells) == width for row in three)
    if len(columns) % 3 or width <= 3 or are_whole:
        columns = next(list(row.cells) for row in three[::-1] if len(row.cells) == width)
    lines = [_filled(row, columns) for row in three]
    boards = ["".join(line[at : at + 3] for line in lines) for at in range(0, len(lines[0]), 3)]
    return boards if all(map(is_board, boards)) else []


def _filled(row: Row, columns: list[int]) -> str:
    """A blank that is drawn as a space or a sign is found by where the other cells stand."""
    cells = "".join(row.cells.values())
    if len(cells) % 3 == 0 and (len(columns) <= 3 or not row.cells.keys() < set(columns)):
        return cells
    if len(cells) == 2 and len(columns) == 3:
        left, right = row.cells
        pairs = [(columns[1], columns[2]), (columns[0], columns[2]), (columns[0], columns[1])]
        misfits = [abs(left - first) + abs(right - second) for first, second in pairs]
        gap = misfits.index(min(misfits))
        return f"{cells[:gap]}0{cells[gap:]}"
    return "".join(row.cells.get(column, "0") for column in columns)


def _with_blank(found: list[re.Match[str]], cells: str) -> str:
    """On one line, a blank that is drawn as a space or a sign leaves the widest gap."""
    line, first = found[0].string, found[0].start()
    gaps = [after.start() - before.end() for before, after in itertools.pairwise(found)]
    if gaps.count(max(gaps)) == 1:
        at = gaps.index(max(gaps)) + 1
    else:
        at = 0 if re.search(r"(?:[^:=>] |[*#-] ?)$", line[max(0, first - 2) : first]) else 8
    return f"{cells[:at]}0{cells[at:]}"


def _whole_boards(cells: str) -> list[Board]:
    """A number just before or after the boards, such as a step's, is not part of them."""
    spare = len(cells) % 9
    for kept in (cells[spare:], cells[: len(cells) - spare]):
        boards = [kept[at : at + 9] for at in range(0, len(kept), 9)]
        if all(map(is_board, boards)):
            return boards
    return []


def _tile(cell: str) -> str:
    digit = cell.lstrip("Tt")[0]
    return digit if digit in "12345678" else "0"


def _spaced_out(match: re.Match[str]) -> str:
    cells = "".join(match.groups()).translate(_BLANKS)
    return " ".join(cells) if is_board(cells) else match[0]
