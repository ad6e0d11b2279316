"""Takes a runtime's stack dump out of what a stopped program prints."""

from __future__ import annotations

from grader.sandbox.supervisor.capture import Capture

GRACE_SECONDS = 1.0
"""The longest that a stopped program is given to print its dump."""


class DumpCapture:
    """Keeps what comes from `start` on. The program may print more before it gets the signal."""

    def __init__(self, start: str, end: str) -> None:
        self._start, self._end = start.encode(), end.encode()
        self._before = b""
        self._dump = Capture()

    @property
    def is_complete(self) -> bool:
        return bool(self._end) and self._end in self._dump.data

    def add(self, chunk: bytes) -> None:
        if self._dump.data:
            self._dump.add(chunk)
            return
        before, start, rest = (self._before + chunk).partition(self._start)
        self._before = before[-len(self._start) :]
        self._dump.add(start + rest)

    def __bytes__(self) -> bytes:
        return bytes(self._dump)
