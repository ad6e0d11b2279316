"""Checks a YAML value against a schema, and words each mistake for the person who typed it."""

import typing
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from grader.course.problems import Problems
from grader.course.yaml_file import Node
from grader.util.text import excerpt, suggestion

Model = TypeVar("Model", bound=BaseModel)

_SHAPES = {
    "model_type": "should be keys with values",
    "dict_type": "should be keys with values",
    "tuple_type": "should be a list",
    "string_type": "should be a single value",
    "decimal_parsing": "should be a number, such as 2 or 0.5",
    "float_parsing": "should be a number, such as 2 or 0.5",
    "int_parsing": "should be a whole number",
    "bool_parsing": "should be true or false",
}


def validate(model: type[Model], node: Node, path: Path, problems: Problems) -> Model | None:
    try:
        return model.model_validate(node.value, context={"folder": path.resolve().parent})
    except ValidationError as failure:
        for error in failure.errors():
            # A list whose only item is bad is also called too short, which would mislead.
            if error["type"] != "too_short" or not error["input"]:
                problems.add(path, node.nearest(error["loc"]).line, _describe(error, model))
        return None


def _describe(error: ErrorDetails, model: type[BaseModel]) -> str:
    location, kind, given = error["loc"], error["type"], error["input"]
    location = tuple(step for step in location if step != "[key]")
    key = excerpt(next((step for step in reversed(location) if isinstance(step, str)), "this"), 60)
    subject = f"an item of {key}" if location and isinstance(location[-1], int) else key
    if kind == "missing":
        return f"{key} is missing."
    if kind == "extra_forbidden":
        return f"{key} is not a known key. {suggestion(key, _keys_at(model, location[:-1]))}"
    if kind == "too_short":
        return f"{key} is empty."
    if kind == "value_error":
        reason = str(error["ctx"]["error"])
        return f"{subject} {reason}{'' if reason.endswith(('.', '?')) else '.'}"
    rule = _SHAPES.get(kind) or error["msg"].removeprefix("Input ").replace("'", "")
    if isinstance(given, str):
        return f'{subject} is "{excerpt(given, 40)}", but {rule}.'
    return f"{subject} {rule}."


def _keys_at(annotation: Any, location: Sequence[str | int]) -> list[str]:
    """The keys of the section that `location` leads to."""
    while not (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
        arguments = typing.get_args(annotation)
        if typing.get_origin(annotation) in (dict, tuple):
            location = location[1:]
        annotation = arguments[-1] if typing.get_origin(annotation) is dict else arguments[0]
    fields = {field.alias or name: field for name, field in annotation.model_fields.items()}
    return _keys_at(fields[str(location[0])].annotation, location[1:]) if location else list(fields)
