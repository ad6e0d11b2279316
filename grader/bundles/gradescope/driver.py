"""Carries out the requests of `mark_program` within Gradescope's time and memory."""

import contextlib
import signal
import time
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction

from grader.bundles.gradescope.budget import Schedule
from grader.course.course import Runnable
from grader.marking.driver import check_setup
from grader.marking.sequence import FindRecipe, Request, mark_program
from grader.marking.stored_program import commands_for
from grader.model.cases import Case, Judgement
from grader.model.findings import Finding, Verdict
from grader.model.recipe import Discovery
from grader.model.results import SubmissionResult
from grader.model.runs import BuildFailure, Command, Limit, Run
from grader.runner.job import Planner, execute
from grader.runner.pool import Pool
from grader.runner.trials import OutOfTimeError, search_for_recipe
from grader.sandbox.supervised import Allowance, StoppedRun
from grader.scoring.program_runs import ProgramRuns
from grader.scoring.requests import Purpose, RunCases
from grader.util.errors import SandboxError

_MAX_FAULTS = 2
_MIN_JUDGING_SECONDS = 0.2
_SHARE_FOR_A_RECIPE = 0.4
_SHARE_FOR_OTHER_PROGRAMS = 0.2


def _stopped(code: str, resource: str) -> Judgement:
    message = (
        f"The autograder had too little {resource} to give this case its full limit. "
        "It earns nothing until a person has run it again."
    )
    finding = Finding(code, message, advice=message)
    return Judgement(Verdict.REVIEW, Fraction(0), (finding,), complete=False)


_OUT_OF_TIME = _stopped("autograder-time", "time")
_OUT_OF_MEMORY = _stopped("autograder-memory", "memory")


class BudgetDriver:
    """Marks one program, and gives a provisional score to any case that it has no room for."""

    def __init__(
        self, runnable: Runnable, pool: Pool, allowance: Allowance, last_moment: float
    ) -> None:
        """Prepare to mark within `allowance`, which the sandbox enforces.

        Its deadline is for all the cases together. Checking the set-up comes after those, and may
        take until `last_moment`.
        """
        self._runnable, self._pool, self._allowance = runnable, pool, allowance
        self._deadline, self._last_moment = allowance.deadline, last_moment
        self._others_deadline: float | None = None
        self._planner = Planner()
        self._steps = mark_program(runnable)
        self._request: Request | None = None
        self._result: SubmissionResult | None = None

    def mark(self) -> SubmissionResult:
        """Return the result. Raises `SandboxError` for a fault of ours that comes twice."""
        self._resume(None)
        while request := self._request:
            if isinstance(request, RunCases):
                self._run_cases(request.runs)
            elif isinstance(request, FindRecipe):
                self._resume(self._find_recipe(request.runnable))
            else:
                self._allowance.deadline = self._last_moment
                self._resume(request.has_broken_down and check_setup(self._runnable, self._pool))
        assert self._result
        return self._result

    def _resume(self, answer: object) -> None:
        try:
            self._request = self._steps.send(answer)
        except StopIteration as stop:
            self._request, self._result = None, stop.value

    def _deadline_for(self, runnable: Runnable) -> float:
        """Return when a program's runs must end. Any other programs share part of the time."""
        if runnable.original is self._runnable.program:
            self._others_deadline = None
            return self._deadline
        if self._others_deadline is None:
            now = time.monotonic()
            self._others_deadline = now + _SHARE_FOR_OTHER_PROGRAMS * (self._deadline - now)
        return self._others_deadline

    def _find_recipe(self, runnable: Runnable) -> Discovery:
        now = time.monotonic()
        self._allowance.deadline = now + _SHARE_FOR_A_RECIPE * (self._deadline_for(runnable) - now)
        try:
            return search_for_recipe(runnable, self._pool.local_sandbox)
        except OutOfTimeError:
            return Discovery(seen=("The autograder had too little time or memory for the search.",))

    def _run_cases(self, runs: ProgramRuns) -> None:
        """Answer all the requests for these runs, in one sandbox unless a fault needs another."""
        schedule = Schedule(runs.runnable.exercise.runs, self._deadline_for(runs.runnable))
        tries = self._tries(runs, schedule)
        faults: Counter[str | None] = Counter()
        while runs.runnable.exercise.runs:
            running: list[Case] = []
            try:
                self._run_in_one_sandbox(runs, schedule, tries, running)
                break
            except SandboxError:
                blamed = running[0].id if running else None
                faults[blamed] += 1
                if faults[blamed] == _MAX_FAULTS:
                    raise
                for case in running:
                    schedule.try_again(case)
        # Any tries that are left had no time, so passing over them makes their cases provisional.
        for _ in tries:
            pass

    def _tries(self, runs: ProgramRuns, schedule: Schedule) -> Iterator[tuple[Case, float]]:
        """Yield each case to run with the time at which to stop it, from request to request."""
        while isinstance(request := self._request, RunCases) and request.runs is runs:
            is_practice = request.purpose is Purpose.PRACTICE
            for case, deadline in schedule.tries(request.cases, is_practice=is_practice):
                if runs.needs_a_recipe:
                    break
                if runs.missing([case]):
                    yield case, deadline
            for case in runs.missing(request.cases):
                runs.add_judgement(case, _OUT_OF_TIME)
            self._resume(None)

    def _run_in_one_sandbox(
        self,
        runs: ProgramRuns,
        schedule: Schedule,
        tries: Iterator[tuple[Case, float]],
        running: list[Case],
    ) -> None:
        """Run the tries. `running` holds the current case, for the caller to blame for a fault."""

        def commands() -> Iterator[tuple[str, Command]]:
            for case, deadline in tries:
                running[:], self._allowance.deadline = [case], deadline
                yield from commands_for(runs, [case], self._planner).items()

        job, sandbox = self._planner.plan(runs.runnable), self._pool.local_sandbox
        build_deadline = self._allowance.deadline = schedule.deadline
        is_first = True
        for _, outcome in execute(job, sandbox, commands(), contextlib.nullcontext()):
            # Time may have stopped another build than the one whose failure is reported.
            if (
                is_first
                and isinstance(outcome, BuildFailure)
                and time.monotonic() >= build_deadline
            ):
                return
            is_first = False
            for case in self._sharing_a_run(runs, running[0]):
                self._judge(runs, case, outcome)
            if runs.missing(running):
                schedule.try_again(running[0])
            # The next program needs its memory.
            del outcome

    def _sharing_a_run(self, runs: ProgramRuns, case: Case) -> list[Case]:
        """Return the unfinished cases of the current request that have this one's command."""
        assert isinstance(self._request, RunCases)
        cases = runs.missing(self._request.cases)
        commands = commands_for(runs, cases, self._planner)
        return [other for other in cases if commands[other.id].key == commands[case.id].key]

    def _judge(self, runs: ProgramRuns, case: Case, outcome: Run | BuildFailure) -> None:
        """Judge an outcome, unless the case ran out of time and so deserves a longer try."""
        run = outcome.run if isinstance(outcome, BuildFailure) else outcome
        if isinstance(run, StoppedRun):
            if run.limit is Limit.MEMORY:
                runs.add_judgement(case, _OUT_OF_MEMORY)
            return
        # Judging a long output is slow, so it counts as part of the case's time.
        with contextlib.suppress(TimeoutError), _interrupted_at(self._allowance.deadline):
            runs.add(case, outcome)


@contextlib.contextmanager
def _interrupted_at(deadline: float) -> Iterator[None]:
    """Raise `TimeoutError` in the main thread when the deadline comes."""

    def interrupt(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGALRM, interrupt)
    # Zero would turn the timer off, and a run that only just finished should still be judged.
    signal.setitimer(signal.ITIMER_REAL, max(deadline - time.monotonic(), _MIN_JUDGING_SECONDS))
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
