"""Runs programs with no sandbox, as the user. It is used only if the user asks for that.

This has to work on Windows too, so it can't limit CPU time or memory. Instead, it stops a program
after `WALL_TIME_FACTOR` times its time limit has passed on the clock.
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
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO

from grader.languages.language import Language, StackDump
from grader.model.runs import MB, Command, Limit, Limits, Run
from grader.sandbox.base import (
    LARGE_BYTES,
    Cancellation,
    HostToolchains,
    Session,
    Workspace,
    wait_for_room,
)
from grader.sandbox.supervisor import output_file
from grader.sandbox.supervisor.capture import Capture
from grader.sandbox.supervisor.line_feeder import LineFeeder, showing_prompts, without_prompts
from grader.sandbox.supervisor.stack_dump import GRACE_SECONDS, DumpCapture
from grader.util.errors import SandboxError

_POLL_SECONDS = 0.005

WALL_TIME_FACTOR = 3

# The shell's input closes when the grader ends, however that happens. The shell then kills the
# process group that was named on the last line, if any.
_LIFELINE_SCRIPT = (
    'while read line; do group=$line; done; [ -z "$group" ] || kill -s KILL -- "-$group"'
)

_Guard = Callable[[int | None], None]
"""Tells the lifeline which process group is running now. None means that it has ended."""


class HostSandbox(HostToolchains):
    name = "none"

    @contextlib.contextmanager
    def open(
        self,
        language: Language,
        workspace: Workspace,
        ceiling: Limits,
        cancellation: Cancellation | None = None,
    ) -> Iterator[Session]:
        with (
            tempfile.TemporaryDirectory(prefix="grader-", ignore_cleanup_errors=True) as home,
            _lifeline() as guard,
        ):
            cancelled = (cancellation or Cancellation()).cancelled
            yield _HostSession(Path(home), language, workspace, cancelled, guard)


class _FileCapture:
    """Captures an output as `Capture` does, but keeps it in a file until memory is free for it."""

    def __init__(self, file: IO[bytes], max_bytes: int) -> None:
        self._file = file
        self._max_bytes = max_bytes
        self._head_and_tail = Capture()
        self._size = 0
        self._failure: OSError | None = None

    @property
    def overflowed(self) -> bool:
        return self._size > self._max_bytes

    def add(self, chunk: bytes) -> None:
        self._head_and_tail.add(chunk)
        self._size += len(chunk)
        # A child that outlives its program may still print after the file is closed.
        if not (self.overflowed or self._file.closed):
            try:
                self._file.write(chunk)
            except OSError as error:
                self._failure = error

    def __bytes__(self) -> bytes:
        if self.overflowed:
            return bytes(self._head_and_tail)
        if self._failure:
            raise SandboxError(f"its output can't be kept: {self._failure.strerror}")
        wait_for_room(self._size)
        self._file.seek(0)
        return self._file.read()


class _HostSession:
    """Runs each command in its own temporary copy of the files."""

    def __init__(
        self,
        home: Path,
        language: Language,
        workspace: Workspace,
        cancelled: threading.Event,
        guard: _Guard,
    ) -> None:
        self._home = home
        self._workspace = workspace
        self._environment = {**os.environ, **language.variables}
        # A student's program could print the teacher's token into its own feedback.
        self._environment.pop("GRADER_LMS_TOKEN", None)
        self._stack_dump = language.stack_dump
        self._guard = guard
        self._cancelled = cancelled
        self._built: Path | None = None

    def run(self, command: Command, *, keep: bool = False) -> Run:
        try:
            root = Path(tempfile.mkdtemp(dir=self._home))
            if self._built and not keep:
                shutil.copytree(self._built, root, symlinks=True, dirs_exist_ok=True)
            else:
                _write_files(root, self._workspace.files)
            folder = (root / self._workspace.folder).resolve()
            _write_files(folder, command.files)
            if command.output_file:
                output_file.prepare(str(folder), command.output_file, command.makes_its_folder)
            with tempfile.SpooledTemporaryFile(LARGE_BYTES) as file:
                stdout = _FileCapture(file, command.limits.output_mb * MB)
                run = self._execute(command, folder, stdout)
        except OSError as error:
            raise SandboxError(f"{command.argv[0]} can't be started: {error.strerror}") from error
        unwanted: Path | None = root
        if keep and run.succeeded:
            unwanted, self._built = self._built, root
        if unwanted:
            shutil.rmtree(unwanted, ignore_errors=True)
        return run

    def _start(
        self, command: Command, folder: Path, stdin: IO[bytes], stdout: IO[bytes]
    ) -> "subprocess.Popen[bytes]":
        argv = list(command.argv)
        # Windows would look for ./program in our folder, not in the one that it starts in.
        if argv[0].startswith("./"):
            argv[0] = str(folder / argv[0])
        return subprocess.Popen(
            showing_prompts(argv) if command.drops_prompts else argv,
            cwd=folder,
            env={**self._environment, **command.environment},
            stdin=stdin,
            stdout=stdout,
            stderr=subprocess.PIPE,
            bufsize=0,
            start_new_session=True,
        )

    def _start_with_stdin(
        self, command: Command, folder: Path, stdout: IO[bytes]
    ) -> "subprocess.Popen[bytes]":
        """Start the program. Its stdin is a file, unless the command has it typed."""
        if not command.is_typed:
            with tempfile.TemporaryFile() as file:
                file.write(command.stdin)
                file.seek(0)
                return self._start(command, folder, file, stdout)
        feeder = LineFeeder(command.stdin, stdout.fileno() if command.drops_prompts else None)
        try:
            with open(feeder.stdin, "rb") as pipe:
                process = self._start(command, folder, pipe, stdout)
        except OSError:
            feeder.close()
            raise
        threading.Thread(target=_feed_stdin, args=(feeder, process), daemon=True).start()
        return process

    def _execute(self, command: Command, folder: Path, stdout: _FileCapture) -> Run:
        """Run the program until it ends, runs out of time, prints too much or is cancelled."""
        stderr = Capture()
        started = time.monotonic()
        read_end, write_end = os.pipe()
        receive = Capture().add if command.output_file else stdout.add
        readers = [_StreamReader(os.fdopen(read_end, "rb", buffering=0), receive)]
        with open(write_end, "wb") as pipe:
            process = self._start_with_stdin(command, folder, pipe)
        self._guard(process.pid)
        readers.append(_StreamReader(process.stderr, stderr.add))
        deadline = started + WALL_TIME_FACTOR * command.limits.cpu_seconds
        while process.poll() is None and time.monotonic() < deadline and not stdout.overflowed:
            if self._cancelled.wait(_POLL_SECONDS):
                break
        limit = Limit.CPU if process.poll() is None else None
        stack = b""
        if limit and not (stdout.overflowed or self._cancelled.is_set()):
            stack = _dump_stack(process.pid, readers, self._stack_dump)
        cpu_seconds = _kill(process)
        self._guard(None)
        # A program that ran out of time but used little CPU was waiting, and not computing.
        if cpu_seconds is not None and cpu_seconds < command.limits.cpu_seconds / 2:
            limit = Limit.IDLE
        for reader in readers:
            reader.join(timeout=2)
        if self._cancelled.is_set():
            raise SandboxError("the run was stopped")
        if command.output_file:
            max_bytes = command.limits.output_mb * MB
            stdout.add(output_file.read(str(folder), command.output_file, max_bytes + 1))
        if stdout.overflowed:
            limit = Limit.OUTPUT
        seconds = time.monotonic() - started
        printed = without_prompts(bytes(stdout)) if command.drops_prompts else bytes(stdout)
        if sys.platform == "win32":
            # The same program prints bare newlines when it is marked.
            printed = printed.replace(b"\r\n", b"\n")
        return Run(printed, bytes(stderr), process.wait(), seconds, limit, stack=stack)


class _StreamReader(threading.Thread):
    """A thread that passes a stream's data to `receive`, which may be replaced at any time."""

    def __init__(self, stream: IO[bytes] | None, receive: Callable[[bytes], None]) -> None:
        super().__init__(daemon=True)
        self._stream = stream
        self.receive = receive
        self.start()

    def run(self) -> None:
        assert self._stream
        with self._stream:
            while chunk := self._stream.read(1 << 16):
                self.receive(chunk)


def _dump_stack(pid: int, readers: Sequence[_StreamReader], how: StackDump | None) -> bytes:
    """Signal a running program to print its stack, and return what it prints.

    `readers` are the readers of its stdout and its stderr, in that order.
    """
    if not how or sys.platform == "win32":
        return b""
    dump = DumpCapture(how.start, how.end)
    reader = readers[0 if how.on_stdout else 1]
    reader.receive = dump.add
    with contextlib.suppress(OSError):
        os.kill(pid, getattr(signal, how.signal))
    deadline = time.monotonic() + GRACE_SECONDS
    while reader.is_alive() and not dump.is_complete and time.monotonic() < deadline:
        reader.join(_POLL_SECONDS)
    return bytes(dump)


def _kill(process: "subprocess.Popen[bytes]") -> float | None:
    """Kill the program, and on Unix its children too.

    Return the CPU seconds that it used, or None if it had already ended or this is Windows.
    """
    if sys.platform == "win32":
        process.kill()
    else:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        if process.returncode is None:
            usage = os.wait4(process.pid, 0)[2]
            process.returncode = -signal.SIGKILL
            return usage.ru_utime + usage.ru_stime
    return None


def _write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, contents in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(contents)


def _feed_stdin(feeder: LineFeeder, process: "subprocess.Popen[bytes]") -> None:
    with contextlib.closing(feeder):
        while not feeder.is_done and process.returncode is None:
            time.sleep(feeder.feed(process.pid))


@contextlib.contextmanager
def _lifeline() -> Iterator[_Guard]:
    """Start a shell that kills the running program if the grader itself is killed.

    This does nothing on Windows.
    """
    if sys.platform == "win32":
        yield lambda group: None
    else:
        with subprocess.Popen(
            ["/bin/sh", "-c", _LIFELINE_SCRIPT],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        ) as shell:

            def guard(group: int | None) -> None:
                assert shell.stdin
                with contextlib.suppress(BrokenPipeError):
                    shell.stdin.write(f"{group or ''}\n".encode())

            yield guard
