"""Splits a column's title into its name and the points that it states."""

import re

from grader.lms.sheet import title_key

# As in `Lab 1 (41)`.
CANVAS_ID = re.compile(r" ?\(\d+\)$")
# As in `Lab 1 [Total Pts: 20 Score] |664617`.
BLACKBOARD_ID = re.compile(
    r"(?i) ?\[(?=Total Pts|.*\| ?\d+$)[^\[\]:]*: ?(?:up to )?([\d.,]+)[^\[\]]*\](?: ?\|\d+)?$"
)
_NUMBER = r"(\d[\d.,]*)"
_UNIT = r" ?(?:points|pts|marks)"
_OUT_OF = rf"(?:/|\bout of|\bmax(?:imum|\.|:)?) ?{_NUMBER}(?:{_UNIT})?"
# This does not match after a number: `Lab 1/2` or `part 1 out of 2` may be a date or a part.
_POINTS = re.compile(
    rf"(?i)[(\[](?:{_OUT_OF}|{_NUMBER}{_UNIT})[)\]]$| /{_NUMBER}(?:{_UNIT})?$"
    rf"|(?<!\d)(?<!\d ){_OUT_OF}$"
)
_MAY_BE_POINTS = re.compile(rf"(?i)(?:[(\[/]|\bout of|\bmax).*\d|\d(?:{_UNIT}| ?%)")


def without_id(title: str) -> str:
    """Returns the `title_key` without the id that Canvas or Blackboard adds."""
    return title_key(BLACKBOARD_ID.sub("", CANVAS_ID.sub("", title)))


def bare_title(title: str) -> str:
    """Returns the `title_key` without its points or its id."""
    key = title_key(title)
    if points := _find_points(key):
        return key[: points.start()].rstrip(" ,:-")
    return without_id(title)


def points_in_title(title: str) -> str | None:
    """Returns the points that a title clearly states, such as the 20 of `Lab /20`."""
    if points := _find_points(title_key(title)):
        return next(group for group in points.groups() if group)
    return None


def may_state_points(title: str) -> bool:
    """True if the title has a number that could be its points, as in `Lab (20)`."""
    return bool(_MAY_BE_POINTS.search(title_key(title)))


def _find_points(title: str) -> re.Match[str] | None:
    if blackboard := BLACKBOARD_ID.search(title):
        return blackboard
    points = _POINTS.search(title)
    if points and re.search(r"\d/\w*$", title[: points.start()]):
        return None  # It is the year of a date, as in 12/Mar/2027.
    return points
