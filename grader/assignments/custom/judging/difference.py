"""Describes where an output or a value first differs from the right one, and quotes both."""

import json
from collections.abc import Callable
from typing import Any, NamedTuple

from grader.api import UNEXPLAINED, Finding, excerpt
from grader.assignments.custom.judging import plain_data
from grader.assignments.custom.judging.comparison import Comparison, Difference, NearMiss, Part
from grader.assignments.custom.judging.values import NUMBER

_WIDTH = 76
_CHARACTERS_BEFORE = 30
_MAX_STRUCTURE_BYTES = 1 << 16


class _Line(NamedTuple):
    number: int
    start: int
    text: bytes


def describe_difference(
    expected: bytes, actual: bytes, difference: Difference, comparison: Comparison
) -> Finding:
    """Return a finding that says where the output goes wrong, and quotes both versions."""
    wanted, given = difference
    if NearMiss.LINE_ORDER in comparison.ignored:
        return _describe_unmatched_line(expected, actual, difference)
    if wanted and given:
        message, detail = _describe_change(expected, actual, wanted, given, comparison)
    elif wanted:
        line = _line_at(expected, wanted.offset)
        message = f"The output ends too soon. Line {line.number:,} is missing or unfinished."
        detail = [f"expected  {_window(line.text, wanted.offset - line.start)}"]
        detail += ["yours     (the end of the output)"]
    else:
        assert given
        line = _line_at(actual, given.offset)
        message = f"The output is too long. The extra text starts on line {line.number:,}."
        detail = ["expected  (the end of the output)"]
        detail += [f"yours     {_window(line.text, given.offset - line.start)}"]
    before = _line_before(actual, given.offset if given else len(actual))
    return Finding(UNEXPLAINED, message, (*before, *detail))


def describe_value(
    texts: tuple[str, str], values: tuple[Any, Any], comparison: Comparison
) -> Finding:
    """Return a finding that says where a call's value is wrong. Each pair is (expected, actual)."""
    expected, actual = (text.encode() for text in texts)
    message = "The value is wrong."
    if values[1] is None:
        message = "It returned None. Check that every path through the function ends in a return."
    elif max(len(expected), len(actual)) <= _MAX_STRUCTURE_BYTES:
        message = _first_change(*values, comparison, _python) or message
    if comparison.tolerance and "." in texts[0]:
        message += f" The tolerance is {comparison.tolerance:g}."
    shared = shared_length(expected, actual)
    detail = (f"expected  {_window(expected, shared)}", f"yours     {_window(actual, shared)}")
    return Finding(UNEXPLAINED, message, detail)


def first_lines(label: str, output: bytes, most: int = 3) -> list[str]:
    """Quote the first lines of an output, with a label before the first."""
    lines = output[:_MAX_STRUCTURE_BYTES].decode(errors="replace").strip().splitlines()
    shown = [excerpt(line, _WIDTH) for line in lines[:most]]
    if len(lines) > most:
        shown.append("…")
    first, *others = shown or ["(nothing)"]
    return [f"{label:10}{first}", *(" " * 10 + line for line in others)]


def _describe_unmatched_line(expected: bytes, actual: bytes, difference: Difference) -> Finding:
    """Name a line that only one of the outputs has, when their order does not matter."""
    if difference.expected:
        line = _line_at(expected, difference.expected.offset)
        message = "The lines may come in any order, but this one is missing."
        return Finding(UNEXPLAINED, message, (f"expected  {_window(line.text, 0)}",))
    assert difference.actual
    line = _line_at(actual, difference.actual.offset)
    message = f"The lines may come in any order, but line {line.number:,} should not be there."
    return Finding(UNEXPLAINED, message, (f"yours     {_window(line.text, 0)}",))


def _describe_change(
    expected: bytes, actual: bytes, wanted: Part, given: Part, comparison: Comparison
) -> tuple[str, list[str]]:
    """Return a message and quotations for a line or token that is there, but is wrong."""
    right, wrong = _line_at(expected, wanted.offset), _line_at(actual, given.offset)
    if comparison.compares_words:
        columns = (wanted.offset - right.start, given.offset - wrong.start)
        message = (
            f"Line {wrong.number:,} has “{_window(given.text, 0)}” where "
            f"“{_window(wanted.text, 0)}” is expected."
        )
    else:
        shared = shared_length(wanted.text, given.text)
        columns = (shared, shared)
        character = len(given.text[:shared].decode(errors="ignore")) + 1
        message = f"Line {wrong.number:,} differs from character {character:,} onwards."
    if comparison.tolerance and NUMBER.search(wanted.text) and NUMBER.search(given.text):
        message += f" The tolerance is {comparison.tolerance:g}."
    texts = (right.text, wrong.text)
    if comparison.mode == "exact" and wanted.text.rstrip() == given.text.rstrip():
        # Only the ends of the lines differ, so they are made visible.
        texts = (wanted.text.replace(b" ", "·".encode()), given.text.replace(b" ", "·".encode()))
    detail = [
        f"expected  {_window(texts[0], columns[0])}",
        f"yours     {_window(texts[1], columns[1])}",
    ]
    # Either the whole output or only this line may be JSON.
    change = _structural_change(expected, actual, comparison)
    if not change:
        change = _structural_change(right.text, wrong.text, comparison)
    return f"{message} {change}".strip(), detail


def shared_length(one: bytes, other: bytes) -> int:
    for at, (first, second) in enumerate(zip(one, other, strict=False)):
        if first != second:
            return at
    return min(len(one), len(other))


def _line_at(output: bytes, offset: int) -> _Line:
    start = output.rfind(b"\n", 0, offset) + 1
    end = output.find(b"\n", offset)
    text = output[start : len(output) if end < 0 else end].removesuffix(b"\r")
    return _Line(output.count(b"\n", 0, start) + 1, start, text)


def _line_before(output: bytes, offset: int) -> list[str]:
    """Quote the line before the one at `offset`, if there is one, to give the reader context."""
    start = _line_at(output, offset).start
    if not start:
        return []
    line = _line_at(output, start - 1)
    return [f"{f'line {line.number}':9} {_window(line.text, 0)}"]


def _window(line: bytes, column: int) -> str:
    """Return the part of a line around a column, in a form that is safe to show anywhere."""
    start = 0 if column < _WIDTH - 10 else column - _CHARACTERS_BEFORE
    text = line[start : start + 4 * _WIDTH + 4].decode(errors="replace")
    return ("…" if start else "") + (excerpt(text, _WIDTH) or "(an empty line)")


def _structural_change(expected: bytes, actual: bytes, comparison: Comparison) -> str:
    """Name the first value that differs, if both texts are JSON lists or objects."""
    right, wrong = _parse_structure(expected), _parse_structure(actual)
    if right is None or wrong is None:
        return ""
    if plain_data.are_equal(right, wrong, comparison):
        return "The values are right, but are written differently."
    return _first_change(right, wrong, comparison, _json)


def _first_change(
    expected: Any, actual: Any, comparison: Comparison, spell: Callable[[Any], str]
) -> str:
    """Name the first part of a value that differs. `spell` writes a value for the student."""
    # deepdiff is slow to import, and right answers never need it.
    from deepdiff import DeepDiff

    try:
        tree = DeepDiff(
            expected,
            actual,
            view="tree",
            zip_ordered_iterables=True,
            threshold_to_diff_deeper=0,
            ignore_private_variables=False,
            custom_operators=[_OnlyTheFirst(comparison)],
        )
    except (RecursionError, OverflowError, ValueError):
        return ""
    for kind, changes in tree.items():
        change = next(iter(changes))
        right, wrong = change.t1, change.t2
        is_in_a_set = kind.startswith("set_item")
        path = ((change.up if is_in_a_set else change).path() or "").removeprefix("root")
        place = f"The item at {excerpt(path, 60)}" if path else "The value"
        if is_in_a_set:
            if kind.endswith("_removed"):
                return f"{place} lacks {spell(right)}."
            return f"{place} should not have {spell(wrong)}."
        if kind.endswith("_removed"):
            return f"{place} is missing."
        if kind.endswith("_added"):
            return f"{place} should not be there."
        if kind == "type_changes" and spell is _python:
            return f"{place} should be {_with_type(right)}, not {_with_type(wrong)}."
        return f"{place} should be {spell(right)}, not {spell(wrong)}."
    return ""


class _OnlyTheFirst:
    """Makes deepdiff skip the parts that count as equal, and stop at the first difference."""

    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison

    def match(self, level: Any) -> bool:
        return True

    def give_up_diffing(self, level: Any, diff_instance: Any) -> bool:
        has_found_one = any(diff_instance.tree.values())
        return has_found_one or plain_data.are_equal(level.t1, level.t2, self._comparison)

    def normalize_value_for_hashing(self, parent: Any, obj: Any) -> Any:
        return obj


def _parse_structure(text: bytes) -> Any:
    if len(text) > _MAX_STRUCTURE_BYTES:
        return None
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, list | dict) else None


def _json(value: Any) -> str:
    return excerpt(json.dumps(value, ensure_ascii=False), 40)


def _python(value: Any) -> str:
    try:
        return excerpt(repr(value), 40)
    except ValueError:
        return "(a number with thousands of digits)"


def _with_type(value: Any) -> str:
    """Write a value after the name of its type, since (1, 2) is easy to mistake for [1, 2]."""
    if value is None or isinstance(value, plain_data.Opaque):
        return _python(value)
    return f"the {type(value).__name__} {_python(value)}"
