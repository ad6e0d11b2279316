"""Finds the few lines of a Python program that every failing case runs, and no passing case does.

It runs a copy in which `trace_script.py` reports each line that is run. Those lines are also saved
in `Workbench.lines_run`, where the search for an edit uses them to decide what to try first.
"""

import functools
import posixpath
from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import files
from itertools import zip_longest

from grader.hints.workbench import Line, Running, Workbench
from grader.intake.submission import Program
from grader.model.cases import Case
from grader.model.findings import Finding
from grader.sandbox.supervisor.capture import KEPT_BYTES

_FOLDER = ".trace"
_MAX_LINES = 3
_CASES_AT_A_TIME = 4
_SHARE_OF_THE_TIME = 0.5


def find_lines_that_only_fail(bench: Workbench) -> Running[list[Finding]]:
    """Return a hint with the lines that only the failing cases run, if there are just a few."""
    if not bench.program.language.can_be_traced:
        return []
    # Alternating between failing and passing cases rules lines out soonest.
    pairs = zip_longest(bench.failing, bench.passing)
    cases = [case for pair in pairs for case in pair if case]
    seconds_to_leave = bench.seconds_left * (1 - _SHARE_OF_THE_TIME)
    for start in range(0, len(cases), _CASES_AT_A_TIME):
        if bench.seconds_left <= seconds_to_leave:
            return []
        batch = cases[start : start + _CASES_AT_A_TIME]
        yield from _trace(bench, batch)
        if any(case.id not in bench.lines_run for case in batch):
            return []
        lines = _lines_in_question(bench)
        if not lines or not bench.passing:
            return []
    lines = {line for line in lines if not _is_only_a_string(line, bench.program)}
    if not 0 < len(lines) <= _MAX_LINES:
        return []
    these = "this line" if len(lines) == 1 else "these lines"
    message = (
        f"Every failing case that you can see runs {these}, and no passing case does. Look "
        "there, and at the condition that leads there."
    )
    hint = bench.hint("only-failing-cases", message, sorted(lines))
    # A line on which the program crashes has been shown already.
    is_not_shown_yet = any(
        own.cause.detail[:1] != hint.detail for own in bench.runs.judge_now(bench.failing)
    )
    return [hint] if is_not_shown_yet else []


def _is_only_a_string(line: Line, program: Program) -> bool:
    """Return True for a docstring that is out of place, as Python counts that as a line run."""
    lines = program.files[line.path].split(b"\n")
    return b"".join(lines[line.number - 1 : line.number]).lstrip().startswith((b'"""', b"'''"))


def _lines_in_question(bench: Workbench) -> set[Line]:
    """Return the lines that every traced failing case has run, and no traced passing case."""
    traced = bench.lines_run
    lines = set.intersection(*(traced[case.id] for case in bench.failing if case.id in traced))
    return lines.difference(*(traced[case.id] for case in bench.passing if case.id in traced))


def _trace(bench: Workbench, cases: Sequence[Case]) -> Running[None]:
    """Record the lines that each case runs, unless tracing changes how the case ends."""
    program = bench.program
    copy = replace(program, files={**program.files, f"{_FOLDER}/sitecustomize.py": _script()})
    folders = [posixpath.relpath(f"/{_FOLDER}", f"/{program.folder}")]
    folders += filter(None, [program.language.environment.get("PYTHONPATH")])
    environment = {"PYTHONPATH": program.language.path_separator.join(folders), "GRADER_TRACE": "1"}
    runs = yield from bench.run(copy, cases, environment=environment)
    for case, judgement in zip(cases, runs.judge_now(cases), strict=True):
        original, run = bench.runs.observation(case).run, runs.observation(case).run
        if not (original and run) or bool(run.limit) != bool(original.limit):
            continue
        has_passed = any(case is other for other in bench.passing)
        # The middle of a report that is this long has been dropped.
        is_whole = len(run.stderr) < 2 * KEPT_BYTES
        if is_whole and judgement.verdict.has_right_logic == has_passed:
            bench.lines_run[case.id] = read_lines(run.stderr, program)


def read_lines(report: bytes, program: Program) -> set[Line]:
    """Return the lines in a report that are the student's own."""
    own, path, lines = program.without_provided().sources, "", set()
    for text in report.decode(errors="replace").split("\n"):
        if text.startswith("="):
            path = text[1:]
        elif path in own and text.isdecimal():
            lines.add(Line(path, int(text[:9])))
    return lines


@functools.cache
def _script() -> bytes:
    return files("grader.hints").joinpath("trace_script.py").read_bytes()
