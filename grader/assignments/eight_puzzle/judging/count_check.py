"""Checks that A* can explore the number of states that a report gives."""

from grader.api import Finding, Verdict, counted
from grader.assignments.eight_puzzle.judging.boards import REACHABLE
from grader.assignments.eight_puzzle.judging.counts import Convention
from grader.assignments.eight_puzzle.judging.parts import PASSED, Check, wrong
from grader.assignments.eight_puzzle.judging.puzzle import Puzzle

_CONVENTIONS = {
    Convention.GOAL_TEST_ON_GENERATION: "a search that tests for the goal as it generates a state",
    Convention.GENERATED: "the states generated, and not only those expanded",
    Convention.STALE_POPS: "the states taken from the open list, with the repeats",
    Convention.PUSHES: "the states put on the open list, with the repeats",
    Convention.PARITY_TEST: "a parity test, which needs no search",
}
_ALL_ARRANGEMENTS = 2 * REACHABLE


def check_count(count: int, puzzle: Puzzle, heuristic: str, proven_moves: int | None) -> Check:
    if puzzle.cost is None:
        return _check_unsolvable(count, puzzle, heuristic)
    if heuristic == "h4":
        least = proven_moves or puzzle.cost
        if count >= least:
            return PASSED
        message = f"It can't find a path of {least:,} moves by exploring {counted(count, 'state')}."
        return wrong("impossible-count", message)
    counts = puzzle.counts[heuristic]
    if convention := counts.convention_of(count):
        return _right_count(count, convention)
    message = (
        f"A* with {heuristic} can't explore {counted(count, 'state')} here. However it "
        f"counts and breaks ties, the number is from {counts.least:,} to {counts.most:,}."
    )
    return wrong("impossible-count", message)


def _check_unsolvable(count: int, puzzle: Puzzle, heuristic: str) -> Check:
    convention = puzzle.counts["h1"].convention_of(count)
    if heuristic == "h4" and count > REACHABLE:
        # An overestimate can reopen closed states any number of times.
        convention = Convention.STALE_POPS
    if convention and count != _ALL_ARRANGEMENTS:
        return _right_count(count, convention)
    message = f"It explored {counted(count, 'state')}, but {REACHABLE:,} can be reached."
    if count == REACHABLE - 1:
        message += " A person must decide whether it only left the start uncounted."
        return Check(Verdict.REVIEW, Finding("unclear-count", message))
    return wrong("impossible-count", message)


def _right_count(count: int, convention: Convention) -> Check:
    if convention is Convention.EXPANDED:
        return PASSED
    message = f"The count, {count:,}, is right for {_CONVENTIONS[convention]}."
    return Check(Verdict.PASS, Finding(convention, message))
