"""Runs jobs side by side on this machine."""

import math
import os
import queue
import threading
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol

from grader.languages.language import Language
from grader.model.runs import Fault, Outcome, Run, Toolchain
from grader.runner.job import Job, execute
from grader.runner.job_queue import IsDropped, JobQueue, ShouldStop, Task, never
from grader.sandbox import large_output
from grader.sandbox.base import Announcer, Sandbox
from grader.sandbox.toolchain import Cache, ready_toolchain
from grader.util.errors import SandboxError

Delivery = tuple[int, str, Outcome]

_POLL_SECONDS = 0.1


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Pool(Protocol):
    sandbox_name: str
    local_sandbox: Sandbox
    local_slots: int
    """For work that has to stay on this machine."""

    def toolchain(self, language: Language, announce: Announcer, cache: Cache | None) -> Toolchain:
        """Prepares a language. Raises `SandboxError` if it can't be run."""

    def run(
        self, jobs: Sequence[Job], should_stop: ShouldStop = never, is_dropped: IsDropped = never
    ) -> Generator[Delivery, None, None]:
        """Yields (job index, case id, outcome) as cases finish. Closing it stops the work."""


class LocalPool:
    def __init__(self, sandbox: Sandbox, slots: int) -> None:
        self.sandbox_name = sandbox.name
        self.local_sandbox = sandbox
        self.local_slots = slots
        self._free_slots = threading.Semaphore(slots)

    def toolchain(self, language: Language, announce: Announcer, cache: Cache | None) -> Toolchain:
        return ready_toolchain(self.local_sandbox, language, announce, cache)

    def run(
        self, jobs: Sequence[Job], should_stop: ShouldStop = never, is_dropped: IsDropped = never
    ) -> Generator[Delivery, None, None]:
        # The spare workers start the next sandboxes, and remove the last, while programs run.
        spare = math.ceil(self.local_slots / 4)
        return run_workers(
            jobs,
            self.local_slots,
            spare,
            self._work_on,
            self.local_sandbox.abort,
            should_stop,
            is_dropped,
        )

    def _work_on(self, task: Task, job_queue: JobQueue) -> None:
        claimed: list[str] = []

        def next_case() -> str | None:
            claimed[:] = job_queue.claim(task)
            return next(iter(claimed), None)

        try:
            cases = iter(next_case, None)
            with large_output.taking_turns():
                for case_id, outcome in execute(
                    task.job, self.local_sandbox, cases, self._free_slots
                ):
                    job_queue.finish(task, case_id, outcome)
                    del outcome
                    large_output.release()
        except SandboxError as error:
            job_queue.fail(task, claimed, Fault(f"We could not run it: {error}"))


def run_workers(
    jobs: Sequence[Job],
    slots: int,
    spare: int,
    work_on: Callable[[Task, JobQueue], None],
    abort: Callable[[], None],
    should_stop: ShouldStop,
    is_dropped: IsDropped,
) -> Generator[Delivery, None, None]:
    """Runs `work_on` in worker threads, and yields outcomes. `abort` must make it return soon."""
    events: queue.SimpleQueue[Delivery | Future[None] | threading.Event] = queue.SimpleQueue()
    has_stopped = threading.Event()

    def deliver(index: int, case_id: str, outcome: Outcome) -> None:
        events.put((index, case_id, outcome))
        # Programs can print faster than the caller deals with it, so large outputs would pile up.
        if isinstance(outcome, Run) and len(outcome.stdout) > large_output.LARGE_BYTES:
            events.put(consumed := threading.Event())
            while not (consumed.wait(_POLL_SECONDS) or has_stopped.is_set()):
                pass

    job_queue = JobQueue(jobs, slots, deliver, should_stop, is_dropped)

    def worker() -> None:
        for task in job_queue.tasks():
            work_on(task, job_queue)

    with ThreadPoolExecutor(slots + spare) as threads:
        try:
            working = slots + spare
            for _ in range(working):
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
