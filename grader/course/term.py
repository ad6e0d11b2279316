"""Defines the settings that span a term's assignments, and what they mean for one submission."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from fractions import Fraction

from grader.model.results import DaysLeft, Owner


@dataclass(frozen=True)
class FreeDayRule:
    """Says how many free late days each student has, and which assignments use them first."""

    days: int = 0
    earlier: Mapping[str, int] = field(default_factory=dict)
    """The assignments that are due earlier, each with the most free days that it can use."""


@dataclass(frozen=True)
class Schedule:
    """Says when, and how often, students may hand in one assignment on the site."""

    opens: datetime | None = None
    release: datetime | None = None
    attempts_per_day: int | None = None
    attempts_in_all: int | None = None


@dataclass(frozen=True)
class Term:
    """Holds the settings from config.yaml that involve more than one assignment."""

    assignments: tuple[str, ...] = ()
    """All the course's assignments, in the order of their deadlines. Those with none come last."""
    weights: Mapping[str, Fraction] = field(default_factory=dict)
    late_days: int = 0
    most_days: Mapping[str, int] = field(default_factory=dict)
    """The days up to the cut-off, for each assignment that has a deadline and a late penalty."""
    excused: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The students whose totals leave an assignment out, as config.yaml names them."""
    in_teams: Mapping[str, bool] = field(default_factory=dict)
    """The value of `teams`, for each assignment that sets it."""
    schedules: Mapping[str, Schedule] = field(default_factory=dict)

    def free_day_rule(self, assignment: str) -> FreeDayRule:
        """Return the rule for one assignment. It has no days if lateness costs nothing there."""
        if not self.late_days or assignment not in self.most_days:
            return FreeDayRule()
        before = self.assignments[: self.assignments.index(assignment)]
        earlier = {name: self.most_days[name] for name in before if name in self.most_days}
        return FreeDayRule(self.late_days, earlier)


@dataclass(frozen=True)
class Standing:
    """Holds what people.csv and the earlier assignments say about a submission's students."""

    name: str | None = None
    students: tuple[str, ...] = ()
    """Their ids in people.csv."""
    days_left: DaysLeft | None = None
    """Their free late days. It is None if none can be spent on this assignment."""


def no_standing(owner: Owner) -> Standing:
    """Return an empty `Standing`, for a command that marks one submission without its class."""
    return Standing()
