"""What the marker has decided about one submission."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from fractions import Fraction
from typing import Any, Generic, TypeVar

from grader.course.recipe import Recipe

Value = TypeVar("Value")


@dataclass(frozen=True)
class Decision(Generic[Value]):
    value: Value
    reason: str


@dataclass(frozen=True)
class Override:
    place: str
    """Its file and line."""
    recipe: Recipe | None = None
    extension: Decision[datetime | timedelta] | None = None
    days_late: Decision[int] | None = None
    review: Decision[bool] | None = None
    """Whether the cases that await review get full marks."""
    cases: Mapping[str, Decision[Fraction]] = field(default_factory=dict)
    items: Mapping[str, Decision[Fraction]] = field(default_factory=dict)
    mark: Decision[Fraction] | None = None

    @property
    def judgements(self) -> dict[str, Decision[object]]:
        """The decisions that rest on what was handed in. An extension does not."""
        named: dict[str, Any] = {
            "late": self.days_late,
            "review": self.review,
            "mark": self.mark,
            **{f"cases: {id}": decision for id, decision in self.cases.items()},
            **{f"items: {name}": decision for name, decision in self.items.items()},
        }
        return {name: decision for name, decision in named.items() if decision}


NO_OVERRIDE = Override("")
