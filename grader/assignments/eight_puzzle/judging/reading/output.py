"""One run's output, cut down to what is worth keeping until all the runs can be read together."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

from grader.api import truncate
from grader.assignments.eight_puzzle.judging.boards import (
    ALL,
    HEURISTICS,
    Board,
    is_board,
    move_between,
)
from grader.assignments.eight_puzzle.judging.puzzle import Puzzle
from grader.assignments.eight_puzzle.judging.reading.items import Item, Text, read_items, texts_in
from grader.assignments.eight_puzzle.judging.reading.report import Report, Route
from grader.assignments.eight_puzzle.judging.reading.table import TableRow, find_table
from grader.assignments.eight_puzzle.judging.reading.vocabulary import Vocabulary

_BOARD = r"(?:(?:T[1-8]|B) (?:T[1-8]|B) (?:T[1-8]|B)\n){3}"
_REPORT = re.compile(
    r"(?:Heuristic: (?P<name>h[1-4])\n)?"
    r"Result: (?P<outcome>success|failure)\n"
    rf"Start state:\n(?P<start>{_BOARD})"
    rf"Goal state:\n(?P<goal>{_BOARD})"
    r"Total number of states explored: (?P<count>\d{1,12})\n"
    r"(?:Total number of states on optimal path: (?P<path_states>\d{1,12})\n)?"
    r"(?:Optimal path:\n(?P<path>[TB1-8 \n]*?)(?=Optimal|Time|Heuristic|\Z))?"
    r"(?:Optimal cost of the path: (?P<cost>\d{1,12})\n)?"
    r"(?:Time taken: .*\n)?"
)
_TABLE = re.compile(r"(?:Heuristic \|.*\n(?:h[1-4] \|.*\n){0,4})?")


def parse_published(lines: list[str], asked: str) -> dict[str, Report] | None:
    """Each report by its heuristic. None unless the output is in that layout and nothing else."""
    text = "".join(f"{line.rstrip()}\n" for line in lines if line.strip())
    reports, at = {}, 0
    for name in HEURISTICS if asked == ALL else (asked,):
        match = _REPORT.match(text, at)
        if not match or match["name"] not in (None, name):
            return None
        try:
            reports[name] = _report(match)
        except ValueError:
            return None
        at = match.end()
    return reports if _TABLE.fullmatch(text, at) else None


def _report(match: re.Match[str]) -> Report:
    numbers: dict[str, Any] = {}
    for name in ("count", "path_states", "cost"):
        numbers[name] = None if match[name] is None else int(match[name])
    return Report(
        outcome=match["outcome"] == "success",
        start=_boards(match["start"])[0],
        goal=_boards(match["goal"])[0],
        route=None if match["path"] is None else Route(_boards(match["path"])),
        **numbers,
    )


def _boards(text: str) -> tuple[Board, ...]:
    cells = "".join(text.replace("T", "").replace("B", "0").split())
    boards = tuple(cells[at : at + 9] for at in range(0, len(cells), 9))
    if not all(map(is_board, boards)):
        raise ValueError("a board repeats a tile")
    return boards


_MAX_BYTES = 2 * 1024 * 1024
_MAX_TEXTS = 20_000
# No search finds a longer path, and replaying one makes a board for every letter.
_MAX_MOVES = 200_000
# No line of four reports and a table comes anywhere near this often.
_OFTEN = 200
_KEPT_AROUND = 30
_LANDMARKS = tuple(
    re.compile(word.encode())
    for word in (
        *("start", "initial", "goal", "success", "fail", "found", "solv", "solution", "reach"),
        *("explor", "expand", "visit", "total", "optimal", "path", "cost", "heuristic"),
    )
)
_ESCAPE_OR_ADDRESS = re.compile(r"\x1b\[[0-9;]{0,20}[A-Za-z]|(?:\b0x|@)[0-9a-f]{4,}")
# Indented JSON gives each tile a line of its own.
_BEFORE_A_LIST_ITEM = re.compile(r'\n(?<=[,\[]\n) ++(?="?\w{1,2}"?,?\n)')


@dataclass(frozen=True, eq=False)
class Output:
    puzzle: Puzzle
    asked: str
    """The heuristic or `all` that the program was asked for."""
    vocabulary: Vocabulary
    items: list[Item]
    published: dict[str, Report] | None
    """The reports, if it is in the published layout."""
    table: list[TableRow]
    """Empty unless one was asked for."""
    is_partial: bool
    """It was too long to read whole."""


def read_output(stdout: bytes, puzzle: Puzzle, asked: str, vocabulary: Vocabulary) -> Output:
    excerpt = truncate(stdout, _MAX_BYTES, _LANDMARKS, lambda part: _is_trace(part, vocabulary))
    lines = lines_of(excerpt.data)
    table = find_table(lines if asked == ALL else [], vocabulary)
    # Its rows must not be taken for reports. With many more rows, it is the steps of a path.
    in_table = table.places if len(table.rows) == len(HEURISTICS) else []
    outside = [line for at, line in enumerate(lines) if at not in in_table]
    items = _without_traces(list(read_items(outside, vocabulary)))
    texts = texts_in(items)
    is_too_long = len(texts) > _MAX_TEXTS or sum(len(text.moves) for text in texts) > _MAX_MOVES
    if is_too_long:
        ends = items[: _MAX_TEXTS // 20] + items[_MAX_TEXTS // 20 :][-_MAX_TEXTS // 20 :]
        items = [item for item in ends if isinstance(item, str) or len(item.moves) < _MAX_MOVES]
    published = parse_published(lines, asked)
    is_partial = excerpt.is_partial or is_too_long
    return Output(puzzle, asked, vocabulary, items, published, table.rows, is_partial)


def lines_of(stdout: bytes) -> list[str]:
    text = _ESCAPE_OR_ADDRESS.sub("", stdout.decode(errors="replace"))
    text = text.replace("]), array([", "]),\narray([")
    return _BEFORE_A_LIST_ITEM.sub(" ", text).splitlines()


def _without_traces(items: list[Item]) -> list[Item]:
    """Leaves out the middle of each long stretch of recurring lines, unless it is a path."""
    if len(items) < _OFTEN:
        return items
    times = Counter(item.shape for item in items if isinstance(item, Text))
    kept = set(range(_KEPT_AROUND)) | set(range(len(items) - _KEPT_AROUND, len(items)))
    chain: list[int] = []
    last: Board | None = None
    for at, item in enumerate(items):
        if isinstance(item, str):
            if last is None or not (item == last or move_between(last, item)):
                chain = []
            chain.append(at)
            last = item
            # A short chain in the middle of a trace is an accident.
            if len(chain) > _KEPT_AROUND // 3 or chain[0] in kept:
                kept.update(chain[-_KEPT_AROUND:])
        elif times[item.shape] < _OFTEN:
            kept.update(range(at - _KEPT_AROUND, at + _KEPT_AROUND + 1), chain)
        elif item.moves and not any(number.value is None for number in item.numbers):
            kept.add(at)
    return [item for at, item in enumerate(items) if at in kept]


def _is_trace(sample: bytes, vocabulary: Vocabulary) -> bool:
    """Whether a piece from the middle of an output is something other than a path."""
    items = list(read_items(lines_of(sample), vocabulary))
    # The piece may start or end inside a board, and so make a false one.
    boards = [item for item in items if isinstance(item, str)][2:-1]
    if len(boards) > 1:
        return not all(map(move_between, boards, boards[1:]))
    return not any(isinstance(item, Text) and item.moves for item in items)
