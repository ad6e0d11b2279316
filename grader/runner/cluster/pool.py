"""The local pool's jobs and job_queue, with Dask workers in place of its sandboxes."""

import pickle
import threading
import time
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace

from distributed import Client

from grader.languages.language import Language
from grader.model.runs import Fault, Toolchain
from grader.runner.cluster.registry import WorkerRegistry
from grader.runner.cluster.worker import Setting, Slice, run_slice
from grader.runner.job import Job
from grader.runner.job_queue import JobQueue, ShouldStop, Task, never
from grader.runner.pool import Delivery, work_through
from grader.sandbox.base import Announcer, Sandbox
from grader.sandbox.toolchain import Cache, ready_toolchain
from grader.util.errors import SandboxError, SetupError
from grader.util.text import listed

# A longer slice spends less on containers and builds. A shorter one loses less when a worker dies.
_SLICE_SECONDS = 20
_PATIENCE_SECONDS = 20
_VETTING_SECONDS = 10
_LOOK_AGAIN_SECONDS = 0.1


class ClusterPool:
    def __init__(
        self,
        client: Client,
        standard: Sandbox,
        base_image: str | None,
        most_slots: int | None,
        warn: Callable[[str], None],
    ) -> None:
        """`standard` is the marker's own sandbox, whose toolchains every worker must match."""
        self.sandbox_name = standard.name
        self._client, self._standard, self._most_slots = client, standard, most_slots
        self._setting = Setting(standard.name, base_image)
        self._registry = WorkerRegistry(client, self._setting, warn)
        self._warn = warn
        self._stop = threading.Event()
        self._seconds_a_case: dict[Task, float] = {}
        self._last_seen_a_worker = time.monotonic()
        self._registry.greet()

    def toolchain(self, language: Language, announce: Announcer, cache: Cache | None) -> Toolchain:
        toolchain = ready_toolchain(self._standard, language, announce, cache)
        self._registry.require(language, toolchain)
        return toolchain

    def run(
        self, jobs: Sequence[Job], should_stop: ShouldStop = never
    ) -> Generator[Delivery, None, None]:
        if not jobs:
            return
        try:
            threads = self._threads_at_the_start()
        except SandboxError as error:
            raise SetupError(f"Nothing can be run, as {error}.") from error
        slots = max(1, min(threads, self._most_slots or threads))
        yield from work_through(jobs, slots, 0, self._work_on, self._stop.set, should_stop)

    def _work_on(self, task: Task, job_queue: JobQueue) -> None:
        # Once a job is known to be slow, a worker takes one slice's worth and leaves the rest.
        pace = self._seconds_a_case.get(task)
        most = max(1, int(_SLICE_SECONDS / pace)) if pace else len(task.job.commands)
        claimed = job_queue.claim(task, most)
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
            self._seconds_a_case[task] = done.seconds / len(done.outcomes)
        left = claimed[len(done.outcomes) :]
        blamed = left[:1] if done.fault and done.seconds else []
        job_queue.give_back(task, left[len(blamed) :])
        if done.fault:
            job_queue.fail(task, blamed, Fault(f"We could not run it: {done.fault}"))

    def _send(self, job: Job) -> Slice:
        job = replace(job, workspace=replace(job.workspace, files=dict(job.workspace.files)))
        addresses = list(self._workers())
        request = pickle.dumps((self._setting, job))
        future = self._client.submit(
            run_slice, request, _SLICE_SECONDS, workers=addresses, pure=False
        )
        done: Slice = self._registry.result(future, addresses, self._stop)
        return done

    def _threads_at_the_start(self) -> int:
        """The first jobs would all queue on one worker if the rest had no time to be vetted."""
        self._last_seen_a_worker = began = time.monotonic()
        while self._registry.accepted()[1] and time.monotonic() - began < _VETTING_SECONDS:
            time.sleep(_LOOK_AGAIN_SECONDS)
        if pending := self._registry.accepted()[1]:
            self._warn(f"These workers will join when they are ready: {listed(list(pending))}.")
        self._workers()
        return sum(threads for group in self._registry.accepted() for threads in group.values())

    def _workers(self) -> dict[str, int]:
        """Waits for one that is being vetted, and a little for one that is being restarted."""
        while True:
            accepted, pending = self._registry.accepted()
            if accepted or pending:
                self._last_seen_a_worker = time.monotonic()
            if accepted:
                return accepted
            is_over = (
                not pending and time.monotonic() - self._last_seen_a_worker > _PATIENCE_SECONDS
            )
            if is_over or self._stop.wait(_LOOK_AGAIN_SECONDS):
                raise SandboxError("the cluster has no worker that can be used")
