"""Learns a program's way of counting states, and holds each of its searches to that."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from grader.api import Finding, Verdict, counted
from grader.assignments.eight_puzzle.judging.boards import REACHABLE
from grader.assignments.eight_puzzle.judging.parts import PASSED, Check, wrong
from grader.assignments.eight_puzzle.judging.puzzle import (
    UNUSUAL,
    USUAL,
    Convention,
    Mistake,
    Puzzle,
)


@dataclass(frozen=True)
class Search:
    """What one report says of its search."""

    heuristic: str
    puzzle: Puzzle
    count: int | None
    moves: int | None
    """The length of its path, if that is legal and reaches the goal."""
    cost: int | None = None
    """The cost that it states."""
    has_path: bool = False
    """Whether it prints a path, legal or not."""

    @property
    def is_evidence(self) -> bool:
        """Whether its count shows how the program counts.

        That of a search that gave up, or went to another goal, does not.
        """
        optimum = self.puzzle.cost
        if self.count is None or optimum is None or self.heuristic not in self.puzzle.counts:
            return False
        # Many programs give the number of states on the path as its cost.
        return self.moves is not None or self.cost in (optimum, optimum + 1)

    @property
    def is_too_long(self) -> bool:
        return self.moves is not None and self.moves != self.puzzle.cost

    @property
    def has_wrong_path(self) -> bool:
        return self.is_too_long or (self.has_path and self.moves is None)

    def fits(self, convention: Convention) -> bool:
        """Whether a right A* can give its count."""
        return self.count in self.puzzle.counts[self.heuristic].right[convention]

    def fits_other(self, heuristic: str, convention: Convention) -> bool:
        """Whether it could be a right search with this heuristic in place of its own."""
        if heuristic == self.heuristic or self.is_too_long:
            return False
        return self.count in self.puzzle.counts[heuristic].right[convention]

    def fits_mistake(self, mistake: Mistake, convention: Convention) -> bool:
        """Whether an A* with this mistake can give both its count and its path's length."""
        by_moves = self.puzzle.counts[self.heuristic].mistaken.get(mistake, {})
        for moves, ranges in by_moves.items():
            if self.moves in (None, moves) and self.count in ranges[convention]:
                return True
        return False


_CONVENTIONS = {
    Convention.GOAL_TEST_ON_GENERATION: "a search that tests for the goal as it generates a state",
    Convention.GENERATED: "the states generated, and not only those expanded",
    Convention.STALE_POPS: "the states taken from the open list, with the repeats",
    Convention.PUSHES: "the states put on the open list, with the repeats",
    Convention.ALL_POPS: "the states taken from an open list that closed states are put on too",
    Convention.SUCCESSORS: "every child generated, even if it is closed",
    Convention.PARITY_TEST: "a parity test, which needs no search",
}
_ALL_ARRANGEMENTS = 2 * REACHABLE


def check_count(search: Search, conventions: Sequence[Convention]) -> Check:
    """Checks a count on a solvable puzzle, for a program that has one of these conventions."""
    assert search.count is not None
    assert search.puzzle.cost is not None
    states = counted(search.count, "state")
    if search.heuristic == "h4":
        moves = search.moves or search.puzzle.cost
        # A program may count neither the start nor the goal.
        if search.count >= moves - 1:
            return PASSED
        message = f"It can't find a path of {moves:,} moves by exploring {states}."
        return wrong("impossible-count", message)
    for convention in conventions:
        if search.fits(convention):
            return _right_count(search.count, convention)
    message = (
        f"A* with {search.heuristic} can't explore {states} here. However it breaks ties, "
        f"this program's count should be {right_counts(search, conventions)}."
    )
    return wrong("impossible-count", message)


def check_unsolvable(search: Search, *, may_omit_start: bool) -> Check:
    """`may_omit_start` says that the program's other counts agree with an uncounted start."""
    count = search.count
    assert count is not None
    convention = search.puzzle.counts["h1"].convention_of(count)
    if search.heuristic == "h4" and count > REACHABLE:
        # An overestimate can reopen closed states any number of times.
        convention = Convention.STALE_POPS
    if convention and count != _ALL_ARRANGEMENTS:
        return _right_count(count, convention)
    message = f"It explored {counted(count, 'state')}, but {REACHABLE:,} can be reached."
    if count != REACHABLE - 1:
        return wrong("impossible-count", message)
    if may_omit_start:
        return PASSED
    message += " A person must decide whether it only left the start uncounted."
    return Check(Verdict.REVIEW, Finding("unclear-count", message))


def right_counts(search: Search, conventions: Sequence[Convention]) -> str:
    """The counts that these conventions allow, as in "5 to 7, or 9 to 14"."""
    right = search.puzzle.counts[search.heuristic].right
    merged: list[range] = []
    for span in sorted((right[each] for each in conventions), key=lambda span: span.start):
        if merged and span.start <= merged[-1].stop:
            merged[-1] = range(merged[-1].start, max(merged[-1].stop, span.stop))
        else:
            merged.append(span)
    return ", or ".join(f"{span[0]:,} to {span[-1]:,}" for span in merged)


def _right_count(count: int, convention: Convention) -> Check:
    if convention is Convention.EXPANDED:
        return PASSED
    message = f"The count, {count:,}, is right for {_CONVENTIONS[convention]}."
    return Check(Verdict.PASS, Finding(convention, message))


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
