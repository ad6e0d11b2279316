"""Reads the marker's decisions about single submissions, by assignment and id."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from grader.assignments.registry import ASSIGNMENTS
from grader.course.config import Percent
from grader.course.course import Exercise
from grader.course.datetimes import read_last_moment
from grader.course.overrides import Decision, Override
from grader.course.problems import Problems
from grader.course.recipe import PLACEHOLDERS, Recipe
from grader.course.templates import SHELL_WORDS, placeholders
from grader.course.validation import validate
from grader.course.yaml_file import Node, read_yaml
from grader.intake.repair import Edit, Repair
from grader.model.assignment import Assignment
from grader.model.schema import Amount, Section, section
from grader.util.files import shown_path
from grader.util.text import close_match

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


class _Edit(Section):
    file: Annotated[str, Field(min_length=1)]
    old: Annotated[str, Field(min_length=1)]
    new: str


class _Repair(_Reasoned):
    edits: Annotated[tuple[_Edit, ...], Field(min_length=1)]
    deduction: Percent = Decimal(0)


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
            "repair": (_Repair | None, None),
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
    paths: Sequence[Path], exercises: Mapping[str, Exercise], problems: Problems
) -> dict[tuple[str, str], Override]:
    """Joins the decisions in all the files, by assignment and id.

    With no `exercises`, because the course has mistakes, only the files' own form is checked.
    """
    overrides: dict[tuple[str, str], Override] = {}
    for path in paths:
        for (assignment, id), node, override in _entries(path, problems):
            if (exercise := exercises.get(assignment)) and exercise.cases:
                for place, message in _misfits(override, exercise, node):
                    problems.add(path, place.line, message)
            if earlier := overrides.get((assignment, id)):
                for name, other in _conflicts(earlier, override):
                    message = f"{name} for {id} conflicts with the one at {other}. Keep one."
                    problems.add(path, node.nearest(name.split(": ", 1)).line, message)
                override = earlier.joined_with(override)
            overrides[assignment, id] = override
    return overrides


def _entries(path: Path, problems: Problems) -> Iterator[tuple[tuple[str, str], Node, Override]]:
    if not (document := read_yaml(path, problems)):
        return
    entries: Any = validate(_OverridesFile, document, path, problems)
    for assignment, by_id in entries or ():
        for id, entry in by_id.items():
            node = document.nearest([assignment, id])
            yield (assignment, id), node, _override(entry, node, shown_path(path))


def _conflicts(earlier: Override, later: Override) -> Iterator[tuple[str, str]]:
    """What the two decide differently, and where the earlier does. Reasons may differ."""
    decided = earlier.decisions
    for name, decision in later.decisions.items():
        if name in decided and decided[name].value != decision.value:
            yield name, decided[name].place


def _override(entry: Any, node: Node, file: str) -> Override:
    def place(*keys: str) -> str:
        return f"{file}:{node.nearest(keys).line}"

    def score(given: _Score, *keys: str) -> Decision[Fraction]:
        return Decision(Fraction(given.score), given.reason, place(*keys))

    override = Override(
        place=place(),
        cases={id: score(given, "cases", id) for id, given in entry.cases.items()},
        items={name: score(given, "items", name) for name, given in entry.items.items()},
        mark=entry.mark and score(entry.mark, "mark"),
    )
    if entry.recipe:
        override = replace(override, recipe=Recipe(**dict(entry.recipe), place=place("recipe")))
    if repair := entry.repair:
        edits = tuple(Edit(edit.file, edit.old, edit.new) for edit in repair.edits)
        repair = Repair(edits, Fraction(repair.deduction), repair.reason, place("repair"))
        override = replace(override, repair=repair)
    if extension := entry.extension:
        to = extension.until or timedelta(extension.days)
        override = replace(override, extension=Decision(to, extension.reason, place("extension")))
    if late := entry.late:
        override = replace(override, days_late=Decision(late.days, late.reason, place("late")))
    if review := entry.review:
        decision = Decision(review.verdict == "pass", review.reason, place("review"))
        override = replace(override, review=decision)
    return override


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
