"""Notes when a request's last byte arrives, which is the time of an upload.

waitress reads a whole request before it gives it to one of the app's threads. In a rush that can
be seconds later, so the app's own clock could make an upload late.
"""

import time
from datetime import UTC, datetime

from flask import request
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.utilities import Error

NO_ROOM = (
    "The server's disk is full or failing, so nothing was handed in. Keep your files as they are, "
    "and tell the course's staff at once."
)

# waitress writes the names of a client's headers in capitals, so no client can send this one.
_HEADER = "arrived_at"


class _NoRoomError(Error):
    code, reason = 507, "Insufficient Storage"


class _TimingParser(HTTPRequestParser):
    def received(self, data: bytes) -> int:
        try:
            consumed = super().received(data)
        except OSError:
            # A large body goes to a temporary file.
            self.error, self.completed = _NoRoomError(NO_ROOM), True
            return len(data)
        if self.completed:
            self.headers[_HEADER] = repr(time.time())  # type: ignore[index]
        return consumed


class TimingChannel(HTTPChannel):
    parser_class = _TimingParser


def arrival() -> datetime:
    """Return when this request's last byte arrived."""
    return datetime.fromtimestamp(float(request.environ.get(f"HTTP_{_HEADER}", time.time())), UTC)
