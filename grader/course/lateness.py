"""Deadlines, and what missing one costs."""

import math
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from fractions import Fraction

LATE_DEDUCTION = "late"


@dataclass(frozen=True)
class LatePolicy:
    percent_a_day: Fraction
    most_days: int
    is_of_the_maximum: bool

    def percent(self, days: int) -> Fraction:
        return (
            Fraction(100)
            if days > self.most_days
            else min(Fraction(100), self.percent_a_day * days)
        )


@dataclass(frozen=True)
class Deadline:
    last_moment: datetime
    """It has a time zone."""

    def local(self, time: datetime) -> datetime:
        """A time with no zone of its own is in the deadline's."""
        zone = self.last_moment.tzinfo
        return time.astimezone(zone) if time.tzinfo else time.replace(tzinfo=zone)

    def days_late(self, time: datetime) -> int:
        # Within one zone Python subtracts by the wall clock, so days follow a change of the clocks.
        return max(0, math.ceil((self.local(time) - self.last_moment) / timedelta(days=1)))

    def extended(self, to: datetime | timedelta) -> "Deadline":
        moment = self.local(to) if isinstance(to, datetime) else self.last_moment + to
        return replace(self, last_moment=moment)
