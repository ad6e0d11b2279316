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
    """Returns the cached value, or None if it is missing, damaged or from another version."""
    with contextlib.suppress(OSError):
        saved = _path(name).read_bytes()
        if hashlib.sha256(saved[_CHECKSUM_BYTES:]).digest() == saved[:_CHECKSUM_BYTES]:
            return saved[_CHECKSUM_BYTES:]
    return None


def put(name: str, value: bytes) -> None:
    with contextlib.suppress(OSError, GraderError):
        # It holds the hidden cases, so other users may not look in.
        _path(name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        save(_path(name), hashlib.sha256(value).digest() + value, durable=False)


def remembered(name: str, compute: Callable[[], _Value]) -> _Value:
    """The cached value, or else a new one, which is then cached. It must be fit to pickle."""
    if saved := get(name):
        value: _Value = pickle.loads(saved)
    else:
        put(name, pickle.dumps(value := compute()))
    return value


def _path(name: str) -> Path:
    return platformdirs.user_cache_path("search-grader") / digest(code_version(), name)
