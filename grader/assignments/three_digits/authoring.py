"""The 3-digit puzzle's part in `audit`, `generate` and `hunt`.

It makes random puzzles that tend to expose mistakes, and simpler versions of a given puzzle.
"""

import random
from collections.abc import Container, Hashable, Iterator
from typing import NamedTuple

from grader.api import Authoring, Case, Fields, Programs, Verdict, Weights
from grader.assignments.three_digits.cases import practice_inputs, task_of
from grader.assignments.three_digits.configurable_search import EXPANSIONS_TO_RECOGNISE
from grader.assignments.three_digits.judging.matching import key_of
from grader.assignments.three_digits.judging.trace import distance, neighbours
from grader.assignments.three_digits.mistakes import mistakes_at, wrong_outcomes
from reference.three_digits import Puzzle, solve

# How often each kind of puzzle is drawn.
_KINDS = {"near": 24, "far": 6, "forbidden goal": 2, "enclosed": 4, "start is goal": 1}

# Random puzzles seldom show these mistakes, so some draws use puzzles that are known to show them.
# Each is a strategy, a goal and the forbidden states. The start is always 555.
_SHARE_OF_KNOWN_PUZZLES = 0.08
_KNOWN_PUZZLES = [
    # tie-order, where the deepest node wins
    ("A", "355", "455 545 554 556"),
    # childless-never-duplicate
    ("B", "335", "344 434 454 544"),
    # hill-forbidden-best
    ("H", "667", "556"),
]
# Below this expansion limit, a random puzzle seldom shows these mistakes before the search ends.
_LOW_LIMIT = 200
_KNOWN_AT_A_LOW_LIMIT = [
    # duplicates-not-rechecked
    ("G", "355", "365 445 454 456 464 466 554 655"),
    # duplicates-on-path-only
    ("D", "777", "445 454 456 465 535"),
    # ids-reopens-shallower
    ("I", "777", "444 445 453 455 464 534 543 546 553 556 564 565 644 645 654 655"),
]


class _Draft(NamedTuple):
    """A puzzle that has not been given a strategy yet."""

    start: str
    goal: str
    forbidden: list[str]

    def fields(self, letter: str) -> Fields:
        fields: Fields = {"start": self.start, "goal": self.goal}
        if self.forbidden:
            fields["forbidden"] = self.forbidden
        fields["algorithms"] = [letter]
        return fields

    def expanded(self, letter: str, limit: int) -> tuple[str, ...]:
        puzzle = Puzzle(self.start, self.goal, frozenset(self.forbidden))
        return solve(puzzle, letter, limit).expanded


class ThreeDigitsAuthoring(Authoring):
    usual_runs = 48
    candidates_per_run = 1.5

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self.mistakes = tuple(mistake.code for mistake in mistakes_at(limit))

    def mistaken_outputs(self, case: Case) -> Iterator[tuple[int, bytes]]:
        forms = range(len(self.mistakes))
        for form, outcome in wrong_outcomes(task_of(case), key_of(case), forms):
            yield form, "\n".join(outcome.answer.lines()).encode()

    def losing_mistakes(
        self, case: Case, weights: Weights, numbers: Container[int]
    ) -> Iterator[int]:
        """Yield the mistakes that lose points, stopping each search as early as possible.

        One wrong expansion loses the points for the whole list, so a search can usually stop there.
        """
        key = key_of(case)
        one_is_enough = bool(weights["expansions"]) and len(key.answers) == 1
        lookahead = 1 if one_is_enough else EXPANSIONS_TO_RECOGNISE
        forms = [form for form in range(len(self.mistakes)) if form in numbers]
        for number, outcome in wrong_outcomes(task_of(case), key, forms, lookahead):
            answer = outcome.answer
            # The judge may forgive a missing list, or states that lack their leading zeros.
            is_plain = set(map(len, answer.expanded)) == {3}
            if one_is_enough and is_plain and answer.expanded != key.answers[0].expanded:
                yield number
                continue
            judgement = key.judge("\n".join(answer.lines()).encode(), weights)
            if judgement.verdict is Verdict.WRONG and judgement.share < 1:
                yield number

    def is_ambiguous(self, case: Case) -> bool:
        return len(key_of(case).answers) > 1

    def rewards_giving_up(self, case: Case) -> bool:
        return self.size(case) == 1

    def draw(self, chance: random.Random, programs: Programs) -> list[Fields]:
        if chance.random() < _SHARE_OF_KNOWN_PUZZLES:
            return [_shifted(chance, *chance.choice(_known_puzzles(self._limit)))]
        return [_random_puzzle(chance)]

    def draw_rare(self, chance: random.Random) -> list[Fields]:
        return [_shifted(chance, *known) for known in _known_puzzles(self._limit)]

    def identity(self, case: Case) -> Hashable:
        """Treat two puzzles as the same if only the order of their forbidden states differs."""
        forbidden = frozenset(case.values["forbidden"].split(","))
        return case.group, case.values["start"], case.values["goal"], forbidden

    def practice_inputs(self) -> list[Case]:
        return practice_inputs(self._limit)

    def simpler(self, fields: Fields) -> Iterator[Fields]:
        """Yield cases with fewer expansions, fewer forbidden states or a nearer goal."""
        (letter,) = fields["algorithms"]
        original = _Draft(fields["start"], fields["goal"], list(fields.get("forbidden", ())))

        def size(draft: _Draft) -> tuple[int, int, int]:
            expansions = len(draft.expanded(letter, self._limit))
            return expansions, len(draft.forbidden), distance(draft.start, draft.goal)

        original_size = size(original)
        variants = _variants(original, original.expanded(letter, self._limit))
        for variant_size, variant in sorted((size(variant), variant) for variant in variants):
            # Fewer forbidden states count as simpler, even if the search then takes longer.
            fewer = len(original.forbidden) - len(variant.forbidden)
            if fewer > 0 or (fewer == 0 and variant_size < original_size):
                yield variant.fields(letter)

    def size(self, case: Case) -> int:
        """Return the number of expansions in the right answer."""
        return len(key_of(case).answers[0].expanded)


def _known_puzzles(limit: int) -> list[tuple[str, str, str]]:
    return _KNOWN_PUZZLES + _KNOWN_AT_A_LOW_LIMIT if limit < _LOW_LIMIT else _KNOWN_PUZZLES


def _shifted(chance: random.Random, letter: str, goal: str, forbidden: str) -> Fields:
    """Return a known puzzle, with each of the three digits shifted by a random amount."""
    offset = sum(chance.randint(-2, 2) * unit for unit in (100, 10, 1))

    def shifted(state: str) -> str:
        return f"{int(state) + offset:03}"

    draft = _Draft(shifted("555"), shifted(goal), [shifted(state) for state in forbidden.split()])
    return draft.fields(letter)


def _random_puzzle(chance: random.Random) -> Fields:
    """Make a random case, usually with a near goal and forbidden states in the way.

    Uniformly random puzzles would nearly all end at the expansion limit.
    """
    start = "".join(chance.choice("0001234567899") for _ in range(3))
    (kind,) = chance.choices(list(_KINDS), list(_KINDS.values()))
    moves = chance.randint(3, 9)
    if kind == "far":
        moves = 25
    elif kind == "start is goal":
        moves = 0
    goal = _random_walk(chance, start, moves)

    forbidden = []
    for _ in range(chance.randrange(8)):
        state = _random_walk(chance, chance.choice([start, goal]), chance.randint(1, 3))
        if state != goal:
            forbidden.append(state)
    if kind == "forbidden goal":
        forbidden.append(goal)
    elif kind == "enclosed":
        forbidden = _enclosure(chance, start)
    forbidden = [state for state in dict.fromkeys(forbidden) if state != start]
    return _Draft(start, goal, forbidden).fields(chance.choice("BDIIGAH"))


def _random_walk(chance: random.Random, digits: str, moves: int) -> str:
    for _ in range(moves):
        digits, _ = chance.choice(neighbours(digits))
    return digits


def _enclosure(chance: random.Random, start: str) -> list[str]:
    """Return forbidden states that close off a small region around the start."""
    inside = {start}
    for _ in range(chance.randrange(5)):
        inside.add(_random_walk(chance, start, chance.randint(1, 2)))
    return _states_around(inside)


def _states_around(region: set[str]) -> list[str]:
    around: set[str] = set()
    for state in region:
        around.update(_adjacent(state))
    return sorted(around - region)


def _adjacent(state: str) -> list[str]:
    return [digits for digits, _ in neighbours(state)]


def _variants(draft: _Draft, expanded: tuple[str, ...]) -> Iterator[_Draft]:
    """Yield puzzles that are like this one. They may or may not be simpler."""
    start, goal, forbidden = draft
    # Making an expanded state the goal ends the search there. About 50 of them are tried at most.
    step = max(25, len(expanded) // 40)
    for other in dict.fromkeys([*expanded[:12], *expanded[12::step], *_adjacent(goal)]):
        yield _Draft(start, other, forbidden)
    for other in dict.fromkeys([*expanded[:40], *_adjacent(start)]):
        if other not in forbidden:
            yield _Draft(other, goal, forbidden)
    for removed in forbidden:
        yield _Draft(start, goal, [state for state in forbidden if state != removed])
    for other in _adjacent(start):
        yield _Draft(start, other, [other])
    yield _Draft(start, goal, [])
