"""What runs on a Dask worker. It is sent programs and inputs, and never an answer."""

import contextlib
import functools
import pickle
import threading
import time
from dataclasses import dataclass

from grader.languages.language import Language
from grader.model.runs import BuildFailure, Run, Toolchain
from grader.runner.job import Job, execute
from grader.sandbox.base import Sandbox
from grader.sandbox.choice import choose_sandbox
from grader.sandbox.toolchain import ready_toolchain
from grader.util.errors import GraderError
from grader.util.installation import GRADER, REFERENCE, code_version

_preparing = threading.Lock()


@dataclass(frozen=True)
class Setting:
    """The marker's choice of sandbox."""

    sandbox: str
    base_image: str | None


@dataclass(frozen=True)
class Slice:
    outcomes: list[tuple[str, Run | BuildFailure]]
    seconds: float
    fault: str | None


class _Unwatched:
    def step(self, message: str) -> None:
        pass

    def detail(self, message: str) -> None:
        pass


def version_here() -> str:
    """Being in this module, it also makes the worker import all that a job needs."""
    return code_version()


def toolchain_here(request: bytes) -> Toolchain:
    setting, language = pickle.loads(request)
    assert isinstance(language, Language)
    with _preparing:
        return ready_toolchain(_sandbox(setting), language, _Unwatched())


def run_slice(request: bytes, most_seconds: float) -> Slice:
    """Runs a job's cases until the time is up. It changes nothing, so it may be run twice."""
    setting, job = pickle.loads(request)
    assert isinstance(job, Job)
    began, outcomes, fault = time.monotonic(), [], None
    try:
        runs = execute(job, _sandbox(setting), job.commands, contextlib.nullcontext())
        with contextlib.closing(runs):
            for outcome in runs:
                outcomes.append(outcome)
                if time.monotonic() - began > most_seconds:
                    break
    except GraderError as error:
        fault = str(error)
    return Slice(outcomes, time.monotonic() - began, fault)


@functools.cache
def _sandbox(setting: Setting) -> Sandbox:
    private = [GRADER, REFERENCE]
    return choose_sandbox(setting.sandbox, setting.base_image, private, warn=lambda _: None)
