"""Decides what goes in each cell, and what is left alone."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from fractions import Fraction

from grader.lms.gradebook.column import Column
from grader.lms.ids import ID_TITLES
from grader.lms.roster import Person, Roster
from grader.lms.sheet import Row, Sheet
from grader.model.results import Status, SubmissionResult
from grader.util.numbers import rounded

_EXCUSED = ("ex", "n/a", "exempt", "excused")
_NO_MARK = ("", "-", "needs grading", "needs marking", "in progress")


class Remark(Enum):
    """Each has its heading, and says whether the marker has more to do."""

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
    filled: int = 0
    remarks: dict[Remark, list[str]] = field(default_factory=lambda: defaultdict(list))


def fill(
    roster: Roster,
    column: Column,
    results: Sequence[SubmissionResult],
    groups: Mapping[str, list[Person]],
) -> Filling:
    sheet, filling = roster.sheet, Filling()
    # Elsewhere a column of groups may be the tutorials'.
    teams = {**(roster.own_teams(results) if roster.from_moodle else {}), **roster.teams_of(groups)}
    matches = roster.matches(results, teams)
    marked = {match.person for match in matches}
    for member, rows in (member for team in teams.values() for member in team):
        if not rows and member not in marked:
            filling.remarks[Remark.UNKNOWN_MEMBER].append(member)
    claims: dict[int, list[SubmissionResult]] = defaultdict(list)
    for match in matches:
        result = match.work
        if not match.rows:
            who = (
                result.title if match.person == result.id else f"{match.person}, of {result.title}"
            )
            filling.remarks[Remark.NO_ROW].append(who)
        for row in match.rows:
            # Two rows with one id may be two people, so each is left with a double claim.
            if not any(result is other for other in claims[row.line]):
                claims[row.line] += [result] * len(match.rows)
    for row in roster.rows:
        own = claims.get(row.line, [])
        who = _who(sheet, row)
        remark = _reason_to_leave(row[column.index], own) or _lock(sheet, row)
        if not remark:
            text = _mark(own[0], column, row)
            if row[column.index].lower() not in _NO_MARK and _differs(row[column.index], text):
                filling.remarks[Remark.REPLACED].append(f"{who}: {row[column.index]} to {text}")
            sheet.put(row, column.index, text)
            filling.filled += 1
            remark = Remark.INVALID if own[0].status is Status.INVALID else None
        if remark:
            filling.remarks[remark].append(who)
    return filling


def _reason_to_leave(cell: str, own: list[SubmissionResult]) -> Remark | None:
    if not own:
        return Remark.NO_SUBMISSION
    if cell.lower() in _EXCUSED:
        return Remark.EXCUSED
    if len(own) > 1:
        return Remark.CONTESTED
    return {Status.REVIEW: Remark.REVIEW, Status.ERROR: Remark.ERROR}.get(own[0].status)


def _lock(sheet: Sheet, row: Row) -> Remark | None:
    cells = dict(zip(sheet.titles, row.cells, strict=False))
    return Remark.LOCKED if cells.get("grade can be changed") == "No" else None


def _mark(result: SubmissionResult, column: Column, row: Row) -> str:
    score, points = result.score or Fraction(0), column.points_in(row)
    if points is not None and result.max_score:
        # Rounding up must not pass the maximum, or Moodle would skip the grade.
        score = min(Fraction(str(rounded(score * points / result.max_score))), points)
    return str(rounded(score, places=2 if points is None else 6)).replace(".", column.decimal_mark)


def _differs(cell: str, text: str) -> bool:
    try:
        return float(cell.replace(",", ".")) != float(text.replace(",", "."))
    except ValueError:
        return True


def _who(sheet: Sheet, row: Row) -> str:
    cells = dict(zip(sheet.titles, row.cells, strict=False))
    name = " ".join(
        cell for title, cell in cells.items() if title.endswith("name") or title == "student"
    )
    id = next((cells[title] for title in ID_TITLES if cells.get(title)), row[0])
    return f"{name} ({id})" if name.strip() and name != id else id
