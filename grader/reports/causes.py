"""Groups failed cases by their cause, for one submission and for a cohort."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

from grader.assignments.case import UNEXPLAINED
from grader.exact import total
from grader.findings import Verdict
from grader.marking.results import OVERRIDE, CaseResult, SubmissionResult
from grader.text import counted


@dataclass(frozen=True)
class Cause:
    code: str
    verdict: Verdict
    cases: list[CaseResult]
    """Public ones come first."""

    @property
    def points_lost(self) -> Fraction:
        return total(c.max_score for c in self.cases) - total(c.score for c in self.cases)

    @property
    def advice(self) -> str:
        return self.cases[0].findings[0].advice

    @property
    def headline(self) -> str:
        cases = counted(len(self.cases), "case")
        if self.verdict is not Verdict.WRONG:
            return f"{self.verdict.meaning} in {cases}"
        if self.code == OVERRIDE:
            return f"The marker set the score of {cases}"
        if self.code == UNEXPLAINED:
            return f"We can't tell the cause in {cases}"
        if all(case.findings[0].tentative for case in self.cases):
            return f"A likely cause in {cases}"
        return f"One mistake costs you {cases}" if self.advice else f"Wrong in {cases}"


@dataclass(frozen=True)
class SharedCause:
    code: str
    advice: str
    cases_by_student: dict[str, int]


def causes_of(result: SubmissionResult) -> list[Cause]:
    """Those with a public example first, and then the costliest."""
    groups: dict[tuple[str, Verdict, tuple[str, ...]], list[CaseResult]] = defaultdict(list)
    for case in result.cases:
        if case.verdict is not Verdict.PASS:
            first = case.findings[0]
            # Crashes at different lines are different mistakes.
            place = first.detail if case.verdict is Verdict.CRASH else ()
            groups[first.code, case.verdict, place].append(case)
    causes = [Cause(code, verdict, cases) for (code, verdict, _), cases in groups.items()]
    return sorted(causes, key=lambda cause: (cause.cases[0].hidden, -cause.points_lost))


def shared_causes(results: Iterable[SubmissionResult]) -> list[SharedCause]:
    """The commonest first."""
    shared: dict[str, SharedCause] = {}
    for result in results:
        for case in result.cases:
            if case.verdict is not Verdict.PASS and case.findings[0].code != OVERRIDE:
                code, advice = case.findings[0].code, case.findings[0].advice
                if code not in shared:
                    shared[code] = SharedCause(code, advice, {})
                counts = shared[code].cases_by_student
                counts[result.id] = counts.get(result.id, 0) + 1
    return sorted(shared.values(), key=lambda cause: (-len(cause.cases_by_student), cause.code))
