"""Carries out the requests of `mark_program` for many programs at once.

A run that is in the store is reused, and the others go to a pool of sandboxes. The programs move
through the sequence side by side: first all that can be run is run, then recipes are searched for,
and so on until every program has its result.
"""

import contextlib
import logging
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from grader.course.course import Course, Runnable
from grader.hints.search import Search, Searching
from grader.intake.submission import Program, Submission
from grader.languages.language import Language
from grader.marking.offers import main_files
from grader.marking.preview import Preview
from grader.marking.sequence import (
    CheckSetup,
    FindRecipe,
    Request,
    Steps,
    has_something_right,
    mark_program,
    try_main_files,
)
from grader.marking.stored_program import NOT_RUN, StoredProgram, commands_for
from grader.model.cases import Case
from grader.model.recipe import Discovery
from grader.model.results import Owner, SubmissionResult
from grader.model.runs import BuildFailure, Command, Fault, Outcome, Tools, describe
from grader.runner.job import Job, Planner, command_for, plan_job
from grader.runner.job_queue import never
from grader.runner.pool import NoProgress, Pool, Progress
from grader.runner.store import RunStore, open_store
from grader.runner.trials import search_for_recipe
from grader.sandbox.base import Cache, Cancellation
from grader.scoring import failures
from grader.scoring.program_runs import ProgramRuns
from grader.scoring.requests import Purpose, RunCases
from grader.scoring.submissions import score_unrun
from grader.util.errors import SandboxError, SetupError
from grader.util.text import counted

logger = logging.getLogger(__name__)

Setup = tuple[str | None, str | None]
"""An assignment and a language, which together decide how a program is built and run."""


_SEARCH_TRIES = 2


def prepare_tools(
    submissions: Iterable[Submission], pool: Pool, progress: Progress, cache: Cache | None
) -> Tools:
    """Make the pool ready for the languages that these submissions are written in."""
    used = [submission.program.language for submission in submissions if submission.program]
    languages = {language.toolchain_name: language for language in used}
    return _tools_for(languages, pool, progress, cache)


def with_toolchain(
    tools: Tools, language: Language, pool: Pool, progress: Progress, cache: Cache | None
) -> Tools:
    """Make the pool ready for one more language, and return `tools` with that added."""
    more = _tools_for({language.toolchain_name: language}, pool, progress, cache)
    return Tools(
        tools.sandbox,
        {**tools.toolchains, **more.toolchains},
        {**tools.unavailable, **more.unavailable},
    )


def _tools_for(
    languages: Mapping[str, Language], pool: Pool, progress: Progress, cache: Cache | None
) -> Tools:
    toolchains, unavailable = {}, {}
    for name in sorted(languages):
        try:
            toolchains[name] = pool.toolchain(languages[name], progress, cache)
            logger.info("%s is %s", name, toolchains[name].version)
        except SandboxError as error:
            unavailable[name] = Fault.of_a_language(name, error)
    return Tools(pool.sandbox_name, toolchains, unavailable)


@contextlib.contextmanager
def temporary_store() -> Iterator[RunStore]:
    """Open a store that is thrown away, for a command that has no output folder."""
    with tempfile.TemporaryDirectory(prefix="grader-") as folder, open_store(Path(folder)) as store:
        yield store


@dataclass(eq=False)
class _InProgress:
    """One program on its way through the sequence."""

    runnable: Runnable
    stored: StoredProgram
    """The program that is being run. For a while, that may be another in the same submission."""
    steps: Steps
    request: Request | None = None
    """What the sequence is waiting for. It is None once the result is known."""
    running: dict[str, tuple[Command, list[Case]]] = field(default_factory=dict)
    """The commands that the pool has been given. Cases with the same command share one run."""

    @property
    def needs_a_recipe(self) -> bool:
        return isinstance(self.request, RunCases) and self.request.runs.needs_a_recipe

    @property
    def setup(self) -> Setup:
        return self.runnable.submission.assignment, self.runnable.program.language.name

    @property
    def wants_to_run_what_is_stored(self) -> bool:
        """Return True if it asks for cases of the program that `stored` is for."""
        if not isinstance(self.request, RunCases):
            return False
        return self.request.runs.runnable.original is self.stored.runnable.original

    @property
    def is_looking_further(self) -> bool:
        """Return True if it asks for anything but the first runs of marked or practice cases."""
        usual = Purpose.MARK, Purpose.PRACTICE
        return isinstance(self.request, RunCases) and self.request.purpose not in usual

    @property
    def is_trying_stdin_again(self) -> bool:
        request = self.request
        if not isinstance(request, RunCases) or request.purpose is not Purpose.SECOND_TRY:
            return False
        return any(case.stdin for case in request.cases)


class Driver:
    """Marks submissions. `check` and `hunt` subclass it, to see each outcome as it comes."""

    tries_other_programs = True
    tries_repairs = True

    def __init__(
        self,
        open_pool: Callable[[], Pool],
        store: RunStore,
        tools: Tools,
        progress: Progress,
        rerun_through: int = 0,
    ) -> None:
        """`open_pool` is called only if something has to be run."""
        self.working_setups: set[Setup] = set()
        """The setups in which a program is known to work, which so need no check."""
        self.faulted: set[Owner] = set()
        """The submissions that met a fault of ours, if only on a practice case."""
        self.searches_for_hints = False
        """True to search for hints that are not stored. By default, no mark waits for a search."""
        self.awaiting_hints: set[Owner] = set()
        """The submissions whose search for hints has been left for later."""
        self.reused_runs = 0
        """How many runs the marker is told were stored already."""
        self._open_pool, self._store, self._tools = open_pool, store, tools
        self._progress, self._rerun_through = progress, rerun_through
        self._planner = Planner()
        self._finished: deque[SubmissionResult] = deque()

    def mark(self, submissions: Iterable[Submission], course: Course) -> Iterator[SubmissionResult]:
        """Yield each submission's result, in the order in which they are finished."""
        self._planner = Planner()
        programs = []
        for submission in submissions:
            runnable = course.runnable(submission)
            if not runnable:
                if program := self._without_a_main_file(submission, course):
                    programs.append(program)
                    self._resume(program, None)
                else:
                    yield score_unrun(submission, None, course)
                continue
            if fault := self._tools.unavailable.get(runnable.program.language.toolchain_name):
                yield score_unrun(submission, fault, course)
                continue
            stored = StoredProgram(runnable, self._store, self._tools, self._rerun_through)
            steps = mark_program(
                stored.runnable,
                tries_others=self.tries_other_programs,
                tries_repairs=self.tries_repairs,
                find_hints=partial(self._find_hints, stored),
            )
            program = _InProgress(stored.runnable, stored, steps)
            self._resume(program, None)
            planned = self._planner.commands(stored.runnable, stored.runnable.exercise.runs)
            keys = {command.key for command in planned.values()}
            self.reused_runs += len(keys & stored.commands)
            if keys <= stored.commands:
                # Scoring it now keeps a large class from being in memory all at once.
                self._next_commands(program)
                program.running.clear()
            if program.request:
                programs.append(program)
            yield from self._take_finished()
        if not any(isinstance(program.request, RunCases) for program in programs):
            self._announce(0)
        yield from self._finish(programs)

    def preview(self, runnable: Runnable, input_name: str) -> Preview:
        """Run a program by its recipe, and label its outputs for one public input."""
        stored = StoredProgram(runnable, self._store, self._tools)
        preview = Preview(stored.runnable, input_name)
        program = _InProgress(stored.runnable, stored, preview.steps())
        self._resume(program, None)
        deque(self._finish([program]), maxlen=0)

        def recall(runs: ProgramRuns, case: Case) -> tuple[Command, Outcome | None]:
            command = commands_for(runs, [case], self._planner)[case.id]
            return command, stored.load(command)

        preview.label(recall)
        return preview

    def _finish(self, programs: Sequence[_InProgress]) -> Iterator[SubmissionResult]:
        """Carry out the programs' requests until each has its result."""
        while programs := [program for program in programs if program.request]:
            if waiting := [p for p in programs if isinstance(p.request, RunCases)]:
                yield from self._run_cases(waiting)
            elif waiting := [p for p in programs if isinstance(p.request, FindRecipe)]:
                self._find_recipes(waiting)
            else:
                # This comes last, since any program that works answers it for the others.
                self._check_setups(programs)
            yield from self._take_finished()

    def _without_a_main_file(self, submission: Submission, course: Course) -> _InProgress | None:
        """Get ready to try the files of a submission that may have one for each group."""
        files = main_files(submission, course) if self.tries_repairs else {}
        if len(files) < 2:
            return None
        first = next(iter(files.values()))
        try:
            if self._fault_of(first.program.language):
                return None
        except SetupError:
            # There is no sandbox to be had. The marker is asked about this submission anyway.
            return None
        stored = StoredProgram(first, self._store, self._tools, self._rerun_through)
        return _InProgress(first, stored, try_main_files(submission, course, files))

    def mark_one(self, submission: Submission, course: Course) -> SubmissionResult:
        (result,) = self.mark([submission], course)
        return result

    def for_hints(self, pool: Pool) -> "Driver":
        """Return a driver that carries out, in `pool`, the searches that this one has put off."""
        driver = Driver(lambda: pool, self._store, self._tools, NoProgress(), self._rerun_through)
        driver.searches_for_hints, driver.working_setups = True, self.working_setups
        return driver

    def students_pool(self) -> Pool:
        """Return the pool in which to run the students' own programs."""
        return self._open_pool()

    def should_stop(self) -> bool:
        """Return True to start no more cases. Those that are left count as faults of ours."""
        return False

    def in_order(self, request: RunCases, commands: dict[str, Command]) -> dict[str, Command]:
        """Return the commands, by case, in the order in which to run them."""
        return commands

    def on_outcome(self, outcome: Outcome) -> None:
        """Hear of each outcome that comes from the pool, whatever it was run for."""

    def take(self, request: RunCases, case: Case, command: Command, outcome: Outcome) -> None:
        """Give a marked or practice case the outcome that has just come from the pool."""
        request.runs.add(case, outcome)

    def _find_hints(self, stored: StoredProgram, search: Search) -> Searching:
        """Return a program's hints from the store, or search for them if this driver may."""
        if (hints := stored.load_hints(search)) is not None:
            return hints
        owner = stored.runnable.submission.owner
        if not self.searches_for_hints:
            self.awaiting_hints.add(owner)
            return []
        hints = yield from search.steps()
        if owner not in self.faulted:
            stored.save_hints(search, hints)
        return hints

    def _resume(self, program: _InProgress, answer: object) -> None:
        """Send the sequence its answer, and note what it asks for next."""
        try:
            program.request = program.steps.send(answer)
            if isinstance(program.request, CheckSetup) and program.setup in self.working_setups:
                # A program that waited for the end of the class would hold all its runs until then.
                program.request = program.steps.send(None)
        except StopIteration as stop:
            program.request = None
            self._finished.append(stop.value)
            if has_something_right(stop.value):
                self.working_setups.add(program.setup)

    def _announce(self, runs_to_do: int) -> None:
        self._progress.expect(runs_to_do, self.reused_runs)
        self.reused_runs = 0

    def _take_finished(self) -> Iterator[SubmissionResult]:
        while self._finished:
            yield self._finished.popleft()

    def _run_cases(self, programs: Sequence[_InProgress]) -> Iterator[SubmissionResult]:
        """Take each program as far through the sequence as running its cases can."""
        started, jobs = [], []
        for program in programs:
            self._turn_to_the_wanted_program(program)
            if commands := self._next_commands(program):
                started.append(program)
                jobs.append(replace(program.stored.job, commands=commands))
            yield from self._take_finished()
        self._announce(sum(len(job.commands) for job in jobs))
        if jobs and (pool := self._pool_for(started)):
            yield from self._run_jobs(pool, started, jobs)

        for program in started:
            if program.needs_a_recipe:
                program.running.clear()
            for case_id in list(program.running):
                self._deliver(program, case_id, NOT_RUN)

    def _pool_for(self, programs: Sequence[_InProgress]) -> Pool | None:
        """Return the pool, or None if there is none to be had and these runs can wait for one.

        The web app must open a folder that lacks second tries, even without its old toolchain.
        """
        try:
            return self.students_pool()
        except SetupError:
            if not all(program.is_looking_further for program in programs):
                raise
            return None

    def _run_jobs(
        self, pool: Pool, started: Sequence[_InProgress], jobs: Sequence[Job]
    ) -> Iterator[SubmissionResult]:
        # Even after a stop, a failure must not be reported until it is known to be the program's.
        must_finish = all(program.is_trying_stdin_again for program in started)
        # Later requests go to the same job, so that practice cases reuse its sandbox and its build.
        deliveries = pool.run(
            jobs,
            should_stop=never if must_finish else self.should_stop,
            is_dropped=lambda index: started[index].needs_a_recipe,
            follow_up=lambda index: self._next_commands(started[index]),
        )
        announced = [set(job.commands) for job in jobs]
        with contextlib.closing(deliveries):
            for index, case_id, outcome in deliveries:
                self._deliver(started[index], case_id, outcome)
                if case_id in announced[index]:
                    announced[index].remove(case_id)
                    self._progress.advance()
                yield from self._take_finished()

    def _turn_to_the_wanted_program(self, program: _InProgress) -> None:
        """Get ready to run another of the submission's programs, if the sequence asks for one."""
        request = program.request
        if not isinstance(request, RunCases) or program.wants_to_run_what_is_stored:
            return
        runnable = request.runs.runnable
        if fault := self._fault_of(runnable.program.language):
            for case in request.cases:
                request.runs.add(case, fault)
            self.faulted.add(runnable.submission.owner)
            self._resume(program, None)
        else:
            program.stored = StoredProgram(runnable, self._store, self._tools, self._rerun_through)

    def _fault_of(self, language: Language) -> Fault | None:
        """Get a language's toolchain ready if it is not, and return the fault if it can't be."""
        name, tools = language.toolchain_name, self._tools
        if name not in (*tools.toolchains, *tools.unavailable):
            self._tools = with_toolchain(tools, language, self._open_pool(), self._progress, None)
        return self._tools.unavailable.get(name)

    def _next_commands(self, program: _InProgress) -> dict[str, Command]:
        """Answer a program's requests from the store, and return the first commands it lacks."""
        stored = program.stored
        while program.wants_to_run_what_is_stored and not program.running:
            request = program.request
            assert isinstance(request, RunCases)
            runs = request.runs
            cases = runs.missing(request.cases)
            commands = commands_for(runs, cases, self._planner)
            for case in cases:
                if runs.is_calibrating_on(case) and (outcome := stored.load(commands[case.id])):
                    runs.add(case, outcome)
            if runs.needs_a_recipe:
                self._resume(program, None)
                continue

            program.running = _not_yet_run(cases, commands, stored)
            if program.running:
                return self.in_order(request, {id: commands[id] for id in program.running})
            # Stored runs are judged last, so that a whole class's need not be in memory at once.
            for case in runs.missing(cases):
                runs.add(case, stored.load(commands[case.id]) or NOT_RUN)
            if runs.follows_contract:
                stored.save_discovery(Discovery())
            self._resume(program, None)
        return {}

    def _deliver(self, program: _InProgress, case_id: str, outcome: Outcome) -> None:
        assert isinstance(program.request, RunCases)
        submission = program.stored.runnable.submission
        logger.debug("%s, %s: %s", submission.id, case_id, describe(outcome))
        self.on_outcome(outcome)
        command, cases = program.running.pop(case_id)
        if program.request.purpose is not Purpose.HINT:
            program.stored.save(command, outcome)
        if isinstance(outcome, Fault):
            self.faulted.add(submission.owner)
        for case in cases:
            if not program.is_looking_further:
                self.take(program.request, case, command, outcome)
            else:
                program.request.runs.add(case, outcome)

    def _find_recipes(self, programs: Sequence[_InProgress]) -> None:
        """Search side by side, and always on this machine, as judging a trial needs its answer."""
        self._progress.step(
            f"Finding out how to give input to {counted(len(programs), 'program')}."
        )
        self._progress.expect(len(programs))
        pool, cancellation = self.students_pool(), Cancellation()

        def search(program: _InProgress) -> Discovery | Fault:
            if earlier := program.stored.runnable.discovery:
                return earlier
            for _ in range(_SEARCH_TRIES):
                try:
                    return search_for_recipe(
                        program.stored.runnable, pool.local_sandbox, cancellation
                    )
                except SandboxError as error:
                    fault = Fault.of(error)
            return fault

        with ThreadPoolExecutor(pool.local_slots) as threads:
            try:
                searches = {threads.submit(search, program): program for program in programs}
                for future in as_completed(searches):
                    program, found = searches[future], future.result()
                    logger.info("%s: %s", program.stored.runnable.submission.id, found)
                    if isinstance(found, Discovery):
                        program.stored.save_discovery(found)
                    self._resume(program, found)
                    self._progress.advance()
            except BaseException:
                cancellation.cancel()
                threads.shutdown(cancel_futures=True)
                raise

    def _check_setups(self, programs: Sequence[_InProgress]) -> None:
        """Check each setup once, if a program broke down in it and none has worked."""
        faults: dict[Setup, Fault] = {}
        for program in programs:
            assert isinstance(program.request, CheckSetup)
            is_known = program.setup in self.working_setups or program.setup in faults
            if not program.request.has_broken_down or is_known:
                continue
            if fault := check_setup(program.runnable, self._open_pool()):
                faults[program.setup] = fault
            else:
                self.working_setups.add(program.setup)
        for program in programs:
            self._resume(program, faults.get(program.setup))


def check_setup(like: Runnable, pool: Pool) -> Fault | None:
    """Run a program of ours that echoes its arguments, with the language and limits of `like`.

    Where the course's reference is the better test, loading has left the language without one.
    """
    language, exercise, course = like.program.language, like.usual_exercise, like.course
    if not language.echo_program:
        return None
    name = exercise.packaging.main_name
    case = replace(exercise.cases[0], call=None, output_file="")
    main = name + language.extensions[0]
    files = {main: language.echo_program.replace("NAME", name).encode()}
    program = Program(language, files, ".", main, name, ((main,),))
    job = plan_job(program, {case.id: command_for(program, case, exercise)}, exercise, course)
    with contextlib.closing(pool.run([job])) as runs:
        ((_, _, outcome),) = runs
    echoed = ["echo", *case.arguments[:1]]
    if isinstance(outcome, Fault):
        reason = outcome.reason
    elif isinstance(outcome, BuildFailure):
        reason = failures.build_error(outcome.run, program, course.build_limits).message
    elif not outcome.succeeded:
        reason = failures.failure(outcome, program, exercise.limits_for(case, language)).message
    elif not all(word.encode() in outcome.stdout for word in echoed):
        reason = "It does not get the case's arguments, or its output is lost."
    else:
        return None
    return Fault(
        f"Even a right program fails under the course's settings for {language.name}. {reason}"
    )


def _not_yet_run(
    cases: Sequence[Case], commands: Mapping[str, Command], stored: StoredProgram
) -> dict[str, tuple[Command, list[Case]]]:
    """Return each command that is not stored, with its cases, by the id of the first of them."""
    sharing: dict[str, list[Case]] = {}
    for case in cases:
        if (key := commands[case.id].key) not in stored.commands:
            sharing.setdefault(key, []).append(case)
    return {alike[0].id: (commands[alike[0].id], alike) for alike in sharing.values()}
