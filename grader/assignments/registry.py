"""The list of plug-ins. This is the only module that imports one by name."""

from collections.abc import Mapping
from dataclasses import dataclass

from grader.api import Assignment
from grader.assignments.custom.assignment import CustomAssignment
from grader.assignments.eight_puzzle.assignment import EightPuzzle
from grader.assignments.three_digits.assignment import ThreeDigits


@dataclass(frozen=True)
class Registry:
    named: Mapping[str, type[Assignment]]
    """The assignments that every course has, whether or not its config.yaml mentions them."""
    custom: type[Assignment]
    """The plug-in for any other assignment that config.yaml names."""


def default_registry() -> Registry:
    return Registry({"three-digits": ThreeDigits, "eight-puzzle": EightPuzzle}, CustomAssignment)
