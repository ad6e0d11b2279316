"""The parts of a report: what a program claims for each, and our verdict on a claim.

The `reading` package fills in a `Report`. Then `checks.py` gives each of its parts a `Check`.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from grader.api import Finding, Verdict, excerpt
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
    doubts: Mapping[Field, tuple[str, ...]] = field(default_factory=dict)
    """For a part that we could not read, the lines that may hold it. A person must check them."""
    assumed: tuple[str, ...] = ()
    """The report's first lines, if we guessed its heuristic from its position. Otherwise empty."""

    @property
    def is_empty(self) -> bool:
        """Return True if the report has no path, outcome, cost or count."""
        return self.route is None and (self.outcome, self.cost, self.count) == (None, None, None)


@dataclass(frozen=True)
class Check:
    """The verdict on one part. A part that passes may still have a finding, as a note."""

    verdict: Verdict
    finding: Finding | None = None


PASSED = Check(Verdict.PASS)


def wrong(code: str, message: str, *detail: str) -> Check:
    """Return the verdict that a part is wrong. Each `detail` is one line of evidence."""
    return Check(Verdict.WRONG, Finding(code, message, detail))


def for_review(field: Field, reason: str, lines: Sequence[str]) -> Check:
    """Return the verdict that a person must look at a part, quoting the lines in doubt."""
    message = f"The {NAMES[field]} {reason}, so a person must look."
    quoted = quote_lines(dict.fromkeys(lines[:4]))
    return Check(Verdict.REVIEW, Finding(f"unclear-{code_of(field)}", message, quoted))


def quote_lines(lines: Iterable[str]) -> tuple[str, ...]:
    """Format lines of the program's output for a finding's detail."""
    return tuple(f"yours     {excerpt(line, 90)}" for line in lines)


def code_of(field: Field) -> str:
    """Return the part's name as finding codes spell it, such as `start-state`."""
    return field.replace("_", "-")
