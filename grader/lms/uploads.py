"""Writes and reads the uploads that the grader itself keeps under `submissions/`.

Each attempt has a folder, in which the student's files are kept apart from the facts about them:

    submissions/ASSIGNMENT/_uploads/ID/20270320T085912.345678Z/upload.json
    submissions/ASSIGNMENT/_uploads/ID/20270320T085912.345678Z/files/...

So no uploaded file can change an attempt's time or its owner. An attempt is written under a hidden
name and then renamed, so a reader never finds half of one. Work that was pulled from a
course system also has an `owner.json` beside its attempts.
"""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from datetime import UTC
from functools import partial
from pathlib import Path
from typing import IO, Literal, TypeVar
from urllib.parse import quote

from pydantic import AwareDatetime, BaseModel, ValidationError

from grader.intake.submission import SystemRecord
from grader.intake.upload import Attempt, Bundle, Entry, OnDisk, Upload
from grader.model.results import Member
from grader.util.errors import SetupError
from grader.util.files import make_folder, save, sync_folder
from grader.util.text import printable

FOLDER = "_uploads"
FILES = "files"

_RECEIPT = "upload.json"
_OWNER = "owner.json"
_DRAFT_PREFIX = ".incoming-"
_MAX_RECEIPT_BYTES = 1 << 20
_CHUNK_BYTES = 1 << 16

_Facts = TypeVar("_Facts", bound=BaseModel)


class Receipt(BaseModel, frozen=True):
    """The facts about one attempt, as `upload.json` has them."""

    format: Literal[1] = 1
    id: str
    """The student or the team whose work it is."""
    time: AwareDatetime
    by: str = ""
    """The person who sent it."""
    is_by_staff: bool = False
    files: dict[str, str] = {}
    """The SHA-256 of each file, by its name."""

    @property
    def name(self) -> str:
        """Return the name of the attempt's folder. Those names sort in the order of time."""
        return f"{self.time.astimezone(UTC):%Y%m%dT%H%M%S.%f}Z"

    @property
    def upload_id(self) -> str:
        return "".join(filter(str.isdigit, self.name))


class Owner(BaseModel, frozen=True):
    """The contents of `owner.json`: who a pulled submission is from, and when it was due."""

    format: Literal[1] = 1
    members: tuple[Member, ...] = ()
    due: AwareDatetime | None = None
    """Their own due date, with any extension."""


def folder_of(submissions: Path, assignment: str, id: str) -> Path:
    """Return the folder that holds all the attempts of one student or team."""
    return folder_in(submissions / assignment, id)


def folder_in(assignment_folder: Path, id: str) -> Path:
    # An id may hold any character, and a name that starts with a dot would be hidden.
    return assignment_folder / FOLDER / quote(id, safe="@+ ").replace(".", "%2E", id[0] == ".")


def save_owner(folder: Path, owner: Owner) -> None:
    save_if_changed(folder / _OWNER, owner)


def save_if_changed(path: Path, facts: BaseModel) -> None:
    """Write a file only if it differs, since a touched file makes us read the whole class again."""
    contents = f"{facts.model_dump_json(indent=2)}\n".encode()
    if not path.is_file() or path.read_bytes() != contents:
        _make_durable_folder(path.parent)
        save(path, contents)


def write_draft(folder: Path, receipt: Receipt, files: Mapping[str, IO[bytes]]) -> Path:
    """Write an attempt to the disk under a hidden name in `folder`, and return its path.

    The files' checksums are added to the receipt. If this raises an error, nothing is left behind.
    """
    _make_durable_folder(folder)
    draft = Path(tempfile.mkdtemp(prefix=_DRAFT_PREFIX, dir=folder))
    try:
        (draft / FILES).mkdir()
        checksums = {}
        for name, stream in files.items():
            chunks = iter(partial(stream.read, _CHUNK_BYTES), b"")
            _make_durable_folder((draft / FILES / name).parent)
            checksums[name] = _write(draft / FILES / name, chunks)
        text = receipt.model_copy(update={"files": checksums}).model_dump_json(indent=2)
        _write(draft / _RECEIPT, [text.encode(), b"\n"])
        sync_folder(draft / FILES)
        sync_folder(draft)
    except BaseException:
        shutil.rmtree(draft, ignore_errors=True)
        raise
    return draft


def publish(draft: Path) -> Receipt:
    """Make a draft one of the student's attempts. It is on the disk when this returns."""
    receipt = read_receipt(OnDisk(draft))
    draft.rename(draft.with_name(receipt.name))
    sync_folder(draft.parent)
    return receipt


def remove_drafts(assignment_folder: Path) -> None:
    """Delete what is left of any upload that was cut off while it was being written."""
    for draft in (assignment_folder / FOLDER).glob(f"*/{_DRAFT_PREFIX}*"):
        shutil.rmtree(draft, ignore_errors=True)


def receipts_in(folder: Path) -> list[Receipt]:
    """Return the receipts of one student's attempts, oldest first."""
    if not folder.is_dir():
        return []
    return [read_receipt(own) for own in _visible_folders(OnDisk(folder))]


def read_uploads(top: Entry, assignment: str | None) -> list[Upload]:
    """Return everybody's attempts in an `_uploads` folder."""
    return list(filter(None, (read_upload(own, assignment) for own in _visible_folders(top))))


def read_upload(folder: Entry, assignment: str | None) -> Upload | None:
    """Return the attempts in one student's folder, or None if it has none."""
    attempts, id = [], ""
    for own in _visible_folders(folder):
        receipt = read_receipt(own)
        attempts.append(attempt_in(own, receipt))
        id = receipt.id
    if not attempts:
        return None
    if not any(own.name == _OWNER for own in folder.children()):
        return Upload(id, tuple(attempts), assignment)
    owner = _read_facts(Owner, folder, _OWNER)
    name = ", ".join(member.name for member in owner.members if member.name) or None
    return Upload(id, tuple(attempts), assignment, name, owner.members, SystemRecord(due=owner.due))


def attempt_in(folder: Entry, receipt: Receipt) -> Attempt:
    """Return the attempt in a folder. Raise `SetupError` if one of its files is gone."""
    present = {}
    for part in folder.children():
        if part.name == FILES:
            present = _files_under(part)
    if lost := sorted(receipt.files.keys() - present.keys()):
        raise SetupError(
            f"The upload {folder.name} of {receipt.id} has lost its file {printable(lost[0])}. "
            "Restore it from a backup."
        )
    bundle = Bundle.of([(name, present[name]) for name in receipt.files])
    return Attempt((bundle,), receipt.time, upload_id=receipt.upload_id)


def read_receipt(folder: Entry) -> Receipt:
    return _read_facts(Receipt, folder, _RECEIPT)


def _read_facts(model: type[_Facts], folder: Entry, name: str) -> _Facts:
    text = b""
    for part in folder.children():
        if part.name == name:
            text = part.head(_MAX_RECEIPT_BYTES)
    try:
        return model.model_validate_json(text.decode("utf-8-sig", "replace"))
    except ValidationError as error:
        place = folder.path if isinstance(folder, OnDisk) else folder.name
        raise SetupError(
            f"The file {name} in {printable(str(place))} is missing, damaged, or from a later "
            "version of grader. Restore it from a backup, as it records whose work that is."
        ) from error


def _files_under(folder: Entry, prefix: str = "") -> dict[str, Entry]:
    files: dict[str, Entry] = {}
    for own in folder.children():
        path = prefix + own.name
        files |= _files_under(own, f"{path}/") if own.is_folder else {path: own}
    return files


def _visible_folders(folder: Entry) -> list[Entry]:
    return [own for own in folder.children() if own.is_folder and not own.name.startswith(".")]


def _make_durable_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_durable_folder(folder.parent)
        make_folder(folder)
        sync_folder(folder.parent)


def _write(path: Path, chunks: Iterable[bytes]) -> str:
    """Write a new file, wait until it is on the disk, and return its checksum."""
    checksum = hashlib.sha256()
    with path.open("xb") as file:
        for chunk in chunks:
            checksum.update(chunk)
            file.write(chunk)
        file.flush()
        os.fsync(file.fileno())
    return checksum.hexdigest()
