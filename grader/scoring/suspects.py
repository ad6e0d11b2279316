"""Finds the set of known mistakes that best accounts for one group of a program's runs.

Real programs make several mistakes at once, and often different ones in each group. So each group
has a `Study`, which fits a theory (a set of mistakes) to its runs. This file knows no assignment:
the `Diagnosis` says how well a theory fits a run. Start at `Study.refit`.
"""

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from itertools import islice

from grader.model.assignment import EXACT, MISSED, REFUTED, Diagnosis, Judged, Mistake, Theory
from grader.model.cases import Case, Judgement
from grader.model.findings import Verdict

_MAX_MISTAKES = 6
# A mistake must improve the total fit by more than this to earn its place in a theory.
_COST_OF_A_MISTAKE, _COST_OF_A_BROAD_MISTAKE = 0.2, 0.7
_THEORIES_FOLLOWED = 2
_NEGLIGIBLE = 1e-5
# Two cases are of about the same size if the smaller is at least this much of the larger.
_SIMILAR_SIZE = 0.5
# A mistake that fits no run exactly needs its partial fits to add up to this.
_MIN_PARTIAL_FIT = 0.9
# To be certain, a mistake must fit this many runs exactly for each run that it misses.
_EXACT_RUNS_PER_MISS = 5
# A mistake that gives no answer must explain this many runs for each similar one that it doesn't.
_RUNS_PER_SIMILAR_FAILURE = 2


def gave_no_answer(judgement: Judgement) -> bool:
    """Return True if a run failed without a whole answer, as many different mistakes do."""
    is_wrong = judgement.verdict is Verdict.WRONG
    return judgement.has_failed and not (is_wrong and judgement.complete)


def manner_of(judgement: Judgement) -> Hashable:
    """Return a value that is equal for runs that failed alike, such as by a crash at one line."""
    cause = judgement.cause
    line = cause.detail[:1] if judgement.verdict is Verdict.CRASH else ()
    return judgement.verdict, cause.code, line


def with_mistake(theory: Theory, mistake: Mistake) -> Theory:
    return tuple(sorted({*theory, mistake}, key=lambda member: member.form))


def without(theory: Theory, mistake: Mistake) -> Theory:
    return tuple(member for member in theory if member != mistake)


class Study:
    """One group's runs, and the theory that fits them best. A run is identified by its index."""

    def __init__(self, diagnosis: Diagnosis) -> None:
        self._diagnosis = diagnosis
        self._fits: dict[tuple[Theory, int], float] = {}
        self._shortest_first: list[int] = []
        self._sizes: list[int] = []
        self._needs_refitting = False
        self.runs: list[tuple[Case, Judgement]] = []
        self.theory: Theory = ()
        self.alternatives: dict[Mistake, list[Mistake]] = {}
        """For each mistake of the theory, the others that would fit as well in its place."""
        self.rivals: dict[Mistake, list[Mistake]] = {}
        """The alternatives that have other codes, and that the other groups make as likely."""
        self.isolated: set[Mistake] = set()
        """The mistakes that fit no other group, and that the program gets right in another."""
        self.predicted: Counter[str] = Counter()
        """For each code, how many failed runs the theory got exactly right before they were run."""

    def add(self, judged: Judged) -> None:
        """Add runs, and count those that the present theory predicted."""
        for case, judgement in judged:
            self.runs.append((case, judgement))
            index = len(self.runs) - 1
            self._sizes.append(self._diagnosis.size(case))
            if self.fit(index) != EXACT:
                self._needs_refitting = True
            elif judgement.has_failed:
                self.predicted.update({mistake.code for mistake in self.blamed_for(index)})
        # Short runs are quick to predict, and most theories fail on one of them.
        self._shortest_first = sorted(range(len(self.runs)), key=self._sizes.__getitem__)

    def refit(self) -> None:
        """Find the best theory for the runs so far, and the alternatives to each of its members."""
        before = self.theory
        if self._needs_refitting:
            self.theory, self._needs_refitting = self._best_theory(), False
        for mistake in self.theory:
            others = (
                self.alternatives[mistake]
                if self.theory == before
                else self._candidates_to_replace(mistake)
            )
            self.alternatives[mistake] = self._as_good_as(mistake, others)

    def fit(self, index: int, theory: Theory | None = None) -> float:
        """Return how well a theory fits one run. By default that is the present theory."""
        key = (self.theory if theory is None else theory), index
        if key not in self._fits:
            self._fits[key] = self._diagnosis.fit(key[0], *self.runs[index])
        return self._fits[key]

    def blamed_for(self, index: int) -> list[Mistake]:
        """Return the mistakes that a failed run shows, starting with the one that matters most."""
        fit = self.fit(index)
        if fit <= 0 or not self.runs[index][1].has_failed:
            return []
        fits_without = {m: self.fit(index, without(self.theory, m)) for m in self.theory}
        blamed = [mistake for mistake in self.theory if fits_without[mistake] < fit]
        # If two mistakes go wrong in the same way, the theory needs neither more than the other.
        blamed = blamed or [mistake for mistake in self.theory if self.fit(index, (mistake,)) > 0]
        # A mistake that shows only after another has led the search astray did not fail the case.
        shown = self._diagnosis.shown_by(self.runs[index][0])
        return sorted([m for m in blamed if m in shown] or blamed, key=fits_without.__getitem__)

    def runs_of(self, mistake: Mistake) -> list[int]:
        return [index for index in range(len(self.runs)) if mistake in self.blamed_for(index)]

    def exact_runs_of(self, mistake: Mistake) -> list[int]:
        return [index for index in self.runs_of(mistake) if self.fit(index) == EXACT]

    def unexplained(self) -> list[int]:
        """Return the failed runs that neither the theory nor their own cause accounts for."""
        unexplained = []
        for index, (_, judgement) in enumerate(self.runs):
            if judgement.has_failed and self.fit(index) <= 0:
                # The advice that comes with a passed limit is general, and explains nothing.
                is_plain = judgement.verdict is Verdict.WRONG and judgement.cause.advice
                unexplained += [] if is_plain else [index]
        return unexplained

    def unexplained_answers(self) -> list[int]:
        return [index for index in self.unexplained() if not gave_no_answer(self.runs[index][1])]

    def may_be_guessed(self, mistake: Mistake) -> bool:
        """Return False if the group also has an unknown bug, which makes a guess unreliable."""
        if self.gives_no_answer(mistake):
            manners = {manner_of(self.runs[index][1]) for index in self.runs_of(mistake)}
            return all(manner_of(self.runs[at][1]) not in manners for at in self.unexplained())
        return not self.unexplained_answers()

    def is_plausible(self, mistake: Mistake) -> bool:
        """Return False if a mistake of the theory probably fits its runs only by chance."""
        runs = self.runs_of(mistake)
        if sum(map(self.fit, runs)) < _MIN_PARTIAL_FIT or self._misses(mistake) > len(runs):
            return False
        # A broad mistake can fit a few short runs of any program.
        if mistake.is_broad and len(self.exact_runs_of(mistake)) * 2 < len(runs):
            return False
        if not self.gives_no_answer(mistake):
            return True
        # Any bug can crash or hang. So the program must not also do that where the mistake can't.
        alike = self._similar_failures(mistake)
        if any(self.runs[index][1].verdict is Verdict.CRASH for index in alike):
            return False
        return self.has_answered and len(alike) * _RUNS_PER_SIMILAR_FAILURE <= len(runs)

    def gives_no_answer(self, mistake: Mistake) -> bool:
        return all(gave_no_answer(self.runs[index][1]) for index in self.runs_of(mistake))

    def is_beyond_doubt(self, mistake: Mistake) -> bool:
        """Return True if a precise mistake has no rival, and its fits far outweigh its misses."""
        exact = 0 if mistake.is_broad else len(self.exact_runs_of(mistake))
        has_few_misses = self._misses(mistake) * _EXACT_RUNS_PER_MISS <= exact
        if self.gives_no_answer(mistake) and self._similar_failures(mistake):
            return False
        return bool(exact) and has_few_misses and not self.rivals.get(mistake)

    def size_to_answer(self, mistake: Mistake) -> int:
        """Return how large a case the program must answer, to rule out size as the cause.

        This matters if the mistake gives no answer, and shows only on cases that are much larger
        than any that the program has answered. Otherwise the result is 0.
        """
        if not self.gives_no_answer(mistake):
            return 0
        smallest = min((self._sizes[index] for index in self.runs_of(mistake)), default=0)
        for size, (_, judgement) in zip(self._sizes, self.runs, strict=True):
            if size >= smallest * _SIMILAR_SIZE and not gave_no_answer(judgement):
                return 0
        return math.ceil(smallest * _SIMILAR_SIZE)

    @property
    def has_answered(self) -> bool:
        return not all(gave_no_answer(judgement) for _, judgement in self.runs)

    def swap(self, mistake: Mistake, alternative: Mistake) -> None:
        """Put one of a mistake's alternatives in its place."""
        self.theory = with_mistake(without(self.theory, mistake), alternative)
        others = [mistake, *self.alternatives[mistake]]
        self.alternatives[alternative] = [other for other in others if other != alternative]

    def _best_theory(self) -> Theory:
        """Return the best theory. It uses a broad mistake only where no precise one fits."""
        kept = tuple(mistake for mistake in self.theory if not mistake.is_broad)
        precise = self._best_from([()], () if self._is_refuted(kept) else kept, may_be_broad=False)
        return self._best_from([precise], precise, may_be_broad=True)

    def _best_from(self, followed: list[Theory], best: Theory, *, may_be_broad: bool) -> Theory:
        """Grow the most promising theories one mistake at a time, and return the best of all."""
        for _ in range(_MAX_MISTAKES):
            if not self._missed_by(best) and followed != [()]:
                break
            sound, refuted = [], []
            for larger, theory in self._with_one_more_mistake(followed, may_be_broad).items():
                if self._is_refuted(larger):
                    refuted += [] if self._is_refuted(theory) else [larger]
                elif self._is_refuted(theory) or self._total_fit(larger) > self._total_fit(theory):
                    sound.append(larger)
            by_codes: dict[frozenset[str], Theory] = {}
            for theory in sorted(sound, key=self._score, reverse=True):
                by_codes.setdefault(frozenset(mistake.code for mistake in theory), theory)
            followed = list(by_codes.values())[:_THEORIES_FOLLOWED]
            best = max([best, *followed], key=self._score)
            # One mistake can hide another, so a refuted theory may be sound once it has grown.
            followed += sorted(refuted, key=self._fit_to_short_runs, reverse=True)[:1]
        return best

    def _with_one_more_mistake(
        self, theories: list[Theory], may_be_broad: bool
    ) -> dict[Theory, Theory]:
        """Return each theory with one more mistake that fits some run better, with its origin."""
        grown = {}
        for theory in theories:
            for mistake, index in self._suspects(theory, self._missed_by(theory)):
                larger = with_mistake(theory, mistake)
                if larger in grown or (mistake.is_broad and not may_be_broad):
                    continue
                if self.fit(index, larger) > max(0, self.fit(index, theory)):
                    grown[larger] = theory
        return grown

    def _candidates_to_replace(self, mistake: Mistake) -> list[Mistake]:
        """Return the suspects for the shortest run that a mistake of the theory explains."""
        runs = [index for index in self._shortest_first if mistake in self.blamed_for(index)]
        suspects = self._suspects(without(self.theory, mistake), runs[:1])
        return [other for other, _ in suspects if other.is_broad == mistake.is_broad]

    def _as_good_as(self, mistake: Mistake, others: list[Mistake]) -> list[Mistake]:
        """Return those of `others` that fit every run as well as a mistake of the theory does."""
        as_good = []
        for other in others:
            theory = with_mistake(without(self.theory, mistake), other)
            fits = ((self.fit(index, theory), self.fit(index)) for index in self._shortest_first)
            if other not in self.theory and all(own > fit - _NEGLIGIBLE for own, fit in fits):
                as_good.append(other)
        return as_good

    def _suspects(self, theory: Theory, indexes: list[int]) -> list[tuple[Mistake, int]]:
        """Return the mistakes that could help with these runs, each with the run to try it on."""
        found = self._diagnosis.suspects(theory, [self.runs[index] for index in indexes])
        ordered = sorted(set(found), key=lambda pair: (pair[0].form, pair[1]))
        return [(mistake, indexes[at]) for mistake, at in ordered if mistake not in theory]

    def _missed_by(self, theory: Theory) -> list[int]:
        failed = [index for index in self._shortest_first if self.runs[index][1].has_failed]
        return [index for index in failed if self.fit(index, theory) != EXACT]

    def _similar_failures(self, mistake: Mistake) -> list[int]:
        """Return the unexplained runs that failed like this mistake's, and are not much larger."""
        runs = self.runs_of(mistake)
        manners = {manner_of(self.runs[index][1]) for index in runs}
        largest = max((self._sizes[index] for index in runs), default=0)
        alike = [index for index in self.unexplained() if manner_of(self.runs[index][1]) in manners]
        return [index for index in alike if self._sizes[index] * _SIMILAR_SIZE <= largest]

    def _misses(self, mistake: Mistake) -> int:
        return sum(
            self.fit(index) == MISSED and mistake in self._diagnosis.shown_by(case)
            for index, (case, _) in enumerate(self.runs)
        )

    def _all_fits(self, theory: Theory) -> Iterator[float]:
        return (self.fit(index, theory) for index in self._shortest_first)

    def _fit_to_short_runs(self, theory: Theory) -> float:
        return sum(islice(self._all_fits(theory), len(self.runs) * 3 // 4))

    def _total_fit(self, theory: Theory) -> float:
        return round(sum(self._all_fits(theory)), 4)

    def _score(self, theory: Theory) -> float:
        costs = [_COST_OF_A_BROAD_MISTAKE if m.is_broad else _COST_OF_A_MISTAKE for m in theory]
        return round(self._total_fit(theory) - sum(costs), 4)

    def _is_refuted(self, theory: Theory) -> bool:
        return REFUTED in self._all_fits(theory)


def choose_among_equals(studies: Sequence[Study], diagnosis: Diagnosis) -> None:
    """Let the other groups decide between mistakes that fit one group equally well.

    The groups usually share code. So a mistake is likelier if it fits other groups too, and less
    likely if the program gets it right in another. Any that stay as likely become rivals.
    """
    groups_fitted: Counter[str] = Counter()
    groups_passed: Counter[Mistake] = Counter()
    for study in studies:
        codes: set[str] = set()
        passed: set[Mistake] = set()
        for mistake in study.theory:
            codes.update(other.code for other in (mistake, *study.alternatives[mistake]))
        for case, judgement in study.runs:
            if judgement.verdict.has_right_logic:
                passed.update(diagnosis.shown_by(case))
        groups_fitted.update(codes)
        groups_passed.update(passed)

    def likelihood(mistake: Mistake) -> tuple[int, int]:
        return -groups_passed[mistake], groups_fitted[mistake.code]

    for study in studies:
        study.isolated = set()
        for mistake in study.theory:
            equals = sorted([mistake, *study.alternatives[mistake]], key=lambda equal: equal.form)
            code = max(equals, key=likelihood).code
            best = max(likelihood(equal) for equal in equals)
            # A mistake's first form is its most general one.
            chosen = next(equal for equal in equals if equal.code == code)
            if chosen != mistake and chosen not in study.theory:
                study.swap(mistake, chosen)
                mistake = chosen
            if best[0] and groups_fitted[code] == 1:
                study.isolated.add(mistake)
            study.rivals[mistake] = [
                equal for equal in equals if equal.code != code and likelihood(equal) == best
            ]
