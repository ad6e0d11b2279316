"""What marking produces. The field names are those of results.json."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from fractions import Fraction

from grader.findings import Finding, Verdict
from grader.sandbox.toolchain import Toolchain


class Status(StrEnum):
    MARKED = "marked"
    INVALID = "invalid"
    REVIEW = "review"
    ERROR = "error"


@dataclass(frozen=True, slots=True)
class CaseResult:
    id: str
    verdict: Verdict
    score: Fraction | None
    max_score: Fraction
    hidden: bool
    findings: tuple[Finding, ...]

    @property
    def strategy(self) -> str:
        return self.id.rpartition("/")[2]


@dataclass(frozen=True)
class Deduction:
    code: str
    percent: Fraction
    points: Fraction


@dataclass(frozen=True)
class SubmissionResult:
    id: str
    assignment: str | None
    status: Status
    score: Fraction | None
    max_score: Fraction
    language: str | None = None
    strategies: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    deductions: tuple[Deduction, ...] = ()
    cases: tuple[CaseResult, ...] = ()

    def by_strategy(self) -> dict[str, tuple[Fraction | None, Fraction]]:
        """The points earned, before deductions, and the points on offer."""
        totals: dict[str, tuple[Fraction | None, Fraction]] = dict.fromkeys(
            self.strategies, (Fraction(0), Fraction(0))
        )
        for case in self.cases:
            earned, offered = totals[case.strategy]
            earned = None if earned is None or case.score is None else earned + case.score
            totals[case.strategy] = (earned, offered + case.max_score)
        return totals


@dataclass(frozen=True)
class Results:
    config_file: str
    cases_path: str
    sandbox: str
    toolchains: Mapping[str, Toolchain]
    submissions: tuple[SubmissionResult, ...]

    @property
    def needs_a_person(self) -> bool:
        return any(result.status in (Status.REVIEW, Status.ERROR) for result in self.submissions)
