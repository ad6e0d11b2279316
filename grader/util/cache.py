"""A file cache in the user's cache folder.

Read and write errors are ignored, since the caller can always compute the value again.
"""

import contextlib
import hashlib
import pickle
from collections.abc import Callable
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
    with contextlib.suppress(OSError):
        saved = _path(name).read_bytes()
        if hashlib.sha256(saved[_CHECKSUM_BYTES:]).digest() == saved[:_CHECKSUM_BYTES]:
            return saved[_CHECKSUM_BYTES:]
    return None


def put(name: str, value: bytes) -> None:
    """Save a value in the cache, preceded by a checksum that lets `get` detect damage."""
    with contextlib.suppress(OSError, GraderError):
        # The cache holds the hidden cases, so other users must not be able to read it.
        _path(name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        save(_path(name), hashlib.sha256(value).digest() + value, durable=False)


def remembered(name: str, compute: Callable[[], _Value]) -> _Value:
    """Return the cached value, or else compute and cache it. The value must be picklable."""
    if saved := get(name):
        value: _Value = pickle.loads(saved)
    else:
        value = compute()
        put(name, pickle.dumps(value))
    return value


def _path(name: str) -> Path:
    return platformdirs.user_cache_path("search-grader") / digest(code_version(), name)
