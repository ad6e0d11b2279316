"""Finds the lines that make a field doubtful, so that a person must look at it.

A field that seems absent may be there in unknown words. So the lines that the reader did not use
are compared with the right value. A match earns nothing, but sends the report to review.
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


def unused_lines_with(
    report: Report, is_right: Callable[[object], bool], except_field: Field | None = None
) -> list[str]:
    """The unused lines that hold a number or an unlabelled board that would be right."""
    lines = []
    for fact in report.unused:
        if fact.field is not except_field and any(map(is_right, _values(fact))):
            lines.append(fact.line or "a board with no label")
    return lines


def unread_remarks(report: Report) -> list[str]:
    """The unrecognised lines that hold no number."""
    lines = []
    for fact in report.unused:
        if fact.field is Field.UNREAD and not re.search(r"\d", fact.line):
            lines.append(fact.line)
    return lines


def unread_path(report: Report) -> list[str]:
    """The path's label, if something other than "None" follows it."""
    label = report.stated.get(Field.PATH)
    if not label or _NO_PATH.fullmatch(label.line.partition(":")[2]):
        return []
    return [label.line]


def doubtful_success(report: Report) -> list[str]:
    """The outcome's line, if it was read as success only because it has no "not".

    Use it for an unsolvable puzzle.
    """
    outcome, route = report.stated.get(Field.OUTCOME), report.get(Field.PATH)
    if not outcome or not outcome.value or _PLAIN_SUCCESS.fullmatch(outcome.line):
        return []
    has_steps = route and (route.moves or len(route.boards) > 1)
    return [] if has_steps and report.stated[Field.PATH].is_plain else [outcome.line]


def doubtful_failure(report: Report) -> list[str]:
    """The outcome's line, if it was read as failure but its "not" may be about something else.

    Use it for a report whose path reaches the goal.
    """
    outcome = report.stated.get(Field.OUTCOME)
    if not outcome or outcome.value or _PLAIN_FAILURE.fullmatch(outcome.line):
        return []
    return [outcome.line]


def dash_or_minus(report: Report, field: Field) -> list[str]:
    """The field's line, if a minus sign in it may be a dash, as in "States explored -28"."""
    fact = report.stated.get(field)
    if fact and type(fact.value) is int and fact.value < 0 and not re.search("[:=]", fact.line):
        return [fact.line]
    return []


def conflicting_costs(report: Report) -> list[str]:
    """The lines of costs that disagree, unless one of them says that there is none."""
    costs = [fact for fact in report.unused if fact.field is Field.COST and fact.is_plain]
    denied = any(cost.value is None or stands_for_none(cost.value) for cost in costs)
    return [] if denied else [cost.line for cost in costs]


def _values(fact: Fact) -> tuple[object, ...]:
    if isinstance(fact.value, Route):
        return fact.value.boards[:2]
    is_a_time = fact.field is Field.TIME and fact.is_plain
    return (fact.value,) if type(fact.value) is int and not is_a_time else ()
