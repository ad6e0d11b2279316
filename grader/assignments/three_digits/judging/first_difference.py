"""Says what a wrong list shows where it first differs, given the fringe at that moment."""

import re
from typing import NamedTuple

from grader.assignments.three_digits.judging.moves import LIMIT, neighbours
from grader.assignments.three_digits.judging.output import States
from grader.assignments.three_digits.judging.trace import Trace, TracedNode

_NEARBY = 6
_WRAPS = "wrapping-digits"


class Observation(NamedTuple):
    code: str
    fact: str = ""
    """What is so in this case, to go before the rule."""
    is_doubtful: bool = False
    """It is to be believed only if the known mistake with its code gives the whole answer."""


def observe_expansions(
    trace: Trace, expected: States, actual: States, at: int, has_path: bool
) -> Observation | None:
    """None where the evidence fits several causes, or none."""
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
    """For a wrong path above the right expansions."""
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
    if at == LIMIT - 1:
        return Observation("limit-too-low")
    return Observation("stopped-early", f"{expected[at]} was still to be expanded.")


def _overrun(trace: Trace, expected: States, actual: States) -> Observation | None:
    if expected[-1] == trace.goal:
        return Observation("past-the-goal")
    if len(expected) == LIMIT:
        return Observation("limit-too-high" if len(actual) == LIMIT + 1 else "limit-ignored")
    if trace.letter == "H":
        return Observation("hill-goes-on", f"No child of {expected[-1]} is better.")
    return None


def _wrong_node(trace: Trace, actual: States, at: int) -> Observation | None:
    got = actual[at]
    due = trace.expansions[at] if at < len(trace.expansions) else None
    generated = trace.generated(got, at)
    allowed = [node for node in generated if node.depth <= trace.depth_limit(at)]
    waiting = [node for node in allowed if trace.original_of(node, at) is None]
    originals = [index for node in allowed if (index := trace.original_of(node, at)) is not None]
    is_extra = due is None or actual[at + 1 : at + 2] == (due.digits,)
    if originals and (is_extra or not waiting):
        fact = f"{got} was already expanded with the same children (expansion {originals[0] + 1})."
        return Observation("duplicate-expanded", fact)
    if trace.letter == "I" and at == 1 and generated and trace.start in actual[1:]:
        return Observation("ids-first-depth")
    starts_a_pass = trace.letter == "I" and got == trace.start
    if due and due.parent is not None and (waiting or starts_a_pass):
        return _passed_over(trace, actual, at, waiting, is_ambiguous=bool(originals))
    if generated:
        fact = f"{got} is deeper than this pass's limit of {trace.depth_limit(at)}."
        return Observation("ids-depth", fact)
    return _illegal_child(trace, got, at)


def _passed_over(
    trace: Trace, actual: States, at: int, waiting: list[TracedNode], *, is_ambiguous: bool
) -> Observation | None:
    """It took something that could come later, instead of what was due."""
    due, got = trace.expansions[at], actual[at]
    comes_soon = due.digits in actual[at : at + _NEARBY]
    is_tie = trace.letter in "GAH" and trace.cost(due) in map(trace.cost, waiting)
    if (earlier := trace.expanded(due.digits, at)) and not comes_soon and not is_tie:
        fact = (
            f"{due.digits} was due. Expansion {earlier[0] + 1} had its digits, but other children."
        )
        return Observation("node-skipped", fact)
    if is_ambiguous:
        return None
    never_comes = due.digits not in actual[at:]
    if is_tie:
        code = "hill-tie-order" if trace.letter == "H" else "tie-order"
        # It may have lost the tie and never had its turn, or never have been generated.
        return Observation(
            code, f"{due.digits} and {got} both cost {trace.cost(due)}.", never_comes
        )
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
    wrapped = set(neighbours(got, wraps=True)) - set(neighbours(got))
    for code, others in (("same-digit-twice", neighbours(got)), (_WRAPS, wrapped)):
        # Among many expanded nodes, one is bound to lie next to any state.
        parents = [digits for digits, _ in sorted(others) if trace.expanded(digits, at)]
        due_parent = trace.expansions[at].parent if at < len(trace.expansions) else None
        current = {trace.expansions[index].digits for index in (at - 1, due_parent or 0)}
        if parent := next((digits for digits in parents if digits in current), None):
            # The program may have taken another node with the parent's digits.
            twins = trace.generated(parent, at)
            if any(parent[n.place or 0] == got[n.place or 0] for n in twins) and code != _WRAPS:
                return None
            return Observation(code, f"{got} can't be a child of {parent} here.")
    if earlier := trace.expanded(got, at):
        fact = f"{got} is expansion {earlier[0] + 1}, and has not been generated again."
        return Observation("never-generated", fact)
    return Observation("never-generated", f"{got} is not in the fringe.")
