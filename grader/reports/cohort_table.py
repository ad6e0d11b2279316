"""Prints a whole class's marks and mistakes in the terminal."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from grader.model.questions import WHOLE_ASSIGNMENT, Kind, Question
from grader.model.results import Owner, Results, Status, SubmissionResult
from grader.reports.attention import concerns, item_reminders, submissions_to_check
from grader.reports.causes import shared_causes
from grader.reports.console import plain
from grader.util.numbers import out_of, rounded
from grader.util.text import listed, printable

_MAX_COLUMN_WIDTH = 50
_STATUS_STYLES = {Status.INVALID: "red", Status.REVIEW: "yellow", Status.ERROR: "bold red"}


def print_cohort(console: Console, results: Results) -> None:
    for assignment, members in itertools.groupby(results.submissions, lambda s: s.assignment):
        group = list(members)
        console.print()
        _print_table(console, assignment or "no assignment", group)
        _print_causes(console, group)
    _print_for_the_marker(console, results)


def _print_for_the_marker(console: Console, results: Results) -> None:
    to_check = submissions_to_check(results.submissions)
    reminders = item_reminders(results.submissions)
    if to_check or reminders or results.notices:
        console.print(Text("\nFor the marker", "bold"))
    asked = {question.evidence[0].message for question in results.questions}
    for notice in results.notices:
        if notice not in asked:
            console.print(plain(f"  {notice}"))
    for result in to_check:
        if {question.kind for question in result.questions} - {Kind.ITEM} == {Kind.ASSIGNMENT}:
            # The assignment's question, below, names everybody who is waiting only for that.
            continue
        status = plain(result.status, _STATUS_STYLES.get(result.status, ""))
        found = concerns(result)
        reasons = plain(" ".join(concern.message for concern in found))
        console.print("", plain(result.title), status, reasons, sep="  ")
    for reminder in reminders:
        console.print(plain(f"  {reminder}"))
    for question in results.questions:
        _print_how_to_answer(console, question)
    statuses = {result.status for result in results.submissions}
    if Status.ERROR in statuses:
        console.print("  Fix what failed, and run the same command again. Finished runs are kept.")
    if Status.REVIEW in statuses:
        console.print("  Run `grader review` to decide. `grader show ID` prints the evidence.")


def _print_how_to_answer(console: Console, question: Question) -> None:
    """Print a question for a whole assignment, with the decision to write for each answer."""
    console.print(plain(f"  {question.evidence[0].message}"))
    how = "Answer in `grader review`, or add one of these under the assignment in overrides.yaml:"
    console.print(plain(f"    {how}"))
    about = f"about: {question.subject}, " if question.subject else ""
    for option in question.options:
        answer = f"{about}question: {question.code}, verdict: {option.name}, reason: {option.label}"
        console.print(plain(f"      {WHOLE_ASSIGNMENT}: {{answers: [{{{answer}}}]}}"))


def print_changes(
    console: Console, results: Results, earlier: Mapping[Owner, SubmissionResult]
) -> None:
    """Print the marks whose percentage has changed since `earlier`, or nothing on a first run."""
    rerun = set(results.assignments) & {assignment for assignment, _ in earlier}
    if not rerun:
        return
    before = dict(earlier)
    lines = []
    for result in results.submissions:
        who, old = f"{result.title}  {result.assignment}", before.pop(result.owner, None)
        if old is None and result.assignment in rerun:
            lines.append(f"{who}  new, with {_score_text(result)}")
        elif old and _percent(old) != _percent(result):
            lines.append(f"{who}  {_change(old, result)}")
    lines += [f"{id}  {assignment}  is gone" for assignment, id in before if assignment in rerun]
    console.print(Text(f"\n{'Marks that changed' if lines else 'No mark changed.'}", "bold"))
    for line in lines:
        console.print(plain(f"  {line}"))


def _change(old: SubmissionResult, new: SubmissionResult) -> str:
    if rounded(old.max_score) == rounded(new.max_score):
        points = f"{_score_text(old)} -> {_score_text(new)}"
    else:
        points = f"{out_of(old.score, old.max_score)} -> {out_of(new.score, new.max_score)}"
    return f"{points}  ({_percent(old)} -> {_percent(new)})"


def _percent(result: SubmissionResult) -> str:
    """Format the percentage. Points are rounded first, as an earlier release stored them."""
    if result.score is None:
        return "-"
    score, max_score = (
        Fraction(str(rounded(n, places=6))) for n in (result.score, result.max_score)
    )
    return f"{rounded(100 * score / (max_score or 1))}%"


def _score_text(result: SubmissionResult) -> str:
    return "no mark" if result.score is None else str(rounded(result.score))


def _print_causes(console: Console, group: Sequence[SubmissionResult]) -> None:
    if causes := shared_causes(group):
        console.print(Text("\nBy cause", "bold"))
    for cause in causes:
        students = list(cause.cases_by_student)
        console.print(plain(f"  {len(students):4}  {cause.code:26}  {listed(students)}"))


def _print_table(console: Console, assignment: str, group: Sequence[SubmissionResult]) -> None:
    """Print a row for each submission. Rich's own tables take seconds for a large class."""
    offered = {}
    for result in group:
        for name, (_, points) in result.by_group.items():
            offered[name] = points
    headings = [[assignment, "language", *offered, "mark", "notes"]]
    if offered:
        out_of_each = [f"/{rounded(points)}" for points in offered.values()]
        headings = [
            ["", "", *offered, "", ""],
            [assignment, "language", *out_of_each, "mark", "notes"],
        ]
    rows = [_row(result, offered) for result in group]
    widths = []
    for column in zip(*headings, *rows, strict=True):
        # One very long name must not push every row's mark off the screen.
        widths.append(min(max(map(cell_len, column)), _MAX_COLUMN_WIDTH))

    for heading in headings:
        console.print(Text(_aligned(heading, widths), "bold"))
    console.print("─" * min(sum(widths) + 2 * (len(widths) - 1), console.width))
    by_style = itertools.groupby(
        zip(group, rows, strict=True), lambda pair: _STATUS_STYLES.get(pair[0].status, "")
    )
    for style, alike in by_style:
        console.out(
            "\n".join(_aligned(row, widths) for _, row in alike), style=style, highlight=False
        )


def _row(result: SubmissionResult, groups: Iterable[str]) -> list[str]:
    earned = []
    for name in groups:
        points, _ = result.by_group.get(name, (None, None))
        earned.append("-" if points is None else str(rounded(points)))
    mark = out_of(result.score, result.max_score)
    return [printable(result.title), result.language or "", *earned, mark, ", ".join(result.notes)]


def _aligned(cells: Sequence[str], widths: Sequence[int]) -> str:
    """Join a row's cells. The name and the language go to the left, and numbers to the right."""
    *cells, notes = map(printable, cells)
    padded = []
    for index, (cell, width) in enumerate(zip(cells, widths, strict=False)):
        padding = " " * (width - cell_len(cell))
        padded.append(cell + padding if index < 2 else padding + cell)
    return "  ".join([*padded, notes]).rstrip()
