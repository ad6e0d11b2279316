"""Runs and judges one submission's cases within the platform's time and memory."""

import contextlib
import signal
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

from grader.bundles.gradescope.schedule import Schedule
from grader.course.course import Course
from grader.intake.submission import Submission
from grader.marking.discovery import ContractCheck
from grader.model.cases import Case, Judgement, Weights
from grader.model.findings import Finding, Verdict
from grader.model.runs import BuildFailure, Limit, Run
from grader.runner.job import Planner, execute
from grader.sandbox.base import Sandbox
from grader.sandbox.supervised import Allowance, StoppedRun
from grader.scoring.verdicts import observe
from grader.util.errors import SandboxError

_MAX_FAULTS = 2
_MIN_JUDGING_SECONDS = 0.2


@dataclass(frozen=True)
class Attempt:
    """What became of a case. It stands in for the case's key, so nothing is judged twice."""

    judgement: Judgement
    outcome: Run | BuildFailure
    """A run has only the start of its output."""

    def judge(self, stdout: bytes, weights: Weights) -> Judgement:
        return self.judgement


def _stopped(code: str, resource: str) -> Attempt:
    message = (
        f"The autograder had too little {resource} to give this case its full limit. "
        "It earns nothing until a person has run it again."
    )
    finding = Finding(code, message, advice=message)
    judgement = Judgement(Verdict.REVIEW, Fraction(0), (finding,), complete=False)
    return Attempt(judgement, Run(b"", b"", 0, 0))


_OUT_OF_TIME = _stopped("autograder-time", "time")
_OUT_OF_MEMORY = _stopped("autograder-memory", "memory")


class Runner:
    def __init__(
        self, submission: Submission, course: Course, sandbox: Sandbox, allowance: Allowance
    ) -> None:
        """`allowance` is the sandbox's own. Its deadline is for all the cases together."""
        assert submission.program
        exercise = course.exercise_for(submission)
        self._job = Planner(course).plan(submission)
        self._observe = partial(
            observe, program=submission.program, exercise=exercise, course=course
        )
        self._sandbox = sandbox
        self._allowance = allowance
        self._schedule = Schedule(exercise.runs, allowance.deadline)
        self._attempts = {case.id: _OUT_OF_TIME for case in exercise.runs}
        self._current: Case | None = None
        self._cases = exercise.runs
        self.contract_check = ContractCheck(submission, course)
        """The runner stops as soon as this says that the program needs a recipe."""

    def run(self) -> dict[str, Attempt]:
        """By case id. A fault of ours gets one more try, in a new sandbox, and is then raised."""
        faults: Counter[str | None] = Counter()
        while True:
            try:
                self._run_in_one_sandbox()
                return self._attempts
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
        for _, outcome in execute(self._job, self._sandbox, self._ids(), contextlib.nullcontext()):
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
                self._attempts[case.id] = self._judged(case, outcome)
            if self._attempts[self._current.id] is _OUT_OF_TIME:
                self._schedule.try_again(self._current)
            self.contract_check.add(self._current.id, outcome)
            # Its memory is the next program's.
            del outcome

    def _ids(self) -> Iterator[str]:
        for case, deadline in self._schedule.tries:
            if self.contract_check.needs_a_recipe:
                return
            if self._attempts[case.id] is _OUT_OF_TIME:
                self._current, self._allowance.deadline = case, deadline
                yield case.id

    def _sharing_a_run(self, case: Case) -> Iterator[Case]:
        """The unfinished cases with this one's command. No public case takes a hidden one's run."""
        commands = self._job.commands
        for other in self._cases:
            is_alike = commands[other.id].key == commands[case.id].key
            if (
                is_alike
                and other.hidden == case.hidden
                and self._attempts[other.id] is _OUT_OF_TIME
            ):
                yield other

    def _judged(self, case: Case, outcome: Run | BuildFailure) -> Attempt:
        """Judging a long output is slow, so it counts as part of the case's time."""
        run = outcome.run if isinstance(outcome, BuildFailure) else outcome
        if isinstance(run, StoppedRun):
            return _OUT_OF_MEMORY if run.limit is Limit.MEMORY else _OUT_OF_TIME
        try:
            with _interrupted_at(self._allowance.deadline):
                seen = self._observe(outcome, case)
        except TimeoutError:
            return _OUT_OF_TIME
        return Attempt(seen.judgement, seen.run or outcome)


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
