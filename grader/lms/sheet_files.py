"""Reads and writes sheets as CSV or .xlsx. A CSV keeps its separator, encoding and line ends."""

import csv
import io
from collections.abc import Iterator
from pathlib import Path

from grader.lms.sheet import HeaderScore, Row, Sheet, best_header
from grader.util.errors import SetupError
from grader.util.text import byte_order_mark, decode_with_encoding

_MAX_MB = 64
_SEPARATORS = ",;\t|"
_ZIP, _OLD_WORKBOOK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# Without its quotes, a spreadsheet may read a cell that starts so as a number or a formula.
_NEEDS_ITS_QUOTES = ("0", "=", "+", "-", "@")

# A cell of Moodle's worksheet can hold a whole essay, which is over the default limit.
csv.field_size_limit(_MAX_MB << 20)


def read_sheet(path: Path, header_score: HeaderScore, wanted: str, tab: str | None = None) -> Sheet:
    """Reads a CSV file or a workbook, whose header is the row with the best `header_score`.

    `wanted` describes that header, for the error if there is none. `tab` names a workbook's sheet.
    """
    data = _read_bytes(path)
    if data.startswith(_ZIP):
        # Imported here because openpyxl is slow to load.
        from grader.lms.workbook import read_workbook

        return read_workbook(path, data, header_score, wanted, tab)
    text, encoding = decode_with_encoding(data)
    if data.startswith(_OLD_WORKBOOK) or "\0" in text:
        raise SetupError(f"{path} is neither .xlsx nor plain text. Save it as CSV in UTF-8.")
    found = _find_header(text, header_score)
    if found is None:
        raise SetupError(f"{path} has no header row with {wanted}.")
    separator, header_index = found
    rows = list(_parse_rows(text, separator))
    header = rows[header_index]
    for row in rows[header_index:]:
        if _has_unclosed_quote(row, separator):
            raise SetupError(f'{path}:{row.line}: a quote (") in this row is not closed.')
        if len(row.raw) > len(header.raw) and any(row.cells[len(header.raw) :]):
            raise SetupError(f"{path}:{row.line}: this row has more cells than the header.")
    return Sheet(path, rows, header, separator, encoding, byte_order_mark(data))


def render_sheet(sheet: Sheet, out: Path) -> bytes:
    """Returns a workbook if `out` is named as one, and otherwise CSV."""
    if out.suffix.lower() == ".xlsx":
        from grader.lms.workbook import render_workbook

        return render_workbook(sheet)
    text = "".join(_format_row(row, sheet.separator) for row in sheet.rows)
    return sheet.byte_order_mark + text.encode(sheet.encoding, errors="replace")


def _read_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read((_MAX_MB << 20) + 1)
    except OSError as error:
        raise SetupError(f"{path} can't be read: {error.strerror}.") from error
    if len(data) > _MAX_MB << 20:
        raise SetupError(f"{path} is larger than {_MAX_MB} MB.")
    return data


def _find_header(text: str, header_score: HeaderScore) -> tuple[str, int] | None:
    """Returns the separator and the header's index. A tie goes to the wider, then the first."""
    found = None
    best_rank = (0, 0, 0)
    for separator in _SEPARATORS:
        rank, index = best_header(_parse_rows(text, separator), header_score)
        if rank > best_rank:
            found, best_rank = (separator, index), rank
    return found


def _parse_rows(text: str, separator: str) -> Iterator[Row]:
    lines = io.StringIO(text, newline="").readlines()
    reader = csv.reader(lines, delimiter=separator)
    start = 0
    for cells in reader:
        own_lines = lines[start : reader.line_num]
        if any(cell.startswith(" ") and cell.lstrip().startswith('"') for cell in cells):
            # A typed row such as `7, "Lee, A"`. Its other cells keep their spaces, since
            # ` =1+1` would become a formula without its space.
            spaced = {cell.lstrip(" "): cell for cell in cells}
            trimmed = next(csv.reader(own_lines, delimiter=separator, skipinitialspace=True))
            cells = [spaced.get(cell, cell) for cell in trimmed]
        yield Row(start + 1, cells, "".join(own_lines))
        start = reader.line_num


def _has_unclosed_quote(row: Row, separator: str) -> bool:
    """True if a stray quote has made the lines below a part of this row."""
    lines = io.StringIO(row.source, newline="").readlines()
    if len(lines) == 1:
        return False
    try:
        next(csv.reader(lines, delimiter=separator, strict=True))
    except csv.Error:
        return True
    return False


def _format_row(row: Row, separator: str) -> str:
    keeps_quotes = any(
        cell.startswith(_NEEDS_ITS_QUOTES) and f'"{cell}"' in row.source for cell in row.raw
    )
    # The writer's own line end is CRLF, which makes it quote a cell that holds either character.
    text = io.StringIO()
    csv.writer(
        text, delimiter=separator, quoting=csv.QUOTE_ALL if keeps_quotes else csv.QUOTE_MINIMAL
    ).writerow(row.raw)
    line_end = row.source[len(row.source.rstrip("\r\n")) :]
    return text.getvalue().removesuffix("\r\n") + line_end
