"""What is known for certain about one puzzle."""

from collections.abc import Mapping
from dataclasses import dataclass

from grader.assignments.eight_puzzle.judging.boards import Board
from grader.assignments.eight_puzzle.judging.counts import Counts


@dataclass(frozen=True)
class Puzzle:
    start: Board
    goal: Board
    cost: int | None
    """The cost of an optimal path. None if there is no path."""
    counts: Mapping[str, Counts]
    """For h1 to h3. h4 is the student's own, so its count has no bounds."""
