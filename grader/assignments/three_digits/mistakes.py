"""The known mistakes: for each, the strategies that it can affect, and the rule that it changes."""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

from grader.assignments.three_digits.judging.answers import Answer
from grader.assignments.three_digits.judging.moves import MOVES, Move, distance, neighbours
from grader.assignments.three_digits.rules import Node, Rules
from reference.three_digits import EXPANSION_LIMIT

Change = Rules | Callable[[Answer], Answer]
"""Other rules for the search, or a function that alters only what is printed."""


class Mistake(NamedTuple):
    code: str
    letters: str
    change: Change


def _digits_only(node: Node) -> str:
    return node.digits


def _oldest_first(parent: int, child: int, node: Node) -> object:
    return parent, child


def _deepest_first(parent: int, child: int, node: Node) -> object:
    return -node.depth, -parent, -child


@cache
def _with_carry(digits: str, moves: tuple[Move, ...]) -> list[tuple[str, int]]:
    """The neighbours if the state is treated as one number, so that 019 leads to 020."""
    children = []
    for place, step in moves:
        number = int(digits) + step * 10 ** (2 - place)
        if 0 <= number <= 999:
            children.append((f"{number:03}", place))
    return children


def _never_reaching(digit: str, digits: str, moves: tuple[Move, ...]) -> list[tuple[str, int]]:
    return [(child, place) for child, place in neighbours(digits, moves) if child[place] != digit]


def _all_but_the_goal(forbidden: tuple[str, ...], goal: str) -> tuple[str, ...]:
    return tuple(state for state in forbidden if state != goal)


def _distance_from_start(node: Node, estimate: Callable[[str], int]) -> int:
    *_, start = node.path_to_start()
    return distance(node.digits, start.digits)


def _parents_f_plus_one(node: Node, estimate: Callable[[str], int]) -> int:
    total = sum(1 + estimate(earlier.digits) for earlier in node.path_to_start())
    return total - estimate(node.digits)


def _digits_that_differ(state: str, goal: str) -> int:
    return sum(map(str.__ne__, state, goal))


def _signed_distance(state: str, goal: str) -> int:
    return sum(state.encode()) - sum(goal.encode())


def _without_leading_zeros(answer: Answer) -> Answer:
    path = tuple(str(int(state)) for state in answer.path or ())
    expanded = tuple(str(int(state)) for state in answer.expanded)
    return Answer(path or None, expanded)


def _goal_not_listed(answer: Answer) -> Answer:
    if not answer.path:
        return answer
    return Answer(answer.path, answer.expanded[:-1])


def _path_reversed(answer: Answer) -> Answer:
    if not answer.path:
        return answer
    return Answer(answer.path[::-1], answer.expanded)


def _path_without_start(answer: Answer) -> Answer:
    if not answer.path or len(answer.path) == 1:
        return answer
    return Answer(answer.path[1:], answer.expanded)


_ALL, _NOT_HILL, _INFORMED = "BDIGAH", "BDIGA", "GAH"
_BY_DIGITS = partial(Rules, identity=_digits_only)
_SHARING_CLOSED = partial(Rules, passes_share_closed=True)

# Each entry starts with the lowest expansion limit at which a case can catch it.
_CATALOGUE: list[tuple[int, str, str, Change]] = [
    (2, "tie-order", "GA", Rules(tie=_oldest_first)),
    (2, "tie-order", _INFORMED, Rules(tie=_oldest_first)),
    (5, "tie-order", "A", Rules(tie=_deepest_first)),
    (2, "tie-by-number", _INFORMED, Rules(tie=lambda parent, child, node: node.digits)),
    (2, "tie-among-siblings", "GA", Rules(tie=lambda parent, child, node: (-parent, child))),
    (2, "hill-tie-order", "H", Rules(tie=_oldest_first)),
    (2, "hill-goes-on", "H", Rules(hill_takes_worse=True)),
    (2, "child-order", _ALL, Rules(moves=tuple((place, -step) for place, step in MOVES))),
    (2, "child-order", _ALL, Rules(moves=MOVES[::2] + MOVES[1::2])),
    (2, "digit-order", _ALL, Rules(moves=tuple((2 - place, step) for place, step in MOVES))),
    (2, "digit-order", "BGAH", Rules(moves=MOVES[::-1])),
    (2, "stack-order", "DI", Rules(moves=MOVES[::-1])),
    (5, "duplicates-by-digits", _NOT_HILL, _BY_DIGITS()),
    (4, "duplicates-by-digits", "DIGA", _BY_DIGITS(duplicate_test="on push")),
    (5, "duplicates-by-digits", _NOT_HILL, _BY_DIGITS(duplicate_test="expanded, on push")),
    (6, "duplicates-checked-early", "DIGA", Rules(duplicate_test="on push")),
    (7, "duplicates-not-rechecked", _NOT_HILL, Rules(duplicate_test="expanded, on push")),
    (6, "duplicate-expanded", _NOT_HILL, Rules(duplicate_test="never")),
    (7, "duplicates-on-path-only", "DIG", Rules(duplicate_test="ancestors")),
    (6, "duplicate-listed", _NOT_HILL, Rules(duplicates_are="listed")),
    (6, "duplicate-counted", _NOT_HILL, Rules(duplicates_are="counted")),
    (6, "stops-at-duplicate", "BDGA", Rules(duplicates_are="fatal")),
    (5, "start-never-revisited", _NOT_HILL, Rules(revisits_start=False)),
    (3, "same-digit-twice", _ALL, Rules(repeatable=(0, 1, 2))),
    (3, "same-digit-twice", _NOT_HILL, _BY_DIGITS(repeatable=(0, 1, 2))),
    (2, "wrapping-digits", _NOT_HILL, Rules(neighbours=partial(neighbours, wraps=True))),
    (2, "wrapping-digits", _ALL, Rules(neighbours=_with_carry)),
    (2, "digit-bounds", _ALL, Rules(neighbours=partial(_never_reaching, "0"))),
    (2, "digit-bounds", _ALL, Rules(neighbours=partial(_never_reaching, "9"))),
    (2, "first-move-restricted", _ALL, Rules(start_last_changed=0)),
    (3, "same-digit-twice", _ALL, Rules(repeatable=(0,))),
    (1, "lost-leading-zeros", _ALL, _without_leading_zeros),
    (2, "forbidden-expanded", _ALL, Rules(avoided=lambda forbidden, goal: ())),
    (2, "last-forbidden-ignored", _ALL, Rules(avoided=lambda forbidden, goal: forbidden[:-1])),
    (2, "forbidden-goal-entered", _ALL, Rules(avoided=_all_but_the_goal)),
    (2, "children-cut-short", _NOT_HILL, Rules(skips_after_forbidden="digit")),
    (2, "children-cut-short", _ALL, Rules(skips_after_forbidden="all")),
    (2, "no-search", _ALL, Rules(moves=())),
    (2, "no-search", _ALL, lambda answer: Answer(None, answer.expanded[:1])),
    (1, "limit-too-high", _ALL, Rules(limit=lambda limit: limit + 1)),
    (1, "limit-too-low", _ALL, Rules(limit=lambda limit: limit - 1)),
    (1, "limit-ignored", _ALL, Rules(limit=lambda limit: 4 * limit)),
    (1, "goal-test-on-generation", _ALL, Rules(goal_test="on push")),
    (1, "goal-test-on-generation", _NOT_HILL, Rules(goal_test="on push, listed")),
    (2, "goal-not-listed", _ALL, _goal_not_listed),
    (1, "start-not-listed", _ALL, lambda answer: Answer(answer.path, answer.expanded[1:])),
    (2, "ids-first-depth", "I", Rules(first_depth=1)),
    (2, "ids-keeps-expanded", "I", _SHARING_CLOSED()),
    (5, "ids-keeps-expanded", "I", _SHARING_CLOSED(duplicate_test="expanded, on push")),
    (2, "ids-limit-per-pass", "I", Rules(limit_is_per_pass=True)),
    (26, "ids-reopens-shallower", "I", Rules(reopens_shallower=True)),
    (2, "ids-last-pass-only", "I", Rules(lists_every_pass=False)),
    (4, "greedy-for-a-star", "A", Rules(strategy="G")),
    (4, "a-star-for-greedy", "G", Rules(strategy="A")),
    (4, "wrong-path-cost", "A", Rules(cost_so_far=_distance_from_start)),
    (3, "wrong-path-cost", "A", Rules(cost_so_far=_parents_f_plus_one)),
    (2, "heuristic-ignored", "A", Rules(heuristic=lambda state, goal: 0)),
    (2, "wrong-heuristic", _INFORMED, Rules(heuristic=lambda s, goal: abs(int(s) - int(goal)))),
    (2, "wrong-heuristic", _INFORMED, Rules(heuristic=_digits_that_differ)),
    (2, "wrong-heuristic", _INFORMED, Rules(heuristic=lambda s, goal: distance(s[:2], goal[:2]))),
    (2, "wrong-heuristic", _INFORMED, Rules(heuristic=_signed_distance)),
    (2, "wrong-heuristic", _INFORMED, Rules(heuristic=lambda s, goal: -_signed_distance(s, goal))),
    (2, "another-strategy", "DIA", Rules(strategy="B")),
    (2, "another-strategy", "BI", Rules(strategy="D")),
    (3, "path-reversed", _ALL, _path_reversed),
    (3, "path-without-start", _ALL, _path_without_start),
]


@cache
def mistakes_at(limit: int) -> list[Mistake]:
    """The mistakes that a case can catch in a course with this expansion limit."""
    mistakes = []
    for min_limit, code, letters, change in _CATALOGUE:
        if limit >= min_limit:
            mistakes.append(Mistake(code, letters, change))
    # A program may keep the handout's limit. If that is off by one, the catalogue has it already.
    if abs(limit - EXPANSION_LIMIT) > 1:
        code = "limit-ignored" if limit < EXPANSION_LIMIT else "limit-too-low"
        mistakes.append(Mistake(code, _ALL, Rules(limit=lambda _: EXPANSION_LIMIT)))
    return mistakes


MISTAKES = mistakes_at(EXPANSION_LIMIT)
