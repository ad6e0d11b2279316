"""What an output states, one thing at a time."""

import re
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from grader.assignments.eight_puzzle.boards import Board

_DIGITS = re.compile(r"[\d,]+")


class Field(StrEnum):
    HEURISTIC = "heuristic"
    OUTCOME = "outcome"
    START = "start_state"
    GOAL = "goal_state"
    PATH = "path"
    COST = "cost"
    PATH_STATES = "path_states"
    COUNT = "count"
    LENGTH = "length"
    """A path's length, which may be in moves or in states."""
    TIME = "time"


class Route(NamedTuple):
    """A path as it was printed. `moves` has the letters U, D, L and R."""

    boards: tuple[Board, ...] = ()
    moves: str = ""


@dataclass(frozen=True, slots=True)
class Fact:
    field: Field
    value: Any
    """None where the field is there but can't be read, as with a bound for a number."""
    line: str
    weak: bool = False
    """It stands in only where nothing says the same more plainly."""

    @property
    def shape(self) -> str:
        """What stays the same when a loop prints the line again."""
        return _DIGITS.sub("", self.line)
