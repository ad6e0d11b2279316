"""Defines `Gradebook`, which describes a sheet's columns to the code that fills in marks.

This module also splits a column's title, such as `Lab /20`, into its name and its points.
"""

import re
from collections.abc import Sequence
from datetime import tzinfo
from fractions import Fraction
from functools import cache

from grader.lms.ids import ID_TITLES
from grader.lms.sheet import Row, Sheet, columns_titled, title_key
from grader.util.errors import SetupError

NUMBER = r"(\d(?:[\d.,]|[\s'\u2019](?=\d{3}))*)"
"""A pattern for a number and its thousands separators, so that `1 000` is never taken for 1."""
PERCENT = r"(?:%|\b(?:p(?:ou?r|er|ro) ?[csz]ent(?:age?|a[jg]em?|ual[e]?)?|pct)\b)"
"""A pattern for the sign of a percentage, or its name in the languages that have it from Latin."""
OUR_COMMENT = re.compile(r"\[Autograder: [^\[\]]*\]")
"""A pattern for the summary that we put in a column of comments."""

_UNIT = r" ?(?:points|pts|marks)"
_OUT_OF = rf"(?:/|\bout of|\bmax(?:imum|\.|:)?) ?{NUMBER}(?:{_UNIT})?"
# This does not match after a number: `Lab 1/2` or `part 1 out of 2` may be a date or a part.
_POINTS = re.compile(
    rf"(?i)[(\[](?:{_OUT_OF}|{NUMBER}{_UNIT})[)\]]$| /{NUMBER}(?:{_UNIT})?$"
    rf"|(?<!\d)(?<!\d ){_OUT_OF}$"
)
# This does not match `Lab 10%`, which may be the assignment's weight in the course.
_PERCENT_TITLE = re.compile(
    rf"[(\[](?:in |as )?{PERCENT}[)\]]|(?:\bin |(?<!\d)(?<!\d )){PERCENT}$|^%"
    r"|\bpercentage$"
)
_ARABIC_DECIMAL_MARK = "\u066b"
_MAY_BE_POINTS = re.compile(rf"(?i)(?:[(\[/]|\bout of|\bmax).*\d|\d{_UNIT}|{PERCENT}")


class Gradebook:
    """A sheet that marks can be written into.

    This class handles a plain list of students. Each course system's export has a subclass.
    """

    system: str | None = None
    own_id_title: str | None = None
    """The title of the column that holds the ids which the same system's download uses."""
    is_a_worksheet = False
    """True if it is for one assignment only, and its first column holds participants' numbers."""
    is_imported = False
    """True if the filled file goes back into the course system."""
    takes_a_bonus = True
    """False if its importer refuses any mark above the column's maximum."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.rows = sheet.body
        """The rows that list students."""
        self.graded: list[int] = []
        """The columns that the system says are for marks."""
        self.group_columns: Sequence[int] = ()

    def id_columns(self) -> list[int]:
        """Return the columns that may hold ids, starting with the most likely."""
        titles = self.sheet.titles
        others = range(min(self.graded, default=len(titles)))
        return columns_titled(ID_TITLES, titles) or list(others)

    def name_columns(self) -> list[int]:
        """Return the columns that hold students' names."""
        columns = []
        for column, title in enumerate(self.sheet.titles):
            if title == "student" or re.fullmatch(r"(?!user|section|group|github).*name", title):
                columns.append(column)
        return columns

    def name_of(self, title: str) -> str:
        """Return a column's `title_key`, without its points or its id."""
        return bare_title(title)

    def require_fillable(self, column: int) -> None:
        """Raise SetupError if marks must not be written into `column`."""
        if self.sheet.titles[column] in ID_TITLES:
            raise SetupError(
                f"The column {self.sheet.header[column]} holds ids, so marks can't go there. "
                "Choose another with --column."
            )

    def points(self, column: int, row: Row) -> Fraction | None:
        """Return what a cell's mark is out of, or None to keep the assignment's own scale."""
        title = self.sheet.header[column]
        if stated := _points_in_title(title):
            return read_points(stated, title)
        if _is_a_percentage(title):
            return Fraction(100)
        if _may_state_points(title):
            raise SetupError(
                f"The title {title} does not clearly say what the column is out of. Give --points."
            )
        return None

    def sample_numbers(self, column: int) -> list[str]:
        """Return the cells that best show whether the column uses a decimal point or a comma."""
        return self.sheet.column(column)

    def is_locked(self, row: Row) -> bool:
        return False

    def is_a_test_student(self, row: Row) -> bool:
        """Return True for the account with which staff try out the course. It needs no mark."""
        return False

    def comment_column(self, column: int) -> int | None:
        """Return the column of feedback that goes with a column of marks, if there is one."""
        return None

    def columns_to_import(self, column: int) -> list[int] | None:
        """Return the only columns to give the system's importer, or None to keep them all."""
        return None

    def prepare_for_import(self, rows: list[Row], zone: tzinfo | None) -> list[str]:
        """Change what the system's importer would misread in the rows that have been filled.

        `zone` is the course's time zone, if it has one. Return any warnings for the marker.
        """
        return []


@cache
def read_points(text: str, where: str) -> Fraction:
    """Parse points that are written like 10, 10.00, 10,5 or 1.000,00.

    Raise SetupError for zero, and for unclear text such as 1,000, which may be one or a thousand.
    `where` names the column in that error.
    """
    digits = re.sub(r"[\s'\u2019](?=\d{3})", "", text).replace(_ARABIC_DECIMAL_MARK, ".")
    number = re.fullmatch(r"(\d+|\d{1,3}(?:[.,]\d{3})+(?=[.,]))(?:[.,](\d{1,2}|\d{4,}))?", digits)
    points = Fraction(0)
    if number:
        whole = re.sub(r"[.,]", "", number[1])
        points = Fraction(f"{whole}.{number[2] or 0}")
    if not points:
        raise SetupError(
            f"It is not clear what the column {where} is out of, because its maximum reads "
            f'"{text}". Give --points.'
        )
    return points


def bare_title(title: str) -> str:
    """Return the `title_key` of a title, without its scale or a final number in brackets."""
    key = title_key(title)
    if _is_a_percentage(title):
        return _PERCENT_TITLE.sub("", key).strip(" ,:-") or key
    if points := _find_points(key):
        return key[: points.start()].rstrip(" ,:-")
    return re.sub(r" ?\(\d+\)$", "", key)


def _points_in_title(title: str) -> str | None:
    """Return the points that a title clearly states, such as the 20 of `Lab /20`."""
    if points := _find_points(title_key(title)):
        return next(group for group in points.groups() if group)
    return None


def _is_a_percentage(title: str) -> bool:
    """Return True for a title such as `Lab (%)`, unless it states other points as well."""
    rest, count = _PERCENT_TITLE.subn("", title_key(title))
    return count > 0 and not _find_points(rest.strip())


def _may_state_points(title: str) -> bool:
    """Return True if the title may give its scale, as `Lab (20)` and `Lab 10%` do."""
    return bool(_MAY_BE_POINTS.search(title_key(title)))


def _find_points(title: str) -> re.Match[str] | None:
    points = _POINTS.search(title)
    if points and re.search(r"\d/\w*$", title[: points.start()]):
        return None  # It is the year of a date, as in 12/Mar/2027.
    return points


def our_comment(summary: str) -> str:
    """Return a summary in the form that `OUR_COMMENT` matches. It is safe to show as HTML."""
    return f"[Autograder: {re.sub(r'[][<>&]', ' ', summary)}]"
