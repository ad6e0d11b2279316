"""Handles the file that a program is to write its answer in."""

from __future__ import annotations

import contextlib
import os
import stat


def prepare(folder: str, name: str, program_makes_folder: bool) -> None:
    """Remove any earlier copy of the file, and usually make the folder that it goes in."""
    path = os.path.join(folder, name)
    with contextlib.suppress(OSError):
        for spelling in _spellings(path):
            os.unlink(spelling)
    if not program_makes_folder:
        with contextlib.suppress(OSError):
            os.makedirs(os.path.dirname(path), exist_ok=True)


def read(folder: str, name: str, max_bytes: int) -> bytes:
    """Return the start of the file, or nothing unless it is a plain file reached without a link.

    `folder` must have been resolved before the program ran, and the program must have ended.
    """
    path = os.path.normpath(os.path.join(folder, name))
    try:
        if not os.path.lexists(path):
            path = min(_spellings(path), default=path)
        is_behind_a_link = os.path.normcase(os.path.realpath(path)) != os.path.normcase(path)
        if is_behind_a_link or not stat.S_ISREG(os.lstat(path).st_mode):
            return b""
        # A C program that forgets the last argument of `open` gets a file that it can't read.
        if not os.access(path, os.R_OK):
            os.chmod(path, 0o600)
        with open(path, "rb") as file:
            return file.read(max_bytes)
    except OSError:
        return b""


def _spellings(path: str) -> list[str]:
    """Return the files that have this name in any letter case, as Windows and macOS allow."""
    folder, name = os.path.split(path)
    return [os.path.join(folder, own) for own in os.listdir(folder) if own.lower() == name.lower()]
