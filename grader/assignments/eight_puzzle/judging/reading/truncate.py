"""Cuts the middle out of long traces, which would take far longer to read than to print."""

import itertools
import re
from collections import Counter

from grader.assignments.eight_puzzle.judging.boards import moves_along
from grader.assignments.eight_puzzle.judging.reading.facts import Field
from grader.assignments.eight_puzzle.judging.reading.scanner import scan

# No line of four reports and a table comes anywhere near this often.
_OFTEN = 200
_KEPT_AT_EACH_END = 400
_LONG_LINE, _KEPT_CHARACTERS = 200_000, 10_000
_ADDRESS = re.compile(r"(?:0x|@)[0-9a-f]+")
_WORD = re.compile(r"[A-Za-z_]{3,}")
_TO_ZEROS = str.maketrans("123456789", "0" * 9)


def thinned_lines(text: str) -> list[str]:
    """A trace is a stretch of lines that all recur, but for their numbers, and is not a path."""
    lines = text.splitlines()
    if max(map(len, lines), default=0) > _LONG_LINE:
        text = "\n".join(_thinned(line) if len(line) > _LONG_LINE else line for line in lines)
        lines = text.splitlines()
    if len(lines) <= 4 * _KEPT_AT_EACH_END:
        return lines
    shapes = re.sub("00+", "0", _ADDRESS.sub("0", text).translate(_TO_ZEROS)).splitlines()
    recurring = {shape for shape, times in Counter(shapes).items() if times >= _OFTEN}
    kept: list[str] = []
    end = 0
    for recurs, run in itertools.groupby(shapes, recurring.__contains__):
        start, end = end, end + len(list(run))
        stretch = lines[start:end]
        middle = len(stretch) // 2
        is_long = recurs and len(stretch) > 2 * _KEPT_AT_EACH_END
        if is_long and not is_a_path(stretch[middle : middle + _KEPT_AT_EACH_END]):
            del stretch[_KEPT_AT_EACH_END:-_KEPT_AT_EACH_END]
        kept += stretch
    return kept


def _thinned(line: str) -> str:
    """Of a dump of the closed list, keeps the ends and what lies around any rare word."""
    times = Counter(_WORD.findall(line))
    rare = (word.start() for word in _WORD.finditer(line) if times[word[0]] < _OFTEN)
    kept = []
    for start, end in itertools.pairwise([0, *rare, len(line)]):
        middle = (start + end) // 2
        is_long = end - start > 4 * _KEPT_CHARACTERS
        if is_long and not is_a_path([line[middle : middle + _KEPT_CHARACTERS]]):
            kept += [
                line[start : start + _KEPT_CHARACTERS],
                "\n",
                line[end - _KEPT_CHARACTERS : end],
            ]
        else:
            kept.append(line[start:end])
    return "".join(kept)


def is_a_path(sample: list[str]) -> bool:
    facts = scan(sample)
    routes = [fact.value for fact in facts if fact.field is Field.PATH and fact.value]
    steps = moves_along([board for route in routes for board in route.boards])
    if steps:
        # The sample may start or end inside a board, and so make a false one.
        return "?" not in steps[2:-1]
    return any(route.moves for route in routes)
