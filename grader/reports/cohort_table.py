"""A whole cohort's marks and mistakes, in the terminal."""

import itertools
from collections.abc import Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from grader.marking.results import Results, Status, SubmissionResult
from grader.reports.causes import shared_causes
from grader.reports.console import plain
from grader.reports.numbers import out_of, rounded
from grader.text import counted, listed

_STATUS_STYLES = {Status.INVALID: "red", Status.REVIEW: "yellow", Status.ERROR: "bold red"}
_FAILURES = {"build-error", "crash", "timeout", "memory", "output-limit"}


def print_cohort(console: Console, results: Results) -> None:
    for assignment, members in itertools.groupby(results.submissions, lambda s: s.assignment):
        group = list(members)
        console.print()
        console.print(_table(assignment or "no assignment", group), soft_wrap=False)
        _print_causes(console, group)
    unmarked = [result for result in results.submissions if result.status is not Status.MARKED]
    if unmarked:
        console.print(Text("\nFor the marker", "bold"))
    for result in unmarked:
        status = plain(result.status, _STATUS_STYLES[result.status])
        console.print("", plain(result.id), status, plain(_reason(result)), sep="  ")


def _print_causes(console: Console, group: Sequence[SubmissionResult]) -> None:
    if causes := shared_causes(group):
        console.print(Text("\nBy cause", "bold"))
    for cause in causes:
        students = list(cause.cases_by_student)
        console.print(plain(f"  {len(students):4}  {cause.code:26}  {listed(students)}"))


def _table(assignment: str, group: Sequence[SubmissionResult]) -> Table:
    totals = [result.by_strategy() for result in group]
    offered = {name: points for total in totals for name, (_, points) in total.items()}
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    table.add_column(plain(assignment), overflow="fold")
    table.add_column("language")
    for strategy, points in offered.items():
        table.add_column(f"{strategy}\n/{rounded(points)}", justify="right", no_wrap=True)
    table.add_column("mark", justify="right", no_wrap=True)
    table.add_column("notes", overflow="fold")
    for result, total in zip(group, totals, strict=True):
        earned = [total.get(strategy, (None, None))[0] for strategy in offered]
        notes = [] if result.status is Status.MARKED else [result.status.value]
        notes += sorted({case.verdict.value for case in result.cases} & _FAILURES)
        notes += [deduction.code for deduction in result.deductions]
        table.add_row(
            plain(result.id),
            result.language or "",
            *("-" if points is None else str(rounded(points)) for points in earned),
            plain(out_of(result.score, result.max_score), "bold"),
            plain(", ".join(notes), _STATUS_STYLES.get(result.status, "")),
        )
    return table


def _reason(result: SubmissionResult) -> str:
    waiting = [case for case in result.cases if case.verdict.value == result.status.value]
    if not waiting:
        return " ".join(finding.message for finding in result.findings)
    return f"{counted(len(waiting), 'case')}: {waiting[0].findings[0].message}"
