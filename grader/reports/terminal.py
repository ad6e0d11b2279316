"""Results in the terminal. All text goes through `plain`, so none of it is markup or a control."""

import io
import itertools
import sys
from collections.abc import Callable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from grader.findings import Finding, Verdict
from grader.marking.results import CaseResult, Results, Status, SubmissionResult
from grader.reports.numbers import out_of, rounded
from grader.text import counted, listed, printable

_UNBOUNDED = 10_000
_STATUS_STYLES = {Status.INVALID: "red", Status.REVIEW: "yellow", Status.ERROR: "bold red"}
_FAILURES = {"build-error", "crash", "timeout", "memory", "output-limit"}
_SIGNS = {
    Verdict.FORMAT: ("~", "yellow"),
    Verdict.REVIEW: ("?", "yellow"),
    Verdict.ERROR: ("!", "bold red"),
}


def make_console(*, stderr: bool = False) -> Console:
    stream = sys.stderr if stderr else sys.stdout
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="replace")
    console = Console(stderr=stderr, highlight=False, markup=False, emoji=False, soft_wrap=True)
    if not console.is_terminal:
        console.width = _UNBOUNDED
    return console


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style)


def print_cohort(console: Console, results: Results) -> None:
    for assignment, group in itertools.groupby(results.submissions, lambda s: s.assignment):
        console.print()
        console.print(_table(assignment or "no assignment", list(group)), soft_wrap=False)
    unmarked = [result for result in results.submissions if result.status is not Status.MARKED]
    if unmarked:
        console.print(Text("\nFor the marker", "bold"))
    for result in unmarked:
        status = plain(result.status, _STATUS_STYLES[result.status])
        console.print("", plain(result.id), status, plain(_reason(result)), sep="  ")


def print_submission(
    console: Console, result: SubmissionResult, hint: Callable[[str], str] | None = None
) -> None:
    """`hint` gives the command that runs one case again."""
    heading = [result.id, result.assignment or "", out_of(result.score, result.max_score)]
    status = "" if result.status is Status.MARKED else f"  {result.status}"
    console.print(plain("  ".join(filter(None, heading)) + status, "bold"))
    for finding in result.findings:
        console.print(plain(f"  • {finding.message} ({finding.code})"))
    for deduction in result.deductions:
        points, percent = rounded(deduction.points), rounded(deduction.percent)
        console.print(plain(f"  - {points} points, {percent}% of the mark, for {deduction.code}"))
    for cases in _alike([case for case in result.cases if case.verdict is not Verdict.PASS]):
        _print_cases(console, cases)
        if hint and not cases[0].hidden:
            console.print(plain(f"      Try it: {hint(cases[0].id)}", "dim"))
    _print_notes(console, [case for case in result.cases if case.verdict is Verdict.PASS])
    if result.cases:
        passed = sum(case.verdict is Verdict.PASS for case in result.cases)
        console.print(plain(f"  {passed} of {counted(len(result.cases), 'case')} passed."))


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


def _alike(cases: list[CaseResult]) -> list[list[CaseResult]]:
    """Cases that failed in just the same way are shown once."""
    groups: dict[tuple[object, ...], list[CaseResult]] = {}
    for case in cases:
        same = (f.code if case.verdict is Verdict.FORMAT else f for f in case.findings)
        groups.setdefault((case.verdict, *same), []).append(case)
    return list(groups.values())


def _print_cases(console: Console, cases: list[CaseResult]) -> None:
    sign, style = _SIGNS.get(cases[0].verdict, ("✗", "red"))
    names = listed([case.id + (" (hidden)" if case.hidden else "") for case in cases], most=3)
    console.print(plain(f"  {sign} {names}  {cases[0].verdict}", style))
    for finding in cases[0].findings:
        _print_finding(console, finding)


def _print_notes(console: Console, passed: list[CaseResult]) -> None:
    """The last of each kind, since cases tend to grow harder."""
    notes = {finding.code: (case, finding) for case in passed for finding in case.findings}
    for case, finding in notes.values():
        console.print(plain(f"  ✓ {case.id}  {finding.message}", "dim"))


def _print_finding(console: Console, finding: Finding) -> None:
    console.print(plain(f"      {finding.message}"))
    for line in finding.detail:
        console.print(plain(f"        {line}"))
