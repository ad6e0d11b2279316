"""Writes each student's mark in their row, and lists the rows that are left alone."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from fractions import Fraction

from grader.lms.gradebook.column import Column
from grader.lms.ids import ID_TITLES
from grader.lms.people import Person
from grader.lms.roster import Roster
from grader.lms.sheet import Row, Sheet
from grader.model.results import Status, SubmissionResult
from grader.util.numbers import rounded

_EXCUSED = ("ex", "n/a", "exempt", "excused")
_NO_MARK = ("", "-", "needs grading", "needs marking", "in progress")


class Remark(Enum):
    """Something to tell the marker: its heading, and whether they have to act on it."""

    INVALID = ("Given 0 for the program, as it could not be marked", False)
    REPLACED = ("Had another mark, now replaced", False)
    NO_SUBMISSION = ("No submission, so left alone", False)
    EXCUSED = ("Excused, so left alone", False)
    REVIEW = ("Under review, so left alone", True)
    ERROR = ("The grader failed, so left alone", True)
    LOCKED = ("Locked in Moodle, so left alone", True)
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
) -> Filling:
    """Puts the marks in `roster.sheet`."""
    sheet = roster.sheet
    filling = Filling()
    results_by_line = _results_by_line(roster, results, groups, filling)
    for row in roster.rows:
        row_results = results_by_line.get(row.line, [])
        who = _describe_student(sheet, row)
        old = row[column.index]
        if reason := _reason_to_leave(sheet, row, old, row_results):
            filling.remarks[reason].append(who)
            continue
        result = row_results[0]
        new = _format_mark(result, column, row)
        sheet.put(row, column.index, new)
        filling.filled += 1
        if old.lower() not in _NO_MARK and _differs(old, new):
            filling.remarks[Remark.REPLACED].append(f"{who}: {old} to {new}")
        if result.status is Status.INVALID:
            filling.remarks[Remark.INVALID].append(who)
    return filling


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
        for row in match.rows:
            # Two rows with one id may be two people. Listing the result twice leaves both alone.
            if not any(result is other for other in by_line[row.line]):
                by_line[row.line] += [result] * len(match.rows)
    return by_line


def _reason_to_leave(
    sheet: Sheet, row: Row, cell: str, results: list[SubmissionResult]
) -> Remark | None:
    if not results:
        return Remark.NO_SUBMISSION
    if cell.lower() in _EXCUSED:
        return Remark.EXCUSED
    if len(results) > 1:
        return Remark.CONTESTED
    if results[0].status is Status.REVIEW:
        return Remark.REVIEW
    if results[0].status is Status.ERROR:
        return Remark.ERROR
    if _cells_by_title(sheet, row).get("grade can be changed") == "No":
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


def _cells_by_title(sheet: Sheet, row: Row) -> dict[str, str]:
    return dict(zip(sheet.titles, row.cells, strict=False))


def _describe_student(sheet: Sheet, row: Row) -> str:
    """Returns `Name (id)`, or only the id if the row has no name."""
    cells = _cells_by_title(sheet, row)
    name = " ".join(
        cell for title, cell in cells.items() if title.endswith("name") or title == "student"
    )
    id = next((cells[title] for title in ID_TITLES if cells.get(title)), row[0])
    return f"{name} ({id})" if name.strip() and name != id else id
