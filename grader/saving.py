"""Replaces a file in one step, so that a reader never finds half of one."""

import os
from pathlib import Path

from grader.errors import GraderError


def save(path: Path, contents: bytes) -> None:
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        with draft.open("wb") as file:
            file.write(contents)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise GraderError(f"{path} can't be written: {error.strerror}.") from error
