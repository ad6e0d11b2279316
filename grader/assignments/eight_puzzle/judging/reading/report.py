"""What a program reports about one search."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from grader.assignments.eight_puzzle.judging.boards import Board


class Field(StrEnum):
    OUTCOME = "outcome"
    START = "start_state"
    GOAL = "goal_state"
    PATH = "path"
    COST = "cost"
    PATH_STATES = "path_states"
    COUNT = "count"


class Route(NamedTuple):
    """A path as it was printed. `moves` has the letters U, D, L and R."""

    boards: tuple[Board, ...] = ()
    moves: str = ""


@dataclass(frozen=True)
class Report:
    """What is None is absent."""

    outcome: bool | None = None
    start: Board | None = None
    goal: Board | None = None
    route: Route | None = None
    cost: int | None = None
    path_states: int | None = None
    count: int | None = None
    doubts: Mapping[Field, tuple[str, ...]] = field(default_factory=dict)
    """The lines that may hold a part that seems absent."""
    assumed: tuple[str, ...] = ()
    """Its first lines, if only its place in the output suggests which heuristic it is about."""

    @property
    def is_empty(self) -> bool:
        return self.route is None and (self.outcome, self.cost, self.count) == (None, None, None)


def stands_for_none(number: int) -> bool:
    """-1, or an infinity such as 9999, 1000000 or the largest int."""
    return number < 0 or number > 10**6 or number in (999, 9999, 99999, 999999, 10**6)
