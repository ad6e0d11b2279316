"""Chooses fresh cases that catch the known mistakes, and that have only one right reading."""

import itertools
import random
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass

from grader.authoring.audit import Catch, catches, uncaught
from grader.authoring.drafts import Draft, Drafter, as_yaml
from grader.course.course import Exercise
from grader.marking.context import Context
from grader.model.assignment import AuthoringHooks
from grader.model.cases import Case
from grader.util.errors import SetupError
from grader.util.hashing import digest

_CANDIDATES_FOR_EACH_RUN = 3
# Keeps a program that always gives up under 5%.
_RUNS_FOR_EACH_EASY_FAILURE = 21


@dataclass(frozen=True)
class Generated:
    text: str
    runs: int
    uncaught: list[str]


@dataclass(frozen=True, eq=False)
class _Candidate:
    draft: Draft
    catches: set[Catch]
    stops_guessing: bool = False


def generate(
    context: Context, name: str, seed: int, runs: int | None, *, hidden: bool
) -> Generated:
    """No hidden case repeats a public or practice case, nor a public case any at all."""
    drafter = Drafter(context, name)
    runs = runs or drafter.hooks.usual_runs
    exercise = context.with_keys(context.course, [name]).exercises[name]
    chance = random.Random(f"{name} {seed} {hidden}")
    unmarked = {case.puzzle for case in (*exercise.calibration, *context.practice(name))}
    candidates = _candidates(drafter, exercise, chance, runs, hidden, unmarked)
    chosen = _choose(drafter.hooks, candidates, runs)
    if not chosen:
        raise SetupError("The generator gives no case that the course does not have already.")
    drawn_groups = sorted({candidate.draft.case.group for candidate in chosen})
    order = [*context.course.assignments[name].groups, *drawn_groups]
    chosen.sort(key=lambda candidate: order.index(candidate.draft.case.group))

    cases = []
    for fields in (candidate.draft.fields for candidate in chosen):
        if hidden:
            cases.append({"name": f"h-{digest(fields)[:6]}", **fields, "hidden": True})
        else:
            cases.append({"name": f"p-{digest(fields)[:6]}", **fields})
    text = as_yaml(name, cases)
    # Students see a public file, and with the seed they could make the hidden one.
    if hidden:
        text = f"# From: grader generate --assignment {name} --seed {seed} --count {runs}\n{text}"
    caught = set().union(*(candidate.catches for candidate in chosen))
    return Generated(text, len(chosen), uncaught(drafter.hooks, caught))


def _candidates(
    drafter: Drafter,
    exercise: Exercise,
    chance: random.Random,
    runs: int,
    hidden: bool,
    unmarked: set[Hashable],
) -> list[_Candidate]:
    """Draws until there are plenty to choose from, and every mistake is caught by one."""
    hooks, enough = drafter.hooks, _CANDIDATES_FOR_EACH_RUN * runs
    keys = [case.key for case in exercise.cases if not (hidden and case.hidden)]
    drafts = itertools.chain.from_iterable(map(drafter.with_mistakes, drafter.batches(chance)))
    candidates = []

    def is_taken(case: Case) -> bool:
        return case.puzzle in unmarked or case.key in keys

    for draft in _unguessable(drafter, chance, is_taken):
        keys.append(draft.case.key)
        own = catches(draft.case, hooks, exercise.weights)
        candidates.append(_Candidate(draft, own, stops_guessing=True))
    caught: set[Catch] = set().union(*(candidate.catches for candidate in candidates))
    for draft in itertools.islice(drafts, max(hooks.max_draws, 2 * enough)):
        if not hooks.is_ambiguous(draft.case) and not is_taken(draft.case):
            keys.append(draft.case.key)
            candidates.append(_Candidate(draft, catches(draft.case, hooks, exercise.weights)))
            caught |= candidates[-1].catches
        if len(candidates) >= enough and not uncaught(hooks, caught):
            break
    return candidates


def _unguessable(
    drafter: Drafter, chance: random.Random, is_taken: Callable[[Case], bool]
) -> list[Draft]:
    """These cases work only together, so all are drawn again if one is taken."""
    while fields := list(drafter.hooks.draw_unguessable(chance)):
        drafts = drafter.with_mistakes(drafter.make(fields))
        if not any(is_taken(draft.case) for draft in drafts):
            return drafts
    return []


def _choose(hooks: AuthoringHooks, candidates: list[_Candidate], runs: int) -> list[_Candidate]:
    """Takes what catches a new mistake, then what stops guessing, then from each group in turn."""
    chosen: list[_Candidate] = []
    times_caught: Counter[Catch] = Counter()
    runs_by_group: Counter[str] = Counter()

    def worth(candidate: _Candidate) -> tuple[float, ...]:
        new = {mistake for mistake, _ in candidate.catches} - {m for m, _ in times_caught}
        rarity = sum(4.0 ** -times_caught[catch] for catch in sorted(candidate.catches))
        group_runs = runs_by_group[candidate.draft.case.group]
        return len(new), candidate.stops_guessing, -group_runs, rarity

    def is_easy(candidate: _Candidate) -> bool:
        return hooks.rewards_giving_up(candidate.draft.case)

    while candidates and len(chosen) < runs:
        best = max(candidates, key=worth)
        candidates.remove(best)
        chosen.append(best)
        times_caught.update(best.catches)
        runs_by_group[best.draft.case.group] += 1
        if sum(map(is_easy, chosen)) >= runs // _RUNS_FOR_EACH_EASY_FAILURE:
            candidates = [candidate for candidate in candidates if not is_easy(candidate)]
    return chosen
