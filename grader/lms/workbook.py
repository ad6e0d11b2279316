"""Reads a sheet of an .xlsx workbook, and writes the workbook back with only our cells changed."""

import codecs
import io
import re
import warnings
import zipfile
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, MergedCell
from openpyxl.styles.numbers import is_datetime

from grader.lms.sheet import HeaderScore, Row, Sheet, best_header
from grader.util.errors import SetupError
from grader.util.text import listed

_FRAGILE_PARTS = {
    "xl/media/": "pictures",
    "xl/charts/": "charts",
    "xl/slicers/": "slicers",
    "xl/threadedComments/": "threaded comments",
    "xl/vbaProject": "macros",
}


def read_workbook(
    path: Path, data: bytes, header_score: HeaderScore, wanted: str, tab: str | None
) -> Sheet:
    """Read the sheet named `tab`, or else the visible sheet that has the best header."""
    values, formulas = _load(path, data, data_only=True), _load(path, data, data_only=False)
    if tab and tab not in values.sheetnames:
        raise SetupError(f"{path} has no sheet {tab}. They are: {listed(values.sheetnames, 20)}.")
    found: dict[int, list[Sheet]] = {}
    for page in values.worksheets:
        if page.title == tab or (not tab and page.sheet_state == "visible"):
            rows = _read_rows(page, formulas[page.title])
            (score, _, _), index = best_header(rows, header_score)
            if score:
                sheet = Sheet(path, rows, rows[index], ",", "utf_8", codecs.BOM_UTF8)
                sheet.workbook = (data, page.title)
                found.setdefault(score, []).append(sheet)
    if not found:
        raise SetupError(f"{path} has no header row with {wanted}.")
    best = found[max(found)]
    if len(best) > 1:
        names = listed([sheet.workbook[1] for sheet in best if sheet.workbook])
        raise SetupError(
            f"Several sheets of {path} fit: {names}. Hide all but one or, for a gradebook, "
            "choose with --sheet."
        )
    return best[0]


def render_workbook(sheet: Sheet) -> bytes:
    """Return the sheet's own workbook with the edits applied, or a new workbook if it has none."""
    if sheet.workbook:
        book = _load(sheet.path, sheet.workbook[0], data_only=False)
        page = book[sheet.workbook[1]]
        for (line, column), text in sheet.edits.items():
            cell = page.cell(line, column + 1)
            if isinstance(cell, MergedCell):
                raise SetupError(f"{sheet.path}: {cell.coordinate} is a merged cell. Unmerge it.")
            _write_cell(cell, text, may_be_a_mark=line != sheet.header.line)
    else:
        book = openpyxl.Workbook()
        page = book.worksheets[0]
        for line, row in enumerate(sheet.rows, 1):
            for column, text in enumerate(row.raw):
                is_ours = (row.line, column) in sheet.edits
                _write_cell(page.cell(line, column + 1), text, may_be_a_mark=is_ours)
    buffer = io.BytesIO()
    book.save(buffer)
    return buffer.getvalue()


def fragile_parts(data: bytes) -> list[str]:
    """List the kinds of thing in a workbook that openpyxl may lose or redraw when it saves."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        names = archive.namelist()
    kinds = []
    for prefix, kind in _FRAGILE_PARTS.items():
        if any(name.startswith(prefix) for name in names):
            kinds.append(kind)
    return kinds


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
    if isinstance(value, float):
        return f"{value:.15g}"
    return "" if value is None else str(value)


def _write_cell(cell: Any, text: str, *, may_be_a_mark: bool) -> None:
    """Set a cell. A mark is stored as a number, and anything else as text."""
    if may_be_a_mark and re.fullmatch(r"\d+(?:[.,]\d+)?", text):
        cell.value = float(text.replace(",", "."))
    elif text:
        cell.value = ILLEGAL_CHARACTERS_RE.sub("", text)
        cell.data_type = "s"  # Otherwise a text that starts with = would be a formula.
