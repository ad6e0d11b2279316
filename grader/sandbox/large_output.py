"""Lets threads take turns to hold a large output, so that memory does not grow with their number.

An output waits in its sandbox until the thread that ran the program has its turn.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from grader.model.runs import MB

LARGE_BYTES = MB

_turn = threading.Lock()


class _ThreadState(threading.local):
    takes_turns = False
    has_turn = False


_this_thread = _ThreadState()


@contextmanager
def taking_turns() -> Iterator[None]:
    """Within this, the thread must call `release` whenever it has let go of an output."""
    _this_thread.takes_turns = True
    try:
        yield
    finally:
        _this_thread.takes_turns = False
        release()


def wait_for_room(size: int) -> None:
    """A sandbox calls this before it reads an output of `size` bytes into memory."""
    if size > LARGE_BYTES and _this_thread.takes_turns and not _this_thread.has_turn:
        _turn.acquire()
        _this_thread.has_turn = True


def release() -> None:
    if _this_thread.has_turn:
        _this_thread.has_turn = False
        _turn.release()
