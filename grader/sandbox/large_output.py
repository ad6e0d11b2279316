"""Lets only one thread at a time hold a large output, so memory does not grow with --jobs.

An output waits in its sandbox until the thread that ran the program gets the lock.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from grader.model.runs import MB

LARGE_BYTES = MB

_lock = threading.Lock()


class _ThreadState(threading.local):
    uses_lock = False
    holds_lock = False


_this_thread = _ThreadState()


@contextmanager
def taking_turns() -> Iterator[None]:
    """Enable the lock for this thread, which must call `release` after it drops each output."""
    _this_thread.uses_lock = True
    try:
        yield
    finally:
        _this_thread.uses_lock = False
        release()


def wait_for_room(size: int) -> None:
    """Take the lock if `size` is large. Call this before reading an output into memory."""
    if size > LARGE_BYTES and _this_thread.uses_lock and not _this_thread.holds_lock:
        _lock.acquire()
        _this_thread.holds_lock = True


def release() -> None:
    """Release the lock, if this thread holds it."""
    if _this_thread.holds_lock:
        _this_thread.holds_lock = False
        _lock.release()
