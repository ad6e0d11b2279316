"""The search tree around the first wrong expansion."""

from dataclasses import replace

from grader.api import Highlight, Tree, TreeNode, excerpt
from grader.assignments.three_digits.judging.trace import Trace, TracedNode

_GENERATIONS = 3


def tree_around(trace: Trace, at: int, got: str | None) -> Tree:
    """`got` is what the program listed as expansion `at`, counted from 0, if it got that far."""
    marks: dict[TracedNode, tuple[Highlight, str]] = {}
    if at < len(trace.expansions):
        marks[trace.expansions[at]] = ("right", "due next")
    if got is not None and at:
        is_a_state = len(got) == 3 and got.isascii()
        generated = trace.generated(got, at) if is_a_state else []
        waiting = [node for node in generated if trace.original_of(node, at) is None]
        node = (waiting or generated or [TracedNode(excerpt(got, 5), None, 0, None)])[-1]
        remark = (
            "yours"
            if waiting
            else "yours: a duplicate"
            if generated
            else "yours: not in the fringe"
        )
        marks.setdefault(node, ("wrong", remark))
    last = trace.expansions[min(at, len(trace.expansions)) - 1] if at else None
    title = f"The search just before expansion {at + 1:,}. # gives the order of expansion."
    return Tree(title, _forest(trace, at, marks, [*marks, *filter(None, [last])]))


def tree_of_the_path(trace: Trace) -> Tree:
    at, end = len(trace.expansions), trace.expansions[-1]
    remark = "the goal" if end.digits == trace.goal else "the last, and not the goal"
    title = "The end of the search. # gives the order of expansion."
    return Tree(title, _forest(trace, at, {end: ("right", remark)}, [end]))


def _forest(
    trace: Trace,
    at: int,
    marks: dict[TracedNode, tuple[Highlight, str]],
    subjects: list[TracedNode],
) -> tuple[TreeNode, ...]:
    """The subjects with their recent ancestors, and the marked nodes' siblings."""
    shown = dict.fromkeys(subjects)
    for node in subjects:
        for _ in range(_GENERATIONS):
            if node.parent is not None:
                node = trace.expansions[node.parent]
                shown[node] = None
    for parent in {node.parent for node in marks if node.parent is not None}:
        shown.update(dict.fromkeys(trace.children(parent)))

    def drawn(node: TracedNode) -> TreeNode:
        index = next(
            (i for i in trace.expanded(node.digits, at) if trace.expansions[i] == node), None
        )
        below = (
            [] if index is None else [child for child in trace.children(index) if child in shown]
        )
        role, remark = marks.get(node, ("waiting" if index is None else "plain", ""))
        is_costed = trace.letter in "GAH" and node.digits.isdigit() and len(node.digits) == 3
        captions = [f"#{index + 1}" if index is not None else ""]
        captions += (
            [f"{'f' if trace.letter == 'A' else 'h'}={trace.cost(node)}"]
            if is_costed and (node.parent is not None or index is not None)
            else []
        )
        return TreeNode(
            node.digits, " ".join(filter(None, captions)), role, remark, tuple(map(drawn, below))
        )

    roots = [n for n in shown if n.parent is None or trace.expansions[n.parent] not in shown]
    return tuple(
        tree if root.parent is None else replace(tree, label=f"…{tree.label}")
        for root in roots
        for tree in [drawn(root)]
    )
