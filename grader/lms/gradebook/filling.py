"""Writes each student's mark in their row, and lists the rows that are left alone."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from fractions import Fraction

from grader.lms.gradebook.column import Column
from grader.lms.ids import ID_TITLES
from grader.lms.people import Person
from grader.lms.roster import Roster
from grader.lms.sheet import Row, Sheet, columns_titled
from grader.model.results import Status, SubmissionResult
from grader.util.numbers import rounded

_EXCUSED = ("ex", "n/a", "exempt", "excused")
_NO_MARK = ("", "-", "needs grading", "needs marking", "in progress")
_OUR_COMMENT = re.compile(r"\[Autograder: [^\[\]]*\]")
_ID = re.compile(r"[+@-][\w.@-]+")
_FORMULA = re.compile(r'(?!="[^"]*"$)[=+@-].')


class Remark(Enum):
    """Something to tell the marker: its heading, and whether they have to act on it."""

    INEXACT = ("Matched by name, or by part of the id", False)
    INVALID = ("Given 0 for the program, as it could not be marked", False)
    REPLACED = ("Had another mark, now replaced", False)
    NO_SUBMISSION = ("No submission, so left alone", False)
    EXCUSED = ("Excused, so left alone", False)
    REVIEW = ("Under review, so left alone", True)
    ERROR = ("The grader failed, so left alone", True)
    LOCKED = ("Locked, so left alone", True)
    OUTDATED = (
        "Left alone, as this file has a later attempt or due date than `grader run` was given",
        True,
    )
    CONTESTED = ("Left alone, as several submissions or rows have the id", True)
    NO_ROW = ("Marked, but in no row", True)
    UNKNOWN_MEMBER = ("In a group, but in no row", True)

    @property
    def heading(self) -> str:
        return self.value[0]

    @property
    def is_unfinished(self) -> bool:
        return self.value[1]


@dataclass
class Filling:
    """How many cells were filled, and the people that each remark is about."""

    filled: int = 0
    remarks: dict[Remark, list[str]] = field(default_factory=lambda: defaultdict(list))


def fill(
    roster: Roster,
    column: Column,
    results: Sequence[SubmissionResult],
    groups: Mapping[str, list[Person]],
    summary_of: Callable[[SubmissionResult], str],
    is_outdated: Callable[[SubmissionResult, Row], bool],
) -> Filling:
    """Puts the marks in `roster.sheet`, and their summaries if it has a column of comments."""
    sheet = roster.sheet
    filling = Filling()
    results_by_line = _results_by_line(roster, results, groups, filling)
    describe = _describer(roster)
    comments = column.book.comment_column(column.index)
    for row in roster.rows:
        row_results = results_by_line.get(row.line, [])
        old = row[column.index]
        if reason := _reason_to_leave(column, row, row_results):
            filling.remarks[reason].append(describe(row))
            continue
        result = row_results[0]
        if is_outdated(result, row):
            filling.remarks[Remark.OUTDATED].append(describe(row))
            continue
        new = _format_mark(result, column, row)
        sheet.put(row, column.index, new)
        if comments is not None and (text := _comment(row[comments], summary_of(result))):
            sheet.put(row, comments, text)
        filling.filled += 1
        if old.lower() not in _NO_MARK and _differs(old, new):
            filling.remarks[Remark.REPLACED].append(f"{describe(row)}: {old} to {new}")
        if result.status is Status.INVALID:
            filling.remarks[Remark.INVALID].append(describe(row))
    return filling


def sheet_to_import(roster: Roster, column: Column) -> Sheet:
    """Returns a roster whole, but of a system's export only our marks: others may be outdated."""
    sheet = roster.sheet
    kept = column.book.columns_to_import(column.index)
    if kept is None:
        return sheet
    # An importer would put back the old mark of a row that is left alone, or erase a newer one.
    left_alone = {row.line for row in roster.rows if (row.line, column.index) not in sheet.edits}
    # Students choose their own names. An importer goes by the ids, which must stay as they are.
    ids = {*roster.id_columns, *columns_titled(ID_TITLES, sheet.titles)} - {*_name_columns(sheet)}
    # In another language, any column may be one of ids, so the cell's shape decides.
    before_the_mark = [index for index in kept if index < column.index]
    for row in roster.rows:
        for index in before_the_mark:
            if _FORMULA.match(row[index]) and not (index in ids and _ID.fullmatch(row[index])):
                sheet.put(row, index, f"'{row[index]}")
    return sheet.with_only(kept, without_lines=left_alone)


def _results_by_line(
    roster: Roster,
    results: Sequence[SubmissionResult],
    groups: Mapping[str, list[Person]],
    filling: Filling,
) -> dict[int, list[SubmissionResult]]:
    """Returns the results that match each row, and adds a remark for anyone who has no row."""
    teams = roster.teams_of(groups)
    # Outside Moodle, a gradebook's own column of groups may hold tutorial groups.
    if roster.from_moodle:
        teams = {**roster.own_teams(results), **teams}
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


def _comment(old: str, summary: str) -> str | None:
    """Returns the new comment. Only our earlier summary is replaced, and never a marker's words."""
    ours = f"[Autograder: {re.sub(r'[][<>&]', ' ', summary)}]"
    if _OUR_COMMENT.search(old):
        return _OUR_COMMENT.sub(lambda _: ours, old)
    return None if old else ours


def _reason_to_leave(column: Column, row: Row, results: list[SubmissionResult]) -> Remark | None:
    if not results:
        return Remark.NO_SUBMISSION
    if row[column.index].lower() in _EXCUSED:
        return Remark.EXCUSED
    if len(results) > 1:
        return Remark.CONTESTED
    if results[0].status is Status.REVIEW:
        return Remark.REVIEW
    if results[0].status is Status.ERROR:
        return Remark.ERROR
    if column.book.is_locked(row):
        return Remark.LOCKED
    return None


def _format_mark(result: SubmissionResult, column: Column, row: Row) -> str:
    score = result.score or Fraction(0)
    points = column.points_in(row)
    if points is not None and result.max_score:
        # Rounding up must not pass the maximum, or Moodle would skip the grade.
        score = min(Fraction(str(rounded(score * points / result.max_score))), points)
    places = 2 if points is None else 6
    return str(rounded(score, places=places)).replace(".", column.decimal_mark)


def _differs(cell: str, text: str) -> bool:
    try:
        return float(cell.replace(",", ".")) != float(text.replace(",", "."))
    except ValueError:
        return True


def _name_columns(sheet: Sheet) -> list[int]:
    columns = []
    for column, title in enumerate(sheet.titles):
        if title == "student" or re.fullmatch(r"(?!user|section|group|github).*name", title):
            columns.append(column)
    return columns


def _describer(roster: Roster) -> Callable[[Row], str]:
    """Returns a function that gives a row's `Name (id)`, or only the id if it has no name."""
    name_columns = _name_columns(roster.sheet)
    id_columns = columns_titled(ID_TITLES, roster.sheet.titles)
    if roster.is_a_worksheet:
        name_columns, id_columns = name_columns or [1], [0]

    def describe(row: Row) -> str:
        name = " ".join(row[column] for column in name_columns)
        id = next((row[column] for column in id_columns if row[column]), row[0])
        return f"{name} ({id})" if name.strip() and name != id else id

    return describe
