"""Runs and judges one submission's cases within the platform's time and memory."""

import contextlib
import signal
import time
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from functools import partial

from grader.bundles.gradescope.budget import Schedule
from grader.course.course import Course
from grader.intake.submission import Submission
from grader.marking.discovery import ContractCheck
from grader.model.cases import Case, Judgement
from grader.model.findings import Finding, Verdict
from grader.model.results import SubmissionResult
from grader.model.runs import BuildFailure, Command, Limit, Run
from grader.runner.job import Planner, execute
from grader.sandbox.base import Sandbox
from grader.sandbox.supervised import Allowance, StoppedRun
from grader.scoring.program_runs import PracticeNeededError, ProgramRuns
from grader.scoring.submissions import score_submission
from grader.scoring.verdicts import Observation, observe
from grader.util.errors import SandboxError

_MAX_FAULTS = 2
_MIN_JUDGING_SECONDS = 0.2


def _stopped(code: str, resource: str) -> Judgement:
    message = (
        f"The autograder had too little {resource} to give this case its full limit. "
        "It earns nothing until a person has run it again."
    )
    finding = Finding(code, message, advice=message)
    return Judgement(Verdict.REVIEW, Fraction(0), (finding,), complete=False)


_OUT_OF_TIME = _stopped("autograder-time", "time")
_OUT_OF_MEMORY = _stopped("autograder-memory", "memory")


class Runner:
    def __init__(
        self, submission: Submission, course: Course, sandbox: Sandbox, allowance: Allowance
    ) -> None:
        """`allowance` is the sandbox's own. Its deadline is for all the cases together."""
        assert submission.program
        exercise = course.exercise_for(submission)
        self._submission, self._course = submission, course
        self._planner = Planner(course)
        self._job = self._planner.plan(submission)
        self._observe = partial(
            observe, program=submission.program, exercise=exercise, course=course
        )
        self._sandbox = sandbox
        self._allowance = allowance
        self._schedule = Schedule(
            exercise.runs, allowance.deadline, next_practice=self._next_practice
        )
        self._observed = {case.id: Observation(case, _OUT_OF_TIME) for case in exercise.runs}
        self._current: Case | None = None
        self._cases = exercise.runs
        self.contract_check = ContractCheck(submission, course)
        """The runner stops as soon as this says that the program needs a recipe."""

    def result(self) -> SubmissionResult:
        """Call this after `run`."""

        def observed(case: Case) -> Observation:
            return self._observed.get(case.id) or Observation(case, _OUT_OF_TIME)

        runs = ProgramRuns(self._submission, observed, self._course)
        return score_submission(self._submission, runs, self._course)

    def _next_practice(self) -> list[Case]:
        """No hidden case has been run yet, and the choice does not depend on any."""
        runs = ProgramRuns(self._submission, lambda case: self._observed.get(case.id), self._course)
        try:
            score_submission(self._submission, runs, self._course)
        except PracticeNeededError as needed:
            self._observed |= {case.id: Observation(case, _OUT_OF_TIME) for case in needed.cases}
            return needed.cases
        return []

    def run(self) -> None:
        """A fault of ours gets one more try, in a new sandbox, and is then raised."""
        faults: Counter[str | None] = Counter()
        while True:
            try:
                self._run_in_one_sandbox()
                return
            except SandboxError:
                blamed = self._current.id if self._current else None
                faults[blamed] += 1
                if faults[blamed] == _MAX_FAULTS:
                    raise
                if self._current:
                    self._schedule.try_again(self._current)

    def _run_in_one_sandbox(self) -> None:
        self._current = None
        build_deadline = self._allowance.deadline = self._schedule.deadline
        is_first = True
        for _, outcome in execute(
            self._job, self._sandbox, self._commands(), contextlib.nullcontext()
        ):
            assert self._current
            # Time may have stopped another build than the one whose failure is reported.
            if (
                is_first
                and isinstance(outcome, BuildFailure)
                and time.monotonic() >= build_deadline
            ):
                return
            is_first = False
            for case in self._sharing_a_run(self._current):
                self._observed[case.id] = self._judged(case, outcome)
            if self._is_unfinished(self._current):
                self._schedule.try_again(self._current)
            self.contract_check.add(self._current.id, outcome)
            # Its memory is the next program's.
            del outcome

    def _commands(self) -> Iterator[tuple[str, Command]]:
        for case, deadline in self._schedule.tries:
            if self.contract_check.needs_a_recipe:
                return
            if self._is_unfinished(case):
                self._current, self._allowance.deadline = case, deadline
                yield from self._planner.commands(self._submission, [case]).items()

    def _is_unfinished(self, case: Case) -> bool:
        return self._observed[case.id].judgement is _OUT_OF_TIME

    def _sharing_a_run(self, case: Case) -> list[Case]:
        """The unfinished cases with this one's command. No public case takes a hidden one's run."""
        commands = self._job.commands
        if case.id not in commands:
            return [case]
        sharing = []
        for other in self._cases:
            is_alike = commands[other.id].key == commands[case.id].key
            if is_alike and other.hidden == case.hidden and self._is_unfinished(other):
                sharing.append(other)
        return sharing

    def _judged(self, case: Case, outcome: Run | BuildFailure) -> Observation:
        """Judging a long output is slow, so it counts as part of the case's time."""
        run = outcome.run if isinstance(outcome, BuildFailure) else outcome
        if isinstance(run, StoppedRun):
            return Observation(case, _OUT_OF_MEMORY if run.limit is Limit.MEMORY else _OUT_OF_TIME)
        try:
            with _interrupted_at(self._allowance.deadline):
                return self._observe(outcome, case)
        except TimeoutError:
            return Observation(case, _OUT_OF_TIME)


@contextlib.contextmanager
def _interrupted_at(deadline: float) -> Iterator[None]:
    """Raises `TimeoutError` in the main thread when the deadline comes."""

    def interrupt(*_: object) -> None:
        raise TimeoutError

    signal.signal(signal.SIGALRM, interrupt)
    # Zero would turn the timer off, and a run that only just finished should still be judged.
    signal.setitimer(signal.ITIMER_REAL, max(deadline - time.monotonic(), _MIN_JUDGING_SECONDS))
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
