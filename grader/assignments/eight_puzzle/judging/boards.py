"""Boards, the rule for a move, and how boards are shown in messages.

A board is a string of nine characters, row by row, with "0" for the blank. A move is one of the
letters U, D, L and R, and says which way the blank goes.
"""

import itertools
from collections.abc import Sequence
from typing import Final

Board = str

REACHABLE = 181_440
"""The number of boards that can be reached from any start."""
HEURISTICS: Final = ("h1", "h2", "h3", "h4")
BOUNDED: Final = ("h1", "h2", "h3")
"""The heuristics whose counts we can predict. Students invent their own h4."""
ALL = "all"
"""The argument that asks a program to run every heuristic and then print a table."""

_TILES = sorted("012345678")
_STEPS = {"U": (-1, 0), "D": (1, 0), "L": (0, -1), "R": (0, 1)}
_MOVE_BY_DISTANCE = {3 * down + across: move for move, (down, across) in _STEPS.items()}
_OPPOSITES = str.maketrans("UDLR", "DURL")


def is_board(cells: str) -> bool:
    """Return True if the string has the blank and each of the eight tiles exactly once."""
    return sorted(cells) == _TILES


def slide(board: Board, move: str) -> Board | None:
    """Return the board after the blank makes this move, or None if it would leave the frame."""
    row, column = divmod(board.index("0"), 3)
    row, column = row + _STEPS[move][0], column + _STEPS[move][1]
    if not (0 <= row < 3 and 0 <= column < 3):
        return None
    tile = board[3 * row + column]
    return board.replace(tile, "*").replace("0", tile).replace("*", "0")


def move_between(before: Board, after: Board) -> str | None:
    """Return the move that turns one board into the other, or None if no single move does."""
    move = _MOVE_BY_DISTANCE.get(after.index("0") - before.index("0"))
    return move if move and slide(before, move) == after else None


def moves_along(path: Sequence[Board]) -> str:
    """Return the moves that a path makes, with "?" for each step that is not a legal move."""
    return "".join(move_between(*pair) or "?" for pair in itertools.pairwise(path))


def opposite(moves: str) -> str:
    """Convert the blank's moves into the tiles' moves, or the tiles' into the blank's."""
    return moves.translate(_OPPOSITES)


def can_reach(start: Board, goal: Board) -> bool:
    """Return True if the puzzle can be solved.

    An inversion is a pair of tiles that are out of order. No move changes whether their number is
    odd or even, so the two boards must agree in that.
    """
    inversions = 0
    for board in (start, goal):
        for one, other in itertools.combinations(board.replace("0", ""), 2):
            if one > other:
                inversions += 1
    return inversions % 2 == 0


def rows(board: Board) -> list[str]:
    """Return the board's three rows in the handout's notation, such as "T1 T2 B"."""
    names = ["B" if cell == "0" else f"T{cell}" for cell in board]
    return [" ".join(names[first : first + 3]) for first in (0, 3, 6)]


def write_input(start: Board, goal: Board) -> str:
    """Return the handout's input file for a puzzle."""
    return "\n".join(["Start state", *rows(start), "Goal state", *rows(goal), ""])


def input_values(start: Board, goal: Board) -> dict[str, str]:
    """Return the text of each placeholder that a recipe can use for a puzzle's boards."""
    return {
        "start": "\n".join(rows(start)),
        "goal": "\n".join(rows(goal)),
        "start_line": " ".join(rows(start)),
        "goal_line": " ".join(rows(goal)),
    }


def side_by_side(titled: dict[str, Board]) -> tuple[str, ...]:
    """Return lines of text that show the boards next to each other, each under its title."""
    columns = [[title, *rows(board)] for title, board in titled.items()]
    lines = zip(*columns, strict=True)
    return tuple("".join(cell.ljust(14) for cell in line).rstrip() for line in lines)
