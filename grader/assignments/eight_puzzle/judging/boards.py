"""Boards and the rule for a move. A board is nine characters, with "0" for the blank."""

import itertools
from collections.abc import Sequence
from typing import Final

Board = str

REACHABLE = 181_440
"""The number of boards that can be reached from any start."""
HEURISTICS: Final = ("h1", "h2", "h3", "h4")
ALL = "all"

_TILES = sorted("012345678")
_STEPS = {"U": (-1, 0), "D": (1, 0), "L": (0, -1), "R": (0, 1)}
_OPPOSITES = str.maketrans("UDLR", "DURL")


def is_board(cells: str) -> bool:
    return sorted(cells) == _TILES


def slide(board: Board, move: str) -> Board | None:
    """The board after the blank moves U, D, L or R. None if that would leave the frame."""
    row, column = divmod(board.index("0"), 3)
    row, column = row + _STEPS[move][0], column + _STEPS[move][1]
    if not (0 <= row < 3 and 0 <= column < 3):
        return None
    tile = board[3 * row + column]
    return board.replace(tile, "*").replace("0", tile).replace("*", "0")


def move_between(before: Board, after: Board) -> str | None:
    """The blank's move that turns one board into the other, if there is one."""
    for move in _STEPS:
        if slide(before, move) == after:
            return move
    return None


def moves_along(path: Sequence[Board]) -> str:
    return "".join(move_between(*pair) or "?" for pair in itertools.pairwise(path))


def opposite(moves: str) -> str:
    """Turns the blank's moves into the tiles' moves, or the reverse."""
    return moves.translate(_OPPOSITES)


def can_reach(start: Board, goal: Board) -> bool:
    """Whether the puzzle is solvable: both boards must have the same parity of inversions."""
    inversions = 0
    for board in (start, goal):
        for one, other in itertools.combinations(board.replace("0", ""), 2):
            if one > other:
                inversions += 1
    return inversions % 2 == 0


def rows(board: Board) -> list[str]:
    """The three rows in the handout's notation, such as "T1 T2 B"."""
    names = ["B" if cell == "0" else f"T{cell}" for cell in board]
    return [" ".join(names[first : first + 3]) for first in (0, 3, 6)]


def side_by_side(titled: dict[str, Board]) -> tuple[str, ...]:
    columns = [[title, *rows(board)] for title, board in titled.items()]
    lines = zip(*columns, strict=True)
    return tuple("".join(cell.ljust(14) for cell in line).rstrip() for line in lines)
