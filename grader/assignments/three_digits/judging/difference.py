"""Shows where a list of states first goes wrong, with a few states on each side."""

from collections.abc import Sequence

from grader.api import UNEXPLAINED, Finding, counted, excerpt
from grader.assignments.three_digits.judging.output import States

_STATES_BEFORE, _STATES_AFTER = 3, 2


def first_difference(expected: Sequence[str], actual: Sequence[str]) -> int:
    """The first index at which they differ, or else the length of the shorter."""
    for index, (wanted, given) in enumerate(zip(expected, actual, strict=False)):
        if wanted != given:
            return index
    return min(len(expected), len(actual))


def describe_difference(noun: str, expected: States, actual: States) -> Finding:
    """A finding that shows the first difference. `noun` names one item of the list."""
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
    return Finding(UNEXPLAINED, message, side_by_side(expected, actual, index))


def side_by_side(expected: States, actual: States, index: int) -> tuple[str, str]:
    return f"expected  {around(expected, index)}", f"yours     {around(actual, index)}"


def around(states: States, index: int) -> str:
    """The states near `index`, with that one in brackets."""
    first, last = max(0, index - _STATES_BEFORE), index + _STATES_AFTER + 1
    shown = [excerpt(state, 12) for state in states[first:last]]
    if index == len(states):
        shown.append("end")
    shown[index - first] = f"[{shown[index - first]}]"
    before = "…" if first else ""
    after = "…" if last < len(states) else ""
    return before + ",".join(shown) + after
