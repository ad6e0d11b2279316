"""Where this copy of the grader lies, and what tells it from any other."""

import functools
from pathlib import Path

import grader
from grader.util.hashing import digest

GRADER = Path(grader.__path__[0])
REFERENCE = GRADER.parent / "reference"


@functools.cache
def code_version() -> str:
    """A version number would not tell two checkouts apart."""
    sources = [*GRADER.rglob("*.py"), *GRADER.rglob("Dockerfile"), *REFERENCE.glob("*.py")]
    return digest([path.read_text("utf-8") for path in sorted(sources)])[:12]
