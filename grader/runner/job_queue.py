"""Decides which job a free worker takes, and retries cases after a fault of ours."""

import math
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from grader.model.runs import Command, Fault, Outcome
from grader.runner.job import Job

Deliver = Callable[[int, str, Outcome], None]
"""A function that receives a job's index, a case's id and the outcome."""

ShouldStop = Callable[[], bool]
"""Once this function returns True, no new case starts. Those that are running finish."""

IsDropped = Callable[[int], bool]
"""Once this returns True for a job's index, its other cases are never run or delivered."""

FollowUp = Callable[[int], Mapping[str, Command]]
"""A function that gives more commands, by case id, for a job with no case left to start."""

_MAX_TRIES_PER_CASE = 2
_MAX_FAULTS_IN_A_ROW = 4
# A job is shared once each worker would be left with this much work.
_MIN_SECONDS_TO_SHARE = 3
# This is enough for a job whose sandbox and build are known to take no longer.
_MIN_SECONDS_IF_QUICK_TO_START = 1
_POLL_SECONDS = 0.1


def never(*_: object) -> bool:
    return False


def no_follow_up(index: int) -> Mapping[str, Command]:
    return {}


@dataclass(eq=False)
class Task:
    """A job's progress. Several workers can share one, each with a sandbox of its own."""

    index: int
    job: Job
    waiting: deque[str]
    workers: int = 0
    started: int = 0
    first_started_at: float = 0
    seconds_to_start: float = math.inf
    """How long a worker took to open a sandbox and build the program, if that is known."""
    is_following_up: bool = False
    """True once only follow-up cases are left. They are too short to be worth another sandbox."""
    faults_in_a_row: int = 0
    faults: Counter[str] = field(default_factory=Counter)

    def seconds_left_per_worker(self) -> float:
        """Estimate the time that each worker would still need if one more joined."""
        if not self.started or self.is_following_up:
            return 0
        seconds_per_case = (time.monotonic() - self.first_started_at) / self.started
        return seconds_per_case * len(self.waiting) / (self.workers + 1)

    def is_worth_sharing(self) -> bool:
        """Return True if one more worker would repay its own sandbox and build."""
        enough = max(self.seconds_to_start, _MIN_SECONDS_IF_QUICK_TO_START)
        return self.seconds_left_per_worker() > min(enough, _MIN_SECONDS_TO_SHARE)


class JobQueue:
    """Hands out jobs and their cases to worker threads.

    Each worker loops over `tasks`. It takes cases with `claim`, and reports on them with `finish`,
    `fail` or `requeue`.
    """

    def __init__(
        self,
        jobs: Sequence[Job],
        slots: int,
        deliver: Deliver,
        should_stop: ShouldStop = never,
        is_dropped: IsDropped = never,
        follow_up: FollowUp = no_follow_up,
    ) -> None:
        self._follow_up = follow_up
        self._should_stop = should_stop
        self._is_dropped = is_dropped
        self._unassigned = deque(
            Task(index, job, deque(job.commands)) for index, job in enumerate(jobs)
        )
        self._active: set[Task] = set()
        self._slots = slots
        self._deliver = deliver
        self._changed = threading.Condition()
        self._is_cancelled = False

    def tasks(self) -> Iterator[Task]:
        """Yield tasks for one worker: new ones in order, and then a share of the slowest."""
        while task := self._next_task():
            yield task
            self.refill(task)
            with self._changed:
                task.workers -= 1
                if not task.workers:
                    self._active.remove(task)
                    if task.waiting:
                        self._unassigned.append(task)
                self._changed.notify_all()

    def refill(self, task: Task) -> None:
        """Ask for more cases if the task has none waiting. The caller must have none running."""
        if task.waiting or self._has_stopped() or self._is_dropped(task.index):
            return
        if more := self._follow_up(task.index):
            with self._changed:
                task.job = replace(task.job, commands={**task.job.commands, **more})
                task.waiting.extend(more)
                task.is_following_up = True

    def claim(self, task: Task, max_cases: int = 1) -> list[str]:
        """Take the ids of the task's next cases to run. There are none once the queue stops."""
        with self._changed:
            if self._is_dropped(task.index):
                task.waiting.clear()
            number = 0 if self._has_stopped() else min(max_cases, len(task.waiting))
            task.first_started_at = task.first_started_at or time.monotonic()
            task.started += number
            return [task.waiting.popleft() for _ in range(number)]

    def requeue(self, task: Task, claimed: Sequence[str]) -> None:
        """Put claimed cases that were not run back at the front, without counting a try."""
        with self._changed:
            task.started -= len(claimed)
            task.waiting.extendleft(reversed(claimed))

    def finish(self, task: Task, case_id: str, outcome: Outcome) -> None:
        task.faults_in_a_row = 0
        self._deliver(task.index, case_id, outcome)

    def fail(self, task: Task, claimed: Sequence[str], fault: Fault) -> None:
        """Record a fault, and requeue the claimed cases to be tried in a new sandbox.

        A case that is out of tries gets `fault` as its outcome. After too many faults in a row,
        so do all the job's waiting cases. `claimed` is empty if the sandbox did not start.
        """
        with self._changed:
            task.faults_in_a_row += 1
            task.faults.update(claimed)
            task.waiting.extend(claimed)
            give_up = task.faults_in_a_row >= _MAX_FAULTS_IN_A_ROW
            for case_id in list(task.waiting):
                if give_up or task.faults[case_id] >= _MAX_TRIES_PER_CASE:
                    task.waiting.remove(case_id)
                    self._deliver(task.index, case_id, fault)

    def cancel(self) -> None:
        with self._changed:
            self._is_cancelled = True
            self._changed.notify_all()

    def _has_stopped(self) -> bool:
        return self._is_cancelled or self._should_stop()

    def _next_task(self) -> Task | None:
        """Wait for a task to work on. Return None when all are done, or the queue has stopped."""
        with self._changed:
            while not self._has_stopped() and (self._unassigned or self._active):
                task = self._unassigned.popleft() if self._unassigned else self._task_to_share()
                if task:
                    task.workers += 1
                    self._active.add(task)
                    return task
                self._changed.wait(_POLL_SECONDS)
            return None

    def _task_to_share(self) -> Task | None:
        """Return the slowest running task, if a slot is free and joining it is worthwhile."""
        if sum(task.workers for task in self._active) >= self._slots:
            return None
        worthwhile = filter(Task.is_worth_sharing, self._active)
        return max(worthwhile, key=Task.seconds_left_per_worker, default=None)
