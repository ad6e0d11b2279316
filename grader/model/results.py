"""Defines the results of marking. The field names are those of results.json."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from fractions import Fraction
from functools import cached_property

from grader.model.findings import Finding, Role, Verdict
from grader.model.questions import Question, Topic
from grader.model.runs import Toolchain
from grader.util.numbers import out_of, rounded, total

Owner = tuple[str | None, str]
"""An assignment, if it is known, and a submission's id."""


@dataclass(frozen=True)
class Member:
    """One of the people that a course system says a submission is from."""

    id: str
    name: str
    email: str


OVERRIDE = "override"
REPAIR = "repair"
UNGROUPED = "other"
"""The column for cases that have no group, where others do."""
UNPLACED = "unplaced"
"""Stands for the assignment of an upload that names none."""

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
    misformatted: bool = False
    """True if its score counts towards the deduction for a wrong format."""
    bonus: Fraction = Fraction(0)
    """The points of a bonus case. Its `max_score` is 0, as it adds nothing to the maximum."""
    withheld: Fraction = Fraction(0)
    """The points that its output earned, but that its group's rule took away."""
    rests_on_hidden_cases: bool = field(default=False, compare=False)
    """True if its group earns points only when some hidden case passes."""

    @property
    def has_a_hidden_score(self) -> bool:
        """Return True if its score would tell a student something about a hidden case."""
        return self.hidden or self.rests_on_hidden_cases

    @property
    def group(self) -> str:
        return self.id.partition("/")[2]

    @property
    def decision(self) -> Finding | None:
        return self._first_with(Role.DECISION)

    @property
    def cause(self) -> Finding:
        """Return why it did not pass, or the marker's decision if that alone failed it."""
        cause = self._first_with(Role.CAUSE) or self.decision
        assert cause
        return cause

    @property
    def remark(self) -> str:
        """Return the marker's decision if there is one, or else the code of the cause."""
        if decision := self.decision:
            return decision.message
        return (self._first_with(Role.CAUSE) or self.findings[0]).code

    def _first_with(self, role: Role) -> Finding | None:
        for finding in self.findings:
            if finding.role is role:
                return finding
        return None


@dataclass(frozen=True)
class HiddenTotal:
    """All that a student learns of one group's hidden cases.

    It also has the points of any public case in the group whose score depends on a hidden one.
    """

    group: str
    score: Fraction | None
    max_score: Fraction
    bonus: Fraction = Fraction(0)
    note: str = ""
    """A sentence for the student, if a failed hidden case has cost the whole group its points."""


@dataclass(frozen=True)
class Deduction:
    code: str
    percent: Fraction
    points: Fraction
    capped: bool = False
    """True if `points` was limited to half of what the cases in the wrong format earned."""


@dataclass(frozen=True)
class Item:
    """Something that only a person can mark. Until they have, it has no score."""

    name: str
    score: Fraction | None
    max_score: Fraction
    reason: str = ""
    bonus: Fraction = Fraction(0)
    """The points of a bonus item. Its `max_score` is 0, as it adds nothing to the maximum."""


ScoredPart = CaseResult | HiddenTotal | Item


@dataclass(frozen=True)
class Comment:
    """A marker's comment on a line of a file, on a place in a PDF, or on the whole work."""

    text: str
    file: str = ""
    line: int = 0
    code: tuple[str, ...] = ()
    """That line, after the few that come before it."""
    page: int = 0
    """The page of the PDF that it is pinned to, counted from 1. It is 0 if there is no pin."""
    x: float = 0
    y: float = 0
    """The pin's distances from the page's left and top, as percentages of its width and height."""


@dataclass(frozen=True)
class DaysLeft:
    """A balance of free late days. It is a range while an earlier assignment is not settled."""

    least: int
    most: int
    doubt: str = ""
    """The reason that it is a range, as a clause that can follow "because"."""

    def up_to(self, days: int) -> "DaysLeft":
        """Return the part of the balance that work which is so many days late can use."""
        least, most = min(self.least, days), min(self.most, days)
        return DaysLeft(least, most, self.doubt if least != most else "")


@dataclass(frozen=True)
class Lateness:
    """The facts about a submission's time that its mark rests on."""

    missed_deadline: datetime | None = None
    is_decided: bool = False
    """True if a marker has given an extension, or has said how late it was."""
    is_unknown: bool = False
    """True if there is a deadline, but the work has no time and no question asks for one."""
    days: int = 0
    """How many days late it was, before any free days are taken off."""
    days_left: DaysLeft | None = None
    """The free days that it could use. It is None if the assignment takes none."""
    follows_balance: bool = False
    """True if `days_left` would change with what its owners spend on earlier assignments."""


@dataclass(frozen=True)
class SubmissionResult:
    """One submission's mark. The fields with `compare=False` are left out of results.json."""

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
    groups: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    deductions: tuple[Deduction, ...] = ()
    items: tuple[Item, ...] = ()
    comments: tuple[Comment, ...] = ()
    cases: tuple[CaseResult, ...] = ()
    practice: tuple[CaseResult, ...] = ()
    """The failed practice cases that are worth showing. They earn and cost nothing."""
    free_days: int = 0
    """How many free late days it used."""
    students: tuple[str, ...] = ()
    """The ids in people.csv of the students for whom it counts."""
    hidden_totals: tuple[HiddenTotal, ...] = field(default=(), compare=False)
    """Only in a student's view, where they take the place of the hidden cases."""
    attempt: str = field(default="", compare=False)
    """The short name of the attempt that was marked, which a decision gives as `about`."""
    questions: tuple[Question, ...] = field(default=(), compare=False)
    """The open questions. The status is `review` exactly when there are any."""
    topics: tuple[Topic, ...] = field(default=(), compare=False)
    """All that `pass` or `fail` could answer about it, whether or not that has been answered."""
    lateness: Lateness = field(default=Lateness(), compare=False)

    @property
    def owner(self) -> Owner:
        return self.assignment, self.id

    @property
    def percent(self) -> Fraction | None:
        return None if self.score is None else 100 * self.score / (self.max_score or 1)

    @property
    def title(self) -> str:
        return f"{self.name} ({self.id})" if self.name else self.id

    @cached_property
    def notes(self) -> list[str]:
        """Return a few words on why the mark may not be what the answers alone would give."""
        notes = [] if self.status is Status.MARKED else [self.status.value]
        verdicts = {case.verdict for case in self.cases}
        notes += sorted(verdict.value for verdict in verdicts if verdict in _BREAKDOWNS)
        notes += [deduction.code for deduction in self.deductions if deduction.code != REPAIR]
        notes += [finding.code for finding in self.findings if finding.code == REPAIR]
        is_overridden = any(finding.code == OVERRIDE for finding in self.findings)
        if is_overridden or any(case.findings and case.decision for case in self.cases):
            notes.append(OVERRIDE)
        return notes

    @property
    def scored_parts(self) -> list[CaseResult | HiddenTotal]:
        return [*self.cases, *self.hidden_totals]

    @property
    def parts_by_group(self) -> dict[str, list[CaseResult | HiddenTotal]]:
        members: dict[str, list[CaseResult | HiddenTotal]] = {group: [] for group in self.groups}
        if members:
            for case in self.scored_parts:
                members.setdefault(case.group or UNGROUPED, []).append(case)
        return members

    @cached_property
    def by_group(self) -> dict[str, tuple[Fraction | None, Fraction]]:
        """Return each group's points earned, before deductions, and its points on offer."""
        return {group: points_of(parts) for group, parts in self.parts_by_group.items()}


def worth(part: ScoredPart) -> Fraction:
    """Return the most that a part can earn, whether or not that counts in the maximum."""
    return part.max_score + part.bonus if part.bonus else part.max_score


def points_text(*parts: ScoredPart) -> str:
    """Format what some parts earned together, as `7/10` or `2/2 bonus`."""
    earned, offered = points_of(parts)
    if not (bonus := total(part.bonus for part in parts)):
        return out_of(earned, offered)
    if not offered:
        return f"{out_of(earned, bonus)} bonus"
    return f"{out_of(earned, offered)} (bonus up to {rounded(bonus)})"


def points_of(cases: Sequence[ScoredPart]) -> tuple[Fraction | None, Fraction]:
    """Return the points earned, or None if a case has no score, and the points on offer."""
    offered = total(case.max_score for case in cases)
    if any(case.score is None for case in cases):
        return None, offered
    return total(case.score for case in cases), offered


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
    """Messages for the marker that are not about any one submission."""
    other_downloads: Mapping[str, str | None] = field(default_factory=dict)
    """The `download` of each assignment whose results are kept from an earlier run."""
    questions: tuple[Question, ...] = field(default=(), compare=False)
    """The open questions about whole assignments."""

    @property
    def assignments(self) -> list[str]:
        return sorted({result.assignment for result in self.submissions if result.assignment})

    @property
    def needs_a_person(self) -> bool:
        if self.questions:
            return True
        return any(result.status in (Status.REVIEW, Status.ERROR) for result in self.submissions)
