"""Checks each part of one report against what is known of the puzzle."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from grader.api import Finding, Verdict, counted
from grader.assignments.eight_puzzle.judging import doubts
from grader.assignments.eight_puzzle.judging.boards import Board, side_by_side
from grader.assignments.eight_puzzle.judging.count_check import check_count
from grader.assignments.eight_puzzle.judging.differences import differing_cells
from grader.assignments.eight_puzzle.judging.parts import (
    NAMES,
    PASSED,
    Check,
    code_of,
    for_a_person,
    wrong,
)
from grader.assignments.eight_puzzle.judging.puzzle import Puzzle
from grader.assignments.eight_puzzle.judging.reading.facts import Field
from grader.assignments.eight_puzzle.judging.reading.numbers import stands_for_none
from grader.assignments.eight_puzzle.judging.reading.report import Report
from grader.assignments.eight_puzzle.judging.replay import Replay, replay


@dataclass(frozen=True)
class Examination:
    puzzle: Puzzle
    heuristic: str
    report: Report

    @cached_property
    def path(self) -> Replay | None:
        route = self.report.get(Field.PATH)
        is_empty = route is None or (not any(route) and self.puzzle.cost != 0)
        return None if is_empty else replay(route, self.puzzle.start, self.puzzle.goal)

    @cached_property
    def proven_moves(self) -> int | None:
        return self.path.moves if self.path and self.path.reaches(self.puzzle.goal) else None

    @property
    def moves(self) -> int | None:
        """What the cost and the states are held against: its own path, or else the shortest."""
        return self.puzzle.cost if self.proven_moves is None else self.proven_moves

    def number(self, field: Field) -> int | None:
        """A "length" serves as whichever of the cost and the states is not given by name."""
        cost, states, length = map(self.report.get, (Field.COST, Field.PATH_STATES, Field.LENGTH))
        if cost is None and (states is not None or length == self.moves):
            cost, length = length, None
        given = {Field.COST: cost, Field.PATH_STATES: length if states is None else states}
        number: int | None = given.get(field, self.report.get(field))
        return number

    @cached_property
    def checks(self) -> dict[Field, Check]:
        return {
            field: self._unclear(field) or check() or self._missing(field)
            for field, check in self._parts().items()
        }

    def _parts(self) -> dict[Field, Callable[[], Check | None]]:
        parts: dict[Field, Callable[[], Check | None]] = {
            Field.OUTCOME: self._outcome,
            Field.START: lambda: self._echo(Field.START, self.puzzle.start),
            Field.GOAL: lambda: self._echo(Field.GOAL, self.puzzle.goal),
            Field.COUNT: self._stated_count,
        }
        if self.puzzle.cost is None:
            parts[Field.COST] = self._no_cost
        else:
            parts |= {
                Field.PATH: self._path,
                Field.COST: self._cost,
                Field.PATH_STATES: self._states,
            }
        return parts

    def _unclear(self, field: Field) -> Check | None:
        lines = self.report.unclear.get(field)
        if field is Field.COST and self.puzzle.cost is None:
            return None
        lines = lines or doubts.dash_or_minus(self.report, field)
        if field in (Field.COST, Field.PATH_STATES):
            needs_length = field not in self.report.stated
            needs_path = self.heuristic == "h4" and not needs_length
            lines = lines or (needs_length and self.report.unclear.get(Field.LENGTH)) or None
            lines = lines or (needs_path and self._doubted_path()) or None
        if field is Field.OUTCOME and self.puzzle.cost is None:
            lines = lines or doubts.doubtful_success(self.report)
        elif field is Field.OUTCOME and self.proven_moves is not None:
            lines = lines or doubts.doubtful_failure(self.report)
        if not lines:
            return None
        check = for_a_person(field, "can be read in more than one way", lines)
        return replace(check, may_be_right=self._has_a_right_reading(field))

    def _has_a_right_reading(self, field: Field) -> bool:
        readings = self.report.readings.get(field, [])
        for fact in readings:
            report = replace(self.report, stated={**self.report.stated, field: fact})
            check = None if fact.value is None else replace(self, report=report)._parts()[field]()
            if check is None or check.verdict is not Verdict.WRONG:
                return True
        return not readings

    def _doubted_path(self) -> list[str]:
        unread = [] if self.path else doubts.unread_path(self.report)
        return self.report.unclear.get(Field.PATH) or unread

    def _missing(self, field: Field) -> Check:
        right = {
            Field.START: self.puzzle.start,
            Field.GOAL: self.puzzle.goal,
            Field.COST: self.moves,
            Field.PATH_STATES: (self.moves or 0) + 1,
        }
        if field is Field.OUTCOME:
            lines = doubts.unread_remarks(self.report)
        elif field is Field.PATH:
            lines = doubts.unread_path(self.report)
        elif field is Field.COUNT:
            lines = doubts.lines_giving(self.report, self._is_a_telling_count, but=Field.COST)
        else:
            lines = doubts.lines_giving(self.report, lambda value: value == right.get(field))
        if lines:
            return for_a_person(field, "may be there in words that we don't know", lines)
        return wrong(f"missing-{code_of(field)}", f"The report has no {NAMES[field]}.")

    def _is_a_telling_count(self, value: object) -> bool:
        """A stray 0 must not pass for a parity test."""
        return isinstance(value, int) and value > 0 and self._count(value).verdict is Verdict.PASS

    def _outcome(self) -> Check | None:
        if (succeeded := self.report.get(Field.OUTCOME)) is None:
            return None
        if succeeded == (self.puzzle.cost is not None):
            return PASSED
        if self.puzzle.cost is None:
            return wrong("wrong-outcome", "It reports success, but the goal can't be reached.")
        moves = counted(self.puzzle.cost, "move")
        return wrong("wrong-outcome", f"It reports failure, but the goal is {moves} away.")

    def _echo(self, field: Field, expected: Board) -> Check | None:
        if (board := self.report.get(field)) is None:
            return None
        if board == expected:
            return PASSED
        return wrong(
            f"wrong-{code_of(field)}",
            f"The {NAMES[field]} is not the file's: {differing_cells(expected, board)}.",
            *side_by_side({"expected": expected, "yours": board}),
        )

    def _path(self) -> Check | None:
        if not (path := self.path):
            return None
        last, step = path.legal[-1], path.moves + 1
        if path.is_broken and path.bad_board:
            return wrong(
                "illegal-path",
                f"Move {step} of the path is not one slide of a tile into the blank.",
                *side_by_side({"before": last, "after": path.bad_board}),
            )
        if path.is_broken:
            message = f"Move {step} of the path takes the blank off the board."
            return wrong("illegal-path", message, *side_by_side({"before": last}))
        if last != self.puzzle.goal:
            ends = side_by_side({"the goal": self.puzzle.goal, "your end": last})
            return wrong("path-misses-goal", "The path does not end at the goal.", *ends)
        if self.heuristic == "h4":
            return Check(Verdict.PASS, self._evidence(path.moves))
        if path.moves != self.puzzle.cost:
            message = f"The path has {counted(path.moves, 'move')}, but {self.puzzle.cost} will do."
            return wrong("path-not-shortest", message)
        return PASSED

    def _evidence(self, moves: int) -> Finding:
        count = self.report.get(Field.COUNT)
        effort = "" if count is None else f" after {counted(count, 'state')}"
        message = (
            f"It found a path of {counted(moves, 'move')}{effort}; the shortest has "
            f"{self.puzzle.cost}. No report can prove that h4 overestimates."
        )
        return Finding("h4-evidence", message)

    def _cost(self) -> Check | None:
        if (cost := self.number(Field.COST)) is None:
            return None
        if self.proven_moves is not None and self.proven_moves != cost:
            moves = counted(self.proven_moves, "move")
            return wrong("wrong-cost", f"The cost is {cost:,}, but the path has {moves}.")
        if self.heuristic == "h4" and self.proven_moves is None:
            return wrong("wrong-cost", "With h4, only a legal path can bear out the cost.")
        if self.heuristic != "h4" and cost != self.puzzle.cost:
            return wrong(
                "wrong-cost", f"The cost is {cost:,}, but the optimum is {self.puzzle.cost}."
            )
        return PASSED

    def _no_cost(self) -> Check:
        cost = self.report.stated.get(Field.COST)
        route = self.report.get(Field.PATH)
        if route and len(route.boards) > 1 and route.boards[-1] == self.puzzle.goal:
            return wrong("path-on-failure", "It prints a path to a goal that can't be reached.")
        if not cost and (lines := doubts.rival_costs(self.report)):
            return for_a_person(Field.COST, "may be given though the search failed", lines)
        if not cost or not cost.is_plain or cost.shape in self.report.traced:
            return PASSED
        # ":-1" may be ":-" and 1, but is more likely -1.
        if ":-1" in cost.line or stands_for_none(cost.value):
            return PASSED
        message = f"It gives a cost of {cost.value:,}, but a failed search has no path to cost."
        return wrong("cost-on-failure", message)

    def _states(self) -> Check | None:
        if (states := self.number(Field.PATH_STATES)) is None:
            return None
        if self.proven_moves is None and self.heuristic == "h4":
            return wrong("wrong-path-states", "With h4, only a legal path can bear out its states.")
        moves = self.moves or 0
        if states == moves + 1:
            return PASSED
        message = (
            f"A path of {counted(moves, 'move')} has {counted(moves + 1, 'state')}, not {states:,}."
        )
        return wrong("wrong-path-states", message)

    def _stated_count(self) -> Check | None:
        count = self.report.get(Field.COUNT)
        return None if count is None else self._count(count)

    def _count(self, count: int) -> Check:
        return check_count(count, self.puzzle, self.heuristic, self.proven_moves)
