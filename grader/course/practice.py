"""Fits an assignment's unmarked cases to a course."""

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from grader.course.course import Exercise
from grader.model.cases import Case


def as_unmarked(unmarked: Sequence[Case], cases: Sequence[Case], kind: str) -> list[Case]:
    """Those that are in a group of the course's `cases`, under names that none of these has."""
    prefix = f"{kind}-"
    while any(case.name.lower().startswith(prefix) for case in cases):
        prefix = f"extra-{prefix}"
    groups = {case.group for case in cases}
    return [
        replace(case, name=prefix + case.name, points=Fraction(0), hidden=False)
        for case in unmarked
        if case.group in groups
    ]


def practice_for(exercise: Exercise, offered: Sequence[Case]) -> tuple[Case, ...]:
    """Leaves out any that would give a hidden case away, or only repeat a public one."""
    hidden = {case.puzzle for case in exercise.cases if case.hidden}
    public = {(case.puzzle, case.group) for case in exercise.cases}
    usable = []
    for case in as_unmarked(offered, exercise.cases, "practice"):
        if case.puzzle not in hidden and (case.puzzle, case.group) not in public:
            seconds = min(
                case.time_limit or exercise.limits.cpu_seconds, exercise.limits.cpu_seconds
            )
            usable.append(replace(case, time_limit=seconds))
    return tuple(usable)
