"""Messages between the host and the supervisor: a JSON header, then blobs of stated sizes.

Every part has its length in front, because some of Docker's transports can't half-close.
"""

from __future__ import annotations

import io
import json
from collections.abc import Callable, Sequence

TYPE_CHECKING = False  # The typing module is slow to import, and each sandbox would pay for it.
if TYPE_CHECKING:
    from typing import Any

    Header = dict[str, Any]

_CHUNK_BYTES = 1 << 20


def encode(header: Header, blobs: Sequence[bytes] = ()) -> bytes:
    return b"".join([encode_header(header, blobs), *blobs])


def encode_header(header: Header, blobs: Sequence[bytes | bytearray]) -> bytes:
    """Encodes only the header, so that a sender can write the blobs without copying them."""
    text = json.dumps({**header, "sizes": [len(blob) for blob in blobs]}).encode()
    return len(text).to_bytes(4, "big") + text


def receive(
    read: Callable[[int], bytes],
    max_bytes: float,
    make_room: Callable[[int], None] = lambda size: None,
) -> tuple[Header, list[bytes]]:
    """Reads one message of at most `max_bytes`.

    `read` returns up to as many bytes as it is asked for, and none at the stream's end.
    `make_room` is called with each part's size, before that part is read.
    """

    def read_exactly(size: int) -> bytes:
        nonlocal max_bytes
        max_bytes -= size
        if size < 0 or max_bytes < 0:
            raise ValueError("a message is past its size limit")
        make_room(size)
        # Unlike joining a list, this never holds the bytes twice.
        buffer = io.BytesIO()
        while size:
            part = read(min(size, _CHUNK_BYTES))
            if not part:
                raise EOFError("the stream ended")
            buffer.write(part)
            size -= len(part)
        return buffer.getvalue()

    header = json.loads(read_exactly(int.from_bytes(read_exactly(4), "big")))
    return header, [read_exactly(size) for size in header.pop("sizes")]
