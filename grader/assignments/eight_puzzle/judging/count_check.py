"""Checks that A* can explore the number of states that one report gives."""

from collections.abc import Sequence

from grader.api import Finding, Verdict, counted
from grader.assignments.eight_puzzle.judging.boards import REACHABLE
from grader.assignments.eight_puzzle.judging.counts import Convention
from grader.assignments.eight_puzzle.judging.parts import PASSED, Check, wrong
from grader.assignments.eight_puzzle.judging.searches import Search

_CONVENTIONS = {
    Convention.GOAL_TEST_ON_GENERATION: "a search that tests for the goal as it generates a state",
    Convention.GENERATED: "the states generated, and not only those expanded",
    Convention.STALE_POPS: "the states taken from the open list, with the repeats",
    Convention.PUSHES: "the states put on the open list, with the repeats",
    Convention.ALL_POPS: "the states taken from an open list that closed states are put on too",
    Convention.SUCCESSORS: "every child generated, even if it is closed",
    Convention.PARITY_TEST: "a parity test, which needs no search",
}
_ALL_ARRANGEMENTS = 2 * REACHABLE


def check_count(search: Search, conventions: Sequence[Convention]) -> Check:
    """Checks a count on a solvable puzzle, for a program that has one of these conventions."""
    assert search.count is not None
    assert search.puzzle.cost is not None
    states = counted(search.count, "state")
    if search.heuristic == "h4":
        moves = search.moves or search.puzzle.cost
        # A program may count neither the start nor the goal.
        if search.count >= moves - 1:
            return PASSED
        message = f"It can't find a path of {moves:,} moves by exploring {states}."
        return wrong("impossible-count", message)
    for convention in conventions:
        if search.fits(convention):
            return _right_count(search.count, convention)
    message = (
        f"A* with {search.heuristic} can't explore {states} here. However it breaks ties, "
        f"this program's count should be {right_counts(search, conventions)}."
    )
    return wrong("impossible-count", message)


def check_unsolvable(search: Search, *, may_omit_start: bool) -> Check:
    """`may_omit_start` says that the program's other counts agree with an uncounted start."""
    count = search.count
    assert count is not None
    convention = search.puzzle.counts["h1"].convention_of(count)
    if search.heuristic == "h4" and count > REACHABLE:
        # An overestimate can reopen closed states any number of times.
        convention = Convention.STALE_POPS
    if convention and count != _ALL_ARRANGEMENTS:
        return _right_count(count, convention)
    message = f"It explored {counted(count, 'state')}, but {REACHABLE:,} can be reached."
    if count != REACHABLE - 1:
        return wrong("impossible-count", message)
    if may_omit_start:
        return PASSED
    message += " A person must decide whether it only left the start uncounted."
    return Check(Verdict.REVIEW, Finding("unclear-count", message))


def right_counts(search: Search, conventions: Sequence[Convention]) -> str:
    """The counts that these conventions allow, as in "5 to 7, or 9 to 14"."""
    right = search.puzzle.counts[search.heuristic].right
    merged: list[range] = []
    for span in sorted((right[each] for each in conventions), key=lambda span: span.start):
        if merged and span.start <= merged[-1].stop:
            merged[-1] = range(merged[-1].start, max(merged[-1].stop, span.stop))
        else:
            merged.append(span)
    return ", or ".join(f"{span[0]:,} to {span[-1]:,}" for span in merged)


def _right_count(count: int, convention: Convention) -> Check:
    if convention is Convention.EXPANDED:
        return PASSED
    message = f"The count, {count:,}, is right for {_CONVENTIONS[convention]}."
    return Check(Verdict.PASS, Finding(convention, message))
