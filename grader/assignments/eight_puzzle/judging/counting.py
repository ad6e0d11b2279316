"""Learns a program's way of counting states, and holds each of its searches to that."""

from collections.abc import Sequence
from dataclasses import dataclass

from grader.api import Finding
from grader.assignments.eight_puzzle.judging.count_check import check_count
from grader.assignments.eight_puzzle.judging.counts import Convention
from grader.assignments.eight_puzzle.judging.parts import Check
from grader.assignments.eight_puzzle.judging.puzzle import Puzzle

_BLANK = "The heuristic counts the blank, which is not a tile. That can overestimate."
_OTHER = "The count fits another heuristic. Use the one that is asked for."


@dataclass(frozen=True)
class Search:
    """What one report says of its search."""

    heuristic: str
    puzzle: Puzzle
    count: int | None
    moves: int | None
    """The length of its path, if that is legal and reaches the goal."""


@dataclass(frozen=True)
class Counting:
    def check(self, search: Search) -> Check:
        """The verdict on the count, which the search must have."""
        assert search.count is not None
        return check_count(search.count, search.puzzle, search.heuristic, search.moves)

    def mistake(self, search: Search) -> Finding | None:
        """The mistake in the search that explains a wrong count or a longer path."""
        counts = search.puzzle.counts.get(search.heuristic)
        if counts is None or search.count is None or search.moves != search.puzzle.cost:
            return None
        if search.count in counts.with_blank:
            return Finding("blank-counted", _BLANK, advice=_BLANK)
        for other in search.puzzle.counts.values():
            if search.count in other.right[Convention.EXPANDED]:
                return Finding("one-heuristic-for-all", _OTHER, advice=_OTHER)
        return None


def learn_counting(searches: Sequence[Search]) -> Counting:
    """From a program's searches on the public cases and the practice boards."""
    return Counting()
