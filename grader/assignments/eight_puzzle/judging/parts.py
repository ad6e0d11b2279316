"""The parts of a report: what a program claims for each, and our verdict on a claim.

The `reading` package fills in a `Report`. Then `checks.py` gives each of its parts a `Check`.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from grader.api import Finding, Verdict
from grader.assignments.eight_puzzle.judging.boards import Board


class Field(StrEnum):
    """A part of a report. Each value is also the name of that part's weight in config.yaml."""

    OUTCOME = "outcome"
    START = "start_state"
    GOAL = "goal_state"
    PATH = "path"
    COST = "cost"
    PATH_STATES = "path_states"
    COUNT = "count"


NAMES = {
    Field.OUTCOME: "message of success or failure",
    Field.START: "start state",
    Field.GOAL: "goal state",
    Field.COUNT: "number of states explored",
    Field.PATH: "path",
    Field.PATH_STATES: "number of states on the path",
    Field.COST: "cost",
}
"""The name that messages use for each part."""


class Route(NamedTuple):
    """A path as the program printed it: either boards, or the letters U, D, L and R."""

    boards: tuple[Board, ...] = ()
    moves: str = ""


@dataclass(frozen=True)
class Report:
    """What a program says about one search. A part that we did not find is None."""

    outcome: bool | None = None
    """True if the program says that it succeeded, and False if it says that it failed."""
    start: Board | None = None
    goal: Board | None = None
    route: Route | None = None
    cost: int | None = None
    path_states: int | None = None
    """The number of states on the path."""
    count: int | None = None
    """The number of states explored."""
    has_unread_remarks: bool = False
    """True if the program prints a line that may be a message of success in words we don't know."""
    may_be_shifted: bool = False
    """True if the output has fewer reports than usual, so this may be about another heuristic."""

    @property
    def is_empty(self) -> bool:
        """Return True if the report has no path, outcome, cost or count."""
        return self.route is None and (self.outcome, self.cost, self.count) == (None, None, None)


@dataclass(frozen=True)
class Check:
    """The verdict on one part. A part that passes may still have a finding, as a note."""

    verdict: Verdict
    finding: Finding | None = None

    def as_wrong(self) -> "Check":
        """Turn a doubt about a count into a loss, with the same evidence."""
        assert self.finding
        return wrong("impossible-count", self.finding.message, *self.finding.detail)


PASSED = Check(Verdict.PASS)


def wrong(code: str, message: str, *detail: str) -> Check:
    """Return the verdict that a part is wrong. Each `detail` is one line of evidence."""
    return Check(Verdict.WRONG, Finding(code, message, detail))


def code_of(field: Field) -> str:
    """Return the part's name as finding codes spell it, such as `start-state`."""
    return field.replace("_", "-")
