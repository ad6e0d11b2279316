"""`grader generate`: makes new cases that catch the known mistakes.

It draws a pool of random candidates, leaving out any that repeat a case of the course or have
several right answers. It then picks from the pool, one at a time, the candidate that adds most.
"""

import itertools
import math
import random
from collections import Counter
from collections.abc import Collection, Hashable
from dataclasses import dataclass
from functools import cached_property

from grader.authoring.audit import Catch, answer_of, catches, uncaught
from grader.authoring.drafts import Draft, Drafter, as_yaml
from grader.marking.context import Context
from grader.model.assignment import Authoring
from grader.model.cases import Case, Weights
from grader.util.errors import SetupError
from grader.util.hashing import digest

# An "easy" case is one that a program passes by giving up. Allowing one for this many runs keeps a
# program that always gives up under 5%.
_RUNS_FOR_EACH_EASY_CASE = 21


@dataclass(frozen=True)
class Generated:
    """A file of cases, its number of runs, and the codes of the mistakes that it misses."""

    text: str
    runs: int
    uncaught: list[str]


@dataclass(frozen=True, eq=False)
class _Candidate:
    draft: Draft
    catches: set[Catch]
    stops_guessing: bool = False

    @cached_property
    def mistakes(self) -> set[int]:
        return {mistake for mistake, _ in self.catches}

    @cached_property
    def answer(self) -> tuple[str, str]:
        return answer_of(self.draft.case)


def generate(
    context: Context, name: str, seed: int, runs: int | None, *, hidden: bool
) -> Generated:
    """Generate a file of cases for one assignment. The same seed gives the same file.

    New cases never repeat a public, practice or calibration case. New public cases don't repeat a
    hidden one either.
    """
    drafter = Drafter(context, name)
    runs = runs or drafter.authoring.usual_runs
    exercise = context.with_keys(context.course, [name]).exercises[name]
    chance = random.Random(f"{name} {seed} {hidden}")
    practice = drafter.authoring.practice_inputs()
    if practice is None:
        practice = context.practice(name)
    unmarked = {case.puzzle for case in (*exercise.calibration, *practice)}
    groups = context.course.assignments[name].groups
    existing = [case for case in exercise.cases if not (hidden and case.hidden)]
    pool = _CandidatePool(drafter, exercise.weights, existing, unmarked)
    candidates = pool.fill(chance, runs, groups)
    chosen = _choose(drafter.authoring, candidates, runs)
    if not chosen:
        raise SetupError("The generator gives no case that is new. The course has them all.")
    drawn_groups = sorted({candidate.draft.case.group for candidate in chosen})
    order = [*groups, *drawn_groups]
    chosen.sort(key=lambda candidate: order.index(candidate.draft.case.group))

    cases = []
    for candidate in chosen:
        fields = candidate.draft.fields
        if hidden:
            cases.append({"name": f"h-{digest(fields)[:6]}", **fields, "hidden": True})
        else:
            cases.append({"name": f"p-{digest(fields)[:6]}", **fields})
    text = as_yaml(name, cases)
    # Only a hidden file records its seed. Students who saw the seed in a public file could
    # generate the hidden cases.
    if hidden:
        text = f"# From: grader generate --assignment {name} --seed {seed} --count {runs}\n{text}"
    caught = set().union(*(candidate.catches for candidate in chosen))
    return Generated(text, len(chosen), uncaught(drafter.authoring, caught))


class _CandidatePool:
    """The candidates to choose from. None repeats another, or a case that the course has."""

    def __init__(
        self, drafter: Drafter, weights: Weights, existing: list[Case], unmarked: set[Hashable]
    ) -> None:
        self._drafter, self._authoring, self._weights = drafter, drafter.authoring, weights
        self._unmarked = unmarked
        self._keys = [case.key for case in existing]
        self._identities = set(map(self._authoring.identity, existing))
        self._candidates: list[_Candidate] = []
        self._by_group: Counter[str] = Counter()
        self._uncaught = set(range(len(self._authoring.mistakes)))

    def fill(self, chance: random.Random, runs: int, groups: Collection[str]) -> list[_Candidate]:
        """Draw until each group has plenty, and some candidate catches every mistake."""
        authoring, drafter = self._authoring, self._drafter
        enough = math.ceil(authoring.candidates_per_run * runs)

        def is_short(group: str) -> bool:
            return self._by_group[group] * len(groups) < enough

        def is_full() -> bool:
            return len(self._candidates) >= enough and not any(map(is_short, groups))

        for draft in self._draw_unguessable(chance):
            self._add(draft, stops_guessing=True)
        rare = list(authoring.draw_rare(chance))
        batches = itertools.chain(
            [drafter.make(rare)] if rare else [],
            drafter.batches(chance, lambda group: is_short(group) or is_full()),
        )
        drafts = itertools.chain.from_iterable(map(self._with_mistakes, batches))
        for draft in itertools.islice(drafts, max(authoring.max_draws, 2 * enough)):
            if authoring.is_ambiguous(draft.case) or self._is_taken(draft.case):
                continue
            if not is_full() or catches(draft.case, authoring, self._weights, among=self._uncaught):
                self._add(draft)
            if is_full() and not self._uncaught:
                break
        return self._candidates

    def _draw_unguessable(self, chance: random.Random) -> list[Draft]:
        """Draw the cases that stop guessing.

        They work only together, so all are drawn again if the course already has one of them.
        """
        while fields := list(self._authoring.draw_unguessable(chance)):
            drafts = self._with_mistakes(self._drafter.make(fields))
            if not any(self._is_taken(draft.case) for draft in drafts):
                return drafts
        return []

    def _with_mistakes(self, drafts: list[Draft]) -> list[Draft]:
        # `losing_mistakes` does not need the mistakes' outputs, which are slow to work out.
        if self._authoring.has_losing_mistakes:
            return drafts
        return self._drafter.with_mistakes(drafts)

    def _is_taken(self, case: Case) -> bool:
        is_repeat = self._authoring.identity(case) in self._identities or case.key in self._keys
        return is_repeat or case.puzzle in self._unmarked

    def _add(self, draft: Draft, *, stops_guessing: bool = False) -> None:
        case = draft.case
        candidate = _Candidate(draft, catches(case, self._authoring, self._weights), stops_guessing)
        self._candidates.append(candidate)
        self._keys.append(case.key)
        self._identities.add(self._authoring.identity(case))
        self._by_group[case.group] += 1
        self._uncaught -= candidate.mistakes


def _choose(authoring: Authoring, candidates: list[_Candidate], runs: int) -> list[_Candidate]:
    """Pick `runs` candidates, one at a time.

    In order, it prefers one that catches a new mistake, stops guessing, has a new answer, or is in
    a group with few cases so far.
    """
    chosen: list[_Candidate] = []
    times_caught: Counter[Catch] = Counter()
    mistakes_caught: set[int] = set()
    answers: set[tuple[str, str]] = set()
    has_enough_easy = False
    runs_by_group: Counter[str] = Counter()

    def worth(candidate: _Candidate) -> tuple[float, ...]:
        new = candidate.mistakes - mistakes_caught
        is_spare = has_enough_easy and is_easy(candidate)
        return (
            bool(new),
            not is_spare,
            len(new),
            candidate.stops_guessing,
            candidate.answer not in answers,
            -runs_by_group[candidate.draft.case.group],
        )

    def rarity(candidate: _Candidate) -> float:
        # A catch is worth a quarter as much for each chosen case that already makes it.
        return math.fsum(4.0 ** -times_caught[catch] for catch in candidate.catches)

    def is_easy(candidate: _Candidate) -> bool:
        return authoring.rewards_giving_up(candidate.draft.case)

    while candidates and len(chosen) < runs:
        most = max(map(worth, candidates))
        best = max((candidate for candidate in candidates if worth(candidate) == most), key=rarity)
        candidates.remove(best)
        chosen.append(best)
        answers.add(best.answer)
        times_caught.update(best.catches)
        mistakes_caught.update(best.mistakes)
        runs_by_group[best.draft.case.group] += 1
        has_enough_easy = sum(map(is_easy, chosen)) >= runs // _RUNS_FOR_EACH_EASY_CASE
        if has_enough_easy:
            # Drop the other easy cases, except those that would catch a new mistake.
            candidates = [c for c in candidates if not is_easy(c) or c.mistakes - mistakes_caught]
    return chosen
