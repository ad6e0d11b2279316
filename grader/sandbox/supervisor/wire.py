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
    """What goes before the blobs, for a sender that would rather not copy them."""
    text = json.dumps({**header, "sizes": [len(blob) for blob in blobs]}).encode()
    return len(text).to_bytes(4, "big") + text


def receive(
    read: Callable[[int], bytes],
    most_bytes: float,
    make_room: Callable[[int], None] = lambda size: None,
) -> tuple[Header, list[bytes]]:
    """`read` returns up to as many bytes as it is asked for, and none at the stream's end.

    `make_room` is called with each part's size, before that part is read.
    """

    def take(size: int) -> bytes:
        nonlocal most_bytes
        most_bytes -= size
        if size < 0 or most_bytes < 0:
            raise ValueError("a message is past its size limit")
        make_room(size)
        # Unlike joining a list, this never holds the bytes twice.
        whole = io.BytesIO()
        while size:
            part = read(min(size, _CHUNK_BYTES))
            if not part:
                raise EOFError("the stream ended")
            whole.write(part)
            size -= len(part)
        return whole.getvalue()

    header = json.loads(take(int.from_bytes(take(4), "big")))
    return header, [take(size) for size in header.pop("sizes")]
