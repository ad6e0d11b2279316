"""What marking produces. The field names are those of results.json."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from fractions import Fraction
from functools import cached_property

from grader.model.findings import Finding, Verdict
from grader.model.owners import Member, Owner
from grader.model.runs import Toolchain
from grader.util.numbers import total

OVERRIDE = "override"
REPAIR = "repair"

_BREAKDOWNS = {"build-error", "crash", "timeout", "memory", "output-limit"}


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
    wrong_output: str | None = None
    """A digest of a whole but wrong answer, by which to find programs that print the same."""

    @property
    def strategy(self) -> str:
        return self.id.rpartition("/")[2]

    @property
    def remark(self) -> str:
        """The marker's decision if there is one, and otherwise the cause's code."""
        last = self.findings[-1]
        return (last.code == OVERRIDE and last.message) or self.findings[0].code


@dataclass(frozen=True)
class Deduction:
    code: str
    percent: Fraction
    points: Fraction
    capped: bool = False
    """`points` is less than the percentage, as it may not pass half of what its cases earned."""

    @property
    def cause(self) -> str:
        if self.capped:
            return f"{self.code}, limited to half of what its cases earned"
        return self.code


@dataclass(frozen=True)
class Item:
    """Something that only a person can mark. Until they have, it has no score."""

    name: str
    score: Fraction | None
    max_score: Fraction
    reason: str = ""


@dataclass(frozen=True)
class SubmissionResult:
    id: str
    assignment: str | None
    status: Status
    score: Fraction | None
    max_score: Fraction
    version: str = ""
    name: str | None = None
    members: tuple[Member, ...] = ()
    submitted_at: str | None = None
    language: str | None = None
    strategies: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    deductions: tuple[Deduction, ...] = ()
    items: tuple[Item, ...] = ()
    cases: tuple[CaseResult, ...] = ()

    @property
    def owner(self) -> Owner:
        return self.assignment, self.id

    @property
    def percent(self) -> Fraction | None:
        return None if self.score is None else 100 * self.score / (self.max_score or 1)

    @property
    def title(self) -> str:
        return f"{self.name} ({self.id})" if self.name else self.id

    @property
    def notes(self) -> list[str]:
        """A few words on why the mark may not be what the answers alone would give."""
        notes = [] if self.status is Status.MARKED else [self.status.value]
        notes += sorted({case.verdict.value for case in self.cases} & _BREAKDOWNS)
        notes += [deduction.code for deduction in self.deductions if deduction.code != REPAIR]
        notes += [finding.code for finding in self.findings if finding.code == REPAIR]
        last_findings = (case.findings[-1] for case in self.cases if case.findings)
        is_overridden = any(f.code == OVERRIDE for f in (*self.findings, *last_findings))
        return notes + [OVERRIDE] * is_overridden

    @cached_property
    def by_strategy(self) -> dict[str, tuple[Fraction | None, Fraction]]:
        """The points earned, before deductions, and the points on offer."""
        groups: dict[str, list[CaseResult]] = {strategy: [] for strategy in self.strategies}
        for case in self.cases:
            groups[case.strategy].append(case)
        return {
            strategy: (
                None if any(c.score is None for c in cases) else total(c.score for c in cases),
                total(case.max_score for case in cases),
            )
            for strategy, cases in groups.items()
        }


@dataclass(frozen=True)
class Results:
    config_file: str
    cases_path: str
    sandbox: str
    toolchains: Mapping[str, Toolchain]
    submissions: tuple[SubmissionResult, ...]
    download: str | None = None
    """The course system that the ids are from."""
    notices: tuple[str, ...] = ()
    """What the marker should know that is about no one submission."""
    other_downloads: Mapping[str, str | None] = field(default_factory=dict)
    """The `download` of each assignment whose results are kept from an earlier run."""

    @property
    def assignments(self) -> list[str]:
        return sorted({result.assignment for result in self.submissions if result.assignment})

    def download_of(self, assignment: str) -> str | None:
        return self.other_downloads.get(assignment, self.download)

    @property
    def needs_a_person(self) -> bool:
        return any(result.status in (Status.REVIEW, Status.ERROR) for result in self.submissions)
