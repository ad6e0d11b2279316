"""Finds the fewest known mistakes that explain a program's failed runs, and says which are certain.

A mistake is certain once it has foretold runs that it was not guessed from.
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
_MIN_FORETOLD = 2
# A mistake outweighs a run that casts doubt on it if it fits this many others exactly.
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
    """Runs of a later round were chosen after those of the earlier ones had been seen."""

    @property
    def has_failed(self) -> bool:
        return self.judgement.has_failed and not self.case.only_tests

    @property
    def broke_down(self) -> bool:
        """Whether it gave no answer to compare. Many different mistakes look like that."""
        is_wrong = self.judgement.verdict is Verdict.WRONG
        return self.has_failed and not (is_wrong and self.judgement.complete)


@dataclass
class Suspect:
    """A known mistake that fits some of the runs. A run is identified by its index."""

    mistake: Mistake
    fits: dict[int, float] = field(default_factory=dict)
    """For the runs in the groups where it is not ruled out."""
    ruled_out_for: set[str] = field(default_factory=set)
    foretold: int = 0
    """How many runs it fits exactly, in rounds after the one in which it first fitted any."""

    @property
    def still_to_foretell(self) -> int:
        """More is asked of a mistake that the program does not make in another group."""
        return max(0, _MIN_FORETOLD + bool(self.ruled_out_for) - self.foretold)

    @property
    def exact(self) -> set[int]:
        return {index for index, fit in self.fits.items() if fit == EXACT}


@dataclass(frozen=True)
class Explanation:
    suspect: Suspect
    runs: frozenset[int]
    """Those that it is named for."""
    rivals: tuple[Mistake, ...]
    """Mistakes with other codes that fit the same runs as well as it does."""
    doubts: int = 0
    """How many failed runs suggest that it only resembles some unknown bug."""

    @property
    def is_confirmed(self) -> bool:
        return not self.suspect.still_to_foretell and not self.rivals

    @property
    def is_certain(self) -> bool:
        return self.is_confirmed and self.doubts * _EXACT_RUNS_PER_DOUBT <= len(self.suspect.exact)


def explain(evidence: Sequence[Evidence]) -> list[Explanation]:
    """Takes the mistake that explains most, then the best for the remaining runs, and so on."""
    suspects = _suspects(evidence)
    remaining = {index for index, run in enumerate(evidence) if run.has_failed}
    explanations = []
    while remaining and suspects:
        best = max(suspects, key=lambda suspect: _merit(suspect, remaining))
        suspects.remove(best)
        runs = frozenset(remaining.intersection(best.fits))
        if _is_more_than_chance(best, runs):
            explanations.append(Explanation(best, runs, _rivals(best, runs, suspects)))
            remaining -= runs
        suspects = [suspect for suspect in suspects if not remaining.isdisjoint(suspect.fits)]
    unexplained = [evidence[index] for index in remaining]
    checked = [_held_against(found, unexplained, evidence) for found in explanations]
    checked = [found for found in checked if found.runs]
    return [replace(found, doubts=_doubts(found, checked, evidence)) for found in checked]


def _suspects(evidence: Sequence[Evidence]) -> list[Suspect]:
    fitted: dict[Mistake, dict[int, float]] = defaultdict(dict)
    ruled_out: dict[Mistake, set[str]] = defaultdict(set)
    for index, run in enumerate(evidence):
        for mistake, fit in run.fits.items():
            if fit == REFUTED:
                ruled_out[mistake].add(run.case.group)
            else:
                fitted[mistake][index] = fit

    suspects = []
    for mistake in sorted(fitted, key=lambda mistake: mistake.form):
        suspect = Suspect(mistake, ruled_out_for=ruled_out[mistake])
        fits = fitted[mistake]
        has_exact = {evidence[index].case.group for index, fit in fits.items() if fit == EXACT}
        for index, fit in fits.items():
            group = evidence[index].case.group
            # If the program has the rule right in another group, a partial fit alone is too little.
            is_plausible = group in has_exact or not suspect.ruled_out_for
            if is_plausible and group not in suspect.ruled_out_for:
                suspect.fits[index] = fit
        first_round = min(evidence[index].round for index in fits)
        suspect.foretold = sum(evidence[index].round > first_round for index in suspect.exact)
        if suspect.fits:
            suspects.append(suspect)
    return suspects


def _merit(suspect: Suspect, runs: set[int]) -> tuple[float, int]:
    fit = sum(fit for index, fit in suspect.fits.items() if index in runs)
    return round(fit, 6), -len(suspect.ruled_out_for)


def _is_more_than_chance(suspect: Suspect, runs: frozenset[int]) -> bool:
    fits = [suspect.fits[index] for index in runs]
    is_confirmed = not suspect.still_to_foretell
    return bool(fits) and (is_confirmed or EXACT in fits or sum(fits) >= _MIN_PARTIAL_FIT)


def _rivals(best: Suspect, runs: frozenset[int], others: list[Suspect]) -> tuple[Mistake, ...]:
    exact = best.exact or runs
    rivals = []
    for other in others:
        fits_as_well = all(other.fits.get(index, 0) >= best.fits[index] for index in exact)
        is_as_likely = len(other.ruled_out_for) <= len(best.ruled_out_for)
        if other.mistake.code != best.mistake.code and fits_as_well and is_as_likely:
            rivals.append(other.mistake)
    return tuple(rivals)


def _held_against(
    found: Explanation, unexplained: list[Evidence], evidence: Sequence[Evidence]
) -> Explanation:
    """Takes its name back from runs that look like it only by chance, given what is left over."""
    runs, mistake = found.runs, found.suspect.mistake
    prints_nothing = all(evidence[index].broke_down for index in runs)
    alike = [run for run in unexplained if run.broke_down == prints_nothing]
    if prints_nothing:
        answering = {
            run.case.group for run in evidence if not (run.broke_down or run.case.only_tests)
        }
        broken = {run.case.group for run in alike}
        # In a group that never answers, the mistake has to account for every run.
        broken.update(
            run.case.group
            for run in evidence
            if run.case.group not in answering and run.has_failed and mistake not in run.predicted
        )
        # A line that also crashes outside the pattern has some other fault.
        lines = {
            run.judgement.cause.detail for run in alike if run.judgement.verdict is Verdict.CRASH
        }
        runs = frozenset(
            index
            for index in runs
            if evidence[index].case.group not in broken
            and evidence[index].judgement.cause.detail not in lines - {()}
        )
    groups = {evidence[index].case.group for index in runs}
    misses = sum(run.case.group in groups and mistake in run.predicted for run in alike)
    is_chance = misses > _MAX_MISSES_PER_RUN * len(runs)
    return replace(found, runs=frozenset() if is_chance else runs)


def _doubts(found: Explanation, every: list[Explanation], evidence: Sequence[Evidence]) -> int:
    """Counts the failed runs beside its own that no confirmed mistake explains.

    An unknown bug can look like one known mistake here, and like another there. So if several
    share a group, none of them settles a run.
    """
    groups = {evidence[index].case.group for index in found.runs}
    beside = [e for e in every if any(evidence[index].case.group in groups for index in e.runs)]
    if len(beside) > _MAX_MISTAKES_IN_A_GROUP:
        beside = []
    elif found.suspect.ruled_out_for:
        # The bug behind other groups' failures may be behind this group's too.
        groups, beside = {run.case.group for run in evidence}, every
    is_silent = all(evidence[index].broke_down for index in found.runs)
    settled = found.runs.union(*(other.runs for other in beside if other.is_confirmed))
    return sum(
        run.has_failed and run.case.group in groups and run.broke_down == is_silent
        for index, run in enumerate(evidence)
        if index not in settled
    )
