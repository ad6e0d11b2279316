"""Compares the path in a row of the table with the one in the report."""

import itertools
import re
from collections.abc import Sequence

from grader.assignments.eight_puzzle.judging.boards import moves_along, opposite
from grader.assignments.eight_puzzle.judging.claims import Claims
from grader.assignments.eight_puzzle.judging.reading.items import Text
from grader.assignments.eight_puzzle.judging.reading.paths import find_path
from grader.assignments.eight_puzzle.judging.reading.table import TableRow
from grader.assignments.eight_puzzle.judging.reading.vocabulary import Vocabulary, plain_text

_MOVES_BEFORE_DOTS = 3


def has_the_path(row: TableRow, claims: Claims, vocabulary: Vocabulary) -> bool:
    """The report must have a legal path."""
    assert claims.path
    boards, moves = claims.path.legal, moves_along(claims.path.legal)
    text = plain_text(" ".join(row.path_cells))
    if ".." in text or vocabulary.says("elsewhere", " ".join(re.findall(r"\w+", text))):
        shown = "".join(item.moves for item in row.path if isinstance(item, Text)).upper()
        forms = (moves, opposite(moves), moves[::-1], opposite(moves[::-1]))
        return any(form.startswith(shown[:_MOVES_BEFORE_DOTS]) for form in forms)
    path = find_path(row.path, claims.puzzle.start, claims.puzzle.goal)
    if path and path.moves:
        return path.moves == claims.proven_moves
    if len(moves) == 1 and any(isinstance(item, str) for item in row.path):
        return True
    tiles = [before[after.index("0")] for before, after in itertools.pairwise(boards)]
    spellings = (re.findall(r"\w+", text), re.findall(r"\w", text))
    return any(_spells(symbols, steps) for symbols in spellings for steps in (moves, tiles))


def is_readable(row: TableRow) -> bool:
    """Whether its path is absent, or in a form in which we would know a right one."""
    text = " ".join(row.path_cells)
    return not re.search(r"[^\WUDLR]", text) or any(isinstance(item, str) for item in row.path)


def _spells(symbols: Sequence[str], steps: Sequence[str]) -> bool:
    """Whether the symbols are the steps in a notation of the program's own."""
    if len(symbols) != len(steps):
        return False
    return len(set(zip(symbols, steps, strict=True))) == len(set(symbols)) == len(set(steps))
