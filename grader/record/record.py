"""Keeps the record of an output folder in one SQLite database.

It holds every attempt that has been seen, each student's result, and a hash of the inputs that
the result was computed from. Runs are kept apart, in `runner/store.py`, because they can be thrown
away at no cost but time.
"""

import contextlib
import dataclasses
import functools
import hashlib
import json
import logging
import re
import sqlite3
import threading
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from enum import Enum
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from pydantic import TypeAdapter, ValidationError

from grader.course.term import FreeDayRule, Standing
from grader.lms.matching import Matching, Roll, match_people
from grader.lms.names import Listed, Names
from grader.model.questions import WHOLE_ASSIGNMENT, Question, Topic
from grader.model.results import CaseResult, DaysLeft, Member, Owner, Results, SubmissionResult
from grader.model.runs import Tools
from grader.record.attempts import KeptAttempt
from grader.record.free_days import WITHDRAWN, EarlierAssignment, Spending, days_left
from grader.record.sources import Sources
from grader.scoring.timeliness import NO_TIMES
from grader.util.errors import GraderError, SetupError
from grader.util.hashing import digest

logger = logging.getLogger(__name__)

FILE_NAME = "submissions.sqlite"
FORMAT = 2

_TABLES = (
    "files (digest TEXT PRIMARY KEY, contents BLOB NOT NULL)",
    "attempts (assignment, id, digest, attempts, PRIMARY KEY (assignment, id))",
    # `result`, `work` and `page` are NULL for a student whose every attempt has been withdrawn.
    "results (assignment, id, inputs, tools, language, has_fault, digest, work, result, page,"
    " PRIMARY KEY (assignment, id))",
    "anchors (assignment, id, decision, about, topics, PRIMARY KEY (assignment, id, decision))",
    "markings (assignment TEXT PRIMARY KEY, marking BLOB NOT NULL)",
    "facts (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
)
_FILE_DIGEST = re.compile(rb'"([0-9a-f]{64})"')
_HEADING = "heading"
_ROLL, _FREE_DAYS, _LATENESS = "roll", "free days", "lateness"
FROM_TIMES, FROM_GRADEBOOK = "times", "gradebook"
"""Name the two files that can add other names for a student: the times, and the gradebook."""
EXCUSED_IN_GRADEBOOK = "excused"

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Marking:
    """How one assignment was last marked."""

    sources: Sources
    tools: Tools
    store_id: str = ""
    """The store that its runs are in. If that is deleted, everything has to be run again."""
    download: str | None = None
    """The course system that the ids are from."""
    is_timed: bool = True
    """The download came with times or with late flags."""
    marked_at: datetime | None = None
    questions: tuple[Question, ...] = ()
    """The open questions about the whole assignment."""
    decided_ids: tuple[str, ...] = ()
    """The students who had decisions, in a folder that did not record which files held them."""
    has_lost_its_history: bool = False
    """True if the record was rebuilt from results.json alone, and so lacks earlier attempts."""


@dataclass(frozen=True)
class _Student:
    id: str
    name: str | None = None
    members: tuple[Member, ...] = ()


@dataclass(frozen=True)
class _WhoseAttempt:
    """The part of a `KeptAttempt` that says whose it is, which is far quicker to read."""

    details: _Student
    is_listed: bool = True


class Anchor(NamedTuple):
    """What a marker could see when they wrote a decision that does not say so itself."""

    about: str | None
    topics: frozenset[Topic] | None = None


class NewResult(NamedTuple):
    """One student's new result, as `Record.save_result` takes it."""

    owner: Owner
    inputs: str
    tools: str = ""
    language: str | None = None
    work: KeptAttempt | None = None
    result: bytes | None = None
    page: bytes | None = None
    is_unfinished: bool = False
    """True if the next run must redo this result, after a fault of ours or to add its hints."""
    spending: Spending | None = None

    @classmethod
    def of(
        cls,
        result: SubmissionResult,
        work: KeptAttempt,
        page: bytes | None,
        inputs: str,
        tools: str,
    ) -> "NewResult":
        """Pack a result at once, so that a whole class's take little memory while they wait."""
        # Each case has a line of its own, so that equal ones need to be parsed only once.
        lines = [_as_json(part) for part in (replace(result, cases=()), *result.cases)]
        packed = zlib.compress("\n".join(lines).encode(), 1)
        packed_page = zlib.compress(page, 1) if page else None
        new = cls(result.owner, inputs, tools, result.language, work, packed, packed_page)
        return new._replace(spending=Spending.of(result))


class _Class(NamedTuple):
    """Who is who in one assignment. It takes a moment to work out, and so is cached."""

    made_from: object
    names: Names
    matching: Matching
    free_days: FreeDayRule


class Record:
    """One open record. Use `record.folder.open_record` to get one."""

    def __init__(self, db: sqlite3.Connection, folder: Path) -> None:
        self.folder = folder
        self.mended_files = 0
        """How many damaged copies of students' files have been replaced from a download."""
        self._db = db
        self._one_at_a_time = threading.Lock()
        self._checked_files: set[str] = set()
        self._cases: dict[bytes, CaseResult] = {}
        self._classes: dict[str, _Class] = {}
        self._checked_at: dict[str, object] = {}

    def close(self) -> None:
        self._db.close()

    def create_tables(self) -> None:
        for table in _TABLES:
            self.query(f"CREATE TABLE IF NOT EXISTS {table}")
        self.query(f"PRAGMA user_version = {FORMAT}")

    @contextlib.contextmanager
    def transaction(self) -> Iterator[None]:
        """Keep all that is written in the `with` block, or none of it."""
        if self._db.in_transaction:
            yield
            return
        self.query("BEGIN IMMEDIATE")
        try:
            yield
            self.query("COMMIT")
        finally:
            self._checked_files.clear()
            self._checked_at.clear()
            self._db.rollback()

    def query(self, sql: str, *values: object) -> list[Any]:
        with translating_errors(self.folder), self._one_at_a_time:
            return self._db.execute(sql, values).fetchall()

    def outdated(
        self,
        assignment: str,
        now: Sources,
        tools: Callable[[str | None], str] | None = None,
        *,
        with_unfinished: bool = False,
        only: str | None = None,
    ) -> dict[str, str]:
        """Return the students whose result is not current, each with the hash that it should have.

        A result is current if the settings, the cases, the student's attempts and the decisions
        about them are all as they were. So must be what people.csv says of them and, if they were
        late, the free days that their earlier results leave them.

        `tools` gives the hash of the grader, the answer keys and the toolchain for a language. With
        it, results that other tools gave are outdated too. An export leaves it out, so that marks
        can still be exported after an upgrade. `only` is the id of the one student to look at.
        """
        sql = (
            "SELECT id, attempts.digest, inputs, tools, language, has_fault FROM attempts"
            " LEFT JOIN results USING (assignment, id) WHERE assignment = ?"
        )
        if only is None:
            rows = self.query(f"{sql} ORDER BY id", assignment)
        else:
            rows = self.query(f"{sql} AND id = ?", assignment, only)
        now, outdated = self._with_decisions_by_id(assignment, now, only), {}
        known = self._class(assignment)
        for id, attempts_digest, inputs, marked_with, language, is_unfinished in rows:
            wanted = now.inputs_digest(id, attempts_digest)
            if owners := known.matching.owners[id]:
                wanted = digest(wanted, [(own.id, own.name) for own in owners])
            if inputs != wanted:
                reason = "the attempts, decisions, names, settings or cases are new"
            elif known.free_days.days and self._has_another_balance((assignment, id)):
                reason = "the earlier assignments leave another number of free late days"
            elif tools and marked_with != tools(language):
                reason = "the grader, the answer keys, the toolchain or the store of runs is new"
            elif with_unfinished and is_unfinished:
                reason = "a fault of ours affected it, or it has had no search for hints"
            else:
                continue
            logger.debug("The result of %s is outdated: %s.", id, reason)
            outdated[id] = wanted
        return outdated

    def names(self, assignment: str | None) -> Names:
        """Return all the names by which an assignment's submissions are known."""
        return self._class(assignment or "").names

    def matching(self, assignment: str) -> Matching:
        """Return each student in people.csv with their submission, and those that match nobody."""
        return self._class(assignment).matching

    def free_day_rule(self, assignment: str) -> FreeDayRule:
        return self._class(assignment).free_days

    def standing(self, owner: Owner) -> Standing:
        """Return a submission's real name, its students, and the free late days that they have."""
        known, id = self._class(owner[0] or ""), owner[1]
        if id not in known.matching.owners:
            return Standing()
        students = tuple(own.id for own in known.matching.owners[id])
        left = self._days_left(known, id) if known.free_days.days else None
        return Standing(known.matching.name_of(id), students, left)

    def save_rules(self, assignment: str, roll: Roll, free_days: FreeDayRule) -> None:
        """Keep an assignment's students and its rule for free days. This can outdate results."""
        # A course that has neither leaves no trace, so a read-only folder can still be reopened.
        is_needed = roll.students or free_days.days
        self._set(f"{_ROLL}: {assignment}", _as_json(roll) if is_needed else None)
        self._set(f"{_FREE_DAYS}: {assignment}", _as_json(free_days) if is_needed else None)

    def doubt_lateness(self, assignment: str, reason: str) -> None:
        """Keep later assignments from relying on this one's free days, until it is marked again."""
        self._set(f"{_LATENESS}: {assignment}", reason)

    def people(self, assignment: str, sheet: str) -> list[Listed]:
        return self._parse(list[Listed], self.get(f"{sheet}: {assignment}") or "[]")

    def save_people(self, assignment: str, sheet: str, people: Sequence[Listed]) -> None:
        if people != self.people(assignment, sheet):
            self.put(f"{sheet}: {assignment}", _as_json(people))

    def markings(self) -> dict[str, Marking]:
        rows = self.query("SELECT assignment, marking FROM markings ORDER BY assignment")
        return {assignment: self._unpack(Marking, packed) for assignment, packed in rows}

    def save_marking(self, assignment: str, marking: Marking) -> None:
        self.query("REPLACE INTO markings VALUES (?, ?)", assignment, self._pack(marking))
        lacks_times = any(question.code == NO_TIMES.code for question in marking.questions)
        self._set(f"{_LATENESS}: {assignment}", NO_TIMES.code if lacks_times else "")

    def forget(self, assignment: str | None, id: str | None = None) -> None:
        """Delete the attempts and results of one student, or of a whole assignment.

        The anchors stay, so that an old decision is never taken to be about new work.
        """
        sql = "SELECT id FROM results WHERE assignment = ? AND id = coalesce(?, id)"
        for (marked,) in self.query(sql, assignment or "", id):
            self._set(_spending_fact((assignment, marked)), None)
        for table in ("attempts", "results"):
            sql = f"DELETE FROM {table} WHERE assignment = ? AND id = coalesce(?, id)"
            self.query(sql, assignment or "", id)
        if id is None:
            self.query("DELETE FROM markings WHERE assignment = ?", assignment)
            self._set(f"{_LATENESS}: {assignment}", None)
            for sheet in (FROM_TIMES, FROM_GRADEBOOK, EXCUSED_IN_GRADEBOOK):
                self.save_people(assignment or "", sheet, [])

    def attempts(
        self, assignment: str | None, id: str | None = None
    ) -> dict[str, list[KeptAttempt]]:
        """Return the attempts of every student or of one, oldest first, by id."""
        sql = "SELECT id, attempts FROM attempts WHERE assignment = ?"
        rows = (
            self.query(f"{sql} AND id = ?", assignment or "", id)
            if id
            else self.query(sql, assignment or "")
        )
        found = {}
        for student, packed in rows:
            found[student] = [
                self._with_files(own) for own in self._unpack(list[KeptAttempt], packed)
            ]
        return found

    def save_attempts(self, owner: Owner, attempts: Sequence[KeptAttempt]) -> None:
        text = _as_json(attempts, self._keep_file).encode()
        key, wanted = _key(owner), digest(text)
        if self.query("SELECT digest FROM attempts WHERE assignment = ? AND id = ?", *key) != [
            (wanted,)
        ]:
            self.query(
                "REPLACE INTO attempts VALUES (?, ?, ?, ?)", *key, wanted, zlib.compress(text)
            )

    def save_result(self, marked: NewResult) -> None:
        work = self._pack(marked.work) if marked.work else None
        self.query(
            "REPLACE INTO results VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *_key(marked.owner),
            *(
                marked.inputs,
                marked.tools,
                marked.language,
                marked.is_unfinished,
                digest(marked.result),
            ),
            *(work, marked.result, marked.page),
        )
        self._set(
            _spending_fact(marked.owner), _as_json(marked.spending) if marked.spending else None
        )

    def make_outdated(self, assignment: str) -> None:
        """Make `grader run` score all of an assignment's students again, whatever has changed."""
        self.query("UPDATE results SET tools = '' WHERE assignment = ?", assignment)

    def result_digests(self) -> dict[Owner, str]:
        """Return a hash of each result, in the order of the reports. It reads none of them."""
        sql = (
            "SELECT assignment, id, digest FROM results WHERE work NOT NULL ORDER BY assignment, id"
        )
        return {(assignment or None, id): own for assignment, id, own in self.query(sql)}

    def result(self, owner: Owner) -> SubmissionResult | None:
        if not (text := self._column("result", owner)):
            return None
        first, *lines = text.split(b"\n")
        for line in lines:
            if line not in self._cases:
                self._cases[line] = self._parse(CaseResult, line)
        cases = tuple(map(self._cases.__getitem__, lines))
        return replace(self._parse(SubmissionResult, first), cases=cases)

    def results_for(self, assignment: str | None) -> list[SubmissionResult]:
        """Return all of one assignment's results, in the order of the reports."""
        owners = [owner for owner in self.result_digests() if owner[0] == assignment]
        return list(filter(None, map(self.result, owners)))

    def page(self, owner: Owner) -> bytes | None:
        """Return the student's feedback page."""
        return self._column("page", owner)

    def work(self, owner: Owner) -> KeptAttempt | None:
        """Return the attempt that a student's result is for, with any repair that it had."""
        text = self._column("work", owner)
        return self._with_files(self._parse(KeptAttempt, text)) if text else None

    def save_heading(self, heading: Results) -> None:
        """Keep what the reports say about the latest run as a whole."""
        self.put(_HEADING, _as_json(replace(heading, submissions=())))

    def add_toolchains(self, tools: Tools) -> None:
        """Have the reports list toolchains that have come into use since the latest run."""
        if text := self.get(_HEADING):
            heading = self._parse(Results, text)
            toolchains = {**tools.toolchains, **heading.toolchains}
            self.save_heading(replace(heading, toolchains=toolchains))

    def results(self, submissions: Iterable[SubmissionResult] | None = None) -> Results:
        """Return the whole folder's results. Give `submissions` if they have been read already."""
        if submissions is None:
            submissions = filter(None, map(self.result, self.result_digests()))
        if not (heading := self.get(_HEADING)):
            raise no_results(self.folder)
        results = replace(self._parse(Results, heading), submissions=tuple(submissions))
        questions: list[Question] = []
        for name, marking in self.markings().items():
            if name not in results.other_downloads:
                questions += marking.questions
        notices = (*results.notices, *(question.evidence[0].message for question in questions))
        return replace(results, questions=tuple(questions), notices=notices)

    def anchor(self, owner: Owner, decision: str) -> Anchor | None:
        """Return the anchor of a student's decision that has this id, if it has been given one."""
        sql = "SELECT about, topics FROM anchors WHERE assignment = ? AND id = ? AND decision = ?"
        for about, text in self.query(sql, *_key(owner), decision):
            topics = frozenset(Topic(*topic) for topic in json.loads(text)) if text else None
            return Anchor(about, topics)
        return None

    def save_anchor(self, owner: Owner, decision: str, anchor: Anchor) -> None:
        topics = None if anchor.topics is None else json.dumps(sorted(anchor.topics))
        sql = "REPLACE INTO anchors VALUES (?, ?, ?, ?, ?)"
        self.query(sql, *_key(owner), decision, anchor.about, topics)

    def get(self, name: str) -> str | None:
        rows = self.query("SELECT value FROM facts WHERE name = ?", name)
        return rows[0][0] if rows else None

    def put(self, name: str, value: str) -> None:
        self.query("REPLACE INTO facts VALUES (?, ?)", name, value)

    def read_file(self, checksum: str) -> bytes:
        """Return a student's file. Raises `SetupError` if the copy no longer matches its hash."""
        rows = self.query("SELECT contents FROM files WHERE digest = ?", checksum)
        if not rows or hashlib.sha256(rows[0][0]).hexdigest() != checksum:
            raise SetupError(
                f"A student's file in {self.folder / FILE_NAME} is damaged. Run `grader run` on a "
                "download that holds it, or restore the folder from a backup."
            )
        contents: bytes = rows[0][0]
        return contents

    def drop_unused_files(self) -> None:
        used: set[bytes] = set()
        sql = "SELECT attempts FROM attempts UNION ALL SELECT work FROM results WHERE work NOT NULL"
        with translating_errors(self.folder):
            for (packed,) in self.query(sql):
                used.update(_FILE_DIGEST.findall(zlib.decompress(packed)))
        for (checksum,) in self.query("SELECT digest FROM files"):
            if checksum.encode() not in used:
                self.query("DELETE FROM files WHERE digest = ?", checksum)

    def _set(self, name: str, value: str | None) -> None:
        """Write a fact only if it is new. None deletes it."""
        if value == self.get(name):
            return
        if value is None:
            self.query("DELETE FROM facts WHERE name = ?", name)
        else:
            self.put(name, value)

    def _class(self, assignment: str) -> _Class:
        # The first number changes when another connection writes, and the second when we do.
        version = self.query("PRAGMA data_version"), self._db.total_changes
        if self._checked_at.get(assignment) != version:
            kinds = (_ROLL, _FREE_DAYS, FROM_TIMES, FROM_GRADEBOOK)
            made_from = [self.get(f"{kind}: {assignment}") for kind in kinds]
            sql = "SELECT group_concat(digest) FROM attempts WHERE assignment = ?"
            made_from += self.query(sql, assignment)[0]
            known = self._classes.get(assignment)
            if not known or known.made_from != made_from:
                self._classes[assignment] = self._read_class(assignment, made_from)
            self._checked_at[assignment] = version
        return self._classes[assignment]

    def _read_class(self, assignment: str, made_from: object) -> _Class:
        works = []
        sql = "SELECT attempts FROM attempts WHERE assignment = ? ORDER BY id"
        for (packed,) in self.query(sql, assignment):
            attempts = self._unpack(list[_WhoseAttempt], packed)
            # The latest download knows best who the student is.
            works.append(([own for own in attempts if own.is_listed] or attempts)[-1].details)
        roll = self._parse(Roll, self.get(f"{_ROLL}: {assignment}") or "{}")
        rule = self._parse(FreeDayRule, self.get(f"{_FREE_DAYS}: {assignment}") or "{}")
        timed = self.people(assignment, FROM_TIMES)
        matching = match_people(works, roll, timed)
        listed = matching.with_other_names(timed + self.people(assignment, FROM_GRADEBOOK))
        return _Class(made_from, Names(works, listed), matching, rule)

    def _days_left(self, known: _Class, id: str) -> DaysLeft:
        earlier = []
        for name in known.free_days.earlier:
            state = self.get(f"{_LATENESS}: {name}")
            lacks_times = state == NO_TIMES.code
            doubt = "has not been marked into this folder" if state is None else state
            spending_of = functools.partial(self._spending, name)
            earlier.append(
                EarlierAssignment(
                    name,
                    self.matching(name),
                    spending_of,
                    "" if lacks_times else doubt,
                    lacks_times,
                )
            )
        return days_left(id, known.matching, known.free_days, earlier)

    def _spending(self, assignment: str, id: str) -> Spending | None:
        if text := self.get(_spending_fact((assignment, id))):
            return self._parse(Spending, text)
        sql = "SELECT 1 FROM results WHERE assignment = ? AND id = ? AND work IS NULL"
        return WITHDRAWN if self.query(sql, assignment, id) else None

    def _has_another_balance(self, owner: tuple[str, str]) -> bool:
        """Return True if a late result was scored with other free days than are left to it now."""
        spending = self._spending(*owner)
        if not spending or not spending.late:
            return False
        left = self._days_left(self._class(owner[0]), owner[1])
        return left.up_to(spending.late) != spending.offered

    def _with_decisions_by_id(self, assignment: str, sources: Sources, only: str | None) -> Sources:
        """Return the sources with each decision under the id of all the work that it may affect.

        With `only`, the decisions that can't affect that student are left out.
        """
        if not sources.decisions:
            return sources
        names = self.names(assignment)
        by_id: dict[str, list[str]] = {}
        for by_name in sources.decisions.values():
            for name, decisions in by_name.items():
                if name == WHOLE_ASSIGNMENT:
                    by_id.setdefault(name, []).extend(decisions)
                for id in names.work_of(name):
                    if only is None or id == only:
                        # The name counts too, since it says which member an extension is for.
                        suffix = "" if id == name else f" {name}"
                        by_id.setdefault(id, []).extend(own + suffix for own in decisions)
        return replace(sources, decisions={"": by_id})

    def _keep_file(self, contents: bytes) -> str:
        """Store a file unless a sound copy is there already, and return its hash."""
        checksum = hashlib.sha256(contents).hexdigest()
        if checksum not in self._checked_files:
            rows = self.query("SELECT contents = ? FROM files WHERE digest = ?", contents, checksum)
            if rows != [(True,)]:
                self.mended_files += len(rows)
                self.query("REPLACE INTO files VALUES (?, ?)", checksum, contents)
            self._checked_files.add(checksum)
        return checksum

    def _with_files(self, attempt: KeptAttempt) -> KeptAttempt:
        """Replace the hashes in an attempt that was just parsed with the files they stand for."""

        def files(checksums: Mapping[str, bytes]) -> KeptFiles:
            return KeptFiles(self, {path: own.decode() for path, own in checksums.items()})

        details, program = attempt.details, attempt.program
        details = replace(
            details, handed_in=files(details.handed_in), documents=files(details.documents)
        )
        program = program and replace(program, files=files(program.files))
        return replace(attempt, details=details, program=program)

    def _column(self, name: str, owner: Owner) -> bytes | None:
        rows = self.query(
            f"SELECT {name} FROM results WHERE assignment = ? AND id = ?", *_key(owner)
        )
        with translating_errors(self.folder):
            return zlib.decompress(rows[0][0]) if rows and rows[0][0] else None

    def _pack(self, value: object) -> bytes:
        """Return a value as compressed JSON, whose checksum reveals any damage."""
        return zlib.compress(_as_json(value, self._keep_file).encode())

    def _unpack(self, kind: type[_Value], packed: bytes) -> _Value:
        with translating_errors(self.folder):
            return self._parse(kind, zlib.decompress(packed))

    def _parse(self, kind: type[_Value], text: bytes | str) -> _Value:
        try:
            # Unlike pydantic's own parser, this one accepts names that are not valid Unicode.
            value: _Value = adapter_for(kind).validate_python(json.loads(text))  # type: ignore[arg-type]
        except (ValidationError, ValueError) as error:
            raise _damaged(self.folder) from error
        return value


class KeptFiles(Mapping[str, bytes]):
    """Some of a student's files, which are read from the record only when they are needed."""

    def __init__(self, record: Record, checksums: dict[str, str]) -> None:
        self._record, self.checksums = record, checksums

    def __getitem__(self, path: str) -> bytes:
        return self._record.read_file(self.checksums[path])

    def __contains__(self, path: object) -> bool:
        return path in self.checksums

    def __iter__(self) -> Iterator[str]:
        return iter(self.checksums)

    def __len__(self) -> int:
        return len(self.checksums)


@functools.cache
def adapter_for(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def no_results(folder: Path) -> SetupError:
    return SetupError(f"There is no record of any marks in {folder}. `grader run` writes it.")


@contextlib.contextmanager
def translating_errors(folder: Path) -> Iterator[None]:
    """Turn the database's errors into messages that say what to do."""
    try:
        yield
    except (sqlite3.Error, zlib.error) as error:
        path, kind = folder / FILE_NAME, getattr(error, "sqlite_errorcode", 0) & 0xFF
        if kind == sqlite3.SQLITE_BUSY:
            raise SetupError(f"Another program is writing to {path}. Try again.") from error
        if kind in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
            raise GraderError(
                f"{path} can't be written: the disk is full or failing. Make room and run the "
                "same command again; finished runs are kept."
            ) from error
        if kind in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY):
            raise SetupError(f"{path} can't be written. Fix its permissions.") from error
        raise _damaged(folder) from error


def _damaged(folder: Path) -> SetupError:
    return SetupError(
        f"{folder / FILE_NAME} is damaged. Restore it from a backup, since it holds the students' "
        "earlier attempts. If you can't, move it away, and run `grader run` with --replace."
    )


def _key(owner: Owner) -> tuple[str, str]:
    """Return the database's key for a student. An upload with no assignment has an empty one."""
    return owner[0] or "", owner[1]


def _spending_fact(owner: Owner) -> str:
    return "spending: {} {}".format(*_key(owner))


def _as_json(value: object, keep_file: Callable[[bytes], str] | None = None) -> str:
    """Return a value as JSON that pydantic can read back exactly. Files become their hashes."""

    def plain(part: Any) -> Any:
        if isinstance(part, Fraction):
            return str(part)
        if isinstance(part, Enum):
            return part.value
        if isinstance(part, datetime):
            return part.isoformat()
        if isinstance(part, bytes) and keep_file:
            return keep_file(part)
        if isinstance(part, KeptFiles):
            return part.checksums
        if isinstance(part, Mapping):
            return dict(part)
        kind: Any = type(part)
        return {name: getattr(part, name) for name in _stored_fields(kind)}

    return json.dumps(value, default=plain)


@functools.cache
def _stored_fields(kind: Any) -> list[str]:
    # A finding's picture is a function, and is drawn into the page before the result is stored.
    return [field.name for field in dataclasses.fields(kind) if field.name != "picture"]
