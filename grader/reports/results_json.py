"""Writes results.json, which is for the users' own scripts."""

import dataclasses
import functools
import io
import json
from fractions import Fraction
from typing import Any

from grader.model.results import Results
from grader.util.numbers import rounded

FILE_NAME = "results.json"
FORMAT = 1

# The fields whose name in the file is not their name in the code.
_STORED_NAMES = {"groups": "strategies"}
# Few results, cases and comments have these, so they are left out where 0 or empty.
_OPTIONAL = ("bonus", "withheld", "page", "x", "y", "free_days", "students")


def render_results(results: Results) -> bytes:
    """Return the file. It is encoded a submission at a time, so that it is in memory only once."""
    file = io.BytesIO()
    file.write(b'{"format": %d' % FORMAT)
    for name, value in _to_json(results).items():
        file.write(b", %s: " % _encoded(name))
        if name != "submissions":
            file.write(_encoded(value))
            continue
        file.write(b"[")
        for index, result in enumerate(value):
            file.write((b", " if index else b"") + _encoded(result))
        file.write(b"]")
    file.write(b"}\n")
    return file.getvalue()


def _encoded(value: object) -> bytes:
    return json.dumps(value, default=_to_json).encode()


def _to_json(value: Any) -> Any:
    """Convert a fraction or a dataclass into a value that `json` can write."""
    if isinstance(value, Fraction):
        return rounded(value, places=6)
    kind: Any = type(value)
    fields = {stored: getattr(value, name) for name, stored in _stored_fields(kind)}
    for name in _OPTIONAL:
        if name in fields and not fields[name]:
            del fields[name]
    return fields


@functools.cache
def _stored_fields(kind: Any) -> list[tuple[str, str]]:
    """Return each field's name in the code and in the file. `compare=False` fields are left out."""
    names = (field.name for field in dataclasses.fields(kind) if field.compare)
    return [(name, _STORED_NAMES.get(name, name)) for name in names]
