"""Adds an assignment to the text of a config.yaml, and leaves the rest as it was typed.

Loading and dumping the file would lose its comments, its quotes and its layout. So the new lines
are put into the text, at a place that PyYAML's parser finds for us.
"""

import json
import re
from typing import Any

import yaml

from grader.course.yaml_file import BLANKS
from grader.util.text import byte_order_mark, decode_with_encoding

_KEY = "assignments"
_USUAL_STEP = 2
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_LINE_END = re.compile(r"\r\n|\r|\n")


def with_assignment(config: bytes, entry: str) -> bytes:
    """Return `config` with `entry` as its last assignment.

    `entry` is the assignment's name and settings, indented by two spaces for each level. Raise
    `ValueError` unless the result means just what the file did, with that assignment added.
    """
    text, encoding = decode_with_encoding(config)
    try:
        changed = _with_entry(text, entry)
        wanted = _values(text) or {}
        others = wanted.get(_KEY)
        wanted[_KEY] = {**(others if isinstance(others, dict) else {}), **_values(entry)}
        is_faithful = _values(changed) == wanted
    except yaml.YAMLError:
        is_faithful = False
    if not is_faithful:
        raise ValueError("its other settings would change")
    return byte_order_mark(config) + changed.encode(encoding)


def _with_entry(text: str, entry: str) -> str:
    root = yaml.compose(_parsable(text), yaml.BaseLoader)
    section = f"{_KEY}:\n" + _indented(entry, _USUAL_STEP, _USUAL_STEP)
    if not isinstance(root, yaml.MappingNode):
        return _with_lines(text, root.end_mark.index if root else len(text), section)

    margin, step = _margin_of(root), _step_of(root) or _USUAL_STEP
    for key, value in root.value:
        if key.value != _KEY:
            continue
        if isinstance(value, yaml.MappingNode) and value.flow_style:
            return _with_flow_entry(text, value, entry)
        if isinstance(value, yaml.MappingNode):
            lines = _indented(entry, _margin_of(value), _step_of(value) or step)
            return _with_lines(text, _end_of(value, text), lines)
        if not isinstance(value, yaml.ScalarNode) or value.value not in BLANKS:
            raise ValueError(f"its {_KEY} are not keys with values")
        start, end = value.start_mark.index, value.end_mark.index
        line_end = _LINE_END.search(text, end)
        text = _with_lines(
            text, line_end.end() if line_end else len(text), _indented(entry, margin + step, step)
        )
        # A `~` or a `null` has to go, since the key now has a value.
        return text[:start].rstrip(" ") + text[end:]

    if root.flow_style:
        return _with_flow_entry(text, root, section)
    return _with_lines(text, root.end_mark.index, _indented(section, margin, step))


def _with_lines(text: str, at: int, lines: str) -> str:
    """Insert whole lines, with the line ends that the file has."""
    before = text[:at]
    line_ends = _LINE_END.findall(before) or _LINE_END.findall(text) or ["\n"]
    if before and not before.endswith(("\r", "\n")):
        lines = "\n" + lines
    return before + lines.replace("\n", line_ends[-1]) + text[at:]


def _with_flow_entry(text: str, mapping: yaml.MappingNode, entry: str) -> str:
    """Insert an entry into a mapping that is written in braces."""
    pair = json.dumps(_values(entry), ensure_ascii=False)[1:-1]
    if not mapping.value:
        at = mapping.end_mark.index - 1
        return text[:at] + pair + text[at:]
    _, last_value = mapping.value[-1]
    at = last_value.end_mark.index
    return f"{text[:at]}, {pair}{text[at:]}"


def _end_of(mapping: yaml.MappingNode, text: str) -> int:
    """Return the position just after the last line of an indented mapping.

    To the parser, a mapping goes on until the next key. But the empty lines before that key, and
    the comments that are not indented under the mapping, belong to what follows.
    """
    lines = _LINE.findall(_parsable(text)[: mapping.end_mark.index])
    while lines:
        words = lines[-1].lstrip()
        indent = len(lines[-1]) - len(words)
        if words and not (words.startswith("#") and indent < _margin_of(mapping)):
            break
        lines.pop()
    return sum(map(len, lines))


def _margin_of(mapping: yaml.MappingNode) -> int:
    """Return the column of a mapping's keys."""
    return mapping.value[0][0].start_mark.column if mapping.value else 0


def _step_of(mapping: yaml.MappingNode) -> int | None:
    """Return how far the mappings inside this one are indented, if it has any."""
    for _, value in mapping.value:
        if isinstance(value, yaml.MappingNode) and not value.flow_style:
            return _margin_of(value) - _margin_of(mapping)
    return None


def _indented(entry: str, margin: int, step: int) -> str:
    lines = []
    for line in entry.splitlines(keepends=True):
        words = line.lstrip(" ")
        level = (len(line) - len(words)) // _USUAL_STEP
        lines.append(" " * (margin + level * step) + words)
    return "".join(lines)


def _values(text: str) -> Any:
    return yaml.load(_parsable(text), yaml.BaseLoader)


def _parsable(text: str) -> str:
    """Return the text as `read_yaml` parses it. Every character keeps its position."""
    return text.replace("\N{NO-BREAK SPACE}", " ")
