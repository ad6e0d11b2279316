"""Reads the file that says when each submission was handed in.

It is either a course system's own export, or the marker's own table of ids and times.
"""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from grader.course.course import Deadline
from grader.course.datetimes import DateStyle, read_moment
from grader.course.yaml_file import Problems
from grader.intake.submission import Submission
from grader.intake.upload import HandIn
from grader.lms.ids import GROUP_TITLES, ID_TITLES, is_a_participant, is_blank, is_rounded, plain_id
from grader.lms.names import NAME_TITLES, Listed, Names, people_in
from grader.lms.roster import Roster
from grader.lms.sheet import Row, Sheet, columns_titled, may_be_a_header, read_sheet
from grader.lms.system import System
from grader.lms.systems import SYSTEMS
from grader.util.errors import SetupError
from grader.util.text import excerpt

# The second pattern is tried only if no title matches the first.
_TIME_TITLES = (r"submi|handed|turned in|abgabe", r"time|date|when|modified")
_NOT_A_TIME = re.compile(r"\(grade\)|\bdue\b|\bid\b|lateness|count|status|allow|^submission$")
_WANTED_HEADER = "an id column and a time column, such as id,submitted_at"
_MAX_FROM_DEADLINE = timedelta(days=366)
# dateparser tries every language before it gives up on a text, which is slow.
_MAX_UNREADABLE = 20


class TimesFile(NamedTuple):
    hand_ins: dict[str, HandIn]
    """Maps each submission's id to when it was handed in, its due date and any doubt about them."""
    people: list[Listed]


def read_times(
    path: Path,
    submissions: Sequence[Submission],
    deadline: Deadline,
    systems: Collection[System],
    people: Iterable[Listed] = (),
) -> TimesFile:
    """Read a file of times. `systems` are those that the submissions were downloaded from.

    `people` has any other names by which the file may refer to them.
    """
    sheet = read_sheet(path, _header_score, _WANTED_HEADER)
    roster, by_line = _read_rows(sheet, submissions, deadline, systems)
    if not by_line:
        return TimesFile({}, [])

    names = Names(submissions, people)
    roster = _with_ids_for_names(roster, names)
    matches = roster.matches(submissions, roster.own_teams(submissions))
    problems = Problems()
    owners: dict[int, str] = {}
    found: dict[str, HandIn] = {}
    for match in matches:
        id = match.work.id
        for row in match.rows:
            if not (hand_in := by_line.get(row.line)):
                continue
            owner = owners.setdefault(row.line, id)
            earlier = found.setdefault(id, hand_in)
            if owner != id:
                problems.add(path, row.line, f"this row could be for {owner} or for {id}.")
            elif earlier.time and hand_in.time and earlier.time != hand_in.time:
                problems.add(path, row.line, f"{id} has a different time in another row. Keep one.")
            elif earlier != hand_in:
                found[id] = _merge_teammates(earlier, hand_in)
    # An unmatched time is an error, since it may be a late student's under a mistyped id.
    for row in roster.rows:
        hand_in = by_line.get(row.line)
        # A draft or a reopened attempt has a finding, and may have a time but no files.
        if hand_in and hand_in.time and not hand_in.findings and row.line not in owners:
            problems.add(path, row.line, _unmatched_message(row, roster, names))
    problems.raise_if_any()
    # A marker's file may list only the late students, but a worksheet should list everyone.
    if roster.is_a_worksheet:
        for submission in submissions:
            found.setdefault(submission.id, HandIn(doubt="The worksheet has no row for it."))
    return TimesFile(found, people_in(roster, matches))


def _with_ids_for_names(roster: Roster, names: Names) -> Roster:
    """Put each submission's id in place of any other name that the marker has typed for it."""
    if roster.is_a_worksheet or len(roster.id_columns) != 1:
        return roster
    (column,), problems, rows = roster.id_columns, Problems(), []
    for row in roster.rows:
        try:
            fit = names.find(row[column])
        except SetupError as error:
            problems.add(roster.sheet.path, row.line, str(error))
            continue
        if fit and fit.id and fit.id != plain_id(row[column]):
            row = replace(row, raw=[*row.raw[:column], fit.id, *row.raw[column + 1 :]])
        rows.append(row)
    problems.raise_if_any()
    return replace(roster, rows=rows)


def _read_rows(
    sheet: Sheet, submissions: Sequence[Submission], deadline: Deadline, systems: Collection[System]
) -> tuple[Roster, dict[int, HandIn]]:
    """Return the sheet's roster, and the hand-in on each line.

    The sheet is read as a course system's export if it is one, and otherwise as ids and times.
    """
    rows = sheet.body
    is_numbered = any(system.numbers_participants for system in systems)
    columns = columns_titled(ID_TITLES, sheet.titles)
    if not columns_titled(ID_TITLES + GROUP_TITLES, sheet.titles):
        columns = columns_titled(NAME_TITLES, sheet.titles)
    if is_numbered and rows and is_a_participant(rows[0][0]):
        columns = [0]
    hint = "The file needs one column of ids, spelt as they are in the results"
    roster = Roster(sheet, rows, columns, columns, hint, is_numbered, may_repeat_people=True)
    for system in SYSTEMS:
        if not system.read_hand_ins:
            continue
        by_line = system.read_hand_ins(sheet, deadline.last_moment.tzinfo, submissions)
        if by_line and (book := system.read_gradebook(sheet)):
            roster = replace(
                roster,
                id_columns=[0] if is_numbered else book.id_columns(),
                is_a_worksheet=book.is_a_worksheet,
                group_columns=book.group_columns,
            )
            return roster, by_line
    if not _is_the_header(sheet.titles):
        raise SetupError(f"{sheet.path} has no header row with {_WANTED_HEADER}.")
    return roster, {line: HandIn(time) for line, time in _times_by_line(sheet, deadline).items()}


def _merge_teammates(one: HandIn, other: HandIn) -> HandIn:
    """Combine the hand-ins of two members of a team, which gets the later of their due dates."""
    if not (one.time and other.time):
        return one if one.time else other
    due = max(filter(None, (one.due, other.due)), default=None)
    return HandIn(one.time, due, one.doubt or other.doubt, one.findings or other.findings)


def _unmatched_message(row: Row, roster: Roster, names: Names) -> str:
    for column in roster.id_columns:
        if is_rounded(row[column]):
            return f"the id {row[column]} has lost digits, because a spreadsheet rounded it."
    columns = roster.id_columns or columns_titled(GROUP_TITLES, roster.sheet.titles)
    id = next((row[column] for column in columns if row[column]), "a row with no id")
    hint = names.hint(id) or " Correct or delete the row."
    return f"there is a time for {excerpt(id)}, which matches no submission.{hint}"


def _times_by_line(sheet: Sheet, deadline: Deadline) -> dict[int, datetime]:
    """Parse each row's time. Raise one SetupError that lists all the times that can't be used."""
    path = sheet.path
    texts = _time_texts(sheet)
    try:
        style = DateStyle.of(texts.values())
    except ValueError as error:
        raise SetupError(f"{path} {error}.") from error

    problems = Problems()
    times = {}
    unreadable = 0
    for line, text in texts.items():
        if unreadable == _MAX_UNREADABLE:
            problems.add(
                path, line, "too many times above can't be read, so checking stopped here."
            )
            break
        try:
            times[line] = read_moment(text, deadline.last_moment.tzinfo, style)
        except ValueError as error:
            problems.add(path, line, f"the time {error}.")
            unreadable += 1
            continue
        if abs(deadline.last_moment - times[line]) > _MAX_FROM_DEADLINE:
            message = f"the time reads as {times[line]:%d %B %Y}, over a year from the deadline."
            problems.add(path, line, f"{message} Use YYYY-MM-DD.")
    problems.raise_if_any()
    return times


def _header_score(titles: list[str]) -> int:
    """Prefer a row with titles that we know to one that only has the shape of a header."""
    if _is_the_header(titles):
        return 2
    return int(may_be_a_header(titles))


def _is_the_header(titles: list[str]) -> bool:
    who = columns_titled(ID_TITLES + GROUP_TITLES + NAME_TITLES, titles)
    return bool(who and _time_columns(titles))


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
    """Return the text of each row's time, by line. The date and the time may have a column each."""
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
