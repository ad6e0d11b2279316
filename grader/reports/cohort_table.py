"""A whole cohort's marks and mistakes, in the terminal."""

import itertools
from collections.abc import Sequence
from fractions import Fraction

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from grader.marking.results import Results, Status, SubmissionResult
from grader.reports.attention import concerns
from grader.reports.causes import shared_causes
from grader.reports.console import plain
from grader.reports.numbers import out_of, rounded
from grader.text import listed

_STATUS_STYLES = {Status.INVALID: "red", Status.REVIEW: "yellow", Status.ERROR: "bold red"}


def print_cohort(console: Console, results: Results) -> None:
    for assignment, members in itertools.groupby(results.submissions, lambda s: s.assignment):
        group = list(members)
        console.print()
        console.print(_table(assignment or "no assignment", group), soft_wrap=False)
        _print_causes(console, group)
    unmarked = [result for result in results.submissions if concerns(result)]
    if unmarked or results.notices:
        console.print(Text("\nFor the marker", "bold"))
    for notice in results.notices:
        console.print(plain(f"  {notice}"))
    for result in unmarked:
        status = plain(result.status, _STATUS_STYLES.get(result.status, ""))
        found = concerns(result)
        reasons = plain(" ".join(concern.message for concern in found))
        console.print("", plain(result.title), status, reasons, sep="  ")
    statuses = {result.status for result in results.submissions}
    if Status.ERROR in statuses:
        console.print(
            "  Mend what failed, and give the same command again. Finished runs are kept."
        )
    if Status.REVIEW in statuses:
        console.print("  `grader show ID` has the evidence. Record decisions in overrides.yaml.")


def print_changes(
    console: Console, results: Results, earlier: dict[tuple[str | None, str], Fraction | None]
) -> None:
    """Says nothing on a first run."""
    now = {(result.assignment, result.id): result for result in results.submissions}
    lines = []
    for owner, result in now.items() if earlier else ():
        before, after = (_shown(score) for score in (earlier.get(owner), result.score))
        if owner not in earlier:
            lines.append(f"{result.title}  {result.assignment}  new, with {after}")
        elif before != after:
            lines.append(f"{result.title}  {result.assignment}  {before} -> {after}")
    marked = {assignment for assignment, _ in now}
    lines += [f"{id}  {a}  is gone" for a, id in earlier if a in marked and (a, id) not in now]
    if earlier:
        console.print(Text(f"\n{'Marks that changed' if lines else 'No mark changed.'}", "bold"))
    for line in lines:
        console.print(plain(f"  {line}"))


def _shown(score: Fraction | None) -> str:
    return "no mark" if score is None else str(rounded(score))


def _print_causes(console: Console, group: Sequence[SubmissionResult]) -> None:
    if causes := shared_causes(group):
        console.print(Text("\nBy cause", "bold"))
    for cause in causes:
        students = list(cause.cases_by_student)
        console.print(plain(f"  {len(students):4}  {cause.code:26}  {listed(students)}"))


def _table(assignment: str, group: Sequence[SubmissionResult]) -> Table:
    totals = [result.by_strategy for result in group]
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
        table.add_row(
            plain(result.title),
            result.language or "",
            *("-" if points is None else str(rounded(points)) for points in earned),
            plain(out_of(result.score, result.max_score), "bold"),
            plain(", ".join(result.notes), _STATUS_STYLES.get(result.status, "")),
        )
    return table
