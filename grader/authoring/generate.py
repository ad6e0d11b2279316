"""Chooses fresh cases that catch the known mistakes and stay off the handout's silent points."""

import random
from collections import Counter
from dataclasses import dataclass

from grader.authoring.audit import Catch, catches, uncaught
from grader.authoring.drafts import as_yaml, case_of
from grader.course.course import Exercise
from grader.model.assignment import Assignment, Fields
from grader.model.cases import Case
from grader.util.hashing import digest

_DRAWS_FOR_EACH_RUN = 3
_MAX_DRAWS = 3000
# Keeps a program that always gives up under 5%.
_RUNS_FOR_EACH_EASY_FAILURE = 21


@dataclass(frozen=True)
class Generated:
    text: str
    uncaught: list[str]


@dataclass(frozen=True, eq=False)
class _Candidate:
    fields: Fields
    case: Case
    catches: set[Catch]


def generate(
    assignment: Assignment, exercise: Exercise, seed: int, runs: int, *, hidden: bool
) -> Generated:
    """No hidden case repeats a public one of `exercise`, nor a public case any at all."""
    chosen = _choose(assignment, _candidates(assignment, exercise, seed, runs, hidden), runs)
    chosen.sort(key=lambda candidate: list(assignment.strategies).index(candidate.case.strategy))
    cases = [
        {
            "name": f"{'h' if hidden else 'p'}-{digest(candidate.fields)[:6]}",
            **candidate.fields,
            **({"hidden": True} if hidden else {}),
        }
        for candidate in chosen
    ]
    # Students see a public file, and with the seed they could make the hidden one.
    header = (
        f"# From: grader generate --assignment {assignment.name} --seed {seed} --count {runs}\n"
    )
    caught = set().union(*(candidate.catches for candidate in chosen))
    return Generated(
        header * hidden + as_yaml(assignment, cases), uncaught(assignment.authoring, caught)
    )


def _candidates(
    assignment: Assignment, exercise: Exercise, seed: int, runs: int, hidden: bool
) -> list[_Candidate]:
    hooks, chance = assignment.authoring, random.Random(f"{assignment.name} {seed} {hidden}")
    keys = [case.key for case in exercise.cases if not (hidden and case.hidden)]
    candidates: list[_Candidate] = []
    caught: set[Catch] = set()
    for _ in range(max(_MAX_DRAWS, 2 * _DRAWS_FOR_EACH_RUN * runs)):
        fields = hooks.draw(chance)
        case = case_of(assignment, fields)
        if not hooks.is_ambiguous(case) and case.key not in keys:
            keys.append(case.key)
            candidates.append(_Candidate(fields, case, catches(case, hooks, exercise.weights)))
            caught |= candidates[-1].catches
        if len(candidates) >= _DRAWS_FOR_EACH_RUN * runs and not uncaught(hooks, caught):
            break
    return candidates


def _choose(assignment: Assignment, candidates: list[_Candidate], runs: int) -> list[_Candidate]:
    """First whatever catches a new mistake. Then the strategies in turn, each at its weakest."""
    gives_up = assignment.authoring.rewards_giving_up
    chosen: list[_Candidate] = []
    times_caught: Counter[Catch] = Counter()
    runs_of: Counter[str] = Counter()

    def worth(candidate: _Candidate) -> tuple[float, ...]:
        new = {mistake for mistake, _ in candidate.catches} - {m for m, _ in times_caught}
        rarity = sum(4.0 ** -times_caught[catch] for catch in sorted(candidate.catches))
        return len(new), -runs_of[candidate.case.strategy], rarity

    while candidates and len(chosen) < runs:
        best = max(candidates, key=worth)
        chosen.append(best)
        times_caught.update(best.catches)
        runs_of[best.case.strategy] += 1
        has_room = sum(gives_up(c.case) for c in chosen) < runs // _RUNS_FOR_EACH_EASY_FAILURE
        candidates = [c for c in candidates if c is not best and (has_room or not gives_up(c.case))]
    return chosen
