"""Prints one submission's mark and its causes, or one run in full, in the terminal."""

import shlex
from collections.abc import Callable

from rich.console import Console

from grader.model.cases import UNEXPLAINED, Case
from grader.model.findings import Finding, Role, Verdict
from grader.model.results import CaseResult, Status, SubmissionResult, points_text
from grader.model.runs import Command, Run
from grader.reports.causes import Cause, causes_of, notes_on_passed_cases
from grader.reports.console import plain
from grader.reports.summary import cases_passed, deduction_text
from grader.sandbox.supervisor.capture import KEPT_BYTES
from grader.util.numbers import out_of, rounded
from grader.util.text import listed, printable

Hint = Callable[[str], str]
"""A function that takes a case's id, and returns the command that runs that case again."""

_SYMBOLS = {
    Verdict.FORMAT: ("~", "yellow"),
    Verdict.REVIEW: ("?", "yellow"),
    Verdict.ERROR: ("!", "bold red"),
}
_MAX_FINDINGS = 6


def print_submission(console: Console, result: SubmissionResult, hint: Hint | None = None) -> None:
    heading = [result.title, result.assignment or "", out_of(result.score, result.max_score)]
    status = "" if result.status is Status.MARKED else f"  {result.status}"
    console.print(plain("  ".join(filter(None, heading)) + status, "bold"))
    for finding in result.findings:
        console.print(plain(f"  • {finding.message} ({finding.code})"))
        for line in finding.detail:
            console.print(plain(f"      {line}"))
    for item in result.items:
        first, *rest = item.reason.split("\n")
        console.print(plain(f"  • {item.name}  {points_text(item)}  {first}"))
        _print_lines(console, rest)
    for comment in result.comments:
        where = f" on line {comment.line} of {comment.file}" if comment.line else ""
        console.print(plain(f"  • The marker's comment{where}:"))
        _print_lines(console, [*(f"| {line}" for line in comment.code), *comment.text.split("\n")])
    for deduction in result.deductions:
        points = rounded(deduction.points)
        console.print(plain(f"  - {points} points: {deduction_text(deduction)}"))
    for cause in causes_of(result):
        _print_cause(console, cause, hint)
    for case, finding in notes_on_passed_cases(result):
        console.print(plain(f"  ✓ {case.id}  {finding.message}", "dim"))
    if result.cases:
        console.print(plain(f"  {cases_passed(result.cases)}."))
    for hidden in result.hidden_totals:
        name = " of ".join(filter(None, ["Hidden cases", hidden.group]))
        console.print(plain(f"  {name}: {points_text(hidden)}  {hidden.note}".rstrip()))


def print_finding(console: Console, finding: Finding) -> None:
    """Print a finding's message, then its evidence, then its advice."""
    evidence = [f"  {line}" for line in finding.detail]
    for line in (finding.fact, *evidence, finding.advice):
        if line:
            console.print(plain(f"      {line}"))


def print_inputs(console: Console, case: Case) -> None:
    for name, text in case.input_texts.items():
        console.print()
        console.print(plain(f"{name}:", "bold"))
        for line in text.splitlines():
            console.print(plain(f"  {line.expandtabs()}"))


def print_run(console: Console, case: Case, command: Command, run: Run | None) -> None:
    """Print a case's command and expected output, and all that the program printed."""
    # A call's command runs a script of ours, which a student does not have.
    if not case.call:
        console.print(plain(f"$ {shlex.join(command.argv)}"))
    _print_text(console, "expected", case.key.expected_output())
    if run:
        _print_text(console, case.output_name, run.stdout.decode(errors="backslashreplace"))
        _print_text(console, stderr_title(run), run.stderr.decode(errors="backslashreplace"))


def stderr_title(run: Run) -> str:
    """Return the heading for a run's stderr, which says so if the middle was dropped."""
    is_cut = len(run.stderr) == 2 * KEPT_BYTES
    return f"stderr (the first and last {KEPT_BYTES // 1024} KB)" if is_cut else "stderr"


def _print_lines(console: Console, lines: list[str]) -> None:
    for line in lines:
        console.print(plain(f"      {line.expandtabs()}"))


def _print_cause(console: Console, cause: Cause, hint: Hint | None) -> None:
    """Print a cause with its practice cases, and with its first marked case.

    Failures that have no name may be different bugs, so each group then gets an example.
    """
    symbol, style = _SYMBOLS.get(cause.verdict, ("✗", "red"))
    console.print(plain(f"  {symbol} {cause.headline} ({cause.code})", style))
    examples = cause.cases[:1] + cause.practice
    others: list[CaseResult] = []
    for case in cause.cases[1:]:
        has_example = any(case.group == example.group for example in examples)
        (others if has_example or cause.code != UNEXPLAINED else examples).append(case)
    printed = []
    for example in examples:
        console.print(plain(f"    {_case_label(example)}", "bold"))
        for finding in example.findings[:_MAX_FINDINGS]:
            if finding.role is Role.CAUSE and finding in printed:
                console.print(plain("      It fails in the same way."))
            else:
                print_finding(console, finding)
                printed.append(finding)
        if hint and not example.hidden:
            console.print(plain(f"      Try it: {hint(example.id)}", "dim"))
    if others:
        console.print(plain(f"    Also {listed(list(map(_case_label, others)))}", "dim"))


def _case_label(case: CaseResult) -> str:
    return f"{case.id} (hidden)" if case.hidden else case.id


def _print_text(console: Console, title: str, text: str) -> None:
    console.print(plain(f"{title}:" if text else f"{title}: nothing", "bold"))
    if text:
        lines = text.removesuffix("\n").split("\n")
        # Rich would take minutes over a long trace.
        console.file.writelines(f"  {printable(line.expandtabs())}\n" for line in lines)
        console.file.flush()
