"""A course as the later stages see it: plain values, already validated."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from fractions import Fraction
from functools import cached_property

from grader.course.overrides import NO_OVERRIDE, Override
from grader.intake.reader import Reader
from grader.intake.submission import Packaging, Submission
from grader.languages.language import Language
from grader.model.assignment import Assignment, Diagnosis
from grader.model.cases import Case, JudgeTogether, Weights
from grader.model.recipe import Discovery, Recipe, RecipeFinder
from grader.model.results import Owner, SubmissionResult
from grader.model.runs import Limits
from grader.util.errors import SetupError
from grader.util.hashing import digest
from grader.util.numbers import rounded, total
from grader.util.text import suggestion

LATE_DEDUCTION = "late"


@dataclass(frozen=True)
class LatePolicy:
    percent_a_day: Fraction
    most_days: int
    is_of_the_maximum: bool

    def percent(self, days: int) -> Fraction:
        return (
            Fraction(100)
            if days > self.most_days
            else min(Fraction(100), self.percent_a_day * days)
        )


@dataclass(frozen=True)
class Deadline:
    last_moment: datetime
    """It has a time zone."""

    def local(self, time: datetime) -> datetime:
        """A time with no zone of its own is in the deadline's."""
        zone = self.last_moment.tzinfo
        return time.astimezone(zone) if time.tzinfo else time.replace(tzinfo=zone)

    def days_late(self, time: datetime) -> int:
        # Within one zone Python subtracts by the wall clock, so days follow a change of the clocks.
        return max(0, math.ceil((self.local(time) - self.last_moment) / timedelta(days=1)))

    def extended(self, to: datetime | timedelta) -> "Deadline":
        moment = self.local(to) if isinstance(to, datetime) else self.last_moment + to
        return replace(self, last_moment=moment)


@dataclass(frozen=True)
class Criterion:
    """A level or a reusable comment."""

    points: Fraction
    text: str


@dataclass(frozen=True)
class Rubric:
    points: Fraction
    levels: Mapping[str, Criterion] = field(default_factory=dict)
    comments: Mapping[str, Criterion] = field(default_factory=dict)

    def score(self, base: Fraction | None, level: str | None, comments: Sequence[str]) -> Fraction:
        """Adds the comments' points to the level's or to `base`, within the item's range.

        With neither, the marking starts from full marks if any comment deducts, and else from 0.
        """
        if level:
            base = self.levels[level].points
        elif base is None:
            deducts = any(comment.points < 0 for comment in self.comments.values())
            adds = any(comment.points > 0 for comment in self.comments.values())
            base = Fraction(0) if adds and not deducts else self.points
        added = total(self.comments[name].points for name in comments)
        return min(self.points, max(Fraction(0), base + added))

    def explanation(self, level: str | None, comments: Sequence[str]) -> list[str]:
        """What the student reads, a line for each choice."""
        lines = [self.levels[level].text] if level else []
        for name in comments:
            comment = self.comments[name]
            lines.append(
                comment.text + (f" ({rounded(comment.points):+})" if comment.points else "")
            )
        return lines


FORMAT_DEDUCTION = "format"


@dataclass(frozen=True)
class Policy:
    deductions: Mapping[str, Fraction]
    """The percentage of the mark that each finding costs, by its code."""
    strict_format: bool


@dataclass(frozen=True)
class Exercise:
    """An assignment as this course sets it."""

    packaging: Packaging
    groups: Mapping[str, str]
    """Each group's description, in the order of the columns."""
    group_noun: str
    cases: tuple[Case, ...]
    weights: Weights
    limits: Limits
    calibration: tuple[Case, ...]
    """Not marked. They show how a program behaves, whichever cases the course has."""
    judge_together: JudgeTogether
    diagnosis: Diagnosis
    deadline: Deadline | None
    late_policy: LatePolicy
    items: Mapping[str, Rubric]
    """What only a person can mark."""
    practice: tuple[Case, ...] = ()
    """Not marked. Some are run to find out why a program lost marks. The simplest come first."""
    practises_every_group: bool = False
    """Choose practice cases as if every group had lost hidden marks, since that is a secret."""
    settings_digest: str = ""
    """Changes with the assignment's own settings."""
    recipe_finder: RecipeFinder | None = None
    lacks: tuple[str, ...] = ()
    """The groups that one program can't be run on, by its recipe."""

    @cached_property
    def max_score(self) -> Fraction:
        return total([*(c.points for c in self.cases), *(i.points for i in self.items.values())])

    @property
    def runs(self) -> tuple[Case, ...]:
        """What every program is run on."""
        return tuple(c for c in (*self.calibration, *self.cases) if c.group not in self.lacks)

    @property
    def shown_cases(self) -> dict[str, Case]:
        """Every case that a student may see, by its id."""
        cases = (*self.cases, *self.calibration, *self.practice)
        return {case.id: case for case in cases if not case.hidden and not case.only_tests}

    @cached_property
    def calibration_digest(self) -> str:
        return digest(repr(self.calibration), repr(self.limits))

    def limits_for(self, case: Case, language: Language) -> Limits:
        """The limits of one run, with what the language's runtime needs on top."""
        seconds = case.time_limit or self.limits.cpu_seconds * case.time_scale
        return replace(
            self.limits,
            cpu_seconds=seconds * language.time_factor,
            memory_mb=self.limits.memory_mb + language.extra_memory_mb,
            processes=self.limits.processes + language.extra_processes,
        )


@dataclass(frozen=True)
class Course:
    config_file: str
    cases_path: str
    exercises: Mapping[str, Exercise]
    languages: Mapping[str, Language]
    build_limits: Limits
    policy: Policy
    base_image: str | None
    overrides: Mapping[tuple[str, str], Override]
    """By assignment and id."""
    assignments: Mapping[str, Assignment] = field(compare=False)
    """Each exercise's plug-in. They hold the solutions, so a kit has none."""
    discoveries: Mapping[Owner, Discovery] = field(default_factory=dict)
    """How the searches for recipes ended."""

    def require_assignment(self, name: str | None) -> None:
        if name is not None and name not in self.exercises:
            raise SetupError(f'There is no assignment "{name}". {suggestion(name, self.exercises)}')

    def exercise_for(self, submission: Submission) -> Exercise:
        """With the submission's recipe, if it has one."""
        assert submission.assignment
        exercise = self.exercises[submission.assignment]
        if not (recipe := self.recipe_for(submission)):
            return exercise
        return replace(
            exercise,
            cases=tuple(recipe.applied_to(c, exercise.group_noun) for c in exercise.cases),
            calibration=tuple(
                recipe.applied_to(c, exercise.group_noun) for c in exercise.calibration
            ),
            practice=tuple(recipe.applied_to(c, exercise.group_noun) for c in exercise.practice),
            lacks=recipe.lacks,
        )

    def recipe_for(self, submission: Submission) -> Recipe | None:
        """The one that was found, or else the marker's."""
        discovery = self.discoveries.get(submission.owner, Discovery())
        return discovery.recipe or self.override_for(submission).recipe

    def may_search_for(self, submission: Submission) -> bool:
        """Whether it is still open how the program takes its input."""
        written = self.override_for(submission).recipe
        if submission.owner in self.discoveries or (written and not written.gives_only_main):
            return False
        return self.exercises[submission.assignment or ""].recipe_finder is not None

    def with_discoveries(self, found: Mapping[Owner, Discovery]) -> "Course":
        return replace(self, discoveries={**self.discoveries, **found})

    def without_review(self, submission: Submission) -> "Course":
        """The course for one submission, as if the marker had written no `review` of it."""
        override = replace(self.override_for(submission), review=None)
        return replace(self, overrides={(submission.assignment or "", submission.id): override})

    def override_for(self, submission: Submission | SubmissionResult) -> Override:
        return self.overrides.get((submission.assignment or "", submission.id), NO_OVERRIDE)

    def deadline_for(self, submission: Submission) -> Deadline | None:
        """The marker's extension, or else the later of the course's and the student's own."""
        exercise = self.exercises.get(submission.assignment or "")
        if not exercise or not exercise.deadline:
            return None
        deadline, due = exercise.deadline, submission.record.due
        if extension := self.override_for(submission).extension:
            return deadline.extended(extension.value)
        return deadline.extended(due) if due and deadline.days_late(due) else deadline

    def is_before_the_cut_off(self, submission: Submission, time: datetime) -> bool:
        if not (deadline := self.deadline_for(submission)) or not submission.assignment:
            return True
        decided = self.override_for(submission).days_late
        days = decided.value if decided else deadline.days_late(time)
        return days <= self.exercises[submission.assignment].late_policy.most_days

    @property
    def reader(self) -> Reader:
        main_files = {
            owner: override.recipe.main
            for owner, override in self.overrides.items()
            if override.recipe and override.recipe.main
        }
        packagings = [exercise.packaging for exercise in self.exercises.values()]
        repairs = {owner: o.repair for owner, o in self.overrides.items() if o.repair}
        return Reader(packagings, self.languages, main_files, repairs)

    @property
    def main_names(self) -> dict[str, str]:
        return {name: exercise.packaging.main_name for name, exercise in self.exercises.items()}

    @property
    def in_use(self) -> list[str]:
        """The assignments that have cases."""
        return [name for name, exercise in self.exercises.items() if exercise.cases]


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
