"""The 8-puzzle, and A* under four heuristics.

A board is nine characters in reading order, with "0" for the blank.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from reference.search import Cheapest, search

Board = str

BLANK = "0"
MAX_DEPTH = 31

_DISTANCES = [
    [abs(one // 3 - other // 3) + abs(one % 3 - other % 3) for other in range(9)]
    for one in range(9)
]
_NEIGHBOURS = [[place for place in range(9) if row[place] == 1] for row in _DISTANCES]


def children(board: Board) -> Iterator[Board]:
    """The boards that result from sliding one tile into the blank."""
    for place in _NEIGHBOURS[board.index(BLANK)]:
        tile = board[place]
        yield board.replace(tile, "*").replace(BLANK, tile).replace("*", BLANK)


def zero(board: Board, goal: Board) -> int:
    return 0


def misplaced(board: Board, goal: Board) -> int:
    """The number of tiles that are out of place. The blank is not a tile."""
    return sum(tile != wanted and tile != BLANK for tile, wanted in zip(board, goal, strict=True))


def manhattan(board: Board, goal: Board) -> int:
    """The sum of each tile's distance from its place, in rows and columns."""
    return sum(_DISTANCES[board.index(tile)][goal.index(tile)] for tile in "12345678")


def overestimate(board: Board, goal: Board) -> int:
    """More than the true cost of any board but the goal, since no cost is above MAX_DEPTH."""
    return (MAX_DEPTH + 1) * manhattan(board, goal)


HEURISTICS: dict[str, Callable[[Board, Board], int]] = {
    "h1": zero,
    "h2": misplaced,
    "h3": manhattan,
    "h4": overestimate,
}


class Solution(NamedTuple):
    path: tuple[Board, ...] | None
    explored: int


def solve(start: Board, goal: Board, heuristic: Callable[[Board, Board], int]) -> Solution:
    """Runs A*. The fringe is the open list, and `search` keeps the closed list."""
    fringe: Cheapest[Board] = Cheapest(lambda node: node.depth + heuristic(node.state, goal))
    explored = 0
    for node in search(start, children, fringe):
        explored += 1
        if node.state == goal:
            return Solution(tuple(node.path()), explored)
    return Solution(None, explored)
