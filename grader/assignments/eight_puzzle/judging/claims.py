"""What one report claims, with its path replayed."""

from dataclasses import dataclass
from functools import cached_property

from grader.assignments.eight_puzzle.judging.puzzle import Puzzle
from grader.assignments.eight_puzzle.judging.reading.report import Report
from grader.assignments.eight_puzzle.judging.replay import Replay, replay
from grader.assignments.eight_puzzle.judging.searches import Search


@dataclass(frozen=True)
class Claims:
    puzzle: Puzzle
    heuristic: str
    report: Report

    @cached_property
    def path(self) -> Replay | None:
        """The printed path, replayed. None if there is none."""
        route = self.report.route
        if route is None or (not any(route) and self.puzzle.cost != 0):
            return None
        return replay(route, self.puzzle.start, self.puzzle.goal)

    @cached_property
    def proven_moves(self) -> int | None:
        """The number of moves in the printed path, if that is legal and reaches the goal."""
        if self.path and self.path.reaches(self.puzzle.goal):
            return self.path.moves
        return None

    @property
    def moves(self) -> int | None:
        """The number of moves that the cost should be: the printed path's, or else the optimum."""
        return self.puzzle.cost if self.proven_moves is None else self.proven_moves

    @property
    def search(self) -> Search:
        return Search(
            self.heuristic,
            self.puzzle,
            self.report.count,
            self.proven_moves,
            self.report.cost,
            has_path=self.path is not None,
        )
