"""Carries out `grader check` and the students' kit, which try one submission on public cases."""

import contextlib
import shlex
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import NamedTuple

from rich.console import Console

from grader.course.course import Course, Runnable
from grader.course.overrides import in_force
from grader.hints.search import Search, Searching
from grader.intake.cohort import read_one
from grader.intake.submission import Submission
from grader.languages.language import Language
from grader.marking.driver import Driver, prepare_tools, temporary_store
from grader.marking.patience import CutShort, ImpatientSandbox, StoppedEarlyError, TimeBudget
from grader.marking.stored_program import StoredProgram
from grader.model.cases import Case
from grader.model.findings import Finding, Verdict
from grader.model.results import Results, SubmissionResult
from grader.model.runs import Command, Fault, Outcome, Run, Tools
from grader.reports.check_report import (
    NOT_RUN,
    conclude,
    is_unfinished,
    print_result,
    still_running,
    write_reports,
)
from grader.reports.console import ProgressDisplay, make_console, plain
from grader.reports.explanation import print_inputs, print_run
from grader.runner.pool import LocalPool, Pool
from grader.runner.store import RunStore
from grader.scoring.requests import Purpose, RunCases
from grader.util.errors import GraderError, SandboxError, SetupError
from grader.util.text import listed


@dataclass(frozen=True)
class Request:
    """The options that the user gave."""

    path: Path
    command: Sequence[str]
    """The command line that repeats this check."""
    assignment: str | None = None
    only: str | None = None
    wait: bool = False
    json_file: Path | None = None
    junit_file: Path | None = None
    searches_for_hints: bool = False


class LocalToolchain(NamedTuple):
    """A language on this machine, made as much like the course's as it can be."""

    language: Language
    notes: tuple[str, ...] = ()
    caveats: tuple[str, ...] = ()
    """Why a program that passes here may still fail in marking."""


def check(
    request: Request,
    course: Course,
    open_pool: Callable[[], Pool],
    with_keys: Callable[[Course, list[str]], Course] = lambda course, assignments: course,
    fit: Callable[[Language, str], LocalToolchain] | None = None,
) -> bool:
    """Check a submission, print what was found, and return True if all is well.

    `with_keys` adds any answer keys that the course lacks. `fit` takes a language and its version
    on this machine, and makes that as much like the course's as it can.
    """
    console = make_console()
    submission = read_one(request.path, course.reader, request.assignment, course.in_use)
    course = public_part(course)
    if course.overrides and submission.owner not in course.overrides:
        message = f"No recipe or repair has this submission's id, {submission.id}."
        console.print(plain(message, "yellow"))
    caveats: tuple[str, ...] = ()
    with _interrupted_by_signals():
        if submission.assignment:
            course = with_keys(course, [submission.assignment] if submission.program else [])
            course = _with_only_these_cases(course, submission.assignment, request.only)
        pool = open_pool()
        if fit:
            submission, caveats = _with_local_toolchain(console, submission, pool, fit)
        result = _mark(console, request, submission, course, pool)

    result = replace(
        result, findings=(*result.findings, *(Finding("own-toolchain", text) for text in caveats))
    )
    results = Results(course.config_file, course.cases_path, pool.sandbox_name, {}, (result,))
    write_reports(results, request.json_file, request.junit_file)
    if result.cases and all(
        c.verdict is Verdict.ERROR and not is_unfinished(c) for c in result.cases
    ):
        raise GraderError(result.cases[0].cause.message)
    console.print()
    command = request.command
    print_result(
        console, result, None if request.only else lambda id: shlex.join([*command, "--only", id])
    )
    console.print()
    return conclude(console, result, is_sure=not caveats, is_whole=not request.only)


def public_part(course: Course) -> Course:
    """Return the course without its hidden cases.

    A check is about the program alone, so deadlines and the marker's scores are left out too.
    """
    exercises = {}
    for name, exercise in course.exercises.items():
        cases = tuple(case for case in exercise.cases if not case.hidden)
        used = {case.group for case in cases}
        groups = {group: text for group, text in exercise.groups.items() if group in used}
        exercises[name] = replace(exercise, cases=cases, groups=groups, deadline=None, items={})
    overrides = {}
    for owner, decisions in course.overrides.items():
        # A marker uses a check to try these on the files in front of them, whichever attempt it is.
        tried = [
            replace(d, about=None) for d in in_force(decisions) if d.key in ("recipe", "repair")
        ]
        if tried:
            overrides[owner] = tried
    return replace(course, exercises=exercises, overrides=overrides)


def _with_only_these_cases(course: Course, assignment: str, only: str | None) -> Course:
    exercise = course.exercises[assignment]
    if not exercise.cases:
        raise SetupError(f"There are no public cases for {assignment}.")
    if only:
        chosen = []
        for case in exercise.shown_cases.values():
            if only.lower() in (case.name.lower(), case.id.lower()):
                # With no points on offer, a pass would look like a program that earns nothing.
                chosen.append(replace(case, points=case.points or Fraction(1), bonus=False))
        if not chosen:
            names = listed(list(dict.fromkeys(case.name for case in exercise.cases)), most=30)
            raise SetupError(f"There is no case {only} to show. The public ones are {names}.")
        ids = {case.id for case in chosen}
        practice = tuple(case for case in exercise.practice if case.id not in ids)
        # Whether a group earns its points can't be told from a few of its cases.
        exercise = replace(exercise, cases=tuple(chosen), practice=practice, group_rules={})
    return replace(course, exercises={assignment: exercise})


def _with_local_toolchain(
    console: Console,
    submission: Submission,
    pool: Pool,
    fit: Callable[[Language, str], LocalToolchain],
) -> tuple[Submission, tuple[str, ...]]:
    """Return the submission as this machine will run it, and the caveats about that."""
    if not (program := submission.program):
        return submission, ()
    try:
        version = pool.toolchain(program.language, ProgressDisplay(console), None).version
    except SandboxError:
        # Marking it will say what is missing.
        return submission, ()
    fitted = fit(program.language, version)
    for note in fitted.notes:
        console.print(plain(note))
    return replace(submission, program=replace(program, language=fitted.language)), fitted.caveats


def _mark(
    console: Console, request: Request, submission: Submission, course: Course, pool: Pool
) -> SubmissionResult:
    budget = None
    if (runnable := course.runnable(submission)) and not request.wait:
        exercise = runnable.exercise
        limit = exercise.limits.cpu_seconds * runnable.program.language.time_factor
        budget = TimeBudget(limit, starts_with_small_cases=bool(exercise.calibration))
    with ProgressDisplay(make_console(stderr=True)) as progress, temporary_store() as store:
        tools = prepare_tools([submission], pool, progress, None)
        driver = _CheckDriver(pool, store, tools, progress, console, budget, bool(request.only))
        driver.searches_for_hints = request.searches_for_hints
        result = driver.mark_one(submission, course)
        driver.take_back_failures(result)
        transcripts = driver.transcripts(result, runnable) if runnable else []

    shown_input = None
    for case, command, run in transcripts:
        if case.input_texts != shown_input:
            shown_input = case.input_texts
            print_inputs(console, case)
        print_run(console, case, command, run)
    return driver.with_unfinished(result)


class _CheckDriver(Driver):
    """Reports each failure as it comes, and does not wait long for a program that hangs."""

    tries_repairs = False

    def __init__(
        self,
        pool: Pool,
        store: RunStore,
        tools: Tools,
        progress: ProgressDisplay,
        console: Console,
        budget: TimeBudget | None,
        keeps_runs: bool,
    ) -> None:
        super().__init__(lambda: pool, store, tools, progress)
        self._students_pool = pool
        if budget:
            sandbox = ImpatientSandbox(pool.local_sandbox, budget)
            self._students_pool = LocalPool(sandbox, pool.local_slots)
        self._report = partial(progress.print_above, console)
        self._budget, self._keeps_runs = budget, keeps_runs
        self._runs: dict[str, tuple[Case, Command, Run | None]] = {}
        self._reported: set[str] = set()
        self._still_running: dict[str, Finding] = {}
        self._timeouts: dict[str, tuple[Finding, ...]] = {}
        """The findings of each timeout, before any cause was guessed."""

    def students_pool(self) -> Pool:
        return self._students_pool

    def in_order(self, request: RunCases, commands: dict[str, Command]) -> dict[str, Command]:
        """Put the slow cases last, so that a program that hangs is found out on a quick one."""
        budget = self._budget
        if not budget or request.purpose is not Purpose.MARK:
            return commands
        first = {case.id for case in request.runs.runnable.exercise.calibration}
        slow = {id for id in commands.keys() - first if budget.is_meant_to_be_slow(commands[id])}
        return {id: commands[id] for id in sorted(commands, key=lambda id: id in slow)}

    def take(self, request: RunCases, case: Case, command: Command, outcome: Outcome) -> None:
        runs, run = request.runs, outcome if isinstance(outcome, Run) else None
        # A run that was cut short earns no mark and suggests no cause, just like a fault of ours.
        runs.add(case, Fault.of(StoppedEarlyError()) if isinstance(run, CutShort) else outcome)
        if request.purpose is Purpose.PRACTICE:
            return
        if self._keeps_runs:
            self._runs[case.id] = case, command, run
        is_calibration = any(case.id == other.id for other in runs.runnable.exercise.calibration)
        if isinstance(run, CutShort):
            program, exercise = runs.runnable.program, runs.runnable.exercise
            finding = still_running(run, program, whole_stack=exercise.line_hints)
            self._still_running[case.id] = finding
            self._report(f"… {case.id}  {finding.fact}")
        # Until its recipe is found, even a right program fails every case.
        elif run and not is_calibration and not runs.needs_a_recipe and not runs.has_passed(case):
            (judgement,) = runs.judge_now([case])
            if judgement.verdict is Verdict.TIMEOUT:
                self._timeouts[case.id] = judgement.findings
            # The program's other runs may yet settle a doubt.
            is_open = judgement.verdict is Verdict.REVIEW and run.succeeded
            is_open = is_open or judgement.key_without_prompts is not None
            if judgement.verdict is not Verdict.PASS and not is_open:
                self._reported.add(case.id)
                self._report(f"✗ {case.id}  {judgement.cause.fact or judgement.cause.message}")

    def _find_hints(self, stored: StoredProgram, search: Search) -> Searching:
        """Give a kit's user the stack of a crash in any language, but no other hint."""
        return search.steps() if self.searches_for_hints else search.steps_for_stacks()

    def take_back_failures(self, result: SubmissionResult) -> None:
        """Say which of the cases that were reported as failures have passed after all."""
        for case in result.cases:
            if case.id in self._reported and case.verdict is Verdict.PASS:
                self._report(f"✓ {case.id}  It passes on a second try, and that counts.")

    def transcripts(
        self, result: SubmissionResult, runnable: Runnable
    ) -> list[tuple[Case, Command, Run | None]]:
        """Return each marked case with the command and the run that count, if runs were kept."""
        transcripts = []
        for id in (case.id for case in result.cases if case.id in self._runs):
            case, command, run = self._runs[id]
            stored = StoredProgram(runnable, self._store, self._tools)
            counted = stored.command_that_counts(case, self._planner)
            if counted != command and isinstance(second_try := stored.load(counted), Run):
                command, run = counted, second_try
            transcripts.append((case, command, run))
        return transcripts

    def with_unfinished(self, result: SubmissionResult) -> SubmissionResult:
        """Say of each case that the check did not wait for that it was unfinished."""
        has_left_some_out = bool(self._budget and self._budget.has_refused)
        cases = []
        for case in result.cases:
            if is_unfinished(case):
                case = replace(case, findings=(self._still_running.get(case.id, NOT_RUN),))
            elif has_left_some_out and case.id in self._timeouts and case.cause.tentative:
                # The runs that might have refuted this guess were among those left out.
                case = replace(case, findings=self._timeouts[case.id])
            cases.append(case)
        # Any other was a calibration case, without which no case can be judged.
        marked = {case.id for case in result.cases}
        others = [finding for id, finding in self._still_running.items() if id not in marked]
        return replace(result, cases=tuple(cases), findings=(*result.findings, *others[:1]))


@contextlib.contextmanager
def _interrupted_by_signals() -> Iterator[None]:
    """Make SIGTERM and SIGHUP clean up as Ctrl-C does, unless they are ignored, as under nohup."""
    replaced = []
    if threading.current_thread() is threading.main_thread():
        for name in ("SIGTERM", "SIGHUP"):
            number = getattr(signal, name, None)
            if number and signal.getsignal(number) == signal.SIG_DFL:
                signal.signal(number, signal.default_int_handler)
                replaced.append(number)
    try:
        yield
    finally:
        for number in replaced:
            signal.signal(number, signal.SIG_DFL)
