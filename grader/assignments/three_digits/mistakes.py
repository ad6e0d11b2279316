"""The catalogue of known mistakes in the 3-digit puzzle, and what each prints for a task.

A mistake either changes some `Rules` of the search, or is a `Slip` that changes what becomes of the
search's outcome. A program may make several, so an entry should change as little as it can. The
catalogue is at the end of this file. After adding to it, run scripts/choose-practice.py, so that
some practice puzzles show the new mistake.
"""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator
from functools import cache, partial
from typing import NamedTuple

from grader.assignments.three_digits import fringes
from grader.assignments.three_digits.configurable_search import EXPANSIONS_TO_RECOGNISE, Search
from grader.assignments.three_digits.judging import slips
from grader.assignments.three_digits.judging.judge import ThreeDigitsKey
from grader.assignments.three_digits.judging.matching import is_right
from grader.assignments.three_digits.judging.outcomes import Outcome
from grader.assignments.three_digits.judging.slips import Slip, with_slips
from grader.assignments.three_digits.judging.trace import MOVES, Move, Trace, distance, neighbours
from grader.assignments.three_digits.rules import Node, Rules, Task
from reference.three_digits import EXPANSION_LIMIT


class KnownMistake(NamedTuple):
    code: str
    letters: str
    change: Rules | Slip
    is_broad: bool = False


_ALL, _NOT_HILL, _NOT_IDS, _INFORMED = "BDIGAH", "BDIGA", "BDGAH", "GAH"


@cache
def mistakes_at(limit: int) -> list[KnownMistake]:
    """Return the mistakes that a course's cases should catch, given its expansion limit."""
    mistakes = []
    for min_limit, code, letters, change in _CATALOGUE:
        if limit >= min_limit:
            mistakes.append(KnownMistake(code, letters, change))
    # A program may keep the handout's limit. If that is off by one, the catalogue has it already.
    if abs(limit - EXPANSION_LIMIT) > 1:
        code = "limit-ignored" if limit < EXPANSION_LIMIT else "limit-too-low"
        mistakes.append(KnownMistake(code, _ALL, Rules(limit=lambda _: EXPANSION_LIMIT)))
    return mistakes


@cache
def all_mistakes_at(limit: int) -> list[KnownMistake]:
    """Return every mistake that we can name, starting with those from `mistakes_at`.

    A mistake's *form* is its index in this list.
    """
    precise = [KnownMistake(*entry) for entry in _ONLY_DIAGNOSED]
    broad = [KnownMistake(*entry, is_broad=True) for entry in _BROAD]
    return [*mistakes_at(limit), *precise, *broad]


def wrong_outcomes(
    task: Task, key: ThreeDigitsKey, forms: Container[int], lookahead: int = EXPANSIONS_TO_RECOGNISE
) -> Iterator[tuple[int, Outcome]]:
    """Try each of the mistakes with these forms alone, and yield those that fail the case.

    A search is cut short `lookahead` expansions after its first wrong one.
    """
    for form, mistake in enumerate(all_mistakes_at(task.limit)):
        if task.letter not in mistake.letters or form not in forms:
            continue
        if isinstance(mistake.change, Slip):
            outcome = with_slips(key.outcome, [mistake.change], key.trace)
        elif _may_differ(mistake.change, task, key.trace):
            search = Search(mistake.change, task, key.outcome.expanded, lookahead, is_guided=False)
            outcome = search.outcome()
        else:
            continue
        if not is_right(outcome, key):
            yield form, outcome


def _may_differ(rules: Rules, task: Task, trace: Trace) -> bool:
    """Return False if the changed rule can't matter to this task. That saves running a search."""
    if rules.cuts_list != "never" and task.goal in task.forbidden:
        return False
    own_limit = rules.limit(task.limit)
    changes_the_limit = rules.limit_is_per_pass or not rules.limit_stops_a_pass
    if own_limit != task.limit or (changes_the_limit and rules.lists_every_pass):
        return len(trace.expansions) >= min(own_limit, task.limit - 1)
    if rules.skips_after_forbidden != "nothing" or rules.keeps_forbidden != "none":
        return _expands_a_neighbour(trace, task.forbidden)
    if not rules.tests_start:
        return task.start == task.goal
    if rules.goal_test != "on pop":
        return task.goal not in task.forbidden and _expands_a_neighbour(trace, [task.goal])
    if rules.avoided is not Rules.avoided:
        return _expands_a_neighbour(
            trace, set(rules.avoided(task.forbidden, task.goal)) ^ set(task.forbidden)
        )
    if not rules.childless_duplicates:
        # Two digits may change, so it takes two forbidden states to leave a node childless.
        beside: Counter[str] = Counter()
        for state in task.forbidden:
            beside.update(digits for digits, _ in neighbours(state))
        may_be_childless = any(beside[node.digits] >= 2 for node in trace.expansions)
        return may_be_childless and bool(trace.after_duplicates)
    if rules.counts_generated:
        return len(trace.expansions) * len(MOVES) >= task.limit
    if rules.forbidden_are != "dropped":
        return _expands_a_neighbour(trace, task.forbidden)
    if rules.duplicates_are != "dropped" or not rules.tests_after_a_duplicate:
        return bool(trace.after_duplicates)
    return True


def _expands_a_neighbour(trace: Trace, states: Iterable[str]) -> bool:
    """Return True if the right search expands a neighbour of one of these states."""
    beside: set[str] = set()
    for state in states:
        beside.update(digits for digits, _ in neighbours(state))
    return any(node.digits in beside for node in trace.expansions)


# Each of these replaces one of the functions in `Rules`.


def _digits_only(node: Node) -> str:
    return node.digits


def _digits_and_parent(node: Node) -> object:
    return node.digits, node.parent and node.parent.digits


def _digits_and_depth(node: Node) -> object:
    return node.digits, node.last_changed, node.depth


def _oldest_first(parent: int, child: int, node: Node) -> object:
    return parent, child


def _first_child_first(parent: int, child: int, node: Node) -> object:
    return -parent, child


def _deepest_first(parent: int, child: int, node: Node) -> object:
    return -node.depth, -parent, -child


def _deepest_then_oldest(parent: int, child: int, node: Node) -> object:
    return -node.depth, parent, child


def _shallowest_first(parent: int, child: int, node: Node) -> object:
    return node.depth, -parent, -child


def _oldest_parent_first(parent: int, child: int, node: Node) -> object:
    return parent, -child


def _with_carry(digits: str, moves: tuple[Move, ...]) -> list[tuple[str, int]]:
    """Return the neighbours if the state is treated as one number, so that 019 leads to 020."""
    children = []
    for place, step in moves:
        number = int(digits) + step * 10 ** (2 - place)
        if 0 <= number <= 999:
            children.append((f"{number:03}", place))
    return children


def _never_reaching(digit: str, digits: str, moves: tuple[Move, ...]) -> list[tuple[str, int]]:
    return [(child, place) for child, place in neighbours(digits, moves) if child[place] != digit]


def _stuck_at_the_ends(digits: str, moves: tuple[Move, ...]) -> list[tuple[str, int]]:
    """Return the neighbours if a 0 or a 9 never changes."""
    return [(child, at) for child, at in neighbours(digits, moves) if digits[at] not in "09"]


def _one_move_a_digit(digits: str, moves: tuple[Move, ...]) -> list[tuple[str, int]]:
    """Return the neighbours if the +1 move is in the `else` of the -1 move."""
    first = {place: child for child, place in reversed(neighbours(digits, moves))}
    return [(first[place], place) for place in sorted(first)]


def _in_numerical_order(digits: str, moves: tuple[Move, ...]) -> list[tuple[str, int]]:
    return sorted(neighbours(digits, moves))


def _none_below_100(digits: str, moves: tuple[Move, ...]) -> list[tuple[str, int]]:
    return [(child, at) for child, at in neighbours(digits, moves) if at or child[0] != "0"]


def _all_but_the_goal(forbidden: tuple[str, ...], goal: str) -> tuple[str, ...]:
    return tuple(state for state in forbidden if state != goal)


def _only_a_lone_state(forbidden: tuple[str, ...], goal: str) -> tuple[str, ...]:
    return forbidden if len(forbidden) == 1 else ()


def _without_a_leading_zero(forbidden: tuple[str, ...], goal: str) -> tuple[str, ...]:
    return tuple(state for state in forbidden if state[0] != "0")


def _distance_from_start(node: Node, estimate: Callable[[str], int]) -> int:
    *_, start = node.path_to_start()
    return distance(node.digits, start.digits)


def _parents_f_plus_one(node: Node, estimate: Callable[[str], int]) -> int:
    total = sum(1 + estimate(earlier.digits) for earlier in node.path_to_start())
    return total - estimate(node.digits)


def _parents_f(node: Node, estimate: Callable[[str], int]) -> int:
    return _parents_f_plus_one(node, estimate) - node.depth - 1


def _digits_that_differ(state: str, goal: str) -> int:
    return sum(map(str.__ne__, state, goal))


def _signed_distance(state: str, goal: str) -> int:
    return sum(state.encode()) - sum(goal.encode())


def _digit_sum_of_difference(state: str, goal: str) -> int:
    return sum(map(int, str(abs(int(state) - int(goal)))))


def _largest_difference(state: str, goal: str) -> int:
    return max(map(distance, state, goal))


def _squared_distance(state: str, goal: str) -> int:
    return sum((int(digit) - int(wanted)) ** 2 for digit, wanted in zip(state, goal, strict=True))


_BY_DIGITS = partial(Rules, identity=_digits_only)
_SHARING_CLOSED = partial(Rules, passes_share_closed=True)
_ONE_MORE = partial(Rules, limit=lambda limit: limit + 1)
_NO_LIMIT = partial(Rules, limit=lambda limit: 4 * limit)
_WHOLE_PASSES = partial(Rules, limit_stops_a_pass=False)

# Each entry has the lowest expansion limit at which a case can catch the mistake, its code, the
# strategies that it can affect, and what it changes.
_CATALOGUE: list[tuple[int, str, str, Rules | Slip]] = [
    (2, "tie-order", "GA", Rules(tie=_oldest_first)),
    (2, "tie-order", _INFORMED, Rules(tie=_oldest_first)),
    (5, "tie-order", "A", Rules(tie=_deepest_first)),
    (2, "tie-by-number", _INFORMED, Rules(tie=lambda parent, child, node: node.digits)),
    (2, "tie-among-siblings", "GA", Rules(tie=_first_child_first)),
    (2, "tie-among-siblings", _INFORMED, Rules(tie=_first_child_first)),
    (2, "hill-tie-order", "H", Rules(tie=_oldest_first)),
    (2, "hill-goes-on", "H", Rules(hill_takes_worse="always")),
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
    (7, "duplicates-by-parent", _NOT_HILL, Rules(identity=_digits_and_parent)),
    (7, "duplicates-by-depth", _NOT_HILL, Rules(identity=_digits_and_depth)),
    (26, "duplicates-forgotten", _NOT_HILL, Rules(duplicate_test="latest")),
    (26, "childless-never-duplicate", _NOT_HILL, Rules(childless_duplicates=False)),
    (6, "duplicate-listed", _NOT_HILL, Rules(duplicates_are="listed")),
    (6, "duplicate-counted", _NOT_HILL, Rules(counts_duplicates=True)),
    (6, "stops-at-duplicate", "BDGA", Rules(duplicates_are="fatal")),
    (5, "start-never-revisited", _NOT_HILL, Rules(revisits_start=False)),
    (3, "same-digit-twice", _ALL, Rules(repeatable=(0, 1, 2))),
    (3, "same-digit-twice", _NOT_HILL, _BY_DIGITS(repeatable=(0, 1, 2))),
    (2, "wrapping-digits", _NOT_HILL, Rules(neighbours=partial(neighbours, wraps=True))),
    (2, "wrapping-digits", _ALL, Rules(neighbours=_with_carry)),
    (2, "digit-bounds", _ALL, Rules(neighbours=partial(_never_reaching, "0"))),
    (2, "digit-bounds", _ALL, Rules(neighbours=partial(_never_reaching, "9"))),
    (2, "digit-bounds", _ALL, Rules(neighbours=_stuck_at_the_ends)),
    (2, "one-move-a-digit", _ALL, Rules(neighbours=_one_move_a_digit)),
    (2, "first-move-restricted", _ALL, Rules(start_last_changed=0)),
    (3, "same-digit-twice", _ALL, Rules(repeatable=(0,))),
    (3, "same-digit-twice", _NOT_HILL, Rules(may_only_not_undo=True)),
    (1, "lost-leading-zeros", _ALL, Slip(slips.always, slips.without_leading_zeros)),
    (2, "forbidden-expanded", _ALL, Rules(avoided=lambda forbidden, goal: ())),
    (2, "last-forbidden-ignored", _ALL, Rules(avoided=lambda forbidden, goal: forbidden[:-1])),
    (2, "first-forbidden-only", _ALL, Rules(avoided=lambda forbidden, goal: forbidden[:1])),
    (2, "forbidden-not-split", _ALL, Rules(avoided=_only_a_lone_state)),
    (2, "start-children-unfiltered", _ALL, Rules(keeps_forbidden="of the start")),
    (2, "removal-while-looping", _ALL, Rules(keeps_forbidden="after another")),
    (2, "forbidden-goal-entered", _ALL, Rules(avoided=_all_but_the_goal)),
    (2, "children-cut-short", _NOT_HILL, Rules(skips_after_forbidden="digit")),
    (2, "children-cut-short", _ALL, Rules(skips_after_forbidden="all")),
    (2, "no-search", _ALL, Rules(moves=())),
    (2, "no-search", _ALL, Slip(slips.always, slips.lists_only_the_start)),
    (1, "limit-too-high", _ALL, _ONE_MORE()),
    (1, "limit-too-low", _ALL, Rules(limit=lambda limit: limit - 1)),
    (1, "limit-ignored", _ALL, _NO_LIMIT()),
    (1, "goal-test-on-generation", _ALL, Rules(goal_test="on push")),
    (1, "goal-test-on-generation", _NOT_HILL, Rules(goal_test="on push, listed")),
    (2, "goal-not-listed", _ALL, Slip(slips.on_success, slips.omits_the_last)),
    (1, "start-not-listed", _ALL, Slip(slips.always, slips.omits_the_start)),
    (2, "listed-twice", _NOT_IDS, Slip(slips.always, slips.lists_the_start_twice)),
    (2, "listed-twice", _ALL, Slip(slips.on_success, slips.lists_the_last_twice)),
    (5, "repeats-not-listed", _NOT_HILL, Slip(slips.always, slips.omits_repeats)),
    (3, "generated-listed", _NOT_HILL, Rules(lists_generated=True)),
    (3, "last-not-listed", "H", Slip(slips.at_a_dead_end, slips.omits_the_last)),
    (3, "empty-fringe", _NOT_IDS, Slip(slips.at_a_dead_end, slips.lists_the_last_twice)),
    (3, "empty-fringe", _NOT_IDS, Slip(slips.at_a_dead_end, slips.repeats_the_last_to_the_limit)),
    (2, "start-is-goal", _ALL, Rules(tests_start=False)),
    (2, "ids-first-depth", "I", Rules(first_depth=1)),
    (2, "ids-keeps-expanded", "I", _SHARING_CLOSED()),
    (5, "ids-keeps-expanded", "I", _SHARING_CLOSED(duplicate_test="expanded, on push")),
    (2, "ids-limit-per-pass", "I", Rules(limit_is_per_pass=True)),
    (2, "ids-past-limit", "I", _WHOLE_PASSES()),
    (100, "ids-duplicate-subtree", "I", Rules(duplicates_are="searched")),
    (26, "ids-closes-too-deep", "I", Rules(closes_past_depth=True)),
    (2, "ids-deepest-not-listed", "I", Rules(lists_deepest=False)),
    (3, "ids-depth", "I", Rules(depth_step=2)),
    (26, "ids-reopens-shallower", "I", Rules(reopens_shallower=True)),
    (2, "ids-last-pass-only", "I", Rules(lists_every_pass=False)),
    (26, "ids-last-pass-only", "I", Rules(lists_every_pass=False, limit_is_per_pass=True)),
    (4, "greedy-for-a-star", "A", Rules(strategy="G")),
    (4, "a-star-for-greedy", "G", Rules(strategy="A")),
    (4, "wrong-path-cost", "A", Rules(cost_so_far=_distance_from_start)),
    (3, "wrong-path-cost", "A", Rules(cost_so_far=_parents_f_plus_one)),
    (3, "wrong-path-cost", "A", Rules(cost_so_far=_parents_f)),
    (2, "heuristic-ignored", "A", Rules(heuristic=lambda state, goal: 0)),
    (2, "wrong-heuristic", _INFORMED, Rules(heuristic=lambda s, goal: abs(int(s) - int(goal)))),
    (2, "wrong-heuristic", _INFORMED, Rules(heuristic=_digits_that_differ)),
    (2, "wrong-heuristic", _INFORMED, Rules(heuristic=lambda s, goal: distance(s[:2], goal[:2]))),
    (2, "wrong-heuristic", _INFORMED, Rules(heuristic=_signed_distance)),
    (
        2,
        "wrong-heuristic",
        _INFORMED,
        Rules(heuristic=lambda s, goal: -_signed_distance(s, goal)),
    ),
    (
        2,
        "wrong-heuristic",
        _INFORMED,
        Rules(heuristic=lambda s, g: abs(_signed_distance(s, g))),
    ),
    (2, "wrong-heuristic", _INFORMED, Rules(heuristic=_digit_sum_of_difference)),
    (2, "wrong-heuristic", _INFORMED, Rules(heuristic=_squared_distance)),
    (2, "costliest-first", "G", Rules(heuristic=lambda state, goal: -distance(state, goal))),
    (2, "another-strategy", "DIA", Rules(strategy="B")),
    (2, "another-strategy", "BI", Rules(strategy="D")),
    (3, "path-reversed", _ALL, Slip(slips.on_success, slips.reverses_the_path)),
    (3, "path-without-start", _ALL, Slip(slips.on_a_path_with_moves, slips.omits_the_paths_start)),
    (3, "path-without-goal", _ALL, Slip(slips.on_a_path_with_moves, slips.omits_the_paths_goal)),
    (
        3,
        "expansions-as-path",
        _NOT_HILL,
        Slip(slips.on_success, slips.prints_the_expansions_as_the_path),
    ),
]


def _ways_to_mishandle_a_dead_end() -> Iterator[tuple[str, str, Slip]]:
    """Yield each thing that programs do when the fringe runs out, for each way that it can.

    A program often tests for an empty fringe in one place, and forgets to in another.
    """
    effects = [
        ("empty-fringe", slips.breaks_down),
        ("empty-fringe", slips.lists_the_last_twice),
        ("empty-fringe", slips.repeats_the_last_to_the_limit),
        ("empty-fringe", slips.repeats_the_last_past_the_limit),
        ("last-not-listed", slips.omits_the_last),
        ("path-on-failure", slips.prints_some_path),
    ]
    conditions = [
        (_NOT_IDS, slips.at_a_dead_end),
        # Hill-climbing often has code of its own, so being right elsewhere says little about it.
        ("H", slips.at_a_dead_end),
        (_NOT_IDS, slips.when_stuck_at_the_start),
        (_NOT_IDS, slips.when_stuck_later),
        ("BDGA", slips.when_only_duplicates_are_left),
        ("BDGA", slips.when_nothing_is_left),
        ("BDGA", slips.when_stuck_after_any_duplicate),
        ("H", slips.when_stuck_with_no_children),
        ("H", slips.when_stuck_later_with_no_children),
    ]
    for letters, condition in conditions:
        for code, effect in effects:
            yield code, letters, Slip(condition, effect)


# These are named when a program makes them, but `audit` and `generate` leave them out. Most fail
# the same cases as one of the mistakes above, and differ only in what they then print.
_ONLY_DIAGNOSED: list[tuple[str, str, Rules | Slip]] = [
    ("tie-order", "A", Rules(tie=_deepest_then_oldest)),
    ("tie-order", "GA", Rules(tie=_shallowest_first)),
    ("tie-order", "GA", Rules(tie=_oldest_parent_first)),
    ("tie-by-number", _INFORMED, Rules(tie=lambda parent, child, node: -int(node.digits))),
    ("tie-by-heap", "GA", Rules(fringe=fringes.pythons_heap(equal_is_less=False))),
    ("tie-by-heap", "GA", Rules(fringe=fringes.pythons_heap(equal_is_less=True))),
    ("tie-by-heap", "GA", Rules(fringe=fringes.javas_heap(on_a_tie=0))),
    ("tie-by-heap", "GA", Rules(fringe=fringes.javas_heap(on_a_tie=-1))),
    ("tie-by-heap", "GA", Rules(fringe=fringes.javas_heap(on_a_tie=1))),
    ("ties-reversed", "GA", Rules(fringe=fringes.REVERSED_THEN_SORTED)),
    ("ties-reversed", "GA", Rules(fringe=fringes.SORTED_THEN_REVERSED)),
    ("hill-goes-on", "H", Rules(hill_takes_worse="at the start")),
    ("hill-goes-on", "H", Rules(hill_takes_worse="and stops")),
    ("duplicates-by-digits", "GA", _BY_DIGITS(duplicate_test="on push", reopens_shallower=True)),
    ("start-never-revisited", _NOT_HILL, Rules(start_is_always_duplicate=True)),
    ("duplicates-tested-once", _NOT_HILL, Rules(tests_after_a_duplicate=False)),
    ("duplicate-has-children", "DGA", Rules(duplicates_are="searched")),
    ("stops-at-duplicate", "I", Rules(duplicates_are="fatal")),
    ("fails-at-duplicate", _NOT_HILL, Slip(slips.after_a_duplicate, slips.crashes_or_hangs)),
    ("records-by-digits", _NOT_HILL, Rules(recalls_last_changed="first")),
    ("records-by-digits", _NOT_HILL, Rules(recalls_last_changed="latest")),
    ("records-by-digits", "DGA", Rules(recalls_last_changed="in turn")),
    ("records-by-digits", _NOT_HILL, Rules(recalls_parent="first")),
    ("records-by-digits", _NOT_HILL, Rules(recalls_parent="latest")),
    ("records-by-digits", "A", Rules(recalls_latest_depth=True)),
    ("child-order", _ALL, Rules(neighbours=_in_numerical_order)),
    ("digit-bounds", _ALL, Rules(neighbours=_none_below_100)),
    ("later-digits-skipped", _ALL, Rules(stops_at_last_changed=True)),
    ("wrong-path-cost", "A", Rules(cost_so_far=lambda node, estimate: 2 * node.depth)),
    ("wrong-heuristic", _INFORMED, Rules(heuristic=lambda s, goal: distance(s[1:], goal[1:]))),
    ("wrong-heuristic", _INFORMED, Rules(heuristic=_largest_difference)),
    ("wrapping-digits", "H", Rules(neighbours=partial(neighbours, wraps=True))),
    ("same-digit-twice", _ALL, Rules(repeatable=(1,))),
    ("same-digit-twice", _ALL, Rules(repeatable=(2,))),
    ("forbidden-expanded", _NOT_HILL, Rules(forbidden_are="listed")),
    ("forbidden-expanded", _ALL, Rules(avoided=lambda forbidden, goal: forbidden[1:])),
    ("forbidden-counted", _NOT_HILL, Rules(forbidden_are="counted")),
    ("forbidden-leading-zeros", _ALL, Rules(avoided=_without_a_leading_zero)),
    ("third-line-required", _ALL, Slip(slips.when_nothing_is_forbidden, slips.breaks_down)),
    ("third-line-unread", _ALL, Slip(slips.when_something_is_forbidden, slips.breaks_down)),
    ("lost-leading-zeros", _ALL, Slip(slips.always, slips.list_without_leading_zeros)),
    ("lost-leading-zeros", _ALL, Slip(slips.when_an_end_has_a_leading_zero, slips.breaks_down)),
    ("lost-leading-zeros", _ALL, Slip(slips.when_a_leading_zero_is_expanded, slips.breaks_down)),
    ("limit-too-high", _NOT_HILL, _ONE_MORE(cuts_list="on failure")),
    ("limit-too-high", _NOT_HILL, _ONE_MORE(cuts_list="always")),
    ("limit-too-high", _NOT_HILL, _ONE_MORE(late_goal_fails=True)),
    ("limit-too-high", _NOT_HILL, Rules(limit=lambda limit: limit + 2)),
    ("limit-ignored", _NOT_HILL, _NO_LIMIT(cuts_list="on failure")),
    ("limit-ignored", _NOT_HILL, _NO_LIMIT(cuts_list="always")),
    ("limit-counts-generated", _NOT_HILL, Rules(counts_generated=True)),
    ("ids-past-limit", "I", _WHOLE_PASSES(cuts_list="on failure")),
    ("ids-past-limit", "I", _WHOLE_PASSES(cuts_list="always")),
    ("ids-past-limit", "I", _WHOLE_PASSES(late_goal_fails=True)),
    ("ids-deepest-differs", "I", Rules(closes_deepest=False)),
    ("ids-deepest-differs", "I", Rules(deepest_can_be_duplicate=False)),
    ("ids-deepest-differs", "I", Rules(closes_deepest=False, deepest_can_be_duplicate=False)),
    ("ids-deepest-differs", "I", Rules(tests_deepest=False)),
    ("ids-start-listed-once", "I", Rules(lists_start_again=False)),
    ("listed-twice", "I", Slip(slips.always, slips.lists_the_start_twice)),
    ("fringe-tested-early", "BDGA", Rules(takes_the_last_node=False)),
    *_ways_to_mishandle_a_dead_end(),
    ("empty-fringe", "I", Slip(slips.when_only_duplicates_are_left, slips.breaks_down)),
    ("start-is-goal", _ALL, Slip(slips.when_the_start_is_the_goal, slips.breaks_down)),
    ("start-is-goal", _ALL, Slip(slips.when_the_start_is_the_goal, slips.reports_failure)),
    ("start-is-goal", _ALL, Slip(slips.when_the_start_is_the_goal, slips.lists_the_last_twice)),
    ("start-is-goal", _ALL, Slip(slips.when_the_start_is_the_goal, slips.doubles_the_paths_start)),
    # G and A have no long search that succeeds, so a crash at the limit looks like any late crash.
    ("silent-failure", "BDI", Slip(slips.at_the_limit, slips.ends_without_an_answer)),
    ("silent-failure", "GA", Slip(slips.at_the_limit, slips.ends_quietly)),
    ("silent-failure", _ALL, Slip(slips.on_failure, slips.ends_without_an_answer)),
    ("path-on-failure", _NOT_HILL, Slip(slips.at_the_limit, slips.prints_some_path)),
    ("path-on-failure", _ALL, Slip(slips.on_failure, slips.prints_some_path)),
    ("last-not-listed", _ALL, Slip(slips.on_failure, slips.omits_the_last)),
    ("goal-missed", _ALL, Slip(slips.on_success, slips.reports_failure)),
]

# Each of these covers every way of breaking one rule, for the programs that no entry above matches.
# Where there is no program's list to follow, it breaks the rule in the commonest way. A broad slip
# is one that happens on only some of the puzzles that meet its condition.
_BROAD: list[tuple[str, str, Rules | Slip]] = [
    ("tie-order", _INFORMED, Rules(any_tie_may_win=True, tie=_oldest_first)),
    ("duplicate-expanded", _NOT_HILL, Rules(duplicate_test_may="pass a duplicate")),
    ("duplicates-too-many", _NOT_HILL, Rules(duplicate_test_may="drop a namesake")),
    ("limit-miscounted", _NOT_HILL, Rules(may_give_up_early=True, limit=lambda limit: limit - 1)),
    ("empty-fringe", _NOT_IDS, Slip(slips.at_a_dead_end, slips.breaks_down)),
]
