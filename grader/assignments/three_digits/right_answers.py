"""Every answer that is right. There are several only where the handout is silent."""

import itertools
from collections.abc import Iterator

from grader.assignments.three_digits.judging.answers import Answer
from reference.search import Node, Stack
from reference.three_digits import Puzzle, State, solve


def right_answers(puzzle: Puzzle, letter: str, limit: int) -> tuple[Answer, ...]:
    """The reference's answer, then any others that the handout allows."""
    path, expanded = solve(puzzle, letter, limit)
    answers = [Answer(path, expanded)]
    if path and len(expanded) == limit:
        answers.append(Answer(None, expanded))
    if letter == "I" and not path:
        for count in _early_stops(puzzle, limit):
            answers.append(Answer(None, expanded[:count]))
    if puzzle.start in puzzle.forbidden:
        answers += [Answer(None, ()), Answer(None, (puzzle.start,))]
    return tuple(dict.fromkeys(answers))


def _early_stops(puzzle: Puzzle, limit: int) -> Iterator[int]:
    """The numbers of expansions after which IDS may stop, having seen all of a finite tree.

    Programs differ on whether a dead end or a duplicate at the depth limit counts as cut off. So
    it may stop after any pass, from the first that cuts off no new node to the first that does
    not reach its depth limit.
    """
    count, previous_digits = 0, None
    for depth_limit in itertools.count():
        nodes = list(puzzle.explore(Stack(depth_limit)))
        digits = [node.state.digits for node in nodes]
        repeats_last_pass = digits == previous_digits
        if repeats_last_pass:
            yield count
        count += len(nodes)
        if count >= limit:
            return
        if repeats_last_pass or not _cuts_off_a_new_node(puzzle, nodes, depth_limit):
            yield count
        if not _reaches_depth(puzzle, nodes, depth_limit):
            return
        previous_digits = digits


def _cuts_off_a_new_node(puzzle: Puzzle, nodes: list[Node[State]], depth_limit: int) -> bool:
    expanded = {node.state for node in nodes}
    for node in nodes:
        if node.depth == depth_limit and not expanded.issuperset(puzzle.children(node.state)):
            return True
    return False


def _reaches_depth(puzzle: Puzzle, nodes: list[Node[State]], depth: int) -> bool:
    """Whether a pass generated a node at this depth, even if it was a duplicate."""
    for node in nodes:
        if node.depth == depth:
            return True
        if node.depth == depth - 1 and any(puzzle.children(node.state)):
            return True
    return False
