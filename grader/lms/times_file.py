"""Reads the marker's CSV file of when each submission was handed in."""

import re
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from pathlib import Path

from grader.course.datetimes import day_first_in, read_moment
from grader.course.lateness import Deadline
from grader.course.problems import Problems
from grader.intake.submission import Submission
from grader.lms.ids import GROUP_TITLES, ID_TITLES, System, is_a_participant, is_blank, is_rounded
from grader.lms.roster import Roster
from grader.lms.sheet import Row, Sheet, columns_titled, read_sheet
from grader.util.errors import SetupError
from grader.util.text import close_match, excerpt

# The second pattern is tried only if no title matches the first.
_TIME_TITLES = (r"submi|handed|turned in|abgabe", r"time|date|when|modified")
_NOT_A_TIME = re.compile(r"\(grade\)|\bdue\b|\bid\b|lateness|count|status|allow|^submission$")
_MAX_FROM_DEADLINE = timedelta(days=366)
# dateparser tries every language before it gives up on a text, which is slow.
_MAX_UNREADABLE = 20


def read_times(
    path: Path, submissions: Sequence[Submission], deadline: Deadline, systems: Collection[System]
) -> dict[str, datetime]:
    """Returns each submission's time by its id. `systems` are where the downloads came from."""
    wanted = "an id column and a time column, such as id,submitted_at"
    sheet = read_sheet(path, _is_the_header, wanted)
    times_by_line = _times_by_line(sheet, deadline)
    if not times_by_line:
        return {}
    roster = _roster(sheet, from_moodle=System.MOODLE in systems)

    problems = Problems()
    owners: dict[int, str] = {}
    times: dict[str, datetime] = {}
    for match in roster.matches(submissions, roster.own_teams(submissions)):
        id = match.work.id
        for row in match.rows:
            if row.line not in times_by_line:
                continue
            owner = owners.setdefault(row.line, id)
            time = times_by_line[row.line]
            if owner != id:
                problems.add(path, row.line, f"this could be the time of {owner} or of {id}.")
            elif times.setdefault(id, time) != time:
                problems.add(path, row.line, f"{id} has another time above. Keep one.")
    # An unmatched time is an error, since it may be a late student's under a mistyped id.
    for row in roster.rows:
        if row.line in times_by_line and row.line not in owners:
            problems.add(path, row.line, _unmatched_message(row, roster, submissions))
    problems.raise_if_any()
    return times


def _roster(sheet: Sheet, *, from_moodle: bool) -> Roster:
    rows = sheet.body
    if from_moodle and is_a_participant(rows[0][0]):
        columns = [0]
    else:
        columns = columns_titled(ID_TITLES, sheet.titles)
    hint = "Give it one column of ids, spelt as in the results"
    return Roster(sheet, rows, columns, columns, hint, from_moodle, may_repeat_people=True)


def _unmatched_message(row: Row, roster: Roster, submissions: Sequence[Submission]) -> str:
    for column in roster.id_columns:
        if is_rounded(row[column]):
            return f"the id {row[column]} has lost digits."
    columns = roster.id_columns or columns_titled(GROUP_TITLES, roster.sheet.titles)
    id = next((row[column] for column in columns if row[column]), "a row with no id")
    known_ids = [submission.id for submission in submissions]
    hint = close_match(id, known_ids) or " Correct or delete the row."
    return f"there is a time for {excerpt(id)}, which matches no submission.{hint}"


def _times_by_line(sheet: Sheet, deadline: Deadline) -> dict[int, datetime]:
    path = sheet.path
    texts = _time_texts(sheet)
    orders = {day_first_in(text) for text in texts.values()} - {None}
    if len(orders) > 1:
        raise SetupError(f"{path} has the day first in some dates, and the month first in others.")
    day_first = orders.pop() if orders else None

    problems = Problems()
    times = {}
    unreadable = 0
    for line, text in texts.items():
        if unreadable == _MAX_UNREADABLE:
            problems.add(path, line, "the times from here on have not been checked.")
            break
        try:
            times[line] = read_moment(text, deadline.last_moment.tzinfo, day_first)
        except ValueError as error:
            problems.add(path, line, f"the time {error}.")
            unreadable += 1
            continue
        if abs(deadline.last_moment - times[line]) > _MAX_FROM_DEADLINE:
            message = f"the time reads as {times[line]:%d %B %Y}, over a year from the deadline."
            problems.add(path, line, f"{message} Use YYYY-MM-DD.")
    problems.raise_if_any()
    return times


def _is_the_header(titles: list[str]) -> bool:
    return bool(_time_columns(titles) and columns_titled(ID_TITLES + GROUP_TITLES, titles))


def _time_columns(titles: list[str]) -> list[int]:
    for pattern in _TIME_TITLES:
        found = []
        for column, title in enumerate(titles):
            if re.search(pattern, title) and not _NOT_A_TIME.search(title):
                found.append(column)
        if found:
            return found
    return []


def _time_texts(sheet: Sheet) -> dict[int, str]:
    """Returns each row's time by its line. The date and the time may have a column each."""
    rows = sheet.body
    titles = sheet.titles
    for column in range(len(titles)):
        if not any(row[column] for row in rows):
            titles[column] = ""  # An empty column is ignored.
    columns = _time_columns(titles)
    if len(columns) == 1 and "date" in titles[columns[0]] and "time" in titles:
        columns.append(titles.index("time"))
    chosen = [titles[column] for column in columns]
    is_date_and_time = len(chosen) == 2 and "date" in chosen[0] and "time" in chosen[1]
    if len(chosen) > 1 and not is_date_and_time:
        raise SetupError(
            f"{sheet.path} has several columns of times: {', '.join(chosen)}. Keep one."
        )
    texts = {}
    for row in rows:
        text = " ".join(row[column] for column in columns).strip()
        if not is_blank(text):
            texts[row.line] = text
    return texts
