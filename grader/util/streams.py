"""Keeps the program running when stdout or stderr is closed, missing or on a full disk."""

import errno
import io
import os
import sys
from collections.abc import Callable
from typing import Any, TextIO

# Windows reports a closed pipe as EINVAL.
_CLOSED_PIPE_ERRORS = (errno.EPIPE, errno.EINVAL)


def run_guarded(command: Callable[[], int]) -> int:
    """Run a program's main function with guarded streams, and return its exit status.

    Success becomes 1 if stdout could not be written, unless its reader chose to stop reading or the
    command has called `allow_lost_output`.
    """
    # Fill any closed standard descriptor, so that a file opened later can't get it. It is opened
    # read-only, so that writing to it fails and the loss is noticed.
    while (descriptor := os.open(os.devnull, os.O_RDONLY)) <= 2:
        pass
    os.close(descriptor)
    sys.stdout, guard = _guarded(sys.stdout, 1)
    sys.stderr, _ = _guarded(sys.stderr, 2)
    status = command()
    sys.stdout.flush()
    if not guard.failure or guard.failure.errno in _CLOSED_PIPE_ERRORS:
        return status
    print(f"The standard output can't be written: {guard.failure.strerror}.", file=sys.stderr)
    if status == 0 and guard.is_essential:
        return 1
    return status


def allow_lost_output() -> None:
    """Keep a failure to write stdout from failing a command whose results are in files."""
    guard = getattr(sys.stdout.buffer, "raw", None)
    if isinstance(guard, _GuardedStream):
        guard.is_essential = False


class _GuardedStream(io.RawIOBase):
    """A stream that records its first write error, and discards all output after that."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        # Bypass the stream's own buffer, which would fail again when Python flushes it at exit.
        self._target = getattr(stream.buffer, "raw", stream.buffer)
        self.failure: OSError | None = None
        self.is_essential = True

    def write(self, data: Any) -> int | None:
        if not self.failure:
            try:
                written: int | None = self._target.write(data)
                return written
            except OSError as error:
                self.failure = error
        return len(data)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return int(self._stream.fileno())

    def isatty(self) -> bool:
        return bool(self._stream.isatty())


def _guarded(stream: Any, descriptor: int) -> tuple[TextIO, _GuardedStream]:
    """Wrap a standard stream, and return the new text stream and its guard."""
    if stream is None:
        stream = io.TextIOWrapper(io.FileIO(descriptor, "w", closefd=False), "utf-8")
    guard = _GuardedStream(stream)
    text = io.TextIOWrapper(
        io.BufferedWriter(guard), stream.encoding, "replace", line_buffering=True
    )
    return text, guard
