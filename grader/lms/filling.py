"""Writes marks into one column of an exported gradebook.

`open_gradebook` and `find_column` find the column of marks, its decimal mark and the columns of
ids. `fill` then writes each student's mark in their row, and lists the rows that are left alone.

This module also reads the marker's file of groups, so that a team's mark reaches every member.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

from grader.lms.gradebook import OUR_COMMENT, Gradebook, bare_title, our_comment
from grader.lms.ids import GROUP_TITLES, ID_TITLES, group_label, is_blank, plain_id
from grader.lms.remarks import Remark
from grader.lms.roster import Person, Roster
from grader.lms.sheet import Row, Sheet, columns_titled, may_be_a_header, read_sheet, title_key
from grader.lms.system import System
from grader.model.results import Status, SubmissionResult
from grader.util.errors import SetupError
from grader.util.numbers import out_of, rounded, scaled
from grader.util.text import listed, squashed

_EXCUSED = ("ex", "exempt", "excused")
_NO_MARK = ("", "-", "needs grading", "needs marking", "in progress")
_ID = re.compile(r"[+@-][\w.@-]+")
_FORMULA = re.compile(r'(?!="[^"]*"$)[=+@-].')
_MEMBER_TITLE = re.compile(
    r"members|students|(?:member|student) ?#?\d+"
    r"(?: (?:id|no|number|roll|login|username|e-?mail)\b.*)?"
)
_OTHER_ID_TITLE = re.compile(r"(?:(?:canvas|sis|user|login|student|member) )+id")


@dataclass(frozen=True)
class Column:
    """The column to fill."""

    book: Gradebook
    index: int
    points: Fraction | None
    """The column's maximum, if the marker gave it with --points."""
    decimal_mark: str
    has_percent_signs: bool
    """True if the marks that the column already holds are written like 85%."""

    def needs_a_percent_sign(self, row: Row) -> bool:
        # A workbook would show 15 as 1500% in such a cell, so no other scale can be right there.
        if (row.line, self.index) in self.book.sheet.percent_cells:
            return True
        return self.has_percent_signs and self.points in (None, 100)

    def excuses(self, row: Row) -> bool:
        """Return True if the cell clearly excuses its student. `N/A` may only mean no work."""
        return row[self.index].lower() in _EXCUSED

    def points_in(self, row: Row) -> Fraction | None:
        """Return what a row's mark is out of, or None to keep the assignment's own scale."""
        if self.needs_a_percent_sign(row):
            return Fraction(100)
        return self.points or self.book.points(self.index, row)


@dataclass
class Filling:
    """The rows that were filled, and the people that each remark is about."""

    filled: list[Row] = field(default_factory=list)
    remarks: dict[Remark, list[str]] = field(default_factory=lambda: defaultdict(list))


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
    marks = [row[index] for row in book.rows if _is_a_mark(row[index])]
    has_percent_signs = bool(marks) and all(mark.endswith("%") for mark in marks)
    column = Column(book, index, points, _decimal_mark(book, index), has_percent_signs)
    if book.rows:
        # This raises now if the points are unclear, before any student is matched to a row.
        column.points_in(book.rows[0])
    return column


def roster_of(
    target: Column, id_title: str | None, download: System | None, *, is_anonymous: bool
) -> Roster:
    """Return the gradebook's roster, with the columns of ids that students will be found by.

    `id_title` is the column that the marker chose, if any. `download` is the course system that the
    submissions came from, and `is_anonymous` says that it gave no names.
    """
    book = target.book
    sheet, titles = book.sheet, book.sheet.titles
    is_numbered = bool(download and download.numbers_participants)
    other_columns = [column for column in book.id_columns() if column != target.index]
    hint = "Choose with --id-column which column holds the ids. For group work, add --groups"
    if download and download.anonymous_help and is_anonymous:
        hint = download.anonymous_help
    if id_title:
        if title_key(id_title) not in titles:
            choices = listed(sheet.header.cells, 20)
            raise SetupError(f"No column is titled {id_title}. The columns are: {choices}.")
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
        may_be_pulled=not download and not id_title,
    )


def fill(
    roster: Roster,
    column: Column,
    results: Sequence[SubmissionResult],
    groups: Mapping[str, list[Person]],
    as_exported: Callable[[SubmissionResult], SubmissionResult],
    summary_of: Callable[[SubmissionResult], str],
    is_outdated: Callable[[SubmissionResult, Row], bool],
) -> Filling:
    """Write the marks into `roster.sheet`, with summaries if it has a column of comments.

    `as_exported` gives the result that this gradebook should hold. It is called only for the rows
    that are filled, because it may have to ask the marker.
    """
    sheet = roster.sheet
    filling = Filling()
    results_by_line = _results_by_line(roster, results, groups, filling)
    describe = _row_describer(column.book)
    comments = column.book.comment_column(column.index)
    for row in roster.rows:
        if column.book.is_a_test_student(row):
            continue
        row_results = results_by_line.get(row.line, [])
        old = row[column.index]
        reason = _reason_to_leave(column, row, row_results)
        if not reason and is_outdated(row_results[0], row):
            reason = Remark.OUTDATED
        if reason:
            # The old mark may be from an earlier export, for work that no longer counts.
            kept = f": keeps its {old}" if _is_a_mark(old) else ""
            filling.remarks[reason].append(describe(row) + kept)
            continue
        result = as_exported(row_results[0])
        new = _format_mark(result, column, row)
        sheet.put(row, column.index, new)
        if comments is not None and (text := _updated_comment(row[comments], summary_of(result))):
            sheet.put(row, comments, text)
        filling.filled.append(row)
        if old.lower() not in _NO_MARK and _differs(old, new):
            filling.remarks[Remark.REPLACED].append(f"{describe(row)}: {old} to {new}")
        if result.status is Status.INVALID:
            filling.remarks[Remark.INVALID].append(describe(row))
        if (result.score or 0) > result.max_score:
            remark = Remark.WITH_A_BONUS if column.book.takes_a_bonus else Remark.BONUS_CUT
            earned = out_of(result.score, result.max_score)
            filling.remarks[remark].append(f"{describe(row)}: earned {earned}")
    return filling


def sheet_to_import(roster: Roster, column: Column) -> Sheet:
    """Return the sheet to save once it has been filled.

    A plain list of students is kept whole. A course system's export is cut down to the rows that we
    filled and the columns that its importer needs, because its other marks may be out of date.
    """
    sheet = roster.sheet
    kept = column.book.columns_to_import(column.index)
    if kept is None:
        return sheet
    # An importer would put back the old mark of a row that is left alone, or erase a newer one.
    left_alone = {row.line for row in roster.rows if (row.line, column.index) not in sheet.edits}
    # Students choose their own names, so a cell that looks like a formula is escaped with a quote.
    # But the importer finds students by their ids, which must stay as they are.
    named = set(column.book.name_columns())
    ids = {*roster.id_columns, *columns_titled(ID_TITLES, sheet.titles)} - named
    # If the titles are not in English, any column may be listed in `ids`. So a cell is spared only
    # if it also has the shape of an id.
    before_the_mark = [index for index in kept if index < column.index]
    for row in roster.rows:
        for index in before_the_mark:
            if _FORMULA.match(row[index]) and not (index in ids and _ID.fullmatch(row[index])):
                sheet.put(row, index, f"'{row[index]}")
    return sheet.with_only(kept, without_lines=left_alone)


def read_groups(path: Path) -> dict[str, list[Person]]:
    """Read the marker's file of groups, and return each group's members by its `group_label`.

    The file may have a row for each member, or a row for each group.
    """
    sheet = read_sheet(
        path,
        lambda titles: len(titles) > 1 and any(title in GROUP_TITLES for title in titles),
        "a group column and a member column, such as group,member",
    )
    group_column = columns_titled(GROUP_TITLES, sheet.titles)[0]
    member_columns, id_columns = _people_columns(sheet.titles)
    if not id_columns and not member_columns:
        raise SetupError(f"{path} needs a column of ids, titled member or id.")

    groups: dict[str, list[Person]] = defaultdict(list)
    rows_with_a_group = 0
    lines_without_a_group = []
    for row in sheet.body:
        members = _members_in_row(row, member_columns, id_columns)
        if label := group_label(row[group_column]):
            rows_with_a_group += 1
            if members:
                groups[label] += members
        elif members and not row[group_column]:
            lines_without_a_group.append(row.line)
    if not groups:
        raise SetupError(f"{path} lists no group.")
    # A blank usually means no group. But if most groups are named on one row only, the blanks may
    # be merged cells, which a spreadsheet saves with the name on the first row.
    if lines_without_a_group and len(groups) > rows_with_a_group / 2:
        line = lines_without_a_group[0]
        raise SetupError(f"{path}:{line}: this row has no group. Fill it in, or remove it.")
    return groups


def _column_index(book: Gradebook, title: str | None, assignment: str) -> int:
    sheet, graded = book.sheet, book.graded
    headings = sheet.header.cells
    if title:
        found = _columns_with_title(book, title)
    elif book.is_a_worksheet:
        if not graded:
            raise SetupError(
                f"{sheet.path} looks like Moodle's worksheet, but its column of grades or of "
                "maximum grades is missing or has been changed. Download it again, and don't "
                "edit it."
            )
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
    return any(_is_a_mark(row[column]) for row in book.rows)


def _is_a_mark(cell: str) -> bool:
    return cell[:1].isdecimal()


def _decimal_mark(book: Gradebook, column: int) -> str:
    """Return the decimal mark of the column's own numbers, or else that of the whole sheet.

    The column comes first because other cells may only look like numbers, such as tutorial 2.1.
    """
    all_cells = (cell for row in book.sheet.body for cell in row.cells)
    usual = "," if book.sheet.separator == ";" else "."
    for cells in (book.sample_numbers(column), all_cells):
        marks = set()
        for cell in set(cells):
            if number := re.fullmatch(r"\d+([.,])(?:\d{1,2}|\d{4,})(?: ?%)?", cell):
                marks.add(number[1])
        if marks:
            return usual if usual in marks else marks.pop()
    return usual


def _results_by_line(
    roster: Roster,
    results: Sequence[SubmissionResult],
    groups: Mapping[str, list[Person]],
    filling: Filling,
) -> dict[int, list[SubmissionResult]]:
    """Return the results that match each row, and add a remark for anyone who has no row."""
    teams = roster.teams_of(groups, results)
    matches = roster.matches(results, teams)

    marked = {match.person for match in matches}
    for members in teams.values():
        for member, rows in members:
            if not rows and member not in marked:
                filling.remarks[Remark.UNKNOWN_MEMBER].append(member)

    by_line: dict[int, list[SubmissionResult]] = defaultdict(list)
    for match in matches:
        result = match.work
        if not match.rows:
            who = result.title
            if match.person != result.id:
                who = f"{match.person}, of {who}"
            filling.remarks[Remark.NO_ROW].append(who)
        elif match.is_inexact and len(match.rows) == 1:
            filling.remarks[Remark.INEXACT].append(f"{result.title}: line {match.rows[0].line}")
        for row in match.rows:
            # Two rows with one id may be two people. Listing the result twice leaves both alone.
            if not any(result is other for other in by_line[row.line]):
                by_line[row.line] += [result] * len(match.rows)
    return by_line


def _updated_comment(old: str, summary: str) -> str | None:
    """Return the new text for a comment cell, or None to leave it as it is.

    Only our own earlier summary is ever replaced, and never what a marker wrote.
    """
    ours = our_comment(summary)
    if OUR_COMMENT.search(old):
        return OUR_COMMENT.sub(lambda _: ours, old)
    return None if old else ours


def _reason_to_leave(column: Column, row: Row, results: list[SubmissionResult]) -> Remark | None:
    """Return the reason why a row must not be filled, or None if it may be."""
    if not results:
        return Remark.NO_SUBMISSION
    if column.excuses(row) or row[column.index].lower() == "n/a":
        return Remark.EXCUSED
    if len(results) > 1:
        return Remark.CONTESTED
    if unsettled := Remark.for_unsettled(results[0]):
        return unsettled
    return Remark.LOCKED if column.book.is_locked(row) else None


def _format_mark(result: SubmissionResult, column: Column, row: Row) -> str:
    """Return the score as text, scaled to the column's points and with its decimal mark."""
    score = result.score or Fraction(0)
    points = column.points_in(row)
    if points is not None and result.max_score:
        score = scaled(score, result.max_score, points)
        if not column.book.takes_a_bonus:
            score = min(score, points)
    places = 2 if points is None else 6
    text = str(rounded(score, places=places)).replace(".", column.decimal_mark)
    return f"{text}%" if column.needs_a_percent_sign(row) else text


def _differs(cell: str, text: str) -> bool:
    try:
        old, new = (float(mark.rstrip("%").replace(",", ".")) for mark in (cell, text))
    except ValueError:
        return True
    return old != new


def _row_describer(book: Gradebook) -> Callable[[Row], str]:
    """Return a function that gives a row's `Name (id)`, or only the id if it has no name."""
    name_columns = book.name_columns()
    id_columns = [0] if book.is_a_worksheet else columns_titled(ID_TITLES, book.sheet.titles)

    def describe(row: Row) -> str:
        name = " ".join(row[column] for column in name_columns)
        id = next((row[column] for column in id_columns if row[column]), row[0])
        return f"{name} ({id})" if name.strip() and name != id else id

    return describe


def _people_columns(titles: list[str]) -> tuple[list[int], list[int]]:
    """Return the columns of members and the columns of ids.

    Each column of members names different people. The columns of ids all describe one person.
    """
    member_columns = []
    id_columns = []
    for column, title in enumerate(titles):
        if _MEMBER_TITLE.fullmatch(title):
            member_columns.append(column)
        if title in ID_TITLES or _OTHER_ID_TITLE.fullmatch(title):
            id_columns.append(column)
    if len(id_columns) == 1 and titles[id_columns[0]] == "member":
        member_columns += id_columns
    return member_columns, id_columns


def _members_in_row(row: Row, member_columns: list[int], id_columns: list[int]) -> list[Person]:
    """Return the people in a row. A cell in `member_columns` may list several."""
    if not member_columns:
        person = [plain_id(row[column]) for column in id_columns if not is_blank(row[column])]
        return [person] if person else []
    members = []
    for column in member_columns:
        for id in re.findall(r"[^;,\s]+", plain_id(row[column])):
            if not is_blank(id):
                members.append([id])
    return members
