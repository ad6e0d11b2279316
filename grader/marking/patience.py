"""Keeps a check short when a program hangs, without cutting off one that is only slow.

`TimeBudget` decides how long to wait for each run, and `ImpatientSandbox` enforces that.
"""

import contextlib
import math
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

from grader.languages.language import Language
from grader.model.runs import Command, Limits, Run
from grader.reports.check_report import NOT_RUN
from grader.sandbox.base import Announcer, Cancellation, Image, Sandbox, Session, Workspace
from grader.sandbox.host import WALL_TIME_FACTOR, HostSandbox
from grader.util.errors import SandboxError

# These are wall-clock seconds, not CPU seconds.
_FIRST_ANSWER_SECONDS = 20
_LAST_CHANCE_SECONDS = 2
_SECONDS_AFTER_A_HANG = 20
_SHORT_RUN_SECONDS = 1
_MULTIPLE_OF_SLOWEST_RUN = 4


class StoppedEarlyError(SandboxError):
    """The check has waited long enough, and starts no more runs."""

    code = NOT_RUN.code

    def __init__(self) -> None:
        super().__init__("the check stopped early")


@dataclass(frozen=True)
class CutShort(Run):
    """A run that was stopped before its own time limit, so it is not a timeout."""


class TimeBudget:
    """Decides how long each run may take, from how the program's earlier runs ended.

    Until a program finishes its first run, all its runs share one short allowance. After that it
    gets its full limits. Once it times out, its other ordinary cases get only a short try each.
    """

    def __init__(self, usual_limit: float, starts_with_small_cases: bool) -> None:
        """Start a budget. `usual_limit` is the CPU seconds of a case with no limit of its own."""
        self.has_refused = False
        self._usual_limit = usual_limit
        self._starts_with_small_cases = starts_with_small_cases
        self._started_at: float | None = None
        self._hung_at: float | None = None
        self._slowest: float | None = None
        """The longest that a finished run took."""

    def is_meant_to_be_slow(self, command: Command) -> bool:
        return command.limits.cpu_seconds > self._usual_limit

    def require_time_left(self) -> None:
        """Raise `StoppedEarlyError` if the check has waited long enough."""
        if self._has_run_out():
            self.has_refused = True
            raise StoppedEarlyError

    def _has_run_out(self) -> bool:
        now = time.monotonic()
        if self._slowest is not None:
            return self._hung_at is not None and now - self._hung_at > _SECONDS_AFTER_A_HANG
        if self._started_at is None:
            return False
        return now - self._started_at > _FIRST_ANSWER_SECONDS + _LAST_CHANCE_SECONDS

    def seconds_for(self, command: Command) -> float:
        """Return the wall-clock seconds to allow a run, or infinity to use its own limit."""
        now = time.monotonic()
        is_slow = self.is_meant_to_be_slow(command)
        if self._slowest is None:
            # Slow cases are run last, so one comes first only if there are no others.
            if is_slow and self._started_at is None and not self._starts_with_small_cases:
                return math.inf
            self._started_at = self._started_at or now
            return max(_SHORT_RUN_SECONDS, self._started_at + _FIRST_ANSWER_SECONDS - now)
        # Practice cases keep their own short limits, since they confirm the cause of a hang.
        if self._hung_at is None or command.limits.cpu_seconds != self._usual_limit:
            return math.inf
        return max(_SHORT_RUN_SECONDS, _MULTIPLE_OF_SLOWEST_RUN * self._slowest)

    def deserves_another_try(self, command: Command, seconds: float) -> bool:
        """Return True if a run was cut short, but other runs have since shown progress."""
        has_progressed = self._slowest is not None and self._hung_at is None
        return has_progressed and seconds < command.limits.cpu_seconds

    def note(self, command: Command, run: Run, seconds: float) -> None:
        """Record how a run ended, and how many wall-clock seconds it took."""
        if not run.ran_out_of_time:
            self._slowest = max(self._slowest or 0, seconds)
        elif command.limits.cpu_seconds >= self._usual_limit:
            self._hung_at = self._hung_at or time.monotonic()


class ImpatientSandbox:
    """Wraps another sandbox, and cuts its runs short when the `TimeBudget` says so."""

    def __init__(self, sandbox: Sandbox, budget: TimeBudget) -> None:
        self.name = sandbox.name
        self._sandbox, self._budget = sandbox, budget

    def prepare(self, language: Language, announce: Announcer) -> Image | None:
        return self._sandbox.prepare(language, announce)

    def is_prepared(self, language: Language) -> bool:
        return self._sandbox.is_prepared(language)

    @contextlib.contextmanager
    def open(
        self,
        language: Language,
        workspace: Workspace,
        ceiling: Limits,
        cancellation: Cancellation | None = None,
    ) -> Iterator[Session]:
        self._budget.require_time_left()
        clock_factor = WALL_TIME_FACTOR if self.name == HostSandbox.name else 1
        with self._sandbox.open(language, workspace, ceiling, cancellation) as session:
            yield _ImpatientSession(session, self._budget, clock_factor)

    def claim(self, owner: str) -> contextlib.AbstractContextManager[None]:
        return self._sandbox.claim(owner)


class _ImpatientSession:
    def __init__(self, session: Session, budget: TimeBudget, clock_factor: float) -> None:
        self._session, self._budget, self._clock_factor = session, budget, clock_factor

    def run(self, command: Command, *, keep: bool = False) -> Run:
        is_a_build = keep
        if is_a_build:
            return self._session.run(command, keep=True)
        self._budget.require_time_left()
        seconds = self._budget.seconds_for(command)
        started = time.monotonic()
        run = self._run_for(command, seconds)
        if isinstance(run, CutShort) and self._budget.deserves_another_try(command, seconds):
            started = time.monotonic()
            run = self._session.run(command)
        self._budget.note(command, run, time.monotonic() - started)
        return run

    def _run_for(self, command: Command, seconds: float) -> Run:
        """Run a command for at most `seconds`. Return a `CutShort` if that stopped it early."""
        limit = seconds / self._clock_factor
        if limit >= command.limits.cpu_seconds:
            return self._session.run(command)
        run = self._session.run(replace(command, limits=replace(command.limits, cpu_seconds=limit)))
        if run.ran_out_of_time:
            return CutShort(**vars(replace(run, cpu_seconds=seconds)))
        return run
