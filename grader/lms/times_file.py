"""The marker's CSV of when each submission was handed in."""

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
from grader.lms.sheet import Sheet, columns_titled, read_sheet
from grader.util.errors import SetupError
from grader.util.text import close_match, excerpt

_TIME_TITLES = (r"submi|handed|turned in|abgabe", r"time|date|when|modified")
_NOT_A_TIME = re.compile(r"\(grade\)|\bdue\b|\bid\b|lateness|count|status|allow|^submission$")
_A_YEAR = timedelta(days=366)


def read_times(
    path: Path, submissions: Sequence[Submission], deadline: Deadline, systems: Collection[System]
) -> dict[str, datetime]:
    """Returns each submission's time by its id. `systems` are where the downloads came from."""
    from_moodle = System.MOODLE in systems
    wanted = "an id column and a time column, such as id,submitted_at"
    sheet = read_sheet(path, _is_the_header, wanted)
    if not (by_line := _times_by_line(sheet, deadline)):
        return {}
    is_a_worksheet = from_moodle and is_a_participant(sheet.body[0][0])
    columns = [0] if is_a_worksheet else columns_titled(ID_TITLES, sheet.titles)
    remedy = "Give it one column of ids, spelt as in the results"
    roster = Roster(sheet, sheet.body, columns, columns, remedy, from_moodle, is_a_log=True)
    matches = roster.matches(submissions, roster.own_teams(submissions))

    problems = Problems()
    owners: dict[int, str] = {}
    times: dict[str, datetime] = {}
    for match in matches:
        for line in (row.line for row in match.rows if row.line in by_line):
            if owners.setdefault(line, id := match.work.id) != id:
                problems.add(path, line, f"this could be the time of {owners[line]} or of {id}.")
            elif times.setdefault(id, by_line[line]) != by_line[line]:
                problems.add(path, line, f"{id} has another time above. Keep one.")
    id_columns = columns or columns_titled(GROUP_TITLES, sheet.titles)
    unmatched = [row for row in sheet.body if row.line in by_line and row.line not in owners]
    for row in unmatched:
        id = next(filter(None, (row[column] for column in id_columns)), "a row with no id")
        if rounded := next(filter(is_rounded, (row[column] for column in columns)), None):
            problems.add(path, row.line, f"the id {rounded} has lost digits.")
        else:
            # It may be a late student's, under a mistyped id.
            message = f"there is a time for {excerpt(id)}, which matches no submission."
            hint = close_match(id, (s.id for s in submissions)) or " Correct or delete the row."
            problems.add(path, row.line, message + hint)
    problems.raise_if_any()
    return times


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
        if abs(deadline.last_moment - times[line]) > _A_YEAR:
            message = f"the time reads as {times[line]:%d %B %Y}, over a year from the deadline."
            problems.add(path, line, f"{message} Use YYYY-MM-DD.")
    problems.raise_if_any()
    return times


def _is_the_header(titles: list[str]) -> bool:
    return bool(_time_columns(titles) and columns_titled(ID_TITLES + GROUP_TITLES, titles))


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
    filled = [t if any(r[at] for r in sheet.body) else "" for at, t in enumerate(sheet.titles)]
    columns = _time_columns(filled)
    if len(columns) == 1 and "date" in filled[columns[0]] and "time" in filled:
        columns.append(filled.index("time"))
    titles = [sheet.titles[column] for column in columns]
    if len(columns) > 1 and not (len(columns) == 2 and "date" in titles[0] and "time" in titles[1]):
        raise SetupError(
            f"{sheet.path} has several columns of times: {', '.join(titles)}. Keep one."
        )
    texts = {row.line: " ".join(row[column] for column in columns).strip() for row in sheet.body}
    return {line: text for line, text in texts.items() if not is_blank(text)}
