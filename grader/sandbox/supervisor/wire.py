"""Messages between the host and the supervisor: a JSON header, then blobs of stated sizes.

Every part has its length in front, because some of Docker's transports can't half-close.
"""

from __future__ import annotations

import json
from collections.abc import Callable, Sequence

TYPE_CHECKING = False  # The typing module is slow to import, and each sandbox would pay for it.
if TYPE_CHECKING:
    from typing import Any

    Header = dict[str, Any]


def encode(header: Header, blobs: Sequence[bytes] = ()) -> bytes:
    text = json.dumps({**header, "sizes": [len(blob) for blob in blobs]}).encode()
    return b"".join([len(text).to_bytes(4, "big"), text, *blobs])


def receive(read: Callable[[int], bytes], most_bytes: float) -> tuple[Header, list[bytes]]:
    """`read` returns up to as many bytes as it is asked for, and none at the stream's end."""

    def take(size: int) -> bytes:
        nonlocal most_bytes
        most_bytes -= size
        if size < 0 or most_bytes < 0:
            raise ValueError("a message is past its size limit")
        parts = []
        while size:
            part = read(size)
            if not part:
                raise EOFError("the stream ended")
            parts.append(part)
            size -= len(part)
        return b"".join(parts)

    header = json.loads(take(int.from_bytes(take(4), "big")))
    return header, [take(size) for size in header.pop("sizes")]
