"""Computes the SHA-256 hashes that identify stored runs, cached values and our own code."""

import functools
import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import grader

GRADER = Path(grader.__path__[0])
REFERENCE = GRADER.parent / "reference"


def digest(*parts: Any) -> str:
    """Hash JSON values, bytes and mappings. The order of a mapping's keys does not matter."""
    text = json.dumps(parts, sort_keys=True, default=_to_json)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


@functools.cache
def code_version() -> str:
    """Return a hash of our source code. Unlike a version number, it tells checkouts apart."""
    sources = list(REFERENCE.glob("*.py"))
    for path in GRADER.rglob("*"):
        is_code = path.suffix in (".py", ".html", ".css", ".js", ".txt")
        if is_code or path.name in ("Dockerfile", "builtin.yaml"):
            sources.append(path)
    # A checkout on Windows may have other line ends. Bytes are much quicker to hash than text.
    return digest([path.read_bytes().replace(b"\r\n", b"\n") for path in sorted(sources)])[:12]


def _to_json(value: bytes | Mapping[str, Any]) -> Any:
    return [hashlib.sha256(value).hexdigest()] if isinstance(value, bytes) else dict(value)
