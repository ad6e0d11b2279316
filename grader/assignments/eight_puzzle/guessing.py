"""Finds cases whose counts can't be made up from the depth and h(start).

It takes two boards that agree in both, and yet have no right count in common.
"""

import itertools
import random
from collections.abc import Iterable
from typing import NamedTuple

from grader.assignments.eight_puzzle.bounds import StateSpace
from grader.assignments.eight_puzzle.judging.boards import Board
from grader.assignments.eight_puzzle.judging.counts import USUAL, Ranges
from grader.assignments.eight_puzzle.judging.puzzle import Puzzle
from reference import eight_puzzle

INFORMED = ("h2", "h3")
"""With h1 the count does follow from the depth, and with h4 it has no bounds."""

# Shallower boards differ too little, and deeper ones take longer.
_DEPTHS = (12, 13, 14)


class _Profile(NamedTuple):
    depth: int
    estimate: int
    counts: Ranges

    def contrasts_with(self, other: "_Profile") -> bool:
        if (self.depth, self.estimate) != (other.depth, other.estimate):
            return False
        pairs = ((self.counts[each], other.counts[each]) for each in USUAL)
        return all(one.stop <= two.start or two.stop <= one.start for one, two in pairs)


def can_be_guessed(puzzles: Iterable[Puzzle], heuristic: str) -> bool:
    """Whether no two of these puzzles rule out a count that is made from depth and h(start)."""
    profiles = []
    for puzzle in puzzles:
        if puzzle.cost is not None:
            estimate = eight_puzzle.HEURISTICS[heuristic](puzzle.start, puzzle.goal)
            profiles.append(_Profile(puzzle.cost, estimate, puzzle.counts[heuristic].right))
    return not any(one.contrasts_with(two) for one, two in itertools.combinations(profiles, 2))


def contrasting_starts(chance: random.Random, goal: Board, heuristic: str) -> tuple[Board, Board]:
    """Two random starts whose counts can't both be guessed. It takes some dozens of draws."""
    seen: dict[Board, _Profile] = {}
    while True:
        start = walk_from(goal, chance.choice(_DEPTHS), chance)
        space = StateSpace(start, goal)
        estimate = eight_puzzle.HEURISTICS[heuristic](start, goal)
        profile = _Profile(space.cost, estimate, space.right(heuristic))
        for other, other_profile in seen.items():
            if profile.contrasts_with(other_profile):
                return other, start
        seen[start] = profile


def walk_from(board: Board, moves: int, chance: random.Random) -> Board:
    """Where a random walk ends that never undoes its last move."""
    walk = [board]
    for _ in range(moves):
        onward = [child for child in eight_puzzle.children(walk[-1]) if child not in walk[-2:]]
        walk.append(chance.choice(onward))
    return walk[-1]
