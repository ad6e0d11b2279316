"""Reads the files in which markers write their decisions, by assignment and id."""

import re
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, create_model, model_validator

from grader.course.config import Percent
from grader.course.course import Exercise, Rubric
from grader.course.datetimes import read_last_moment
from grader.course.overrides import (
    EMPTY_ENTRY,
    Answer,
    Decision,
    Written,
    is_about_one_attempt,
    split_entry,
)
from grader.course.yaml_file import Node, Problems, read_yaml, validate
from grader.intake.repair import Edit, Repair
from grader.model.cases import Case
from grader.model.questions import WHOLE_ASSIGNMENT, Topic
from grader.model.recipe import PLACEHOLDERS, Recipe
from grader.model.results import Comment, Owner
from grader.model.schema import (
    DISTINCT,
    LOOSE_LIST,
    SHELL_WORDS,
    Amount,
    InputFileName,
    Section,
    placeholders,
    section,
)
from grader.util.files import shown_path
from grader.util.numbers import rounded
from grader.util.text import close_match, excerpt, suggestion

Days = Annotated[int, Field(ge=0, le=3650)]
_ONE_OR_SEVERAL = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)
_ONE_OR_A_LIST = BeforeValidator(lambda value: [value] if isinstance(value, dict) else value)


def _attempt_name(text: str) -> str:
    upload = "[0-9a-f]{6,32}(-[0-9a-f]{4})?"
    if not re.fullmatch(rf"{upload}(\+({upload})?)?", text.lower()):
        raise ValueError(f'is "{excerpt(text, 40)}", but should be an attempt from `grader show`')
    return text.lower()


def _decision_id(text: str) -> str:
    if not re.fullmatch("[0-9a-f]{8}", text.lower()):
        raise ValueError(f'is "{excerpt(text, 40)}", but should be a decision from `grader show`')
    return text.lower()


_Attempt = Annotated[str, AfterValidator(_attempt_name)]


class _Decision(Section):
    about: _Attempt | None = None
    replaces: Annotated[tuple[Annotated[str, AfterValidator(_decision_id)], ...], LOOSE_LIST] = ()


class _Reasoned(_Decision):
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


class _Answer(_Review):
    question: Annotated[str, Field(min_length=1)]
    cases: Annotated[tuple[str, ...], _ONE_OR_SEVERAL] | None = None


class _Score(_Reasoned):
    score: Amount


def _tidy_lines(text: str) -> str:
    return "\n".join(line.rstrip() for line in text.strip().splitlines())


_Lines = Annotated[str, AfterValidator(_tidy_lines)]


class _ItemMark(_Decision):
    score: Amount | None = None
    level: str | None = None
    comments: Annotated[tuple[str, ...], _ONE_OR_SEVERAL, DISTINCT] | None = None
    reason: _Lines = ""

    @model_validator(mode="after")
    def _has_one_base(self) -> "_ItemMark":
        if self.score is not None and self.level is not None:
            raise ValueError("has both a score and a level. Keep one")
        if self.score is None and self.level is None and self.comments is None:
            raise ValueError("needs a score, a level or comments")
        return self


class _Comment(_Decision):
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
    """Return the schema of a recipe. Without cases, any placeholder and any group will do."""
    template: Any = str
    group: Any = str
    if exercise and exercise.cases:
        values = (name for case in exercise.cases for name in case.values)
        known = dict.fromkeys([exercise.group_noun, *PLACEHOLDERS, *values])
        template = Annotated[str, placeholders(known)]
        group = Literal[tuple(exercise.groups)] if exercise.groups else str
    return create_model(
        "Recipe",
        __base__=_Decision,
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
    about: _Attempt | None = None
    repair: _Repair | None = None
    extension: _Extension | None = None
    late: Annotated[tuple[_Late, ...], _ONE_OR_A_LIST] = ()
    review: _Review | None = None
    answers: Annotated[tuple[_Answer, ...], _ONE_OR_A_LIST] = ()
    withdraw: Annotated[tuple[_Reasoned, ...], _ONE_OR_A_LIST] = ()
    cases: dict[str, _Score] = Field(default_factory=dict)
    items: dict[str, _ItemMark] = Field(default_factory=dict)
    mark: _Score | None = None
    comments: tuple[_Comment, ...] = ()


def file_schema(assignments: Sequence[str], exercises: Mapping[str, Exercise]) -> Any:
    """Return the schema of a file of decisions, for a course with these assignments."""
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
) -> dict[Owner, list[Decision[Any]]]:
    """Return the decisions in all the files, by assignment and id.

    If the course has mistakes there are no `exercises`, and only the files' own form is checked.
    """
    decisions: dict[Owner, list[Decision[Any]]] = {}
    schema = file_schema(assignments, exercises) if paths else None
    for path in paths:
        if document := read_yaml(path, problems):
            for owner, found in decisions_in(document, path, schema, exercises, problems).items():
                decisions.setdefault(owner, []).extend(found)
    return decisions


def decisions_in(
    document: Node, path: Path, schema: Any, exercises: Mapping[str, Exercise], problems: Problems
) -> dict[Owner, list[Decision[Any]]]:
    """Return the decisions in one file, by assignment and id. `schema` is from `file_schema`."""
    checked: Any = validate(schema, document, path, problems)
    if not checked:
        return {}
    file = shown_path(path)
    decisions: dict[Owner, list[Decision[Any]]] = {}
    for assignment, entries in checked.by_key().items():
        exercise = exercises.get(assignment)
        for id, entry in entries.items():
            node = document.nearest([assignment, id])
            found = decisions[assignment, id] = []
            for written in split_entry(document.value[assignment][id]):
                line = node.nearest([written.key, written.part]).line
                given = _checked_fields(entry, written)
                if message := _misfit(id, written, given, exercise):
                    problems.add(path, line, message)
                elif exercise and exercise.cases:
                    found.append(_decision(written, given, entry, exercise, f"{file}:{line}"))
            if not found:
                found.append(Decision(EMPTY_ENTRY, "", None, place=f"{file}:{node.line}"))
    return decisions


def _checked_fields(entry: Any, written: Written) -> Any:
    """Return the part of a validated entry that holds one decision."""
    given = getattr(entry, written.key)
    if isinstance(given, tuple):
        # A lone mapping stands for a list of one.
        return given[int(written.part or 0)]
    return given[written.part] if isinstance(given, dict) else given


def _decision(
    written: Written, given: Any, entry: Any, exercise: Exercise, place: str
) -> Decision[Any]:
    part = written.part if isinstance(written.part, str) else ""
    reason = getattr(given, "reason", "")
    value: Any = None
    match written.key:
        case "recipe":
            value = Recipe(**given.model_dump(exclude={"about", "replaces"}), place=place)
        case "repair":
            edits = tuple(Edit(edit.file, edit.old, edit.new) for edit in given.edits)
            value = Repair(edits, Fraction(given.deduction), reason, place)
        case "extension":
            value = given.until or timedelta(given.days)
        case "late":
            value = given.days
        case "review":
            value = Answer(given.verdict == "pass")
        case "answers":
            value = _answer(given)
        case "cases":
            case = next(case for case in exercise.cases if case.id == part)
            value = _case_score(given.score, case, exercise)
        case "mark":
            value = Fraction(given.score)
        case "items":
            value, reason = _item_mark(given, exercise.items[part])
        case "comments":
            value = Comment(given.text, given.file, given.line)
    about = None
    if is_about_one_attempt(written.key, written.fields):
        about = given.about or entry.about
    return Decision(
        written.key, part, value, reason, about, given.replaces, written.id, place, written.fields
    )


def _answer(given: _Answer) -> Answer:
    topics = None
    if given.cases is not None:
        topics = frozenset(Topic(given.question, case) for case in given.cases)
    return Answer(given.verdict == "pass", given.question, topics)


def _case_score(written: Decimal, case: Case, exercise: Exercise) -> Fraction:
    """Return a case's score, reading its points as full marks even if they are rounded.

    A share of a group's points, such as 40/3, can't be written exactly. If 13.33 were taken for
    less than full marks, it would cost a whole group that is all or nothing.
    """
    if written and case.group in exercise.group_rules:
        for places in range(2, 7):
            if float(written) == rounded(case.points, places):
                return case.points
    return Fraction(written)


def _item_mark(given: _ItemMark, rubric: Rubric) -> tuple[Fraction, str]:
    """Return an item's points, and the words for the student.

    Both come from today's rubric, so a change to the rubric changes the mark.
    """
    comments = given.comments or ()
    base = None if given.score is None else Fraction(given.score)
    lines = [*rubric.explanation(given.level, comments, base), given.reason]
    return rubric.score(base, given.level, comments), "\n".join(filter(None, lines))


def _misfit(id: str, written: Written, given: Any, exercise: Exercise | None) -> str | None:
    """Return the reason that a decision does not fit the course, if there is one."""
    key, part = written.key, str(written.part)
    if id == WHOLE_ASSIGNMENT and key != "answers":
        return f"{key} is about one student. Only answers can go under {WHOLE_ASSIGNMENT}."
    if not exercise or not exercise.cases:
        return None
    if key == "extension" and not exercise.deadline:
        return "there is no deadline in config.yaml to extend."
    if key == "mark" and given.score > exercise.highest_score:
        return f"the mark is above the most, {float(exercise.highest_score):g}."
    if key == "cases":
        cases = {case.id: case for case in exercise.cases}
        if part not in cases:
            return f"there is no {part} among the cases.{close_match(part, cases)}"
        if _case_score(given.score, cases[part], exercise) > cases[part].points:
            return f"{part} is worth only {float(cases[part].points):g}."
    if key == "items":
        if part not in exercise.items:
            return f"there is no {part} among the items.{close_match(part, exercise.items)}"
        return _item_misfit(part, given, exercise.items[part])
    return None


def _item_misfit(name: str, given: _ItemMark, rubric: Rubric) -> str | None:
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
