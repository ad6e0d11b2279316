"""The schema of an item in config.yaml: its points, and any rubric."""

from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from grader.course.rubric import Criterion, Rubric
from grader.model.schema import Amount, Section


class _WithPoints(Section):
    """A bare number stands for `{points: NUMBER}`."""

    @model_validator(mode="before")
    @classmethod
    def _from_a_number(cls, data: Any) -> Any:
        return {"points": data} if isinstance(data, str) else data


class _Level(_WithPoints):
    points: Amount
    text: str = ""


class _Comment(_WithPoints):
    points: Annotated[Decimal, Field(ge=-1_000_000, le=1_000_000, decimal_places=6)] = Decimal(0)
    text: str = ""


class ItemSection(_WithPoints):
    points: Amount
    levels: dict[str, _Level] = Field(default_factory=dict)
    comments: dict[str, _Comment] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _levels_within_the_points(self) -> Self:
        for name, level in self.levels.items():
            if level.points > self.points:
                raise ValueError(f"has a level, {name}, that is worth more than its own points")
        return self

    def rubric(self) -> Rubric:
        def criteria(given: dict[str, Any]) -> dict[str, Criterion]:
            return {
                name: Criterion(Fraction(entry.points), entry.text.strip() or name)
                for name, entry in given.items()
            }

        return Rubric(Fraction(self.points), criteria(self.levels), criteria(self.comments))
