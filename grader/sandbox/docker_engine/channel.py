"""Reads and writes the standard streams of a running container."""

import contextlib
import socket
from collections.abc import Iterator
from typing import Any

from docker.utils import socket as frames

from grader.sandbox.supervisor.capture import Capture


class AttachedChannel:
    """A `Channel` over a container's attached stream.

    The engine mixes stdout and stderr in that stream. It sends them in frames, each with an 8-byte
    header that says which of the two it belongs to, and how long it is.
    """

    def __init__(self, attached: Any) -> None:
        self._attached = attached
        # The SDK wraps a plain socket in a read-only object, but not TLS, ssh or a named pipe.
        self._socket = getattr(attached, "_sock", attached)
        self._socket.settimeout(None)
        self._left_in_frame = 0
        self._stderr = Capture()

    def write(self, data: bytes) -> None:
        with _as_os_error():
            self._socket.sendall(data)

    def read(self, max_bytes: int) -> bytes:
        while not self._left_in_frame:
            header = self._read_exactly(8)
            size = int.from_bytes(header[4:], "big")
            if header[0] == frames.STDOUT:
                self._left_in_frame = size
            else:
                self._stderr.add(self._read_exactly(size))
        data = self._receive(min(max_bytes, self._left_in_frame))
        self._left_in_frame -= len(data)
        return data

    def disconnect(self) -> None:
        with contextlib.suppress(OSError), _as_os_error():
            self._socket.shutdown(socket.SHUT_RDWR)

    def stderr_tail(self) -> str:
        return bytes(self._stderr).decode(errors="replace")[-500:]

    def close(self) -> None:
        self.disconnect()
        # Closing the response closes the stream, and gives its connection back to the pool.
        with contextlib.suppress(OSError), _as_os_error():
            getattr(self._attached, "_response", self._attached).close()

    def _receive(self, max_bytes: int) -> bytes:
        with _as_os_error():
            return bytes(self._socket.recv(max_bytes))

    def _read_exactly(self, size: int) -> bytes:
        """Read `size` bytes. The SDK's reader polls first, and so misses what TLS has buffered."""
        data = b""
        while len(data) < size:
            part = self._receive(size - len(data))
            if not part:
                raise EOFError("the container ended")
            data += part
        return data


@contextlib.contextmanager
def _as_os_error() -> Iterator[None]:
    """Turn any stream's errors into OSError. Named pipes and ssh raise errors of their own."""
    try:
        yield
    except Exception as error:
        raise OSError(str(error)) from error
