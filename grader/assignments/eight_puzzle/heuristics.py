"""The heuristics that the keys and the known mistakes use.

They remember their latest values, since many searches go over the same boards.
"""

import functools
from collections.abc import Callable

from grader.assignments.eight_puzzle.judging.boards import Board
from reference import eight_puzzle

Heuristic = Callable[[Board, Board], int]

_remembering = functools.lru_cache(maxsize=1 << 15)
_misplaced = _remembering(eight_puzzle.misplaced)
_manhattan = _remembering(eight_puzzle.manhattan)


def blank_distance(board: Board, goal: Board) -> int:
    (row, column), (goal_row, goal_column) = (divmod(b.index("0"), 3) for b in (board, goal))
    return abs(row - goal_row) + abs(column - goal_column)


RIGHT: dict[str, Heuristic] = {**eight_puzzle.HEURISTICS, "h2": _misplaced, "h3": _manhattan}
WITH_BLANK: dict[str, Heuristic] = {
    "h2": _remembering(lambda b, goal: _misplaced(b, goal) + bool(blank_distance(b, goal))),
    "h3": _remembering(lambda b, goal: _manhattan(b, goal) + blank_distance(b, goal)),
}
