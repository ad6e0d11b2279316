"""Finds the column to fill, what it is out of and how its numbers are written, and the ids."""

import re
from dataclasses import dataclass
from fractions import Fraction

from grader.lms.gradebook.titles import (
    BLACKBOARD_ID,
    CANVAS_ID,
    bare_title,
    may_state_points,
    points_in_title,
    without_id,
)
from grader.lms.ids import ID_TITLES, System, is_a_participant
from grader.lms.roster import Roster
from grader.lms.sheet import Row, Sheet, columns_titled, title_key
from grader.util.errors import SetupError
from grader.util.text import listed, squashed

_OWN_ID_TITLES = {System.CANVAS: "id", System.BLACKBOARD: "username"}
_POINTS_ROW = "points possible"
_MOODLE_GRADE = ("grade", "bewertung", "note", "calificación", "valutazione", "cijfer", "nota")


@dataclass(frozen=True)
class Column:
    index: int
    system: System | None
    """None for a plain roster."""
    points: Fraction | None
    """None keeps the assignment's own scale."""
    decimal_mark: str

    def points_in(self, row: Row) -> Fraction | None:
        """Moodle gives the maximum on each row, in the next column."""
        if self.system is System.MOODLE and self.points is None:
            return _points(row[self.index + 1], f"line {row.line}")
        return self.points


def roster_of(sheet: Sheet, target: Column, id_title: str | None, download: str | None) -> Roster:
    """`download` is the system that the results' ids are from."""
    titles = sheet.titles
    known = columns_titled(ID_TITLES, titles)
    any_ids = [column for column in known or range(len(titles)) if column != target.index]
    own_title = _OWN_ID_TITLES.get(target.system) if target.system else None
    if id_title:
        if title_key(id_title) not in titles:
            choices = listed(sheet.header.cells, 20)
            raise SetupError(f"No column is titled {id_title}. They are: {choices}.")
        own = any_ids = [titles.index(title_key(id_title))]
    elif download == target.system and own_title in titles:
        own = [titles.index(own_title)]
    elif download == System.MOODLE:
        # A participant number means nothing elsewhere, and might equal someone's student number.
        own = [0] if target.system is System.MOODLE else []
    else:
        own = any_ids
    members = list(dict.fromkeys([*own, *any_ids]))
    remedy = "Choose with --id-column or, for groups' work, list their members with --groups"
    if not own:
        remedy = "They are Moodle's own: use its grading worksheet"
    if not (rows := _student_rows(sheet)):
        raise SetupError(f"{sheet.path} lists no students.")
    return Roster(sheet, rows, own, members, remedy, download == System.MOODLE)


def _student_rows(sheet: Sheet) -> list[Row]:
    """Canvas has rows of settings above the students, and a test student below them."""
    rows = sheet.body
    if points_row := _points_row(sheet):
        rows = [r for r in rows if r.line > points_row.line or (r[0] and r is not points_row)]
    return [
        row for row in rows if row[0] != "Student, Test" and row.cells[:2] != ["Student", "Test"]
    ]


def find_column(
    sheet: Sheet, title: str | None, assignment: str, points: Fraction | None
) -> Column:
    system = _system(sheet)
    index = _index(sheet, system, title, assignment)
    heading, points_row = sheet.header[index], _points_row(sheet)
    if title_key(heading) in ID_TITLES:
        raise SetupError(f"{heading} holds ids, and not marks.")
    if points_row and "read only" in points_row[index]:
        raise SetupError(f"{heading} is a total, which Canvas works out itself.")
    if points is None and system is System.CANVAS:
        points = _points(points_row[index] if points_row else "", heading)
    elif points is None and (stated := points_in_title(heading)):
        points = _points(stated, heading)
    elif points is None and system is not System.MOODLE and may_state_points(heading):
        raise SetupError(f"The title {heading} may or may not state its points. Give --points.")
    return Column(index, system, points, _decimal_mark(sheet, index, system))


def _points_row(sheet: Sheet) -> Row | None:
    return next((row for row in sheet.body[:4] if _POINTS_ROW in map(title_key, row.cells)), None)


def _system(sheet: Sheet) -> System | None:
    if _points_row(sheet) or {"id", "sis login id", "section"} <= set(sheet.titles):
        return System.CANVAS
    if any(map(BLACKBOARD_ID.search, sheet.header.cells)):
        return System.BLACKBOARD
    return System.MOODLE if sheet.body and is_a_participant(sheet.body[0][0]) else None


def _index(sheet: Sheet, system: System | None, title: str | None, assignment: str) -> int:
    headings = dict(enumerate(sheet.header.cells))
    graded = [i for i, h in headings.items() if CANVAS_ID.search(h) or BLACKBOARD_ID.search(h)]
    if title:
        found = [i for i, h in headings.items() if title_key(h) == title_key(title)]
        found = found or [i for i, h in headings.items() if bare_title(h) == title_key(title)]
        if system and not found:
            found = [i for i, h in headings.items() if title_key(h) == without_id(title)]
    elif system is System.MOODLE:
        found = [i for i, h in headings.items() if title_key(h) in _MOODLE_GRADE]
    else:
        found = [i for i, h in headings.items() if squashed(bare_title(h)) == squashed(assignment)]
        # A lone column that has marks already is more likely another assignment's.
        if not found and system and len(graded) == 1 and not _has_marks(sheet, graded[0]):
            found = graded
    if len(found) == 1:
        return found[0]
    if not found and not system:
        index = len(sheet.header.raw)
        sheet.put(sheet.header, index, title or assignment)
        for row in sheet.body:
            sheet.put(row, index, "")
        return index
    # A title that Canvas does not know would make a new assignment there.
    choices = listed([headings[index] for index in found or graded or headings], most=20)
    problem = f"{'Several columns match' if found else 'No column is titled'} {title or assignment}"
    raise SetupError(f"{problem}. Name one of these with --column: {choices}.")


def _has_marks(sheet: Sheet, column: int) -> bool:
    return any(re.match(r"\d", row[column]) for row in _student_rows(sheet))


def _points(text: str, where: str) -> Fraction:
    """Reads 10, 10.00, 10,5 and 1.000,00. With 1,000 the mark could mean either."""
    number = re.fullmatch(r"(\d+|\d{1,3}(?:[., ]\d{3})+(?=[.,]))(?:[.,](\d{1,2}|\d{4,}))?", text)
    points = Fraction(f"{re.sub(r'[., ]', '', number[1])}.{number[2] or 0}") if number else 0
    if not points:
        raise SetupError(f'For {where}, the points are "{text}", which is unclear. Give --points.')
    return Fraction(points)


def _decimal_mark(sheet: Sheet, column: int, system: System | None) -> str:
    """Other columns may hold what only looks like a number, such as the tutorial 2.1."""
    own = [row[column + (system is System.MOODLE)] for row in sheet.body]
    usual = "," if sheet.separator == ";" else "."
    for cells in (own, [cell for row in sheet.body for cell in row.cells]):
        numbers = (re.fullmatch(r"\d+([.,])(?:\d{1,2}|\d{4,})", cell) for cell in cells)
        if marks := {number[1] for number in numbers if number}:
            return usual if usual in marks else marks.pop()
    return usual
