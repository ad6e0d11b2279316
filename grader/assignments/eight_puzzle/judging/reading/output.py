"""Reads one run's output alone, and keeps only what the later steps need.

All of a program's outputs stay in memory until they can be judged together, and some programs print
every state that they explore. So `read_output` drops such debugging traces. It also parses the
*published* layout, which is the one that the contract asks for.
"""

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
from grader.assignments.eight_puzzle.judging.parts import Report, Route
from grader.assignments.eight_puzzle.judging.puzzle import Puzzle
from grader.assignments.eight_puzzle.judging.reading.items import (
    Item,
    Text,
    placed_items,
    read_items,
    texts_in,
)
from grader.assignments.eight_puzzle.judging.reading.table import TableRow, find_table
from grader.assignments.eight_puzzle.judging.reading.vocabulary import Vocabulary

_MAX_BYTES = 2 * 1024 * 1024
_MAX_TEXTS = 20_000
# No search finds a longer path than this, and replaying a path makes a board for every move.
_MAX_MOVES = 200_000
# A line that comes this often is part of a trace or a path. No line of a report comes close.
_OFTEN = 200
# This many items are kept at each end of the output, and on each side of a rare line.
_KEPT_AROUND = 30
# If an output is too long to read whole, we read the parts around these words.
_LANDMARKS = tuple(
    re.compile(word.encode())
    for word in (
        *("start", "initial", "goal", "success", "fail", "found", "solv", "solution", "reach"),
        *("explor", "expand", "visit", "total", "optimal", "path", "cost", "heuristic"),
    )
)
# Colour codes and memory addresses, whose digits must not be read as numbers.
_ESCAPE_OR_ADDRESS = re.compile(r"\x1b\[[0-9;]{0,20}[A-Za-z]|(?:\b0x|@)[0-9a-f]{4,}")
# Indented JSON gives each tile a line of its own. This matches the line break before a tile.
_BEFORE_A_LIST_ITEM = re.compile(r'\n(?<=[,\[]\n) ++(?="?\w{1,2}"?,?\n)')

# The published layout.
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

_Placed = list[tuple[int, Item]]


@dataclass(frozen=True, eq=False)
class Output:
    """What one run printed, split into items, with the puzzle that it was given."""

    puzzle: Puzzle
    asked: str
    """The heuristic that the program was asked to use, or `all`."""
    vocabulary: Vocabulary
    items: list[Item]
    places: list[int]
    """The index of each item's line, among those from `lines_to_read`."""
    published: dict[str, Report] | None
    """The reports by heuristic, if the output is in the published layout."""
    table: list[TableRow]
    """The rows of the table. We look for one only if `all` was asked for."""
    is_partial: bool
    """True if the output was too long to read whole."""


def read_output(stdout: bytes, puzzle: Puzzle, asked: str, vocabulary: Vocabulary) -> Output:
    """Split one run's output into items and a table, without any long trace."""
    lines, is_cut = lines_to_read(stdout, vocabulary)
    table = find_table(lines if asked == ALL else [], vocabulary)
    # Leave out the table's rows, so that they are not taken for reports. If it doesn't have four
    # rows it may really be the steps of a path, so its lines stay.
    in_table = table.places if len(table.rows) == len(HEURISTICS) else []
    outside = ["" if at in in_table else line for at, line in enumerate(lines)]
    placed = _without_traces(list(placed_items(outside, vocabulary)))

    texts = texts_in(item for _, item in placed)
    is_too_long = len(texts) > _MAX_TEXTS or sum(len(text.moves) for text in texts) > _MAX_MOVES
    if is_too_long:
        placed = _ends_of(placed)
    items, places = [item for _, item in placed], [at for at, _ in placed]
    published = _parse_published(lines, asked)
    is_partial = is_cut or is_too_long
    return Output(puzzle, asked, vocabulary, items, places, published, table.rows, is_partial)


def lines_to_read(stdout: bytes, vocabulary: Vocabulary) -> tuple[list[str], bool]:
    """Return an output's lines, and whether it is so long that some which matter are left out."""
    excerpt = truncate(stdout, _MAX_BYTES, _LANDMARKS, lambda part: _is_trace(part, vocabulary))
    return _lines_of(excerpt.data), excerpt.is_partial


def _lines_of(stdout: bytes) -> list[str]:
    """Decode an output and split it into lines, tidying what would hide its boards."""
    text = _ESCAPE_OR_ADDRESS.sub("", stdout.decode(errors="replace"))
    # In a list of numpy arrays, one board's last row shares a line with the next board's first.
    text = text.replace("]), array([", "]),\narray([")
    return _BEFORE_A_LIST_ITEM.sub(" ", text).splitlines()


def _is_trace(sample: bytes, vocabulary: Vocabulary) -> bool:
    """Return True if a sample from the middle of an output is not part of a path."""
    items = list(read_items(_lines_of(sample), vocabulary))
    # The sample may start or end inside a board, so the boards at its ends can't be trusted.
    boards = [item for item in items if isinstance(item, str)][2:-1]
    if len(boards) > 1:
        return not all(map(move_between, boards, boards[1:]))
    return not any(text.moves for text in texts_in(items))


def _without_traces(placed: _Placed) -> _Placed:
    """Leave out the middle of each long stretch of recurring lines, unless it is a path."""
    if len(placed) < _OFTEN:
        return placed
    items = [item for _, item in placed]
    times = Counter(item.shape for item in items if isinstance(item, Text))
    kept = set(range(_KEPT_AROUND)) | set(range(len(items) - _KEPT_AROUND, len(items)))
    # The positions of the latest boards, as long as each is at most one move from the one before.
    chain: list[int] = []
    last: Board | None = None
    for at, item in enumerate(items):
        if isinstance(item, str):
            if last is None or not (item == last or move_between(last, item)):
                chain = []
            chain.append(at)
            last = item
            # A short chain in the middle of a trace is only an accident.
            if len(chain) > _KEPT_AROUND // 3 or chain[0] in kept:
                kept.update(chain[-_KEPT_AROUND:])
        elif times[item.shape] < _OFTEN:
            # A rare line may be part of a report, and so may what is around it.
            kept.update(range(at - _KEPT_AROUND, at + _KEPT_AROUND + 1), chain)
        elif item.moves and not any(number.value is None for number in item.numbers):
            # This may be one step of a long path that is given as moves.
            kept.add(at)
    return [pair for at, pair in enumerate(placed) if at in kept]


def _ends_of(placed: _Placed) -> _Placed:
    """Keep only the first and last items, and of those no line with too many moves to replay."""
    size = _MAX_TEXTS // 20
    first, rest = placed[:size], placed[size:]
    ends = first + rest[-size:]
    return [(at, own) for at, own in ends if isinstance(own, str) or len(own.moves) < _MAX_MOVES]


def _parse_published(lines: list[str], asked: str) -> dict[str, Report] | None:
    """Return the reports by heuristic, or None unless all the lines are in the published layout."""
    text = "".join(f"{line.rstrip()}\n" for line in lines if line.strip())
    reports, at = {}, 0
    for name in HEURISTICS if asked == ALL else (asked,):
        match = _REPORT.match(text, at)
        if not match or match["name"] not in (None, name):
            return None
        try:
            reports[name] = _published_report(match)
        except ValueError:
            return None
        at = match.end()
    return reports if _TABLE.fullmatch(text, at) else None


def _published_report(match: re.Match[str]) -> Report:
    """Build a report from a match of `_REPORT`. Raise ValueError if a board is not valid."""
    numbers: dict[str, Any] = {}
    for name in ("count", "path_states", "cost"):
        numbers[name] = None if match[name] is None else int(match[name])
    return Report(
        outcome=match["outcome"] == "success",
        start=_published_boards(match["start"])[0],
        goal=_published_boards(match["goal"])[0],
        route=None if match["path"] is None else Route(_published_boards(match["path"])),
        **numbers,
    )


def _published_boards(text: str) -> tuple[Board, ...]:
    cells = "".join(text.replace("T", "").replace("B", "0").split())
    boards = tuple(cells[at : at + 9] for at in range(0, len(cells), 9))
    if not all(map(is_board, boards)):
        raise ValueError("a board repeats a tile")
    return boards
