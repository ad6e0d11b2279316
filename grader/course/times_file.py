"""The marker's CSV of when each submission was handed in."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path

from grader.course.lateness import Deadline
from grader.course.moments import day_first_in, read_moment
from grader.course.problems import Problems
from grader.course.roster import Roster
from grader.errors import SetupError
from grader.ids import GROUP_TITLES, ID_TITLES, is_a_participant, is_rounded
from grader.intake.submission import Submission
from grader.sheet import Sheet, read_sheet

_TIME_TITLES = (r"submi|handed|turned in|abgabe", r"time|date|when|modified")
_NOT_A_TIME = re.compile(r"\(grade\)|\bdue\b|\bid\b|lateness|count|status|allow|^submission$")
_EARLIEST = timedelta(days=366)
_NO_TIME = ("", "-", "n/a")


def read_times(
    path: Path, submissions: Sequence[Submission], deadline: Deadline, *, from_moodle: bool
) -> tuple[dict[str, datetime], list[str]]:
    """Each submission's time by its id, and the ids in the file that match nobody."""
    wanted = "an id column and a time column, such as id,submitted_at"
    sheet = read_sheet(
        path, lambda titles: bool(_time_columns(titles) and _id_columns(titles)), wanted
    )
    if not (by_line := _times_by_line(sheet, deadline)):
        return {}, []
    is_a_worksheet = from_moodle and is_a_participant(sheet.body[0][0])
    columns = [0] if is_a_worksheet else _id_columns(sheet.titles)
    roster = Roster(sheet, sheet.body, columns, columns, "Keep one column of ids", is_a_log=True)
    matches = roster.matches(submissions, roster.moodle_teams(submissions) if from_moodle else {})

    problems = Problems()
    owners: dict[int, str] = {}
    times: dict[str, datetime] = {}
    for match in matches:
        for line in (row.line for row in match.rows if row.line in by_line):
            if owners.setdefault(line, id := match.work.id) != id:
                problems.add(path, line, f"this could be the time of {owners[line]} or of {id}.")
            elif times.setdefault(id, by_line[line]) != by_line[line]:
                problems.add(path, line, f"{id} has another time above. Keep one.")
    unmatched = [row for row in sheet.body if row.line in by_line and row.line not in owners]
    for row in unmatched:
        if rounded := next(filter(is_rounded, (row[column] for column in columns)), None):
            problems.add(path, row.line, f"the id {rounded} has lost digits.")
    problems.raise_if_any()
    return times, [row[columns[0]] for row in unmatched]


def _times_by_line(sheet: Sheet, deadline: Deadline) -> dict[int, datetime]:
    texts, path = _time_texts(sheet), sheet.path
    orders = {day_first_in(text) for text in texts.values()} - {None}
    if len(orders) > 1:
        raise SetupError(f"{path} has the day first in some dates, and the month first in others.")
    problems, times = Problems(), {}
    for line, text in texts.items():
        try:
            times[line] = read_moment(text, deadline.last_moment.tzinfo, next(iter(orders), None))
        except ValueError as error:
            problems.add(path, line, f"the time {error}.")
            continue
        if deadline.last_moment - times[line] > _EARLIEST:
            message = f"the time reads as {times[line]:%d %B %Y}, over a year before the deadline."
            problems.add(path, line, f"{message} Use YYYY-MM-DD.")
    problems.raise_if_any()
    return times


def _id_columns(titles: list[str]) -> list[int]:
    """A group's name will do only where it is the one id there is."""
    ids = [titles.index(title) for title in ID_TITLES if title in titles]
    return ids or [titles.index(title) for title in GROUP_TITLES if title in titles]


def _time_columns(titles: list[str]) -> list[int]:
    for pattern in _TIME_TITLES:
        found = [
            column
            for column, title in enumerate(titles)
            if re.search(pattern, title) and not _NOT_A_TIME.search(title)
        ]
        if found:
            return found
    return []


def _time_texts(sheet: Sheet) -> dict[int, str]:
    """By line. A date and a time may have a column each."""
    columns = _time_columns(sheet.titles)
    titles = [sheet.titles[column] for column in columns]
    if len(columns) > 1 and not (len(columns) == 2 and "date" in titles[0] and "time" in titles[1]):
        raise SetupError(
            f"{sheet.path} has several columns of times: {', '.join(titles)}. Keep one."
        )
    texts = {row.line: " ".join(row[column] for column in columns).strip() for row in sheet.body}
    return {line: text for line, text in texts.items() if text.lower() not in _NO_TIME}
