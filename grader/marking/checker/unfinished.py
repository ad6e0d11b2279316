"""The cases that a check did not wait for. They have no mark, and are not timeouts."""

from collections.abc import Mapping
from dataclasses import replace

from rich.console import Console

from grader.intake.submission import Program
from grader.marking.checker.patience import NOT_RUN
from grader.model.findings import Finding, Role, Verdict
from grader.model.results import CaseResult, Status, SubmissionResult
from grader.model.runs import Run
from grader.reports.console import plain
from grader.reports.explanation import Hint, print_finding, print_submission
from grader.scoring.failures import stopped_at
from grader.util.text import counted, listed

_STILL_RUNNING = "still-running"
_ADVICE = "That is not yet a timeout. Add --wait to give every case its whole limit."
_NOT_RUN = Finding("not-run", "The check stopped before this case was judged.", role=Role.CAUSE)


def still_running(run: Run, program: Program) -> Finding:
    frame = stopped_at(run, program)
    place = f", at {frame.place}" if frame else ""
    message = f"It was still running after {run.cpu_seconds:.0f} s{place}. {_ADVICE}"
    return Finding(_STILL_RUNNING, message, frame.quoted if frame else (), _ADVICE, role=Role.CAUSE)


def with_unfinished(result: SubmissionResult, running: Mapping[str, Finding]) -> SubmissionResult:
    """Gives each case that was cut short or left out its true cause, in place of our fault."""
    # What is left was a calibration case, without which no other can be judged.
    others = [running[id] for id in running if all(case.id != id for case in result.cases)]
    cases = []
    for case in result.cases:
        if case.verdict is Verdict.ERROR and case.cause.message.endswith(NOT_RUN):
            cases.append(replace(case, findings=(running.get(case.id, _NOT_RUN),)))
        else:
            cases.append(case)
    return replace(result, cases=tuple(cases), findings=(*result.findings, *others[:1]))


def without_guesses(
    result: SubmissionResult, timeouts: Mapping[str, tuple[Finding, ...]]
) -> SubmissionResult:
    """Drops a timeout's likely cause, for when the runs that might refute it were left out."""
    cases = []
    for case in result.cases:
        is_a_guess = case.id in timeouts and case.cause.tentative
        cases.append(replace(case, findings=timeouts[case.id]) if is_a_guess else case)
    return replace(result, cases=tuple(cases))


def is_unfinished(case: CaseResult) -> bool:
    return case.verdict is Verdict.ERROR and case.cause.code in (_STILL_RUNNING, _NOT_RUN.code)


def print_result(console: Console, result: SubmissionResult, hint: Hint | None) -> None:
    """Prints the judged cases by their cause, and then the unfinished ones by their place."""
    unfinished = [case for case in result.cases if is_unfinished(case)]
    if unfinished:
        judged = tuple(case for case in result.cases if not is_unfinished(case))
        result = replace(result, cases=judged, status=Status.MARKED)
    print_submission(console, result, hint)
    by_place: dict[tuple[str, ...], list[CaseResult]] = {}
    for case in unfinished:
        if case.cause.code == _STILL_RUNNING:
            by_place.setdefault(case.cause.detail, []).append(case)
    for example, *others in by_place.values():
        heading = f"  … Still running in {counted(len(others) + 1, 'case')} ({_STILL_RUNNING})"
        console.print(plain(heading, "yellow"))
        console.print(plain(f"    {example.id}", "bold"))
        print_finding(console, example.cause)
        if others:
            console.print(plain(f"    Also {listed([case.id for case in others])}", "dim"))
    if left_out := sum(case.cause.code == _NOT_RUN.code for case in unfinished):
        console.print(
            plain(f"  It stopped with {counted(left_out, 'case')} to go. Add --wait to run all.")
        )
