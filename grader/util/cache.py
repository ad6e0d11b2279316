"""A file cache in the user's cache folder.

Read and write errors are ignored, since the caller can always compute the value again.
"""

import contextlib
import hashlib
import os
import pickle
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

import platformdirs

from grader.util.errors import GraderError
from grader.util.files import save
from grader.util.hashing import code_version, digest

_CHECKSUM_BYTES = 32
_Value = TypeVar("_Value")


def get(name: str) -> bytes | None:
    """Return the cached value, or None if it is missing, damaged or from another version."""
    return _read(_path(name))


def put(name: str, value: bytes) -> None:
    """Save a value in the cache."""
    _write(_path(name), value)


def remembered(name: str, compute: Callable[[], _Value]) -> _Value:
    """Return the cached value, or else compute and cache it. The value must be picklable."""
    if saved := get(name):
        value: _Value = pickle.loads(saved)
    else:
        value = compute()
        put(name, pickle.dumps(value))
    return value


class BoundedCache:
    """A folder of the cache for large values, which forgets those that were used longest ago."""

    def __init__(self, folder: str, max_bytes: int) -> None:
        self._folder = folder
        self._max_bytes = max_bytes

    def get(self, name: str) -> bytes | None:
        """Return the cached value, or None if there is none, and note that it is still in use."""
        path = _path(name, self._folder)
        with contextlib.suppress(OSError):
            os.utime(path)
        return _read(path)

    def put_all(self, values: Mapping[str, bytes]) -> None:
        """Save some values, and then delete old ones until the folder is within its limit."""
        for name, value in values.items():
            _write(_path(name, self._folder), value)
        files = []
        with contextlib.suppress(OSError), os.scandir(_root() / self._folder) as entries:
            for entry in entries:
                # Another thread or process may be deleting files too.
                with contextlib.suppress(OSError):
                    files.append((entry.stat().st_mtime, entry.stat().st_size, entry.path))
        kept_bytes = 0
        for _, size, path in sorted(files, reverse=True):
            kept_bytes += size
            if kept_bytes > self._max_bytes:
                with contextlib.suppress(OSError):
                    os.unlink(path)


def _read(path: Path) -> bytes | None:
    with contextlib.suppress(OSError):
        saved = path.read_bytes()
        if hashlib.sha256(saved[_CHECKSUM_BYTES:]).digest() == saved[:_CHECKSUM_BYTES]:
            return saved[_CHECKSUM_BYTES:]
    return None


def _write(path: Path, value: bytes) -> None:
    """Save a value, preceded by a checksum that lets `_read` detect damage."""
    with contextlib.suppress(OSError, GraderError):
        # The cache holds hidden cases and students' work, so other users must not read it.
        save(path, hashlib.sha256(value).digest() + value, durable=False, private=True)


def _root() -> Path:
    return platformdirs.user_cache_path("search-grader")


def _path(name: str, folder: str = "") -> Path:
    return _root() / folder / digest(code_version(), name)
