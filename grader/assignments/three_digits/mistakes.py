"""The known mistakes: for each, the strategies that it can affect, and the rule that it changes."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import NamedTuple

from grader.assignments.three_digits.judging.difference import first_difference
from grader.assignments.three_digits.judging.judge import Answer, Symptom
from grader.assignments.three_digits.judging.moves import LIMIT, MOVES, Move, distance, neighbours
from grader.assignments.three_digits.variations import Node, Rules, Search

OrderedPuzzle = tuple[str, str, tuple[str, ...]]
"""The start, the goal and the forbidden states, in their order."""

_ENOUGH = 160
_EVERY, _WITH_A_FRINGE, _INFORMED = "BDIGAH", "BDIGA", "GAH"


def _by_digits(node: Node) -> str:
    return node.digits


def _oldest(family: int, child: int, node: Node) -> object:
    return family, child


@cache
def _carrying(digits: str, moves: tuple[Move, ...]) -> list[tuple[str, int]]:
    numbers = [(int(digits) + step * 10 ** (2 - place), place) for place, step in moves]
    return [(f"{number:03}", place) for number, place in numbers if 0 <= number <= 999]


def _never_reaching(digit: str, digits: str, moves: tuple[Move, ...]) -> list[tuple[str, int]]:
    return [(child, place) for child, place in neighbours(digits, moves) if child[place] != digit]


def _from_the_start(node: Node, estimate: Callable[[str], int]) -> int:
    *_, start = node.lineage()
    return distance(node.digits, start.digits)


def _on_the_parents_cost(node: Node, estimate: Callable[[str], int]) -> int:
    return sum(1 + estimate(earlier.digits) for earlier in node.lineage()) - estimate(node.digits)


def _as_numbers(answer: Answer) -> Answer:
    path, expanded = (tuple(str(int(state)) for state in states or ()) for states in answer)
    return Answer(path or None, expanded)


class Mistake(NamedTuple):
    code: str
    letters: str
    change: Rules | Callable[[Answer], Answer]
    """To the search, or only to what is printed."""


_CATALOGUE: list[tuple[str, str, Rules | Callable[[Answer], Answer]]] = [
    ("tie-order", "GA", Rules(tie=_oldest)),
    ("tie-order", _INFORMED, Rules(tie=_oldest)),
    ("tie-order", "A", Rules(tie=lambda family, child, node: (-node.depth, -family, -child))),
    ("tie-by-number", _INFORMED, Rules(tie=lambda family, child, node: node.digits)),
    ("tie-among-siblings", "GA", Rules(tie=lambda family, child, node: (-family, child))),
    ("hill-tie-order", "H", Rules(tie=_oldest)),
    ("hill-goes-on", "H", Rules(climbs_down=True)),
    ("child-order", _EVERY, Rules(moves=tuple((place, -step) for place, step in MOVES))),
    ("child-order", _EVERY, Rules(moves=MOVES[::2] + MOVES[1::2])),
    ("digit-order", _EVERY, Rules(moves=tuple((2 - place, step) for place, step in MOVES))),
    ("digit-order", "BGAH", Rules(moves=MOVES[::-1])),
    ("stack-order", "DI", Rules(moves=MOVES[::-1])),
    ("duplicates-by-digits", _WITH_A_FRINGE, Rules(identity=_by_digits)),
    ("duplicates-by-digits", "DIGA", Rules(identity=_by_digits, duplicate_test="joining")),
    (
        "duplicates-by-digits",
        _WITH_A_FRINGE,
        Rules(identity=_by_digits, duplicate_test="closed on joining"),
    ),
    ("duplicates-checked-early", "DIGA", Rules(duplicate_test="joining")),
    ("duplicates-not-rechecked", _WITH_A_FRINGE, Rules(duplicate_test="closed on joining")),
    ("duplicate-expanded", _WITH_A_FRINGE, Rules(duplicate_test="never")),
    ("duplicates-on-path-only", "DIG", Rules(duplicate_test="ancestors")),
    ("duplicate-listed", _WITH_A_FRINGE, Rules(duplicates_are="listed")),
    ("duplicate-counted", _WITH_A_FRINGE, Rules(duplicates_are="counted")),
    ("stops-at-duplicate", "BDGA", Rules(duplicates_are="fatal")),
    ("start-never-revisited", _WITH_A_FRINGE, Rules(revisits_start=False)),
    ("same-digit-twice", _EVERY, Rules(repeatable=(0, 1, 2))),
    ("same-digit-twice", _WITH_A_FRINGE, Rules(repeatable=(0, 1, 2), identity=_by_digits)),
    ("wrapping-digits", _WITH_A_FRINGE, Rules(neighbours=partial(neighbours, wraps=True))),
    ("wrapping-digits", _EVERY, Rules(neighbours=_carrying)),
    ("digit-bounds", _EVERY, Rules(neighbours=partial(_never_reaching, "0"))),
    ("digit-bounds", _EVERY, Rules(neighbours=partial(_never_reaching, "9"))),
    ("first-move-restricted", _EVERY, Rules(start_place=0)),
    ("same-digit-twice", _EVERY, Rules(repeatable=(0,))),
    ("lost-leading-zeros", _EVERY, _as_numbers),
    ("forbidden-expanded", _EVERY, Rules(obeyed=lambda forbidden, goal: ())),
    ("last-forbidden-ignored", _EVERY, Rules(obeyed=lambda forbidden, goal: forbidden[:-1])),
    ("forbidden-goal-entered", _EVERY, Rules(obeyed=lambda barred, goal: (*{*barred} - {goal},))),
    ("children-cut-short", _WITH_A_FRINGE, Rules(skips_after_forbidden="digit")),
    ("children-cut-short", _EVERY, Rules(skips_after_forbidden="all")),
    ("no-search", _EVERY, Rules(moves=())),
    ("no-search", _EVERY, lambda a: Answer(None, a.expanded[:1])),
    ("limit-too-high", _WITH_A_FRINGE, Rules(limit=LIMIT + 1)),
    ("limit-too-low", _WITH_A_FRINGE, Rules(limit=LIMIT - 1)),
    ("limit-ignored", _WITH_A_FRINGE, Rules(limit=4 * LIMIT)),
    ("goal-test-on-generation", _EVERY, Rules(goal_test="joining")),
    ("goal-test-on-generation", _WITH_A_FRINGE, Rules(goal_test="joining, listed")),
    ("goal-not-listed", _EVERY, lambda a: Answer(a.path, a.expanded[:-1]) if a.path else a),
    ("start-not-listed", _EVERY, lambda a: Answer(a.path, a.expanded[1:])),
    ("ids-first-depth", "I", Rules(first_depth=1)),
    ("ids-keeps-expanded", "I", Rules(passes_share_closed=True)),
    (
        "ids-keeps-expanded",
        "I",
        Rules(passes_share_closed=True, duplicate_test="closed on joining"),
    ),
    ("ids-limit-per-pass", "I", Rules(limit_is_per_pass=True)),
    ("ids-reopens-shallower", "I", Rules(reopens_shallower=True)),
    ("ids-last-pass-only", "I", Rules(lists_every_pass=False)),
    ("greedy-for-a-star", "A", Rules(strategy="G")),
    ("a-star-for-greedy", "G", Rules(strategy="A")),
    ("wrong-path-cost", "A", Rules(cost_so_far=_from_the_start)),
    ("wrong-path-cost", "A", Rules(cost_so_far=_on_the_parents_cost)),
    ("heuristic-ignored", "A", Rules(heuristic=lambda digits, goal: 0)),
    ("wrong-heuristic", _INFORMED, Rules(heuristic=lambda s, goal: abs(int(s) - int(goal)))),
    ("wrong-heuristic", _INFORMED, Rules(heuristic=lambda s, goal: sum(map(str.__ne__, s, goal)))),
    ("wrong-heuristic", _INFORMED, Rules(heuristic=lambda s, goal: distance(s[:2], goal[:2]))),
    (
        "wrong-heuristic",
        _INFORMED,
        Rules(heuristic=lambda s, goal: sum(s.encode()) - sum(goal.encode())),
    ),
    (
        "wrong-heuristic",
        _INFORMED,
        Rules(heuristic=lambda s, goal: sum(goal.encode()) - sum(s.encode())),
    ),
    ("another-strategy", "DIA", Rules(strategy="B")),
    ("another-strategy", "BI", Rules(strategy="D")),
    ("path-reversed", _EVERY, lambda a: Answer(a.path and a.path[::-1], a.expanded)),
    ("path-without-start", _EVERY, lambda a: Answer(a.path and (a.path[1:] or a.path), a.expanded)),
]
MISTAKES = [Mistake(*entry) for entry in _CATALOGUE]


def printed(
    mistake: Mistake,
    letter: str,
    puzzle: OrderedPuzzle,
    right: Answer,
    most_listed: int = 4 * LIMIT,
) -> Answer:
    if isinstance(change := mistake.change, Rules):
        path, expanded = Search(change, letter, *puzzle, most_listed).answer()
        return Answer(tuple(path) or None, tuple(expanded))
    return change(right)


def symptoms(letter: str, puzzle: OrderedPuzzle, right: tuple[Answer, ...]) -> Iterator[Symptom]:
    """What each mistake prints on a puzzle, where that is wrong."""
    for number, mistake in enumerate(MISTAKES):
        if letter not in mistake.letters or not _can_show(mistake, puzzle, right[0]):
            continue
        # Most mistakes show early, and the start of a long list says all that the whole would.
        answer = printed(mistake, letter, puzzle, right[0], _ENOUGH)
        differs_at = first_difference(right[0].expanded, answer.expanded)
        is_whole = len(answer.expanded) != _ENOUGH
        if not is_whole and differs_at > _ENOUGH // 2:
            answer, is_whole = printed(mistake, letter, puzzle, right[0]), True
            differs_at = first_difference(right[0].expanded, answer.expanded)
        if answer not in right:
            path, expanded = ",".join(answer.path or ()), ",".join(answer.expanded)
            yield Symptom(number, mistake.code, path, expanded, differs_at, is_whole)


def _can_show(mistake: Mistake, puzzle: OrderedPuzzle, right: Answer) -> bool:
    if not isinstance(rules := mistake.change, Rules):
        return True
    if rules.limit != LIMIT or rules.limit_is_per_pass:
        return len(right.expanded) >= LIMIT - 1
    _, goal, forbidden = puzzle
    if rules.skips_after_forbidden != "nothing":
        return bool(forbidden)
    return rules.obeyed is Rules.obeyed or {*rules.obeyed(forbidden, goal)} != {*forbidden}
