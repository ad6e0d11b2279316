"""Keeps answer keys between runs, in the user's own cache folder.

An entry is reused only for the same case fields and the same source of the reference and the
assignments. The cache is a convenience: if it can't be read or written, keys are worked out anew.
"""

import contextlib
import functools
import hashlib
import pickle
from pathlib import Path

import platformdirs

import grader
import reference
from grader.assignments.case import Case
from grader.assignments.interface import Assignment
from grader.assignments.schema import CaseSpec
from grader.errors import GraderError
from grader.saving import save


def cases_of(assignment: Assignment, spec: CaseSpec) -> tuple[Case, ...]:
    name = hashlib.sha256(_source_digest() + repr(spec).encode()).hexdigest()
    path = platformdirs.user_cache_path("search-grader") / name
    with contextlib.suppress(OSError):
        saved = path.read_bytes()
        if hashlib.sha256(saved[32:]).digest() == saved[:32]:
            return tuple(pickle.loads(saved[32:]))
    cases = tuple(assignment.make_cases(spec))
    pickled = pickle.dumps(cases)
    with contextlib.suppress(OSError, GraderError):
        # It holds the hidden cases, so other users may not look in.
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        save(path, hashlib.sha256(pickled).digest() + pickled)
    return cases


@functools.cache
def _source_digest() -> bytes:
    package = Path(grader.__path__[0])
    sources = [
        *Path(reference.__path__[0]).glob("*.py"),
        *package.glob("*.py"),
        *package.glob("assignments/**/*.py"),
    ]
    return hashlib.sha256(b"".join(map(Path.read_bytes, sorted(sources)))).digest()
