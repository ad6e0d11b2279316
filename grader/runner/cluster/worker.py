"""Holds the functions that run on a Dask worker, which gets programs and inputs but no answers."""

import contextlib
import functools
import pickle
import threading
import time
from dataclasses import dataclass

from grader.languages.language import Language
from grader.model.runs import BuildFailure, Run, Toolchain
from grader.runner.job import Job, execute
from grader.sandbox.base import Sandbox, ready_toolchain
from grader.sandbox.choice import choose_sandbox
from grader.util.errors import GraderError
from grader.util.hashing import GRADER, REFERENCE, code_version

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


class _SilentAnnouncer:
    def step(self, message: str) -> None:
        pass

    def detail(self, message: str) -> None:
        pass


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
