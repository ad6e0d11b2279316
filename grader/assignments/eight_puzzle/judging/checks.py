"""Gives a verdict on each part of a report, and on the table that follows four reports.

A part is right, wrong or missing. `Examination` checks one report, and `check_table` checks the
table. Counts are checked in `counting.py`.
"""

import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from grader.api import Finding, Verdict, counted, excerpt, listed
from grader.assignments.eight_puzzle.judging.boards import (
    HEURISTICS,
    Board,
    moves_along,
    opposite,
    rows,
    side_by_side,
)
from grader.assignments.eight_puzzle.judging.counting import Counting, Search
from grader.assignments.eight_puzzle.judging.parts import (
    NAMES,
    PASSED,
    Check,
    Field,
    Report,
    code_of,
    wrong,
)
from grader.assignments.eight_puzzle.judging.puzzle import Puzzle
from grader.assignments.eight_puzzle.judging.reading.items import Text, texts_in
from grader.assignments.eight_puzzle.judging.reading.output import Output
from grader.assignments.eight_puzzle.judging.reading.paths import Replay, find_path, replay
from grader.assignments.eight_puzzle.judging.reading.sections import Slot, labels_of
from grader.assignments.eight_puzzle.judging.reading.table import TableRow
from grader.assignments.eight_puzzle.judging.reading.vocabulary import (
    Vocabulary,
    plain_text,
    words_of,
)

# The parts that are checked when the puzzle has no solution, and when it has one.
_FAILURE_PARTS = (Field.OUTCOME, Field.START, Field.GOAL, Field.COUNT, Field.COST)
_SUCCESS_PARTS = (
    Field.OUTCOME,
    Field.START,
    Field.GOAL,
    Field.COUNT,
    Field.PATH,
    Field.COST,
    Field.PATH_STATES,
)

TABLE = "table"
MISSING_TABLE, UNREAD_TABLE = "missing-table", "unread-table"
H4_OVERESTIMATES, H4_SHOWS_NOTHING = "h4-overestimates", "h4-evidence"

_NEEDS_A_PATH = "With h4, we can check the {} only if the report has a legal path to the goal."

# A row of the table has the count, the states on the path, the cost and the time.
_NUMBERS_IN_A_ROW = 4
# These start at 2, because after a failure a program may count the start alone as its path.
_PATH_LENGTHS = range(2, 100)
# If the table cuts a path short, as in "URD...", only this many of its moves are checked.
_MOVES_BEFORE_DOTS = 3


@dataclass(frozen=True)
class Claims:
    """One report and its puzzle, with what we learn by replaying the report's path."""

    puzzle: Puzzle
    heuristic: str
    report: Report

    @cached_property
    def path(self) -> Replay | None:
        """Replay the printed path. Return None if the report has no path."""
        route = self.report.route
        if route is None or (not any(route) and self.puzzle.cost != 0):
            return None
        return replay(route, self.puzzle.start, self.puzzle.goal)

    @cached_property
    def proven_moves(self) -> int | None:
        """Return the number of moves in the printed path, if it is legal and reaches the goal."""
        if self.path and self.path.reaches(self.puzzle.goal):
            return self.path.moves
        return None

    @property
    def moves(self) -> int | None:
        """Return what the cost should be: the length of a valid path, or else the optimum."""
        return self.puzzle.cost if self.proven_moves is None else self.proven_moves

    @property
    def search(self) -> Search:
        """Return the facts that `counting.py` needs about this search."""
        return Search(
            self.heuristic,
            self.puzzle,
            self.report.count,
            self.proven_moves,
            self.report.cost,
            has_path=self.path is not None,
        )


@dataclass(frozen=True)
class Examination(Claims):
    """One report, with the verdict on each of its parts."""

    counting: Counting
    path_is_success: bool | None = None
    """Whether a path to the goal counts as a message of success. None until the marker decides."""
    accepts: tuple[str, ...] | None = None
    """The parts that the marker has checked by eye. It is None for the contract's own layout."""

    @cached_property
    def proven_moves(self) -> int | None:
        """Return the moves in a legal path, or the cost of a path that only the marker can read."""
        cost, optimum = self.report.cost, self.puzzle.cost
        if self.path or Field.PATH not in (self.accepts or ()) or cost is None or optimum is None:
            return super().proven_moves
        return cost if cost == optimum or (self.heuristic == "h4" and cost > optimum) else None

    @cached_property
    def checks(self) -> dict[Field, Check]:
        """Return the verdict on each part that a report on this puzzle should have."""
        fields = _FAILURE_PARTS if self.puzzle.cost is None else _SUCCESS_PARTS
        checks = {}
        for field in fields:
            check = _check_part(self, field, self.counting)
            if check is None:
                missing = wrong(f"missing-{code_of(field)}", f"The report has no {NAMES[field]}.")
                check = PASSED if self._is_excused(field) else missing
            elif check.verdict is Verdict.REVIEW and self.accepts is not None:
                # The marker sees this doubt as a loss when they confirm the reading.
                check = PASSED if field in self.accepts else check.as_wrong()
            checks[field] = check
        return checks

    def _is_excused(self, field: Field) -> bool:
        """Return True if a part that we did not find earns its marks anyway."""
        is_accepted, is_solved = field in (self.accepts or ()), self.proven_moves is not None
        if field is Field.OUTCOME:
            has_the_cost = self.puzzle.cost is not None and self.report.cost == self.puzzle.cost
            return (is_accepted and has_the_cost) or (
                is_solved and (is_accepted or bool(self.path_is_success))
            )
        if field is Field.PATH:
            return is_accepted and is_solved
        return is_accepted and field in (Field.START, Field.GOAL)


def _check_part(claims: Claims, field: Field, counting: Counting) -> Check | None:
    """Return the verdict on one part, or None if the report does not give that part."""
    if field is Field.OUTCOME:
        return _check_outcome(claims)
    if field is Field.START:
        return _check_board(field, claims.report.start, claims.puzzle.start)
    if field is Field.GOAL:
        return _check_board(field, claims.report.goal, claims.puzzle.goal)
    if field is Field.COUNT:
        return None if claims.report.count is None else counting.check(claims.search)
    if field is Field.PATH:
        return _check_path(claims)
    if field is Field.PATH_STATES:
        return _check_path_states(claims)
    if claims.puzzle.cost is None:
        return _check_no_cost(claims)
    return _check_cost(claims)


def _check_outcome(claims: Claims) -> Check | None:
    if (succeeded := claims.report.outcome) is None:
        return None
    if succeeded == (claims.puzzle.cost is not None):
        return PASSED
    if claims.puzzle.cost is None:
        return wrong("wrong-outcome", "It reports success, but the goal can't be reached.")
    moves = counted(claims.puzzle.cost, "move")
    return wrong("wrong-outcome", f"It reports failure, but the goal is {moves} away.")


def _check_board(field: Field, board: Board | None, expected: Board) -> Check | None:
    """Check that the start or the goal that the report shows is the one in the input."""
    if board is None:
        return None
    if board == expected:
        return PASSED
    return wrong(
        f"wrong-{code_of(field)}",
        f"The {NAMES[field]} is not the one in the input file: {_describe_cells(expected, board)}.",
        *side_by_side({"expected": expected, "printed": board}),
    )


def _check_path(claims: Claims) -> Check | None:
    """Check that the path is legal, ends at the goal and, except with h4, is a shortest one."""
    if not (path := claims.path):
        return None
    last, step = path.legal[-1], path.moves + 1
    if path.is_broken and path.bad_board:
        return wrong(
            "illegal-path",
            f"Move {step} of the path is not legal. A move slides one tile into the blank.",
            *side_by_side({"before": last, "after": path.bad_board}),
        )
    if path.is_broken:
        message = f"Move {step} of the path takes the blank off the board."
        return wrong("illegal-path", message, *side_by_side({"before": last}))
    if last != claims.puzzle.goal:
        ends = side_by_side({"the goal": claims.puzzle.goal, "its end": last})
        return wrong("path-misses-goal", "The path does not end at the goal.", *ends)
    if claims.heuristic == "h4":
        return Check(Verdict.PASS, _h4_evidence(claims, path.moves))
    if path.moves != claims.puzzle.cost:
        moves = counted(path.moves, "move")
        message = f"The path has {moves}, but the shortest has {claims.puzzle.cost}."
        return wrong("path-not-shortest", message)
    return PASSED


def _h4_evidence(claims: Claims, moves: int) -> Finding:
    """Return a note that helps the marker to decide whether h4 overestimates."""
    count = claims.report.count
    effort = "" if count is None else f" after exploring {counted(count, 'state')}"
    found = f"It found a path of {counted(moves, 'move')}{effort}"
    found += f", and the shortest has {claims.puzzle.cost}."
    if moves != claims.puzzle.cost:
        return Finding(H4_OVERESTIMATES, f"{found} That is good evidence that h4 overestimates.")
    return Finding(H4_SHOWS_NOTHING, f"{found} That does not show whether h4 overestimates.")


def _check_cost(claims: Claims) -> Check | None:
    """Check that the cost is the path's length and, except with h4, the optimum."""
    if (cost := claims.report.cost) is None:
        return None
    if claims.proven_moves is not None and claims.proven_moves != cost:
        moves = counted(claims.proven_moves, "move")
        return wrong("wrong-cost", f"The cost is {cost:,}, but the path has {moves}.")
    if claims.heuristic == "h4" and claims.proven_moves is None:
        return wrong("wrong-cost", _NEEDS_A_PATH.format("cost"))
    if claims.heuristic != "h4" and cost != claims.puzzle.cost:
        return wrong(
            "wrong-cost", f"The cost is {cost:,}, but the optimum is {claims.puzzle.cost}."
        )
    return PASSED


def _check_no_cost(claims: Claims) -> Check:
    """Check that the report on an unsolvable puzzle gives no path and no cost."""
    cost, route = claims.report.cost, claims.report.route
    if route and len(route.boards) > 1 and route.boards[-1] == claims.puzzle.goal:
        return wrong("path-on-failure", "It prints a path to a goal that can't be reached.")
    if cost is None or _stands_for_no_cost(cost):
        return PASSED
    message = f"It gives a cost of {cost:,}, but a search that fails has no path and no cost."
    return wrong("cost-on-failure", message)


def _stands_for_no_cost(number: int) -> bool:
    """Return True for a number that means "no cost": -1, or an infinity such as 9999."""
    return number < 0 or number > 10**6 or number in (999, 9999, 99999, 999999, 10**6)


def _check_path_states(claims: Claims) -> Check | None:
    """Check that the number of states on the path is one more than the number of moves."""
    if (states := claims.report.path_states) is None:
        return None
    if claims.proven_moves is None and claims.heuristic == "h4":
        return wrong("wrong-path-states", _NEEDS_A_PATH.format(NAMES[Field.PATH_STATES]))
    moves = claims.moves or 0
    if states == moves + 1:
        return PASSED
    message = (
        f"A path of {counted(moves, 'move')} has {counted(moves + 1, 'state')}, not {states:,}."
    )
    return wrong("wrong-path-states", message)


def _describe_cells(expected: Board, actual: Board) -> str:
    """Say how two boards differ, as in "row 1 has T2 in place of T1"."""
    wanted = " ".join(rows(expected)).split()
    given = " ".join(rows(actual)).split()
    cells = []
    for at, (right, found) in enumerate(zip(wanted, given, strict=True)):
        if found != right:
            cells.append(f"row {at // 3 + 1} has {found} in place of {right}")
    return listed(cells, most=2)


# Checking the table


def check_table(output: Output, exams: Mapping[str, Examination]) -> Check:
    """Check that the table has a whole row for each heuristic, which agrees with its report.

    `exams` has the reports that were found, by heuristic.
    """
    if len(output.table) == len(HEURISTICS) and all(e.report.is_empty for e in exams.values()):
        return wrong(UNREAD_TABLE, "It prints a table without the reports to check it against.")
    table = _rows_by_heuristic(output.table, list(exams))
    if not table:
        if _repeats_a_count(output, exams):
            return wrong(
                UNREAD_TABLE, "It prints the counts again, but not in a table that we can read."
            )
        return wrong(MISSING_TABLE, "There is no table after the four reports.")

    missing = [f"a row for {name}" for name in HEURISTICS if name not in table]
    missing += [f"a report on {name} above it" for name in HEURISTICS if name not in exams]
    if not missing:
        missing = _missing_columns(list(table.values()), output)
    if missing:
        return wrong("incomplete-table", f"The table lacks {', and '.join(missing)}.")
    return _compare_rows(table, exams, output.vocabulary)


def _rows_by_heuristic(table: Sequence[TableRow], in_order: Sequence[str]) -> dict[str, TableRow]:
    """Match the rows to the heuristics. `in_order` has the reports' heuristics, as printed.

    A row that names no heuristic, or one that an earlier row has named, goes to the first report
    that still has no row.
    """
    named: dict[str, TableRow] = {}
    unnamed = []
    for row in table:
        if row.name and row.name not in named:
            named[row.name] = row
        else:
            unnamed.append(row)
    without_a_row = [name for name in in_order if name not in named]
    return named | dict(zip(without_a_row, unnamed, strict=False))


def _repeats_a_count(output: Output, exams: Mapping[str, Examination]) -> bool:
    """Return True if the first report's count is given again, perhaps in some kind of table."""
    counts = [exam.report.count for exam in exams.values()]
    if len(counts) < len(HEURISTICS) or None in counts or len(set(counts)) < 3:
        return False
    texts = texts_in(output.items)
    return len({own.quote for own in texts for n in own.numbers if n.value == counts[0]}) > 1


def _missing_columns(table: Sequence[TableRow], output: Output) -> list[str]:
    """Describe the columns that the table lacks. We can tell only if there are moves to show."""
    if not output.puzzle.cost:
        return []
    missing = []
    if max(len(row.numbers) for row in table) < _NUMBERS_IN_A_ROW:
        missing.append("a column for the count, the states on the path, the cost or the time")
    if not any(row.path_cells for row in table):
        missing.append("a column for the path")
    return missing


def _compare_rows(
    table: Mapping[str, TableRow], exams: Mapping[str, Examination], vocabulary: Vocabulary
) -> Check:
    """Check that each row has the numbers and the path of its heuristic's report."""
    differences, unread = [], []
    for name in HEURISTICS:
        row, exam = table[name], exams[name]
        faults = _wrong_numbers(row, exam) or _misplaced_numbers(row, exam, vocabulary)
        if exam.path and exam.proven_moves and not _has_the_path(row, exam, vocabulary):
            if _has_a_readable_path(row):
                faults.append("the report's path is not in the row")
            else:
                unread.append(excerpt(row.quote, 90))
        for fault in faults:
            differences.append(f"{name}: {fault}: {excerpt(row.quote, 60)}")
    if differences:
        return wrong("table-disagrees", "The table disagrees with the reports.", *differences[:6])
    if unread:
        return wrong(UNREAD_TABLE, "We can't read the table's paths.", *unread)
    return PASSED


def _wrong_numbers(row: TableRow, exam: Examination) -> list[str]:
    """Describe how the row's numbers disagree with the report's. They may come in any order."""
    report = exam.report
    reported = {}
    if exam.puzzle.cost is not None:
        reported = {Field.PATH_STATES: report.path_states, Field.COST: report.cost}
    reported[Field.COUNT] = report.count

    unmatched, faults = list(row.numbers), []
    for field, value in reported.items():
        if value is None:
            # The report has already lost marks for lacking this number.
            continue
        if value in unmatched:
            unmatched.remove(value)
        else:
            faults.append(f"the report's {NAMES[field]}, {value:,}, is not in the row")

    if exam.puzzle.cost is None:
        lengths = [n for n in unmatched if n is not None and n in _PATH_LENGTHS]
        # If every number that is left looks like a length, one of them must be the time.
        allowed = 1 if len(lengths) == len(unmatched) else 0
        if len(lengths) > allowed:
            faults.append("the row gives the length of a path, but there is no path")
    return faults


def _misplaced_numbers(row: TableRow, exam: Examination, vocabulary: Vocabulary) -> list[str]:
    """Describe any two numbers of the row that are plainly under each other's titles."""
    if exam.moves is None:
        return []
    report, faults = exam.report, []
    reported = {
        Field.COST: report.cost,
        Field.PATH_STATES: report.path_states,
        Field.COUNT: report.count,
    }
    # Where the report is wrong and the table is right, only the report loses marks.
    true = {Field.COST: exam.moves, Field.PATH_STATES: exam.moves + 1}
    under: dict[Field, dict[int | None, str]] = {}
    for title, number in row.titled:
        slot = Slot(" ".join(words_of(plain_text(title))), "", follows_colon=True, from_the_end=0)
        if len(labels := labels_of(slot, vocabulary)) == 1:
            under.setdefault(labels.pop(), {})[number] = title
    # One number can equal another by chance, so two must each be under the other's title.
    for field, other in itertools.permutations(under, 2):
        value, others = reported[field], reported[other]
        is_missing = under[field].keys().isdisjoint({value, true.get(field, value)})
        is_swapped = others in under[field] and value in under[other]
        if None not in (value, others) and is_missing and is_swapped:
            faults.append(f'the {NAMES[other]} is under "{excerpt(under[field][others], 30)}"')
    return faults


def _has_the_path(row: TableRow, claims: Claims, vocabulary: Vocabulary) -> bool:
    """Return True if the row gives the report's path in any form. That path must be legal."""
    assert claims.path
    boards = claims.path.legal
    moves = moves_along(boards)
    text = plain_text(" ".join(row.path_cells))
    words = re.findall(r"\w+", text)
    if ".." in text or vocabulary.says("elsewhere", " ".join(words)):
        # The row cuts the path short, or says something like "see above".
        shown = "".join(item.moves for item in row.path if isinstance(item, Text)).upper()
        forms = (moves, opposite(moves), moves[::-1], opposite(moves[::-1]))
        return any(form.startswith(shown[:_MOVES_BEFORE_DOTS]) for form in forms)

    path = find_path(row.path, claims.puzzle.start, claims.puzzle.goal)
    if path and path.moves:
        return path.moves == claims.proven_moves
    if len(moves) == 1 and any(isinstance(item, str) for item in row.path):
        # A path of one move may be shown as a single board.
        return True

    # The program may have its own word or letter for each direction, or for each tile moved.
    tiles = [before[after.index("0")] for before, after in itertools.pairwise(boards)]
    for symbols in (words, re.findall(r"\w", text)):
        if _spells(symbols, moves) or _spells(symbols, tiles):
            return True
    return False


def _spells(symbols: Sequence[str], steps: Sequence[str]) -> bool:
    """Return True if the symbols are the steps in another notation, with one symbol for each."""
    if len(symbols) != len(steps):
        return False
    return len(set(zip(symbols, steps, strict=True))) == len(set(symbols)) == len(set(steps))


def _has_a_readable_path(row: TableRow) -> bool:
    """Return True if the row's path is empty, or is in a notation that we are able to check."""
    text = " ".join(row.path_cells)
    return not re.search(r"[^\WUDLR]", text) or any(isinstance(item, str) for item in row.path)
