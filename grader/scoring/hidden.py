"""Sums up the hidden cases by group, so that nothing shows how each of them went."""

from collections import defaultdict
from fractions import Fraction

from grader.course.course import FORMAT_DEDUCTION
from grader.model.results import CaseResult, HiddenTotal, SubmissionResult, points_of
from grader.util.numbers import total


def hidden_totals(result: SubmissionResult) -> tuple[HiddenTotal, ...]:
    """Return each group's hidden score, less its share of the format deduction."""
    by_group: dict[str, list[CaseResult]] = defaultdict(list)
    for case in result.cases:
        if case.hidden:
            by_group[case.group].append(case)
    deducted = hidden_format_deduction(result)
    misformatted = _misformatted_points([case for case in result.cases if case.hidden])
    totals = []
    for group, cases in by_group.items():
        score, max_score = points_of(cases)
        if score is not None and deducted:
            score -= deducted * _misformatted_points(cases) / misformatted
        totals.append(HiddenTotal(group, score, max_score))
    return tuple(totals)


def hidden_format_deduction(result: SubmissionResult) -> Fraction:
    """Return the part of the format deduction that the public cases can't account for.

    The deduction never takes more than half of what the misformatted cases earned. So anything
    above half of what the public ones earned is due to hidden cases.
    """
    if not any(case.hidden and case.misformatted and case.score for case in result.cases):
        return Fraction(0)
    deducted = total(d.points for d in result.deductions if d.code == FORMAT_DEDUCTION)
    public = _misformatted_points([case for case in result.cases if not case.hidden])
    return max(Fraction(0), deducted - public / 2)


def _misformatted_points(cases: list[CaseResult]) -> Fraction:
    return total(case.score for case in cases if case.misformatted)
