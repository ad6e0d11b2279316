"""Divides an output's facts among the heuristics that it reports on."""

import bisect
import itertools
from collections.abc import Sequence

from grader.assignments.eight_puzzle.judging.boards import HEURISTICS
from grader.assignments.eight_puzzle.judging.reading.facts import RESULTS, Fact, Field, Strength

_ECHOES = (Field.START, Field.GOAL)


def by_heuristic(facts: list[Fact], usual_order: Sequence[str]) -> dict[str | None, list[Fact]]:
    """A lone report comes under its heuristic's name, or under None if it gives none."""
    headings = _headings(facts)
    names = [name for _, name in headings]
    if len(set(names)) < len(usual_order) and (anchors := _anchors(facts, len(usual_order))):
        starts = _section_starts(facts, anchors)
        names = _by_elimination(headings, starts, usual_order)
    elif len(set(names)) > 1:
        starts = _section_starts(facts, [at for at, _ in headings])
    else:
        return {next(iter(names), None): facts}
    sections: dict[str | None, list[Fact]] = {}
    for name, start, end in zip(names, starts, [*starts[1:], None], strict=True):
        sections.setdefault(name, []).extend(facts[start:end])
    for field in _ECHOES:
        echoes = [(at, fact) for at, fact in enumerate(facts) if fact.field is field]
        shared = [fact for at, fact in echoes if at < starts[0] or len(echoes) == 1]
        for section in sections.values():
            if not any(fact.field is field for fact in section):
                section[:0] = shared
    return sections


def _headings(facts: list[Fact]) -> list[tuple[int, str]]:
    """A name is a heading if results follow it, unless it is the last of a menu of all four."""
    named = [(at, fact) for at, fact in enumerate(facts) if fact.field is Field.HEURISTIC]
    numbered = [(at, fact) for at, fact in named if fact.is_plain]
    if len(by_number := {fact.value for _, fact in numbered}) > 1:
        named = [(at, fact) for at, fact in named if fact.is_plain or fact.value not in by_number]
    places = [at for at, _ in named]
    headings: list[tuple[int, str]] = []
    so_far: set[Field] = set()
    menu: set[str] = set()
    for (at, name), end in zip(named, [*places[1:], None], strict=False):
        results = RESULTS & {f.field for f in facts[at:end] if f.strength > Strength.FAINT}
        ends_a_menu = name.value not in menu and len(menu) == len(HEURISTICS) - 1
        menu = set() if results else {*menu, name.value}
        if ends_a_menu:
            so_far = set()
        # A name that comes before the last report has all its results is only a mention.
        elif so_far and results and results.isdisjoint(so_far):
            so_far |= results
        elif results or (end is None and (name.is_plain or not _names_lead(facts, headings))):
            headings.append((at, name.value))
            so_far = results
    return headings


def _names_lead(facts: list[Fact], headings: list[tuple[int, str]]) -> bool:
    """Whether the first name comes before its report. If not, the names follow their reports."""
    return bool(headings) and not any(f.field is Field.COUNT for f in facts[: headings[0][0]])


def _anchors(facts: list[Fact], reports: int) -> list[int]:
    """Reports without names are told apart by their outcomes, each with a count of its own."""
    outcomes, counts = (
        [at for at, fact in enumerate(facts) if fact.field is field and fact.is_plain]
        for field in (Field.OUTCOME, Field.COUNT)
    )
    if len(counts) != reports or len(outcomes) < len(counts):
        return []
    if len({facts[at].shape for at in counts}) > 1:
        return []
    return outcomes if len(outcomes) == len(counts) else counts


def _by_elimination(
    headings: list[tuple[int, str]], starts: list[int], usual_order: Sequence[str]
) -> list[str]:
    """Reports whose headings we can read keep those. The rest get the names left over."""
    own: dict[int, str] = {}
    for at, name in headings if len(headings) > 1 else ():
        if name not in own.values():
            own.setdefault(max(bisect.bisect(starts, at) - 1, 0), name)
    left = (name for name in usual_order if name not in own.values())
    return [own.get(index) or next(left) for index in range(len(starts))]


def _section_starts(facts: list[Fact], headings: list[int]) -> list[int]:
    """A heading need not come first. What the last report lacks after it, each has before it."""
    before_first = {fact.field for fact in facts[: headings[0]]}
    leading = before_first - {fact.field for fact in facts[headings[-1] :]}
    starts = []
    for previous, start in itertools.pairwise([-1, *headings]):
        for at in reversed(range(previous + 1, start)):
            if facts[at].field is not Field.UNREAD:
                if facts[at].field not in leading:
                    break
                start = at
        starts.append(start)
    return starts
