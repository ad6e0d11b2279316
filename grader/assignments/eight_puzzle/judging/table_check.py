"""Checks that the table has every heuristic and column, and agrees with the reports."""

import re
from collections.abc import Container, Mapping
from typing import Any

from grader.api import Finding, Verdict, excerpt, listed
from grader.assignments.eight_puzzle.judging.boards import HEURISTICS, moves_along, opposite
from grader.assignments.eight_puzzle.judging.checks import Examination
from grader.assignments.eight_puzzle.judging.differences import changes
from grader.assignments.eight_puzzle.judging.parts import NAMES, PASSED, Check, wrong
from grader.assignments.eight_puzzle.judging.reading.facts import Field
from grader.assignments.eight_puzzle.judging.reading.numbers import stands_for_none
from grader.assignments.eight_puzzle.judging.reading.output import Output
from grader.assignments.eight_puzzle.judging.reading.scanner import scan
from grader.assignments.eight_puzzle.judging.reading.table import Cells
from grader.assignments.eight_puzzle.judging.replay import replay

_COLUMNS = (Field.COUNT, Field.PATH_STATES, Field.PATH, Field.COST, Field.TIME)
_NUMBER = re.compile(r"(?:\d{1,12}|\d{1,3}(?:,\d{2,3}){1,3})(?=(?:\.0+)?(?: [a-z]+)?$)")
_ABBREVIATED = re.compile(r"\.\.|…|\b(?:above|below|see|earlier|printed|shown)\b")


def check_table(output: Output, exams: Mapping[str, Examination]) -> Check:
    """The verdict on the table. `exams` has the reports that were found, by heuristic."""
    if reason := _why_unreadable(output, exams):
        return _unclear(reason)
    table = output.table
    if table is None or table.rows is None:
        return wrong("missing-table", "There is no table, with a header, after the four reports.")
    length_field = _meaning_of_length(table.columns)
    columns = {length_field if column is Field.LENGTH else column for column in table.columns}
    if table.unknown_titles and not columns.issuperset(_COLUMNS):
        return _unclear(f"We don't know what the column {listed(table.unknown_titles)} holds")
    if missing := _missing_parts(table.rows, columns, exams):
        return wrong("incomplete-table", f"The table lacks {', and '.join(missing)}.")
    differences = []
    for name, exam in exams.items():
        cells = table.rows[name]
        if length_field:
            cells = {**cells, length_field: cells[Field.LENGTH]}
        differences += _differences(cells, exam)
    if differences:
        return wrong("table-disagrees", "The table disagrees with the reports.", *differences[:6])
    return PASSED


def _why_unreadable(output: Output, exams: Mapping[str, Examination]) -> str | None:
    """The reason to think that there is a table that was not read properly, if there is one."""
    table = output.table
    if table is None:
        has_every_report = len(exams) == len(HEURISTICS)
        if has_every_report and all(exam.report.is_summed_up for exam in exams.values()):
            return "There is a summary with no header, which may or may not count as the table"
    elif table.rows is None:
        return "The table's cells don't line up with its header"
    rows = table.rows if table and table.rows else {}
    counts = [exam.number(Field.COUNT) for name, exam in exams.items() if name not in rows]
    if counts and all(count in output.unread_numbers for count in counts):
        return "The counts come again, perhaps in a table that we can't read"
    return None


def _meaning_of_length(columns: Container[Field | None]) -> Field | None:
    """The field that a "length" column stands for: the first that has no column of its own."""
    for field in (Field.PATH_STATES, Field.COST):
        if field not in columns:
            return field
    return None


def _missing_parts(
    rows: Container[str], columns: Container[Field | None], reports: Container[str]
) -> list[str]:
    missing = [f"a row for {name}" for name in HEURISTICS if name not in rows]
    missing += [f"a column for the {NAMES[field]}" for field in _COLUMNS if field not in columns]
    missing += [f"a report on {name} above it" for name in HEURISTICS if name not in reports]
    return missing


def _differences(cells: Cells, exam: Examination) -> list[str]:
    """A line for each field in which a heuristic's row differs from its report."""
    reported, in_row = _report_values(exam), _row_values(cells, exam)
    in_row = {field: in_row[field] for field in reported}
    if reported == in_row:
        return []
    lines = []
    for field, in_report, in_table in changes(reported, in_row):
        lines.append(
            f"{exam.heuristic}, {NAMES[Field(field)]}: {excerpt(str(in_report), 40)} in the "
            f"report, {excerpt(str(in_table), 40)} in the table"
        )
    return lines


def _unclear(reason: str) -> Check:
    return Check(Verdict.REVIEW, Finding("unclear-table", f"{reason}, so a person must look."))


def _report_values(exam: Examination) -> dict[str, Any]:
    """The report's values. A field that it lacks has lost its points already, and is left out."""
    fields = [Field.COUNT]
    if exam.puzzle.cost is not None:
        fields += [Field.PATH_STATES, Field.COST]
    values: dict[Field, Any] = {field: exam.number(field) for field in fields}
    if exam.path and exam.proven_moves:
        values[Field.PATH] = moves_along(exam.path.legal)
    if exam.puzzle.cost is None:
        values |= dict.fromkeys((Field.COST, Field.PATH_STATES), "none")
    values[Field.TIME] = "a time"
    return {field.value: value for field, value in values.items() if value is not None}


def _row_values(cells: Cells, exam: Examination) -> dict[str, Any]:
    """The row's values, in the same form as the report's."""
    values: dict[Field, Any] = {}
    for field, cell in cells.items():
        digits = _NUMBER.match(cell)
        values[field] = int(digits[0].replace(",", "")) if digits else cell
    values[Field.TIME] = "a time" if re.search(r"\d", cells[Field.TIME]) else "none"
    # After a failure a program may count the start alone as its path.
    for field, max_after_failure in {Field.COST: 0, Field.PATH_STATES: 1}.items():
        is_given = isinstance(number := values[field], int) and not stands_for_none(number)
        if exam.puzzle.cost is None and not (is_given and number > max_after_failure):
            values[field] = "none"
    values[Field.PATH] = _path_in_cell(cells[Field.PATH], exam) or "none"
    return {field.value: value for field, value in values.items()}


def _path_in_cell(cell: str, exam: Examination) -> str:
    """The blank's moves along the path in a cell, or the cell itself if that is not a solution."""
    if exam.path and _ABBREVIATED.search(cell.lower()):
        moves = moves_along(exam.path.legal)
        shown = re.match(r"[UDLR]*(?![a-z])", cell)
        forms = (moves, opposite(moves), moves[::-1], opposite(moves[::-1]))
        if shown and not any(form.startswith(shown[0]) for form in forms):
            return cell
        return moves
    # A long cell is wrapped wherever it fills its column.
    for lines in (cell.splitlines(), [cell.replace("\n", " ")], [cell.replace("\n", "")]):
        routes = [fact.value for fact in scan(lines) if fact.field is Field.PATH and fact.value]
        for route in routes:
            path = replay(route, exam.puzzle.start, exam.puzzle.goal)
            if path.reaches(exam.puzzle.goal):
                return moves_along(path.legal)
    return cell
