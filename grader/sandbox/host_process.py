"""Reads from an unsandboxed program, and stops it."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from typing import IO

from grader.languages.language import StackDump
from grader.sandbox.supervisor.stack_dump import GRACE_SECONDS, DumpCapture

POLL_SECONDS = 0.005


class Reader(threading.Thread):
    """Passes all that comes on a stream to `receive`, which may be replaced at any time."""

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


def dump_stack(pid: int, readers: Sequence[Reader], how: StackDump | None) -> bytes:
    """Asks a running program where it is. `readers` are those of its stdout and stderr."""
    if not how or sys.platform == "win32":
        return b""
    dump = DumpCapture(how.start, how.end)
    reader = readers[0 if how.on_stdout else 1]
    reader.receive = dump.add
    with contextlib.suppress(OSError):
        os.kill(pid, getattr(signal, how.signal))
    deadline = time.monotonic() + GRACE_SECONDS
    while reader.is_alive() and not dump.is_complete and time.monotonic() < deadline:
        reader.join(POLL_SECONDS)
    return bytes(dump)


def kill(process: "subprocess.Popen[bytes]") -> float | None:
    """Ends the program and its children. Returns its CPU seconds, if it was running and we can."""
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
