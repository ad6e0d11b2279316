"""Reads Canvas's gradebook: who each student is, columns titled `Title (id)`, and totals."""

import re
from fractions import Fraction

from grader.lms.gradebook.book import Gradebook
from grader.lms.gradebook.titles import read_points
from grader.lms.sheet import Row, Sheet, is_a_number, title_key
from grader.util.errors import SetupError

_ID = re.compile(r" ?\(\d+\)$")
_OWN_TITLES = {"id", "sis login id", "section"}


def read(sheet: Sheet) -> Gradebook | None:
    book = _CanvasGradebook(sheet)
    return book if book.points_row or set(sheet.titles) >= _OWN_TITLES else None


class _CanvasGradebook(Gradebook):
    system = "Canvas"
    own_id_title = "id"

    def __init__(self, sheet: Sheet) -> None:
        super().__init__(sheet)
        self.graded = [i for i, title in enumerate(sheet.header.cells) if _ID.search(title)]
        self.points_row = next(filter(self._gives_points, sheet.body[:4]), None)
        self.rows = list(filter(self._is_a_student, sheet.body))

    def _gives_points(self, row: Row) -> bool:
        """In any language, the row's label is indented, and it has numbers but no id."""
        if "points possible" in map(title_key, row.cells):
            return True
        is_indented = any(cell.startswith("  ") and cell.strip() for cell in row.raw[:2])
        has_points = any(is_a_number(row[column]) for column in self.graded)
        return is_indented and has_points and sum(map(bool, row.cells[: self.graded[0]])) == 1

    def _is_a_student(self, row: Row) -> bool:
        is_settings = self.points_row and row.line < self.points_row.line and not row[0]
        is_test_student = row[0] == "Student, Test" or (row[0], row[1]) == ("Student", "Test")
        return not (row is self.points_row or is_settings or is_test_student)

    def require_fillable(self, column: int) -> None:
        super().require_fillable(column)
        if self.points_row and self.points_row[column].startswith("("):
            title = self.sheet.header[column]
            raise SetupError(f"{title} is a total, which Canvas works out itself.")

    def points(self, column: int, row: Row) -> Fraction | None:
        stated = self.points_row[column] if self.points_row else ""
        return read_points(stated, self.sheet.header[column])

    def columns_to_import(self, column: int) -> list[int] | None:
        titles = self.sheet.titles
        # A marker's own roster may have a row of points too.
        is_indented = self.points_row and self.points_row.raw[0].startswith("  ")
        if not self.graded or not (is_indented or "sis login id" in titles):
            return None
        end = titles.index("section") + 1 if "section" in titles else self.graded[0]
        return sorted({*range(min(end, self.graded[0])), column})
