"""Finds the table that compares the heuristics, whether in pipes, boxes, tabs or spaces."""

import csv
import itertools
import re
from dataclasses import dataclass, replace

from grader.assignments.eight_puzzle.judging.boards import HEURISTICS
from grader.assignments.eight_puzzle.judging.reading.facts import Field
from grader.assignments.eight_puzzle.judging.reading.heuristics import heuristic_in
from grader.assignments.eight_puzzle.judging.reading.numbers import (
    SECONDS,
    is_an_aside,
    meaning_of,
    tokens_of,
)
from grader.assignments.eight_puzzle.judging.reading.spelling import respelt

Cells = dict[Field, str]

_MAX_HEADER_WORDS = 80
_MAX_TABLES = 4
_MAY_BE_A_HEADER = re.compile(r"(?i)explor|visit|expan|states|nodes|count|\bh_?[1-4]\b|manhat")
_A_VALUE = re.compile(r"(?<![\w(.])\d")
_IN_BRACKETS = re.compile(r"\([^()]{0,20}\)")
_NUMBER_OF = re.compile(r"(?i)\b(?:s[rl]?\.? ?no\b|no\.?s of)")
_KNOWN_EXTRA = re.compile(r"(?i)start|goal|initial|result|status|outcome|admissib|monoton|\?")
_SAYS_SOMETHING = re.compile(r"[^\W_]")
_BAR = r"[|│┃║;]"
_ROW_NUMBER = re.compile(rf"^(\s*+{_BAR}?)\s*+\d\.?\s*+(?:{_BAR}|,)?\s*+(?=[A-Za-z])(?![UDLR]+\b)")
_COLUMN_TITLE = re.compile(
    r"(?i)(?:(?:total|number of|no\.? of|optimal|execution) )*(?:(?:states|nodes) (?:on|in) "
    r"(?:the )?(?:optimal )?path|(?:states|nodes) \w+ed|explored (?:states|nodes)(?! on| in)"
    r"|path cost|path (?:length|states(?! on| in))|time(?: taken)?(?: ?\(\w+\))?|\S+)"
)


@dataclass(frozen=True)
class Table:
    lines: range
    """Where it stands in the output."""
    columns: tuple[Field, ...]
    rows: dict[str, Cells] | None
    """By heuristic. None if its cells can't be matched to its columns."""
    unknown_titles: list[str]


def find_table(lines: list[str]) -> Table | None:
    """The fullest one, and of equals the last."""
    tables = []
    for at in reversed(range(len(lines))):
        line = lines[at]
        may_be_a_header = _MAY_BE_A_HEADER.search(line) and len(line.split()) < _MAX_HEADER_WORDS
        if may_be_a_header and (table := _upright(lines, at) or _on_its_side(lines, at)):
            tables.append(table)
        if len(tables) == _MAX_TABLES:
            break
    return max(tables, key=lambda table: len(table.columns), default=None)


def _upright(lines: list[str], at: int) -> Table | None:
    if _A_VALUE.search(_IN_BRACKETS.sub("", lines[at])):
        return None
    every_title = _titles(lines[at])
    above = _split(lines[at - 1], lines[at]) if at and not _A_VALUE.search(lines[at - 1]) else []
    is_second_line = len(above) >= len(every_title) and any(map(_column, above))
    if is_second_line:
        below = [""] * (len(above) - len(every_title)) + every_title
        every_title = [" ".join(pair).strip() for pair in zip(above, below, strict=True)]
    # The names come first, but may have no title, or have a column of row numbers before them.
    titles = ["", *itertools.dropwhile(_is_unknown, every_title)]
    columns = _columns(titles)
    if len(set(columns) - {None}) < 3:
        return None
    rows: list[list[list[str]]] = []
    end = at + 1
    for line in map(lines.__getitem__, range(at + 1, len(lines))):
        line = _ROW_NUMBER.sub(r"\1", line)
        cells = _split(line, lines[at])
        if not _SAYS_SOMETHING.search(line):
            pass
        elif rows and len(cells) == len(rows[-1][0]) and not cells[0]:
            rows[-1].append(cells)
        elif (_row_name(cells[0]) or _fills(cells, columns)) and _A_VALUE.search(line.strip()[2:]):
            rows.append([cells if len(cells) == len(columns) else _realigned(line, columns)])
        else:
            break
        end += 1
    joined = [["\n".join(cell).strip() for cell in zip(*row, strict=True)] for row in rows]
    if not rows:
        return None
    table = _table(range(at - is_second_line, end), titles, joined)
    # Titles on two lines may have been paired wrongly.
    return replace(table, rows=None) if is_second_line and len(set(table.columns)) < 5 else table


def _on_its_side(lines: list[str], at: int) -> Table | None:
    """Here each heuristic has a column."""
    header = _split(lines[at], lines[at])
    names = [
        cell for cell in (header if len(header) > 2 else lines[at].split()) if heuristic_in(cell)
    ]
    if len(names) < 3:
        return None
    titles, values = [""], [names]
    end = at + 1
    for line in map(lines.__getitem__, range(at + 1, len(lines))):
        cells = _split(line, lines[at])
        if _SAYS_SOMETHING.search(line):
            if len(cells) != len(names) + 1:
                break
            titles.append(cells[0])
            values.append(cells[1:])
        end += 1
    rows = [list(row) for row in zip(*values, strict=True)]
    return _table(range(at, end), titles, rows) if len(titles) > 2 else None


def _titles(header: str) -> list[str]:
    """Where only spaces divide them, titles that fill their columns have to be told by words."""
    cells = _split(header, header)
    worded = [title for cell in cells for title in _COLUMN_TITLE.findall(cell)]
    if Field.PATH not in map(_column, worded):
        worded = [part for title in worded for part in re.split(r"(?i)(?<=path) (?=cost)", title)]
    is_spaced = len(cells) < 3 or not re.search(f"{_BAR}|[\t,]", header)
    readings = [cells, worded] if is_spaced else [cells]
    return max(readings, key=lambda titles: len(set(map(_column, titles)) - {None}))


def _is_unknown(title: str) -> bool:
    return not _column(title) and not _KNOWN_EXTRA.search(title)


def _fills(cells: list[str], columns: list[Field | None]) -> bool:
    """A row can be known by its shape, whatever it calls its heuristic."""
    return len(cells) == len(columns) and bool(cells[0])


def _table(lines: range, titles: list[str], rows: list[list[str]]) -> Table:
    columns = _columns(titles)
    known = tuple(column for column in columns if column)
    unknown = [t for t in titles if t and _is_unknown(t) and not is_an_aside(tokens_of(t))]
    unknown += [t for t, c in zip(titles, columns, strict=True) if c and known.count(c) > 1]
    names = [_row_name(row[0]) if row else None for row in rows]
    is_in_order = all(name in (None, usual) for name, usual in zip(names, HEURISTICS, strict=False))
    if len(names) == len(HEURISTICS) and is_in_order:
        names = list(HEURISTICS)
    elif len(names) == len(HEURISTICS) and len(left := set(HEURISTICS) - set(names)) == 1:
        names = [name or min(left) for name in names]
    if None in names or len(set(names)) < len(names) or any(len(r) != len(columns) for r in rows):
        return Table(lines, known, None, unknown)
    # Read from the right, the first of two columns with one meaning is kept.
    cells = [
        {c: cell for c, cell in zip(columns[::-1], row[::-1], strict=True) if c} for row in rows
    ]
    return Table(lines, known, dict(zip(map(str, names), cells, strict=True)), unknown)


def _split(line: str, header: str) -> list[str]:
    """Rows are divided in the way that their header is."""
    if re.search(_BAR, header):
        cells = re.split(_BAR, line.strip())
        is_framed = re.fullmatch(rf"{_BAR}.*{_BAR}", header.strip())
        cells = cells[1:-1] if is_framed and len(cells) > 2 else cells
    elif "\t" in header:
        cells = re.split(r"\t[\t ]*", line.strip())
    elif header.count(",") > 2 and len(line) < csv.field_size_limit():
        cells = next(
            csv.reader([line.replace("\0", "").strip("[]() ")], skipinitialspace=True), [""]
        )
    else:
        cells = re.split(r" {2,}", line.strip())
    return [cell.strip().strip("'") for cell in cells] or [""]


def _realigned(line: str, columns: list[Field | None]) -> list[str]:
    """Every cell but the name and the path is one word, so count words in from both ends."""
    words = re.sub(r"(?<=\d) (?:[mµ]?s|sec\w*)\b", "", re.sub(_BAR, " ", line)).split()
    first_value = next((i for i, w in enumerate(words) if i and re.match(r"\d[\d,]*$", w)), 1)
    words[:first_value] = [" ".join(words[:first_value])]
    if Field.PATH not in columns or len(words) < len(columns) - 1:
        return words
    left = columns.index(Field.PATH)
    right = len(words) - (len(columns) - left - 1)
    return [*words[:left], " ".join(words[left:right]), *words[right:]]


def _row_name(cell: str) -> str | None:
    named = heuristic_in(f"h{cell}" if cell.isdigit() else cell[:200])
    return named.value if named else None


def _columns(titles: list[str]) -> list[Field | None]:
    """Beside a column for the path, "moves" is their number."""
    columns = list(map(_column, titles))
    if columns.count(Field.PATH) > 1 and Field.COST not in columns:
        return [
            Field.COST if t.lower() == "moves" else c for t, c in zip(titles, columns, strict=True)
        ]
    return columns


def _column(title: str) -> Field | None:
    words = tokens_of(_NUMBER_OF.sub("", respelt(title)))
    if words == ["steps"]:
        return Field.LENGTH
    if words in (["moves"], ["actions"]):
        return Field.PATH
    if SECONDS.intersection(words):
        return Field.TIME
    if "count" in words and len(words) == 1:
        return Field.COUNT
    if words in (["states"], ["on", "path"]):
        return Field.PATH_STATES
    if meaning := meaning_of(words):
        return meaning[0]
    return Field.PATH if {"path", "solution", "route"}.intersection(words) else None
