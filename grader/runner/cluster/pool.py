"""A pool that runs jobs on Dask workers. It schedules them as the local pool does."""

import pickle
import threading
import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace

from distributed import Client

from grader.languages.language import Language
from grader.model.runs import Fault, Toolchain
from grader.runner.cluster.registry import WorkerRegistry
from grader.runner.cluster.worker import SandboxChoice, Slice, run_slice
from grader.runner.job import Job
from grader.runner.job_queue import (
    FollowUp,
    IsDropped,
    JobQueue,
    ShouldStop,
    Task,
    never,
    no_follow_up,
)
from grader.runner.pool import usable_cores
from grader.runner.workers import Delivery, run_workers
from grader.sandbox.base import Announcer, Sandbox
from grader.sandbox.toolchain import Cache, ready_toolchain
from grader.util.errors import SandboxError, SetupError
from grader.util.text import listed

# A longer slice spends less on containers and builds. A shorter one loses less when a worker dies.
_SLICE_SECONDS = 20
_PATIENCE_SECONDS = 20
_VETTING_SECONDS = 10
_POLL_SECONDS = 0.1


class ClusterPool:
    def __init__(
        self,
        client: Client,
        local_sandbox: Sandbox,
        base_image: str | None,
        max_slots: int | None,
        warn: Callable[[str], None],
    ) -> None:
        """`local_sandbox` is the marker's own sandbox, whose toolchains every worker must match."""
        self.sandbox_name = local_sandbox.name
        self._client, self.local_sandbox, self._max_slots = client, local_sandbox, max_slots
        self.local_slots = min(usable_cores(), max_slots or usable_cores())
        self._sandbox_choice = SandboxChoice(local_sandbox.name, base_image)
        self._registry = WorkerRegistry(client, self._sandbox_choice, warn)
        self._warn = warn
        self._stop = threading.Event()
        self._seconds_per_case: dict[Task, float] = {}
        self._last_seen_a_worker = time.monotonic()
        self._registry.warm_up()

    def toolchain(self, language: Language, announce: Announcer, cache: Cache | None) -> Toolchain:
        toolchain = ready_toolchain(self.local_sandbox, language, announce, cache)
        self._registry.require(language, toolchain)
        return toolchain

    def run(
        self,
        jobs: Sequence[Job],
        should_stop: ShouldStop = never,
        is_dropped: IsDropped = never,
        follow_up: FollowUp = no_follow_up,
    ) -> Generator[Delivery, None, None]:
        if not jobs:
            return
        try:
            threads = self._initial_threads()
        except SandboxError as error:
            raise SetupError(f"Nothing can be run, as {error}.") from error
        slots = max(1, min(threads, self._max_slots or threads))
        yield from run_workers(
            jobs, slots, 0, self._work_on, self._stop.set, should_stop, is_dropped, follow_up
        )

    def _work_on(self, task: Task, job_queue: JobQueue) -> None:
        # Once a job is known to be slow, a worker takes one slice's worth and leaves the rest.
        max_cases = len(task.job.commands)
        if seconds_per_case := self._seconds_per_case.get(task):
            max_cases = max(1, int(_SLICE_SECONDS / seconds_per_case))
        claimed = job_queue.claim(task, max_cases)
        if not claimed:
            return
        try:
            done = self._send(
                replace(task.job, commands={id: task.job.commands[id] for id in claimed})
            )
        except SandboxError as error:
            done = Slice([], 0, str(error))
        for case_id, outcome in done.outcomes:
            job_queue.finish(task, case_id, outcome)
            self._seconds_per_case[task] = done.seconds / len(done.outcomes)
        unfinished = claimed[len(done.outcomes) :]
        # Only the case that was running counts the fault. None was if the slice never started.
        failed = unfinished[:1] if done.fault and done.seconds else []
        job_queue.requeue(task, unfinished[len(failed) :])
        if done.fault:
            job_queue.fail(task, failed, Fault(f"We could not run it: {done.fault}"))

    def _send(self, job: Job) -> Slice:
        job = replace(job, workspace=replace(job.workspace, files=dict(job.workspace.files)))
        addresses = list(self._wait_for_workers())
        request = pickle.dumps((self._sandbox_choice, job))
        future = self._client.submit(
            run_slice, request, _SLICE_SECONDS, workers=addresses, pure=False
        )
        done: Slice = self._registry.result(future, addresses, self._stop)
        return done

    def _initial_threads(self) -> int:
        """Returns the cluster's number of threads, after a short wait for workers to be checked.

        Without the wait, the first jobs would all queue on the first worker to be accepted.
        """
        self._last_seen_a_worker = started = time.monotonic()
        while self._registry.accepted()[1] and time.monotonic() - started < _VETTING_SECONDS:
            time.sleep(_POLL_SECONDS)
        if pending := self._registry.accepted()[1]:
            self._warn(f"These workers will join when they are ready: {listed(list(pending))}.")
        self._wait_for_workers()
        return sum(threads for group in self._registry.accepted() for threads in group.values())

    def _wait_for_workers(self) -> dict[str, int]:
        """Returns the accepted workers. Waits if one is being checked, or briefly for a restart."""
        while True:
            accepted, pending = self._registry.accepted()
            if accepted or pending:
                self._last_seen_a_worker = time.monotonic()
            if accepted:
                return accepted
            waited = time.monotonic() - self._last_seen_a_worker
            timed_out = not pending and waited > _PATIENCE_SECONDS
            if timed_out or self._stop.wait(_POLL_SECONDS):
                raise SandboxError("the cluster has no worker that can be used")
