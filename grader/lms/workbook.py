"""Reads a sheet of an .xlsx workbook, and writes the workbook back with only our cells changed."""

import codecs
import io
import re
import warnings
from datetime import datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, MergedCell
from openpyxl.styles.numbers import is_datetime

from grader.lms.sheet import HeaderScore, Row, Sheet, best_header
from grader.lms.workbook_cells import with_cells
from grader.util.errors import SetupError
from grader.util.text import listed


def read_workbook(
    path: Path, data: bytes, header_score: HeaderScore, wanted: str, tab: str | None
) -> Sheet:
    """Read the sheet named `tab`, or else the visible sheet that has the best header."""
    values, formulas = _load(path, data, data_only=True), _load(path, data, data_only=False)
    if tab and tab not in values.sheetnames:
        raise SetupError(
            f"{path} has no sheet called {tab}. Its sheets are: {listed(values.sheetnames, 20)}."
        )
    found: dict[int, list[Sheet]] = {}
    for page in values.worksheets:
        if page.title == tab or (not tab and page.sheet_state == "visible"):
            rows = _read_rows(page, formulas[page.title])
            (score, _, _), index = best_header(rows, header_score)
            if score:
                sheet = Sheet(path, rows, rows[index], ",", "utf_8", codecs.BOM_UTF8)
                sheet.workbook = (data, page.title)
                sheet.percent_cells = _percent_cells(page)
                found.setdefault(score, []).append(sheet)
    if not found:
        raise SetupError(f"{path} has no header row with {wanted}.")
    best = found[max(found)]
    if len(best) > 1:
        names = listed([sheet.workbook[1] for sheet in best if sheet.workbook])
        raise SetupError(
            f"Several sheets of {path} have the right columns: {names}. Hide all but one. With "
            "`grader gradebook`, you can also choose one with --sheet."
        )
    return best[0]


def render_workbook(sheet: Sheet) -> bytes:
    """Return the sheet's own workbook with the edits applied, or a new workbook if it has none."""
    if not sheet.workbook:
        return _new_workbook(sheet)
    data, tab = sheet.workbook
    page = _load(sheet.path, data, data_only=False)[tab]
    values = {}
    for (line, column), text in sheet.edits.items():
        cell = page.cell(line, column + 1)
        if isinstance(cell, MergedCell):
            raise SetupError(f"{sheet.path}: {cell.coordinate} is a merged cell. Unmerge it.")
        if text:
            values[line, column + 1] = _cell_value(
                text,
                may_be_a_mark=line != sheet.header.line,
                shows_percent=(line, column) in sheet.percent_cells,
            )
    try:
        return with_cells(data, tab, values)
    except ValueError as error:
        raise SetupError(f"{sheet.path}: {error}.") from error


def _new_workbook(sheet: Sheet) -> bytes:
    book = openpyxl.Workbook()
    page = book.worksheets[0]
    for line, row in enumerate(sheet.rows, 1):
        for column, text in enumerate(row.raw):
            if not text:
                continue
            is_ours = (row.line, column) in sheet.edits
            value = _cell_value(text, may_be_a_mark=is_ours, shows_percent=True)
            cell = page.cell(line, column + 1, value)
            if isinstance(value, str):
                cell.data_type = "s"  # Otherwise a text that starts with = would be a formula.
            elif text.endswith("%"):
                cell.number_format = "0.00%"
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def _load(path: Path, data: bytes, *, data_only: bool) -> Any:
    """Open a workbook. With `data_only`, a formula's cell holds its last saved result instead."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return openpyxl.load_workbook(io.BytesIO(data), data_only=data_only, rich_text=True)
    # A damaged file can make openpyxl, or the parsers below it, raise nearly anything.
    except Exception as error:
        raise SetupError(f"{path} can't be read as .xlsx. Save it as CSV in UTF-8.") from error


def _read_rows(values: Any, formulas: Any) -> list[Row]:
    rows = []
    for line, cells in enumerate(values.iter_rows(), 1):
        raw = [_cell_text(cell, formulas) for cell in cells]
        while raw and not raw[-1]:
            raw.pop()
        rows.append(Row(line, raw, "\r\n"))
    return rows


def _percent_cells(page: Any) -> set[tuple[int, int]]:
    """Return the line and column of each cell that is formatted as a percentage."""
    formatted_columns: set[int] = set()
    for columns in page.column_dimensions.values():
        if _is_a_percent_format(columns.number_format):
            formatted_columns.update(range(columns.min, columns.max + 1))
    found = set()
    for cells in page.iter_rows():
        for cell in cells:
            # An empty cell is often not stored at all, and then it has its column's format.
            is_unused = cell.value is None and not cell.has_style
            has_columns_format = is_unused and cell.column in formatted_columns
            if has_columns_format or _is_a_percent_format(cell.number_format):
                found.add((cell.row, cell.column - 1))
    return found


def _is_a_percent_format(number_format: str) -> bool:
    # A sign in quotes or after a backslash is only shown, and does not scale the number.
    return "%" in re.sub(r'"[^"]*"|[\\_*].', "", number_format)


def _cell_text(cell: Any, formulas: Any) -> str:
    value = cell.value
    if value is None and cell.data_type == "n":
        # A formula that was never worked out must not pass for an empty cell.
        is_a_formula = formulas.cell(cell.row, cell.column).data_type == "f"
        return "(a formula)" if is_a_formula else ""
    if isinstance(value, datetime):
        if value.time() == time(0) and is_datetime(cell.number_format.lower()) == "date":
            return value.date().isoformat()
        # A time is stored as a fraction of a day, which may fall just short of its second.
        return (value + timedelta(milliseconds=500)).isoformat(" ", "seconds")
    if cell.data_type == "n" and value is not None and _is_a_percent_format(cell.number_format):
        return f"{100 * value:.12g}%"
    if isinstance(value, float):
        return f"{value:.15g}"
    return "" if value is None else str(value)


def _cell_value(text: str, *, may_be_a_mark: bool, shows_percent: bool) -> float | str:
    """Return a mark as a number, and anything else as text.

    A workbook stores 75% as 0.75. That is right only in a cell that shows it as a percentage.
    """
    mark = re.fullmatch(r"(\d+(?:[.,]\d+)?)(%?)", text)
    if not (may_be_a_mark and mark) or (mark[2] and not shows_percent):
        return str(ILLEGAL_CHARACTERS_RE.sub("", text))
    number = Decimal(mark[1].replace(",", "."))
    return float(number / 100 if mark[2] else number)
