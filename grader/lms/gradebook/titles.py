"""Splits a column's title into its name and the points that it states."""

import re

from grader.lms.sheet import title_key

CANVAS_ID = re.compile(r" ?\(\d+\)$")
BLACKBOARD_ID = re.compile(
    r"(?i) ?\[(?=Total Pts|.*\| ?\d+$)[^\[\]:]*: ?(?:up to )?([\d.,]+)[^\[\]]*\](?: ?\|\d+)?$"
)
_NUMBER, _UNIT = r"(\d[\d.,]*)", r" ?(?:points|pts|marks)"
_OUT_OF = rf"(?:/|\bout of|\bmax(?:imum|\.|:)?) ?{_NUMBER}(?:{_UNIT})?"
# Straight after a number, as in "Lab 1/2" or "part 1 out of 2", it may be a date or a part.
_POINTS = re.compile(
    rf"(?i)[(\[](?:{_OUT_OF}|{_NUMBER}{_UNIT})[)\]]$| /{_NUMBER}(?:{_UNIT})?$"
    rf"|(?<!\d)(?<!\d ){_OUT_OF}$"
)
_MAY_BE_POINTS = re.compile(rf"(?i)(?:[(\[/]|\bout of|\bmax).*\d|\d(?:{_UNIT}| ?%)")


def without_id(title: str) -> str:
    return title_key(BLACKBOARD_ID.sub("", CANVAS_ID.sub("", title)))


def bare_title(title: str) -> str:
    stated = _stated(key := title_key(title))
    return key[: stated.start()].rstrip(" ,:-") if stated else without_id(title)


def points_in_title(title: str) -> str | None:
    stated = _stated(title_key(title))
    return next(filter(None, stated.groups())) if stated else None


def may_state_points(title: str) -> bool:
    return bool(_MAY_BE_POINTS.search(title_key(title)))


def _stated(title: str) -> re.Match[str] | None:
    points = _POINTS.search(title)
    is_in_a_date = points and re.search(r"\d/\w*$", title[: points.start()])
    return BLACKBOARD_ID.search(title) or (None if is_in_a_date else points)
