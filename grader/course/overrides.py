"""What the marker has decided about one submission."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from fractions import Fraction
from typing import Any, Generic, TypeVar

from grader.intake.repair import Repair
from grader.model.recipe import Recipe
from grader.model.results import Comment
from grader.util.hashing import digest

Value = TypeVar("Value")


@dataclass(frozen=True)
class Decision(Generic[Value]):
    value: Value
    reason: str
    place: str = field(default="", compare=False)
    """Its file and line."""


@dataclass(frozen=True)
class Override:
    place: str
    """The file and line of its first entry."""
    recipe: Recipe | None = None
    repair: Repair | None = None
    extension: Decision[datetime | timedelta] | None = None
    days_late: Decision[int] | None = None
    review: Decision[bool] | None = None
    """Whether doubts go the student's way. False also confirms a zero."""
    cases: Mapping[str, Decision[Fraction]] = field(default_factory=dict)
    items: Mapping[str, Decision[Fraction]] = field(default_factory=dict)
    mark: Decision[Fraction] | None = None
    comments: tuple[Decision[Comment], ...] = ()

    @property
    def passed_review(self) -> Decision[bool] | None:
        return self.review if self.review and self.review.value else None

    @property
    def failed_review(self) -> Decision[bool] | None:
        return self.review if self.review and not self.review.value else None

    @property
    def decisions(self) -> dict[str, Decision[object]]:
        """Every one, by the key that it has in a file."""
        recipe, repair = self.recipe, self.repair
        named: dict[str, Any] = {
            "recipe": recipe and Decision(recipe, "", recipe.place),
            "repair": repair and Decision(_summary(repair), repair.reason, repair.place),
            "extension": self.extension,
            "late": self.days_late,
            "review": self.review,
            "mark": self.mark,
            **{f"cases: {id}": decision for id, decision in self.cases.items()},
            **{f"items: {name}": decision for name, decision in self.items.items()},
        }
        return {name: decision for name, decision in named.items() if decision}

    @property
    def judgements(self) -> dict[str, Decision[object]]:
        """The decisions that hold only for the version that the marker saw."""
        lasting = ("recipe", "extension")
        found = {name: decision for name, decision in self.decisions.items() if name not in lasting}
        for comment in self.comments:
            if comment.value.line:
                name = f"the comment on line {comment.value.line} of {comment.value.file}"
                found[name] = Decision(comment.value.text, "", comment.place)
        return found

    @property
    def digest(self) -> str:
        """Changes with anything that bears on a result."""
        decided = [(name, repr(d.value), d.reason) for name, d in sorted(self.decisions.items())]
        return digest(decided, [repr(comment.value) for comment in self.comments])

    def joined_with(self, other: "Override") -> "Override":
        """Where both decide one thing, this one's decision stands."""
        return replace(
            self,
            recipe=self.recipe or other.recipe,
            repair=self.repair or other.repair,
            extension=self.extension or other.extension,
            days_late=self.days_late or other.days_late,
            review=self.review or other.review,
            cases={**other.cases, **self.cases},
            items={**other.items, **self.items},
            mark=self.mark or other.mark,
            comments=in_reading_order([*self.comments, *other.comments]),
        )


def in_reading_order(comments: Iterable[Decision[Comment]]) -> tuple[Decision[Comment], ...]:
    """Each once, in an order that does not depend on whose file it is in."""
    return tuple(sorted(set(comments), key=lambda c: (c.value.file, c.value.line, c.value.text)))


def _summary(repair: Repair) -> str:
    return digest([vars(edit) for edit in repair.edits], str(repair.deduction))


NO_OVERRIDE = Override("")
