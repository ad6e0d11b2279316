"""Groups failed cases by their cause, for one submission and for a cohort."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

from grader.model.cases import UNEXPLAINED
from grader.model.findings import Finding, Role, Verdict
from grader.model.results import OVERRIDE, CaseResult, SubmissionResult
from grader.util.numbers import total
from grader.util.text import counted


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
        return "" if self.code == UNEXPLAINED else self.cases[0].cause.advice

    @property
    def headline(self) -> str:
        cases = counted(len(self.cases), "case")
        if self.verdict is not Verdict.WRONG:
            return f"{self.verdict.meaning} in {cases}"
        if self.code == OVERRIDE:
            return f"The marker set the score of {cases}"
        if self.code == UNEXPLAINED:
            return f"We can't name the mistake behind {cases}"
        if all(case.cause.tentative for case in self.cases):
            return f"A likely cause in {cases}"
        return f"One mistake costs you {cases}" if self.advice else f"Wrong in {cases}"


@dataclass(frozen=True)
class SharedCause:
    code: str
    advice: str
    cases_by_student: dict[str, int]


def causes_of(result: SubmissionResult) -> list[Cause]:
    """Groups a submission's failed cases: those with a public case first, then the costliest."""
    failed = [(case, case.cause) for case in result.cases if case.verdict is not Verdict.PASS]
    reported_codes = _codes_to_report([finding for _, finding in failed])
    usual_location = _commonest_crash_location(failed)
    groups: dict[tuple[str, Verdict, tuple[str, ...]], list[CaseResult]] = defaultdict(list)
    for case, finding in failed:
        # Crashes at different lines are different mistakes. A hidden case's line may be redacted.
        location: tuple[str, ...] = ()
        if case.verdict is Verdict.CRASH:
            location = usual_location if case.hidden and not finding.detail else finding.detail
        code = finding.code if finding.code in reported_codes else UNEXPLAINED
        groups[code, case.verdict, location].append(case)
    causes = [Cause(code, verdict, cases) for (code, verdict, _), cases in groups.items()]
    return sorted(causes, key=lambda cause: (cause.cases[0].hidden, -cause.points_lost))


def _codes_to_report(findings: list[Finding]) -> set[str]:
    """Returns the code of each certain cause, and of the commonest tentative one.

    One unknown mistake has many symptoms, so listing every tentative cause would mislead.
    """
    codes = {finding.code for finding in findings if not finding.tentative}
    tentative = Counter(finding.code for finding in findings if finding.tentative)
    return codes | {code for code, _ in tentative.most_common(1)}


def _commonest_crash_location(failed: list[tuple[CaseResult, Finding]]) -> tuple[str, ...]:
    locations: Counter[tuple[str, ...]] = Counter()
    for case, finding in failed:
        if case.verdict is Verdict.CRASH and finding.detail:
            locations[finding.detail] += 1
    return locations.most_common(1)[0][0] if locations else ()


def shared_causes(results: Iterable[SubmissionResult]) -> list[SharedCause]:
    """Counts each cause's cases by student. The cause with the most students comes first."""
    shared: dict[str, SharedCause] = {}
    for result in results:
        for case in result.cases:
            if case.verdict is not Verdict.PASS and case.cause.role is Role.CAUSE:
                code, advice = case.cause.code, case.cause.advice
                if code not in shared:
                    shared[code] = SharedCause(code, advice, {})
                counts = shared[code].cases_by_student
                counts[result.id] = counts.get(result.id, 0) + 1
    return sorted(shared.values(), key=lambda cause: (-len(cause.cases_by_student), cause.code))
