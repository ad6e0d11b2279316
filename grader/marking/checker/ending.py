"""How a check ends: its files for other programs, and its last line."""

from pathlib import Path

from rich.console import Console

from grader.intake.submission import RULE_VIOLATIONS
from grader.marking.checker.unfinished import is_unfinished
from grader.model.findings import Verdict
from grader.model.results import Results, Status, SubmissionResult
from grader.reports.console import plain
from grader.util.files import save
from grader.util.text import counted


def write_reports(results: Results, json_file: Path | None, junit_file: Path | None) -> None:
    # Most checks write neither, and start sooner without these imports.
    if json_file:
        from grader.reports.json_writer import render_results

        save(json_file, render_results(results), private=False)
    if junit_file:
        from grader.reports.junit import render_junit

        save(junit_file, render_junit(results, strict=True), private=False)


def conclude(console: Console, result: SubmissionResult, *, is_sure: bool, is_whole: bool) -> bool:
    """Says whether the work is ready, and returns that. `is_sure` is false on a newer toolchain."""
    if found := _shortcomings(result):
        console.print(plain(f"Not ready: {', and '.join(found)}.", "bold red"))
    elif not is_whole:
        console.print(plain("All is well there. Leave out --only to check the rest.", "bold green"))
    elif is_sure:
        console.print(plain("All is well.", "bold green"))
    else:
        message = "It passes here, but this may not be the toolchain that will mark it."
        console.print(plain(message, "bold yellow"))
    return not found


def _shortcomings(result: SubmissionResult) -> list[str]:
    found = []
    if result.status is Status.INVALID or not result.cases:
        found.append("it can't be marked")
    if breaches := [finding.code for finding in result.findings if finding.code in RULE_VIOLATIONS]:
        found.append(f"it breaks the packaging rules ({', '.join(breaches)})")
    unfinished = sum(map(is_unfinished, result.cases))
    if failed := sum(case.verdict is not Verdict.PASS for case in result.cases) - unfinished:
        found.append(f"{counted(failed, 'case')} did not pass")
    if unfinished:
        found.append(f"{counted(unfinished, 'case')} did not finish")
    return found
