"""Explains and draws the first place where a program's answer differs from the right one.

Up to that step the program's search matched the reference's, so the trace tells us what was in its
fringe. That gives a student some facts, even about a mistake that is not in the catalogue.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

from grader.api import Highlight, Tree, TreeNode, excerpt
from grader.assignments.three_digits.judging.output import States
from grader.assignments.three_digits.judging.trace import Trace, TracedNode, neighbours

# A node that is listed within this many expansions was delayed, and not skipped.
_NEARBY = 6
_ANCESTORS_SHOWN = 3
_Marks = dict[TracedNode, tuple[Highlight, str]]
"""The nodes to highlight, each with a remark."""


class Observation(NamedTuple):
    """Describes a first difference. Its code becomes the cause only if the difference proves it."""

    code: str
    fact: str = ""
    """A sentence about this case, to be shown before the advice."""


def observe_expansions(
    trace: Trace, expected: States, actual: States, at: int, has_path: bool
) -> Observation | None:
    """Explain the first wrong expansion, at index `at`. Return None if no single cause fits."""
    if at == len(actual):
        return _early_stop(trace, expected, at, has_path)
    got = actual[at]
    if not re.fullmatch("[0-9]{3}", got):
        if expected[at : at + 1] == (got.zfill(3),):
            return Observation("lost-leading-zeros")
        return Observation("not-a-state") if len(got) == 4 else None
    if at == len(expected) and (overrun := _overrun(trace, expected, actual)):
        return overrun
    if at == 0:
        return Observation("start-not-listed") if expected[1:2] == (got,) else None
    if got in trace.forbidden:
        return Observation("forbidden-expanded", f"{got} is forbidden.")
    return _wrong_node(trace, actual, at)


def observe_path(expected: States | None, actual: States) -> Observation:
    """Explain a wrong path. Use this only when the expansions are right."""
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


def tree_around(trace: Trace, at: int, got: str | None) -> Tree:
    """Draw the search tree as it was just before the expansion of index `at`.

    `got` is what the program listed there, or None if it had stopped.
    """
    marks: _Marks = {}
    if at < len(trace.expansions):
        marks[trace.expansions[at]] = ("right", "should be next")
    if got is not None and at:
        node, remark = _students_node(trace, at, got)
        marks.setdefault(node, ("wrong", remark))
    subjects = list(marks)
    if at:
        subjects.append(trace.expansions[min(at, len(trace.expansions)) - 1])
    title = f"The search just before expansion {at + 1:,}. Each # is an expansion's number."
    return Tree(title, _forest(trace, at, marks, subjects))


def tree_of_the_path(trace: Trace) -> Tree:
    """Draw the tree at the end of the search, for a wrong path with the right expansions."""
    at, end = len(trace.expansions), trace.expansions[-1]
    remark = "the goal" if end.digits == trace.goal else "expanded last, but not the goal"
    title = "The end of the search. Each # is an expansion's number."
    return Tree(title, _forest(trace, at, {end: ("right", remark)}, [end]))


def _early_stop(trace: Trace, expected: States, at: int, has_path: bool) -> Observation:
    """Explain a list that is right as far as it goes, but ends too soon."""
    if has_path and expected[at:] == (trace.goal,):
        return Observation("goal-not-listed")
    if at == trace.limit - 1:
        return Observation("limit-too-low")
    return Observation("stopped-early", f"{expected[at]} was still to be expanded.")


def _overrun(trace: Trace, expected: States, actual: States) -> Observation | None:
    """Explain a list that goes on after the right one has ended."""
    if expected[-1] == trace.goal:
        return Observation("past-the-goal")
    if len(expected) == trace.limit:
        return Observation("limit-too-high" if len(actual) == trace.limit + 1 else "limit-ignored")
    if trace.letter == "H":
        return Observation("hill-goes-on", f"No child of {expected[-1]} is better.")
    return None


def _wrong_node(trace: Trace, actual: States, at: int) -> Observation | None:
    """Explain an expansion that is a legal state, but not the one that was due."""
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
    """Return the nodes that could still be expanded, and the expansions that the rest repeat."""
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
    """Explain why a node that could come later was expanded before the one that was due."""
    due, got = trace.expansions[at], actual[at]
    comes_soon = due.digits in actual[at : at + _NEARBY]
    is_tie = trace.letter in "GAH" and trace.cost(due) in map(trace.cost, waiting)
    if (earlier := trace.expanded(due.digits, at)) and not comes_soon and not is_tie:
        return Observation("node-skipped", _why_it_is_new(due, earlier[0], trace))
    if at in trace.after_duplicates and trace.letter in "GA":
        fact = "Just before this, the search should take a duplicate from the fringe and drop it."
        return Observation("wrong-after-duplicate", fact)
    if is_ambiguous:
        return None
    never_comes = due.digits not in actual[at:]
    if is_tie:
        code = "hill-tie-order" if trace.letter == "H" else "tie-order"
        # If the node never comes, it may have lost the tie, or may never have been generated.
        fact = f"{due.digits} and {got} both cost {trace.cost(due)}."
        return None if never_comes else Observation(code, fact)
    if never_comes:
        fact = f"The search should expand {due.digits} next, but it never does."
        return Observation("node-skipped", fact)
    if trace.letter in "GAH":
        least = min(map(trace.cost, waiting))
        fact = f"{got} costs {least}, but {due.digits} costs only {trace.cost(due)}."
        return Observation("not-cheapest", fact)
    if not waiting or (not comes_soon and trace.letter == "B"):
        return Observation("node-skipped", _where_it_comes_from(due, trace))
    if any(node.parent == due.parent for node in waiting) and (comes_soon or trace.letter != "B"):
        return Observation("child-order", f"{due.digits} and {got} have the same parent.")
    return Observation("fringe-order", _where_it_comes_from(due, trace))


def _why_it_is_new(due: TracedNode, earlier: int, trace: Trace) -> str:
    """Explain why a skipped node is not a duplicate of an earlier expansion with its digits."""
    difference = "was reached by changing a different digit"
    if trace.expansions[earlier].parent is None:
        difference = "was the start, which has different children"
    return (
        f"Your search skipped {due.digits}. It did expand a {due.digits} earlier (expansion "
        f"{earlier + 1}), but that one {difference}, so this is a new node."
    )


def _where_it_comes_from(due: TracedNode, trace: Trace) -> str:
    """Name the parent of the node that was due, without guessing why the program missed it."""
    if due.parent is None:
        return f"{due.digits} is the start."
    parent = trace.expansions[due.parent].digits
    return f"That {due.digits} is a child of {parent} (expansion {due.parent + 1})."


def _illegal_child(trace: Trace, got: str, at: int) -> Observation | None:
    """Explain an expansion that was never in the fringe."""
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
        fact = f"{got} was already expanded (expansion {earlier[0] + 1}), and is not in the fringe."
        return Observation("never-generated", fact)
    return Observation("never-generated", f"{got} is not in the fringe.")


def _likely_parent(trace: Trace, candidates: Iterable[tuple[str, int]], at: int) -> str | None:
    """Return the candidate that is the last expansion, or the parent of the node that was due.

    Older expansions don't count: there are so many that one lies next to almost any state.
    """
    due_parent = trace.expansions[at].parent if at < len(trace.expansions) else None
    recent = {trace.expansions[at - 1].digits, trace.expansions[due_parent or 0].digits}
    for digits, _ in sorted(candidates):
        if digits in recent and trace.expanded(digits, at):
            return digits
    return None


def _students_node(trace: Trace, at: int, got: str) -> tuple[TracedNode, str]:
    """Return the node that the program most likely expanded, and a remark on it."""
    is_a_state = len(got) == 3 and got.isascii()
    generated = trace.generated(got, at) if is_a_state else []
    waiting = [node for node in generated if trace.original_of(node, at) is None]
    if waiting:
        return waiting[-1], "yours"
    if generated:
        return generated[-1], "yours: a duplicate"
    return TracedNode(excerpt(got, 5), None, 0, None), "yours: not in the fringe"


def _forest(
    trace: Trace, at: int, marks: _Marks, subjects: list[TracedNode]
) -> tuple[TreeNode, ...]:
    """Draw the subjects with their nearest ancestors, and the marked nodes' siblings."""
    shown = dict.fromkeys(subjects)
    for node in subjects:
        for _ in range(_ANCESTORS_SHOWN):
            if node.parent is not None:
                node = trace.expansions[node.parent]
                shown[node] = None
    for parent in {node.parent for node in marks if node.parent is not None}:
        shown.update(dict.fromkeys(trace.children(parent)))

    def draw(node: TracedNode) -> TreeNode:
        index = _expansion_index(trace, node, at)
        children = []
        if index is not None:
            children = [draw(child) for child in trace.children(index) if child in shown]
        role, remark = marks.get(node, ("waiting" if index is None else "plain", ""))
        return TreeNode(node.digits, _caption(trace, node, index), role, remark, tuple(children))

    trees = []
    for node in shown:
        if node.parent is None:
            trees.append(draw(node))
        elif trace.expansions[node.parent] not in shown:
            trees.append(replace(draw(node), label=f"…{node.digits}"))
    return tuple(trees)


def _expansion_index(trace: Trace, node: TracedNode, at: int) -> int | None:
    for index in trace.expanded(node.digits, at):
        if trace.expansions[index] == node:
            return index
    return None


def _caption(trace: Trace, node: TracedNode, index: int | None) -> str:
    """Return the node's number in the order of expansion, and its cost in an informed search."""
    parts = []
    if index is not None:
        parts.append(f"#{index + 1}")
    is_in_the_tree = node.parent is not None or index is not None
    if trace.letter in "GAH" and is_in_the_tree:
        name = "f" if trace.letter == "A" else "h"
        parts.append(f"{name}={trace.cost(node)}")
    return " ".join(parts)
