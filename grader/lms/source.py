"""Remembers where an assignment's work is pulled from, in `_uploads/source.json`."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from grader.lms import uploads
from grader.lms.api import Student, Work
from grader.lms.ids import loose_key
from grader.util.errors import SetupError
from grader.util.files import shown_path
from grader.util.hashing import digest
from grader.util.text import excerpt

_NAME = "source.json"
_MAX_ID_BYTES = 60


class Source(BaseModel):
    """The contents of `source.json`.

    The server's ids are stored only as hashes, so that a blind marker finds no real id in it.
    """

    format: Literal[1] = 1
    address: str
    ids: dict[str, str] = {}
    """The id that each work is filed under. It stays when a name changes or is revealed."""
    marks: dict[str, list[float]] = {}
    """The marks that each student may have on the server, unless somebody has changed it there."""
    excused: list[list[str]] = []
    """The id and the email of each student who is excused."""

    def id_of(self, work: Work) -> str | None:
        return self.ids.get(self._key(work.key))

    def assign_ids(self, works: list[Work]) -> None:
        """Give each new work an id that no other has, even if letter case is ignored."""
        taken = set(map(loose_key, self.ids.values()))
        for work in works:
            if self.id_of(work):
                continue
            whole = excerpt(" ".join(work.label.split())) or "unnamed"
            id = label = whole.encode()[:_MAX_ID_BYTES].decode(errors="ignore").strip()
            number = 1
            while loose_key(id) in taken:
                id = f"{label} ({(number := number + 1)})"
            self.ids[self._key(work.key)] = id
            taken.add(loose_key(id))

    def has_seen(self, student: Student) -> bool:
        """Return True if we have looked at the student's mark on the server before."""
        return self._key(student.key) in self.marks

    def marks_of(self, student: Student) -> list[float]:
        return self.marks.get(self._key(student.key), [])

    def expect(self, student: Student, marks: list[float]) -> None:
        """Remember the marks that a push may replace. Any other is somebody's correction."""
        self.marks[self._key(student.key)] = marks

    def _key(self, key: str) -> str:
        return digest(self.address, key)


def read_source(assignment_folder: Path) -> Source | None:
    """Return what is remembered in an assignment's folder, or None if it was never pulled."""
    path = assignment_folder / uploads.FOLDER / _NAME
    if not path.is_file():
        return None
    try:
        return Source.model_validate_json(path.read_text("utf-8-sig", "replace"))
    except ValidationError as error:
        raise SetupError(
            f"{shown_path(path)} is damaged, or from a later version of grader. Restore it from a "
            "backup."
        ) from error


def save_source(assignment_folder: Path, source: Source) -> None:
    uploads.save_if_changed(assignment_folder / uploads.FOLDER / _NAME, source)


def folder_among(submissions: Path, assignment: str) -> Path:
    """Return an assignment's folder, given the folder that `grader run` was given."""
    inner = submissions / assignment
    return inner if inner.is_dir() else submissions
