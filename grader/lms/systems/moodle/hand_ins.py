"""Reads the times, due dates, extensions and drafts in Moodle's worksheet, in any language."""

import re
from collections import Counter
from datetime import datetime, tzinfo

from grader.course.datetimes import DateStyle, read_last_moment, read_moment
from grader.intake.upload import HandIn
from grader.lms.ids import is_a_participant, is_blank
from grader.lms.sheet import Row, Sheet
from grader.lms.systems.moodle import worksheet
from grader.model.findings import Finding
from grader.util.errors import SetupError
from grader.util.text import excerpt

_BETWEEN_PARTS = re.compile(r"\s[-\u2013\u2014](?=\s|$)")
_MAX_COLUMNS_OF_TIMES = 6
_LABEL = re.compile(r"[^\d:\uff1a]+[:\uff1a]\s*")
# "Draft (not submitted)" keeps its brackets in translation, and no other state has any.
_DRAFT = re.compile(r"[(\uff08]")


def read(sheet: Sheet, zone: tzinfo | None) -> dict[int, HandIn] | None:
    book = worksheet.read(sheet)
    if not (book and book.graded):
        _require_few_columns(sheet)
    if not book:
        return None
    column = book.time_handed_in
    if column is None and "last modified (submission)" in sheet.titles:
        column = sheet.titles.index("last modified (submission)")
    if column is None:
        return None
    reader = _Reader(book, column, zone)
    return {row.line: reader.hand_in(row) for row in book.rows}


def _require_few_columns(sheet: Sheet) -> None:
    """An edited worksheet must not be read for its times alone, which would lose its extensions."""
    has_participants = any(is_a_participant(cell) for row in sheet.body[:5] for cell in row.cells)
    if has_participants and len(sheet.header.raw) > _MAX_COLUMNS_OF_TIMES:
        raise SetupError(
            f"{sheet.path} looks like Moodle's worksheet, but its columns have been moved or "
            "edited. Give it as it was downloaded."
        )


class _Reader:
    def __init__(self, book: worksheet.Worksheet, time_column: int, zone: tzinfo | None) -> None:
        self._book, self._time_column, self._zone = book, time_column, zone
        sheet = book.sheet
        dated = [c for c in book.dates if not all(map(is_blank, sheet.column(c)))]
        self._due_column = None
        if "due date" in sheet.titles:
            self._due_column = sheet.titles.index("due date")
        elif len(book.dates) > 2:
            self._due_column = book.dates[1]
        self._unplaced_dates = dated if self._due_column is None else []
        if self._due_column is not None and not all(map(is_blank, sheet.column(self._due_column))):
            dated.append(self._due_column)
        self._has_due_dates = self._due_column in dated

        texts: set[str] = set()
        states: Counter[str] = Counter()
        for row in book.rows:
            texts.update(row[column] for column in (time_column, *dated))
            texts.update(self._extensions(row))
            state = self._status(row)[0]
            if not is_blank(row[time_column]) and not _DRAFT.search(state):
                states[state] += 1
        try:
            self._style = DateStyle.of(sorted(text for text in texts if not is_blank(text)))
        except ValueError as error:
            raise SetupError(f"{sheet.path} {error}.") from error
        # Most of those who have a time have submitted, whatever the words for that are.
        self._submitted = {state for state in states if 2 * states[state] > states.total()}
        self._submitted.add("Submitted for grading")

    def hand_in(self, row: Row) -> HandIn:
        text = row[self._time_column]
        if is_blank(text):
            return HandIn(doubt="The worksheet has no time for it.")
        findings = self._about_the_state(row)
        try:
            time = read_moment(text, self._zone, self._style)
        except ValueError as error:
            return HandIn(doubt=f"Its time in the worksheet {error}.", findings=findings)
        try:
            return HandIn(time, self._due(row), findings=findings)
        except ValueError as error:
            return HandIn(time, doubt=f"Its due date in the worksheet {error}.", findings=findings)

    def _due(self, row: Row) -> datetime | None:
        """An extension outranks the student's own due date."""
        texts = self._extensions(row)
        if not texts and self._due_column is not None and self._has_due_dates:
            texts = [row[self._due_column]]
        if not texts and (dates := [row[c] for c in self._unplaced_dates if row[c]]):
            raise ValueError(f'may be "{excerpt(dates[-1])}", but its column is unclear')
        return max((read_last_moment(t, self._zone, self._style) for t in texts), default=None)

    def _status(self, row: Row) -> list[str]:
        """Returns the state, and then any remarks, such as `Graded` or an extension."""
        cell = row[self._book.status] if self._book.status else ""
        return [part.strip() for part in _BETWEEN_PARTS.split(cell)]

    def _extensions(self, row: Row) -> list[str]:
        """Only an extension has a date. A draft may have a label too: `overdue by: 2 days`."""
        parts = self._status(row)
        found = []
        for part in parts:
            label = _LABEL.match(part)
            if re.search(r"\d{4}|\d:\d\d", part) or (label and not _DRAFT.search(parts[0])):
                found.append(part[label.end() :] if label else part)
        return found

    def _about_the_state(self, row: Row) -> tuple[Finding, ...]:
        state = self._status(row)[0]
        if state in self._submitted:
            return ()
        message = f'Its status is "{excerpt(state)}", so it may not have been handed in.'
        how = "To accept it: review: {verdict: pass, reason: …}. To refuse it, set its mark."
        return (Finding("draft", message, (how,), needs_a_person=True),)
