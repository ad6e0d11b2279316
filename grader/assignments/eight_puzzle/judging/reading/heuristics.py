"""Says which heuristic a heading or a table's cell names."""

import re

from grader.assignments.eight_puzzle.judging.reading.facts import Fact, Field, Strength

_NUMBERED = re.compile(
    r"(?i)(?:\bheuristics?(?: function| used| no\.?| number)?[ :=#(-]{0,6}h?|(?<![a-z0-9])h_?)"
    r"([1-4])(?![0-9]|\.[0-9]| at |[-/,]h?[0-9])(?:\(n\))?"
)
_DESCRIBED = {
    "h4": re.compile(
        r"over-?estimat|(?:in|non-?|not )admissible|custom|weighted|squared|nilsson|\bown\b"
        r"|> ?h\*"
        r"|(?:[0-9] ?[*x]|times|twice|doubled?) ?man|manhattan ?[*x] ?[0-9]"
    ),
    "h1": re.compile(r"\bzero|uniform|dijkstra|\b(?:bfs|ucs)\b|\b(?:null|no) heur"),
    "h2": re.compile(r"[md]isplaced|hamming|out of place"),
    "h3": re.compile(r"manhatt?[ae]n"),
}
_ZERO_FORMULA = re.compile(r"\bh\(n\) ?= ?0\b")
_DENIAL = re.compile(r"(?:never|not) +over-?estimat")
_VALUE = re.compile(r"(?i)\bh_?[2-4](?:\(n\))? ?[=:] ?\d++(?! ?[\w*])")


def heuristic_in(text: str) -> Fact | None:
    """By its number or, failing that, by what it measures."""
    if found := list(_NUMBERED.finditer(_VALUE.sub("", text))):
        # "h4 (3 x h3)" is about h4, but "h3 beats h2" is about neither.
        is_defined = re.match(r" ?[=:(]", found[0].string[found[0].end() :])
        is_alone = len({match[1] for match in found}) == 1
        name = f"h{found[0][1]}"
        # "Heuristic 1: Manhattan" is a program's own numbering. "h1" is the handout's.
        if is_defined and name != "h4" and name not in found[0][0].lower():
            name = _described(text) or name
        return Fact(Field.HEURISTIC, name, "") if is_alone or is_defined else None
    described = _described(text)
    return Fact(Field.HEURISTIC, described, "", Strength.INDIRECT) if described else None


def _described(text: str) -> str | None:
    lower = _ZERO_FORMULA.sub("zero", _DENIAL.sub("", text.lower()))
    names = [name for name, pattern in _DESCRIBED.items() if pattern.search(lower)]
    return names[0] if len(names) == 1 or names[:1] == ["h4"] else None


def without_heuristics(text: str) -> str:
    """Their digits would be taken for counts."""
    return _ZERO_FORMULA.sub(" ", _NUMBERED.sub(" ", text))
