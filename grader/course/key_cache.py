"""Keeps answer keys between runs, in the user's own cache folder.

An entry is reused only for the same case fields and the same source of the grader and the
reference. The cache is a convenience: if it can't be read or written, keys are worked out anew.
"""

import contextlib
import hashlib
import pickle

import platformdirs

from grader.assignments.case import Case
from grader.assignments.interface import Assignment
from grader.assignments.schema import CaseSpec
from grader.digest import digest
from grader.errors import GraderError
from grader.installation import code_version
from grader.saving import save


def cases_of(assignment: Assignment, spec: CaseSpec) -> tuple[Case, ...]:
    path = platformdirs.user_cache_path("search-grader") / digest(code_version(), repr(spec))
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
