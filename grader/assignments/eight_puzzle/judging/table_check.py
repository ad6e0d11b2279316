"""Checks that the table has a whole row for each heuristic, which agrees with its report."""

import itertools
import re
from collections.abc import Mapping, Sequence

from grader.api import Finding, Verdict, excerpt
from grader.assignments.eight_puzzle.judging.boards import HEURISTICS, moves_along, opposite
from grader.assignments.eight_puzzle.judging.checks import Claims, Examination
from grader.assignments.eight_puzzle.judging.parts import NAMES, PASSED, Check, quote_lines, wrong
from grader.assignments.eight_puzzle.judging.reading.items import Text
from grader.assignments.eight_puzzle.judging.reading.output import Output
from grader.assignments.eight_puzzle.judging.reading.paths import find_path
from grader.assignments.eight_puzzle.judging.reading.report import Field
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


# The count, the states on the path, the cost and the time.
_NUMBERS_IN_A_ROW = 4
# After a failure, a program may count the start alone as its path.
_PATH_LENGTHS = range(2, 100)


def check_table(output: Output, exams: Mapping[str, Examination]) -> Check:
    """The verdict on the table. `exams` has the reports that were found, by heuristic."""
    rows = _by_heuristic(output.table, list(exams))
    if len(output.table) == len(HEURISTICS) and all(e.report.is_empty for e in exams.values()):
        return _unclear("It prints a table without the reports", [r.quote for r in output.table])
    if not rows:
        if lines := _repeated_counts(output, exams):
            return _unclear("The counts come again, perhaps in a table that we can't read", lines)
        return wrong("missing-table", "There is no table after the four reports.")
    missing = [f"a row for {name}" for name in HEURISTICS if name not in rows]
    missing += [f"a report on {name} above it" for name in HEURISTICS if name not in exams]
    if missing := missing or _missing_columns(list(rows.values()), output):
        return wrong("incomplete-table", f"The table lacks {', and '.join(missing)}.")
    return _compare(rows, exams, output.vocabulary)


def _compare(
    rows: Mapping[str, TableRow], exams: Mapping[str, Examination], vocabulary: Vocabulary
) -> Check:
    differences, unread = [], []
    for name in HEURISTICS:
        row, exam = rows[name], exams[name]
        faults = _wrong_numbers(row, exam)
        if exam.proven_moves and not has_the_path(row, exam, vocabulary):
            if is_readable(row):
                faults.append("the report's path is not in the row")
            else:
                unread.append(row.quote)
        differences += [f"{name}: {fault}: {excerpt(row.quote, 60)}" for fault in faults]
    if differences:
        return wrong("table-disagrees", "The table disagrees with the reports.", *differences[:6])
    return _unclear("We can't read the table's paths", unread) if unread else PASSED


def _by_heuristic(rows: Sequence[TableRow], in_order: Sequence[str]) -> dict[str, TableRow]:
    """A row that names no new heuristic is about the first report that has no other row."""
    named: dict[str, TableRow] = {}
    unnamed = []
    for row in rows:
        if row.name and row.name not in named:
            named[row.name] = row
        else:
            unnamed.append(row)
    left = [name for name in in_order if name not in named]
    return named | dict(zip(left, unnamed, strict=False))


def _repeated_counts(output: Output, exams: Mapping[str, Examination]) -> list[str]:
    """The lines that give the four counts again, after the last report has given its own."""
    counts = [exam.report.count for exam in exams.values()]
    if len(counts) < len(HEURISTICS) or None in counts or len(set(counts)) < 3:
        return []
    lines = []
    for item in reversed(output.items):
        if isinstance(item, Text) and counts[0] in [number.value for number in item.numbers]:
            lines.append(item.quote)
    return lines[:1] if len(set(lines)) > 1 else []


def _missing_columns(rows: Sequence[TableRow], output: Output) -> list[str]:
    if not output.puzzle.cost:
        return []
    missing = []
    if max(len(row.numbers) for row in rows) < _NUMBERS_IN_A_ROW:
        missing.append("a column for the count, the states on the path, the cost or the time")
    if not any(row.path_cells for row in rows):
        missing.append("a column for the path")
    return missing


def _wrong_numbers(row: TableRow, exam: Examination) -> list[str]:
    """What the report lacks has lost its points already, and is not looked for."""
    report = exam.report
    reported = {Field.PATH_STATES: report.path_states, Field.COST: report.cost}
    reported = (reported if exam.puzzle.cost is not None else {}) | {Field.COUNT: report.count}
    left, faults = list(row.numbers), []
    for field, value in reported.items():
        if value is not None and value in left:
            left.remove(value)
        elif value is not None:
            faults.append(f"the report's {NAMES[field]}, {value:,}, is not in the row")
    if exam.puzzle.cost is None:
        # If no number has a fraction, one of them is the time.
        lengths = sum(number in _PATH_LENGTHS for number in left if number is not None)
        if lengths > (len(left) == lengths) or (None in left and lengths):
            faults.append("there is no path, but the row gives one a length")
    return faults


def _unclear(reason: str, lines: Sequence[str]) -> Check:
    quoted = quote_lines(lines)
    message = f"{reason}, so a person must look."
    return Check(Verdict.REVIEW, Finding("unclear-table", message, quoted))
