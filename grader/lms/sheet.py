"""A CSV file as a spreadsheet saved it. Whatever is not changed is written back byte for byte."""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.util.errors import SetupError
from grader.util.text import BYTE_ORDER_MARKS, decode_with_encoding

_MAX_MB = 64
_SEPARATORS = ",;\t|"
_MAX_TITLE_ROWS = 30
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass
class Row:
    line: int
    raw: list[str]
    """The cells as they were written, with their quotes."""
    ending: str

    def __getitem__(self, column: int) -> str:
        cell = self.raw[column].strip() if column < len(self.raw) else ""
        # ="0429" is how an export keeps a leading zero.
        quoted = re.fullmatch(r'(?s)=?"(.*)"', cell)
        cell = quoted[1].replace('""', '"') if quoted else cell
        return re.sub(r'\A="(.*)"\Z', r"\1", cell).strip()

    @property
    def cells(self) -> list[str]:
        return [self[column] for column in range(len(self.raw))]


@dataclass
class Sheet:
    path: Path
    rows: list[Row]
    header: Row
    separator: str
    encoding: str
    byte_order_mark: bytes

    @property
    def titles(self) -> list[str]:
        return [title_key(title) for title in self.header.cells]

    @property
    def body(self) -> list[Row]:
        """The rows below the header that hold anything."""
        titles = self.header.cells
        below = (row for row in self.rows if row.line > self.header.line)
        return [row for row in below if any(cells := row.cells) and cells != titles]

    def put(self, row: Row, column: int, text: str) -> None:
        row.raw += [""] * (column + 1 - len(row.raw))
        is_quoted = all(cell.startswith('"') for cell in row.raw[:column] or [""])
        if (
            is_quoted
            or row.raw[column].startswith('"')
            or re.search(f'["\r\n{self.separator}]', text)
        ):
            text = '"' + text.replace('"', '""') + '"'
        row.raw[column] = text

    def __bytes__(self) -> bytes:
        text = "".join(self.separator.join(row.raw) + row.ending for row in self.rows)
        return self.byte_order_mark + text.encode(self.encoding, errors="replace")


def title_key(title: str) -> str:
    """Makes `Student ID`, `student_id` and ` STUDENT  ID` equal."""
    return " ".join(unicodedata.normalize("NFKC", title).replace("_", " ").casefold().split())


def columns_titled(known: Sequence[str], titles: list[str]) -> list[int]:
    """In the order of `known`."""
    return [titles.index(title) for title in known if title in titles]


def read_sheet(path: Path, fitness: Callable[[list[str]], int], wanted: str) -> Sheet:
    """The header is the row whose title keys have most `fitness`. `wanted` puts that in words."""
    try:
        with path.open("rb") as file:
            data = file.read((_MAX_MB << 20) + 1)
    except OSError as error:
        raise SetupError(f"{path} can't be read: {error.strerror}.") from error
    if len(data) > _MAX_MB << 20:
        raise SetupError(f"{path} is larger than {_MAX_MB} MB.")
    text, encoding = decode_with_encoding(data)
    if data.startswith(_WORKBOOKS) or "\0" in text:
        raise SetupError(f"{path} is a workbook, or not plain text. Save it as CSV in UTF-8.")
    headers = [
        (fit, len(row.raw), -row.line, separator)
        for separator in _SEPARATORS
        for _, row in zip(range(_MAX_TITLE_ROWS), _rows(text, separator), strict=False)
        if (fit := fitness([title_key(cell) for cell in row.cells]))
    ]
    if not headers:
        raise SetupError(f"{path} has no header row with {wanted}.")
    *_, line, separator = max(headers, key=lambda header: header[:-1])
    rows = list(_rows(text, separator))
    header = next(row for row in rows if row.line == -line)
    for row in rows:
        if row.line > header.line and any(row.cells[len(header.raw) :]):
            raise SetupError(f"{path}:{row.line}: this row has more cells than the header.")
    mark = next((mark for mark in BYTE_ORDER_MARKS if data.startswith(mark)), b"")
    return Sheet(path, rows, header, separator, encoding, mark)


def _rows(text: str, separator: str) -> Iterator[Row]:
    """The csv module forgets how a cell was quoted and how its line ended."""
    cell = re.compile(
        rf'(?:(?: *"(?>(?:[^"]++|"")*)")?[^{separator}\r\n]*+)(?P<end>[{separator}]|\r*\n|\r|\Z)'
    )
    raw: list[str] = []
    line = 1
    for match in cell.finditer(text):
        raw.append(text[match.start() : match.start("end")])
        if match["end"] != separator:
            yield Row(line, raw, match["end"])
            line += 1 + sum(part.count("\n") for part in raw)
            raw = []
