"""Which workers may be given work. Marks must not depend on where a program ran."""

# Before Dask 2025.12, `Future[...]` can't be evaluated.
from __future__ import annotations

import pickle
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any

from distributed import Client, Future, fire_and_forget

from grader.languages.language import Language
from grader.model.runs import Toolchain
from grader.runner.cluster.worker import SandboxChoice, worker_toolchain, worker_version
from grader.util.errors import SandboxError
from grader.util.installation import code_version

_POLL_SECONDS = 1


class WorkerRegistry:
    def __init__(self, client: Client, choice: SandboxChoice, warn: Callable[[str], None]) -> None:
        self._client, self._sandbox_choice, self._warn = client, choice, warn
        self._required: list[tuple[Language, Toolchain]] = []
        self._is_accepted: dict[tuple[str, str], bool] = {}
        self._checks: dict[tuple[str, str], list[Future[Any]]] = {}
        self._lock = threading.Lock()

    def warm_up(self) -> None:
        """Makes each worker import the grader now, while we get our own toolchains ready."""
        for address in self._workers():
            fire_and_forget(self._client.submit(worker_version, workers=[address], pure=False))

    def require(self, language: Language, toolchain: Toolchain) -> None:
        self._required.append((language, toolchain))

    def accepted(self) -> tuple[dict[str, int], dict[str, int]]:
        """Returns thread counts: accepted workers' by address, and unchecked workers' by name."""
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
        """Waits for a result. Unlike Dask, it raises SandboxError once the workers have gone."""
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
        """Asks a worker for its versions. This may be slow, since it may have images to build."""
        requests = [
            pickle.dumps((self._sandbox_choice, language)) for language, _ in self._required
        ]
        calls: list[tuple[Any, ...]] = [
            (worker_version,),
            *((worker_toolchain, r) for r in requests),
        ]
        return [self._client.submit(*call, workers=[address], pure=False) for call in calls]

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
