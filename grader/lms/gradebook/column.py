"""Opens a gradebook, and finds its column of marks, its decimal mark and its columns of ids."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from grader.lms.gradebook.book import Gradebook, bare_title
from grader.lms.ids import ID_TITLES
from grader.lms.roster import Roster
from grader.lms.sheet import Row, Sheet, may_be_a_header, read_sheet, title_key
from grader.lms.system import System
from grader.util.errors import SetupError
from grader.util.text import listed, squashed


@dataclass(frozen=True)
class Column:
    """The column to fill."""

    book: Gradebook
    index: int
    points: Fraction | None
    """What the marker said that the column is out of, if they did."""
    decimal_mark: str

    def points_in(self, row: Row) -> Fraction | None:
        """Return what a row's mark is out of, or None to keep the assignment's own scale."""
        return self.points or self.book.points(self.index, row)


def open_gradebook(
    path: Path, systems: Sequence[System], named: list[str], tab: str | None
) -> Gradebook:
    """Read the export of one of `systems`, or else a plain list of students.

    `named` lists other column titles that help to find the header. `tab` names a workbook's sheet.
    """
    known = {squashed(title_key(title)) for title in (*ID_TITLES, *named)}

    def count_known(titles: list[str]) -> int:
        count = 0
        for title in titles:
            if squashed(title) in known or squashed(bare_title(title)) in known:
                count += 1
        return count

    def header_score(titles: list[str]) -> int:
        # Even one known title beats a row that only has the shape of a header.
        if count := count_known(titles):
            return 2 * count
        return int(may_be_a_header(titles))

    wanted = "a column of ids. Name that column with --id-column"
    sheet = read_sheet(path, header_score, wanted, tab)
    for system in systems:
        if book := system.read_gradebook(sheet):
            return book
    if len(systems) == 1:
        raise SetupError(f"{path} does not have the columns of {systems[0].name}'s export.")
    if not count_known(sheet.titles):
        raise SetupError(f"{path} has no header row with {wanted}.")
    return Gradebook(sheet)


def find_column(
    book: Gradebook, title: str | None, assignment: str, points: Fraction | None
) -> Column:
    """Find the column to fill. If a plain list of students lacks it, add it."""
    index = _column_index(book, title, assignment)
    book.require_fillable(index)
    column = Column(book, index, points, _decimal_mark(book, index))
    if book.rows:
        # This raises now if the points are unclear, before any student is matched to a row.
        column.points_in(book.rows[0])
    return column


def roster_of(target: Column, id_title: str | None, download: System | None) -> Roster:
    """Return the gradebook's roster, with the columns of ids that students will be found by.

    `id_title` is the column that the marker chose, if any. `download` is the course system that the
    submissions came from.
    """
    book = target.book
    sheet, titles = book.sheet, book.sheet.titles
    is_numbered = bool(download and download.numbers_participants)
    other_columns = [column for column in book.id_columns() if column != target.index]
    hint = "Choose with --id-column or, for groups' work, list their members with --groups"
    if id_title:
        if title_key(id_title) not in titles:
            choices = listed(sheet.header.cells, 20)
            raise SetupError(f"No column is titled {id_title}. They are: {choices}.")
        id_columns = [titles.index(title_key(id_title))]
        other_columns = []
    elif download and download.name == book.system and book.own_id_title in titles:
        id_columns = [titles.index(book.own_id_title)]
    elif download and is_numbered:
        # A participant number means nothing elsewhere, and might equal someone's student number.
        id_columns = [0] if book.is_a_worksheet else []
        if not id_columns:
            hint = f"Those ids exist only in {download.name}, so use its grading worksheet"
    else:
        id_columns = other_columns
    member_columns = id_columns + [column for column in other_columns if column not in id_columns]
    if not book.rows:
        raise SetupError(f"{sheet.path} lists no students.")
    return Roster(
        sheet,
        book.rows,
        id_columns,
        member_columns,
        hint,
        is_numbered,
        by_name=bool(download and download.has_internal_ids and not id_title),
        is_a_worksheet=book.is_a_worksheet,
        group_columns=book.group_columns,
    )


def _column_index(book: Gradebook, title: str | None, assignment: str) -> int:
    sheet, graded = book.sheet, book.graded
    headings = sheet.header.cells
    if title:
        found = _columns_with_title(book, title)
    elif book.is_a_worksheet:
        found = graded
    else:
        found = _columns_where(sheet, lambda t: squashed(book.name_of(t)) == squashed(assignment))
        # The only grade column is used if it is empty. If not, it may be another assignment's.
        if not found and len(graded) == 1 and not _has_marks(book, graded[0]):
            found = graded
    if len(found) == 1:
        return found[0]
    # Only a plain roster gets a new column: in a course system, that could create an assignment.
    if not found and not book.system:
        return _add_column(sheet, title or assignment)
    problem = "Several columns match" if found else "No column is titled"
    choices = [headings[index] for index in found or graded] or headings
    raise SetupError(
        f"{problem} {title or assignment}. "
        f"Name one of these with --column: {listed(choices, most=20)}."
    )


def _columns_with_title(book: Gradebook, title: str) -> list[int]:
    """Look for the exact title, and then for one that differs only by its points or its id."""
    found = _columns_where(book.sheet, lambda text: title_key(text) == title_key(title))
    if not found:
        found = _columns_where(book.sheet, lambda text: book.name_of(text) == title_key(title))
    if not found and book.system:
        found = _columns_where(book.sheet, lambda text: title_key(text) == book.name_of(title))
    return found


def _columns_where(sheet: Sheet, matches: Callable[[str], bool]) -> list[int]:
    return [index for index, heading in enumerate(sheet.header.cells) if matches(heading)]


def _add_column(sheet: Sheet, title: str) -> int:
    # A workbook may have cells to the right of its last title.
    index = len(sheet.header.raw)
    if sheet.workbook:
        index = max(len(row.raw) for row in [sheet.header, *sheet.body])
    sheet.put(sheet.header, index, title)
    for row in sheet.body:
        sheet.put(row, index, "")
    return index


def _has_marks(book: Gradebook, column: int) -> bool:
    return any(re.match(r"\d", row[column]) for row in book.rows)


def _decimal_mark(book: Gradebook, column: int) -> str:
    """Return the decimal mark of the column's own numbers, or else that of the whole sheet.

    The column comes first because other cells may only look like numbers, such as tutorial 2.1.
    """
    all_cells = (cell for row in book.sheet.body for cell in row.cells)
    usual = "," if book.sheet.separator == ";" else "."
    for cells in (book.sample_numbers(column), all_cells):
        marks = set()
        for cell in set(cells):
            if number := re.fullmatch(r"\d+([.,])(?:\d{1,2}|\d{4,})", cell):
                marks.add(number[1])
        if marks:
            return usual if usual in marks else marks.pop()
    return usual
