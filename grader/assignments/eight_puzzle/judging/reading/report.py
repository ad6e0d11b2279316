"""Settles on one value for each field of a report, or says that it can't."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from grader.assignments.eight_puzzle.judging.reading.facts import Fact, Field, Strength

_SHORTEST_SERIES = 3


@dataclass(frozen=True)
class Report:
    stated: dict[Field, Fact]
    unclear: dict[Field, list[str]]
    """The lines of each field that is there, but can be read in more than one way."""
    readings: dict[Field, list[Fact]]
    """The ways in which each of those can be read."""
    is_summed_up: bool
    """A later line gives the count again."""
    unused: list[Fact]
    """What no field was taken from, but for lines that recur."""
    traced: set[str]
    """The shapes of the lines that recur, unless one or two come with the result."""

    def get(self, field: Field) -> Any:
        return self.stated[field].value if field in self.stated else None


def settle(facts: list[Fact]) -> Report:
    outcome_at = _place_of_outcome(facts)
    # Unlabelled boards before the outcome are a trace, and so is what is mixed in with them.
    trace_ends = max(
        (at for at, f in enumerate(facts[:outcome_at]) if f.field is Field.PATH and not f.line),
        default=0,
    )
    stated, unclear, readings = {}, {}, {}
    used: set[int] = set()
    for field in {fact.field for fact in facts} - {Field.HEURISTIC, Field.TIME, Field.UNREAD}:
        in_trace, before, after = (
            [fact for fact in part if fact.field is field]
            for part in (facts[:trace_ends], facts[trace_ends:outcome_at], facts[outcome_at:])
        )
        if field is Field.PATH:
            is_traced = len(before) >= _SHORTEST_SERIES and any(f.is_plain for f in after)
            found = _paths(after if is_traced else in_trace + before + after)
        elif len(before) >= _SHORTEST_SERIES:
            found = _outside_trace(in_trace + before, after)
        else:
            found = _outside_trace(in_trace, before + after)
        # Of two lines that agree, one may be about another field.
        used.update(map(id, found if len({fact.line for fact in found}) == 1 else ()))
        is_sure = found[0].value is not None and found[0].strength > Strength.FAINT
        if is_sure and len({fact.value for fact in found}) == 1:
            stated[field] = found[-1]
        else:
            unclear[field] = list(dict.fromkeys(fact.line for fact in found))
            readings[field] = list({fact.value: fact for fact in found}.values())
    counts = {
        fact.shape for fact in facts[outcome_at:] if fact.field is Field.COUNT and fact.is_plain
    }
    times = Counter((fact.shape, fact.field, fact.strength) for fact in facts if fact.line)
    recurring = {shape for (shape, *_), number in times.items() if number > 1}
    unused = [fact for fact in facts if id(fact) not in used and fact.shape not in recurring]
    closing = Counter((fact.shape, fact.field) for fact in facts[outcome_at:])
    results = {shape for (shape, _), number in closing.items() if number < _SHORTEST_SERIES}
    return Report(stated, unclear, readings, len(counts) > 1, unused, recurring - results)


def _plainest(facts: list[Fact]) -> list[Fact]:
    strongest = max(fact.strength for fact in facts)
    return [fact for fact in facts if fact.strength is strongest]


def _place_of_outcome(facts: list[Fact]) -> int:
    """A message that comes again and again, such as "Goal not found", is part of a trace."""
    outcomes = {
        at: f.shape for at, f in enumerate(facts) if f.field is Field.OUTCOME and f.is_plain
    }
    repeats = Counter(outcomes.values())
    return next(
        (at for at, shape in outcomes.items() if repeats[shape] == 1), max(outcomes, default=0)
    )


def _outside_trace(early: list[Fact], late: list[Fact]) -> list[Fact]:
    """A line that comes again and again with other numbers is a running total."""
    facts = _plainest([fact for fact in late if fact.is_plain] or early + late)
    if facts[0].field in (Field.START, Field.GOAL):
        return facts
    repeats = Counter(fact.shape for fact in early + late)
    once = [fact for fact in facts if repeats[fact.shape] == 1]
    if once or len(facts) < _SHORTEST_SERIES:
        return once or facts
    values = [fact.value for fact in facts]
    is_running = facts[0].field is Field.COUNT and None not in values
    return facts[-1:] if is_running and values == sorted(values) else facts


def _paths(facts: list[Fact]) -> list[Fact]:
    """Boards say more than moves. Of unlabelled ones, the last are the path and not the trace."""
    if labelled := [fact for fact in facts if fact.is_plain]:
        drawn = [fact for fact in labelled if len(fact.value.boards) > 1] or labelled
        ends = {frozenset(fact.value.boards) or fact.value.moves for fact in drawn}
        return drawn[-1:] if len(ends) == 1 else drawn
    last_label = max((at for at, fact in enumerate(facts) if fact.line), default=0)
    after_label = facts[last_label:]
    drawn = [fact for fact in after_label if fact.value and fact.value.boards and not fact.line]
    filled = [fact for fact in facts if fact.value is None or any(fact.value)]
    return (drawn or filled or facts)[-1:]
