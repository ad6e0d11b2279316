"""The interface through which marking reports its progress."""

from typing import Protocol

from grader.sandbox.base import Announcer


class Progress(Announcer, Protocol):
    def expect(self, runs: int, stored: int = 0) -> None:
        """Sets the number of runs to do. `stored` is how many others are being reused."""

    def advance(self) -> None: ...
