"""Takes turns between the students whose uploads are waiting to be checked.

The next turn goes to the student who has had the least CPU time. A program that is slow gives way
after its present case, and carries on later from its stored runs. One that is stuck in a case does
not count against the number of turns, so others start beside it.
"""

import itertools
import logging
import threading
import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Generic, TypeVar

logger = logging.getLogger(__name__)

Work = TypeVar("Work")

_SECONDS_IN_A_TURN = 5
_SECONDS_UNTIL_STUCK = 2
_TURNS_OF_ONE_STUDENT = 2
# There are more threads than slots, so that new turns can start beside those that are stuck.
_THREADS_PER_SLOT = 3
_POLL_SECONDS = 0.2


@dataclass(eq=False)
class Turn(Generic[Work]):
    owner: Hashable
    work: Work
    stage: int
    """Every turn of an earlier stage goes before any of a later one."""
    not_before: float = 0
    """The time, by `time.monotonic`, before which it must not start."""
    number: int = field(default_factory=itertools.count().__next__)
    seconds: float = 0
    last_active: float = 0
    """The time at which this task last started or finished a run, or 0 if it never has."""
    has_given_way: bool = False


class Turns(Generic[Work]):
    def __init__(self, slots: int, take: Callable[[Turn[Work]], Iterable[Turn[Work]]]) -> None:
        """`take` carries out one turn in a worker thread, and returns any that are to follow it."""
        self._take, self._at_once, self._threads = take, 0, 0
        self._changed = threading.Condition()
        self._waiting: list[Turn[Work]] = []
        self._running: list[Turn[Work]] = []
        self._used: dict[Hashable, float] = {}
        self._has_stopped = False
        self.set_slots(slots)

    def set_slots(self, slots: int) -> None:
        """Say how many programs can run at once."""
        with self._changed:
            # One more, since a sandbox that is starting or stopping leaves a core idle.
            self._at_once = slots + 1
            while self._threads < slots * _THREADS_PER_SLOT:
                threading.Thread(target=self._work, daemon=True).start()
                self._threads += 1

    def add(self, turn: Turn[Work], *, puts_off_others: bool = False) -> None:
        """Queue a turn. With `puts_off_others`, its owner's other turns move to a later stage."""
        with self._changed:
            for other in (*self._waiting, *self._running) if puts_off_others else ():
                if other.owner == turn.owner:
                    other.stage = max(other.stage, turn.stage + 1)
            self._waiting.append(turn)
            self._changed.notify()

    def stop(self) -> None:
        """Start no more turns. Those that are under way give way."""
        with self._changed:
            self._has_stopped = True
            self._changed.notify_all()

    @property
    def is_busy(self) -> bool:
        """Return True if a turn is waiting, or is under way and not stuck."""
        with self._changed:
            return bool(self._ready() or self._moving())

    def charge(self, turn: Turn[Work], seconds: float) -> None:
        """Note that a turn has finished a run, which took this much CPU time."""
        with self._changed:
            turn.seconds += seconds
            turn.last_active = time.monotonic()
            self._used[turn.owner] = self._used.get(turn.owner, 0) + seconds

    def should_give_way(self, turn: Turn[Work]) -> bool:
        """Return True if a turn must start no more runs. Once that is so, it stays so."""
        with self._changed:
            if self._has_stopped:
                turn.has_given_way = True
            elif not turn.has_given_way:
                is_over = turn.seconds >= _SECONDS_IN_A_TURN
                for other in self._ready() if is_over or turn.stage else ():
                    is_due = is_over or other.stage < turn.stage
                    turn.has_given_way |= is_due and self._rank(other) < self._rank(turn)
            return turn.has_given_way

    def _rank(self, turn: Turn[Work]) -> tuple[float, ...]:
        return turn.stage, self._used.get(turn.owner, 0), turn.number

    def _ready(self) -> list[Turn[Work]]:
        now = time.monotonic()
        return [turn for turn in self._waiting if turn.not_before <= now]

    def _moving(self) -> list[Turn[Work]]:
        now = time.monotonic()
        return [turn for turn in self._running if now < turn.last_active + _SECONDS_UNTIL_STUCK]

    def _next(self) -> Turn[Work] | None:
        """Return the turn that may start now, if there is one."""
        moving = self._moving()
        if len(moving) >= self._at_once:
            return None
        under_way = Counter(turn.owner for turn in self._running)
        allowed = [own for own in self._ready() if under_way[own.owner] < _TURNS_OF_ONE_STUDENT]
        if len(self._running) >= self._at_once:
            # An extra turn is only for a new upload, or slow programs would take those turns too.
            allowed = [own for own in allowed if not own.stage and not own.last_active]
        return min(allowed, key=self._rank, default=None)

    def _work(self) -> None:
        while turn := self._wait_for_a_turn():
            try:
                following = list(self._take(turn))
            except Exception:
                logger.exception("Checking an upload failed")
                following = []
            with self._changed:
                self._running.remove(turn)
                self._waiting += following
                if all(other.owner != turn.owner for other in (*self._waiting, *self._running)):
                    self._used.pop(turn.owner, None)
                self._changed.notify_all()

    def _wait_for_a_turn(self) -> Turn[Work] | None:
        with self._changed:
            while not self._has_stopped:
                if turn := self._next():
                    self._waiting.remove(turn)
                    self._running.append(turn)
                    turn.seconds, turn.last_active = 0, time.monotonic()
                    turn.has_given_way = False
                    return turn
                self._changed.wait(_POLL_SECONDS if self._waiting else None)
            return None
