"""Replaces a file in one step, so that a reader never finds half of one."""

import contextlib
import os
import re
import sqlite3
from collections.abc import Callable, Iterable
from pathlib import Path

from grader.util.errors import GraderError, SetupError

_DRAFT_NAME = re.compile(r"\..+\.\d+\.part")


def save(path: Path, contents: bytes, *, durable: bool = True, private: bool = True) -> None:
    """Writes a file, and any folders that it needs.

    `durable` waits for the disk, which is too slow to do for a thousand files. What is `private`
    can be read by its owner only.
    """
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    mode = 0o600 if private else 0o666
    try:
        make_folder(path.parent, private=private)
        with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(contents)
            file.flush()
            if durable:
                os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise GraderError(f"{path} can't be written: {error.strerror}.") from error
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def make_folder(folder: Path, *, private: bool = True) -> None:
    """Makes it and its missing parents. A folder that is there keeps its permissions."""
    if not folder.is_dir():
        make_folder(folder.parent, private=private)
        folder.mkdir(0o700 if private else 0o777, exist_ok=True)


def remove_drafts(paths: Iterable[Path]) -> None:
    """Deletes those of `paths` that `save` left behind when it was killed."""
    for path in paths:
        if _DRAFT_NAME.fullmatch(path.name):
            with contextlib.suppress(OSError):
                path.unlink()


def require_replaceable(path: Path, is_ours: Callable[[bytes], bool]) -> None:
    """Raises `SetupError` if writing to `path` would destroy something of the user's."""
    if not os.path.lexists(path):
        return
    with contextlib.suppress(OSError):
        if path.is_file() and (not path.stat().st_size or is_ours(path.read_bytes())):
            return
    raise SetupError(
        f"{path} was not written by the grader for this, or has been changed since, so it was not "
        "replaced. Move or delete it, or choose another --out."
    )


def shown_path(path: Path | str) -> str:
    absolute, here = Path(path).absolute(), Path.cwd()
    return str(absolute.relative_to(here) if absolute.is_relative_to(here) else absolute)


def read_format(db: sqlite3.Connection, path: Path, newest: int) -> int:
    """Returns 0 for an empty database. Refuses a later format, and another program's tables."""
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > newest:
        raise SetupError(f"{path} is from a later version of grader. Upgrade to use it.")
    if not version and db.execute("SELECT name FROM sqlite_master").fetchone():
        raise SetupError(f"{path} is not the grader's. Move it, or use another --out.")
    return version
