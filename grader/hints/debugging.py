"""Builds a compiled program again with other options, to learn what its usual build leaves out.

The usual build has no line numbers and no warnings. One copy shows where the program crashes or
hangs, and another which variables it reads before it has set them. The options and the patterns
belong to each `Language`.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

from grader.hints.workbench import Line, Running, Workbench
from grader.intake.submission import Program
from grader.languages.language import DebugBuild, UninitialisedCheck
from grader.model.cases import Case
from grader.model.findings import Finding, Role, Verdict
from grader.model.runs import Run
from grader.scoring import stacks
from grader.scoring.failures import has_crashed
from grader.util.text import excerpt, listed

_MAX_CRASHES = 3
_MAX_CASES_COMPARED = 4
# This leaves time to print a stack, and lets a program that hangs get past reading its input.
_DEBUG_SECONDS = 0.5


def find_stacks(bench: Workbench) -> Running[list[Finding]]:
    """Run some cases that crash or hang with debugging information, and quote their stacks."""
    debug = bench.program.language.debug_build
    if not (debug and bench.has_time and (cases := _crashes_and_a_hang(bench))):
        return []
    copy = _built_with(bench.program, debug.options)
    runs = yield from bench.run(
        copy, cases, environment=debug.environment, min_seconds=_DEBUG_SECONDS
    )
    hints: dict[str, Finding] = {}
    for case in cases:
        original, run = bench.runs.observation(case).run, runs.observation(case).run
        # A case that crashed, and that is now only too slow, has not reached its crash.
        if not (original and run) or (run.limit and not original.limit):
            continue
        if hint := _stack_hint(case, run, debug, bench.program):
            hints.setdefault(hint.detail[0], hint)
    return list(hints.values())


def _crashes_and_a_hang(bench: Workbench) -> list[Case]:
    """Choose one case for each way in which the program broke down."""
    crashes: dict[str, Case] = {}
    hangs = []
    for case, judgement in zip(bench.failing, bench.runs.judge_now(bench.failing), strict=True):
        run = bench.runs.observation(case).run
        if judgement.verdict is Verdict.TIMEOUT and bench.program.language.stack_dump:
            hangs.append(case)
        elif run and has_crashed(run, bench.program) and not run.limit:
            crashes.setdefault(f"{case.group} {run.exit_status}", case)
    return [*list(crashes.values())[:_MAX_CRASHES], *hangs[:1]]


def _stack_hint(case: Case, run: Run, debug: DebugBuild, program: Program) -> Finding | None:
    report = (run.stack if run.limit else run.stderr).decode(errors="replace")
    # A report may go on to other stacks, such as that of the line which allocated some memory.
    first = next((part for part in report.split("\n\n") if re.search(debug.frame, part)), "")
    detail = stacks.quote(stacks.own_frames(re.finditer(debug.frame, first), program))
    if not detail:
        return None
    if run.limit:
        message = (
            f"We ran the case {case.id} again, and stopped it while it was still running here."
        )
        return Finding("hang-line", message, detail, role=Role.HINT)
    message = f"We ran the case {case.id} again with debugging information, and it failed here."
    for pattern, meaning in debug.faults.items():
        if re.search(pattern, report):
            message += f" {meaning}"
            break
    return Finding("crash-line", message, detail, role=Role.HINT)


def find_uninitialised(bench: Workbench) -> Running[list[Finding]]:
    """Name the variables that the compiler says may be read before they are given a value."""
    program, check = bench.program, bench.program.language.uninitialised
    if not (check and bench.has_time):
        return []
    copy = _built_with(program, check.options, without=check.without)
    runs = yield from bench.run(copy, bench.failing[:1])
    if not (build := runs.observation(bench.failing[0]).failed_build):
        return []
    variables: dict[str, list[Line]] = {}
    for warning in re.finditer(check.warning, build.stderr.decode(errors="replace")):
        for use in stacks.own_frames([warning], program):
            declared = warning.groupdict().get("declared")
            numbers = sorted({int(declared or use.line), use.line})
            # GCC writes the member `point.x` as `point.Point::x`.
            name = excerpt(re.sub(r"\w+::", "", warning["name"]), 60)
            variables.setdefault(name, [Line(use.file, number) for number in numbers])
    if not variables or not (yield from _depends_on_unset_values(bench, check)):
        return []
    first, *others = variables
    message = (
        f"The compiler warns that {first} may be read before it has been given a value. It would "
        "then hold whatever was left in memory."
    )
    if others:
        message += f" The same goes for {listed(others)}."
    return [bench.hint("uninitialised-variable", message, variables[first])]


def _depends_on_unset_values(bench: Workbench, check: UninitialisedCheck) -> Running[bool]:
    """Return True if a failing case's output changes with the value that new variables start with.

    The compiler's warning alone is not enough, since it may be about a path that no input takes.
    """
    cases = bench.failing[:_MAX_CASES_COMPARED]
    for option in check.fillers:
        runs = yield from bench.run(_built_with(bench.program, [option]), cases)
        for case in cases:
            before, after = bench.runs.observation(case).run, runs.observation(case).run
            # An older compiler may lack the option, and then the warning is all that we have.
            if not (before and after) or _ending(before) != _ending(after):
                return True
    return not check.fillers


def _ending(run: Run) -> object:
    return None if run.limit else (run.stdout, min(run.exit_status, 0))


def _built_with(program: Program, options: Sequence[str], without: Sequence[str] = ()) -> Program:
    language = program.language
    build = [word for word in language.build if word not in without]
    return replace(program, language=replace(language, build=(*build, *options)))
