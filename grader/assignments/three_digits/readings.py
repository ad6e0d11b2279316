"""Every answer that is right. There are several only where the handout is silent."""

import itertools
from collections.abc import Iterator

from grader.assignments.three_digits.judging.judge import Answer
from reference.search import Stack
from reference.three_digits import EXPANSION_LIMIT, Puzzle, solve


def right_answers(puzzle: Puzzle, letter: str) -> tuple[Answer, ...]:
    """The reference's answer, then those of the other readings."""
    path, expanded = solve(puzzle, letter)
    answers = [Answer(path, expanded)]
    if path and len(expanded) == EXPANSION_LIMIT:
        answers.append(Answer(None, expanded))
    if letter == "I" and not path:
        answers += [Answer(None, expanded[:count]) for count in _exhaustion_points(puzzle)]
    if puzzle.start in puzzle.forbidden:
        answers += [Answer(None, ()), Answer(None, (puzzle.start,))]
    return tuple(dict.fromkeys(answers))


def _exhaustion_points(puzzle: Puzzle) -> Iterator[int]:
    """The counts at which IDS may stop, having seen the whole of a finite tree.

    Programs differ on whether a dead end or a duplicate at the depth limit counts as cut off. So
    we take each pass from the first that cuts off no new node to the first that reaches no limit.
    """
    count, previous = 0, None
    for depth_limit in itertools.count():
        nodes = list(puzzle.explore(Stack(depth_limit)))
        states = [node.state for node in nodes]
        digits = [state.digits for state in states]
        if digits == previous:
            yield count
        count += len(nodes)
        if count >= EXPANSION_LIMIT:
            return
        cut_off = {
            child
            for node in nodes
            if node.depth == depth_limit
            for child in puzzle.children(node.state)
        }
        if cut_off.issubset(states) or digits == previous:
            yield count
        if not any(
            node.depth == depth_limit
            or (node.depth == depth_limit - 1 and any(puzzle.children(node.state)))
            for node in nodes
        ):
            return
        previous = digits
