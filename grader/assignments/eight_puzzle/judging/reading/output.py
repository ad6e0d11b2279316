"""From a program's bytes to its reports and its table."""

import re
from dataclasses import dataclass, replace

from grader.api import Excerpt, truncate
from grader.assignments.eight_puzzle.judging.boards import HEURISTICS
from grader.assignments.eight_puzzle.judging.reading.facts import Fact, Field
from grader.assignments.eight_puzzle.judging.reading.report import Report, settle
from grader.assignments.eight_puzzle.judging.reading.scanner import scan
from grader.assignments.eight_puzzle.judging.reading.sections import by_heuristic
from grader.assignments.eight_puzzle.judging.reading.table import Table, find_table
from grader.assignments.eight_puzzle.judging.reading.truncate import is_a_path, thinned_lines

_MAX_BYTES = 2 * 1024 * 1024
# No search finds a longer path, and replaying one makes a board for every letter.
_MAX_MOVES = 200_000
_LANDMARKS = tuple(
    re.compile(word.encode())
    for word in (
        *("start", "initial", "goal", "success", "fail", "found", "solv", "solution", "reach"),
        *("explor", "expand", "visit", "total", "optimal", "path", "cost", "heuristic"),
    )
)
_ESCAPE = re.compile(r"\x1b\[[0-9;]{0,20}[A-Za-z]")
# Indented JSON gives each tile a line of its own.
_BEFORE_A_LIST_ITEM = re.compile(r'\n(?<=[,\[]\n) ++(?="?\w{1,2}"?,?\n)')


@dataclass(frozen=True)
class Output:
    reports: dict[str | None, Report]
    table: Table | None
    unread_numbers: frozenset[int]
    has_cut_path: bool

    def report_on(self, heuristic: str, *, alone: bool) -> Report | None:
        """When one heuristic was asked for, a lone report is about it, whatever it is headed."""
        if alone and len(self.reports) == 1:
            return next(iter(self.reports.values()))
        return self.reports.get(heuristic)


def part_to_read(stdout: bytes) -> Excerpt:
    return truncate(stdout, _MAX_BYTES, _LANDMARKS, _is_trace)


def read_output(stdout: bytes) -> Output:
    lines = thinned_lines(_text(stdout))
    table = find_table(lines)
    if table:
        del lines[table.lines.start : table.lines.stop]
    order = list(table.rows) if table and table.rows and len(table.rows) == 4 else HEURISTICS
    scanned = scan(lines)
    facts = list(map(_with_bounded_path, scanned))
    reports = {name: settle(own) for name, own in by_heuristic(facts, order).items()}
    unread = (f.value for f in facts if f.field is Field.UNREAD and f.value is not None)
    return Output(reports, table, frozenset(unread), has_cut_path=facts != scanned)


def _with_bounded_path(fact: Fact) -> Fact:
    if fact.field is Field.PATH and fact.value and len(fact.value.moves) > _MAX_MOVES:
        return replace(fact, value=fact.value._replace(moves=fact.value.moves[:_MAX_MOVES]))
    return fact


def _is_trace(sample: bytes) -> bool:
    return not is_a_path(_text(sample).splitlines())


def _text(stdout: bytes) -> str:
    text = _ESCAPE.sub("", stdout.decode(errors="replace"))
    text = text.replace("]), array([", "]),\narray([")
    return _BEFORE_A_LIST_ITEM.sub(" ", text)
