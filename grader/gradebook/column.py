"""Finds the column to fill, what it is out of, and how its numbers are written."""

import re
from dataclasses import dataclass
from fractions import Fraction

from grader.errors import SetupError
from grader.ids import plain_id
from grader.sheet import Row, Sheet, title_key
from grader.text import listed, squashed

_CANVAS_ID = re.compile(r" ?\(\d+\)$")
_BLACKBOARD_ID = re.compile(r" ?\[[^\[\]:]*: ?(?:up to )?([\d.,]+)[^\[\]]*\](?: ?\|\d+)?$")
_POINTS_ROW = "points possible"
_MOODLE_GRADE = ("grade", "bewertung", "note", "calificación", "valutazione", "cijfer", "nota")


@dataclass(frozen=True)
class Column:
    index: int
    system: str
    points: Fraction | None
    """None keeps the assignment's own scale."""
    decimal_mark: str

    def points_in(self, row: Row) -> Fraction | None:
        """Moodle gives the maximum on each row, in the next column."""
        if self.system == "Moodle" and self.points is None:
            return _points(row[self.index + 1], f"line {row.line}")
        return self.points


def student_rows(sheet: Sheet) -> list[Row]:
    """Canvas has rows of settings above the students, and a test student below them."""
    rows = sheet.body
    if points_row := _points_row(sheet):
        rows = [row for row in rows if row.line > points_row.line]
    return [
        row for row in rows if row[0] != "Student, Test" and row.cells[:2] != ["Student", "Test"]
    ]


def find_column(
    sheet: Sheet, title: str | None, assignment: str, points: Fraction | None
) -> Column:
    system = _system(sheet)
    index = _index(sheet, system, title, assignment)
    heading, points_row = sheet.header[index], _points_row(sheet)
    if points_row and "read only" in points_row[index]:
        raise SetupError(f"{heading} is a total, which Canvas works out itself.")
    if points is None and system == "Canvas":
        points = _points(points_row[index] if points_row else "", heading)
    elif points is None and (stated := _BLACKBOARD_ID.search(heading)):
        points = _points(stated[1], heading)
    return Column(index, system, points, _decimal_mark(sheet))


def bare_title(title: str) -> str:
    return title_key(_BLACKBOARD_ID.sub("", _CANVAS_ID.sub("", title)))


def _points_row(sheet: Sheet) -> Row | None:
    return next((row for row in sheet.body[:4] if _POINTS_ROW in map(title_key, row.cells)), None)


def _system(sheet: Sheet) -> str:
    if _points_row(sheet) or {"id", "sis login id", "section"} <= set(sheet.titles):
        return "Canvas"
    if any(map(_BLACKBOARD_ID.search, sheet.header.cells)):
        return "Blackboard"
    first = sheet.body[0][0] if sheet.body else ""
    return "Moodle" if plain_id(first) != first.removeprefix("'") else "roster"


def _index(sheet: Sheet, system: str, title: str | None, assignment: str) -> int:
    headings = dict(enumerate(sheet.header.cells))
    graded = [i for i, h in headings.items() if _CANVAS_ID.search(h) or _BLACKBOARD_ID.search(h)]
    if title:
        found = [i for i, h in headings.items() if title_key(h) == title_key(title)]
        found = found or [i for i, h in headings.items() if bare_title(h) == title_key(title)]
        found = found or [i for i, h in headings.items() if title_key(h) == bare_title(title)]
    elif system == "Moodle":
        found = [i for i, h in headings.items() if title_key(h) in _MOODLE_GRADE]
    else:
        found = [i for i, h in headings.items() if squashed(bare_title(h)) == squashed(assignment)]
        found = found or (graded if len(graded) == 1 and system != "roster" else [])
    if len(found) == 1:
        return found[0]
    if not found and system == "roster":
        index = len(sheet.header.raw)
        sheet.put(sheet.header, index, title or assignment)
        for row in sheet.body:
            sheet.put(row, index, "")
        return index
    # A title that Canvas does not know would make a new assignment there.
    choices = listed([headings[index] for index in found or graded or headings], most=20)
    problem = f"{'Several columns match' if found else 'No column is titled'} {title or assignment}"
    raise SetupError(f"{problem}. Name one of these with --column: {choices}.")


def _points(text: str, where: str) -> Fraction:
    """Reads 10, 10.00, 10,5 and 1.000,00. With 1,000 the mark could mean either."""
    number = re.fullmatch(r"(\d+|\d{1,3}(?:[., ]\d{3})+(?=[.,]))(?:[.,](\d{1,2}|\d{4,}))?", text)
    points = Fraction(f"{re.sub(r'[., ]', '', number[1])}.{number[2] or 0}") if number else 0
    if not points:
        raise SetupError(f'For {where}, the points are "{text}", which is unclear. Give --points.')
    return Fraction(points)


def _decimal_mark(sheet: Sheet) -> str:
    for row in sheet.body:
        for cell in row.cells:
            if number := re.fullmatch(r"\d+([.,])(?:\d{1,2}|\d{4,})", cell):
                return number[1]
    return "," if sheet.separator == ";" else "."
