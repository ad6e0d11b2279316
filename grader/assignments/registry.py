"""Which plug-in stands behind each assignment's name."""

from collections.abc import Mapping
from dataclasses import dataclass

from grader.api import AssignmentType
from grader.assignments.custom.assignment import CUSTOM
from grader.assignments.eight_puzzle.assignment import EIGHT_PUZZLE
from grader.assignments.three_digits.assignment import THREE_DIGITS


@dataclass(frozen=True)
class Registry:
    named: Mapping[str, AssignmentType]
    """Every course has these, whether or not its config.yaml mentions them."""
    custom: AssignmentType
    """For any other name in config.yaml."""


def default_registry() -> Registry:
    return Registry({"three-digits": THREE_DIGITS, "eight-puzzle": EIGHT_PUZZLE}, CUSTOM)
