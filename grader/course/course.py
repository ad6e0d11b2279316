"""A course as the later stages see it: plain values, already validated."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

from grader.assignments.case import Case, Weights
from grader.course.recipe import Recipe
from grader.intake.submission import Packaging, Submission
from grader.languages.language import Language
from grader.sandbox.base import Limits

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
    strategies: tuple[str, ...]
    cases: tuple[Case, ...]
    weights: Weights
    limits: Limits

    @property
    def max_score(self) -> Fraction:
        return sum((case.points for case in self.cases), Fraction(0))


@dataclass(frozen=True)
class Override:
    """What the marker has decided about one submission."""

    place: str
    """Its file and line."""
    recipe: Recipe | None = None


@dataclass(frozen=True)
class Course:
    config_file: Path
    cases_path: Path
    exercises: Mapping[str, Exercise]
    languages: Mapping[str, Language]
    build_limits: Limits
    policy: Policy
    base_image: str | None
    overrides: Mapping[tuple[str, str], Override]
    """By assignment and id."""

    def exercise_for(self, submission: Submission) -> Exercise:
        """With the submission's recipe, if it has one."""
        assert submission.assignment
        exercise = self.exercises[submission.assignment]
        override = self.overrides.get((submission.assignment, submission.id))
        if not override or not override.recipe:
            return exercise
        return replace(exercise, cases=tuple(map(override.recipe.applied_to, exercise.cases)))

    @property
    def in_use(self) -> list[str]:
        return [name for name, exercise in self.exercises.items() if exercise.cases]
