"""Keeps a copy of each submission in the output folder, so the download is needed only once."""

import contextlib
import hashlib
import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple, dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from grader.course.course import Course
from grader.intake.submission import Program, Submission
from grader.marking.kept_fields import loaded_findings, loaded_record, saved_findings, saved_record
from grader.model.results import Member, Owner
from grader.util.errors import SetupError
from grader.util.files import read_format
from grader.util.hashing import digest

FILE_NAME = "submissions.sqlite"
FORMAT = 1

_SCHEMA = f"""
    BEGIN;
    CREATE TABLE submissions (assignment TEXT, id TEXT, fields TEXT, PRIMARY KEY (assignment, id));
    CREATE TABLE files (digest TEXT PRIMARY KEY, contents BLOB NOT NULL);
    PRAGMA user_version = {FORMAT};
    COMMIT;
"""
_FILE_SETS = ("marked", "handed_in", "documents")


def keep_submissions(submissions: Sequence[Submission], course: Course, folder: Path) -> None:
    """Replaces what is kept of these submissions' assignments. Hold the folder's lock."""
    with contextlib.suppress(OSError):
        (folder / FILE_NAME).touch(0o600)
    with _connected(folder, may_create=True) as db, db:
        db.execute("BEGIN")
        kept = {name for (name,) in db.execute("SELECT digest FROM files")}

        def keep(files: Mapping[str, bytes]) -> dict[str, str]:
            names = {}
            for path, contents in files.items():
                name = names[path] = hashlib.sha256(contents).hexdigest()
                if name not in kept:
                    db.execute("INSERT INTO files VALUES (?, ?)", [name, contents])
                    kept.add(name)
            return names

        for assignment in {submission.assignment or "" for submission in submissions}:
            db.execute("DELETE FROM submissions WHERE assignment = ?", [assignment])
        for submission in submissions:
            fields = _fields(submission, course) | {
                "marked": keep(submission.program.files if submission.program else {}),
                "handed_in": keep(submission.handed_in),
                "documents": keep(submission.documents),
            }
            row = [submission.assignment or "", submission.id, json.dumps(fields)]
            db.execute("INSERT OR REPLACE INTO submissions VALUES (?, ?, ?)", row)
        for (text,) in db.execute("SELECT fields FROM submissions").fetchall():
            fields = json.loads(text)
            kept.difference_update(*(fields[files].values() for files in _FILE_SETS))
        db.executemany("DELETE FROM files WHERE digest = ?", [[name] for name in kept])


@dataclass(frozen=True)
class KeptSubmission:
    owner: Owner
    marked: Mapping[str, bytes]
    """The program's files as they were run."""
    handed_in: Mapping[str, bytes]
    documents: Mapping[str, bytes]
    _fields: dict[str, Any]

    def submission(self, course: Course) -> Submission:
        """As `grader run` would read it today, but with the repair that it had then."""
        fields, (assignment, id) = self._fields, self.owner
        program = None
        if saved := fields["program"]:
            language, folder, main, name, source_sets = saved
            if language not in course.languages:
                raise _outdated(id)
            source_sets = tuple(map(tuple, source_sets))
            program = Program(
                course.languages[language], self.marked, folder, main, name, source_sets
            )
        submission = Submission(
            id,
            assignment,
            program,
            loaded_findings(fields["findings"]),
            unpacking_findings=loaded_findings(fields["unpacking_findings"]),
            unreadable=fields["unreadable"],
            name=fields["name"],
            members=tuple(Member(*member) for member in fields["members"]),
            time=datetime.fromisoformat(fields["time"]) if fields["time"] else None,
            flagged_late=fields["flagged_late"],
            record=loaded_record(fields.get("record", {})),
            has_other_attempts=fields.get("has_other_attempts", True),
            documents=self.documents,
            handed_in=self.handed_in,
            original_version=fields["version"],
        )
        if fields["read_with"] != _read_with(submission, course):
            raise _outdated(id)
        return submission

    def is_as_decided(self, submission: Submission, course: Course) -> bool:
        """Whether it was read with today's repair and choice of main file."""
        return bool(self._fields["repair"] == _repair_digest(submission, course))


def load_kept(folder: Path, owner: Owner) -> KeptSubmission:
    with _connected(folder) as db:
        query = "SELECT fields FROM submissions WHERE assignment = ? AND id = ?"
        if not (row := db.execute(query, [owner[0] or "", owner[1]]).fetchone()):
            raise _not_kept(folder)
        fields, sets = json.loads(row[0]), []
        query = "SELECT contents FROM files WHERE digest = ?"
        for files in _FILE_SETS:
            names = fields[files].items()
            sets.append({path: db.execute(query, [name]).fetchone()[0] for path, name in names})
    marked, handed_in, documents = sets
    return KeptSubmission(owner, marked, handed_in, documents, fields)


def download_names(folder: Path, assignment: str) -> dict[str, str]:
    """Returns the name that each id's work had in the download."""
    with _connected(folder) as db:
        rows = db.execute("SELECT id, fields FROM submissions WHERE assignment = ?", [assignment])
        records = {id: json.loads(fields).get("record") for id, fields in rows}
    if not records or None in records.values():
        raise _not_kept(folder)
    return {id: loaded_record(record).download_name for id, record in records.items()}


def _fields(submission: Submission, course: Course) -> dict[str, Any]:
    program = submission.program
    return {
        "program": program
        and [
            program.language.name,
            program.folder,
            program.main,
            program.name,
            program.source_sets,
        ],
        "findings": saved_findings(submission.findings),
        "unpacking_findings": saved_findings(submission.unpacking_findings),
        "unreadable": submission.unreadable,
        "name": submission.name,
        "members": [astuple(member) for member in submission.members],
        "time": submission.time and submission.time.isoformat(),
        "flagged_late": submission.flagged_late,
        "record": saved_record(submission.record),
        "has_other_attempts": submission.has_other_attempts,
        "version": submission.version,
        "read_with": _read_with(submission, course),
        "repair": _repair_digest(submission, course),
    }


def _read_with(submission: Submission, course: Course) -> str:
    """Stands for the settings and decisions that choose an upload's attempt and its main file."""
    exercise, override = (
        course.exercises.get(submission.assignment or ""),
        course.override_for(submission),
    )
    cut_off = None
    if exercise and submission.time and submission.has_other_attempts:
        days_late = override.days_late and override.days_late.value
        cut_off = (course.deadline_for(submission), exercise.late_policy.most_days, days_late)
    # Where there is no program, a choice of main file can be applied to the copy.
    main = _main_chosen(submission, course) if submission.program else None
    return digest(
        repr(exercise and exercise.packaging), sorted(course.languages), repr(cut_off), main
    )


def _repair_digest(submission: Submission, course: Course) -> str:
    repair = course.override_for(submission).repair
    return digest(
        [astuple(edit) for edit in repair.edits] if repair else None,
        _main_chosen(submission, course),
    )


def _main_chosen(submission: Submission, course: Course) -> str | None:
    recipe = course.override_for(submission).recipe
    return recipe.main if recipe else None


def _outdated(id: str) -> SetupError:
    return SetupError(
        f"A setting or decision that bears on how {id} is read from the download has changed. "
        "Give `grader run` again first."
    )


def _not_kept(folder: Path) -> SetupError:
    return SetupError(f"{folder} holds no copy of this work. Give `grader run` again to add it.")


@contextlib.contextmanager
def _connected(folder: Path, *, may_create: bool = False) -> Iterator[sqlite3.Connection]:
    path = folder / FILE_NAME
    if not (may_create or path.exists()):
        raise _not_kept(folder)
    try:
        with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as db:
            version = read_format(db, path, FORMAT)
            if not version and may_create:
                db.executescript(_SCHEMA)
            yield db
    except sqlite3.Error as error:
        raise SetupError(
            f"{path} can't be used: {error}. It is only a copy of the submissions, so you can "
            "delete it and give `grader run` again."
        ) from error
