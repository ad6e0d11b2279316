"""No sandbox: programs run as the user, who must have asked for that.

It uses nothing that Windows lacks, so it can't measure CPU time or memory. It allows a multiple of
the time limit on the clock instead.
"""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO

from grader.errors import SandboxError
from grader.languages.language import Language
from grader.sandbox.base import MB, Command, Limit, Limits, Run, Session, Workspace
from grader.sandbox.host_toolchains import HostToolchains
from grader.sandbox.supervisor.capture import Capture

_CLOCK_FACTOR = 3


class HostSandbox(HostToolchains):
    name = "none"

    def __init__(self) -> None:
        self._aborted = threading.Event()

    @contextlib.contextmanager
    def open(self, language: Language, workspace: Workspace, ceiling: Limits) -> Iterator[Session]:
        with tempfile.TemporaryDirectory(prefix="grader-", ignore_cleanup_errors=True) as home:
            yield _HostSession(Path(home), language, workspace, self._aborted)

    def abort(self) -> None:
        self._aborted.set()


class _HostSession:
    def __init__(
        self, home: Path, language: Language, workspace: Workspace, aborted: threading.Event
    ) -> None:
        self._home = home
        self._workspace = workspace
        self._environment = {**os.environ, **language.environment}
        self._aborted = aborted
        self._built: Path | None = None

    def run(self, command: Command, *, keep: bool = False) -> Run:
        try:
            root = Path(tempfile.mkdtemp(dir=self._home))
            if self._built:
                shutil.copytree(self._built, root, symlinks=True, dirs_exist_ok=True)
            else:
                _write(root, self._workspace.files)
            _write(root / self._workspace.folder, command.files)
            run = self._execute(command, root / self._workspace.folder)
        except OSError as error:
            raise SandboxError(f"{command.words[0]} can't be started: {error.strerror}") from error
        if keep and run.succeeded:
            self._built = root
        else:
            shutil.rmtree(root, ignore_errors=True)
        return run

    def _execute(self, command: Command, folder: Path) -> Run:
        stdout, stderr = Capture(command.limits.output_mb * MB), Capture()
        # Windows would look for ./program in our folder, not in the one that it starts in.
        program = folder / command.words[0] if command.words[0][:2] == "./" else command.words[0]
        with tempfile.TemporaryFile() as stdin:
            stdin.write(command.stdin)
            stdin.seek(0)
            started = time.monotonic()
            process = subprocess.Popen(
                [program, *command.words[1:]],
                cwd=folder,
                env=self._environment,
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                bufsize=0,
                start_new_session=True,
            )
        readers = [
            threading.Thread(target=_drain, args=pair, daemon=True)
            for pair in ((process.stdout, stdout), (process.stderr, stderr))
        ]
        for reader in readers:
            reader.start()
        deadline = started + _CLOCK_FACTOR * command.limits.cpu_seconds
        while process.poll() is None and time.monotonic() < deadline and not stdout.overflowed:
            if self._aborted.wait(0.005):
                break
        limit = Limit.CPU if process.poll() is None else None
        _kill(process)
        for reader in readers:
            reader.join(timeout=2)
        if self._aborted.is_set():
            raise SandboxError("the run was stopped")
        limit = Limit.OUTPUT if stdout.overflowed else limit
        return Run(bytes(stdout), bytes(stderr), process.wait(), time.monotonic() - started, limit)


def _write(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, contents in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(contents)


def _drain(stream: IO[bytes], capture: Capture) -> None:
    with stream:
        while chunk := stream.read(1 << 16):
            capture.add(chunk)


def _kill(process: "subprocess.Popen[bytes]") -> None:
    if sys.platform == "win32":
        process.kill()
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
