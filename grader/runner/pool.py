"""Runs jobs side by side on this machine."""

import os
import queue
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol

from grader.languages.language import Language
from grader.model.runs import Fault, Outcome, Run, Toolchain
from grader.runner.job import Job, execute
from grader.runner.job_queue import JobQueue, ShouldStop, Task, never
from grader.sandbox import large_output
from grader.sandbox.base import Announcer, Sandbox
from grader.sandbox.toolchain import Cache, ready_toolchain
from grader.util.errors import SandboxError

Delivery = tuple[int, str, Outcome]

_LOOK_AGAIN_SECONDS = 0.1


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Pool(Protocol):
    sandbox_name: str

    def toolchain(self, language: Language, announce: Announcer, cache: Cache | None) -> Toolchain:
        """Raises `SandboxError` if the language can't be run."""

    def run(
        self, jobs: Sequence[Job], should_stop: ShouldStop = never
    ) -> Generator[Delivery, None, None]:
        """Each job's index, case id and outcome, as it comes. Closing this stops the work."""


class LocalPool:
    def __init__(self, sandbox: Sandbox, slots: int) -> None:
        self.sandbox_name = sandbox.name
        self._sandbox = sandbox
        self._slots = slots
        self._turn = threading.Semaphore(slots)

    def toolchain(self, language: Language, announce: Announcer, cache: Cache | None) -> Toolchain:
        return ready_toolchain(self._sandbox, language, announce, cache)

    def run(
        self, jobs: Sequence[Job], should_stop: ShouldStop = never
    ) -> Generator[Delivery, None, None]:
        # The spare workers start the next sandboxes, and remove the last, while programs run.
        spare = -(-self._slots // 4)
        return work_through(
            jobs, self._slots, spare, self._work_on, self._sandbox.abort, should_stop
        )

    def _work_on(self, task: Task, job_queue: JobQueue) -> None:
        claimed: list[str] = []

        def next_case() -> str | None:
            claimed[:] = job_queue.claim(task)
            return next(iter(claimed), None)

        try:
            cases = iter(next_case, None)
            with large_output.taking_turns():
                for case_id, outcome in execute(task.job, self._sandbox, cases, self._turn):
                    job_queue.finish(task, case_id, outcome)
                    del outcome
                    large_output.release()
        except SandboxError as error:
            job_queue.fail(task, claimed, Fault(f"We could not run it: {error}"))


def work_through(
    jobs: Sequence[Job],
    slots: int,
    spare: int,
    work_on: Callable[[Task, JobQueue], None],
    abort: Callable[[], None],
    should_stop: ShouldStop,
) -> Generator[Delivery, None, None]:
    """Gives each worker a thread. `abort` makes every call of `work_on` return soon."""
    events: queue.SimpleQueue[Delivery | Future[None] | threading.Event] = queue.SimpleQueue()
    has_stopped = threading.Event()

    def deliver(index: int, case_id: str, outcome: Outcome) -> None:
        events.put((index, case_id, outcome))
        # Programs can print faster than the caller deals with it, so large outputs would pile up.
        if isinstance(outcome, Run) and len(outcome.stdout) > large_output.LARGE_BYTES:
            events.put(dealt_with := threading.Event())
            while not (dealt_with.wait(_LOOK_AGAIN_SECONDS) or has_stopped.is_set()):
                pass

    job_queue = JobQueue(jobs, slots, deliver, should_stop)

    def worker() -> None:
        for task in job_queue.tasks():
            work_on(task, job_queue)

    with ThreadPoolExecutor(slots + spare) as threads:
        try:
            for _ in range(working := slots + spare):
                threads.submit(worker).add_done_callback(events.put)
            while working:
                event = events.get()
                if isinstance(event, Future):
                    event.result()
                    working -= 1
                elif isinstance(event, threading.Event):
                    event.set()
                else:
                    yield event
        except BaseException:
            has_stopped.set()
            job_queue.cancel()
            abort()
            raise
