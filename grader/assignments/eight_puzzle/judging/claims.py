"""What one report claims, with its path replayed."""

from dataclasses import dataclass
from functools import cached_property

from grader.assignments.eight_puzzle.judging.puzzle import Puzzle
from grader.assignments.eight_puzzle.judging.reading.facts import Field
from grader.assignments.eight_puzzle.judging.reading.report import Report
from grader.assignments.eight_puzzle.judging.replay import Replay, replay


@dataclass(frozen=True)
class Claims:
    puzzle: Puzzle
    heuristic: str
    report: Report

    @cached_property
    def path(self) -> Replay | None:
        """The printed path, replayed. None if there is none."""
        route = self.report.get(Field.PATH)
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

    def number(self, field: Field) -> int | None:
        """The number that the report gives for a field.

        A "length" is taken as the cost or the number of states, whichever is not given by name.
        """
        cost, states, length = map(self.report.get, (Field.COST, Field.PATH_STATES, Field.LENGTH))
        if cost is None and (states is not None or length == self.moves):
            cost, length = length, None
        given = {Field.COST: cost, Field.PATH_STATES: length if states is None else states}
        number: int | None = given.get(field, self.report.get(field))
        return number
