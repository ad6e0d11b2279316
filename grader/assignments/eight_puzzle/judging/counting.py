"""Learns how a program counts the states that it explores, and checks each count by that.

Correct programs count different things, such as states expanded or states generated. Each of those
is a *convention*. If every count could follow a different convention, almost any number would pass.
So `learn_counting` finds the conventions that fit the program's runs best, and the `Counting` that
it returns applies them to every case.

A *misfit* is a search whose count a correct A* can't give under some convention.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from grader.api import Finding, Verdict, counted
from grader.assignments.eight_puzzle.judging.boards import BOUNDED, REACHABLE
from grader.assignments.eight_puzzle.judging.parts import PASSED, Check, wrong
from grader.assignments.eight_puzzle.judging.puzzle import (
    UNUSUAL,
    USUAL,
    Convention,
    Mistake,
    Puzzle,
    describe_range,
)

# Wrong counts on this many boards show a fault in the search, and not just one odd result.
_SEVERAL = 2
_ALL_ARRANGEMENTS = 2 * REACHABLE
_MAX_QUOTED = 3

_DESCRIPTIONS = {
    Convention.GOAL_TEST_ON_GENERATION: "a search that tests for the goal as it generates a state",
    Convention.GENERATED: "the states generated, and not only those expanded",
    Convention.STALE_POPS: "the states taken from the open list, including repeats",
    Convention.PUSHES: "the states put on the open list, including repeats",
    Convention.ALL_POPS: "the states taken from the open list, if closed states are put on it too",
    Convention.SUCCESSORS: "every child generated, even if it is closed",
    Convention.PARITY_TEST: "a parity test, which needs no search",
}
_ADVICE = {
    Mistake.BLANK_COUNTED: (
        "The heuristic counts the blank as a tile, which can make it overestimate. "
        "Count only the eight tiles."
    ),
    Mistake.CLOSED_ON_GENERATION: (
        "A state is closed as soon as it is generated, so a shorter path to it is lost. "
        "Close it when it leaves the open list."
    ),
    Mistake.ONE_HEURISTIC_FOR_ALL: (
        "The number of states explored fits a different heuristic. Use the one that is asked for."
    ),
}


@dataclass(frozen=True)
class Search:
    """What one report says about its search."""

    heuristic: str
    puzzle: Puzzle
    count: int | None
    moves: int | None
    """The length of the printed path, if that is legal and reaches the goal."""
    cost: int | None = None
    """The cost that the report states."""
    has_path: bool = False
    """True if the report prints a path, legal or not."""

    @property
    def is_evidence(self) -> bool:
        """Return True if we can learn the program's way of counting from this search.

        We can't learn it from a search that gave up, or that went to a different goal.
        """
        optimum = self.puzzle.cost
        if self.count is None or optimum is None or self.heuristic not in self.puzzle.counts:
            return False
        # Many programs give the number of states on the path as its cost.
        return self.moves is not None or self.cost in (optimum, optimum + 1)

    @property
    def is_too_long(self) -> bool:
        """Return True if the path reaches the goal, but is not a shortest one."""
        return self.moves is not None and self.moves != self.puzzle.cost

    @property
    def has_wrong_path(self) -> bool:
        """Return True if a path is printed, and is too long, illegal or misses the goal."""
        return self.is_too_long or (self.has_path and self.moves is None)

    def fits(self, convention: Convention) -> bool:
        """Return True if a correct A* can give this count under the convention."""
        return self.count in self.puzzle.counts[self.heuristic].right[convention]

    def fits_other(self, heuristic: str, convention: Convention) -> bool:
        """Return True if this could be a correct search with that other heuristic."""
        if heuristic == self.heuristic or self.is_too_long:
            return False
        return self.count in self.puzzle.counts[heuristic].right[convention]

    def fits_mistake(self, mistake: Mistake, convention: Convention) -> bool:
        """Return True if an A* with this mistake can give both this count and path length."""
        by_moves = self.puzzle.counts[self.heuristic].mistaken.get(mistake, {})
        for moves, ranges in by_moves.items():
            if self.moves in (None, moves) and self.count in ranges[convention]:
                return True
        return False


class _Misfit(NamedTuple):
    """How badly a convention fits a program. Smaller is better, and earlier fields matter more."""

    breaks_h1: bool
    """True if it fails on several boards with h1, which is too simple a heuristic to get wrong."""
    unexplained: int
    """The number of boards on which it fails, with no known mistake to explain that."""
    boards: int
    """The number of boards on which it fails, for any reason."""


def learn_counting(searches: Sequence[Search]) -> "Counting":
    """Find the conventions that best fit a program's searches on public and practice boards."""
    evidence = [search for search in searches if search.is_evidence]
    misfits = {convention: _measure_misfit(evidence, convention) for convention in USUAL}
    # An unusual convention is considered only if it fits perfectly, or no usual one fits h1.
    needs_another = all(misfit.breaks_h1 for misfit in misfits.values())
    for convention in UNUSUAL:
        misfit = _measure_misfit(evidence, convention)
        if needs_another or not misfit.boards:
            misfits[convention] = misfit

    least = min(misfits.values())
    best = [convention for convention in USUAL if misfits[convention] == least]
    if not best:
        best = [convention for convention in UNUSUAL if misfits.get(convention) == least]

    runners_up = []
    for convention in USUAL:
        misfit = misfits[convention]
        is_as_good = misfit.breaks_h1 == least.breaks_h1 and misfit.unexplained == least.unexplained
        if is_as_good and convention not in best:
            runners_up.append(convention)
    return Counting(best, runners_up, evidence)


@dataclass(frozen=True)
class Counting:
    """One program's way of counting states."""

    conventions: Sequence[Convention]
    """The conventions that fit the program best. Its runs can seldom narrow them down to one."""
    runners_up: Sequence[Convention]
    """Conventions that fit as well if the program has a known mistake. They are accepted too."""
    evidence: Sequence[Search]
    """The searches that we learnt from. None is from a hidden case, so messages may quote them."""

    def check(self, search: Search) -> Check:
        """Return the verdict on the search's count, which must not be None."""
        if search.puzzle.cost is None:
            return _check_unsolvable(search, may_omit_start=self._may_omit_start)
        if verdict := self._verdicts_by_heuristic.get(search.heuristic):
            return verdict
        return _check_solvable(search, [*self.conventions, *self.runners_up])

    def mistake(self, search: Search) -> Finding | None:
        """Name the known mistake that explains this search's wrong count or long path, if any."""
        if search.puzzle.cost is None or search.heuristic not in BOUNDED:
            return None
        searches = self._searches_with(search.heuristic)
        mistakes = self._mistakes_behind(searches) if self._shows_a_fault(searches) else []
        if not mistakes and search.is_evidence:
            # The public runs alone name no mistake, but they may together with this search.
            searches = [*searches, search]
            mistakes = self._mistakes_behind(searches)
        if not mistakes:
            return None
        is_sure = len(mistakes) == 1 and self._shows_a_fault(searches)
        advice = _ADVICE[mistakes[0]]
        return Finding(mistakes[0], advice, advice=advice, tentative=not is_sure)

    @cached_property
    def _verdicts_by_heuristic(self) -> dict[str, Check]:
        """Return a verdict for each heuristic whose counts are wrong on several boards.

        That verdict applies to all of the heuristic's counts on solvable boards, even to one that
        happens to be in range.
        """
        verdicts = {}
        for heuristic in BOUNDED:
            searches = self._searches_with(heuristic)
            if not self._has_wrong_counts(searches):
                continue
            quoted = self._quote_misfits(searches)
            message = (
                f"On several boards, it reports a number of states explored that A* with "
                f"{heuristic} can't give."
            )
            wrong_paths = _count_puzzles(search for search in searches if search.has_wrong_path)
            if wrong_paths >= _SEVERAL or self._mistakes_behind(searches):
                message += f" So none of its counts with {heuristic} earns marks."
                verdicts[heuristic] = wrong("impossible-count", message, *quoted)
            else:
                message += " No known mistake explains those numbers."
                finding = Finding("unclear-count", message, quoted)
                verdicts[heuristic] = Check(Verdict.REVIEW, finding)
        return verdicts

    def _searches_with(self, heuristic: str) -> list[Search]:
        return [search for search in self.evidence if search.heuristic == heuristic]

    def _has_wrong_counts(self, searches: Sequence[Search]) -> bool:
        """Return True if each of the program's possible conventions fails on several boards."""
        for convention in self.conventions:
            if _count_puzzles(_misfits(searches, convention)) < _SEVERAL:
                return False
        return True

    def _shows_a_fault(self, searches: Sequence[Search]) -> bool:
        """Return True if several boards have a wrong count or a path that is too long."""
        too_long = [search for search in searches if search.is_too_long]
        return all(
            _count_puzzles(too_long + _misfits(searches, convention)) >= _SEVERAL
            for convention in self.conventions
        )

    def _mistakes_behind(self, searches: Sequence[Search]) -> list[Mistake]:
        """Return the mistakes that explain all these searches, which must share a heuristic."""
        found: set[Mistake] = set()
        for convention in self.conventions:
            found |= _fitting_mistakes(searches, convention)
        if Mistake.ONE_HEURISTIC_FOR_ALL in found:
            return [Mistake.ONE_HEURISTIC_FOR_ALL]
        if self._has_a_faulty_counter and not any(search.is_too_long for search in searches):
            return []
        return [mistake for mistake in Mistake if mistake in found]

    @cached_property
    def _has_a_faulty_counter(self) -> bool:
        """Return True if the counts are one too high with both h2 and h3.

        That happens if the start is counted twice. With h2 it looks just like a heuristic that
        counts the blank, so we must not name that mistake.
        """
        informed = [search for search in self.evidence if search.heuristic != "h1"]
        heuristics = {search.heuristic for search in informed}
        for convention in self.conventions:
            misfits = _misfits(informed, convention)
            is_everywhere = {search.heuristic for search in misfits} == heuristics
            if misfits and is_everywhere and not _misfits(_shifted(misfits, -1), convention):
                return True
        return False

    @cached_property
    def _may_omit_start(self) -> bool:
        """Return True if the program may leave the start out of its counts.

        That is possible if its right counts would still be right with one added.
        """
        for convention in self.conventions:
            right = [search for search in self.evidence if search.fits(convention)]
            # With a cost of 0 the start is the goal, and may be counted as that.
            right = [search for search in right if search.puzzle.cost]
            if right and not _misfits(_shifted(right, 1), convention):
                return True
        return False

    def _quote_misfits(self, searches: Sequence[Search]) -> tuple[str, ...]:
        """Return lines that show a few wrong counts, each beside the range that we expected."""
        closest = min(self.conventions, key=lambda each: len(_misfits(searches, each)))
        lines = []
        for search in _misfits(searches, closest)[-_MAX_QUOTED:]:
            lines.append(
                f"{search.puzzle.start} to {search.puzzle.goal}: printed {search.count:,}, "
                f"expected {_describe_right_counts(search, [closest])} ({closest})"
            )
        return tuple(lines)


# Checking one count


def _check_solvable(search: Search, conventions: Sequence[Convention]) -> Check:
    """Check a count on a solvable puzzle, for a program that has one of these conventions."""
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
            return _pass_count(search.count, convention)
    message = (
        f"A* with {search.heuristic} can't explore {states} here. Whichever way it breaks ties, "
        f"the count should be {_describe_right_counts(search, conventions)}."
    )
    return wrong("impossible-count", message)


def _check_unsolvable(search: Search, *, may_omit_start: bool) -> Check:
    """Check a count on an unsolvable puzzle, where a search explores every reachable board.

    `may_omit_start` says that the program's other counts agree with an uncounted start.
    """
    count = search.count
    assert count is not None
    convention = search.puzzle.counts["h1"].convention_of(count)
    if search.heuristic == "h4" and count > REACHABLE:
        # An overestimate can reopen closed states any number of times.
        convention = Convention.STALE_POPS
    if convention and count != _ALL_ARRANGEMENTS:
        return _pass_count(count, convention)
    message = (
        f"It explored {counted(count, 'state')}, but a search that fails explores all "
        f"{REACHABLE:,} that can be reached."
    )
    if count != REACHABLE - 1:
        return wrong("impossible-count", message)
    if may_omit_start:
        return PASSED
    message += " Perhaps it just does not count the start."
    return Check(Verdict.REVIEW, Finding("unclear-count", message))


def _pass_count(count: int, convention: Convention) -> Check:
    """Return a pass, with a note if the count is not simply of the states expanded."""
    if convention is Convention.EXPANDED:
        return PASSED
    message = f"The count, {count:,}, is right for {_DESCRIPTIONS[convention]}."
    return Check(Verdict.PASS, Finding(convention, message))


def _describe_right_counts(search: Search, conventions: Sequence[Convention]) -> str:
    """Describe the counts that these conventions allow, as in "5 to 7, or 9 to 14"."""
    right = search.puzzle.counts[search.heuristic].right
    merged: list[range] = []
    for span in sorted((right[each] for each in conventions), key=lambda span: span.start):
        if merged and span.start <= merged[-1].stop:
            merged[-1] = range(merged[-1].start, max(merged[-1].stop, span.stop))
        else:
            merged.append(span)
    return ", or ".join(map(describe_range, merged))


# Comparing searches with a convention


def _measure_misfit(evidence: Sequence[Search], convention: Convention) -> _Misfit:
    """Measure how badly a convention fits the program's searches.

    Each heuristic adds at most `_SEVERAL` boards, so that one faulty heuristic can't outvote the
    others.
    """
    boards, unexplained = {}, 0
    for heuristic in BOUNDED:
        searches = [search for search in evidence if search.heuristic == heuristic]
        boards[heuristic] = min(_SEVERAL, _count_puzzles(_misfits(searches, convention)))
        if not _fitting_mistakes(searches, convention):
            unexplained += boards[heuristic]
    return _Misfit(boards["h1"] == _SEVERAL, unexplained, sum(boards.values()))


def _fitting_mistakes(searches: Sequence[Search], convention: Convention) -> set[Mistake]:
    """Return the mistakes that explain every one of these searches under the convention."""
    found = set()
    for mistake in (Mistake.BLANK_COUNTED, Mistake.CLOSED_ON_GENERATION):
        # An unusual convention and a mistake together would explain almost anything.
        if convention in USUAL and all(each.fits_mistake(mistake, convention) for each in searches):
            found.add(mistake)
    for other in BOUNDED:
        if all(search.fits_other(other, convention) for search in searches):
            found.add(Mistake.ONE_HEURISTIC_FOR_ALL)
    return found


def _misfits(searches: Iterable[Search], convention: Convention) -> list[Search]:
    """Return the searches whose counts a correct A* can't give under the convention."""
    return [search for search in searches if not search.fits(convention)]


def _count_puzzles(searches: Iterable[Search]) -> int:
    """Return the number of different puzzles that these searches are on."""
    return len({(search.puzzle.start, search.puzzle.goal) for search in searches})


def _shifted(searches: Iterable[Search], change: int) -> list[Search]:
    """Return copies of the searches, with `change` added to each count."""
    return [replace(search, count=(search.count or 0) + change) for search in searches]
