"""Reads and writes the handout's input file, and writes the report that the contract publishes."""

import re
import time
from collections.abc import Iterator

from grader.api import InputError, excerpt
from grader.assignments.eight_puzzle.judging.boards import ALL, HEURISTICS, Board, moves_along, rows
from reference import eight_puzzle

_WORD = re.compile(r"[^\s,;/|\[\]()\"']+")
_TILES = re.compile(r"(?i)t?[0-8b_]|[0-8b_]{3}|[0-8b_]{9}")
_HEADING = re.compile(r"(?i)\s*(?:(start|initial)|goal|final)(?:[ _]*state)?[\s:=-]*")


_TABLE_HEADER = "Heuristic | States explored | States on path | Optimal path | Cost | Time (s)"


def read_board(text: str) -> Board:
    """Read one board in any usual notation, or raise `ValueError`."""
    return _check_board("".join(map(_read_cells, text.splitlines())))


def read_input(text: str) -> tuple[Board, Board]:
    """Return the start and the goal. Without headings, the first nine cells are the start."""
    cells = {"start": "", "goal": ""}
    first_lines: dict[str, int] = {}
    role, has_headings = "start", False
    for number, line in enumerate(text.splitlines(), 1):
        if heading := _HEADING.match(line):
            role = "start" if heading[1] else "goal"
            has_headings = True
            line = line[heading.end() :]
        try:
            more = _read_cells(line)
        except ValueError as error:
            raise InputError(number, f"the line {error}.") from error
        if not has_headings and cells["start"] and len(cells["start"] + more) > 9:
            role = "goal"
        cells[role] += more
        if cells[role]:
            first_lines.setdefault(role, number)
    for role in cells:
        try:
            _check_board(cells[role])
        except ValueError as error:
            line_number = first_lines.get(role, len(text.splitlines()) + 1)
            raise InputError(line_number, f"the {role} {error}.") from error
    return cells["start"], cells["goal"]


def perfect_output(start: Board, goal: Board, strategy: str) -> str:
    """Return what a perfect program prints. For `all`, that is four reports and a table."""
    reports, table = [], [_TABLE_HEADER]
    for name in HEURISTICS if strategy == ALL else (strategy,):
        began = time.process_time()
        path, explored = eight_puzzle.solve(start, goal, eight_puzzle.HEURISTICS[name])
        seconds = time.process_time() - began
        reports.append("\n".join(report_lines(name, start, goal, path, explored, seconds)))
        table.append(_table_row(name, path, explored, seconds))
    if strategy == ALL:
        reports.append("\n".join(table))
    return "\n\n".join(reports)


def report_lines(
    name: str,
    start: Board,
    goal: Board,
    path: tuple[Board, ...] | None,
    explored: int,
    seconds: float,
) -> Iterator[str]:
    """Yield the lines of one search's report, in the contract's format."""
    yield f"Heuristic: {name}"
    yield f"Result: {'success' if path else 'failure'}"
    yield from ("Start state:", *rows(start), "Goal state:", *rows(goal))
    yield f"Total number of states explored: {explored}"
    if path:
        yield f"Total number of states on optimal path: {len(path)}"
        yield "Optimal path:"
        yield "\n\n".join("\n".join(rows(board)) for board in path)
        yield f"Optimal cost of the path: {len(path) - 1}"
    yield f"Time taken: {seconds:.3f} s"


def _table_row(name: str, path: tuple[Board, ...] | None, explored: int, seconds: float) -> str:
    found = "- | - | -"
    if path:
        found = f"{len(path)} | {moves_along(path) or '-'} | {len(path) - 1}"
    return f"{name} | {explored} | {found} | {seconds:.3f}"


def _read_cells(line: str) -> str:
    """Return a line's tiles as digits, with 0 for the blank."""
    words = _WORD.findall(line)
    for word in words:
        if not _TILES.fullmatch(word):
            raise ValueError(f'has "{excerpt(word, 20)}", but a tile is T1 to T8, or B')
    return re.sub("[b_]", "0", "".join(words).lower().replace("t", ""))


def _check_board(cells: str) -> Board:
    """Return the cells if each tile is there once. Otherwise raise `ValueError`."""
    if not cells:
        raise ValueError("has no tiles")
    names = {"0": "the blank", **{tile: f"T{tile}" for tile in "12345678"}}
    repeated = ", ".join(name for cell, name in names.items() if cells.count(cell) > 1)
    missing = ", ".join(name for cell, name in names.items() if cell not in cells)
    faults = []
    if repeated:
        faults.append(f"repeats {repeated}")
    if missing:
        faults.append(f"lacks {missing}")
    if faults:
        raise ValueError(" and ".join(faults))
    return cells
