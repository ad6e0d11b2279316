"""Checks that the table has every heuristic and column, and agrees with the reports."""

import re
from collections.abc import Mapping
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
_CUT_SHORT = re.compile(r"\.\.|…|\b(?:above|below|see|earlier|printed|shown)\b")


def check_table(output: Output, exams: Mapping[str, Examination]) -> Check:
    table = output.table
    is_whole = len(exams) == len(HEURISTICS)
    if table is None and is_whole and all(e.report.is_summed_up for e in exams.values()):
        return _unclear("There is a summary with no header, which may or may not do as the table")
    if table and table.rows is None:
        return _unclear("The table's cells don't line up with its header")
    rowless = [exam for name, exam in exams.items() if name not in ((table and table.rows) or ())]
    if rowless and all(e.number(Field.COUNT) in output.unread_numbers for e in rowless):
        return _unclear("The counts come again, perhaps in a table that we can't read")
    if table is None or table.rows is None:
        return wrong("missing-table", "There is no table, with a header, after the four reports.")
    by_length = next((f for f in (Field.PATH_STATES, Field.COST) if f not in table.columns), None)
    columns = {by_length if column is Field.LENGTH else column for column in table.columns}
    if table.unknown_titles and not columns.issuperset(_COLUMNS):
        return _unclear(f"We don't know what the column {listed(table.unknown_titles)} holds")
    lacks = [f"a row for {name}" for name in HEURISTICS if name not in table.rows]
    lacks += [f"a column for the {NAMES[field]}" for field in _COLUMNS if field not in columns]
    lacks += [f"a report on {name} above it" for name in HEURISTICS if name not in exams]
    if lacks:
        return wrong("incomplete-table", f"The table lacks {', and '.join(lacks)}.")
    differences = []
    for name, exam in exams.items():
        cells = table.rows[name]
        cells = {**cells, by_length: cells[Field.LENGTH]} if by_length else cells
        reported, tabled = _reported(exam), _tabled(cells, exam)
        tabled = {field: tabled[field] for field in reported}
        if reported != tabled:
            differences += [
                f"{name}, {NAMES[Field(field)]}: {excerpt(str(there), 40)} in the report, "
                f"{excerpt(str(here), 40)} in the table"
                for field, there, here in changes(reported, tabled)
            ]
    if differences:
        return wrong("table-disagrees", "The table disagrees with the reports.", *differences[:6])
    return PASSED


def _unclear(reason: str) -> Check:
    return Check(Verdict.REVIEW, Finding("unclear-table", f"{reason}, so a person must look."))


def _reported(exam: Examination) -> dict[str, Any]:
    """A field that the report lacks has been charged for already, so it is not compared."""
    fields = (
        (Field.COUNT,) if exam.puzzle.cost is None else (Field.COUNT, Field.PATH_STATES, Field.COST)
    )
    values: dict[Field, Any] = {field: exam.number(field) for field in fields}
    if exam.path and exam.proven_moves:
        values[Field.PATH] = moves_along(exam.path.legal)
    if exam.puzzle.cost is None:
        values |= dict.fromkeys((Field.COST, Field.PATH_STATES), "none")
    values[Field.TIME] = "a time"
    return {field.value: value for field, value in values.items() if value is not None}


def _tabled(cells: Cells, exam: Examination) -> dict[str, Any]:
    values: dict[Field, Any] = {
        field: int(digits[0].replace(",", "")) if (digits := _NUMBER.match(cell)) else cell
        for field, cell in cells.items()
    }
    values[Field.TIME] = "a time" if re.search(r"\d", cells[Field.TIME]) else "none"
    # After a failure a program may count the start alone as its path.
    for field, most in {Field.COST: 0, Field.PATH_STATES: 1}.items():
        is_given = isinstance(number := values[field], int) and not stands_for_none(number)
        if exam.puzzle.cost is None and not (is_given and number > most):
            values[field] = "none"
    values[Field.PATH] = _tabled_path(cells[Field.PATH], exam) or "none"
    return {field.value: value for field, value in values.items()}


def _tabled_path(cell: str, exam: Examination) -> str:
    if exam.path and _CUT_SHORT.search(cell.lower()):
        moves = moves_along(exam.path.legal)
        shown = re.match(r"[UDLR]*(?![a-z])", cell)
        forms = (moves, opposite(moves), moves[::-1], opposite(moves[::-1]))
        return moves if not shown or any(form.startswith(shown[0]) for form in forms) else cell
    # A long cell is wrapped wherever it fills its column.
    for lines in (cell.splitlines(), [cell.replace("\n", " ")], [cell.replace("\n", "")]):
        routes = [fact.value for fact in scan(lines) if fact.field is Field.PATH and fact.value]
        for route in routes:
            path = replay(route, exam.puzzle.start, exam.puzzle.goal)
            if path.reaches(exam.puzzle.goal):
                return moves_along(path.legal)
    return cell
