"""Suggests a cause from a wrong list's first difference, given the fringe at that step."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from grader.assignments.three_digits.judging.moves import neighbours
from grader.assignments.three_digits.judging.output import States
from grader.assignments.three_digits.judging.trace import Trace, TracedNode

# A node that is listed within this many expansions was delayed, and not skipped.
_NEARBY = 6


class Observation(NamedTuple):
    code: str
    fact: str = ""
    """A sentence about this case, to be shown before the advice."""


def observe_expansions(
    trace: Trace, expected: States, actual: States, at: int, has_path: bool
) -> Observation | None:
    """Explains the first wrong expansion, at index `at`. None if no single cause fits."""
    if at == len(actual):
        return _early_stop(trace, expected, at, has_path)
    got = actual[at]
    if not re.fullmatch("[0-9]{3}", got):
        return Observation("lost-leading-zeros" if len(got) < 3 else "not-a-state")
    if at == len(expected) and (overrun := _overrun(trace, expected, actual)):
        return overrun
    if at == 0:
        return Observation("start-not-listed") if expected[1:2] == (got,) else None
    if got in trace.forbidden:
        return Observation("forbidden-expanded", f"{got} is forbidden.")
    return _wrong_node(trace, actual, at)


def observe_path(expected: States | None, actual: States) -> Observation:
    """Explains a wrong path. Use it only when the expansions are right."""
    if expected is None:
        return Observation("path-on-failure")
    if not actual:
        return Observation("goal-missed")
    known = {
        expected[::-1]: "path-reversed",
        expected[1:]: "path-without-start",
        tuple(str(int(state)) for state in expected): "lost-leading-zeros",
    }
    return Observation(known.get(actual, "wrong-path"))


def _early_stop(trace: Trace, expected: States, at: int, has_path: bool) -> Observation:
    if has_path and expected[at:] == (trace.goal,):
        return Observation("goal-not-listed")
    if at == trace.limit - 1:
        return Observation("limit-too-low")
    return Observation("stopped-early", f"{expected[at]} was still to be expanded.")


def _overrun(trace: Trace, expected: States, actual: States) -> Observation | None:
    if expected[-1] == trace.goal:
        return Observation("past-the-goal")
    if len(expected) == trace.limit:
        return Observation("limit-too-high" if len(actual) == trace.limit + 1 else "limit-ignored")
    if trace.letter == "H":
        return Observation("hill-goes-on", f"No child of {expected[-1]} is better.")
    return None


def _wrong_node(trace: Trace, actual: States, at: int) -> Observation | None:
    """Explains an expansion that is a legal state, but not the one that was due."""
    got = actual[at]
    due = trace.expansions[at] if at < len(trace.expansions) else None
    generated = trace.generated(got, at)
    waiting, originals = _waiting_and_originals(trace, generated, at)
    is_extra = due is None or actual[at + 1 : at + 2] == (due.digits,)
    if originals and (is_extra or not waiting):
        fact = f"{got} was already expanded with the same children (expansion {originals[0] + 1})."
        return Observation("duplicate-expanded", fact)
    if trace.letter == "I" and at == 1 and generated and trace.start in actual[1:]:
        return Observation("ids-first-depth")
    starts_a_pass = trace.letter == "I" and got == trace.start
    if due and due.parent is not None and (waiting or starts_a_pass):
        return _out_of_order(trace, actual, at, waiting, is_ambiguous=bool(originals))
    if generated:
        fact = f"{got} is deeper than this pass's limit of {trace.depth_limit(at)}."
        return Observation("ids-depth", fact)
    return _illegal_child(trace, got, at)


def _waiting_and_originals(
    trace: Trace, generated: list[TracedNode], at: int
) -> tuple[list[TracedNode], list[int]]:
    """Those of the nodes that could still be expanded, and the expansions that the rest repeat."""
    waiting, originals = [], []
    for node in generated:
        if node.depth > trace.depth_limit(at):
            continue
        original = trace.original_of(node, at)
        if original is None:
            waiting.append(node)
        else:
            originals.append(original)
    return waiting, originals


def _out_of_order(
    trace: Trace, actual: States, at: int, waiting: list[TracedNode], *, is_ambiguous: bool
) -> Observation | None:
    """Explains why a node that could come later was expanded before the one that was due."""
    due, got = trace.expansions[at], actual[at]
    comes_soon = due.digits in actual[at : at + _NEARBY]
    is_tie = trace.letter in "GAH" and trace.cost(due) in map(trace.cost, waiting)
    if (earlier := trace.expanded(due.digits, at)) and not comes_soon and not is_tie:
        fact = (
            f"{due.digits} was due. Expansion {earlier[0] + 1} had its digits, but other children."
        )
        return Observation("node-skipped", fact)
    if at in trace.after_duplicates and trace.letter in "GA":
        return Observation("wrong-after-duplicate", "A duplicate left the fringe just before.")
    if is_ambiguous:
        return None
    never_comes = due.digits not in actual[at:]
    if is_tie:
        code = "hill-tie-order" if trace.letter == "H" else "tie-order"
        # If the node never comes, it may have lost the tie, or may never have been generated.
        fact = f"{due.digits} and {got} both cost {trace.cost(due)}."
        return None if never_comes else Observation(code, fact)
    if never_comes:
        return Observation("node-skipped", f"{due.digits} was due next, and is never expanded.")
    if trace.letter in "GAH":
        least = min(map(trace.cost, waiting))
        return Observation(
            "not-cheapest", f"{got} costs {least}, and {due.digits} only {trace.cost(due)}."
        )
    if not waiting or (not comes_soon and trace.letter == "B"):
        return Observation("node-skipped", f"{due.digits} was in the fringe, and due next.")
    if any(node.parent == due.parent for node in waiting) and (comes_soon or trace.letter != "B"):
        return Observation("child-order", f"{due.digits} and {got} are children of one node.")
    return Observation("fringe-order", f"{due.digits} was due before {got}.")


def _illegal_child(trace: Trace, got: str, at: int) -> Observation | None:
    """Explains an expansion that was never in the fringe."""
    if parent := _likely_parent(trace, neighbours(got), at):
        # The program may have expanded another node with the parent's digits, which allows it.
        for other in trace.generated(parent, at):
            place = other.last_changed or 0
            if parent[place] == got[place]:
                return None
        return Observation("same-digit-twice", f"{got} can't be a child of {parent} here.")
    wrapped = set(neighbours(got, wraps=True)) - set(neighbours(got))
    if parent := _likely_parent(trace, wrapped, at):
        return Observation("wrapping-digits", f"{got} can't be a child of {parent} here.")
    if earlier := trace.expanded(got, at):
        fact = f"{got} is expansion {earlier[0] + 1}, and has not been generated again."
        return Observation("never-generated", fact)
    return Observation("never-generated", f"{got} is not in the fringe.")


def _likely_parent(trace: Trace, candidates: Iterable[tuple[str, int]], at: int) -> str | None:
    """The candidate that is the last expansion, or the parent of the node that was due.

    Older expansions don't count: there are so many that one lies next to almost any state.
    """
    due_parent = trace.expansions[at].parent if at < len(trace.expansions) else None
    recent = {trace.expansions[at - 1].digits, trace.expansions[due_parent or 0].digits}
    for digits, _ in sorted(candidates):
        if digits in recent and trace.expanded(digits, at):
            return digits
    return None
