"""Reads the files in which markers write their decisions, by assignment and id."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from decimal import Decimal
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AfterValidator, BeforeValidator, Field, create_model, model_validator

from grader.course.config import Percent
from grader.course.course import Criterion, Exercise, Rubric
from grader.course.datetimes import read_last_moment
from grader.course.overrides import (
    EMPTY_ENTRY,
    Answer,
    Decision,
    Decisions,
    Reply,
    SharedComment,
    Written,
    in_force,
    is_about_one_attempt,
    split_entry,
)
from grader.course.yaml_file import Node, Problems, read_yaml, validate
from grader.intake.repair import Edit, Repair
from grader.model.cases import Case
from grader.model.questions import WHOLE_ASSIGNMENT, Topic
from grader.model.reading import NO_GROUP, NUMBER, Reading
from grader.model.recipe import PLACEHOLDERS, Recipe
from grader.model.results import Comment, Owner
from grader.model.schema import (
    DISTINCT,
    LOOSE_LIST,
    ONE_OR_MORE,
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
    cases: Annotated[tuple[str, ...], ONE_OR_MORE] | None = None


class _Score(_Reasoned):
    score: Amount


def _tidy_lines(text: str) -> str:
    return "\n".join(line.rstrip() for line in text.strip().splitlines())


_Lines = Annotated[str, AfterValidator(_tidy_lines)]


class _ItemMark(_Decision):
    score: Amount | None = None
    level: str | None = None
    comments: Annotated[tuple[str, ...], ONE_OR_MORE, DISTINCT] | None = None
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
    page: Annotated[int, Field(ge=0)] = 0
    x: Annotated[float, Field(ge=0, le=100)] = 0
    y: Annotated[float, Field(ge=0, le=100)] = 0

    @model_validator(mode="after")
    def _has_one_place(self) -> "_Comment":
        if self.page and (self.line or not self.file):
            raise ValueError("has a page, so it needs the file of a PDF, and no line")
        return self


class _SharedComment(_Decision):
    item: str
    name: Annotated[str, Field(min_length=1)]
    text: Annotated[_Lines, Field(min_length=1)]
    points: Annotated[Decimal, Field(ge=-1_000_000, le=1_000_000, decimal_places=6)] = Decimal(0)


class _Reply(_Decision):
    request: Annotated[str, Field(min_length=1)]
    text: Annotated[_Lines, Field(min_length=1)]


class _Edit(Section):
    file: Annotated[str, Field(min_length=1)]
    old: Annotated[str, Field(min_length=1)]
    new: str


class _Repair(_Reasoned):
    edits: Annotated[tuple[_Edit, ...], Field(min_length=1)]
    deduction: Percent = Decimal(0)


class _RecipeWords(NamedTuple):
    """The words that a recipe may use for one exercise. An empty tuple allows any word."""

    placeholders: tuple[str, ...] = ()
    groups: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    practice: tuple[str, ...] = ()
    reading_groups: tuple[str, ...] = ()
    reports: tuple[str, ...] = ()
    numbers: tuple[str, ...] = ()
    acceptable: tuple[str, ...] = ()


def _recipe_words(exercise: Exercise | None) -> _RecipeWords:
    words = _RecipeWords()
    if exercise and exercise.cases:
        values = tuple(dict.fromkeys(name for case in exercise.cases for name in case.values))
        words = _RecipeWords(
            placeholders=tuple(dict.fromkeys([exercise.group_noun, *PLACEHOLDERS, *values])),
            groups=tuple(exercise.groups),
            values=values,
            practice=("", *exercise.spare_calibration),
        )
    if exercise and exercise.recipe_finder and (reader := exercise.recipe_finder.reader):
        return words._replace(
            reading_groups=tuple(dict.fromkeys([*exercise.groups, *reader.groups])),
            reports=(*reader.groups, NO_GROUP),
            numbers=tuple(reader.numbers),
            acceptable=tuple(reader.acceptable),
        )
    return words


def _one_of(words: tuple[str, ...]) -> Any:
    return Literal[words] if words else str


def _recipe_schema(words: _RecipeWords) -> Any:
    group: Any = _one_of(words.groups)
    value: Any = _one_of(words.values)
    template: Any = Annotated[str, placeholders(words.placeholders)] if words.placeholders else str
    return create_model(
        "Recipe",
        __base__=_Decision,
        main=(str | None, None),
        arguments=(Annotated[tuple[template, ...], SHELL_WORDS] | None, None),
        files=(dict[InputFileName, template] | None, None),
        stdin=(template | None, None),
        notation=(dict[Annotated[str, Field(min_length=1)], str], {}),
        choices=(dict[group, str], {}),
        unused=(tuple[str, ...], ()),
        lacks=(Annotated[tuple[group, ...], LOOSE_LIST], ()),
        one_run=(bool, False),
        practice=(_one_of(words.practice), ""),
        fixed=(dict[value, str], {}),
        renames=(bool, False),
        mains=(dict[group, str], {}),
        source=(dict[Annotated[str, Field(min_length=1)], template], {}),
        reading=(_reading_schema(words) | None, None),
    )


def _reading_schema(words: _RecipeWords) -> Any:
    group: Any = _one_of(words.reading_groups or words.groups)
    report: Any = _one_of(words.reports)
    number: Any = _one_of(words.numbers)
    part: Any = _one_of(words.acceptable)
    labels = Annotated[tuple[Annotated[str, AfterValidator(_label)], ...], ONE_OR_MORE]
    return create_model(
        "Reading",
        __base__=Section,
        reports=(dict[group, Annotated[tuple[report, ...], LOOSE_LIST]], {}),
        numbers=(dict[number, labels], {}),
        accepts=(Annotated[tuple[part, ...], LOOSE_LIST], ()),
    )


def _label(text: str) -> str:
    if NUMBER not in text:
        raise ValueError(f"needs {NUMBER} where the number is, as in Cost: {NUMBER}")
    return text


class _Entry(Section):
    about: _Attempt | None = None
    repair: _Repair | None = None
    extension: _Extension | None = None
    late: Annotated[tuple[_Late, ...], _ONE_OR_A_LIST] = ()
    free_days: _Late | None = None
    review: _Review | None = None
    answers: Annotated[tuple[_Answer, ...], _ONE_OR_A_LIST] = ()
    withdraw: Annotated[tuple[_Reasoned, ...], _ONE_OR_A_LIST] = ()
    cases: dict[str, _Score] = Field(default_factory=dict)
    items: dict[str, _ItemMark] = Field(default_factory=dict)
    mark: _Score | None = None
    comments: tuple[_Comment, ...] = ()
    rubric: tuple[_SharedComment, ...] = ()
    replies: tuple[_Reply, ...] = ()
    release: _Reasoned | None = None


def file_schema(assignments: Sequence[str], exercises: Mapping[str, Exercise]) -> Any:
    """Return the schema of a file of decisions, for a course with these assignments."""
    return _schema_for(*((name, _recipe_words(exercises.get(name))) for name in assignments))


@lru_cache(maxsize=32)
def _schema_for(*assignments: tuple[str, _RecipeWords]) -> Any:
    """Build a schema only once, since that takes longer than checking a file against it."""
    sections: dict[str, tuple[Any, Any]] = {}
    for name, words in assignments:
        recipe = _recipe_schema(words)
        entry: Any = create_model("Override", __base__=_Entry, recipe=(recipe | None, None))
        sections[name] = (dict[str, entry], {})
    return section("Overrides", sections)


def read_overrides(
    paths: Sequence[Path],
    assignments: Sequence[str],
    exercises: Mapping[str, Exercise],
    problems: Problems,
) -> tuple[dict[str, Exercise], dict[Owner, list[Decision[Any]]]]:
    """Return the exercises with the markers' reusable comments, and the decisions in all the files.

    If the course has mistakes there are no `exercises`, and only the files' own form is checked.
    """
    schema = file_schema(assignments, exercises) if paths else None
    entries = []
    for path in paths:
        if document := read_yaml(path, problems):
            entries += entries_in(document, path, schema, problems)

    # Any file may use a comment that another has added, so those are read first.
    entries.sort(key=lambda entry: entry.id != WHOLE_ASSIGNMENT)
    exercises = dict(exercises)
    decisions: dict[Owner, list[Decision[Any]]] = {}
    for entry in entries:
        own = decisions.setdefault((entry.assignment, entry.id), [])
        own += entry.decisions(exercises.get(entry.assignment), problems)
        if entry.id == WHOLE_ASSIGNMENT and entry.assignment in exercises:
            exercises[entry.assignment] = with_shared_comments(exercises[entry.assignment], own)
    for name in exercises:
        _report_repeated_names(decisions.get((name, WHOLE_ASSIGNMENT), ()), problems)
    return exercises, decisions


@dataclass(frozen=True)
class CheckedEntry:
    """One student's part of a file of decisions, after it has passed the file's schema."""

    assignment: str
    id: str
    path: Path
    shown_path: str
    node: Node
    checked: Any

    def decisions(self, exercise: Exercise | None, problems: Problems) -> list[Decision[Any]]:
        """Return the entry's decisions, and report any that does not fit the exercise."""
        found = []
        for written in split_entry(self.node.value):
            line = self.node.nearest([written.key, written.part]).line
            given = _checked_fields(self.checked, written)
            if message := _problem_with(self.id, written, given, exercise):
                problems.add(self.path, line, message)
            elif exercise and exercise.cases:
                found.append(_decision(written, given, self, exercise, line))
        place = f"{self.shown_path}:{self.node.line}"
        return found or [Decision(EMPTY_ENTRY, "", None, place=place, file=self.path)]


def entries_in(document: Node, path: Path, schema: Any, problems: Problems) -> list[CheckedEntry]:
    """Check a file against a schema from `file_schema`, and return its entries."""
    checked: Any = validate(schema, document, path, problems)
    if not checked:
        return []
    entries, absolute, shown = [], path.resolve(), shown_path(path)
    for assignment, by_id in checked.by_key().items():
        for id, entry in by_id.items():
            node = replace(document.nearest([assignment, id]), value=document.value[assignment][id])
            entries.append(CheckedEntry(assignment, id, absolute, shown, node, entry))
    return entries


def with_shared_comments(exercise: Exercise, decisions: Decisions) -> Exercise:
    """Return the exercise with the reusable comments that these decisions add, and no others."""
    items = {}
    for name, rubric in exercise.items.items():
        comments = {key: own for key, own in rubric.comments.items() if not own.is_shared}
        for decision in sorted(in_force(decisions), key=_order_of_comments):
            if isinstance(shared := decision.value, SharedComment) and shared.item == name:
                comments[shared.name] = Criterion(shared.points, shared.text, is_shared=True)
        items[name] = replace(rubric, comments=comments)
    return replace(exercise, items=items)


def _order_of_comments(decision: Decision[Any]) -> list[Any]:
    """Return a key that puts `2-f3a` before `10-b7c`, which is the order they were added in."""
    parts = re.split(r"([0-9]{1,9})", str(decision.written.get("name", "")))
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def _report_repeated_names(decisions: Decisions, problems: Problems) -> None:
    """Report two reusable comments that have one name, since a mark could rest on either."""
    first: dict[tuple[str, str], Decision[Any]] = {}
    for decision in in_force(decisions):
        if isinstance(shared := decision.value, SharedComment):
            other = first.setdefault((shared.item, shared.name), decision)
            if other.value != shared:
                message = f"{shared.item} has another comment {shared.name}, at {other.place}."
                problems.add(decision.file, int(decision.place.rpartition(":")[2]), message)


def _checked_fields(entry: Any, written: Written) -> Any:
    """Return the part of a validated entry that holds one decision."""
    given = getattr(entry, written.key)
    if isinstance(given, tuple):
        # A lone mapping stands for a list of one.
        return given[int(written.part or 0)]
    return given[written.part] if isinstance(given, dict) else given


def _decision(
    written: Written, given: Any, entry: CheckedEntry, exercise: Exercise, line: int
) -> Decision[Any]:
    place = f"{entry.shown_path}:{line}"
    part = written.part if isinstance(written.part, str) else ""
    if written.key == "items":
        value, reason = _item_mark(given, exercise.items[part])
    else:
        value, reason = _value_of(written, given, exercise, place), getattr(given, "reason", "")
    about = None
    if is_about_one_attempt(written.key, written.fields):
        about = given.about or entry.checked.about
    return Decision(
        written.key,
        part,
        value,
        reason,
        about,
        given.replaces,
        written.id,
        place,
        written.fields,
        file=entry.path,
    )


def _value_of(written: Written, given: Any, exercise: Exercise, place: str) -> Any:
    """Return what a decision says, in the form that scoring takes. A withdrawal has no value."""
    match written.key:
        case "recipe":
            fields = given.model_dump(exclude={"about", "replaces", "reading"})
            reading = given.reading and Reading(**given.reading.model_dump())
            return Recipe(**fields, reading=reading, place=place)
        case "repair":
            edits = tuple(Edit(edit.file, edit.old, edit.new) for edit in given.edits)
            return Repair(edits, Fraction(given.deduction), given.reason, place)
        case "extension":
            return given.until or timedelta(given.days)
        case "late" | "free_days":
            return given.days
        case "review":
            return Answer(given.verdict == "pass")
        case "answers":
            return _answer(given)
        case "cases":
            case = next(case for case in exercise.cases if case.id == written.part)
            return _case_score(given.score, case, exercise)
        case "mark":
            return Fraction(given.score)
        case "comments":
            return Comment(given.text, given.file, given.line, (), given.page, given.x, given.y)
        case "replies":
            return Reply(given.request, given.text)
        case "rubric":
            return SharedComment(given.item, given.name, Fraction(given.points), given.text)
    return None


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


def _problem_with(id: str, written: Written, given: Any, exercise: Exercise | None) -> str | None:
    """Return the reason that a decision does not fit the course, if there is one."""
    key, part = written.key, str(written.part)
    if id == WHOLE_ASSIGNMENT and key not in ("answers", "rubric", "release"):
        return f"{key} is about one student. Only answers, rubric and release can go under {id}."
    if id != WHOLE_ASSIGNMENT and key in ("rubric", "release"):
        return f"{key} is for every student, so it goes under {WHOLE_ASSIGNMENT}."
    if not exercise or not exercise.cases:
        return None
    if key == "extension" and not exercise.deadline:
        return "there is no deadline in config.yaml to extend."
    if key == "mark" and given.score > exercise.highest_score:
        return f"the mark is above the highest possible, {float(exercise.highest_score):g}."
    if key == "recipe":
        return _problem_with_fixed_values(given.fixed, exercise)
    if key == "cases":
        cases = {case.id: case for case in exercise.cases}
        if part not in cases:
            return f"there is no {part} among the cases.{close_match(part, cases)}"
        if _case_score(given.score, cases[part], exercise) > cases[part].points:
            return f"{part} is worth only {float(cases[part].points):g}."
    if key in ("items", "rubric"):
        name = part if key == "items" else given.item
        if name not in exercise.items:
            return f"there is no {name} among the items.{close_match(name, exercise.items)}"
        check = _problem_with_item if key == "items" else _problem_with_shared_comment
        return check(name, given, exercise.items[name])
    return None


def _problem_with_fixed_values(fixed: Mapping[str, str], exercise: Exercise) -> str | None:
    """Refuse a fixed value that is in another notation than the cases', as none would match it."""
    for name, text in fixed.items():
        usual = [case.values[name].split() for case in exercise.cases if name in case.values]
        if usual and sorted(text.split()) not in map(sorted, usual):
            return f"write the fixed {name} as the cases have it, such as {' '.join(usual[0])}."
    return None


def _problem_with_shared_comment(item: str, given: _SharedComment, rubric: Rubric) -> str | None:
    if (other := rubric.comments.get(given.name)) and not other.is_shared:
        return f"config.yaml already has a comment {given.name} for {item}."
    return None


def _problem_with_item(name: str, given: _ItemMark, rubric: Rubric) -> str | None:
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
        return f"reason is missing. Only full marks for {name} can be given without one."
    return None
