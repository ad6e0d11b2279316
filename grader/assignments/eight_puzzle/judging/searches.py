"""One search as its report gives it, and what kinds of A* could have made it."""

from dataclasses import dataclass

from grader.assignments.eight_puzzle.judging.counts import Convention, Mistake
from grader.assignments.eight_puzzle.judging.puzzle import Puzzle


@dataclass(frozen=True)
class Search:
    """What one report says of its search."""

    heuristic: str
    puzzle: Puzzle
    count: int | None
    moves: int | None
    """The length of its path, if that is legal and reaches the goal."""
    cost: int | None = None
    """The cost that it states."""
    has_path: bool = False
    """Whether it prints a path, legal or not."""

    @property
    def is_evidence(self) -> bool:
        """Whether its count shows how the program counts.

        That of a search that gave up, or went to another goal, does not.
        """
        optimum = self.puzzle.cost
        if self.count is None or optimum is None or self.heuristic not in self.puzzle.counts:
            return False
        # Many programs give the number of states on the path as its cost.
        return self.moves is not None or self.cost in (optimum, optimum + 1)

    @property
    def is_too_long(self) -> bool:
        return self.moves is not None and self.moves != self.puzzle.cost

    @property
    def has_wrong_path(self) -> bool:
        return self.is_too_long or (self.has_path and self.moves is None)

    def fits(self, convention: Convention) -> bool:
        """Whether a right A* can give its count."""
        return self.count in self.puzzle.counts[self.heuristic].right[convention]

    def fits_other(self, heuristic: str, convention: Convention) -> bool:
        """Whether it could be a right search with this heuristic in place of its own."""
        if heuristic == self.heuristic or self.is_too_long:
            return False
        return self.count in self.puzzle.counts[heuristic].right[convention]

    def fits_mistake(self, mistake: Mistake, convention: Convention) -> bool:
        """Whether an A* with this mistake can give both its count and its path's length."""
        by_moves = self.puzzle.counts[self.heuristic].mistaken.get(mistake, {})
        for moves, ranges in by_moves.items():
            if self.moves in (None, moves) and self.count in ranges[convention]:
                return True
        return False
