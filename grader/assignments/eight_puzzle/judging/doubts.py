"""Tells a field that is absent from one that is there in words that we don't know.

The reader knows no answers. Here, what it left unused is held against the right value: a match
earns nothing, but it does send the report to a person.
"""

import re
from collections.abc import Callable

from grader.assignments.eight_puzzle.judging.reading.facts import Fact, Field, Route
from grader.assignments.eight_puzzle.judging.reading.numbers import stands_for_none
from grader.assignments.eight_puzzle.judging.reading.report import Report

_PLAIN_SUCCESS = re.compile(
    r"(?i)\W*(?:\w+ ?[:=])?\W*(?:success\w*|solved|true|yes|pass\w*"
    r"|(?:goal(?: state)?|solution|path) (?:is )?(?:found|reached))\W*"
)
_PLAIN_FAILURE = re.compile(
    r"(?i)\W*(?:\w+ ?[:=])?\W*(?:fail\w*|unsolvable|false|no|no (?:solution|path)(?: found)?"
    r"|(?:goal(?: state)?|solution|path) (?:is )?not (?:found|reached))\W*"
)
_NO_PATH = re.compile(r"(?i)\W*(?:no.*|null|n/?a)?\W*")


def lines_giving(
    report: Report, is_right: Callable[[object], bool], but: Field | None = None
) -> list[str]:
    """Those with a number or an unlabelled board that would be right."""
    return [
        fact.line or "a board with no label"
        for fact in report.unused
        if fact.field is not but and any(map(is_right, _values(fact)))
    ]


def unread_remarks(report: Report) -> list[str]:
    return [
        f.line for f in report.unused if f.field is Field.UNREAD and not re.search(r"\d", f.line)
    ]


def unread_path(report: Report) -> list[str]:
    """The path's label, if something other than "None" follows it."""
    label = report.stated.get(Field.PATH)
    return [label.line] if label and not _NO_PATH.fullmatch(label.line.partition(":")[2]) else []


def doubtful_success(report: Report) -> list[str]:
    """A sentence is taken for success if we find no "not" in it, which may be our mistake."""
    outcome, route = report.stated.get(Field.OUTCOME), report.get(Field.PATH)
    if not outcome or not outcome.value or _PLAIN_SUCCESS.fullmatch(outcome.line):
        return []
    has_steps = route and (route.moves or len(route.boards) > 1)
    return [] if has_steps and report.stated[Field.PATH].is_plain else [outcome.line]


def doubtful_failure(report: Report) -> list[str]:
    """For a report whose path reaches the goal: the "not" may have been about something else."""
    outcome = report.stated.get(Field.OUTCOME)
    if not outcome or outcome.value or _PLAIN_FAILURE.fullmatch(outcome.line):
        return []
    return [outcome.line]


def dash_or_minus(report: Report, field: Field) -> list[str]:
    """As in "States explored -28"."""
    fact = report.stated.get(field)
    is_negative = fact and type(fact.value) is int and fact.value < 0
    return [fact.line] if fact and is_negative and not re.search("[:=]", fact.line) else []


def rival_costs(report: Report) -> list[str]:
    """The lines of costs that disagree, unless one of them says that there is none."""
    costs = [f for f in report.unused if f.field is Field.COST and f.is_plain]
    denied = any(cost.value is None or stands_for_none(cost.value) for cost in costs)
    return [] if denied else [cost.line for cost in costs]


def _values(fact: Fact) -> tuple[object, ...]:
    if isinstance(fact.value, Route):
        return fact.value.boards[:2]
    is_a_time = fact.field is Field.TIME and fact.is_plain
    return (fact.value,) if type(fact.value) is int and not is_a_time else ()
