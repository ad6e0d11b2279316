"""Compares a program's two lines with one right answer, and describes what is wrong.

The path and the expansions earn their points separately. Right states in the wrong format still
earn them, but are marked as misformatted.
"""

import itertools
import operator
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from grader.api import UNEXPLAINED, Finding, Judgement, Verdict, Weights, counted, excerpt
from grader.assignments.three_digits.judging.output import FAILURE, Answer, Line, Reading, States

_STATES_BEFORE, _STATES_AFTER = 3, 2
_WIDTH = 70
_CONTEXT = 20
_TWO_LINES = f"Print the path or “{FAILURE}” on one line, and the expansions on the next."
_LINE_BREAKS = Finding(
    "line-breaks",
    "Print the path on the first line and the expansions on the second, with no other line breaks.",
)


class Evidence(NamedTuple):
    """Keeps what a wrong answer printed, for the diagnosis."""

    path: States = ()
    """The states of its path. This is empty if it printed none."""
    expanded: States | None = None
    """Its expansions, or None if it printed no list that can be compared."""
    unrelated_output: bytes | None = None
    """The whole output, if it is short and does not even mention the puzzle's start."""


def compare(answer: Answer, reading: Reading, weights: Weights) -> Judgement:
    """Judge an output that is not exactly a right answer."""
    lines = reading.answers
    if has_right_states(lines, answer):
        faults = _format_faults(lines, reading.strays) or (_LINE_BREAKS,)
        return Judgement(Verdict.FORMAT, Fraction(1), faults, misformatted=True)
    if len(lines) > 2:
        message = f"It printed {len(lines):,} lines that could be answers."
        return _no_points("several-answers", message, *quote(lines))
    if len(lines) == 2 and _are_swapped(answer, *lines):
        return _no_points("lines-swapped", "The two lines are swapped.")
    if not lines:
        printed = reading.strays + reading.mentions
        message = "It printed no path and no expansions." if printed else "It printed nothing."
        return replace(_no_points("no-answer", message, *quote(printed)), complete=False)
    return _compare_each_line(answer, reading, weights)


def has_right_states(lines: list[Line], answer: Answer) -> bool:
    """Return True if the lines hold the whole answer, even with missing or extra line breaks."""
    first, second = answer.path or (FAILURE,), answer.expanded
    given = [line.states or (FAILURE,) for line in lines]
    if len(given) == 2:
        return given == [first, second]
    return tuple(itertools.chain.from_iterable(given)) == first + second


def first_difference(expected: Sequence[str], actual: Sequence[str]) -> int:
    """Return the first index at which they differ, or else the length of the shorter."""
    # Fitting mistakes to a program spends much of its time here, and a loop takes twice as long.
    differences = itertools.compress(itertools.count(), map(operator.ne, expected, actual))
    return next(differences, min(len(expected), len(actual)))


def quote(lines: list[Line]) -> tuple[str, ...]:
    return tuple(f"yours     {excerpt(line.text, _WIDTH)}" for line in lines[:3])


def _compare_each_line(answer: Answer, reading: Reading, weights: Weights) -> Judgement:
    path, expansions = _path_and_expansions(answer, reading)
    path_states = path.states if path else ()
    expanded = expansions.states if expansions else ()
    earned = Fraction(0)
    findings, credited = [], []

    if expanded != answer.expanded:
        findings.append(_expansions_finding(answer, expansions))
    if path is None or path_states != (answer.path or ()):
        findings.append(_path_finding(answer, path))
    elif answer.path:
        # The failure line earns nothing here: a program that always gives up would get it right.
        earned += weights["path"]
        credited.append(path)
    if expanded == answer.expanded:
        earned += weights["expansions"]
        if expansions:
            credited.append(expansions)

    faults = _format_faults(credited, reading.strays) if earned else ()
    evidence = None
    if expansions and (path or expanded != answer.expanded):
        evidence = Evidence(path_states, expanded)
    return Judgement(
        Verdict.WRONG,
        earned / sum(weights.values()),
        (*findings, *faults),
        misformatted=bool(faults),
        complete=len(reading.answers) == 2,
        evidence=evidence,
    )


def _are_swapped(answer: Answer, first: Line, second: Line) -> bool:
    return not second.states or (first.states, second.states) == (answer.expanded, answer.path)


def _path_and_expansions(answer: Answer, reading: Reading) -> tuple[Line | None, Line | None]:
    """Decide which of the one or two answer lines is the path, and which the expansions."""
    if len(reading.answers) == 2:
        return reading.answers[0], reading.answers[1]
    (line,) = reading.answers
    fits_only_expansions = line.states == answer.expanded and line.states != answer.path
    if line.states and (reading.starts_blank or fits_only_expansions):
        return None, line
    return line, None


def _path_finding(answer: Answer, line: Line | None) -> Finding:
    if line is None:
        message = f"The first line is missing. It should be the path or “{FAILURE}”"
        return Finding("missing-path", message)
    if answer.path is None:
        return Finding("wrong-path", f"It prints a path, but the first line should be “{FAILURE}”")
    if not line.states:
        moves = counted(len(answer.path) - 1, "move")
        return Finding("wrong-path", f"It reports failure, but the search finds a path of {moves}.")
    return replace(_describe_difference("path state", answer.path, line.states), code="wrong-path")


def _expansions_finding(answer: Answer, line: Line | None) -> Finding:
    if line is None:
        message = "The second line is missing. Every search must list the states that it expanded."
        return Finding("missing-expansions", message, advice=message)
    return _describe_difference("expansion", answer.expanded, line.states)


def _no_points(code: str, message: str, *detail: str) -> Judgement:
    finding = Finding(code, f"{message} {_TWO_LINES}", detail, _TWO_LINES)
    return Judgement(Verdict.WRONG, Fraction(0), (finding,))


def _describe_difference(noun: str, expected: States, actual: States) -> Finding:
    """Return a finding that shows the first difference. `noun` names one item of the list."""
    index = first_difference(expected, actual)
    if index == len(actual):
        message = f"It stops after {counted(index, noun)}, but should have {len(expected):,}."
    elif index == len(expected):
        message = f"It goes on to {counted(len(actual), noun)}, but should stop at {index:,}."
    else:
        message = (
            f"{noun.capitalize()} {index + 1:,} of {len(expected):,} differs: "
            f"it should be {expected[index]}, not {excerpt(actual[index], 12)}."
        )
    return Finding(UNEXPLAINED, message, _side_by_side(expected, actual, index))


def _side_by_side(expected: States, actual: States, index: int) -> tuple[str, str]:
    return f"expected  {_around(expected, index)}", f"yours     {_around(actual, index)}"


def _around(states: States, index: int) -> str:
    """Return the states near `index` as text, with that one in brackets."""
    first, last = max(0, index - _STATES_BEFORE), index + _STATES_AFTER + 1
    shown = [excerpt(state, 12) for state in states[first:last]]
    if index == len(states):
        shown.append("end")
    shown[index - first] = f"[{shown[index - first]}]"
    before = "…" if first else ""
    after = "…" if last < len(states) else ""
    return before + ",".join(shown) + after


def _format_faults(credited: list[Line], strays: list[Line]) -> tuple[Finding, ...]:
    """Report the format faults in the lines that earned points, and any lines that don't belong."""
    faults = {}
    for line in credited:
        if not line.states and line.text != FAILURE:
            message = f"When the search fails, the first line must be exactly “{FAILURE}”"
            faults["failure-line"] = (message, quote([line]))
        elif line.states and line.text != ",".join(line.states):
            message = "Join states with commas, and print nothing around them."
            faults["separators"] = (message, _quote_fault(line))
    if strays:
        message = "Print only the two lines of the answer. Send anything else to stderr."
        faults["stray-lines"] = (message, quote(strays[:1]))
    findings = []
    for code, (message, detail) in faults.items():
        findings.append(Finding(code, message, detail, advice=message))
    return tuple(findings)


def _quote_fault(line: Line) -> tuple[str, ...]:
    """Quote the part of a line that is at fault, however far along it is."""
    at = first_difference(",".join(line.states), line.text)
    if at < _WIDTH - _CONTEXT:
        return quote([line])
    return (f"yours     …{excerpt(line.text[at - _CONTEXT :], _WIDTH)}",)
