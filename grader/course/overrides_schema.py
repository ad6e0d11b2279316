"""The schema of a file of decisions."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, create_model, model_validator

from grader.course.config import Percent
from grader.course.course import Exercise
from grader.course.datetimes import read_last_moment
from grader.course.templates import placeholders
from grader.model.recipe import PLACEHOLDERS
from grader.model.schema import (
    DISTINCT,
    LOOSE_LIST,
    SHELL_WORDS,
    Amount,
    InputFileName,
    Section,
    section,
)

Days = Annotated[int, Field(ge=0, le=3650)]
_ONE_OR_SEVERAL = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)


class _Reasoned(Section):
    reason: Annotated[str, Field(min_length=1), AfterValidator(lambda text: " ".join(text.split()))]


class _Extension(_Reasoned):
    until: Annotated[datetime, BeforeValidator(lambda text: read_last_moment(str(text)))] | None = (
        None
    )
    days: Days | None = None

    @model_validator(mode="after")
    def _one_or_the_other(self) -> "_Extension":
        if (self.until is None) == (self.days is None):
            raise ValueError("needs either until or days")
        return self


class _Late(_Reasoned):
    days: Days


class _Review(_Reasoned):
    verdict: Literal["pass", "fail"]


class Score(_Reasoned):
    score: Amount


def _tidy_lines(text: str) -> str:
    return "\n".join(line.rstrip() for line in text.strip().splitlines())


_Lines = Annotated[str, AfterValidator(_tidy_lines)]


class ItemMark(Section):
    score: Amount | None = None
    level: str | None = None
    comments: Annotated[tuple[str, ...], _ONE_OR_SEVERAL, DISTINCT] | None = None
    reason: _Lines = ""

    @model_validator(mode="after")
    def _has_one_base(self) -> "ItemMark":
        if self.score is not None and self.level is not None:
            raise ValueError("has both a score and a level. Keep one")
        if self.score is None and self.level is None and self.comments is None:
            raise ValueError("needs a score, a level or comments")
        return self


class _Comment(Section):
    text: Annotated[_Lines, Field(min_length=1)]
    file: str = ""
    line: Annotated[int, Field(ge=0)] = 0


class _Edit(Section):
    file: Annotated[str, Field(min_length=1)]
    old: Annotated[str, Field(min_length=1)]
    new: str


class _Repair(_Reasoned):
    edits: Annotated[tuple[_Edit, ...], Field(min_length=1)]
    deduction: Percent = Decimal(0)


def _recipe_schema(exercise: Exercise | None) -> Any:
    """Without cases, any placeholder and any group will do."""
    template: Any = str
    group: Any = str
    if exercise and exercise.cases:
        values = (name for case in exercise.cases for name in case.values)
        known = dict.fromkeys([exercise.group_noun, *PLACEHOLDERS, *values])
        template = Annotated[str, placeholders(known)]
        group = Literal[tuple(exercise.groups)] if exercise.groups else str
    return create_model(
        "Recipe",
        __base__=Section,
        main=(str | None, None),
        arguments=(Annotated[tuple[template, ...], SHELL_WORDS] | None, None),
        files=(dict[InputFileName, template] | None, None),
        stdin=(template | None, None),
        notation=(dict[Annotated[str, Field(min_length=1)], str], {}),
        choices=(dict[group, str], {}),
        lacks=(Annotated[tuple[group, ...], LOOSE_LIST], ()),
        one_run=(bool, False),
    )


class _Entry(Section):
    repair: _Repair | None = None
    extension: _Extension | None = None
    late: _Late | None = None
    review: _Review | None = None
    cases: dict[str, Score] = Field(default_factory=dict)
    items: dict[str, ItemMark] = Field(default_factory=dict)
    mark: Score | None = None
    comments: tuple[_Comment, ...] = ()


def file_schema(assignments: Sequence[str], exercises: Mapping[str, Exercise]) -> Any:
    sections: dict[str, tuple[Any, Any]] = {}
    for name in assignments:
        recipe = _recipe_schema(exercises.get(name))
        entry: Any = create_model("Override", __base__=_Entry, recipe=(recipe | None, None))
        sections[name] = (dict[str, entry], {})
    return section("Overrides", sections)
