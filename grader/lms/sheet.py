"""A table of text with a header, as read from a CSV file or a workbook."""

import itertools
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path

HeaderScore = Callable[[list[str]], int]
"""Given a row's `title_key`s, says how much it looks like the header. 0 means not at all."""

_MAX_ROWS_ABOVE_HEADER = 30


@dataclass
class Row:
    line: int
    raw: list[str]
    """The cells as they will be written back, with any spaces round them."""
    source: str
    """The row's text in the file."""

    def __getitem__(self, column: int) -> str:
        """Returns a cell without the spaces round it. A missing cell is empty."""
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
    path: Path
    rows: list[Row]
    header: Row
    separator: str
    encoding: str
    byte_order_mark: bytes
    workbook: tuple[bytes, str] | None = None
    """The .xlsx file that it is from, and its name there."""
    edits: dict[tuple[int, int], str] = field(default_factory=dict)
    """What has been put, by line and column."""

    @property
    def titles(self) -> list[str]:
        """The `title_key` of each column."""
        return [title_key(title) for title in self.header.cells]

    @cached_property
    def body(self) -> list[Row]:
        """The rows below the header, without empty rows and repeats of the header."""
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
        """Sets a cell, and lengthens the row if it is too short."""
        row.raw += [""] * (column + 1 - len(row.raw))
        row.raw[column] = text
        self.edits[row.line, column] = text

    def with_only(self, columns: list[int], without_lines: Collection[int]) -> "Sheet":
        """Returns a new sheet of just the header and the body, in these columns."""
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
        return replace(self, rows=rows, header=rows[0], workbook=None, edits=edits)


def best_header(rows: Iterable[Row], score: HeaderScore) -> tuple[tuple[int, int, int], int]:
    """Returns the rank and the index of the likeliest header. The rank is all 0 if none fits."""
    best_rank, best = (0, 0, 0), 0
    for index, row in enumerate(itertools.islice(rows, _MAX_ROWS_ABOVE_HEADER)):
        rank = (score([title_key(cell) for cell in row.cells]), len(row.raw), -row.line)
        if rank[0] and rank > best_rank:
            best_rank, best = rank, index
    return best_rank, best


def may_be_a_header(titles: list[str]) -> bool:
    """True if a row has the shape of a header in any language: several titles, and no number."""
    return sum(map(bool, titles)) > 2 and not any(map(is_a_number, titles))


def is_a_number(cell: str) -> bool:
    return bool(re.fullmatch(r"\d[\d.,\u066b ]*", cell))


@lru_cache(maxsize=1024)
def title_key(title: str) -> str:
    """Normalises a title, so that `Student ID`, `student_id` and ` STUDENT  ID` are equal."""
    return " ".join(unicodedata.normalize("NFKC", title).replace("_", " ").casefold().split())


def columns_titled(known: Sequence[str], titles: list[str]) -> list[int]:
    """Returns the columns that have one of the `known` titles, in the order of `known`."""
    return [titles.index(title) for title in known if title in titles]
