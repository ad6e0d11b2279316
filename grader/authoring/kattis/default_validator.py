"""Judges an output as the default output validator of a Kattis problem package does.

The outputs are compared word by word. `grader init` set the four values below from the package's
flags, and you may change them.
"""

import itertools
import math
import re
from collections.abc import Iterator
from fractions import Fraction

from grader.api import UNEXPLAINED, Finding, Judgement, Verdict, excerpt

CASE_SENSITIVE = False
SPACE_CHANGE_SENSITIVE = False
# If either is set, a number is right when it is within one of them. Whole numbers count too.
ABSOLUTE_TOLERANCE: float | None = None
RELATIVE_TOLERANCE: float | None = None

# These work on bytes, so that only ASCII has letter case, digits and white space.
_WORD = re.compile(rb"\S+")
_WORD_OR_SPACE = re.compile(rb"\S+|\s+")
_DECIMAL = re.compile(rb"(?i)[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?")
_HEXADECIMAL = re.compile(rb"(?i)[+-]?0x(?:[\da-f]+(?:\.[\da-f]*)?|\.[\da-f]+)(?:p[+-]?\d+)?")


def check(case: object, expected: str, output: str) -> bool | Judgement:
    if expected == output:
        return True
    for wanted, given in itertools.zip_longest(_parts(expected), _parts(output)):
        if not (wanted and given and _are_equal(wanted[0], given[0])):
            return Judgement(Verdict.WRONG, Fraction(0), (_difference(wanted, given),))
    return True


def _parts(text: str) -> Iterator[re.Match[bytes]]:
    pattern = _WORD_OR_SPACE if SPACE_CHANGE_SENSITIVE else _WORD
    return pattern.finditer(text.encode(errors="surrogateescape"))


def _are_equal(wanted: bytes, given: bytes) -> bool:
    if wanted == given:
        return True
    has_tolerance = ABSOLUTE_TOLERANCE is not None or RELATIVE_TOLERANCE is not None
    if has_tolerance and (answer := _number(wanted)) is not None:
        number = _number(given)
        allowed = max(ABSOLUTE_TOLERANCE or 0, (RELATIVE_TOLERANCE or 0) * abs(answer))
        return number is not None and abs(answer - number) <= allowed
    return not CASE_SENSITIVE and wanted.lower() == given.lower()


def _number(word: bytes) -> float | None:
    """Return a word's value, or None unless it is a finite number."""
    try:
        if _DECIMAL.fullmatch(word):
            return float(word) if math.isfinite(float(word)) else None
        return float.fromhex(word.decode()) if _HEXADECIMAL.fullmatch(word) else None
    except OverflowError:
        return None


def _difference(wanted: re.Match[bytes] | None, given: re.Match[bytes] | None) -> Finding:
    message = "The output ends too soon."
    if given:
        line = given.string.count(b"\n", 0, given.start()) + 1
        message = (
            f"Line {line} differs." if wanted else f"The output goes on too long, at line {line}."
        )
    detail = (f"expected  {_shown(wanted)}", f"yours     {_shown(given)}")
    return Finding(UNEXPLAINED, message, detail)


def _shown(part: re.Match[bytes] | None) -> str:
    if not part:
        return "(the end of the output)"
    text = part[0].decode(errors="replace")
    return excerpt(repr(text) if part[0].isspace() else text, 80)
