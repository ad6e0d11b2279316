"""Runs one command as a new process, and leaves none of its processes behind."""

from __future__ import annotations

import contextlib
import os
import resource
import select
import signal
import time
from collections.abc import Callable

from grader.sandbox.supervisor import output_file, wire
from grader.sandbox.supervisor.capture import Capture
from grader.sandbox.supervisor.line_feeder import LineFeeder, showing_prompts
from grader.sandbox.supervisor.meter import SAMPLE_SECONDS, Meter
from grader.sandbox.supervisor.processes import Launcher, reap
from grader.sandbox.supervisor.stack_dump import GRACE_SECONDS, DumpCapture

_MB = 1024 * 1024
_HOST_FD = 0
_SMALL_READ_BYTES, _GATHER_SECONDS = 4096, 0.0005


class Executor:
    def __init__(
        self,
        disk_used: Callable[[], int],
        dump: tuple[str, bool, str, str] | None,
        launcher: Launcher,
    ) -> None:
        self._disk_used, self._dump = disk_used, dump
        self._launcher = launcher
        self._child_ended, wake = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)

    def run(self, request: wire.Header, stdin: bytes) -> tuple[wire.Header, list[bytearray]]:
        """Run a command in the working directory, and return the reply for the host."""
        limits = request["limits"]
        (stdout, stdout_end), (stderr, stderr_end) = os.pipe(), os.pipe()
        argv, feeder = _command_and_feeder(request, stdin, stdout_end)
        stdin_file = feeder.stdin if feeder else _unnamed_file(stdin)
        folder, max_bytes = os.getcwd(), limits["output_mb"] * _MB
        if marked_file := request["output_file"]:
            output_file.prepare(folder, marked_file, request["makes_its_folder"])
        self._launcher.warm_up(argv if request["warm"] else None)
        meter = Meter(limits, self._disk_used, self._launcher.waiting_pid)
        stdio = stdin_file, stdout_end, stderr_end
        pid = self._launcher.start(argv, request["environment"], stdio, meter)
        # Sampling could miss one big file that is gone again at once.
        with contextlib.suppress(OSError):
            resource.prlimit(pid, resource.RLIMIT_FSIZE, ((limits["disk_mb"] + 1) * _MB,) * 2)

        answer = Capture(max_bytes)
        streams = {stdout: Capture() if marked_file else answer, stderr: Capture()}
        deadline = time.monotonic() + request["wall_seconds"]
        status = self._watch(pid, meter, streams, answer, feeder, deadline)
        stack, dump_stream = b"", None
        if self._dump and status is None and meter.limit_passed() in ("cpu", "idle"):
            name, on_stdout, start, end = self._dump
            dump_stream = stdout if on_stdout else stderr
            if select.select([dump_stream], [], [], 0)[0]:
                streams[dump_stream].add(os.read(dump_stream, _MB))
            stack = _dump_stack(pid, getattr(signal, name), dump_stream, DumpCapture(start, end))
        self._launcher.clean_up(meter)
        if feeder:
            feeder.close()
        for descriptor, capture in streams.items():
            with open(descriptor, "rb", buffering=0) as rest:
                if descriptor != dump_stream:
                    capture.add(rest.readall())
        if marked_file:
            answer.add(output_file.read(folder, marked_file, max_bytes + 1))

        limit = "output" if answer.overflowed else meter.limit_passed()
        if status == -signal.SIGXFSZ:
            limit = "disk"
        # What the machine had too little of, though the command was within its limits.
        shortage = None
        if status is None and limit is None:
            shortage = "cpu"
        elif status and limit is None and meter.memory_ran_out():
            shortage = "memory"
        reply = {
            "exit_status": -signal.SIGKILL if status is None else status,
            "cpu_seconds": meter.cpu_seconds,
            "limit": limit,
            "shortage": shortage,
        }
        return reply, [answer.data, streams[stderr].data, bytearray(stack)]

    def _watch(
        self,
        pid: int,
        meter: Meter,
        streams: dict[int, Capture],
        answer: Capture,
        feeder: LineFeeder | None,
        deadline: float,
    ) -> int | None:
        """Return the command's exit status, or None if it has to be stopped."""
        poller = select.poll()
        for descriptor in (*streams, self._child_ended, _HOST_FD):
            poller.register(descriptor, select.POLLIN)

        def is_waiting_for_us() -> bool:
            if feeder and feeder.is_holding_back():
                return True
            return any(fd in streams and event & select.POLLIN for fd, event in poller.poll(0))

        while not answer.overflowed and time.monotonic() < deadline:
            pause = feeder.feed(pid) if feeder and not feeder.is_done else SAMPLE_SECONDS
            for descriptor, _ in poller.poll(pause * 1000):
                if descriptor == _HOST_FD:
                    # The host sends nothing during a command, so this means it disconnected.
                    raise EOFError
                chunk = os.read(descriptor, 1 << 16)
                if not chunk:
                    poller.unregister(descriptor)
                elif descriptor in streams:
                    streams[descriptor].add(chunk)
                    self._let_output_gather(len(chunk))
                elif (status := reap(meter, os.WNOHANG).get(pid)) is not None:
                    return status
            if meter.sample_is_due():
                meter.sample(is_waiting_for_us)
                meter.count_writes(pid, len(answer.data))
                if meter.limit_passed():
                    break
        return None

    def _let_output_gather(self, bytes_read: int) -> None:
        """Pauses after a small read, since waking for each line costs more than printing it."""
        if bytes_read < _SMALL_READ_BYTES:
            select.select([self._child_ended], [], [], _GATHER_SECONDS)


def _command_and_feeder(
    request: wire.Header, stdin: bytes, stdout: int
) -> tuple[list[str], LineFeeder | None]:
    """Return the command to start, and what types its input if that is not a file."""
    if request["marks_waits"]:
        return showing_prompts(request["argv"]), LineFeeder(stdin, stdout)
    return request["argv"], LineFeeder(stdin) if request["stdin_by_line"] else None


def _dump_stack(pid: int, signal_number: int, stream: int, dump: DumpCapture) -> bytes:
    with contextlib.suppress(OSError):
        os.kill(pid, signal_number)
    deadline = time.monotonic() + GRACE_SECONDS
    while not dump.is_complete and (seconds := deadline - time.monotonic()) > 0:
        if not select.select([stream], [], [], seconds)[0] or not (chunk := os.read(stream, _MB)):
            break
        dump.add(chunk)
    return bytes(dump)


def _unnamed_file(contents: bytes) -> int:
    path = f".{os.urandom(8).hex()}"
    descriptor = os.open(path, os.O_CREAT | os.O_EXCL | os.O_RDWR, 0o600)
    os.unlink(path)
    os.pwrite(descriptor, contents, 0)
    return descriptor
