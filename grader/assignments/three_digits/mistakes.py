"""The catalogue of known mistakes in the 3-digit puzzle, and what each prints for a task.

A mistake changes either a rule of the search or the way that its answer is printed. The catalogue
is at the end of this file. After adding to it, run scripts/choose-practice.py, so that some
practice puzzles show the new mistake.
"""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator
from functools import cache, partial
from typing import NamedTuple

from grader.api import Mistake
from grader.assignments.three_digits.configurable_search import TELLING_EXPANSIONS, Search
from grader.assignments.three_digits.judging.advice import advice_for
from grader.assignments.three_digits.judging.comparison import first_difference
from grader.assignments.three_digits.judging.output import Answer, Symptom
from grader.assignments.three_digits.judging.trace import MOVES, Move, Trace, distance, neighbours
from grader.assignments.three_digits.rules import Node, Rules, Task
from reference.three_digits import EXPANSION_LIMIT

_Change = Rules | Callable[[Answer, int], Answer]
"""Other rules for the search, or a function that alters only what is printed."""


class KnownMistake(NamedTuple):
    code: str
    letters: str
    change: _Change


_ALL, _NOT_HILL, _INFORMED = "BDIGAH", "BDIGA", "GAH"


@cache
def mistakes_at(limit: int) -> list[KnownMistake]:
    """Return the mistakes that a case can catch in a course with this expansion limit."""
    mistakes = []
    for min_limit, code, letters, change in _CATALOGUE:
        if limit >= min_limit:
            mistakes.append(KnownMistake(code, letters, change))
    # A program may keep the handout's limit. If that is off by one, the catalogue has it already.
    if abs(limit - EXPANSION_LIMIT) > 1:
        code = "limit-ignored" if limit < EXPANSION_LIMIT else "limit-too-low"
        mistakes.append(KnownMistake(code, _ALL, Rules(limit=lambda _: EXPANSION_LIMIT)))
    return mistakes


def symptoms(
    task: Task, trace: Trace, right_answers: tuple[Answer, ...]
) -> Iterator[tuple[Mistake, Symptom]]:
    """Yield what each mistake prints for the task, leaving out those that print a right answer."""
    mistakes = mistakes_at(task.limit)
    for number, answer, is_whole in wrong_answers(task, trace, right_answers, range(len(mistakes))):
        code = mistakes[number].code
        path, expanded = ",".join(answer.path or ()), ",".join(answer.expanded)
        differs_at = first_difference(right_answers[0].expanded, answer.expanded)
        known = Mistake(code, advice_for(code, task.limit), number)
        yield known, Symptom(path, expanded, differs_at, is_whole)


def wrong_answers(
    task: Task,
    trace: Trace,
    right_answers: tuple[Answer, ...],
    numbers: Container[int],
    telling: int = TELLING_EXPANSIONS,
) -> Iterator[tuple[int, Answer, bool]]:
    """Try the mistakes with these `numbers`, and yield those that give a wrong answer.

    Each comes as its number, its answer, and whether that answer is whole. It may not be, because a
    search is cut short `telling` expansions after its first wrong one.
    """
    right = right_answers[0]
    for number, mistake in enumerate(mistakes_at(task.limit)):
        if task.letter not in mistake.letters or number not in numbers:
            continue
        if not isinstance(mistake.change, Rules):
            answer, is_whole = mistake.change(right, task.limit), True
        elif _may_differ(mistake.change, task, trace):
            search = Search(mistake.change, task, right.expanded, telling)
            answer, is_whole = search.answer(), not search.was_cut_short
        else:
            continue
        if answer not in right_answers:
            yield number, answer, is_whole


def _may_differ(rules: Rules, task: Task, trace: Trace) -> bool:
    """Return False if the changed rule can't matter to this task. That saves running a search."""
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
        is_hemmed_in = any(beside[node.digits] >= 2 for node in trace.expansions)
        return is_hemmed_in and bool(trace.after_duplicates)
    if rules.duplicates_are != "dropped":
        return bool(trace.after_duplicates)
    return True


def _expands_a_neighbour(trace: Trace, states: Iterable[str]) -> bool:
    """Return True if the right search expands a neighbour of one of these states."""
    beside: set[str] = set()
    for state in states:
        beside.update(digits for digits, _ in neighbours(state))
    return any(node.digits in beside for node in trace.expansions)


# These mistakes search correctly, and change only the answer that is printed.


def _without_leading_zeros(answer: Answer, limit: int) -> Answer:
    path = tuple(str(int(state)) for state in answer.path or ())
    expanded = tuple(str(int(state)) for state in answer.expanded)
    return Answer(path or None, expanded)


def _only_the_start(answer: Answer, limit: int) -> Answer:
    return Answer(None, answer.expanded[:1])


def _start_not_listed(answer: Answer, limit: int) -> Answer:
    return Answer(answer.path, answer.expanded[1:])


def _start_listed_twice(answer: Answer, limit: int) -> Answer:
    return Answer(answer.path, (answer.expanded[0], *answer.expanded)[:limit])


def _goal_not_listed(answer: Answer, limit: int) -> Answer:
    return Answer(answer.path, answer.expanded[:-1]) if answer.path else answer


def _goal_listed_twice(answer: Answer, limit: int) -> Answer:
    return Answer(answer.path, answer.expanded + answer.path[-1:]) if answer.path else answer


def _repeats_not_listed(answer: Answer, limit: int) -> Answer:
    return Answer(answer.path, tuple(dict.fromkeys(answer.expanded)))


def _dead_end_not_listed(answer: Answer, limit: int) -> Answer:
    return Answer(None, answer.expanded[:-1]) if answer.is_a_dead_end(limit) else answer


def _dead_end_listed_twice(answer: Answer, limit: int) -> Answer:
    if not answer.is_a_dead_end(limit):
        return answer
    return Answer(None, answer.expanded + answer.expanded[-1:])


def _dead_end_listed_to_the_limit(answer: Answer, limit: int) -> Answer:
    if not answer.is_a_dead_end(limit):
        return answer
    return Answer(None, (answer.expanded + answer.expanded[-1:] * limit)[:limit])


def _path_reversed(answer: Answer, limit: int) -> Answer:
    return Answer(answer.path[::-1], answer.expanded) if answer.path else answer


def _path_without_start(answer: Answer, limit: int) -> Answer:
    if not answer.path or len(answer.path) == 1:
        return answer
    return Answer(answer.path[1:], answer.expanded)


def _path_without_goal(answer: Answer, limit: int) -> Answer:
    if not answer.path or len(answer.path) == 1:
        return answer
    return Answer(answer.path[:-1], answer.expanded)


def _expansions_as_path(answer: Answer, limit: int) -> Answer:
    return Answer(answer.expanded, answer.expanded) if answer.path else answer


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


def _all_but_the_goal(forbidden: tuple[str, ...], goal: str) -> tuple[str, ...]:
    return tuple(state for state in forbidden if state != goal)


def _only_a_lone_state(forbidden: tuple[str, ...], goal: str) -> tuple[str, ...]:
    return forbidden if len(forbidden) == 1 else ()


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


def _squared_distance(state: str, goal: str) -> int:
    return sum((int(digit) - int(wanted)) ** 2 for digit, wanted in zip(state, goal, strict=True))


_BY_DIGITS = partial(Rules, identity=_digits_only)
_SHARING_CLOSED = partial(Rules, passes_share_closed=True)

# Each entry has the lowest expansion limit at which a case can catch the mistake, its code, the
# strategies that it can affect, and what it changes.
_CATALOGUE: list[tuple[int, str, str, _Change]] = [
    (2, "tie-order", "GA", Rules(tie=_oldest_first)),
    (2, "tie-order", _INFORMED, Rules(tie=_oldest_first)),
    (5, "tie-order", "A", Rules(tie=_deepest_first)),
    (2, "tie-by-number", _INFORMED, Rules(tie=lambda parent, child, node: node.digits)),
    (2, "tie-among-siblings", "GA", Rules(tie=_first_child_first)),
    (2, "tie-among-siblings", _INFORMED, Rules(tie=_first_child_first)),
    (2, "hill-tie-order", "H", Rules(tie=_oldest_first)),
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
    (7, "duplicates-by-parent", _NOT_HILL, Rules(identity=_digits_and_parent)),
    (7, "duplicates-by-depth", _NOT_HILL, Rules(identity=_digits_and_depth)),
    (26, "duplicates-forgotten", _NOT_HILL, Rules(duplicate_test="latest")),
    (26, "childless-never-duplicate", _NOT_HILL, Rules(childless_duplicates=False)),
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
    (2, "digit-bounds", _ALL, Rules(neighbours=_stuck_at_the_ends)),
    (2, "one-move-a-digit", _ALL, Rules(neighbours=_one_move_a_digit)),
    (2, "first-move-restricted", _ALL, Rules(start_last_changed=0)),
    (3, "same-digit-twice", _ALL, Rules(repeatable=(0,))),
    (3, "same-digit-twice", _NOT_HILL, Rules(may_only_not_undo=True)),
    (1, "lost-leading-zeros", _ALL, _without_leading_zeros),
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
    (2, "no-search", _ALL, _only_the_start),
    (1, "limit-too-high", _ALL, Rules(limit=lambda limit: limit + 1)),
    (1, "limit-too-low", _ALL, Rules(limit=lambda limit: limit - 1)),
    (1, "limit-ignored", _ALL, Rules(limit=lambda limit: 4 * limit)),
    (1, "goal-test-on-generation", _ALL, Rules(goal_test="on push")),
    (1, "goal-test-on-generation", _NOT_HILL, Rules(goal_test="on push, listed")),
    (2, "goal-not-listed", _ALL, _goal_not_listed),
    (1, "start-not-listed", _ALL, _start_not_listed),
    (2, "listed-twice", "BDGAH", _start_listed_twice),
    (2, "listed-twice", _ALL, _goal_listed_twice),
    (5, "repeats-not-listed", _NOT_HILL, _repeats_not_listed),
    (3, "generated-listed", _NOT_HILL, Rules(lists_generated=True)),
    (3, "last-not-listed", "H", _dead_end_not_listed),
    (3, "empty-fringe", "BDGAH", _dead_end_listed_twice),
    (3, "empty-fringe", "BDGAH", _dead_end_listed_to_the_limit),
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
    (3, "path-reversed", _ALL, _path_reversed),
    (3, "path-without-start", _ALL, _path_without_start),
    (3, "path-without-goal", _ALL, _path_without_goal),
    (3, "expansions-as-path", "BDIGA", _expansions_as_path),
]
