"""Splits a column's title into its name and the points that it states."""

import re
from fractions import Fraction
from functools import cache

from grader.lms.sheet import title_key
from grader.util.errors import SetupError

NUMBER = r"(\d(?:[\d.,]|[\s'\u2019](?=\d{3}))*)"
"""With any separators of thousands, so that `1 000` is never taken for 1."""
_UNIT = r" ?(?:points|pts|marks)"
_OUT_OF = rf"(?:/|\bout of|\bmax(?:imum|\.|:)?) ?{NUMBER}(?:{_UNIT})?"
# This does not match after a number: `Lab 1/2` or `part 1 out of 2` may be a date or a part.
_POINTS = re.compile(
    rf"(?i)[(\[](?:{_OUT_OF}|{NUMBER}{_UNIT})[)\]]$| /{NUMBER}(?:{_UNIT})?$"
    rf"|(?<!\d)(?<!\d ){_OUT_OF}$"
)
_MAY_BE_POINTS = re.compile(rf"(?i)(?:[(\[/]|\bout of|\bmax).*\d|\d(?:{_UNIT}| ?%)")


def bare_title(title: str) -> str:
    """Returns the `title_key` without its points, or a last number in brackets."""
    key = title_key(title)
    if points := _find_points(key):
        return key[: points.start()].rstrip(" ,:-")
    return re.sub(r" ?\(\d+\)$", "", key)


def points_in_title(title: str) -> str | None:
    """Returns the points that a title clearly states, such as the 20 of `Lab /20`."""
    if points := _find_points(title_key(title)):
        return next(group for group in points.groups() if group)
    return None


def may_state_points(title: str) -> bool:
    """True if the title has a number that could be its points, as in `Lab (20)`."""
    return bool(_MAY_BE_POINTS.search(title_key(title)))


@cache
def read_points(text: str, where: str) -> Fraction:
    """Reads 10, 10.00, 10,5 or 1.000,00. Refuses 1,000, which may be one or a thousand."""
    digits = re.sub(r"[\s'\u2019](?=\d{3})", "", text)
    number = re.fullmatch(r"(\d+|\d{1,3}(?:[.,]\d{3})+(?=[.,]))(?:[.,](\d{1,2}|\d{4,}))?", digits)
    points = Fraction(0)
    if number:
        whole = re.sub(r"[.,]", "", number[1])
        points = Fraction(f"{whole}.{number[2] or 0}")
    if not points:
        raise SetupError(f'For {where}, the points are "{text}", which is unclear. Give --points.')
    return points


def _find_points(title: str) -> re.Match[str] | None:
    points = _POINTS.search(title)
    if points and re.search(r"\d/\w*$", title[: points.start()]):
        return None  # It is the year of a date, as in 12/Mar/2027.
    return points
