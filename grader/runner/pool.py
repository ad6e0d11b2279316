"""Runs jobs side by side on this machine."""

import math
import os
import threading
from collections.abc import Generator, Sequence
from typing import Protocol

from grader.languages.language import Language
from grader.model.runs import Command, Fault, Toolchain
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
from grader.runner.workers import Delivery, run_workers
from grader.sandbox import large_output
from grader.sandbox.base import Announcer, Sandbox
from grader.sandbox.toolchain import Cache, ready_toolchain
from grader.util.errors import SandboxError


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
        self,
        jobs: Sequence[Job],
        should_stop: ShouldStop = never,
        is_dropped: IsDropped = never,
        follow_up: FollowUp = no_follow_up,
    ) -> Generator[Delivery, None, None]:
        """Yields (job index, case id, outcome) as cases finish. Closing it stops the work.

        `follow_up` is called in the caller's thread, after the outcomes that came before it.
        """


class LocalPool:
    def __init__(self, sandbox: Sandbox, slots: int) -> None:
        self.sandbox_name = sandbox.name
        self.local_sandbox = sandbox
        self.local_slots = slots
        self._free_slots = threading.Semaphore(slots)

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
            self.local_sandbox.abort,
            should_stop,
            is_dropped,
            follow_up,
        )

    def _work_on(self, task: Task, job_queue: JobQueue) -> None:
        claimed: list[str] = []

        def next_case() -> tuple[str, Command] | None:
            # Cases that follow from the others can then use this sandbox and its build.
            job_queue.refill(task)
            claimed[:] = job_queue.claim(task)
            return (claimed[0], task.job.commands[claimed[0]]) if claimed else None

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
