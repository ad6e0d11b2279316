"""What marking tells whoever is waiting for it."""

from typing import Protocol

from grader.sandbox.base import Announcer


class Progress(Announcer, Protocol):
    def expect(self, runs: int, stored: int = 0) -> None:
        """`stored` more are not needed, because they have been done before."""

    def advance(self) -> None: ...
