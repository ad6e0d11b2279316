"""Replaces a file in one step, so that a reader never finds half of one."""

import contextlib
import os
from pathlib import Path

from grader.errors import GraderError


def save(path: Path, contents: bytes, *, durable: bool = True) -> None:
    """`durable` waits for the disk, which is too slow to do for a thousand files."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            file.write(contents)
            file.flush()
            if durable:
                os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        with contextlib.suppress(OSError):
            draft.unlink()
        raise GraderError(f"{path} can't be written: {error.strerror}.") from error
