"""Gives each part of one report a verdict: right, wrong, missing, or for review."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from grader.api import Finding, Verdict, counted, listed
from grader.assignments.eight_puzzle.judging.boards import Board, rows, side_by_side
from grader.assignments.eight_puzzle.judging.counting import Counting, Search
from grader.assignments.eight_puzzle.judging.parts import (
    NAMES,
    PASSED,
    Check,
    code_of,
    for_review,
    wrong,
)
from grader.assignments.eight_puzzle.judging.puzzle import Puzzle
from grader.assignments.eight_puzzle.judging.reading.report import Field, Report, stands_for_none
from grader.assignments.eight_puzzle.judging.replay import Replay, replay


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


def changes(
    expected: Mapping[str, Any] | Sequence[Any], actual: Mapping[str, Any] | Sequence[Any]
) -> Iterator[tuple[Any, Any, Any]]:
    """The key or index of each value that differs, the expected value, and the actual one."""
    # It is slow to import, and right answers never need it.
    from deepdiff import DeepDiff

    tree = DeepDiff(expected, actual, view="tree", zip_ordered_iterables=True)
    for levels in tree.values():
        for level in levels:
            yield level.path(output_format="list")[0], level.t1, level.t2


def differing_cells(expected: Board, actual: Board) -> str:
    wanted, given = (" ".join(rows(board)).split() for board in (expected, actual))
    cells = [
        f"row {at // 3 + 1} has {found} for {right}" for at, right, found in changes(wanted, given)
    ]
    return listed(cells, most=2)


def check_value(claims: Claims, field: Field, counting: Counting) -> Check | None:
    """The verdict on one field. None if the report does not give it."""
    if field is Field.OUTCOME:
        return _outcome(claims)
    if field is Field.START:
        return _board(field, claims.report.start, claims.puzzle.start)
    if field is Field.GOAL:
        return _board(field, claims.report.goal, claims.puzzle.goal)
    if field is Field.COUNT:
        return None if claims.report.count is None else counting.check(claims.search)
    if field is Field.PATH:
        return _path(claims)
    if field is Field.PATH_STATES:
        return _path_states(claims)
    if claims.puzzle.cost is None:
        return _no_cost(claims)
    return _cost(claims)


def _outcome(claims: Claims) -> Check | None:
    if (succeeded := claims.report.outcome) is None:
        return None
    if succeeded == (claims.puzzle.cost is not None):
        return PASSED
    if claims.puzzle.cost is None:
        return wrong("wrong-outcome", "It reports success, but the goal can't be reached.")
    moves = counted(claims.puzzle.cost, "move")
    return wrong("wrong-outcome", f"It reports failure, but the goal is {moves} away.")


def _board(field: Field, board: Board | None, expected: Board) -> Check | None:
    if board is None:
        return None
    if board == expected:
        return PASSED
    return wrong(
        f"wrong-{code_of(field)}",
        f"The {NAMES[field]} is not the file's: {differing_cells(expected, board)}.",
        *side_by_side({"expected": expected, "yours": board}),
    )


def _path(claims: Claims) -> Check | None:
    if not (path := claims.path):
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
    if last != claims.puzzle.goal:
        ends = side_by_side({"the goal": claims.puzzle.goal, "your end": last})
        return wrong("path-misses-goal", "The path does not end at the goal.", *ends)
    if claims.heuristic == "h4":
        return Check(Verdict.PASS, _h4_evidence(claims, path.moves))
    if path.moves != claims.puzzle.cost:
        moves = counted(path.moves, "move")
        message = f"The path has {moves}, but the shortest has {claims.puzzle.cost}."
        return wrong("path-not-shortest", message)
    return PASSED


def _h4_evidence(claims: Claims, moves: int) -> Finding:
    count = claims.report.count
    effort = "" if count is None else f" after {counted(count, 'state')}"
    message = (
        f"It found a path of {counted(moves, 'move')}{effort}; the shortest has "
        f"{claims.puzzle.cost}. No report can prove that h4 overestimates."
    )
    return Finding("h4-evidence", message)


def _cost(claims: Claims) -> Check | None:
    if (cost := claims.report.cost) is None:
        return None
    if claims.proven_moves is not None and claims.proven_moves != cost:
        moves = counted(claims.proven_moves, "move")
        return wrong("wrong-cost", f"The cost is {cost:,}, but the path has {moves}.")
    if claims.heuristic == "h4" and claims.proven_moves is None:
        return wrong("wrong-cost", "With h4, only a legal path can confirm the cost.")
    if claims.heuristic != "h4" and cost != claims.puzzle.cost:
        return wrong(
            "wrong-cost", f"The cost is {cost:,}, but the optimum is {claims.puzzle.cost}."
        )
    return PASSED


def _no_cost(claims: Claims) -> Check:
    """Checks that the report on an unsolvable puzzle gives no path and no cost."""
    cost, route = claims.report.cost, claims.report.route
    if route and len(route.boards) > 1 and route.boards[-1] == claims.puzzle.goal:
        return wrong("path-on-failure", "It prints a path to a goal that can't be reached.")
    if cost is None or stands_for_none(cost):
        return PASSED
    message = f"It gives a cost of {cost:,}, but a failed search has no path, so no cost."
    return wrong("cost-on-failure", message)


def _path_states(claims: Claims) -> Check | None:
    if (states := claims.report.path_states) is None:
        return None
    if claims.proven_moves is None and claims.heuristic == "h4":
        return wrong(
            "wrong-path-states", "With h4, only a legal path can confirm the number of states."
        )
    moves = claims.moves or 0
    if states == moves + 1:
        return PASSED
    message = (
        f"A path of {counted(moves, 'move')} has {counted(moves + 1, 'state')}, not {states:,}."
    )
    return wrong("wrong-path-states", message)


_FAILURE_PARTS = (Field.OUTCOME, Field.START, Field.GOAL, Field.COUNT, Field.COST)
_SUCCESS_PARTS = (
    Field.OUTCOME,
    Field.START,
    Field.GOAL,
    Field.COUNT,
    Field.PATH,
    Field.COST,
    Field.PATH_STATES,
)


@dataclass(frozen=True)
class Examination(Claims):
    """One report, with the verdict on each of its parts."""

    counting: Counting

    @cached_property
    def checks(self) -> dict[Field, Check]:
        checks = {}
        for field in _FAILURE_PARTS if self.puzzle.cost is None else _SUCCESS_PARTS:
            checks[field] = (
                self._unclear(field) or check_value(self, field, self.counting) or _missing(field)
            )
        return checks

    def _unclear(self, field: Field) -> Check | None:
        doubts = self.report.doubts
        if field in doubts:
            return for_review(field, "may be there in a form that we don't know", doubts[field])
        given = {Field.COST: self.report.cost, Field.PATH_STATES: self.report.path_states}
        if self.heuristic == "h4" and Field.PATH in doubts and given.get(field) is not None:
            return for_review(field, "can be confirmed only by the path", doubts[Field.PATH])
        return None


def _missing(field: Field) -> Check:
    return wrong(f"missing-{code_of(field)}", f"The report has no {NAMES[field]}.")
