"""Divides an output's facts among the heuristics that it reports on."""

import itertools
from collections.abc import Sequence

from grader.assignments.eight_puzzle.reading.facts import Fact, Field

_RESULTS = {Field.OUTCOME, Field.COUNT, Field.COST}
_ECHOES = (Field.START, Field.GOAL)


def by_heuristic(facts: list[Fact], usual_order: Sequence[str]) -> dict[str | None, list[Fact]]:
    """A lone report comes under its heuristic's name, or under None if it gives none."""
    headings = _headings(facts)
    if len({name for _, name in headings}) < 2:
        lone = headings[0][1] if headings else None
        headings = _unnamed_headings(facts, usual_order)
        if not headings:
            return {lone: facts}
    starts = _section_starts(facts, [at for at, _ in headings])
    sections: dict[str | None, list[Fact]] = {}
    for (_, name), (start, end) in zip(
        headings, itertools.pairwise([*starts, len(facts)]), strict=True
    ):
        sections.setdefault(name, []).extend(facts[start:end])
    for field in _ECHOES:
        echoes = [(at, fact) for at, fact in enumerate(facts) if fact.field is field]
        shared = [fact for at, fact in echoes if at < starts[0] or len(echoes) == 1]
        for section in sections.values():
            if not any(fact.field is field for fact in section):
                section[:0] = shared
    return sections


def _headings(facts: list[Fact]) -> list[tuple[int, str]]:
    """Names that follow one another with no result between them are a menu, but for the last."""
    named = [(at, fact) for at, fact in enumerate(facts) if fact.field is Field.HEURISTIC]
    numbered = [(at, fact) for at, fact in named if not fact.weak]
    if len({fact.value for _, fact in numbered}) >= min(2, len({f.value for _, f in named})):
        named = numbered
    places = [at for at, _ in named]
    return [
        (at, fact.value)
        for (at, fact), end in zip(named, [*places[1:], None], strict=False)
        if end is None or any(later.field in _RESULTS for later in facts[at:end])
    ]


def _unnamed_headings(facts: list[Fact], usual_order: Sequence[str]) -> list[tuple[int, str]]:
    """Reports without names are told apart by their outcomes, each with a count of its own."""
    outcomes, counts = (
        [at for at, fact in enumerate(facts) if fact.field is field and not fact.weak]
        for field in (Field.OUTCOME, Field.COUNT)
    )
    if len(counts) != len(usual_order) or len(outcomes) < len(counts):
        return []
    if len({facts[at].shape for at in counts}) > 1:
        return []
    anchors = outcomes if len(outcomes) == len(counts) else counts
    return list(zip(anchors, usual_order, strict=True))


def _section_starts(facts: list[Fact], headings: list[int]) -> list[int]:
    """A heading need not come first. What the last report lacks after it, each has before it."""
    before_first = {fact.field for fact in facts[: headings[0]]}
    leading = before_first - {fact.field for fact in facts[headings[-1] :]} - {Field.HEURISTIC}
    starts = []
    for previous, start in itertools.pairwise([-1, *headings]):
        while start - 1 > previous and facts[start - 1].field in leading:
            start -= 1
        starts.append(start)
    return starts
