"""A real Dask scheduler and workers on loopback. The tests use it too."""

import contextlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

_AS_DOCUMENTED = {
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
    "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "1s",
}


def eventually(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError
        time.sleep(0.05)


class Cluster(contextlib.ExitStack):
    def __init__(self, folder: Path, protocol: str = "tcp") -> None:
        super().__init__()
        self._folder, self._protocol = folder, protocol
        note = folder / "scheduler.json"
        self.scheduler = self._start(
            "scheduler", "--port=0", f"--scheduler-file={note}", "--dashboard-address=127.0.0.1:0"
        )
        eventually(lambda: note.exists() and note.read_text().endswith("}"))
        self.address: str = json.loads(note.read_text())["address"]

    def add_worker(self, name: str, **variables: str) -> subprocess.Popen[bytes]:
        options = (
            f"--name={name}",
            "--nthreads=1",
            "--no-nanny",
            "--dashboard-address=127.0.0.1:0",
        )
        worker = self._start("worker", self.address, *options, log=name, **variables)
        eventually(lambda: "Registered to" in (self._folder / f"{name}.log").read_text())
        return worker

    def _start(
        self, *words: str, log: str = "scheduler", **variables: str
    ) -> subprocess.Popen[bytes]:
        dask = Path(sys.executable).with_name("dask")
        process = subprocess.Popen(
            [dask, *words, "--host=127.0.0.1", f"--protocol={self._protocol}", "--no-dashboard"],
            cwd=self._folder,
            env={**os.environ, **_AS_DOCUMENTED, **variables},
            stderr=self.enter_context((self._folder / f"{log}.log").open("w")),
        )
        self.callback(process.wait)
        self.callback(process.kill)
        return process
