"""Replays a printed path, in whichever of the usual forms it was given."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from grader.assignments.eight_puzzle.judging.boards import Board, move_between, opposite, slide
from grader.assignments.eight_puzzle.judging.reading.report import Route


@dataclass(frozen=True)
class Replay:
    legal: tuple[Board, ...]
    """The boards from the start up to the first illegal step."""
    is_broken: bool = False
    bad_board: Board | None = None
    """The board after the illegal step. None if that step leaves the frame."""

    @property
    def moves(self) -> int:
        return len(self.legal) - 1

    def reaches(self, goal: Board) -> bool:
        return not self.is_broken and self.legal[-1] == goal


def replay(route: Route, start: Board, goal: Board) -> Replay:
    """Replays the route forwards and backwards, as the blank's moves and as the tiles'.

    Returns the replay that solves the puzzle, or else the one that gets furthest.
    """
    return max(
        _readings(route, start),
        key=lambda reading: (reading.reaches(goal), not reading.is_broken, reading.moves),
    )


def _readings(route: Route, start: Board) -> Iterator[Replay]:
    if len(route.boards) > 1 or not route.moves:
        yield _follow_boards(route.boards, start)
        yield _follow_boards(route.boards[::-1], start)
        return
    if route.boards:
        yield _follow_boards(route.boards, start)
    for moves in (route.moves, route.moves[::-1]):
        yield _follow_moves(moves, start)
        yield _follow_moves(opposite(moves), start)


def _follow_boards(boards: tuple[Board, ...], start: Board) -> Replay:
    path = boards if boards[:1] == (start,) else (start, *boards)
    for done, (before, after) in enumerate(itertools.pairwise(path), 1):
        if not move_between(before, after):
            return Replay(path[:done], is_broken=True, bad_board=after)
    return Replay(path)


def _follow_moves(moves: str, start: Board) -> Replay:
    path = [start]
    for move in moves:
        if not (board := slide(path[-1], move)):
            return Replay(tuple(path), is_broken=True)
        path.append(board)
    return Replay(tuple(path))
