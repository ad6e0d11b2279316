"""What filling needs to know of a sheet. Each course system's export has a subclass."""

import re
from collections.abc import Sequence
from fractions import Fraction
from functools import cache

from grader.lms.ids import ID_TITLES
from grader.lms.sheet import Row, Sheet, columns_titled, title_key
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


class Gradebook:
    """A plain roster."""

    system: str | None = None
    own_id_title: str | None = None
    """The column that has the ids of the same system's download."""
    is_a_worksheet = False
    """Its first column has participants' numbers, and it is for one assignment only."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self.rows = sheet.body
        """The rows that list students."""
        self.graded: list[int] = []
        """The columns that the system says are for marks."""
        self.group_columns: Sequence[int] = ()

    def id_columns(self) -> list[int]:
        """Returns the columns that may hold ids, the likeliest first."""
        titles = self.sheet.titles
        others = range(min(self.graded, default=len(titles)))
        return columns_titled(ID_TITLES, titles) or list(others)

    def name_of(self, title: str) -> str:
        """Returns a column's `title_key` without its points or its id."""
        return bare_title(title)

    def require_fillable(self, column: int) -> None:
        if self.sheet.titles[column] in ID_TITLES:
            raise SetupError(f"{self.sheet.header[column]} holds ids, and not marks.")

    def points(self, column: int, row: Row) -> Fraction | None:
        """Returns what a cell is out of. None keeps the assignment's own scale."""
        title = self.sheet.header[column]
        if stated := points_in_title(title):
            return read_points(stated, title)
        if may_state_points(title):
            raise SetupError(f"The title {title} may or may not state its points. Give --points.")
        return None

    def sample_numbers(self, column: int) -> list[str]:
        """Returns the cells that best show which decimal mark the column takes."""
        return self.sheet.column(column)

    def is_locked(self, row: Row) -> bool:
        return False

    def comment_column(self, column: int) -> int | None:
        return None

    def columns_to_import(self, column: int) -> list[int] | None:
        """Returns the only columns that the importer may be given. None keeps the whole file."""
        return None
