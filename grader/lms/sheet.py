"""Reads a table with a header from a CSV file or a workbook, and writes it back with edits.

A CSV file keeps its separator, encoding and line ends. `workbook.py` does the work for .xlsx.
"""

import csv
import io
import itertools
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path

from grader.util.errors import SetupError
from grader.util.text import byte_order_mark, decode_with_encoding

HeaderScore = Callable[[list[str]], int]
"""Takes a row's `title_key`s, and scores how much it looks like the header. 0 means not at all."""

_MAX_ROWS_ABOVE_HEADER = 30

_MAX_MB = 64
_SEPARATORS = ",;\t|"
_ZIP_SIGNATURE, _XLS_SIGNATURE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# A spreadsheet may read a cell that starts like this as a number or a formula, unless it is quoted.
_NEEDS_ITS_QUOTES = ("0", "=", "+", "-", "@")

# A cell of Moodle's worksheet can hold a whole essay, which is over the default limit.
csv.field_size_limit(_MAX_MB << 20)


@dataclass
class Row:
    line: int
    raw: list[str]
    """The cells as they will be written back, with any spaces round them."""
    source: str
    """The row's text in the file."""

    def __getitem__(self, column: int) -> str:
        """Return a cell without the spaces round it. A missing cell is empty."""
        if column >= len(self.raw):
            return ""
        cell = self.raw[column].strip()
        # ="0429" is how an export keeps a leading zero.
        if cell.startswith('="') and cell.endswith('"'):
            return cell[2:-1].strip()
        return cell

    @property
    def cells(self) -> list[str]:
        return [self[column] for column in range(len(self.raw))]


@dataclass
class Sheet:
    """A table, and all that is needed to write it back in the form in which it was read."""

    path: Path
    rows: list[Row]
    header: Row
    separator: str
    encoding: str
    byte_order_mark: bytes
    workbook: tuple[bytes, str] | None = None
    """The contents of the .xlsx file that this was read from, and this sheet's name in it."""
    percent_cells: Collection[tuple[int, int]] = ()
    """The line and column of each cell that a workbook formats as a percentage."""
    edits: dict[tuple[int, int], str] = field(default_factory=dict)
    """The cells that `put` has set, by line and column."""

    @property
    def titles(self) -> list[str]:
        """Return the `title_key` of each column."""
        return [title_key(title) for title in self.header.cells]

    @cached_property
    def body(self) -> list[Row]:
        """Return the rows below the header, without empty rows and repeats of the header."""
        header = self.header.cells
        rows = []
        for row in self.rows:
            cells = row.cells
            if row.line > self.header.line and any(cells) and cells != header:
                rows.append(row)
        return rows

    def column(self, column: int) -> list[str]:
        return [row[column] for row in self.body]

    def put(self, row: Row, column: int, text: str) -> None:
        """Set a cell, and lengthen the row if it is too short."""
        row.raw += [""] * (column + 1 - len(row.raw))
        row.raw[column] = text
        self.edits[row.line, column] = text

    def with_only(self, columns: list[int], without_lines: Collection[int]) -> "Sheet":
        """Return a new sheet of the header and body, with only `columns` and not those lines."""
        rows = []
        for row in [self.header, *self.body]:
            if row.line in without_lines:
                continue
            raw = [row.raw[column] if column < len(row.raw) else "" for column in columns]
            rows.append(Row(row.line, raw, row.source))
        edits = {}
        for (line, column), text in self.edits.items():
            if column in columns:
                edits[line, columns.index(column)] = text
        return replace(
            self, rows=rows, header=rows[0], workbook=None, percent_cells=(), edits=edits
        )


def read_sheet(path: Path, header_score: HeaderScore, wanted: str, tab: str | None = None) -> Sheet:
    """Read a CSV file or a workbook. Its header is the row with the best `header_score`.

    `wanted` describes that header, for the error if there is none. `tab` names a workbook's sheet.
    """
    data = _read_bytes(path)
    if data.startswith(_ZIP_SIGNATURE):
        # Imported here because openpyxl is slow to load.
        from grader.lms.workbook import read_workbook

        return read_workbook(path, data, header_score, wanted, tab)
    text, encoding = decode_with_encoding(data)
    if data.startswith(_XLS_SIGNATURE) or "\0" in text:
        raise SetupError(
            f"{path} is neither an .xlsx workbook nor a CSV file. Save it as CSV in UTF-8."
        )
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
    """Return the bytes to save at `out`: a workbook if it ends in .xlsx, and otherwise CSV."""
    if out.suffix.lower() == ".xlsx":
        from grader.lms.workbook import render_workbook

        return render_workbook(sheet)
    text = "".join(_format_row(row, sheet.separator) for row in sheet.rows)
    return sheet.byte_order_mark + text.encode(sheet.encoding, errors="replace")


def best_header(rows: Iterable[Row], score: HeaderScore) -> tuple[tuple[int, int, int], int]:
    """Return the rank and the index of the row that is most likely to be the header.

    The highest score wins. A tie goes to the wider row, and then to the earlier one. The rank is
    all zeros if no row scores anything.
    """
    best_rank, best = (0, 0, 0), 0
    for index, row in enumerate(itertools.islice(rows, _MAX_ROWS_ABOVE_HEADER)):
        rank = (score([title_key(cell) for cell in row.cells]), len(row.raw), -row.line)
        if rank[0] and rank > best_rank:
            best_rank, best = rank, index
    return best_rank, best


def may_be_a_header(titles: list[str]) -> bool:
    """Return True if a row is shaped like a header: three or more titles, and no number."""
    return sum(map(bool, titles)) > 2 and not any(map(is_a_number, titles))


def is_a_number(cell: str) -> bool:
    return bool(re.fullmatch(r"\d[\d.,\u066b ]*", cell))


@lru_cache(maxsize=1024)
def title_key(title: str) -> str:
    """Normalise a title, so that `Student ID`, `student_id` and ` STUDENT  ID` are equal."""
    return " ".join(unicodedata.normalize("NFKC", title).replace("_", " ").casefold().split())


def columns_titled(known: Sequence[str], titles: list[str]) -> list[int]:
    """Return the columns that have one of the `known` titles, in the order of `known`."""
    return [titles.index(title) for title in known if title in titles]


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
    """Try each separator. Return the one that gives the best header, and that header's index."""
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
            # In a hand-typed row such as `7, "Lee, A"`, the space hides the quote from the parser,
            # so parse it again. The other cells get their spaces back, since ` =1+1` would become
            # a formula without its space.
            spaced = {cell.lstrip(" "): cell for cell in cells}
            trimmed = next(csv.reader(own_lines, delimiter=separator, skipinitialspace=True))
            cells = [spaced.get(cell, cell) for cell in trimmed]
        yield Row(start + 1, cells, "".join(own_lines))
        start = reader.line_num


def _has_unclosed_quote(row: Row, separator: str) -> bool:
    """Return True if a stray quote has made the lines below a part of this row."""
    lines = io.StringIO(row.source, newline="").readlines()
    if len(lines) == 1:
        return False
    try:
        next(csv.reader(lines, delimiter=separator, strict=True))
    except csv.Error:
        return True
    return False


def _format_row(row: Row, separator: str) -> str:
    """Return a row as CSV, with the line end that it had in the file."""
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
