"""Reads the marker's decisions about single submissions, by assignment and id."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, create_model, model_validator

from grader.course.config import Percent, placeholders
from grader.course.course import Exercise, Rubric
from grader.course.datetimes import read_last_moment
from grader.course.overrides import Decision, Override, in_reading_order
from grader.course.yaml_file import Node, Problems, read_yaml, validate
from grader.intake.repair import Edit, Repair
from grader.model.recipe import PLACEHOLDERS, Recipe
from grader.model.results import Comment
from grader.model.schema import (
    DISTINCT,
    LOOSE_LIST,
    SHELL_WORDS,
    Amount,
    InputFileName,
    Section,
    section,
)
from grader.util.files import shown_path
from grader.util.text import close_match, suggestion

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


def read_overrides(
    paths: Sequence[Path],
    assignments: Sequence[str],
    exercises: Mapping[str, Exercise],
    problems: Problems,
) -> dict[tuple[str, str], Override]:
    """Joins the decisions in all the files, by assignment and id.

    With no `exercises`, because the course has mistakes, only the files' own form is checked.
    """
    overrides: dict[tuple[str, str], Override] = {}
    schema = file_schema(assignments, exercises) if paths else None
    for path in paths:
        if document := read_yaml(path, problems):
            add_overrides(overrides, document, path, schema, exercises, problems)
    return overrides


def add_overrides(
    overrides: dict[tuple[str, str], Override],
    document: Node,
    path: Path,
    schema: Any,
    exercises: Mapping[str, Exercise],
    problems: Problems,
) -> None:
    """Joins one file's decisions to those that there are. `schema` is from `file_schema`."""
    entries: Any = validate(schema, document, path, problems)
    file = shown_path(path)
    for assignment, by_id in entries.by_key().items() if entries else ():
        exercise = exercises.get(assignment)
        for id, entry in by_id.items():
            node = document.nearest([assignment, id])
            override = _override(entry, node, file)
            if exercise and exercise.cases:
                misfits = list(_misfits(entry, exercise, node))
                for place, message in misfits:
                    problems.add(path, place.line, message)
                if not misfits:
                    override = replace(override, items=_items(entry, exercise, node, file))
            if earlier := overrides.get((assignment, id)):
                for name, other in _conflicts(earlier, override):
                    message = f"{name} for {id} conflicts with the one at {other}. Keep one."
                    problems.add(path, node.nearest(name.split(": ", 1)).line, message)
                override = earlier.joined_with(override)
            overrides[assignment, id] = override


def _conflicts(earlier: Override, later: Override) -> Iterator[tuple[str, str]]:
    """What the two decide differently, and where the earlier does. Reasons may differ."""
    decided = earlier.decisions
    for name, decision in later.decisions.items():
        if name in decided and decided[name].value != decision.value:
            yield name, decided[name].place


def _override(entry: Any, node: Node, file: str) -> Override:
    def place(*keys: str | int) -> str:
        return f"{file}:{node.nearest(keys).line}"

    def score(given: Score, *keys: str) -> Decision[Fraction]:
        return Decision(Fraction(given.score), given.reason, place(*keys))

    override = Override(
        place=place(),
        cases={id: score(given, "cases", id) for id, given in entry.cases.items()},
        comments=in_reading_order(
            Decision(Comment(given.text, given.file, given.line), "", place("comments", index))
            for index, given in enumerate(entry.comments)
        ),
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


def _items(entry: Any, exercise: Exercise, node: Node, file: str) -> dict[str, Decision[Fraction]]:
    """The points and the words come from today's rubric, so a change to it changes the mark."""
    items = {}
    for name, given in entry.items.items():
        rubric, comments = exercise.items[name], given.comments or ()
        base = None if given.score is None else Fraction(given.score)
        lines = filter(None, [*rubric.explanation(given.level, comments), given.reason])
        place = f"{file}:{node.nearest(['items', name]).line}"
        items[name] = Decision(rubric.score(base, given.level, comments), "\n".join(lines), place)
    return items


def _misfits(entry: Any, exercise: Exercise, node: Node) -> Iterator[tuple[Node, str]]:
    if entry.extension and not exercise.deadline:
        yield node.nearest(["extension"]), "there is no deadline in config.yaml to extend."
    if entry.mark and entry.mark.score > exercise.max_score:
        yield node.nearest(["mark"]), f"the mark is above the most, {float(exercise.max_score):g}."
    points = {case.id: case.points for case in exercise.cases} if entry.cases else {}
    for id, given in entry.cases.items():
        place = node.nearest(["cases", id])
        if id not in points:
            yield place, f"there is no {id} among the cases.{close_match(id, points)}"
        elif given.score > points[id]:
            yield place, f"{id} is worth only {float(points[id]):g}."
    for name, given in entry.items.items():
        place = node.nearest(["items", name])
        if name not in exercise.items:
            yield place, f"there is no {name} among the items.{close_match(name, exercise.items)}"
        elif message := _item_misfit(name, given, exercise.items[name]):
            yield place, message


def _item_misfit(name: str, given: ItemMark, rubric: Rubric) -> str | None:
    for kind, chosen, known in (
        ("level", filter(None, [given.level]), rubric.levels),
        ("comment", given.comments or (), rubric.comments),
    ):
        for choice in chosen:
            if choice not in known:
                hint = suggestion(choice, known) if known else "It has none in config.yaml."
                return f"{name} has no {kind} {choice}. {hint}"
    if given.score is None:
        return None
    if given.score > rubric.points:
        return f"{name} is worth only {float(rubric.points):g}."
    if given.score < rubric.points and not (given.reason or given.comments):
        return f"reason is missing. Only full marks for {name} need none."
    return None
