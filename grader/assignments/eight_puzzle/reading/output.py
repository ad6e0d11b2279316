"""From a program's bytes to its reports and its table."""

import re
from dataclasses import dataclass

from grader.assignments.eight_puzzle.boards import HEURISTICS
from grader.assignments.eight_puzzle.reading.facts import Field
from grader.assignments.eight_puzzle.reading.report import Report, settle
from grader.assignments.eight_puzzle.reading.scanner import scan
from grader.assignments.eight_puzzle.reading.sections import by_heuristic
from grader.assignments.eight_puzzle.reading.table import Table, find_table
from grader.assignments.eight_puzzle.reading.thinning import thinned_lines

_ESCAPE = re.compile(r"\x1b\[[0-9;]{0,20}[A-Za-z]")
# Indented JSON gives each tile a line of its own.
_BEFORE_A_LIST_ITEM = re.compile(r'\n(?<=[,\[]\n) ++(?="?\w{1,2}"?,?\n)')


@dataclass(frozen=True)
class Output:
    reports: dict[str | None, Report]
    table: Table | None
    unread_numbers: frozenset[int]

    def report_on(self, heuristic: str, *, alone: bool) -> Report | None:
        """When one heuristic was asked for, a lone report is about it, whatever it is headed."""
        if alone and len(self.reports) == 1:
            return next(iter(self.reports.values()))
        return self.reports.get(heuristic)


def read_output(stdout: bytes) -> Output:
    text = _ESCAPE.sub("", stdout.decode(errors="replace"))
    text = text.replace("]), array([", "]),\narray([")
    lines = thinned_lines(_BEFORE_A_LIST_ITEM.sub(" ", text))
    table = find_table(lines)
    if table:
        del lines[table.lines.start : table.lines.stop]
    order = list(table.rows) if table and table.rows and len(table.rows) == 4 else HEURISTICS
    facts = scan(lines)
    reports = {name: settle(own) for name, own in by_heuristic(facts, order).items()}
    unread = (f.value for f in facts if f.field is Field.UNREAD and f.value is not None)
    return Output(reports, table, frozenset(unread))
