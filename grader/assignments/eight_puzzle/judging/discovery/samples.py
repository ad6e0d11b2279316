"""Finds the boards in a text, such as a sample input, and how they are written."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from grader.assignments.eight_puzzle.judging.discovery.plan import GOAL, START, Notation

_CELL = re.compile(r"([Tt]?)(-1|[0-9])|(?<![A-Za-z])[BbXxEe](?![A-SU-Za-z])|[_*#.?-]")
_TILES = set("12345678")
_MAX_GAP = 24
_MAX_CHARACTERS = 50_000


class Written(NamedTuple):
    begin: int
    end: int
    notation: Notation


class Sample(NamedTuple):
    template: str
    """The text, with placeholders for its first two boards."""
    notation: Notation

    @property
    def has_both(self) -> bool:
        return GOAL in self.template


def read_sample(text: str) -> Sample | None:
    boards = list(boards_in(text))
    if not boards:
        return None
    template, done = "", 0
    for board, placeholder in zip(boards, (START, GOAL), strict=False):
        template += _escaped(text[done : board.begin]) + placeholder
        done = board.end
    rest = text[done:] if len(boards) <= 2 else text[done:].partition("\n")[0] + "\n"
    return Sample(template + _escaped(rest), boards[0].notation)


def boards_in(text: str) -> Iterator[Written]:
    cells = list(_CELL.finditer(text[:_MAX_CHARACTERS]))
    at = 0
    while at + 9 <= len(cells):
        nine = cells[at : at + 9]
        if notation := _notation_of(nine, text):
            yield Written(nine[0].start(), nine[-1].end(), notation)
        at += 9 if notation else 1


def _notation_of(cells: list[re.Match[str]], text: str) -> Notation | None:
    """None unless the cells are a board, with one gap in its rows and one between them."""
    tiles = [cell for cell in cells if cell[2] in _TILES]
    if len(tiles) != len(_TILES) or {tile[2] for tile in tiles} != _TILES:
        return None
    gaps = [text[cells[at].end() : cells[at + 1].start()] for at in range(8)]
    if any(len(gap) > _MAX_GAP or re.search(r"\w", gap) for gap in gaps):
        return None
    in_rows = [gap for at, gap in enumerate(gaps) if at % 3 != 2]
    if len({_marks(gap) for gap in in_rows}) > 1 or _marks(gaps[2]) != _marks(gaps[5]):
        return None
    (blank,) = (cell[0] for cell in cells if cell not in tiles)
    return Notation(blank, min(in_rows, key=len), min(gaps[2], gaps[5], key=len), tiles[0][1])


def _marks(gap: str) -> str:
    """A gap without the spaces that line up columns, or the quotes round a blank."""
    return re.sub(r"[ \t'\"]", "", gap)


def _escaped(text: str) -> str:
    return text.replace("{", "{{").replace("}", "}}")
