"""Finds the fewest known mistakes that explain a program's failed runs.

A mistake that fits some runs is a suspect. It could fit them by chance, so it is confirmed only
after it has also predicted the program's output on new cases. Start at `explain`.
"""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from grader.model.assignment import EXACT, REFUTED, Mistake
from grader.model.cases import Case, Judgement
from grader.model.findings import Verdict

# A mistake that fits no run exactly needs its partial fits to add up to this.
_MIN_PARTIAL_FIT = 0.9
_MIN_CONFIRMATIONS = 2
# To be certain, a mistake must fit this many runs exactly for each run that casts doubt on it.
_EXACT_RUNS_PER_DOUBT = 5
_MAX_MISTAKES_IN_A_GROUP = 2
_MAX_MISSES_PER_RUN = 1.5


class Evidence(NamedTuple):
    """One run, and what it says about each mistake."""

    case: Case
    judgement: Judgement
    fits: Mapping[Mistake, float]
    predicted: Collection[Mistake]
    """The mistakes that would fail this case. It is empty unless the program failed it too."""
    round: int = 0
    """The round of practice. A later round's cases were chosen after seeing earlier runs."""

    @property
    def has_failed(self) -> bool:
        """Return True if the program failed a case that follows the handout's rules."""
        return self.judgement.has_failed and not self.case.only_tests

    @property
    def gave_no_answer(self) -> bool:
        """Return True if it failed without a whole answer, as many different mistakes do."""
        is_wrong = self.judgement.verdict is Verdict.WRONG
        return self.has_failed and not (is_wrong and self.judgement.complete)


@dataclass
class Suspect:
    """A known mistake that fits some of the runs. A run is identified by its index."""

    mistake: Mistake
    fits: dict[int, float] = field(default_factory=dict)
    """How well it fits each run, leaving out the groups in which it is ruled out."""
    ruled_out_for: set[str] = field(default_factory=set)
    """The groups in which the program was right where this mistake would be wrong."""
    confirmations: int = 0
    """How many runs it predicted exactly, in rounds after the one that first suggested it."""

    @property
    def confirmations_needed(self) -> int:
        """Return how many more runs the mistake must predict before it is confirmed."""
        required = _MIN_CONFIRMATIONS
        if self.ruled_out_for:
            # The program gets this right in another group, so the mistake is less likely.
            required += 1
        return max(0, required - self.confirmations)

    @property
    def exact(self) -> set[int]:
        """Return the indexes of the runs that the mistake fits exactly."""
        return {index for index, fit in self.fits.items() if fit == EXACT}


@dataclass(frozen=True)
class Explanation:
    """A suspect that has been chosen as the cause of some failed runs."""

    suspect: Suspect
    runs: frozenset[int]
    """The indexes of the runs that it explains."""
    rivals: tuple[Mistake, ...]
    """Mistakes with other codes that fit the same runs as well as it does."""
    doubts: int = 0
    """How many failed runs suggest that it only resembles some unknown bug."""

    @property
    def is_confirmed(self) -> bool:
        """Return True if the mistake has predicted enough runs, and no other fits as well."""
        return not self.suspect.confirmations_needed and not self.rivals

    @property
    def is_certain(self) -> bool:
        """Return True if the mistake is confirmed, and its exact fits outweigh the doubts."""
        return self.is_confirmed and self.doubts * _EXACT_RUNS_PER_DOUBT <= len(self.suspect.exact)


def explain(evidence: Sequence[Evidence]) -> list[Explanation]:
    """Pick the mistake that explains the most, then the best for the remaining runs, and so on."""
    suspects = _find_suspects(evidence)
    remaining = {index for index, run in enumerate(evidence) if run.has_failed}
    explanations = []
    while remaining and suspects:
        best = max(suspects, key=lambda suspect: _rank(suspect, remaining))
        suspects.remove(best)
        runs = frozenset(remaining.intersection(best.fits))
        if _is_more_than_chance(best, runs):
            explanations.append(Explanation(best, runs, _find_rivals(best, runs, suspects)))
            remaining -= runs
        suspects = [suspect for suspect in suspects if not remaining.isdisjoint(suspect.fits)]
    unexplained = [evidence[index] for index in remaining]
    checked = [_drop_chance_matches(found, unexplained, evidence) for found in explanations]
    checked = [found for found in checked if found.runs]
    return [replace(found, doubts=_count_doubts(found, checked, evidence)) for found in checked]


def _find_suspects(evidence: Sequence[Evidence]) -> list[Suspect]:
    """Return a suspect for each mistake that fits a run in a group where it is not ruled out."""
    fits_by_mistake: dict[Mistake, dict[int, float]] = defaultdict(dict)
    ruled_out: dict[Mistake, set[str]] = defaultdict(set)
    for index, run in enumerate(evidence):
        for mistake, fit in run.fits.items():
            if fit == REFUTED:
                ruled_out[mistake].add(run.case.group)
            else:
                fits_by_mistake[mistake][index] = fit

    suspects = []
    for mistake in sorted(fits_by_mistake, key=lambda mistake: mistake.form):
        suspect = Suspect(mistake, ruled_out_for=ruled_out[mistake])
        fits = fits_by_mistake[mistake]
        has_exact = {evidence[index].case.group for index, fit in fits.items() if fit == EXACT}
        for index, fit in fits.items():
            group = evidence[index].case.group
            # If the program has the rule right in another group, a partial fit alone is too little.
            is_plausible = group in has_exact or not suspect.ruled_out_for
            if is_plausible and group not in suspect.ruled_out_for:
                suspect.fits[index] = fit
        first_round = min(evidence[index].round for index in fits)
        suspect.confirmations = sum(evidence[index].round > first_round for index in suspect.exact)
        if suspect.fits:
            suspects.append(suspect)
    return suspects


def _rank(suspect: Suspect, runs: set[int]) -> tuple[float, int]:
    """Score a suspect by its total fit to `runs`. Being ruled out in fewer groups breaks a tie."""
    fit = sum(fit for index, fit in suspect.fits.items() if index in runs)
    return round(fit, 6), -len(suspect.ruled_out_for)


def _is_more_than_chance(suspect: Suspect, runs: frozenset[int]) -> bool:
    fits = [suspect.fits[index] for index in runs]
    is_confirmed = not suspect.confirmations_needed
    return bool(fits) and (is_confirmed or EXACT in fits or sum(fits) >= _MIN_PARTIAL_FIT)


def _find_rivals(best: Suspect, runs: frozenset[int], others: list[Suspect]) -> tuple[Mistake, ...]:
    """Return the other mistakes that fit the runs as well as `best`, and are as likely."""
    exact = best.exact or runs
    rivals = []
    for other in others:
        fits_as_well = all(other.fits.get(index, 0) >= best.fits[index] for index in exact)
        is_as_likely = len(other.ruled_out_for) <= len(best.ruled_out_for)
        if other.mistake.code != best.mistake.code and fits_as_well and is_as_likely:
            rivals.append(other.mistake)
    return tuple(rivals)


def _drop_chance_matches(
    found: Explanation, unexplained: list[Evidence], evidence: Sequence[Evidence]
) -> Explanation:
    """Remove the runs that probably match the mistake only by chance.

    The failures that no mistake explains are the test. If this mistake should have shown in many
    of those and did not, it loses all its runs.
    """
    runs, mistake = found.runs, found.suspect.mistake
    gives_no_answer = all(evidence[index].gave_no_answer for index in runs)
    alike = [run for run in unexplained if run.gave_no_answer == gives_no_answer]
    if gives_no_answer:
        runs = _without_other_faults(found, alike, evidence)
    groups = {evidence[index].case.group for index in runs}
    misses = sum(run.case.group in groups and mistake in run.predicted for run in alike)
    is_chance = misses > _MAX_MISSES_PER_RUN * len(runs)
    return replace(found, runs=frozenset() if is_chance else runs)


def _without_other_faults(
    found: Explanation, unexplained: list[Evidence], evidence: Sequence[Evidence]
) -> frozenset[int]:
    """Return the runs of a mistake that gives no answer, less any that another fault may explain.

    `unexplained` holds the runs that also gave no answer, and that no mistake explains.
    """
    answering_groups = set()
    for run in evidence:
        if not run.gave_no_answer and not run.case.only_tests:
            answering_groups.add(run.case.group)

    faulty_groups = {run.case.group for run in unexplained}
    # In a group that never answers, the mistake has to account for every failed run.
    for run in evidence:
        never_answers = run.case.group not in answering_groups
        if never_answers and run.has_failed and found.suspect.mistake not in run.predicted:
            faulty_groups.add(run.case.group)

    # A line of source that also crashes in an unexplained run has some other fault.
    faulty_lines = set()
    for run in unexplained:
        if run.judgement.verdict is Verdict.CRASH and run.judgement.cause.detail:
            faulty_lines.add(run.judgement.cause.detail[:1])

    kept = []
    for index in found.runs:
        run = evidence[index]
        if (
            run.case.group not in faulty_groups
            and run.judgement.cause.detail[:1] not in faulty_lines
        ):
            kept.append(index)
    return frozenset(kept)


def _count_doubts(
    found: Explanation, explanations: list[Explanation], evidence: Sequence[Evidence]
) -> int:
    """Count the other failed runs in the mistake's groups that no confirmed mistake explains."""
    groups = {evidence[index].case.group for index in found.runs}
    neighbours = []
    for other in explanations:
        if any(evidence[index].case.group in groups for index in other.runs):
            neighbours.append(other)
    if len(neighbours) > _MAX_MISTAKES_IN_A_GROUP:
        # One unknown bug can look like a different known mistake in each run. So when many
        # mistakes share a group, none of them is trusted to explain a run.
        neighbours = []
    elif found.suspect.ruled_out_for:
        # The bug behind other groups' failures may be behind this group's too.
        groups = {run.case.group for run in evidence}
        neighbours = explanations

    explained = set(found.runs)
    for other in neighbours:
        if other.is_confirmed:
            explained.update(other.runs)
    gives_no_answer = all(evidence[index].gave_no_answer for index in found.runs)
    doubts = 0
    for index, run in enumerate(evidence):
        if index in explained or run.case.group not in groups:
            continue
        if run.has_failed and run.gave_no_answer == gives_no_answer:
            doubts += 1
    return doubts
