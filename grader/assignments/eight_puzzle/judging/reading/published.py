"""A strict parser for the layout that the contract publishes."""

import re
from typing import Any

from grader.assignments.eight_puzzle.judging.boards import ALL, HEURISTICS, Board, is_board
from grader.assignments.eight_puzzle.judging.reading.report import Report, Route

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
