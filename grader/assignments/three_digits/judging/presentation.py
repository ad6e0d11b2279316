"""Describes faults in the format of a right answer, and quotes them."""

from grader.api import Finding, excerpt
from grader.assignments.three_digits.judging.difference import first_difference
from grader.assignments.three_digits.judging.output import FAILURE, Line

_WIDTH = 70
_CONTEXT = 20


def format_faults(credited: list[Line], strays: list[Line]) -> tuple[Finding, ...]:
    """The format faults in the lines that earned points, and any lines that don't belong."""
    faults = {}
    for line in credited:
        if not line.states and line.text != FAILURE:
            message = f"The failure line must be exactly “{FAILURE}”"
            faults["failure-line"] = (message, quote([line]))
        elif line.states and line.text != ",".join(line.states):
            message = "Join states with commas, and print nothing around them."
            faults["separators"] = (message, _quote_fault(line))
    if strays:
        faults["stray-lines"] = ("Print two lines only. Send others to stderr.", quote(strays[:1]))
    return tuple(
        Finding(code, message, detail, message) for code, (message, detail) in faults.items()
    )


def quote(lines: list[Line]) -> tuple[str, ...]:
    return tuple(f"yours     {excerpt(line.text, _WIDTH)}" for line in lines[:3])


def _quote_fault(line: Line) -> tuple[str, ...]:
    """Quotes the part of a line that is at fault, however far along it is."""
    at = first_difference(",".join(line.states), line.text)
    if at < _WIDTH - _CONTEXT:
        return quote([line])
    return (f"yours     …{excerpt(line.text[at - _CONTEXT :], _WIDTH)}",)
