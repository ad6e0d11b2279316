"""Finds out who handed in what, from the layout of a folder of submissions."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from grader.errors import SetupError
from grader.intake.collector import is_system_file
from grader.intake.reader import Reader
from grader.intake.shelf import Shelf
from grader.intake.submission import Submission, Upload
from grader.text import printable, squashed

SUBMISSIONS_NAME = "submissions"

_MARKERS_OWN = re.compile(r"(?i)readme(?:\.md|\.txt)?|(?:config|overrides)\.yaml")
_EXTENSION = re.compile(r"(?<=.)(?:\.tar)?\.[^.]+\Z")


def upload_id(path: Path) -> str:
    return printable(path.name if path.is_dir() else _EXTENSION.sub("", path.name))


def find_uploads(
    root: Path, assignments: Collection[str], only: str | None, ignored: Collection[Path] = ()
) -> list[Upload]:
    """`ignored` paths are the marker's, such as the output folder."""
    skipped = {path.resolve() for path in ignored}
    named_by_root = root.resolve().name if root.resolve().name in assignments else None
    grouped: dict[tuple[str | None, str], list[Path]] = {}
    for entry in _entries(root, skipped):
        if entry.name == SUBMISSIONS_NAME and entry.is_dir():
            raise SetupError(f"{root} is not a folder of submissions. Did you mean {entry}?")
        if not (assignment := _assignment_folder(entry, assignments)):
            grouped.setdefault((only or named_by_root, upload_id(entry)), []).append(entry)
        elif only in (None, assignment):
            for path in _entries(entry, skipped):
                grouped.setdefault((assignment, upload_id(path)), []).append(path)
    return [Upload(id, tuple(paths), assignment) for (assignment, id), paths in grouped.items()]


def read_alone(
    path: Path, reader: Reader, assignment: str | None, in_use: Collection[str]
) -> Submission:
    path = path.resolve()
    by_layout = path.parent.name if path.parent.name in in_use else None
    return read_cohort([Upload(upload_id(path), (path,), assignment or by_layout)], reader, in_use)[
        0
    ]


def read_cohort(uploads: list[Upload], reader: Reader, in_use: Collection[str]) -> list[Submission]:
    """`in_use` are the assignments that have cases."""
    shelf = Shelf()
    read = [(upload, shelf.shelved(reader.read(upload))) for upload in uploads]
    # An upload that names no assignment is taken to be for the one that all the others are for.
    known = {submission.assignment for _, submission in read if submission.assignment}
    known = known or set(in_use)
    presumed = known.pop() if len(known) == 1 else None
    by_owner: dict[tuple[str | None, str], tuple[Upload, Submission]] = {}
    for upload, submission in read:
        owner = (submission.assignment or presumed, submission.id)
        if owner in by_owner:
            upload = replace(upload, paths=by_owner[owner][0].paths + upload.paths)
        if owner in by_owner or owner[0] != submission.assignment:
            submission = shelf.shelved(reader.read(replace(upload, assignment=owner[0])))
        by_owner[owner] = (upload, submission)
    return [submission for _, submission in by_owner.values()]


def _assignment_folder(entry: Path, assignments: Collection[str]) -> str | None:
    """`ThreeDigits/` stands for `three-digits/`, unless it holds a program of that name."""
    name = next((name for name in assignments if squashed(name) == squashed(entry.name)), None)
    if not name or not entry.is_dir() or entry.is_symlink():
        return None
    holds_a_program = any(squashed(path.stem) == squashed(name) for path in entry.glob("*.*"))
    return None if holds_a_program and entry.name != name else name


def _entries(folder: Path, skipped: set[Path]) -> Iterator[Path]:
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise SetupError(f"{folder} can't be read: {error.strerror}.") from error
    for path in paths:
        is_markers = _MARKERS_OWN.fullmatch(path.name) and path.is_file()
        is_hidden = path.name.startswith(".") or is_system_file(path.name)
        if not (is_markers or is_hidden or folder.resolve() / path.name in skipped):
            yield path
