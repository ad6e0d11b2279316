"""Handles the file that a program is to write its answer in."""

from __future__ import annotations

import contextlib
import os
import stat


def clear(folder: str, name: str) -> None:
    """Remove any earlier copy of the file, and make the folder that it goes in."""
    path = os.path.join(folder, name)
    with contextlib.suppress(OSError):
        os.unlink(path)
    with contextlib.suppress(OSError):
        os.makedirs(os.path.dirname(path), exist_ok=True)


def read(folder: str, name: str, max_bytes: int) -> bytes:
    """Return the start of the file, or nothing unless it is a plain file reached without a link.

    `folder` must have been resolved before the program ran, and the program must have ended.
    """
    path = os.path.normpath(os.path.join(folder, name))
    try:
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
