"""What is taken off the points that a submission earned."""

from collections.abc import Sequence
from fractions import Fraction

from grader.course.course import FORMAT_DEDUCTION, LATE_DEDUCTION, Exercise, Policy
from grader.course.overrides import Override
from grader.model.findings import Finding
from grader.model.results import REPAIR, Deduction


def deductions_for(
    findings: Sequence[Finding],
    exercise: Exercise,
    policy: Policy,
    override: Override,
    *,
    earned: Fraction,
    earned_misformatted: Fraction,
    days_late: int,
) -> tuple[Deduction, ...]:
    """Each is taken at most once, and together they stop at zero."""
    percents = {finding.code: policy.deductions.get(finding.code) for finding in findings}
    if override.repair:
        percents[REPAIR] = override.repair.deduction
    percents[LATE_DEDUCTION] = exercise.late_policy.percent(days_late)

    deductions, left = [], earned
    for code, percent in percents.items():
        if not percent:
            continue
        is_of_the_maximum = code == LATE_DEDUCTION and exercise.late_policy.is_of_the_maximum
        points = (exercise.max_score if is_of_the_maximum else earned) * percent / 100
        # A right answer, wrongly presented, must stay worth more than a wrong one.
        is_capped = code == FORMAT_DEDUCTION and points > earned_misformatted / 2
        points = min(left, earned_misformatted / 2 if is_capped else points)
        deductions.append(Deduction(code, percent, points, is_capped))
        left -= points
    return tuple(deductions)
