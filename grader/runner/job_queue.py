"""Decides which job a free worker takes, and what becomes of a case after a fault of ours."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from grader.model.runs import Fault, Outcome
from grader.runner.job import Job

Deliver = Callable[[int, str, Outcome], None]
"""Takes a job's index, a case's id and the outcome."""

ShouldStop = Callable[[], bool]
"""Once this is true no new case starts, and those that are running finish."""

_TRIES_FOR_A_CASE = 2
_FAULTS_IN_A_ROW = 4
_WORTH_SHARING_SECONDS = 3
_LOOK_AGAIN_SECONDS = 0.1


def never() -> bool:
    return False


@dataclass(eq=False)
class Task:
    """A job's progress. Several workers can share one, each with a sandbox of its own."""

    index: int
    job: Job
    waiting: deque[str]
    workers: int = 0
    begun: int = 0
    first_begun_at: float = 0
    faults_in_a_row: int = 0
    faults: Counter[str] = field(default_factory=Counter)

    def seconds_left_each(self) -> float:
        """A guess at what each worker would have left, if one more joined."""
        if not self.begun:
            return 0
        seconds_a_case = (time.monotonic() - self.first_begun_at) / self.begun
        return seconds_a_case * len(self.waiting) / (self.workers + 1)


class JobQueue:
    def __init__(
        self, jobs: Sequence[Job], slots: int, deliver: Deliver, should_stop: ShouldStop = never
    ) -> None:
        self._should_stop = should_stop
        self._fresh = deque(Task(index, job, deque(job.commands)) for index, job in enumerate(jobs))
        self._active: set[Task] = set()
        self._slots = slots
        self._deliver = deliver
        self._changed = threading.Condition()
        self._is_cancelled = False

    def tasks(self) -> Iterator[Task]:
        """For one worker. When none is left to start, it joins the one that has longest to go."""
        while task := self._next_task():
            yield task
            with self._changed:
                task.workers -= 1
                if not task.workers:
                    self._active.remove(task)
                    if task.waiting:
                        self._fresh.append(task)
                self._changed.notify_all()

    def claim(self, task: Task, most: int = 1) -> list[str]:
        with self._changed:
            number = 0 if self._has_stopped() else min(most, len(task.waiting))
            task.first_begun_at = task.first_begun_at or time.monotonic()
            task.begun += number
            return [task.waiting.popleft() for _ in range(number)]

    def give_back(self, task: Task, claimed: Sequence[str]) -> None:
        with self._changed:
            task.begun -= len(claimed)
            task.waiting.extendleft(reversed(claimed))

    def finish(self, task: Task, case_id: str, outcome: Outcome) -> None:
        task.faults_in_a_row = 0
        self._deliver(task.index, case_id, outcome)

    def fail(self, task: Task, claimed: Sequence[str], fault: Fault) -> None:
        """A case gets another try in a new sandbox. So does a job that could not even start."""
        with self._changed:
            task.faults_in_a_row += 1
            task.faults.update(claimed)
            task.waiting.extend(claimed)
            is_hopeless = task.faults_in_a_row >= _FAULTS_IN_A_ROW
            for case_id in list(task.waiting):
                if is_hopeless or task.faults[case_id] >= _TRIES_FOR_A_CASE:
                    task.waiting.remove(case_id)
                    self._deliver(task.index, case_id, fault)

    def cancel(self) -> None:
        with self._changed:
            self._is_cancelled = True
            self._changed.notify_all()

    def _has_stopped(self) -> bool:
        return self._is_cancelled or self._should_stop()

    def _next_task(self) -> Task | None:
        with self._changed:
            while not self._has_stopped() and (self._fresh or self._active):
                if task := self._fresh.popleft() if self._fresh else self._worth_sharing():
                    task.workers += 1
                    self._active.add(task)
                    return task
                self._changed.wait(_LOOK_AGAIN_SECONDS)
            return None

    def _worth_sharing(self) -> Task | None:
        if sum(task.workers for task in self._active) >= self._slots:
            return None
        slowest = max(self._active, key=Task.seconds_left_each)
        return slowest if slowest.seconds_left_each() > _WORTH_SHARING_SECONDS else None
