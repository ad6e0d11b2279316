"""Finds a gradebook's column of marks, its maximum, its decimal mark and the students' rows."""

import re
from collections.abc import Callable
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
    """The column to fill."""

    index: int
    system: System | None
    """None for a plain roster."""
    points: Fraction | None
    """What the column is out of. None keeps the assignment's own scale."""
    decimal_mark: str

    def points_in(self, row: Row) -> Fraction | None:
        """Returns what a row's mark is out of. Moodle gives that in the next column."""
        if self.system is System.MOODLE and self.points is None:
            return _read_points(row[self.index + 1], f"line {row.line}")
        return self.points


def roster_of(sheet: Sheet, target: Column, id_title: str | None, download: str | None) -> Roster:
    """Chooses the columns of ids. `download` names the system that the results are from."""
    titles = sheet.titles
    candidates = columns_titled(ID_TITLES, titles) or range(len(titles))
    other_columns = [column for column in candidates if column != target.index]
    system_title = _OWN_ID_TITLES.get(target.system) if target.system else None
    if id_title:
        if title_key(id_title) not in titles:
            choices = listed(sheet.header.cells, 20)
            raise SetupError(f"No column is titled {id_title}. They are: {choices}.")
        id_columns = [titles.index(title_key(id_title))]
        other_columns = []
    elif download == target.system and system_title in titles:
        id_columns = [titles.index(system_title)]
    elif download == System.MOODLE:
        # A participant number means nothing elsewhere, and might equal someone's student number.
        id_columns = [0] if target.system is System.MOODLE else []
    else:
        id_columns = other_columns
    member_columns = id_columns + [column for column in other_columns if column not in id_columns]
    hint = "Choose with --id-column or, for groups' work, list their members with --groups"
    if not id_columns:
        hint = "Those ids exist only in Moodle, so use its grading worksheet"
    rows = _student_rows(sheet)
    if not rows:
        raise SetupError(f"{sheet.path} lists no students.")
    return Roster(sheet, rows, id_columns, member_columns, hint, download == System.MOODLE)


def _student_rows(sheet: Sheet) -> list[Row]:
    """Returns the sheet's body without Canvas's rows of settings and its test student."""
    points_row = _points_row(sheet)
    rows = []
    for row in sheet.body:
        is_settings = points_row and row.line < points_row.line and not row[0]
        is_test_student = row[0] == "Student, Test" or row.cells[:2] == ["Student", "Test"]
        if not (row is points_row or is_settings or is_test_student):
            rows.append(row)
    return rows


def find_column(
    sheet: Sheet, title: str | None, assignment: str, points: Fraction | None
) -> Column:
    """Finds the column to fill. A plain roster that lacks it gets it added."""
    system = _detect_system(sheet)
    index = _column_index(sheet, system, title, assignment)
    heading = sheet.header[index]
    points_row = _points_row(sheet)
    if title_key(heading) in ID_TITLES:
        raise SetupError(f"{heading} holds ids, and not marks.")
    if points_row and "read only" in points_row[index]:
        raise SetupError(f"{heading} is a total, which Canvas works out itself.")
    if points is None and system is System.CANVAS:
        points = _read_points(points_row[index] if points_row else "", heading)
    elif points is None and (stated := points_in_title(heading)):
        points = _read_points(stated, heading)
    elif points is None and system is not System.MOODLE and may_state_points(heading):
        raise SetupError(f"The title {heading} may or may not state its points. Give --points.")
    return Column(index, system, points, _decimal_mark(sheet, index, system))


def _points_row(sheet: Sheet) -> Row | None:
    """Returns the row near the top in which Canvas gives each column's maximum."""
    for row in sheet.body[:4]:
        if _POINTS_ROW in map(title_key, row.cells):
            return row
    return None


def _detect_system(sheet: Sheet) -> System | None:
    if _points_row(sheet) or {"id", "sis login id", "section"} <= set(sheet.titles):
        return System.CANVAS
    if any(map(BLACKBOARD_ID.search, sheet.header.cells)):
        return System.BLACKBOARD
    if sheet.body and is_a_participant(sheet.body[0][0]):
        return System.MOODLE
    return None


def _column_index(sheet: Sheet, system: System | None, title: str | None, assignment: str) -> int:
    headings = sheet.header.cells
    graded = _columns_where(sheet, _is_a_grade_column)
    if title:
        found = _columns_with_title(sheet, system, title)
    elif system is System.MOODLE:
        found = _columns_where(sheet, lambda text: title_key(text) in _MOODLE_GRADE)
    else:
        found = _columns_where(
            sheet, lambda text: squashed(bare_title(text)) == squashed(assignment)
        )
        # The only grade column is used if it is empty. If not, it may be another assignment's.
        if not found and system and len(graded) == 1 and not _has_marks(sheet, graded[0]):
            found = graded
    if len(found) == 1:
        return found[0]
    # Only a plain roster gets a new column: in Canvas, that would create an assignment.
    if not found and not system:
        return _add_column(sheet, title or assignment)
    problem = "Several columns match" if found else "No column is titled"
    choices = [headings[index] for index in found or graded] or headings
    raise SetupError(
        f"{problem} {title or assignment}. "
        f"Name one of these with --column: {listed(choices, most=20)}."
    )


def _columns_with_title(sheet: Sheet, system: System | None, title: str) -> list[int]:
    """Looks for the exact title, and then for one that differs only by its points or its id."""
    found = _columns_where(sheet, lambda text: title_key(text) == title_key(title))
    if not found:
        found = _columns_where(sheet, lambda text: bare_title(text) == title_key(title))
    if not found and system:
        found = _columns_where(sheet, lambda text: title_key(text) == without_id(title))
    return found


def _columns_where(sheet: Sheet, matches: Callable[[str], bool]) -> list[int]:
    return [index for index, heading in enumerate(sheet.header.cells) if matches(heading)]


def _is_a_grade_column(heading: str) -> bool:
    return bool(CANVAS_ID.search(heading) or BLACKBOARD_ID.search(heading))


def _add_column(sheet: Sheet, title: str) -> int:
    index = len(sheet.header.raw)
    sheet.put(sheet.header, index, title)
    for row in sheet.body:
        sheet.put(row, index, "")
    return index


def _has_marks(sheet: Sheet, column: int) -> bool:
    return any(re.match(r"\d", row[column]) for row in _student_rows(sheet))


def _read_points(text: str, where: str) -> Fraction:
    """Reads 10, 10.00, 10,5 or 1.000,00. Refuses 1,000, which may be one or a thousand."""
    number = re.fullmatch(r"(\d+|\d{1,3}(?:[., ]\d{3})+(?=[.,]))(?:[.,](\d{1,2}|\d{4,}))?", text)
    points = Fraction(0)
    if number:
        whole = re.sub(r"[., ]", "", number[1])
        points = Fraction(f"{whole}.{number[2] or 0}")
    if not points:
        raise SetupError(f'For {where}, the points are "{text}", which is unclear. Give --points.')
    return points


def _decimal_mark(sheet: Sheet, column: int, system: System | None) -> str:
    """Returns the decimal mark of the column's own numbers, or else that of the whole sheet.

    The column comes first because others may only look like numbers, such as the tutorial 2.1.
    """
    if system is System.MOODLE:
        column += 1  # The maximum, which is always filled in.
    own_cells = [row[column] for row in sheet.body]
    all_cells = [cell for row in sheet.body for cell in row.cells]
    usual = "," if sheet.separator == ";" else "."
    for cells in (own_cells, all_cells):
        marks = set()
        for cell in cells:
            if number := re.fullmatch(r"\d+([.,])(?:\d{1,2}|\d{4,})", cell):
                marks.add(number[1])
        if marks:
            return usual if usual in marks else marks.pop()
    return usual
