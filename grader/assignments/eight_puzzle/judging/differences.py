"""Describes how two values differ. Call it only after `==` has found that they do."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from grader.api import listed
from grader.assignments.eight_puzzle.judging.boards import Board, rows


def changes(
    expected: Mapping[str, Any] | Sequence[Any], actual: Mapping[str, Any] | Sequence[Any]
) -> Iterator[tuple[Any, Any, Any]]:
    """The key or index of each value that differs, the expected value, and the actual one."""
    # It is slow to import, and right answers never need it.
    from deepdiff import DeepDiff

    tree = DeepDiff(expected, actual, view="tree", zip_ordered_iterables=True)
    for levels in tree.values():
        for level in levels:
            yield level.path(output_format="list")[0], level.t1, level.t2


def differing_cells(expected: Board, actual: Board) -> str:
    wanted, given = (" ".join(rows(board)).split() for board in (expected, actual))
    cells = [
        f"row {at // 3 + 1} has {found} for {right}" for at, right, found in changes(wanted, given)
    ]
    return listed(cells, most=2)
