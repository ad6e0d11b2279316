"""The known mistakes: for each, the strategies that it can affect, and the rule that it changes.

After adding one, run scripts/choose-practice.py, so that some practice puzzles show it.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

from grader.assignments.three_digits import wrong_printing as printing
from grader.assignments.three_digits import wrong_rules as wrong
from grader.assignments.three_digits.judging.answers import Answer
from grader.assignments.three_digits.judging.moves import MOVES, distance, neighbours
from grader.assignments.three_digits.rules import Rules
from reference.three_digits import EXPANSION_LIMIT

Change = Rules | Callable[[Answer, int], Answer]
"""Other rules for the search, or a function that alters only what is printed."""


class KnownMistake(NamedTuple):
    code: str
    letters: str
    change: Change


_ALL, _NOT_HILL, _INFORMED = "BDIGAH", "BDIGA", "GAH"
_BY_DIGITS = partial(Rules, identity=wrong.digits_only)
_SHARING_CLOSED = partial(Rules, passes_share_closed=True)

# Each entry starts with the lowest expansion limit at which a case can catch it.
_CATALOGUE: list[tuple[int, str, str, Change]] = [
    (2, "tie-order", "GA", Rules(tie=wrong.oldest_first)),
    (2, "tie-order", _INFORMED, Rules(tie=wrong.oldest_first)),
    (5, "tie-order", "A", Rules(tie=wrong.deepest_first)),
    (2, "tie-by-number", _INFORMED, Rules(tie=lambda parent, child, node: node.digits)),
    (2, "tie-among-siblings", "GA", Rules(tie=wrong.first_child_first)),
    (2, "tie-among-siblings", _INFORMED, Rules(tie=wrong.first_child_first)),
    (2, "hill-tie-order", "H", Rules(tie=wrong.oldest_first)),
    (2, "hill-goes-on", "H", Rules(hill_takes_worse=True)),
    (2, "hill-goes-on", "H", Rules(strategy="G")),
    (3, "hill-backtracks", "H", Rules(backtracks=True)),
    (2, "hill-forbidden-best", "H", Rules(hill_sees_forbidden=True)),
    (3, "no-backtracking", "DGA", Rules(backtracks=False)),
    (4, "fringe-not-sorted", "GA", Rules(sorts_whole_fringe=False)),
    (3, "costliest-child-lost", "GA", Rules(loses_costliest=True)),
    (2, "child-order", _ALL, Rules(moves=tuple((place, -step) for place, step in MOVES))),
    (2, "child-order", _ALL, Rules(moves=MOVES[::2] + MOVES[1::2])),
    (2, "digit-order", _ALL, Rules(moves=tuple((2 - place, step) for place, step in MOVES))),
    (2, "digit-order", "BGAH", Rules(moves=MOVES[::-1])),
    (2, "stack-order", "DI", Rules(moves=MOVES[::-1])),
    (5, "duplicates-by-digits", _NOT_HILL, _BY_DIGITS()),
    (4, "duplicates-by-digits", "DIGA", _BY_DIGITS(duplicate_test="on push")),
    (5, "duplicates-by-digits", _NOT_HILL, _BY_DIGITS(duplicate_test="expanded, on push")),
    (5, "duplicates-by-digits", "DI", _BY_DIGITS(duplicate_test="ancestors")),
    (6, "duplicates-checked-early", "DIGA", Rules(duplicate_test="on push")),
    (7, "duplicates-not-rechecked", _NOT_HILL, Rules(duplicate_test="expanded, on push")),
    (6, "duplicate-expanded", _NOT_HILL, Rules(duplicate_test="never")),
    (7, "duplicates-on-path-only", "DIG", Rules(duplicate_test="ancestors")),
    (7, "duplicates-by-parent", _NOT_HILL, Rules(identity=wrong.digits_and_parent)),
    (7, "duplicates-by-depth", _NOT_HILL, Rules(identity=wrong.digits_and_depth)),
    (26, "duplicates-forgotten", _NOT_HILL, Rules(duplicate_test="latest")),
    (26, "childless-never-duplicate", _NOT_HILL, Rules(childless_duplicates=False)),
    (6, "duplicate-listed", _NOT_HILL, Rules(duplicates_are="listed")),
    (6, "duplicate-counted", _NOT_HILL, Rules(duplicates_are="counted")),
    (6, "stops-at-duplicate", "BDGA", Rules(duplicates_are="fatal")),
    (5, "start-never-revisited", _NOT_HILL, Rules(revisits_start=False)),
    (3, "same-digit-twice", _ALL, Rules(repeatable=(0, 1, 2))),
    (3, "same-digit-twice", _NOT_HILL, _BY_DIGITS(repeatable=(0, 1, 2))),
    (2, "wrapping-digits", _NOT_HILL, Rules(neighbours=partial(neighbours, wraps=True))),
    (2, "wrapping-digits", _ALL, Rules(neighbours=wrong.with_carry)),
    (2, "digit-bounds", _ALL, Rules(neighbours=partial(wrong.never_reaching, "0"))),
    (2, "digit-bounds", _ALL, Rules(neighbours=partial(wrong.never_reaching, "9"))),
    (2, "digit-bounds", _ALL, Rules(neighbours=wrong.stuck_at_the_ends)),
    (2, "one-move-a-digit", _ALL, Rules(neighbours=wrong.one_move_a_digit)),
    (2, "first-move-restricted", _ALL, Rules(start_last_changed=0)),
    (3, "same-digit-twice", _ALL, Rules(repeatable=(0,))),
    (3, "same-digit-twice", _NOT_HILL, Rules(may_only_not_undo=True)),
    (1, "lost-leading-zeros", _ALL, printing.without_leading_zeros),
    (2, "forbidden-expanded", _ALL, Rules(avoided=lambda forbidden, goal: ())),
    (2, "last-forbidden-ignored", _ALL, Rules(avoided=lambda forbidden, goal: forbidden[:-1])),
    (2, "first-forbidden-only", _ALL, Rules(avoided=lambda forbidden, goal: forbidden[:1])),
    (2, "forbidden-not-split", _ALL, Rules(avoided=wrong.only_a_lone_state)),
    (2, "start-children-unfiltered", _ALL, Rules(keeps_forbidden="of the start")),
    (2, "removal-while-looping", _ALL, Rules(keeps_forbidden="after another")),
    (2, "forbidden-goal-entered", _ALL, Rules(avoided=wrong.all_but_the_goal)),
    (2, "children-cut-short", _NOT_HILL, Rules(skips_after_forbidden="digit")),
    (2, "children-cut-short", _ALL, Rules(skips_after_forbidden="all")),
    (2, "no-search", _ALL, Rules(moves=())),
    (2, "no-search", _ALL, printing.only_the_start),
    (1, "limit-too-high", _ALL, Rules(limit=lambda limit: limit + 1)),
    (1, "limit-too-low", _ALL, Rules(limit=lambda limit: limit - 1)),
    (1, "limit-ignored", _ALL, Rules(limit=lambda limit: 4 * limit)),
    (1, "goal-test-on-generation", _ALL, Rules(goal_test="on push")),
    (1, "goal-test-on-generation", _NOT_HILL, Rules(goal_test="on push, listed")),
    (2, "goal-not-listed", _ALL, printing.goal_not_listed),
    (1, "start-not-listed", _ALL, printing.start_not_listed),
    (2, "listed-twice", "BDGAH", printing.start_listed_twice),
    (2, "listed-twice", _ALL, printing.goal_listed_twice),
    (5, "repeats-not-listed", _NOT_HILL, printing.repeats_not_listed),
    (3, "generated-listed", _NOT_HILL, Rules(lists_generated=True)),
    (3, "last-not-listed", "H", printing.dead_end_not_listed),
    (3, "empty-fringe", "BDGAH", printing.dead_end_listed_twice),
    (3, "empty-fringe", "BDGAH", printing.dead_end_listed_to_the_limit),
    (2, "start-is-goal", _ALL, Rules(tests_start=False)),
    (2, "ids-first-depth", "I", Rules(first_depth=1)),
    (2, "ids-keeps-expanded", "I", _SHARING_CLOSED()),
    (5, "ids-keeps-expanded", "I", _SHARING_CLOSED(duplicate_test="expanded, on push")),
    (2, "ids-limit-per-pass", "I", Rules(limit_is_per_pass=True)),
    (2, "ids-past-limit", "I", Rules(limit_stops_a_pass=False)),
    (100, "ids-duplicate-subtree", "I", Rules(duplicates_are="searched")),
    (26, "ids-closes-too-deep", "I", Rules(closes_past_depth=True)),
    (2, "ids-deepest-not-listed", "I", Rules(lists_deepest=False)),
    (3, "ids-depth", "I", Rules(depth_step=2)),
    (26, "ids-reopens-shallower", "I", Rules(reopens_shallower=True)),
    (2, "ids-last-pass-only", "I", Rules(lists_every_pass=False)),
    (26, "ids-last-pass-only", "I", Rules(lists_every_pass=False, limit_is_per_pass=True)),
    (4, "greedy-for-a-star", "A", Rules(strategy="G")),
    (4, "a-star-for-greedy", "G", Rules(strategy="A")),
    (4, "wrong-path-cost", "A", Rules(cost_so_far=wrong.distance_from_start)),
    (3, "wrong-path-cost", "A", Rules(cost_so_far=wrong.parents_f_plus_one)),
    (3, "wrong-path-cost", "A", Rules(cost_so_far=wrong.parents_f)),
    (2, "heuristic-ignored", "A", Rules(heuristic=lambda state, goal: 0)),
    (2, "wrong-heuristic", _INFORMED, Rules(heuristic=lambda s, goal: abs(int(s) - int(goal)))),
    (2, "wrong-heuristic", _INFORMED, Rules(heuristic=wrong.digits_that_differ)),
    (2, "wrong-heuristic", _INFORMED, Rules(heuristic=lambda s, goal: distance(s[:2], goal[:2]))),
    (2, "wrong-heuristic", _INFORMED, Rules(heuristic=wrong.signed_distance)),
    (
        2,
        "wrong-heuristic",
        _INFORMED,
        Rules(heuristic=lambda s, goal: -wrong.signed_distance(s, goal)),
    ),
    (
        2,
        "wrong-heuristic",
        _INFORMED,
        Rules(heuristic=lambda s, g: abs(wrong.signed_distance(s, g))),
    ),
    (2, "wrong-heuristic", _INFORMED, Rules(heuristic=wrong.digit_sum_of_difference)),
    (2, "wrong-heuristic", _INFORMED, Rules(heuristic=wrong.squared_distance)),
    (2, "costliest-first", "G", Rules(heuristic=lambda state, goal: -distance(state, goal))),
    (2, "another-strategy", "DIA", Rules(strategy="B")),
    (2, "another-strategy", "BI", Rules(strategy="D")),
    (3, "path-reversed", _ALL, printing.path_reversed),
    (3, "path-without-start", _ALL, printing.path_without_start),
    (3, "path-without-goal", _ALL, printing.path_without_goal),
    (3, "expansions-as-path", "BDIGA", printing.expansions_as_path),
]


@cache
def mistakes_at(limit: int) -> list[KnownMistake]:
    """The mistakes that a case can catch in a course with this expansion limit."""
    mistakes = []
    for min_limit, code, letters, change in _CATALOGUE:
        if limit >= min_limit:
            mistakes.append(KnownMistake(code, letters, change))
    # A program may keep the handout's limit. If that is off by one, the catalogue has it already.
    if abs(limit - EXPANSION_LIMIT) > 1:
        code = "limit-ignored" if limit < EXPANSION_LIMIT else "limit-too-low"
        mistakes.append(KnownMistake(code, _ALL, Rules(limit=lambda _: EXPANSION_LIMIT)))
    return mistakes
