"""Checks each value that a report gives against what is known of the puzzle."""

from grader.api import Finding, Verdict, counted
from grader.assignments.eight_puzzle.judging.boards import Board, side_by_side
from grader.assignments.eight_puzzle.judging.claims import Claims
from grader.assignments.eight_puzzle.judging.counting import Counting
from grader.assignments.eight_puzzle.judging.differences import differing_cells
from grader.assignments.eight_puzzle.judging.parts import (
    NAMES,
    PASSED,
    Check,
    code_of,
    wrong,
)
from grader.assignments.eight_puzzle.judging.reading.report import Field, stands_for_none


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
