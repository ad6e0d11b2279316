"""Defines the outcome of a search, whether it follows the handout's rules or mistaken ones."""

from enum import Flag, auto
from typing import NamedTuple

from grader.api import Verdict
from grader.assignments.three_digits.judging.comparison import first_difference
from grader.assignments.three_digits.judging.output import Answer, States


class Ending(Flag):
    """How a search ended. Many mistakes show only when it ends in a certain way."""

    GOAL = auto()
    DEAD_END = auto()
    """The search ended because its fringe was empty."""
    LIMIT = auto()
    GAVE_UP = auto()
    """A mistake ended it while it still had nodes to expand."""
    UNKNOWN = auto()
    """We stopped it early to save time, so only the start of its list is known."""
    MET_A_DUPLICATE = auto()
    ON_A_DUPLICATE = auto()
    """The fringe ran out just after a duplicate left it. For IDS, this may be in any pass."""
    ON_A_CHILDLESS_NODE = auto()
    """The last node that it expanded has no legal move."""


class Outcome(NamedTuple):
    """Holds the predicted result of one search: its path, its expansions and how it ends."""

    path: States | None
    expanded: States
    ending: Ending
    breaks_down: tuple[Verdict, ...] = ()
    """The verdicts that fit a program which prints no answer here. Empty if it does answer."""

    @property
    def answer(self) -> Answer:
        return Answer(self.path, self.expanded)

    @property
    def is_whole(self) -> bool:
        return Ending.UNKNOWN not in self.ending


class Symptom(NamedTuple):
    """A mistaken search's outcome, stored as its difference from the right one to save space."""

    path: str
    differs_at: int
    """The index of its first wrong expansion."""
    rest: str
    """The states that the mistaken search expands, from the first wrong one onwards."""
    ending: Ending

    @classmethod
    def of(cls, outcome: Outcome, right: States) -> "Symptom":
        at = first_difference(right, outcome.expanded)
        rest = ",".join(outcome.expanded[at:])
        return cls(",".join(outcome.path or ()), at, rest, outcome.ending)

    def outcome(self, right: States) -> Outcome:
        path = tuple(self.path.split(",")) if self.path else None
        rest = tuple(self.rest.split(",")) if self.rest else ()
        return Outcome(path, right[: self.differs_at] + rest, self.ending)
