"""Shares a fixed time between cases, so that those that hang can't starve the rest."""

import time
from collections.abc import Callable, Iterator, Sequence

from grader.model.cases import Case

_FIRST_TRY_SHARE = 0.25
_MIN_PUBLIC_SHARE = 0.5
_MAX_PRACTICE_SECONDS = 30


class Schedule:
    """Each case gets a short try, and then the unfinished ones get longer tries in turn.

    A program can leave files that a later case could print, and students see public cases at once.
    So every try of a public or practice case comes before any hidden one, and ends by a time fixed
    in advance.
    """

    def __init__(
        self,
        cases: Sequence[Case],
        deadline: float,
        clock: Callable[[], float] = time.monotonic,
        next_practice: Callable[[], list[Case]] = list,
    ) -> None:
        """`next_practice` is asked for cases after the public ones, until it gives none."""
        self._clock, self._next_practice = clock, next_practice
        self._unfinished: list[Case] = []
        public = [case for case in cases if not case.hidden]
        hidden = [case for case in cases if case.hidden]
        share = max(_MIN_PUBLIC_SHARE, len(public) / max(1, len(cases)))
        self.deadline = clock() + share * (deadline - clock())
        """When the cases that are now being run, public or hidden, must end."""
        self.tries = self._public_then_hidden(public, hidden, deadline)
        """Each case to run next, and the time at which to stop it."""

    def try_again(self, case: Case) -> None:
        self._unfinished.append(case)

    def _public_then_hidden(
        self, public: list[Case], hidden: list[Case], deadline: float
    ) -> Iterator[tuple[Case, float]]:
        yield from self._rounds(public)
        self.deadline = min(self.deadline, self._clock() + _MAX_PRACTICE_SECONDS)
        while practice := self._next_practice():
            yield from self._rounds(practice)
        self.deadline = deadline
        yield from self._rounds(hidden)

    def _rounds(self, cases: list[Case]) -> Iterator[tuple[Case, float]]:
        seconds_given: dict[str, float] = {}
        share = _FIRST_TRY_SHARE
        while cases:
            for done, case in enumerate(cases):
                now = self._clock()
                rivals = len(cases) - done
                if case.id not in seconds_given:
                    rivals += len(self._unfinished)
                seconds = share * (self.deadline - now) / rivals
                # A try that is no longer than the last would end in the same way.
                if seconds > seconds_given.get(case.id, 0):
                    seconds_given[case.id] = seconds
                    yield case, now + seconds
            cases, self._unfinished, share = self._unfinished, [], 1
