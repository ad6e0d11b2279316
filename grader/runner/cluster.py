"""Connects to a Dask cluster, checks its workers, and runs jobs on them.

Jobs are scheduled as in the local pool, and are sent to the workers in slices of a few cases. Marks
must not depend on where a program ran, so a worker is used only if its grader and its toolchains
match ours.

The functions from `worker_version` onwards run on a worker, which gets programs and their inputs
but no answers.
"""

# Annotations must stay unevaluated, because `Future[...]` fails before Dask 2025.12.
from __future__ import annotations

import contextlib
import functools
import ipaddress
import logging
import pickle
import threading
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import urlsplit

import dask
from distributed import Client, Future, Security, fire_and_forget

from grader.languages.language import Language
from grader.model.runs import BuildFailure, Fault, Run, Toolchain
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
from grader.runner.pool import Delivery, run_workers, usable_cores
from grader.sandbox.base import Announcer, Cache, Cancellation, Sandbox, ready_toolchain
from grader.sandbox.choice import choose_sandbox
from grader.util.errors import GraderError, SandboxError, SetupError
from grader.util.hashing import GRADER, REFERENCE, code_version
from grader.util.text import listed

_POLL_SECONDS = 1
# A longer slice spends less on containers and builds. A shorter one loses less when a worker dies.
_SLICE_SECONDS = 20
# How long to wait for a worker to appear when the cluster has none that can be used.
_PATIENCE_SECONDS = 20
# How long to hold back the first jobs while the workers are being checked.
_VETTING_SECONDS = 10
_WORKER_POLL_SECONDS = 0.1
_TIMEOUT_SECONDS = 15
_preparing = threading.Lock()


@dataclass(frozen=True)
class SandboxChoice:
    """The marker's choice of sandbox."""

    sandbox: str
    base_image: str | None


@dataclass(frozen=True)
class Slice:
    """The result of running some of a job's cases on a worker."""

    outcomes: list[tuple[str, Run | BuildFailure]]
    seconds: float
    fault: str | None


def connect(address: str) -> Client:
    """Connect to a Dask scheduler. One that is on another machine must use TLS."""
    uses_tls = address.startswith("tls://")
    if not uses_tls and not _is_loopback(address):
        raise SetupError(
            f"{address} is not on this machine, and Dask has no authentication without TLS. "
            "Use a tls:// address."
        )
    # Dask logs a traceback for faults that we go on to explain.
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    files = (dask.config.get(f"distributed.comm.tls.{key}") for key in ("ca-file", "client.cert"))
    if uses_tls and not all(files):
        raise SetupError(
            "TLS needs DASK_DISTRIBUTED__COMM__TLS__CA_FILE, and the same with CLIENT__CERT and "
            "CLIENT__KEY, or those keys in Dask's configuration."
        )
    try:
        security = Security(require_encryption=uses_tls)
        return Client(address, timeout=_TIMEOUT_SECONDS, security=security, set_as_default=False)
    except (OSError, RuntimeError, ValueError) as error:
        raise SetupError(f"No Dask scheduler answers at {address}: {error}") from error


class ClusterPool:
    def __init__(
        self,
        client: Client,
        local_sandbox: Sandbox,
        base_image: str | None,
        max_slots: int | None,
        warn: Callable[[str], None],
    ) -> None:
        """Make a pool whose workers must match the toolchains of the marker's `local_sandbox`."""
        self.sandbox_name = local_sandbox.name
        self._client, self.local_sandbox, self._max_slots = client, local_sandbox, max_slots
        self.local_slots = min(usable_cores(), max_slots or usable_cores())
        self._sandbox_choice = SandboxChoice(local_sandbox.name, base_image)
        self._registry = _WorkerRegistry(client, self._sandbox_choice, warn)
        self._warn = warn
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
        slots = self.count_slots()
        yield from run_workers(jobs, slots, 0, self._work_on, should_stop, is_dropped, follow_up)

    def count_slots(self) -> int:
        try:
            threads = self._initial_threads()
        except SandboxError as error:
            raise SetupError(f"Nothing can be run, as {error}.") from error
        return max(1, min(threads, self._max_slots or threads))

    def _work_on(self, task: Task, job_queue: JobQueue, cancellation: Cancellation) -> None:
        """Run one slice of a task's cases on a worker, and put back those that it did not reach."""
        # Once a job is known to be slow, a worker takes one slice's worth and leaves the rest.
        max_cases = len(task.job.commands)
        if seconds_per_case := self._seconds_per_case.get(task):
            max_cases = max(1, int(_SLICE_SECONDS / seconds_per_case))
        claimed = job_queue.claim(task, max_cases)
        if not claimed:
            return
        try:
            done = self._send(
                replace(task.job, commands={id: task.job.commands[id] for id in claimed}),
                cancellation.cancelled,
            )
        except SandboxError as error:
            done = Slice([], 0, str(error))
        for case_id, outcome in done.outcomes:
            job_queue.finish(task, case_id, outcome)
            self._seconds_per_case[task] = done.seconds / len(done.outcomes)
        unfinished = claimed[len(done.outcomes) :]
        # A fault counts against only the case that was running. If the slice never started, it
        # counts against none of them.
        failed = unfinished[:1] if done.fault and done.seconds else []
        job_queue.requeue(task, unfinished[len(failed) :])
        if done.fault:
            job_queue.fail(task, failed, Fault(f"We could not run it: {done.fault}"))

    def _send(self, job: Job, stop: threading.Event) -> Slice:
        job = replace(job, workspace=replace(job.workspace, files=dict(job.workspace.files)))
        addresses = list(self._wait_for_workers(stop))
        request = pickle.dumps((self._sandbox_choice, job))
        future = self._client.submit(
            run_slice, request, _SLICE_SECONDS, workers=addresses, pure=False
        )
        done: Slice = self._registry.result(future, addresses, stop)
        return done

    def _initial_threads(self) -> int:
        """Return the cluster's number of threads, after a short wait for workers to be checked.

        Without the wait, the first jobs would all queue on the first worker to be accepted.
        """
        self._last_seen_a_worker = started = time.monotonic()
        while self._registry.accepted()[1] and time.monotonic() - started < _VETTING_SECONDS:
            time.sleep(_WORKER_POLL_SECONDS)
        if pending := self._registry.accepted()[1]:
            self._warn(f"These workers will join when they are ready: {listed(list(pending))}.")
        self._wait_for_workers(threading.Event())
        accepted, pending = self._registry.accepted()
        return sum(accepted.values()) + sum(pending.values())

    def _wait_for_workers(self, stop: threading.Event) -> dict[str, int]:
        """Return the accepted workers, waiting until there is at least one.

        Wait for as long as any worker is being checked. Otherwise wait only briefly, in case one is
        restarting, and then raise SandboxError.
        """
        while True:
            accepted, pending = self._registry.accepted()
            if accepted or pending:
                self._last_seen_a_worker = time.monotonic()
            if accepted:
                return accepted
            waited = time.monotonic() - self._last_seen_a_worker
            timed_out = not pending and waited > _PATIENCE_SECONDS
            if timed_out or stop.wait(_WORKER_POLL_SECONDS):
                raise SandboxError("the cluster has no worker that can be used")


class _WorkerRegistry:
    """Checks each worker that joins the cluster, and remembers which ones may be given work."""

    def __init__(self, client: Client, choice: SandboxChoice, warn: Callable[[str], None]) -> None:
        self._client, self._sandbox_choice, self._warn = client, choice, warn
        self._required: list[tuple[Language, Toolchain]] = []
        self._is_accepted: dict[tuple[str, str], bool] = {}
        self._checks: dict[tuple[str, str], list[Future[Any]]] = {}
        self._lock = threading.Lock()

    def warm_up(self) -> None:
        """Make each worker import the grader now, while we get our own toolchains ready."""
        for address in self._workers():
            fire_and_forget(self._client.submit(worker_version, workers=[address], pure=False))

    def require(self, language: Language, toolchain: Toolchain) -> None:
        """Require workers to have `toolchain`. Call this before any worker is checked."""
        self._required.append((language, toolchain))

    def accepted(self) -> tuple[dict[str, int], dict[str, int]]:
        """Return the accepted workers by address, and those still being checked by name.

        Both map to each worker's number of threads. This also starts checking any new workers.
        """
        accepted, pending = {}, {}
        with self._lock:
            for address, worker in self._workers().items():
                if (key := (address, worker["id"])) not in self._checks:
                    self._checks[key] = self._start_checks(address)
                if key not in self._is_accepted and all(c.done() for c in self._checks[key]):
                    reason = self._reason_to_refuse(address, self._checks[key])
                    self._is_accepted[key] = reason is None
                    if reason:
                        self._warn(f"The worker {worker['name']} is refused: {reason}.")
                if key not in self._is_accepted:
                    pending[str(worker["name"])] = worker["nthreads"]
                elif self._is_accepted[key]:
                    accepted[address] = worker["nthreads"]
        return accepted, pending

    def result(
        self, future: Future[Any], addresses: list[str], stop: threading.Event | None = None
    ) -> Any:
        """Wait for a task's result.

        Raise SandboxError if the task fails, if `stop` is set, or if all the workers at `addresses`
        have gone. In that last case, Dask itself would keep waiting.
        """
        while not (stop and stop.is_set()):
            try:
                return future.result(timeout=_POLL_SECONDS)
            except TimeoutError:
                if self._workers().keys().isdisjoint(addresses):
                    break
            except (Exception, CancelledError) as error:
                raise SandboxError(str(error) or type(error).__name__) from error
        future.cancel()
        raise SandboxError("its worker has gone")

    def _workers(self) -> dict[str, dict[str, Any]]:
        try:
            return dict(self._client.scheduler_info(n_workers=-1)["workers"])
        except (OSError, AttributeError, KeyError, RuntimeError) as error:
            raise SandboxError("the scheduler has gone") from error

    def _start_checks(self, address: str) -> list[Future[Any]]:
        """Ask a worker for its version of the grader, and then for each required toolchain.

        The answers may be slow to come, since the worker may have images to build.
        """
        checks: list[Future[Any]] = [
            self._client.submit(worker_version, workers=[address], pure=False)
        ]
        for language, _ in self._required:
            request = pickle.dumps((self._sandbox_choice, language))
            checks.append(
                self._client.submit(worker_toolchain, request, workers=[address], pure=False)
            )
        return checks

    def _reason_to_refuse(self, address: str, checks: list[Future[Any]]) -> str | None:
        try:
            if (version := self.result(checks[0], [address])) != code_version():
                return f"it has version {version} of grader, and not {code_version()}"
            for (language, ours), check in zip(self._required, checks[1:], strict=True):
                theirs: Toolchain = self.result(check, [address])
                if theirs.version != ours.version:
                    return f"its {language.name} is {theirs.version}, and not {ours.version}"
                if theirs.libraries != ours.libraries:
                    return f"its {language.name} has other libraries, or another pinned image"
        except SandboxError as error:
            return str(error).splitlines()[0].rstrip(".")
        return None


def _is_loopback(address: str) -> bool:
    try:
        host = urlsplit(address if "://" in address else f"tcp://{address}").hostname or ""
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def worker_version() -> str:
    """Return this worker's grader version. Calling it also imports all that a job needs."""
    return code_version()


def worker_toolchain(request: bytes) -> Toolchain:
    """Prepare a language on this worker. `request` is a pickled `SandboxChoice` and `Language`."""
    choice, language = pickle.loads(request)
    assert isinstance(language, Language)
    with _preparing:
        return ready_toolchain(_sandbox(choice), language, _SilentAnnouncer())


def run_slice(request: bytes, max_seconds: float) -> Slice:
    """Run a job's cases until `max_seconds` have passed, and return their outcomes so far.

    `request` is a pickled `SandboxChoice` and `Job`. This has no lasting effect, so it is safe for
    Dask to run it twice.
    """
    choice, job = pickle.loads(request)
    assert isinstance(job, Job)
    started, outcomes, fault = time.monotonic(), [], None
    try:
        runs = execute(job, _sandbox(choice), job.commands.items(), contextlib.nullcontext())
        with contextlib.closing(runs):
            for outcome in runs:
                outcomes.append(outcome)
                if time.monotonic() - started > max_seconds:
                    break
    except GraderError as error:
        fault = str(error)
    return Slice(outcomes, time.monotonic() - started, fault)


@functools.cache
def _sandbox(choice: SandboxChoice) -> Sandbox:
    private = [GRADER, REFERENCE]
    return choose_sandbox(choice.sandbox, choice.base_image, private, warn=lambda _: None)


class _SilentAnnouncer:
    def step(self, message: str) -> None:
        pass

    def detail(self, message: str) -> None:
        pass
