"""The marker's CSV of when each submission was handed in."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from grader.course.lateness import Deadline
from grader.course.moments import day_first_in, read_moment
from grader.course.problems import Problems
from grader.errors import SetupError
from grader.ids import ID_TITLES, IdIndex, is_rounded, plain_id
from grader.intake.submission import Submission
from grader.sheet import Sheet, read_sheet

_TIME_TITLES = (r"submi|handed|turned in|abgabe", r"time|date|when|modified")
_NOT_A_TIME = re.compile(r"\(grade\)|\bdue\b|\bid\b|lateness|count|^submission$")
_NO_TIME = ("", "-", "n/a")


def with_times(
    submissions: Sequence[Submission], path: Path, deadline: Deadline
) -> tuple[list[Submission], list[str]]:
    """The submissions with the file's times, and the ids in it that match nobody."""
    wanted = "an id column and a time column, such as id,submitted_at"
    sheet = read_sheet(
        path, lambda titles: bool(_time_columns(titles) and _id_columns(titles)), wanted
    )
    index = IdIndex(
        (id, submission.id)
        for submission in submissions
        for id in (submission.id, *(part for m in submission.members for part in (m.id, m.email)))
    )
    id_column = max(
        _id_columns(sheet.titles),
        key=lambda column: sum(bool(index.find(plain_id(row[column]))) for row in sheet.body),
    )
    texts = _time_texts(sheet)
    orders = {day_first_in(text) for text in texts.values()} - {None}
    if len(orders) > 1:
        raise SetupError(f"{path} has the day first in some dates, and the month first in others.")
    day_first = next(iter(orders), None)

    problems, unmatched = Problems(), []
    times: dict[str, datetime] = {}
    for row in (row for row in sheet.body if row.line in texts):
        try:
            time = read_moment(texts[row.line], deadline.last_moment.tzinfo, day_first)
        except ValueError as error:
            problems.add(path, row.line, f"the time {error}.")
            continue
        owners = index.find(id := plain_id(row[id_column]))
        if is_rounded(id) or len(owners) > 1:
            problems.add(path, row.line, f"the id {id} has lost digits, so whose it is is unclear.")
        elif not owners:
            unmatched.append(id)
        elif times.setdefault(owners[0], time) != time:
            problems.add(path, row.line, f"{id} has another time above. Keep one.")
    problems.raise_if_any()
    return [replace(s, time=times.get(s.id, s.time)) for s in submissions], unmatched


def _id_columns(titles: list[str]) -> list[int]:
    return [titles.index(title) for title in ID_TITLES if title in titles]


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
