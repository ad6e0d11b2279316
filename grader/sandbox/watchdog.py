"""Interrupts a thread that has waited too long for a sandbox.

One thread watches every wait, because starting a timer for each command costs as much as the rest
of our work on a quick case.
"""

import contextlib
import functools
import threading
import time
from collections.abc import Callable, Iterator

_SECONDS_BETWEEN_CHECKS = 1

_waits: dict[object, tuple[float, Callable[[], None]]] = {}


@contextlib.contextmanager
def watching(max_seconds: float, interrupt: Callable[[], None]) -> Iterator[None]:
    """Call `interrupt` from another thread if the `with` block runs for over `max_seconds`."""
    _start_the_thread()
    wait = object()
    _waits[wait] = time.monotonic() + max_seconds, interrupt
    try:
        yield
    finally:
        del _waits[wait]


@functools.cache
def _start_the_thread() -> None:
    threading.Thread(target=_watch, name="watchdog", daemon=True).start()


def _watch() -> None:
    while True:
        time.sleep(_SECONDS_BETWEEN_CHECKS)
        for deadline, interrupt in _waits.copy().values():
            if time.monotonic() > deadline:
                interrupt()
