"""Cuts the middle out of long traces, which would take far longer to read than to print."""

import itertools
import re
from collections import Counter

from grader.assignments.eight_puzzle.boards import moves_along
from grader.assignments.eight_puzzle.reading.facts import Field
from grader.assignments.eight_puzzle.reading.scanner import scan

# No line of four reports and a table comes anywhere near this often.
_OFTEN = 200
_KEPT_AT_EACH_END = 400
_TO_ZEROS = str.maketrans("123456789", "0" * 9)


def thinned_lines(text: str) -> list[str]:
    """A trace is a stretch of lines that all recur, but for their numbers, and is not a path."""
    lines = text.splitlines()
    if len(lines) <= 4 * _KEPT_AT_EACH_END:
        return lines
    shapes = re.sub("00+", "0", text.translate(_TO_ZEROS)).splitlines()
    recurring = {shape for shape, times in Counter(shapes).items() if times >= _OFTEN}
    kept: list[str] = []
    end = 0
    for recurs, run in itertools.groupby(shapes, recurring.__contains__):
        start, end = end, end + len(list(run))
        stretch = lines[start:end]
        if recurs and len(stretch) > 2 * _KEPT_AT_EACH_END and not _is_a_path(stretch):
            del stretch[_KEPT_AT_EACH_END:-_KEPT_AT_EACH_END]
        kept += stretch
    return kept


def _is_a_path(stretch: list[str]) -> bool:
    middle = len(stretch) // 2
    facts = scan(stretch[middle : middle + _KEPT_AT_EACH_END])
    routes = [fact.value for fact in facts if fact.field is Field.PATH and fact.value]
    steps = moves_along([board for route in routes for board in route.boards])
    if steps:
        # The sample may start inside a board, and so make a false one.
        return "?" not in steps[2:]
    return any(route.moves for route in routes)
