"""Reads the marker's decisions about single submissions, by assignment and id."""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from fractions import Fraction
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from grader.assignments.interface import Assignment
from grader.assignments.registry import ASSIGNMENTS
from grader.assignments.schema import Amount, Section, section
from grader.course.course import Exercise
from grader.course.moments import read_last_moment
from grader.course.overrides import Decision, Override
from grader.course.problems import Problems, shown_path
from grader.course.recipe import PLACEHOLDERS, Recipe
from grader.course.templates import SHELL_WORDS, placeholders
from grader.course.validation import validate
from grader.course.yaml_file import Node, read_yaml
from grader.text import close_match

Days = Annotated[int, Field(ge=0, le=3650)]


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


class _Score(_Reasoned):
    score: Amount


def _inside_the_folder(name: str) -> str:
    path = PurePosixPath(name)
    if not path.name or path.is_absolute() or ".." in path.parts or set(name) & set("{}\\"):
        raise ValueError("must be a plain name inside the program's folder")
    return name


def _entry_schema(assignment: Assignment) -> Any:
    template: Any = Annotated[str, placeholders((*PLACEHOLDERS, *assignment.value_names))]
    strategy: Any = Literal[tuple(assignment.strategies)]
    recipe = section(
        "Recipe",
        {
            "main": (str | None, None),
            "arguments": (Annotated[tuple[template, ...], SHELL_WORDS] | None, None),
            "files": (
                dict[Annotated[str, AfterValidator(_inside_the_folder)], template] | None,
                None,
            ),
            "stdin": (template, ""),
            "notation": (dict[Annotated[str, Field(min_length=1)], str], {}),
            "choices": (dict[strategy, str], {}),
        },
    )
    return section(
        "Override",
        {
            "recipe": (recipe | None, None),
            "extension": (_Extension | None, None),
            "late": (_Late | None, None),
            "review": (_Review | None, None),
            "cases": (dict[str, _Score], {}),
            "items": (dict[str, _Score], {}),
            "mark": (_Score | None, None),
        },
    )


_OverridesFile = section(
    "Overrides",
    {name: (dict[str, _entry_schema(a)], {}) for name, a in ASSIGNMENTS.items()},  # type: ignore[misc]
)


def read_overrides(
    path: Path, exercises: Mapping[str, Exercise], problems: Problems
) -> dict[tuple[str, str], Override]:
    """With no `exercises`, because the course has mistakes, only the file's own form is checked."""
    document = read_yaml(path, problems)
    entries: Any = document and validate(_OverridesFile, document, path, problems)
    overrides = {}
    for assignment, by_id in entries or ():
        for id, entry in by_id.items():
            assert document
            node = document.nearest([assignment, id])
            override = overrides[assignment, id] = _override(
                f"{shown_path(path)}:{node.line}", entry
            )
            if (exercise := exercises.get(assignment)) and exercise.cases:
                for place, message in _misfits(override, exercise, node):
                    problems.add(path, place.line, message)
    return overrides


def _override(place: str, entry: Any) -> Override:
    def score(given: _Score) -> Decision[Fraction]:
        return Decision(Fraction(given.score), given.reason)

    extension = entry.extension
    return Override(
        place=place,
        recipe=entry.recipe and Recipe(**dict(entry.recipe)),
        extension=extension
        and Decision(extension.until or timedelta(extension.days), extension.reason),
        days_late=entry.late and Decision(entry.late.days, entry.late.reason),
        review=entry.review and Decision(entry.review.verdict == "pass", entry.review.reason),
        cases={id: score(given) for id, given in entry.cases.items()},
        items={name: score(given) for name, given in entry.items.items()},
        mark=entry.mark and score(entry.mark),
    )


def _misfits(override: Override, exercise: Exercise, node: Node) -> Iterator[tuple[Node, str]]:
    if override.extension and not exercise.deadline:
        yield node.nearest(["extension"]), "there is no deadline in config.yaml to extend."
    if override.mark and override.mark.value > exercise.max_score:
        yield node.nearest(["mark"]), f"the mark is above the most, {float(exercise.max_score):g}."
    points = {case.id: case.points for case in exercise.cases}
    for key, given, most in (
        ("cases", override.cases, points),
        ("items", override.items, exercise.items),
    ):
        for name, decision in given.items():
            if name not in most:
                yield (
                    node.nearest([key, name]),
                    f"there is no {name} among the {key}.{close_match(name, most)}",
                )
            elif decision.value > most[name]:
                yield node.nearest([key, name]), f"{name} is worth only {float(most[name]):g}."
