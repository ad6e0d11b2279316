"""Makes 3-digit puzzles that tend to expose mistakes, and simpler ones from those."""

import itertools
import random
from collections.abc import Iterator

from grader.api import AuthoringHooks, Case, Fields
from grader.assignments.three_digits.judging.judge import ThreeDigitsKey
from grader.assignments.three_digits.judging.moves import distance, neighbours
from grader.assignments.three_digits.judging.output import FAILURE
from grader.assignments.three_digits.mistakes import MISTAKES
from reference.three_digits import Puzzle, solve


def _key(case: Case) -> ThreeDigitsKey:
    assert isinstance(case.key, ThreeDigitsKey)
    return case.key


def _mistaken_outputs(case: Case) -> Iterator[tuple[int, bytes]]:
    for symptom in _key(case).symptoms:
        yield symptom.mistake, f"{symptom.path or FAILURE}\n{symptom.expanded}".encode()


def _draw(chance: random.Random) -> Fields:
    """Uniform puzzles nearly all end at the limit, so goals are near and walls are in the way."""
    start = "".join(chance.choice("0001234567899") for _ in range(3))

    def wander(digits: str, moves: int) -> str:
        for _ in range(moves):
            digits = chance.choice(neighbours(digits))[0]
        return digits

    kind = chance.choices(["near", "far", "barred goal", "pocket", "there"], [24, 6, 2, 2, 1])[0]
    goal = wander(start, {"there": 0, "far": 25}.get(kind, chance.randint(3, 9)))
    forbidden = [
        wander(chance.choice([start, goal]), chance.randint(1, 3))
        for _ in range(chance.randrange(8))
    ]
    forbidden = [state for state in forbidden if state != goal]
    if kind == "barred goal":
        forbidden.append(goal)
    if kind == "pocket":
        inside = {start, *(wander(start, chance.randint(1, 2)) for _ in range(chance.randrange(5)))}
        forbidden = sorted({digits for state in inside for digits, _ in neighbours(state)} - inside)
    forbidden = [state for state in dict.fromkeys(forbidden) if state != start]
    return _fields(start, goal, forbidden, chance.choice("BDIIGAH"))


def _simpler(fields: Fields) -> Iterator[Fields]:
    start, goal, (letter,) = fields["start"], fields["goal"], fields["algorithms"]
    forbidden = list(fields.get("forbidden", ()))
    expanded = solve(Puzzle(start, goal, frozenset(forbidden)), letter).expanded
    # An early expansion as the goal cuts the search short there.
    goals = [*expanded[:12], *expanded[12::25], *(digits for digits, _ in neighbours(goal))]
    starts = [*expanded[:40], *(digits for digits, _ in neighbours(start))]
    candidates = [
        *((start, other, forbidden) for other in dict.fromkeys(goals)),
        *((other, goal, forbidden) for other in dict.fromkeys(starts) if other not in forbidden),
        *((start, goal, [s for s in forbidden if s != gone]) for gone in forbidden),
        *((start, other, [other]) for other, _ in neighbours(start)),
        (start, goal, []),
    ]

    def size(puzzle: tuple[str, str, list[str]]) -> tuple[int, int, int]:
        first, last, barred = puzzle
        expansions = len(solve(Puzzle(first, last, frozenset(barred)), letter).expanded)
        return expansions, len(barred), distance(first, last)

    own = size((start, goal, forbidden))
    sized = sorted((size(candidate), candidate) for candidate in candidates)
    for _, candidate in itertools.takewhile(lambda pair: pair[0] < own, sized):
        yield _fields(*candidate, letter)


def _fields(start: str, goal: str, forbidden: list[str], letter: str) -> Fields:
    barred = {"forbidden": forbidden} if forbidden else {}
    return {"start": start, "goal": goal, **barred, "algorithms": [letter]}


AUTHORING = AuthoringHooks(
    mistakes=tuple(code for code, _, _ in MISTAKES),
    mistaken_outputs=_mistaken_outputs,
    is_ambiguous=lambda case: len(_key(case).answers) > 1,
    rewards_giving_up=lambda case: len(_key(case).answers[0].expanded) == 1,
    size=lambda case: len(_key(case).answers[0].expanded),
    draw=lambda chance, _: [_draw(chance)],
    simpler=_simpler,
    usual_runs=48,
)
