"""Writes files safely, and checks that a file is ours before it is replaced or opened."""

import contextlib
import os
import re
import sqlite3
import threading
from collections.abc import Callable, Iterable
from pathlib import Path

from grader.util.errors import GraderError, SetupError

_DRAFT_NAME = re.compile(r"\..+\.\d+\.part")


Contents = bytes | list[bytes]
"""The bytes of a file. A large one is given as a list of pieces, so that it need not be joined."""


def pieces_of(contents: Contents) -> list[bytes]:
    return contents if isinstance(contents, list) else [contents]


def save(path: Path, contents: Contents, *, durable: bool = True, private: bool = True) -> None:
    """Write a file in one step, so that a reader never finds half of it.

    Missing folders are created. `durable` waits until the data is on the disk, which is too slow to
    do for a thousand files. A `private` file can be read only by its owner.
    """
    # No two threads have the same native id, even in different processes.
    draft = path.with_name(f".{path.name}.{threading.get_native_id()}.part")
    mode = 0o600 if private else 0o666
    try:
        make_folder(path.parent, private=private)
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.writelines(pieces_of(contents))
            file.flush()
            if durable:
                os.fsync(file.fileno())
        draft.replace(path)
        if durable:
            sync_folder(path.parent)
    except OSError as error:
        raise GraderError(f"{path} can't be written: {error.strerror}.") from error
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def sync_folder(folder: Path) -> None:
    """Wait until a file's new name is on the disk. Windows and some file systems can't do this."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def make_folder(folder: Path, *, private: bool = True) -> None:
    """Create a folder and its missing parents. Existing folders keep their permissions."""
    if not folder.is_dir():
        make_folder(folder.parent, private=private)
        folder.mkdir(0o700 if private else 0o777, exist_ok=True)


def remove_drafts(paths: Iterable[Path]) -> None:
    """Delete any of `paths` that is a temporary file from an interrupted `save`."""
    for path in paths:
        if _DRAFT_NAME.fullmatch(path.name):
            with contextlib.suppress(OSError):
                path.unlink()


def require_replaceable(path: Path, is_ours: Callable[[Path], bool]) -> None:
    """Raise `SetupError` if writing to `path` would destroy something of the user's.

    It is safe to write if the file is missing or empty, or if `is_ours` accepts it.
    """
    if not os.path.lexists(path):
        return
    with contextlib.suppress(OSError):
        if path.is_file() and (not path.stat().st_size or is_ours(path)):
            return
    raise SetupError(
        f"{path} was not written by the grader with this command, or has been changed since, so "
        "it was not replaced. Move or delete it, or choose another --out."
    )


def shown_path(path: Path | str) -> str:
    """Return a path for a message: relative if it is in the current folder, or else absolute."""
    absolute, here = Path(path).absolute(), Path.cwd()
    return str(absolute.relative_to(here) if absolute.is_relative_to(here) else absolute)


def read_format(db: sqlite3.Connection, path: Path, newest: int) -> int:
    """Return the format number of one of our SQLite databases, or 0 if it is empty.

    Raise `SetupError` if the format is later than `newest`, or the tables are another program's.
    """
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > newest:
        raise SetupError(f"{path} is from a later version of grader. Upgrade to use it.")
    if not version and db.execute("SELECT name FROM sqlite_master").fetchone():
        raise SetupError(f"{path} is not the grader's. Move it, or use another --out.")
    return version


def file_stamp(path: Path) -> tuple[int, ...]:
    """Return a value that changes whenever a file does. It is empty if there is no such file."""
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
