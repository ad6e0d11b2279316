"""Defines a reading, which says how to understand a program that prints in a layout of its own.

An assignment can only propose a reading from a program's outputs. If the program loses marks that
no known mistake explains, the marker confirms or corrects the proposal. It is then kept as part of
the program's recipe. The types after `Reading` let the marker's screen show one.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from grader.model.assignment import Judged
    from grader.model.cases import Case

NO_GROUP = "none"
"""The name for a report that belongs to none of the groups."""
NUMBER = "<n>"
"""Stands for the number in a label, as in `Cost: <n>`."""


@dataclass(frozen=True)
class Reading:
    reports: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For the run of each group, the groups of the reports that it prints, in order.

    A run that is not listed prints one report, on its own group.
    """
    numbers: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For each part that is a number, the labels of the lines that give it, the best first."""
    accepts: tuple[str, ...] = ()
    """The parts that the marker has checked by eye, because the grader can't."""


class Piece(NamedTuple):
    """A stretch of one line of output."""

    text: str
    label: str = ""
    """For a number, the label by which a reading refers to it, such as `Cost: <n>`."""
    part: str = ""
    """The part that the reading takes this number for, if any."""


class LabelledReport(NamedTuple):
    """One report in an output, as the program printed it and as it was read."""

    group: str
    lines: Sequence[Sequence[Piece]]
    parts: Mapping[str, bool]
    """Whether each part of the report earns its marks, by the name that the marker sees."""


@dataclass(frozen=True)
class OutputReader:
    """Tells the marker's screen what an assignment's readings can say."""

    groups: tuple[str, ...]
    """The groups that one report can be on."""
    numbers: Mapping[str, str]
    """The name of each part that is a number."""
    acceptable: Mapping[str, str]
    """The parts that a marker can check by eye, each with the statement that they confirm."""
    notation: Mapping[str, str]
    """The texts in a case's input that a recipe usually replaces, each with its meaning."""
    fixable: tuple[str, ...]
    """The names of a case's values, such as its goal, that a program may have hard-coded."""
    label: Callable[[Judged, Case, bytes], list[LabelledReport]]
    """Labels what a program printed on one case, given all of the program's judged runs."""
