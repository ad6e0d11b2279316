"""Holds a stream's output, capped while it is read."""

from __future__ import annotations

KEPT_BYTES = 16 * 1024


class Capture:
    """Keeps everything up to `max_bytes`. Past that it keeps only the start and the end."""

    def __init__(self, max_bytes: int = 2 * KEPT_BYTES) -> None:
        self._max_bytes = max_bytes
        self.data = bytearray()
        self.overflowed = False

    def add(self, chunk: bytes) -> None:
        self.data += chunk
        if self.overflowed or len(self.data) > self._max_bytes:
            self.overflowed = True
            del self.data[KEPT_BYTES:-KEPT_BYTES]

    def __bytes__(self) -> bytes:
        return bytes(self.data)
