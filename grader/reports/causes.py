"""Groups failed cases by their cause, for one submission and for a cohort."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from fractions import Fraction

from grader.model.cases import NO_ANSWER, UNEXPLAINED
from grader.model.findings import Finding, Role, Verdict
from grader.model.results import OVERRIDE, CaseResult, SubmissionResult, worth
from grader.util.numbers import total
from grader.util.text import counted


@dataclass(frozen=True)
class Cause:
    """One submission's failed cases that have the same cause."""

    code: str
    verdict: Verdict
    cases: list[CaseResult]
    """The marked cases, with the public ones first."""
    practice: list[CaseResult]

    @property
    def examples(self) -> list[CaseResult]:
        """Return all the cases, starting with the practice ones, which are simplest to show."""
        return [*self.practice, *self.cases]

    @property
    def points_lost(self) -> Fraction:
        return total(map(worth, self.cases)) - total(c.score for c in self.cases)

    @property
    def advice(self) -> str:
        return "" if self.code == UNEXPLAINED else self.examples[0].cause.advice

    @property
    def headline(self) -> str:
        is_likely = self.examples[0].cause.tentative
        cases = counted(len(self.cases), "case")
        if not self.cases:
            cases = counted(len(self.practice), "practice case")
        if self.verdict is not Verdict.WRONG:
            remark = ", with a likely cause" if is_likely else ""
            return f"{self.verdict.meaning} in {cases}{remark}"
        if self.code == OVERRIDE:
            return f"The marker set the score of {cases}"
        if self.code == UNEXPLAINED:
            return f"We can't name the mistake behind {cases}"
        if self.code == NO_ANSWER:
            return f"It gave no answer in {cases}"
        if is_likely:
            return f"A likely cause in {cases}"
        if not self.advice:
            return f"Wrong in {cases}"
        return f"One mistake {'costs' if self.cases else 'shows in'} {cases}"


@dataclass(frozen=True)
class SharedCause:
    """One cause across a class, with the number of cases that each student lost to it."""

    code: str
    verdict: Verdict
    """The verdict of the first case that has this cause."""
    advice: str
    """The advice that the students were given, or empty if it was not the same for all."""
    cases_by_student: dict[str, int]


@dataclass(frozen=True)
class CaseTally:
    """How many students got each verdict on one case."""

    case: CaseResult
    """One student's result, which says whether the case is hidden or a bonus."""
    verdicts: Counter[Verdict]

    @property
    def not_right(self) -> int:
        return sum(count for verdict, count in self.verdicts.items() if not verdict.has_right_logic)


def causes_of(result: SubmissionResult) -> list[Cause]:
    """Group a submission's failed cases by cause.

    Causes that show in a public case come first. Apart from that, the costliest come first.
    """
    causes: dict[object, Cause] = {}
    for is_practice, cases in ((False, result.cases), (True, result.practice)):
        for case in cases:
            if case.verdict is Verdict.PASS:
                continue
            finding = case.cause
            # Crashes at different lines are different mistakes.
            location = finding.detail[:1] if case.verdict is Verdict.CRASH else ()
            key = (finding.code, case.verdict, finding.tentative, location)
            if key not in causes:
                causes[key] = Cause(finding.code, case.verdict, [], [])
            cause = causes[key]
            (cause.practice if is_practice else cause.cases).append(case)
    return sorted(
        causes.values(),
        key=lambda cause: (all(case.hidden for case in cause.cases), -cause.points_lost),
    )


def shared_causes(
    results: Iterable[SubmissionResult], leaving_out: Collection[Verdict] = ()
) -> list[SharedCause]:
    """Count each cause's cases by student. The cause with the most students comes first."""
    ignored = {Verdict.PASS, *leaving_out}
    shared: dict[str, SharedCause] = {}
    advice: dict[str, set[str]] = {}
    for result in results:
        for case in result.cases:
            if case.verdict in ignored or (finding := case.cause).role is not Role.CAUSE:
                continue
            if finding.code not in shared:
                shared[finding.code] = SharedCause(finding.code, case.verdict, "", {})
                advice[finding.code] = set()
            counts = shared[finding.code].cases_by_student
            counts[result.id] = counts.get(result.id, 0) + 1
            if finding.advice:
                advice[finding.code].add(finding.advice)
    for code, texts in advice.items():
        # Advice that varies is about one program, and a course's checker may quote it there.
        if len(texts) == 1:
            shared[code] = replace(shared[code], advice=texts.pop())
    return sorted(shared.values(), key=lambda cause: (-len(cause.cases_by_student), cause.code))


def case_tallies(results: Iterable[SubmissionResult]) -> list[CaseTally]:
    """Count a class's verdicts on each case, in the order of the cases."""
    tallies: dict[str, CaseTally] = {}
    for result in results:
        for case in result.cases:
            if case.id not in tallies:
                tallies[case.id] = CaseTally(case, Counter())
            tallies[case.id].verdicts[case.verdict] += 1
    return list(tallies.values())


def notes_on_passed_cases(result: SubmissionResult) -> list[tuple[CaseResult, Finding]]:
    """Return one finding of each code among the passed cases.

    It is from the last case that has the code, because later cases are usually harder.
    """
    notes = {}
    for case in result.cases:
        for finding in case.findings if case.verdict is Verdict.PASS else ():
            notes[finding.code] = (case, finding)
    return list(notes.values())
