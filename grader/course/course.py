"""A course as the later stages see it: plain values, already validated."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from grader.assignments.case import Case, Weights
from grader.intake.submission import Packaging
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
class Course:
    config_file: Path
    cases_path: Path
    exercises: Mapping[str, Exercise]
    languages: Mapping[str, Language]
    build_limits: Limits
    policy: Policy
    base_image: str | None

    @property
    def in_use(self) -> list[str]:
        return [name for name, exercise in self.exercises.items() if exercise.cases]
