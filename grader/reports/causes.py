"""Groups failed cases by their cause, for one submission and for a cohort."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

from grader.model.cases import UNEXPLAINED
from grader.model.findings import Role, Verdict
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
    """Those with a public example first, and then the costliest."""
    failed = [(case, case.cause) for case in result.cases if case.verdict is not Verdict.PASS]
    # One unknown mistake has many symptoms, so only the commonest is offered as a cause.
    symptoms = Counter(first.code for _, first in failed if first.tentative)
    named = {first.code for _, first in failed if not first.tentative}
    named |= {code for code, _ in symptoms.most_common(1)}
    # Crashes at different lines are different mistakes. A student isn't told a hidden one's line.
    places = Counter(first.detail for case, first in failed if case.verdict is Verdict.CRASH)
    usual_place = next((place for place, _ in places.most_common() if place), ())
    groups: dict[tuple[str, Verdict, tuple[str, ...]], list[CaseResult]] = defaultdict(list)
    for case, first in failed:
        place = first.detail if first.detail or not case.hidden else usual_place
        code = first.code if first.code in named else UNEXPLAINED
        groups[code, case.verdict, place if case.verdict is Verdict.CRASH else ()].append(case)
    causes = [Cause(code, verdict, cases) for (code, verdict, _), cases in groups.items()]
    return sorted(causes, key=lambda cause: (cause.cases[0].hidden, -cause.points_lost))


def shared_causes(results: Iterable[SubmissionResult]) -> list[SharedCause]:
    """The commonest first."""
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
