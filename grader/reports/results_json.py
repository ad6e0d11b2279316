"""Writes results.json, which is for the users' own scripts."""

import dataclasses
import functools
import json
from collections.abc import Callable
from fractions import Fraction
from typing import Any

from grader.model.results import Results, SubmissionResult
from grader.reports.pieces import once_for_each_case
from grader.util.numbers import rounded

FILE_NAME = "results.json"
FORMAT = 1

# The fields whose name in the file is not their name in the code.
_STORED_NAMES = {"groups": "strategies"}
# Few results, cases and comments have these, so they are left out where 0 or empty.
_OPTIONAL = ("bonus", "withheld", "page", "x", "y", "free_days", "students")


def render_results(results: Results) -> bytes:
    """Return the contents of results.json. For a large class, use `results_in_pieces`."""
    return b"".join(results_in_pieces(results))


def results_in_pieces(results: Results) -> list[bytes]:
    """Return the file as pieces, which take far less memory than the whole of it would."""
    encode_case = once_for_each_case(_encoded)

    def submission(result: SubmissionResult) -> list[bytes]:
        return _object(_to_json(result), "cases", lambda case: [encode_case(case)])

    pieces = _object({"format": FORMAT, **_to_json(results)}, "submissions", submission)
    pieces.append(b"\n")
    return pieces


def _object(
    fields: dict[str, Any], long_list: str, encode_member: Callable[[Any], list[bytes]]
) -> list[bytes]:
    """Encode an object. `encode_member` encodes each member of its field `long_list`."""
    # A quotation mark inside a string is escaped, so only the field's own name can match this.
    opening = b'"%s": [' % long_list.encode()
    before, _, after = _encoded({**fields, long_list: []}).partition(opening)
    pieces = [before + opening]
    for index, member in enumerate(fields[long_list]):
        if index:
            pieces.append(b", ")
        pieces += encode_member(member)
    pieces.append(after)
    return pieces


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
