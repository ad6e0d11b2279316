"""results.json, which scripts and later commands read."""

import dataclasses
import functools
import json
from fractions import Fraction
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from grader.errors import SetupError
from grader.marking.results import Results
from grader.reports.numbers import rounded
from grader.saving import save

FILE_NAME = "results.json"
FORMAT = 1


def write_results(results: Results, folder: Path) -> None:
    document = {"format": FORMAT, **_plain(results)}
    save(folder / FILE_NAME, json.dumps(document, default=_plain).encode() + b"\n")


def read_results(folder: Path) -> Results:
    path = folder / FILE_NAME
    try:
        # Read as text, a mark of 0.1 is exactly a tenth again.
        document = json.loads(path.read_bytes(), parse_float=str)
        if document["format"] != FORMAT:
            raise SetupError(f"{path} is from a later version of grader. Upgrade to read it.")
        return TypeAdapter(Results).validate_python(document)
    except OSError as error:
        message = f"{path} can't be read: {error.strerror}. `grader run` writes it."
        raise SetupError(message) from error
    except (ValueError, KeyError, TypeError) as error:
        raise SetupError(f"{path} is damaged. Run `grader run` again to write it anew.") from error


def earlier_scores(folder: Path) -> dict[tuple[str | None, str], Fraction | None]:
    """By assignment and id. Empty if there is no earlier file that can be read."""
    try:
        document = json.loads((folder / FILE_NAME).read_bytes(), object_hook=_without_cases)
        return {
            (s["assignment"], s["id"]): None if s["score"] is None else Fraction(str(s["score"]))
            for s in document["submissions"]
        }
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def _without_cases(value: dict[str, Any]) -> dict[str, Any] | None:
    return value if "status" in value or "submissions" in value else None


def _plain(value: Any) -> Any:
    if isinstance(value, Fraction):
        return rounded(value, places=6)
    kind: Any = type(value)
    return {name: getattr(value, name) for name in _stored_fields(kind)}


@functools.cache
def _stored_fields(kind: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(kind) if field.compare]
