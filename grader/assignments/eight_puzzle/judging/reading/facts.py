"""What an output states, one thing at a time."""

import re
from dataclasses import dataclass
from enum import IntEnum, StrEnum
from typing import Any, NamedTuple

from grader.assignments.eight_puzzle.judging.boards import Board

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
    UNREAD = "unread"
    """A number or a remark of which we made nothing. It may be a field in unknown words."""


RESULTS = {Field.OUTCOME, Field.COUNT, Field.COST}
"""Without one of these, there is no report."""


class Strength(IntEnum):
    """Of the facts about one field, only the strongest count."""

    FAINT = 1
    """It may be about something else, so by itself it needs a person."""
    INDIRECT = 2
    """It will do, as "generated" does when nothing says "explored"."""
    PLAIN = 3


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
    strength: Strength = Strength.PLAIN

    @property
    def is_plain(self) -> bool:
        return self.strength is Strength.PLAIN

    @property
    def shape(self) -> str:
        """What stays the same when a loop prints the line again."""
        return _DIGITS.sub("", self.line)
