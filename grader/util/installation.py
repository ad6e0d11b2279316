"""The installed packages' paths, and a hash of their source code."""

import functools
from pathlib import Path

import grader
from grader.util.hashing import digest

GRADER = Path(grader.__path__[0])
REFERENCE = GRADER.parent / "reference"


@functools.cache
def code_version() -> str:
    """Returns a hash of the source code. Unlike a version number, it tells two checkouts apart."""
    sources = [*GRADER.rglob("*.py"), *GRADER.rglob("Dockerfile"), *REFERENCE.glob("*.py")]
    return digest([path.read_text("utf-8") for path in sorted(sources)])[:12]
