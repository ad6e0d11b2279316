"""The published report: what a perfect program prints."""

import time
from collections.abc import Iterator

from grader.assignments.eight_puzzle.judging.boards import ALL, HEURISTICS, Board, moves_along, rows
from reference import eight_puzzle

_HEADER = "Heuristic | States explored | States on path | Optimal path | Cost | Time (s)"


def perfect_output(start: Board, goal: Board, strategy: str) -> str:
    reports, table = [], [_HEADER]
    for name in HEURISTICS if strategy == ALL else (strategy,):
        began = time.process_time()
        path, explored = eight_puzzle.solve(start, goal, eight_puzzle.HEURISTICS[name])
        seconds = time.process_time() - began
        reports.append("\n".join(report_lines(name, start, goal, path, explored, seconds)))
        table.append(_row(name, path, explored, seconds))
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


def _row(name: str, path: tuple[Board, ...] | None, explored: int, seconds: float) -> str:
    found = "- | - | -"
    if path:
        found = f"{len(path)} | {moves_along(path) or '-'} | {len(path) - 1}"
    return f"{name} | {explored} | {found} | {seconds:.3f}"
