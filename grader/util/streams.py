"""Standard streams whose failure stops no work: a closed pipe, a full disk, or none at all."""

import errno
import io
import os
import sys
from collections.abc import Callable
from typing import Any, TextIO

# Windows reports a closed pipe as EINVAL.
_READER_HAS_LEFT = (errno.EPIPE, errno.EINVAL)


class _Guard(io.RawIOBase):
    """Notes the first failure to write, and discards everything from then on."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        # Past the stream's own buffer, which would fail again when Python flushes it at exit.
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


def run_guarded(command: Callable[[], int]) -> int:
    """Runs a program's main function, and returns its exit status.

    Success becomes 1 if stdout could not be written, unless its reader chose to stop reading or
    the command has called `allow_lost_output`.
    """
    # A file that is opened later must not take the place of a closed stream. These can't be
    # written, so what is printed to them is known to be lost.
    while (descriptor := os.open(os.devnull, os.O_RDONLY)) <= 2:
        pass
    os.close(descriptor)
    sys.stdout, guard = _guarded(sys.stdout, 1)
    sys.stderr, _ = _guarded(sys.stderr, 2)
    status = command()
    sys.stdout.flush()
    if not guard.failure or guard.failure.errno in _READER_HAS_LEFT:
        return status
    print(f"The standard output can't be written: {guard.failure.strerror}.", file=sys.stderr)
    return status or int(guard.is_essential)


def allow_lost_output() -> None:
    """For a command whose results are in files, and which prints only a summary."""
    guard = getattr(sys.stdout.buffer, "raw", None)
    if isinstance(guard, _Guard):
        guard.is_essential = False


def _guarded(stream: Any, descriptor: int) -> tuple[TextIO, _Guard]:
    if stream is None:
        stream = io.TextIOWrapper(io.FileIO(descriptor, "w", closefd=False), "utf-8")
    guard = _Guard(stream)
    text = io.TextIOWrapper(
        io.BufferedWriter(guard), stream.encoding, "replace", line_buffering=True
    )
    return text, guard
