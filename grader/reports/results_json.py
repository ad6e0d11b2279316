"""results.json, which scripts and later commands read."""

import dataclasses
import functools
import json
from collections.abc import Callable, Collection
from fractions import Fraction
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from grader.model.results import Results
from grader.util.errors import SetupError
from grader.util.numbers import rounded

FILE_NAME = "results.json"
FORMAT = 1


def render_results(results: Results) -> bytes:
    document = {"format": FORMAT, **_plain(results)}
    return json.dumps(document, default=_plain).encode() + b"\n"


def read_results(folder: Path, only: Collection[str | None] | None = None) -> Results:
    """`only` names the assignments whose submissions are wanted."""
    path = folder / FILE_NAME
    try:
        document = _load(path)
        if only is not None:
            every = document["submissions"]
            document["submissions"] = [entry for entry in every if entry["assignment"] in only]
        return _adapter().validate_python(document)
    except OSError as error:
        message = f"{path} can't be read: {error.strerror}. `grader run` writes it."
        raise SetupError(message) from error
    except (ValueError, KeyError, TypeError) as error:
        raise SetupError(f"{path} is damaged. Run `grader run` again to write it anew.") from error


def read_summary(folder: Path) -> Results | None:
    """The results without their cases, which is far quicker. None if there are none to read."""
    try:
        document = _load(folder / FILE_NAME, _without_cases)
        return _adapter().validate_python(document)
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _load(path: Path, hook: Callable[[dict[str, Any]], Any] | None = None) -> Any:
    # Read as text, a mark of 0.1 is exactly a tenth again.
    document = json.loads(path.read_bytes(), parse_float=str, object_hook=hook)
    if document["format"] != FORMAT:
        raise SetupError(f"{path} is from a later version of grader. Upgrade to read it.")
    return document


@functools.cache
def _adapter() -> TypeAdapter[Results]:
    return TypeAdapter(Results)


def _without_cases(value: dict[str, Any]) -> dict[str, Any]:
    if "status" in value:
        value.pop("cases", None)
    return value


def _plain(value: Any) -> Any:
    if isinstance(value, Fraction):
        return rounded(value, places=6)
    kind: Any = type(value)
    return {name: getattr(value, name) for name in _stored_fields(kind)}


@functools.cache
def _stored_fields(kind: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(kind) if field.compare]
