"""Learns a program's way of counting states, and holds each of its searches to that."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from grader.api import Finding, Verdict
from grader.assignments.eight_puzzle.judging.count_check import (
    check_count,
    check_unsolvable,
    right_counts,
)
from grader.assignments.eight_puzzle.judging.counts import UNUSUAL, USUAL, Convention, Mistake
from grader.assignments.eight_puzzle.judging.parts import Check, wrong
from grader.assignments.eight_puzzle.judging.searches import Search

SEVERAL = 2
"""Wrong counts on this many boards show a fault in the search, and not a lone outlier."""

_BOUNDED = ("h1", "h2", "h3")
_MAX_QUOTED = 3

_ADVICE = {
    Mistake.BLANK_COUNTED: (
        "The heuristic counts the blank, which is not a tile. That can overestimate."
    ),
    Mistake.CLOSED_ON_GENERATION: (
        "A state is closed as soon as it is generated, so a shorter path to it is lost. "
        "Close it when it leaves the open list."
    ),
    Mistake.ONE_HEURISTIC_FOR_ALL: (
        "The count fits another heuristic. Use the one that is asked for."
    ),
}


@dataclass(frozen=True)
class Counting:
    conventions: Sequence[Convention]
    """Those that fit the program best. Its runs can seldom tell them all apart."""
    runners_up: Sequence[Convention]
    """Those that fit as well if the program has a known mistake. A count may follow them too."""
    evidence: Sequence[Search]
    """From public cases and practice boards only, so a message may quote it."""

    def check(self, search: Search) -> Check:
        """The verdict on the count, which the search must have."""
        if search.puzzle.cost is None:
            return check_unsolvable(search, may_omit_start=self._may_omit_start)
        if verdict := self._verdicts.get(search.heuristic):
            return verdict
        return check_count(search, [*self.conventions, *self.runners_up])

    def mistake(self, search: Search) -> Finding | None:
        """The mistake in the search that explains a wrong count or a longer path."""
        if search.puzzle.cost is None or search.heuristic not in _BOUNDED:
            return None
        searches = self._searches_with(search.heuristic)
        mistakes = self._mistakes_behind(searches) if self._is_established(searches) else []
        if not mistakes and search.is_evidence:
            searches = [*searches, search]
            mistakes = self._mistakes_behind(searches)
        if not mistakes:
            return None
        is_sure = len(mistakes) == 1 and self._is_established(searches)
        advice = _ADVICE[mistakes[0]]
        return Finding(mistakes[0], advice, advice=advice, tentative=not is_sure)

    @cached_property
    def _verdicts(self) -> dict[str, Check]:
        """One verdict for all the counts of each heuristic that is off on several boards."""
        verdicts = {}
        for heuristic in _BOUNDED:
            searches = self._searches_with(heuristic)
            if not self._is_broken(searches):
                continue
            quoted = self._quote(searches)
            message = f"On several boards, A* with {heuristic} can't give this program's counts"
            wrong_paths = _boards(search for search in searches if search.has_wrong_path)
            if wrong_paths >= SEVERAL or self._mistakes_behind(searches):
                message += ", so none of them earns marks."
                verdicts[heuristic] = wrong("impossible-count", message, *quoted)
            else:
                message += ". No known mistake explains them, so a person must look."
                finding = Finding("unclear-count", message, quoted)
                verdicts[heuristic] = Check(Verdict.REVIEW, finding)
        return verdicts

    def _searches_with(self, heuristic: str) -> list[Search]:
        return [search for search in self.evidence if search.heuristic == heuristic]

    def _is_broken(self, searches: Sequence[Search]) -> bool:
        """Whether each of the program's possible conventions fails on several boards."""
        return all(_boards(_misfits(searches, each)) >= SEVERAL for each in self.conventions)

    def _is_established(self, searches: Sequence[Search]) -> bool:
        """Whether several boards show a fault, by a count or by a path."""
        too_long = [search for search in searches if search.is_too_long]
        return all(
            _boards(too_long + _misfits(searches, convention)) >= SEVERAL
            for convention in self.conventions
        )

    def _mistakes_behind(self, searches: Sequence[Search]) -> list[Mistake]:
        """Those that explain every one of these searches, which share a heuristic."""
        found = set().union(*(_mistakes(searches, each) for each in self.conventions))
        if Mistake.ONE_HEURISTIC_FOR_ALL in found:
            return [Mistake.ONE_HEURISTIC_FOR_ALL]
        if self._has_a_faulty_counter and not any(search.is_too_long for search in searches):
            return []
        return [mistake for mistake in Mistake if mistake in found]

    @cached_property
    def _has_a_faulty_counter(self) -> bool:
        """Whether the counts are off by one with both h2 and h3, as if the start counted twice.

        With h2 that looks just like a counted blank.
        """
        informed = [search for search in self.evidence if search.heuristic != "h1"]
        for convention in self.conventions:
            misfits = _misfits(informed, convention)
            is_everywhere = {each.heuristic for each in misfits} == {e.heuristic for e in informed}
            if misfits and is_everywhere and not _misfits(_shifted(misfits, -1), convention):
                return True
        return False

    @cached_property
    def _may_omit_start(self) -> bool:
        """Whether the counts that are right would still be so with the start added."""
        for convention in self.conventions:
            right = [search for search in self.evidence if search.fits(convention)]
            # With a cost of 0 the start is the goal, and may be counted as that.
            right = [search for search in right if search.puzzle.cost]
            if right and not _misfits(_shifted(right, 1), convention):
                return True
        return False

    def _quote(self, searches: Sequence[Search]) -> tuple[str, ...]:
        """A few counts that are off, each beside the right ones."""
        closest = min(self.conventions, key=lambda each: len(_misfits(searches, each)))
        lines = []
        for search in _misfits(searches, closest)[-_MAX_QUOTED:]:
            lines.append(
                f"{search.puzzle.start} to {search.puzzle.goal}: yours {search.count:,}, "
                f"expected {right_counts(search, [closest])} ({closest})"
            )
        return tuple(lines)


class _Misfit(NamedTuple):
    """How badly a convention fits a program, with what matters most first."""

    breaks_h1: bool
    """A faulty heuristic can't show with h1, so that pins the convention."""
    unexplained: int
    """The boards on which it is off, and no known mistake explains that."""
    boards: int
    """All the boards on which it is off."""


def learn_counting(searches: Sequence[Search]) -> Counting:
    """From a program's searches on the public cases and the practice boards."""
    evidence = [search for search in searches if search.is_evidence]
    misfits = {convention: _misfit(evidence, convention) for convention in USUAL}
    needs_another = all(misfit.breaks_h1 for misfit in misfits.values())
    for convention in UNUSUAL:
        misfit = _misfit(evidence, convention)
        if needs_another or not misfit.boards:
            misfits[convention] = misfit
    least = min(misfits.values())
    best = [each for each in USUAL if misfits[each] == least]
    best = best or [each for each in UNUSUAL if misfits.get(each) == least]
    runners_up = []
    for convention in USUAL:
        if convention not in best and misfits[convention]._replace(boards=least.boards) == least:
            runners_up.append(convention)
    return Counting(best, runners_up, evidence)


def _misfit(evidence: Sequence[Search], convention: Convention) -> _Misfit:
    """No heuristic adds more than SEVERAL boards, so that a faulty one can't outvote the others."""
    boards, unexplained = {}, 0
    for heuristic in _BOUNDED:
        searches = [search for search in evidence if search.heuristic == heuristic]
        boards[heuristic] = min(SEVERAL, _boards(_misfits(searches, convention)))
        if not _mistakes(searches, convention):
            unexplained += boards[heuristic]
    return _Misfit(boards["h1"] == SEVERAL, unexplained, sum(boards.values()))


def _mistakes(searches: Sequence[Search], convention: Convention) -> set[Mistake]:
    """Those that explain every one of these searches."""
    found = set()
    for mistake in (Mistake.BLANK_COUNTED, Mistake.CLOSED_ON_GENERATION):
        # An unusual convention and a mistake together would explain almost anything.
        if convention in USUAL and all(each.fits_mistake(mistake, convention) for each in searches):
            found.add(mistake)
    for other in _BOUNDED:
        if all(search.fits_other(other, convention) for search in searches):
            found.add(Mistake.ONE_HEURISTIC_FOR_ALL)
    return found


def _misfits(searches: Iterable[Search], convention: Convention) -> list[Search]:
    return [search for search in searches if not search.fits(convention)]


def _boards(searches: Iterable[Search]) -> int:
    """The number of different puzzles that these are on."""
    return len({(search.puzzle.start, search.puzzle.goal) for search in searches})


def _shifted(searches: Iterable[Search], change: int) -> list[Search]:
    return [replace(search, count=(search.count or 0) + change) for search in searches]
