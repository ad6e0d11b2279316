"""Reports on one check: its result in the terminal, its last line, and files for other programs.

A check does not wait for a program that hangs. The cases that it leaves unfinished have no mark,
and are not timeouts.
"""

from dataclasses import replace
from pathlib import Path

from rich.console import Console

from grader.intake.submission import RULE_VIOLATIONS, Program
from grader.model.findings import Finding, Role, Verdict
from grader.model.questions import UNCONFIRMED_ZERO
from grader.model.results import CaseResult, Results, Status, SubmissionResult
from grader.model.runs import NOT_RUN_CODE, Run
from grader.reports.console import plain
from grader.reports.explanation import Hint, print_finding, print_submission
from grader.scoring.failures import NEWER_VERSION, stopped_at
from grader.scoring.forbidden import USES_A_FORBIDDEN_NAME
from grader.scoring.program_runs import BETTER_PROGRAM, UNTRIED_PROGRAM
from grader.scoring.stacks import quote
from grader.util.files import save
from grader.util.text import counted, listed

NOT_RUN = Finding(NOT_RUN_CODE, "The check stopped before this case was judged.", role=Role.CAUSE)

# These findings are questions for a marker. A student who can still fix the work needs none.
_FOR_A_MARKER = (UNCONFIRMED_ZERO, NEWER_VERSION, BETTER_PROGRAM, UNTRIED_PROGRAM)
_STILL_RUNNING = "still-running"
_ADVICE = "It has not reached the time limit yet. Add --wait to let every case run to its limit."


def still_running(run: Run, program: Program, *, whole_stack: bool) -> Finding:
    frames = stopped_at(run, program)[: None if whole_stack else 1]
    place = f", at {frames[0].place}" if frames else ""
    message = f"It was still running after {run.cpu_seconds:.0f} s{place}. {_ADVICE}"
    return Finding(_STILL_RUNNING, message, quote(frames), _ADVICE, role=Role.CAUSE)


def is_unfinished(case: CaseResult) -> bool:
    return case.verdict is Verdict.ERROR and case.cause.code in (_STILL_RUNNING, NOT_RUN.code)


def print_result(console: Console, result: SubmissionResult, hint: Hint | None) -> None:
    """Print the judged cases by their cause, and then the unfinished ones by their place."""
    findings = tuple(finding for finding in result.findings if finding.code not in _FOR_A_MARKER)
    # A check has no marker to ask, so the status `review` would mean nothing to its user.
    status = Status.MARKED if result.status is Status.REVIEW else result.status
    result = replace(result, findings=findings, status=status)
    unfinished = [case for case in result.cases if is_unfinished(case)]
    if unfinished:
        judged = tuple(case for case in result.cases if not is_unfinished(case))
        result = replace(result, cases=judged, status=Status.MARKED)
    print_submission(console, result, hint)
    by_place: dict[tuple[str, ...], list[CaseResult]] = {}
    for case in unfinished:
        if case.cause.code == _STILL_RUNNING:
            by_place.setdefault(case.cause.detail[:1], []).append(case)
    for example, *others in by_place.values():
        heading = f"  … Still running in {counted(len(others) + 1, 'case')} ({_STILL_RUNNING})"
        console.print(plain(heading, "yellow"))
        console.print(plain(f"    {example.id}", "bold"))
        print_finding(console, example.cause)
        if others:
            console.print(plain(f"    Also {listed([case.id for case in others])}", "dim"))
    if left_out := sum(case.cause.code == NOT_RUN.code for case in unfinished):
        message = f"The check stopped with {counted(left_out, 'case')} to go."
        console.print(plain(f"  {message} Add --wait to run every case."))


def write_reports(results: Results, json_file: Path | None, junit_file: Path | None) -> None:
    # Most checks write neither, and start sooner without these imports.
    if json_file:
        from grader.reports.results_json import render_results

        save(json_file, render_results(results), private=False)
    if junit_file:
        from grader.reports.junit import render_junit

        save(junit_file, render_junit(results, strict=True), private=False)


def conclude(console: Console, result: SubmissionResult, *, is_sure: bool, is_whole: bool) -> bool:
    """Print whether the work is ready to hand in, and return True if it is.

    `is_sure` is False if the check used a newer toolchain than marking will. `is_whole` is False
    if `--only` left some cases out.
    """
    if missed := sum(bool(c.bonus) and c.verdict is not Verdict.PASS for c in result.cases):
        console.print(plain(f"{counted(missed, 'bonus case')} did not pass, which costs no marks."))
    if found := _shortcomings(result):
        console.print(plain(f"Not ready: {', and '.join(found)}.", "bold red"))
    elif not is_whole:
        message = "All is well in those cases. Leave out --only to check the rest."
        console.print(plain(message, "bold green"))
    elif is_sure:
        console.print(plain("All is well.", "bold green"))
    else:
        message = "It passes here, but it may be marked with a different compiler or interpreter."
        console.print(plain(message, "bold yellow"))
    return not found


def _shortcomings(result: SubmissionResult) -> list[str]:
    found = []
    if result.status is Status.INVALID or not result.cases:
        found.append("it can't be marked")
    if breaches := [finding.code for finding in result.findings if finding.code in RULE_VIOLATIONS]:
        found.append(f"it breaks the packaging rules ({', '.join(breaches)})")
    if names := [own.subject for own in result.findings if own.code == USES_A_FORBIDDEN_NAME]:
        found.append(f"it uses a name that the handout forbids ({', '.join(names)})")
    required = [case for case in result.cases if not case.bonus]
    unfinished = sum(map(is_unfinished, required))
    if failed := sum(not case.verdict.has_right_logic for case in required) - unfinished:
        found.append(f"{counted(failed, 'case')} did not pass")
    if misformatted := sum(case.verdict is Verdict.FORMAT for case in required):
        found.append(f"the format is wrong in {counted(misformatted, 'case')}")
    if unfinished:
        found.append(f"{counted(unfinished, 'case')} did not finish")
    return found
