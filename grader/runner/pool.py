"""Runs jobs side by side.

`Pool` is the interface, and `LocalPool` implements it on this machine. The cluster's pool shares
`run_workers`, which starts the threads and passes their outcomes back to the caller.
"""

import math
import os
import queue
import threading
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol

from grader.languages.language import Language
from grader.model.runs import Command, Fault, Outcome, Run, Toolchain
from grader.runner.job import Job, execute
from grader.runner.job_queue import (
    FollowUp,
    IsDropped,
    JobQueue,
    ShouldStop,
    Task,
    never,
    no_follow_up,
)
from grader.sandbox.base import (
    LARGE_BYTES,
    Announcer,
    Cache,
    Cancellation,
    Sandbox,
    one_large_output_at_a_time,
    ready_toolchain,
    release_large_output,
)
from grader.util.errors import SandboxError

Delivery = tuple[int, str, Outcome]
"""A job's index, a case's id, and the outcome of that case."""

_POLL_SECONDS = 0.1


class Progress(Announcer, Protocol):
    """Receives news of how the runs are going, to show to the user."""

    def expect(self, runs: int, stored: int = 0) -> None:
        """Set the number of runs to do. `stored` is how many others are being reused."""

    def advance(self) -> None: ...


class NoProgress:
    """A `Progress` that shows nothing, for work that takes only a moment at a time."""

    def step(self, message: str) -> None:
        pass

    def detail(self, message: str) -> None:
        pass

    def expect(self, runs: int, stored: int = 0) -> None:
        pass

    def advance(self) -> None:
        pass


class Pool(Protocol):
    """Somewhere to run jobs: this machine or a cluster."""

    sandbox_name: str
    local_sandbox: Sandbox
    local_slots: int
    """How many programs can run at once here, for work that has to stay on this machine."""

    def count_slots(self) -> int:
        """Return how many programs can run at once, wherever they run."""

    def toolchain(self, language: Language, announce: Announcer, cache: Cache | None) -> Toolchain:
        """Get a language ready to run. Raise `SandboxError` if it can't be run."""

    def run(
        self,
        jobs: Sequence[Job],
        should_stop: ShouldStop = never,
        is_dropped: IsDropped = never,
        follow_up: FollowUp = no_follow_up,
    ) -> Generator[Delivery, None, None]:
        """Yield (job index, case id, outcome) as cases finish. Closing this stops the work.

        `follow_up` is called in the caller's thread, after the outcomes that came before it.
        """


class LocalPool:
    """A `Pool` that runs up to `slots` programs at once on this machine."""

    def __init__(self, sandbox: Sandbox, slots: int) -> None:
        self.sandbox_name = sandbox.name
        self.local_sandbox = sandbox
        self.local_slots = slots
        self._free_slots = threading.Semaphore(slots)

    def count_slots(self) -> int:
        return self.local_slots

    def toolchain(self, language: Language, announce: Announcer, cache: Cache | None) -> Toolchain:
        return ready_toolchain(self.local_sandbox, language, announce, cache)

    def run(
        self,
        jobs: Sequence[Job],
        should_stop: ShouldStop = never,
        is_dropped: IsDropped = never,
        follow_up: FollowUp = no_follow_up,
    ) -> Generator[Delivery, None, None]:
        # The spare workers start the next sandboxes, and remove the last, while programs run.
        spare = math.ceil(self.local_slots / 4)
        return run_workers(
            jobs,
            self.local_slots,
            spare,
            self._work_on,
            should_stop,
            is_dropped,
            follow_up,
        )

    def _work_on(self, task: Task, job_queue: JobQueue, cancellation: Cancellation) -> None:
        """Run a task's cases in one sandbox, until none is left or the sandbox fails."""
        claimed: list[str] = []
        began, slot = time.monotonic(), _Slot(self._free_slots)

        def next_case() -> tuple[str, Command] | None:
            # The first call comes as soon as the program is built.
            task.seconds_to_start = min(task.seconds_to_start, time.monotonic() - began)
            # Ask for follow-up cases now, so that they can reuse this sandbox and its build.
            if not task.waiting:
                # The caller scores the program first, and another can run in the meantime.
                slot.release()
                job_queue.refill(task)
            if task.waiting:
                slot.acquire()
            claimed[:] = job_queue.claim(task)
            return (claimed[0], task.job.commands[claimed[0]]) if claimed else None

        try:
            cases = iter(next_case, None)
            with one_large_output_at_a_time():
                for case_id, outcome in execute(
                    task.job, self.local_sandbox, cases, slot, cancellation
                ):
                    job_queue.finish(task, case_id, outcome)
                    # Drop this output before another thread is allowed to read a large one.
                    del outcome
                    release_large_output()
        except SandboxError as error:
            job_queue.fail(task, claimed, Fault.of(error))


class _Slot:
    """One worker's permission to run a program. Taking it or giving it back twice does no harm."""

    def __init__(self, free_slots: threading.Semaphore) -> None:
        self._free_slots = free_slots
        self._is_held = False

    def acquire(self) -> None:
        if not self._is_held:
            self._is_held = self._free_slots.acquire()

    def release(self, *_: object) -> None:
        if self._is_held:
            self._free_slots.release()
            self._is_held = False

    __enter__ = acquire
    __exit__ = release


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def run_workers(
    jobs: Sequence[Job],
    slots: int,
    spare: int,
    work_on: Callable[[Task, JobQueue, Cancellation], None],
    should_stop: ShouldStop,
    is_dropped: IsDropped,
    follow_up: FollowUp,
) -> Generator[Delivery, None, None]:
    """Run `work_on` in `slots + spare` threads, and yield the outcomes.

    If the caller stops early, only this call's work is cancelled, so the pool can be used again.
    """
    cancellation = Cancellation()
    mailbox = _Mailbox(follow_up)
    job_queue = JobQueue(
        jobs, slots, mailbox.deliver, should_stop, is_dropped, mailbox.ask_for_more
    )

    def worker() -> None:
        for task in job_queue.tasks():
            work_on(task, job_queue, cancellation)

    with ThreadPoolExecutor(slots + spare) as threads:
        try:
            working = slots + spare
            for _ in range(working):
                threads.submit(worker).add_done_callback(mailbox.events.put)
            while working:
                event = mailbox.events.get()
                if isinstance(event, Future):
                    event.result()
                    working -= 1
                elif callable(event):
                    event()
                else:
                    yield event
        except BaseException:
            mailbox.has_stopped.set()
            job_queue.cancel()
            cancellation.cancel()
            raise


class _Mailbox:
    """Carries events from the workers to the caller's thread, in order.

    An event is an outcome, the future of a worker that has ended, or a function to call.
    """

    def __init__(self, follow_up: FollowUp) -> None:
        self.events: queue.SimpleQueue[Delivery | Future[None] | Callable[[], None]]
        self.events = queue.SimpleQueue()
        self.has_stopped = threading.Event()
        self._follow_up = follow_up

    def deliver(self, index: int, case_id: str, outcome: Outcome) -> None:
        self.events.put((index, case_id, outcome))
        # Programs can print faster than the caller deals with it, so large outputs would pile up.
        # To prevent that, wait here until the caller has caught up.
        if isinstance(outcome, Run) and len(outcome.stdout) > LARGE_BYTES:
            self._in_callers_thread(lambda: None)

    def ask_for_more(self, index: int) -> Mapping[str, Command]:
        more: dict[str, Command] = {}
        self._in_callers_thread(lambda: more.update(self._follow_up(index)))
        return more

    def _in_callers_thread(self, function: Callable[[], object]) -> None:
        """Wait until the caller has taken every earlier outcome, and has run `function`."""
        is_done = threading.Event()

        def call() -> None:
            function()
            is_done.set()

        self.events.put(call)
        while not (is_done.wait(_POLL_SECONDS) or self.has_stopped.is_set()):
            pass
