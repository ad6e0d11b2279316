"""Runs one command as a new process, and leaves none of its processes behind."""

from __future__ import annotations

import contextlib
import os
import resource
import select
import signal
import time
from typing import Any, NoReturn

from grader.sandbox.supervisor.capture import Capture
from grader.sandbox.supervisor.confinement import become_program
from grader.sandbox.supervisor.meter import SAMPLE_SECONDS, Meter

_MB = 1024 * 1024
_HOST = 0


class Executor:
    def __init__(self, folder: str, environment: dict[str, str], limit_processes: bool) -> None:
        self._folder = folder
        self._environment = environment
        self._limit_processes = limit_processes
        self._child_ended, wake = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)

    def run(self, request: dict[str, Any], stdin: bytes) -> tuple[dict[str, Any], list[bytes]]:
        limits = request["limits"]
        stdin_file = _unnamed_file(stdin)
        meter = Meter(limits)
        (stdout, stdout_end), (stderr, stderr_end) = os.pipe(), os.pipe()
        complaints, complaints_end = os.pipe()
        pid = os.fork()
        if pid == 0:
            self._execute(request, (stdin_file, stdout_end, stderr_end), complaints_end)
        for child_only in (stdin_file, stdout_end, stderr_end, complaints_end):
            os.close(child_only)

        streams = {stdout: Capture(limits["output_mb"] * _MB), stderr: Capture()}
        deadline = time.monotonic() + request["wall_seconds"]
        status = self._watch(pid, meter, streams, deadline)
        _end_every_process(meter)
        for descriptor, capture in streams.items():
            with open(descriptor, "rb", buffering=0) as rest:
                capture.add(rest.readall())
        with open(complaints, "rb", buffering=0) as file:
            if complaint := file.readall():
                raise OSError(complaint.decode(errors="replace"))

        limit = "output" if streams[stdout].overflowed else meter.limit_passed()
        if status == -signal.SIGXFSZ:
            limit = "disk"
        if status is None and limit is None:
            raise TimeoutError("the machine is too busy to give the program its CPU time")
        if status and limit is None and meter.memory_ran_out():
            raise MemoryError("the machine ran out of memory. Try fewer --jobs")
        reply = {
            "exit_status": -signal.SIGKILL if status is None else status,
            "cpu_seconds": meter.cpu_seconds,
            "limit": limit,
        }
        return reply, [bytes(capture) for capture in streams.values()]

    def _watch(
        self, pid: int, meter: Meter, streams: dict[int, Capture], deadline: float
    ) -> int | None:
        """The command's exit status, or None if it has to be stopped."""
        stdout = next(iter(streams.values()))
        poller = select.poll()
        for descriptor in (*streams, self._child_ended, _HOST):
            poller.register(descriptor, select.POLLIN)
        while not stdout.overflowed and time.monotonic() < deadline:
            for descriptor, _ in poller.poll(SAMPLE_SECONDS * 1000):
                if descriptor == _HOST:
                    # The host says nothing during a command, so it has gone.
                    raise EOFError
                chunk = os.read(descriptor, 1 << 16)
                if not chunk:
                    poller.unregister(descriptor)
                elif descriptor in streams:
                    streams[descriptor].add(chunk)
                elif (status := _reap(meter, os.WNOHANG).get(pid)) is not None:
                    return status
            if meter.sample_is_due():
                meter.sample()
                if meter.limit_passed():
                    break
        return None

    def _execute(
        self, request: dict[str, Any], standard: tuple[int, int, int], complaints: int
    ) -> NoReturn:
        words, limits = request["words"], request["limits"]
        try:
            for number, descriptor in enumerate(standard):
                os.dup2(descriptor, number)
            os.chdir(self._folder)
            become_program()
            _cap(resource.RLIMIT_CORE, 0)
            _cap(resource.RLIMIT_NOFILE, 1024)
            _cap(resource.RLIMIT_STACK, 64 * _MB)
            _cap(resource.RLIMIT_FSIZE, (limits["disk_mb"] + 1) * _MB)
            if self._limit_processes:
                _cap(resource.RLIMIT_NPROC, limits["processes"] + 1)
            os.execvpe(words[0], words, self._environment)
        except OSError as error:
            os.write(complaints, f"{words[0]} can't be started: {error.strerror}".encode())
        except BaseException as error:
            os.write(complaints, repr(error).encode())
        finally:
            os._exit(127)


def _cap(kind: int, value: int) -> None:
    hard = resource.getrlimit(kind)[1]
    if hard != resource.RLIM_INFINITY:
        value = min(value, hard)
    resource.setrlimit(kind, (value, value))


def _unnamed_file(contents: bytes) -> int:
    descriptor = os.open("/tmp", os.O_TMPFILE | os.O_RDWR, 0o600)
    os.pwrite(descriptor, contents, 0)
    return descriptor


def _reap(meter: Meter, options: int) -> dict[int, int]:
    """The exit status of each process that has ended. Orphans are ours too, as process 1."""
    statuses = {}
    with contextlib.suppress(ChildProcessError):
        while (ended := os.wait4(-1, options))[0]:
            pid, status, usage = ended
            meter.note_exit(usage)
            statuses[pid] = os.waitstatus_to_exitcode(status)
    return statuses


def _end_every_process(meter: Meter) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.kill(-1, signal.SIGKILL)
    _reap(meter, 0)
