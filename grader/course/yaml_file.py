"""Reads YAML with every scalar as text, and remembers the line of each value.

PyYAML's own loaders read 010 as 8, keep the last of two equal keys, and put no bound on aliases
or on nesting. So the values are built here, from its parser's events.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from grader.course.problems import Problems
from grader.util.text import decode, excerpt

MAX_MB = 4
MAX_VALUES = 500_000
_MAX_DEPTH = 20
_BLANKS = ("", "~", "null")
_PARSER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


@dataclass(frozen=True)
class Node:
    """A value, the line where it or its key stands, and the nodes of its parts."""

    value: Any
    line: int
    parts: dict[str | int, "Node"] = field(default_factory=dict)
    size: int = 1
    """How many values it holds once its aliases are written out."""

    def nearest(self, location: Sequence[str | int]) -> "Node":
        node = self
        for step in location:
            node = node.parts.get(step, node)
        return node


class _RefusalError(Exception):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(message)
        self.line = line


def read_yaml(path: Path, problems: Problems) -> Node | None:
    """None if the file can't be read at all."""
    text = ""
    try:
        if path.stat().st_size > MAX_MB * 1024 * 1024:
            raise _RefusalError(1, f"the file is larger than {MAX_MB} MB.")
        text = decode(path.read_bytes()).replace("\N{NO-BREAK SPACE}", " ")
        return _Builder(path, problems, yaml.parse(text, Loader=_PARSER)).document()
    except OSError as error:
        problems.add(path, 1, f"the file can't be read: {error.strerror}.")
    except _RefusalError as error:
        problems.add(path, error.line, str(error))
    except yaml.MarkedYAMLError as error:
        problems.add(path, *_syntax_problem(error, text))
    except yaml.reader.ReaderError as error:
        line = text.encode()[: error.position].count(b"\n") + 1
        problems.add(path, line, "there is a control character here. Is this a text file?")
    return None


def _syntax_problem(error: yaml.MarkedYAMLError, text: str) -> tuple[int, str]:
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    if "\t" in "".join(text.splitlines()[line - 1 : line]):
        return line, "there is a tab here. YAML needs spaces."
    start = error.context_mark.line + 1 if error.context_mark else line
    context = f" ({error.context} that starts on line {start})" if start != line else ""
    return line, f"this is not valid YAML: {error.problem}{context}."


class _Builder:
    def __init__(self, path: Path, problems: Problems, events: Iterator[yaml.Event]) -> None:
        self._path = path
        self._problems = problems
        self._events = events
        self._anchors: dict[str | None, Node] = {}

    def document(self) -> Node:
        roots = [
            self._node(event, 0) for event in self._events if isinstance(event, yaml.NodeEvent)
        ]
        roots = [root for root in roots if root.value is not None]
        if len(roots) > 1:
            raise _RefusalError(
                roots[1].line, "a second document starts here. Give it its own file."
            )
        return roots[0] if roots else Node({}, 1)

    def _node(self, event: yaml.NodeEvent, depth: int) -> Node:
        line = event.start_mark.line + 1 if event.start_mark else 1
        if depth > _MAX_DEPTH:
            raise _RefusalError(line, f"values are nested more than {_MAX_DEPTH} deep.")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise _RefusalError(line, f"the alias *{event.anchor} names nothing above it.")
            return self._anchors[event.anchor]
        if isinstance(event, yaml.ScalarEvent):
            node = Node(None if not event.style and event.value in _BLANKS else event.value, line)
        elif isinstance(event, yaml.SequenceStartEvent):
            items = self._children(line, depth)
            size = 1 + sum(item.size for item in items)
            node = Node([item.value for item in items], line, dict(enumerate(items)), size)
        else:
            node = self._mapping(self._children(line, depth), line)
        self._anchors[event.anchor] = node
        return node

    def _children(self, line: int, depth: int) -> list[Node]:
        children, size = [], 0
        while isinstance(event := next(self._events), yaml.NodeEvent):
            children.append(self._node(event, depth + 1))
            size += children[-1].size
            if size > MAX_VALUES:
                message = f"with its aliases written out, this holds over {MAX_VALUES:,} values."
                raise _RefusalError(line, message)
        return children

    def _mapping(self, children: list[Node], line: int) -> Node:
        parts: dict[str | int, Node] = {}
        merged: dict[str | int, Node] = {}
        for key, node in zip(children[::2], children[1::2], strict=True):
            if not isinstance(key.value, str):
                self._problems.add(self._path, key.line, "a key must be a plain word.")
            elif key.value == "<<" and isinstance(node.value, dict):
                merged |= node.parts
            elif key.value in parts:
                message = f"{excerpt(key.value)} is repeated from line {parts[key.value].line}."
                self._problems.add(self._path, key.line, message)
            else:
                parts[key.value] = Node(node.value, key.line, node.parts, node.size)
        parts = merged | parts
        size = 1 + sum(node.size for node in parts.values())
        return Node({key: node.value for key, node in parts.items()}, line, parts, size)
