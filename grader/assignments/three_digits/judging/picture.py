"""The search tree around the first wrong expansion."""

from dataclasses import replace

from grader.api import Highlight, Tree, TreeNode, excerpt
from grader.assignments.three_digits.judging.trace import Trace, TracedNode

_ANCESTORS_SHOWN = 3

Marks = dict[TracedNode, tuple[Highlight, str]]
"""The nodes to highlight, each with a remark."""


def tree_around(trace: Trace, at: int, got: str | None) -> Tree:
    """The tree just before the expansion of index `at`.

    `got` is what the program listed there, or None if it had stopped.
    """
    marks: Marks = {}
    if at < len(trace.expansions):
        marks[trace.expansions[at]] = ("right", "due next")
    if got is not None and at:
        node, remark = _students_node(trace, at, got)
        marks.setdefault(node, ("wrong", remark))
    subjects = list(marks)
    if at:
        subjects.append(trace.expansions[min(at, len(trace.expansions)) - 1])
    title = f"The search just before expansion {at + 1:,}. # gives the order of expansion."
    return Tree(title, _forest(trace, at, marks, subjects))


def tree_of_the_path(trace: Trace) -> Tree:
    """The tree at the end of the search, for a wrong path with the right expansions."""
    at, end = len(trace.expansions), trace.expansions[-1]
    remark = "the goal" if end.digits == trace.goal else "the last, and not the goal"
    title = "The end of the search. # gives the order of expansion."
    return Tree(title, _forest(trace, at, {end: ("right", remark)}, [end]))


def _students_node(trace: Trace, at: int, got: str) -> tuple[TracedNode, str]:
    """The node that the program most likely expanded, and a remark on it."""
    is_a_state = len(got) == 3 and got.isascii()
    generated = trace.generated(got, at) if is_a_state else []
    waiting = [node for node in generated if trace.original_of(node, at) is None]
    if waiting:
        return waiting[-1], "yours"
    if generated:
        return generated[-1], "yours: a duplicate"
    return TracedNode(excerpt(got, 5), None, 0, None), "yours: not in the fringe"


def _forest(
    trace: Trace, at: int, marks: Marks, subjects: list[TracedNode]
) -> tuple[TreeNode, ...]:
    """Draws the subjects with their nearest ancestors, and the marked nodes' siblings."""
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
    """The node's number in the order of expansion, and its cost in an informed search."""
    parts = []
    if index is not None:
        parts.append(f"#{index + 1}")
    is_in_the_tree = node.parent is not None or index is not None
    if trace.letter in "GAH" and is_in_the_tree:
        name = "f" if trace.letter == "A" else "h"
        parts.append(f"{name}={trace.cost(node)}")
    return " ".join(parts)
