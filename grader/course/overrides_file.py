"""Reads the marker's decisions about single submissions, by assignment and id."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import timedelta
from fractions import Fraction
from pathlib import Path
from typing import Any

from grader.course.course import Exercise
from grader.course.overrides import Decision, Override
from grader.course.overrides_schema import Score, file_schema
from grader.course.problems import Problems
from grader.course.validation import validate
from grader.course.yaml_file import Node, read_yaml
from grader.intake.repair import Edit, Repair
from grader.model.recipe import Recipe
from grader.util.files import shown_path
from grader.util.text import close_match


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
        for (assignment, id), node, override in _entries(path, schema, problems):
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


def _entries(
    path: Path, schema: Any, problems: Problems
) -> Iterator[tuple[tuple[str, str], Node, Override]]:
    if not (document := read_yaml(path, problems)):
        return
    entries: Any = validate(schema, document, path, problems)
    for assignment, by_id in entries.by_key().items() if entries else ():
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

    def score(given: Score, *keys: str) -> Decision[Fraction]:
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
