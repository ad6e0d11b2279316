"""Gives a program its stdin one line at a time, like a person who answers each question in turn.

It is not enough to write a line once the last has been read. Java reads on for as long as more is
available, so a `Scanner` would take lines that are meant for the next one. A line is therefore held
back until the program waits for it.

The feeder can also mark each wait in the program's stdout. `without_prompts` then takes out what
the program had printed as a prompt.

The host's runner uses this too, so it must load on Windows and macOS.
"""

from __future__ import annotations

import contextlib
import io
import os
import select
import sys
import time
from collections.abc import Iterator, Sequence

# A program that waits in `select`, or on a system with no /proc, is never seen to read. It gets its
# next line once it has not been seen running for this long.
_QUIET_SECONDS = 0.02
# On a busy machine that time can pass between two looks, and one look can catch a passing sleep.
_QUIET_LOOKS = 10
# A program that checks for input in a busy loop never waits at all.
_BUSY_SECONDS = 1.0
_MIN_PAUSE_SECONDS = 0.0001
_MAX_PAUSE_SECONDS = 0.01
# With no /proc, the program needs this long to start and to print its prompt.
_QUIET_SECONDS_FOR_A_PROMPT = _QUIET_SECONDS if sys.platform == "linux" else 0.3

# Each line means a short wait, so any after these are given together.
_MAX_LINES = 20_000
# Every system's pipes can hold this much.
_MAX_PIECE_BYTES = 4096

# A thread that waits for a FUSE or 9P file system is shown as asleep, in a kernel function with one
# of these in its name. Rootless engines and Docker Desktop keep their files on those.
_FILE_SERVER_WAITS = ("request_wait_answer", "fuse_", "p9_")

_WAIT_MARK = b"\0\x1e waits \x1e\0"


def showing_prompts(argv: Sequence[str]) -> list[str]:
    """Return a command line that makes C's library print a prompt before it reads, if it can."""
    for folder in os.get_exec_path():
        if os.path.isabs(folder) and os.path.isfile(stdbuf := os.path.join(folder, "stdbuf")):
            # A stdout that is buffered by the line is flushed when an unbuffered stdin is read.
            return [stdbuf, "-i0", "-o0", *argv]
    return list(argv)


def without_prompts(stdout: bytes) -> bytes:
    """Remove the marks of a program's waits, each with the unfinished line before it."""
    *before_waits, rest = stdout.split(_WAIT_MARK)
    return b"".join(part[: part.rfind(b"\n") + 1] for part in before_waits) + rest


class LineFeeder:
    """Writes lines to a pipe, and closes it after the last."""

    def __init__(self, text: bytes, stdout: int | None = None) -> None:
        """Open the pipe. To have each wait marked, pass the writing end of the program's stdout."""
        self._lines = _pieces(text)
        self.stdin, self._write_end = os.pipe()
        """The end for the program. The caller closes it once the program has started."""
        if sys.platform != "win32":
            self._read_end = os.dup(self.stdin)
            os.set_blocking(self._write_end, False)
        self._stdout = None if stdout is None else os.dup(stdout)
        self._quiet_seconds = _QUIET_SECONDS
        if stdout is not None:
            # These empty lines make the program wait for the first real one, and for the end.
            self._lines = [b"", *self._lines, b""]
            self._quiet_seconds = _QUIET_SECONDS_FOR_A_PROMPT
        self._write_line()

    @property
    def is_done(self) -> bool:
        return not self._lines

    def is_holding_back(self) -> bool:
        """Whether the program has read all that it was given, and more is to come."""
        return not self.is_done and self._pipe_is_empty()

    def feed(self, pid: int) -> float:
        """Writes each line that the process is ready for. Returns the seconds to wait next."""
        while not self.is_done and self._is_ready(pid):
            self._write_line()
            time.sleep(_MIN_PAUSE_SECONDS)
        pause = (time.monotonic() - self._written_at) / 10
        return min(max(pause, _MIN_PAUSE_SECONDS), _MAX_PAUSE_SECONDS)

    def close(self) -> None:
        """Drops the lines that are left. The program sees the end of its input."""
        if not self.is_done:
            self._lines.clear()
            self._close_pipe()

    def _write_line(self) -> None:
        # This fails only if the program has closed the pipe, or filled it itself.
        with contextlib.suppress(OSError):
            os.write(self._write_end, self._lines.pop(0))
        self._written_at = time.monotonic()
        self._emptied_at: float | None = None
        self._seen_running_at = 0.0
        self._quiet_looks = 0
        if self.is_done:
            self._close_pipe()

    def _close_pipe(self) -> None:
        os.close(self._write_end)
        if self._stdout is not None:
            os.close(self._stdout)
        if sys.platform != "win32":
            os.close(self._read_end)

    def _is_ready(self, pid: int) -> bool:
        if not self._pipe_is_empty():
            return False
        now = time.monotonic()
        if self._emptied_at is None:
            self._emptied_at = self._seen_running_at = now
        self._quiet_looks += 1
        for thread in _threads(str(pid)):
            if _is_running(thread):
                self._seen_running_at, self._quiet_looks = now, 0
            elif _is_blocked_on(thread, self._write_end):
                return self._mark_the_wait()
        is_quiet = now - self._seen_running_at >= self._quiet_seconds
        if is_quiet and self._quiet_looks >= _QUIET_LOOKS:
            return self._mark_the_wait()
        # A line that is given to a program that is merely slow would hide its next prompt.
        return self._stdout is None and now - self._emptied_at >= _BUSY_SECONDS

    def _mark_the_wait(self) -> bool:
        """Write the mark, if marks are wanted. Return False if stdout has no room for it yet."""
        if self._stdout is None:
            return True
        if sys.platform != "win32":
            poller = select.poll()
            poller.register(self._stdout, select.POLLOUT)
            if not poller.poll(0):
                return False
        with contextlib.suppress(OSError):
            os.write(self._stdout, _WAIT_MARK)
        return True

    def _pipe_is_empty(self) -> bool:
        """On Windows this blocks until the pipe is empty, or the program has ended."""
        if sys.platform == "win32":
            with contextlib.suppress(OSError):
                os.fsync(self._write_end)
            return True
        poller = select.poll()
        poller.register(self._read_end, select.POLLIN)
        return not poller.poll(0)


def _pieces(text: bytes) -> list[bytes]:
    """Split an input into its first lines, and then the rest in pieces that fit in a pipe."""
    stream = io.BytesIO(text)
    pieces: list[bytes] = []
    while len(pieces) < _MAX_LINES and (line := stream.readline(_MAX_PIECE_BYTES)):
        pieces.append(line)
    while piece := stream.read(_MAX_PIECE_BYTES):
        pieces.append(piece)
    return pieces


def _threads(pid: str) -> Iterator[str]:
    """Yields the /proc folder of each thread of a process and of its descendants."""
    pending = [pid]
    while pending:
        tasks = f"/proc/{pending.pop()}/task"
        with contextlib.suppress(OSError):
            for thread in os.listdir(tasks):
                yield f"{tasks}/{thread}"
                pending += _read(f"{tasks}/{thread}/children").split()


def _is_running(thread: str) -> bool:
    """Whether it is on a core, or is waiting for a core or a disk."""
    fields_after_name = _read(f"{thread}/stat").rpartition(") ")[2]
    return fields_after_name.startswith(("R", "D")) or waits_for_a_file_server(thread)


def waits_for_a_file_server(thread: str) -> bool:
    """Return True if a thread that looks asleep is really waiting for its disk."""
    waits_in = _read(f"{thread}/wchan")
    return any(name in waits_in for name in _FILE_SERVER_WAITS)


def _is_blocked_on(thread: str, pipe: int) -> bool:
    """Whether it is in a system call whose first argument is a descriptor of the same pipe."""
    try:
        descriptor = int(_read(f"{thread}/syscall").split()[1], 16)
        return os.readlink(f"{thread}/fd/{descriptor}") == f"pipe:[{os.fstat(pipe).st_ino}]"
    except (IndexError, OSError):
        return False


def _read(path: str) -> str:
    """Reads a file in /proc. Empty if it is gone or forbidden."""
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readall().decode(errors="replace")
    except OSError:
        return ""
