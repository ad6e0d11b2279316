"""Reads and validates a course's YAML files, and reports each mistake with its line number.

`read_yaml` reads a file, keeping every scalar as text. `validate` checks a value against a schema.
Both add the mistakes that they find to a `Problems`.

We don't use `yaml.load`, which would read 010 as 8, keep the last of two equal keys, and put no
limit on aliases or on nesting. PyYAML only composes the file into nodes, which are checked and
converted here.
"""

import typing
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from grader.model.assignment import InputError
from grader.model.runs import MB
from grader.util.errors import SetupError
from grader.util.files import shown_path
from grader.util.text import decode, excerpt, suggestion

_MAX_PROBLEMS_SHOWN = 200

MAX_MB = 4
_MAX_VALUES = 500_000
_MAX_DEPTH = 20
BLANKS = ("", "~", "null")
_BINARY = "tag:yaml.org,2002:binary"
_BaseLoader: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)

Model = TypeVar("Model", bound=BaseModel)

_RULES_BY_ERROR_TYPE = {
    "model_type": "should be keys with values",
    "dict_type": "should be keys with values",
    "tuple_type": "should be a list",
    "string_type": "should be a single value",
    "decimal_parsing": "should be a number, such as 2 or 0.5",
    "float_parsing": "should be a number, such as 2 or 0.5",
    "int_parsing": "should be a whole number",
    "bool_parsing": "should be true or false",
}


class Problems:
    """Collects the mistakes in a course's files, so that one run can report them all."""

    def __init__(self) -> None:
        self._found: dict[Path, list[tuple[int, str]]] = {}

    def __bool__(self) -> bool:
        return bool(self._found)

    @property
    def messages(self) -> list[str]:
        """Return each distinct message as a sentence, without its file and line."""
        found: list[str] = []
        for in_file in self._found.values():
            found.extend(message for _, message in in_file)
        return [message[:1].upper() + message[1:] for message in dict.fromkeys(found)]

    def add(self, path: Path, line: int, message: str) -> None:
        self._found.setdefault(path, []).append((line, message))

    def raise_if_any(self) -> None:
        """Raise one SetupError that lists the problems by file and line, if there are any."""
        lines = []
        for path, found in self._found.items():
            for line, message in sorted(dict.fromkeys(found), key=lambda problem: problem[0]):
                lines.append(f"{shown_path(path)}:{line}: {message}")
        if len(lines) > _MAX_PROBLEMS_SHOWN:
            lines[_MAX_PROBLEMS_SHOWN:] = [f"and {len(lines) - _MAX_PROBLEMS_SHOWN:,} more"]
        if lines:
            raise SetupError("\n".join(lines))


@dataclass(frozen=True)
class Node:
    """A YAML value, its line, and a node for each of its items.

    A value in a mapping is given the line of its key.
    """

    value: Any
    line: int
    parts: dict[str | int, "Node"] = field(default_factory=dict)
    size: int = 1
    """How many values it holds with its aliases expanded."""

    def nearest(self, location: Sequence[str | int]) -> "Node":
        """Follow a path of keys and indexes, skipping any step that does not exist."""
        node = self
        for step in location:
            node = node.parts.get(step, node)
        return node


def read_yaml(path: Path, problems: Problems) -> Node | None:
    """Read a file, and add its mistakes to `problems`. Return None if it can't be read."""
    text = ""
    try:
        if path.stat().st_size > MAX_MB * MB:
            raise InputError(1, f"the file is larger than {MAX_MB} MB.")
        text = decode(path.read_bytes()).replace("\N{NO-BREAK SPACE}", " ")
        return _only_document(text, _Converter(path, problems))
    except OSError as error:
        problems.add(path, 1, f"the file can't be read: {error.strerror}.")
    except InputError as error:
        problems.add(path, error.line, str(error))
    except yaml.MarkedYAMLError as error:
        problems.add(path, *_syntax_problem(error, text))
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        problems.add(path, line, "there is a control character here. Is this a text file?")
    return None


def validate(model: type[Model], node: Node, path: Path, problems: Problems) -> Model | None:
    """Return the node's value as a `model`. If it is invalid, add to `problems` and return None."""
    try:
        return model.model_validate(node.value, context={"folder": path.resolve().parent})
    except ValidationError as failure:
        for error in failure.errors():
            # A list whose only item is bad is also called too short, which would mislead.
            if error["type"] != "too_short" or not error["input"]:
                at_fault, location = node.nearest(error["loc"]), error["loc"]
                # A single value may stand for a list of one. Calling it an item would confuse.
                if location and at_fault is node.nearest(location[:-1]) and location[-1] == 0:
                    error["loc"] = location[:-1]
                problems.add(path, at_fault.line, _describe_error(error, model))
        return None


class _Loader(_BaseLoader):  # type: ignore[misc]
    """Keeps scalars as strings, and stops at deep nesting, which would overflow the C stack."""

    _depth = 0

    # PyYAML calls these two before and after it composes each node.
    def descend_resolver(self, parent: yaml.Node, index: object) -> None:
        if self._depth > _MAX_DEPTH:
            message = f"values are nested more than {_MAX_DEPTH} deep."
            raise InputError(_line_of(parent), message)
        self._depth += 1

    def ascend_resolver(self) -> None:
        self._depth -= 1


def _syntax_problem(error: yaml.MarkedYAMLError, text: str) -> tuple[int, str]:
    """Return the line of a syntax error, and a message for the person who typed it."""
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    source = "".join(text.splitlines()[line - 1 : line])
    if source.startswith("```"):
        return line, "``` is Markdown, and not YAML. Delete this line."
    if "\t" in source:
        return line, "there is a tab here. YAML needs spaces."
    if "undefined alias" in str(error.problem):
        return line, "the alias here names no anchor above it."
    start = error.context_mark.line + 1 if error.context_mark else line
    if "duplicate anchor" in str(error.context):
        return line, f"the anchor here is repeated from line {start}. Give it another name."
    context = f" ({error.context} that starts on line {start})" if start != line else ""
    return line, f"this is not valid YAML: {error.problem}{context}."


def _only_document(text: str, converter: "_Converter") -> Node:
    """Return the one document that is not empty, or an empty mapping if there is none."""
    found = None
    for composed in yaml.compose_all(text, Loader=_Loader):
        document = converter.convert(composed)
        if document.value is None:
            continue
        if found:
            message = "a second document starts here. Give it its own file."
            raise InputError(document.line, message)
        found = document
    return found or Node({}, 1)


def _line_of(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1


class _Converter:
    """Converts PyYAML's nodes to ours. An alias is the same node again, and is converted once."""

    def __init__(self, path: Path, problems: Problems) -> None:
        self._path = path
        self._problems = problems
        self._started: set[yaml.Node] = set()
        self._finished: dict[yaml.Node, Node] = {}

    def convert(self, source: yaml.Node) -> Node:
        line = _line_of(source)
        if isinstance(source, yaml.ScalarNode):
            if source.tag == _BINARY:
                message = "!!binary can't be used, because every value here must be text."
                raise InputError(line, message)
            is_blank = not source.style and source.value in BLANKS
            return Node(None if is_blank else source.value, line)
        if source in self._finished:
            return self._finished[source]
        if source in self._started:
            raise InputError(line, "this value contains an alias of itself.")
        self._started.add(source)

        parts: dict[str | int, Node]
        if isinstance(source, yaml.SequenceNode):
            parts = {index: self.convert(item) for index, item in enumerate(source.value)}
            value: Any = [part.value for part in parts.values()]
        else:
            parts = self._mapping_parts(source)
            value = {key: part.value for key, part in parts.items()}
        size = 1 + sum(part.size for part in parts.values())
        _require_small(size, line)
        self._finished[source] = Node(value, line, parts, size)
        return self._finished[source]

    def _mapping_parts(self, source: yaml.Node) -> dict[str | int, Node]:
        """Convert a mapping's values, reporting repeated keys and applying `<<` merges."""
        parts: dict[str | int, Node] = {}
        merged: dict[str | int, Node] = {}
        merged_size = 0
        for source_key, source_value in source.value:
            key = self.convert(source_key)
            node = self.convert(source_value)
            if not isinstance(key.value, str):
                self._problems.add(self._path, key.line, "a key must be a plain word.")
            elif key.value == "<<" and isinstance(node.value, dict):
                merged_size += node.size
                _require_small(merged_size, key.line)
                merged |= node.parts
            elif key.value in parts:
                message = f"{excerpt(key.value)} is repeated from line {parts[key.value].line}."
                self._problems.add(self._path, key.line, message)
            else:
                parts[key.value] = Node(node.value, key.line, node.parts, node.size)
        return merged | parts


def _require_small(size: int, line: int) -> None:
    if size > _MAX_VALUES:
        message = f"with its aliases written out, this holds over {_MAX_VALUES:,} values."
        raise InputError(line, message)


def _describe_error(error: ErrorDetails, model: type[BaseModel]) -> str:
    """Reword one of pydantic's errors for the person who typed the file."""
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
    rule = _RULES_BY_ERROR_TYPE.get(kind) or error["msg"].removeprefix("Input ").replace("'", "")
    if isinstance(given, str):
        return f'{subject} is "{excerpt(given, 40)}", but {rule}.'
    return f"{subject} {rule}."


def _keys_at(annotation: Any, location: Sequence[str | int]) -> list[str]:
    """Return the keys that the schema allows in the section that `location` leads to."""
    while not (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
        arguments = typing.get_args(annotation)
        if typing.get_origin(annotation) in (dict, tuple):
            location = location[1:]
        annotation = arguments[-1] if typing.get_origin(annotation) is dict else arguments[0]
    fields = {field.alias or name: field for name, field in annotation.model_fields.items()}
    if not location:
        return list(fields)
    return _keys_at(fields[str(location[0])].annotation, location[1:])
