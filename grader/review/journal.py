"""Keeps the history of the decisions made in the app, and the forms that are only half filled in.

Both are in `site.sqlite`, in the output folder. No mark depends on them: the decisions themselves
are in the markers' files.
"""

import contextlib
import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from grader.model.results import Owner
from grader.util.errors import GraderError
from grader.util.files import read_format

FILE_NAME = "site.sqlite"
FORMAT = 1

_SCHEMA = f"""
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS history (assignment, id, time, marker, subject, before, after, form);
    CREATE INDEX IF NOT EXISTS history_by_student ON history (assignment, id);
    CREATE TABLE IF NOT EXISTS drafts (marker, form, fields, PRIMARY KEY (marker, form));
    PRAGMA user_version = {FORMAT};
    COMMIT;
"""
_SECONDS_FOR_THE_LOCK = 30

Draft = Mapping[str, Sequence[str]]
"""The values of each field of a form."""


class Event(NamedTuple):
    """One change that a marker made. `before` or `after` is empty if there was no decision."""

    assignment: str
    id: str
    time: datetime
    marker: str
    subject: str
    before: str
    after: str


@contextlib.contextmanager
def open_journal(folder: Path) -> Iterator["Journal"]:
    with contextlib.closing(Journal(folder / FILE_NAME)) as journal:
        yield journal


class Journal:
    """An open `site.sqlite`. One thread at a time may use it."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with self._translating_errors():
            path.touch(0o600)
            self._db = sqlite3.connect(path, _SECONDS_FOR_THE_LOCK, check_same_thread=False)
            if not read_format(self._db, path, FORMAT):
                self._db.executescript(_SCHEMA)

    def close(self) -> None:
        self._db.close()

    def add(self, changes: Sequence[tuple[Owner, str, str, str]], marker: str, form: str) -> None:
        """Record changes, each as its student, its subject, and the decision before and after.

        A form that saves as the marker types has a name in `form`. Its saves in a row become one
        event, so that the history does not list every word.
        """
        now = datetime.now(UTC).isoformat()
        with self._translating_errors(), self._db:
            for owner, subject, before, after in changes:
                last = self._db.execute(
                    "SELECT rowid, marker, form FROM history WHERE assignment = ? AND id = ?"
                    " AND (subject = ? OR form = ?) ORDER BY rowid DESC",
                    (*owner, subject, form or None),
                ).fetchone()
                if form and last and last[1:] == (marker, form):
                    sql = "UPDATE history SET time = ?, after = ? WHERE rowid = ?"
                    self._db.execute(sql, (now, after, last[0]))
                else:
                    sql = "INSERT INTO history VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
                    self._db.execute(sql, (*owner, now, marker, subject, before, after, form))

    def history(self, owner: Owner) -> list[Event]:
        """Return every change to one student's decisions, with the latest first."""
        return self._events("assignment = ? AND id = ? ORDER BY time DESC", *owner)

    def latest(self, assignment: str, count: int) -> list[Event]:
        return self._events("+assignment = ? ORDER BY rowid DESC LIMIT ?", assignment, count)

    def draft(self, marker: str, form: str) -> Draft | None:
        """Return what a marker has typed in a form and not yet sent."""
        rows = self._query("SELECT fields FROM drafts WHERE marker = ? AND form = ?", marker, form)
        return json.loads(rows[0][0]) if rows else None

    def save_draft(self, marker: str, form: str, draft: Draft) -> None:
        self._query("REPLACE INTO drafts VALUES (?, ?, ?)", marker, form, json.dumps(draft))

    def drop_draft(self, marker: str, form: str) -> None:
        self._query("DELETE FROM drafts WHERE marker = ? AND form = ?", marker, form)

    def _events(self, condition: str, *values: object) -> list[Event]:
        sql = f"SELECT * FROM history WHERE before != after AND {condition}"
        events = []
        for assignment, id, time, marker, subject, before, after, _ in self._query(sql, *values):
            moment = datetime.fromisoformat(time)
            events.append(Event(assignment, id, moment, marker, subject, before, after))
        return events

    def _query(self, sql: str, *values: object) -> list[Any]:
        with self._translating_errors(), self._db:
            return self._db.execute(sql, values).fetchall()

    @contextlib.contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise GraderError(
                f"{self._path} can't be used: {error}. It holds the history and the markers' "
                "drafts, but no marks. If it is damaged, restore it or move it away."
            ) from error
