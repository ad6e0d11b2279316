"""Holds back a program's zero until a person has confirmed it.

A program that earns nothing is often one line, or one difference between toolchains, from working.
"""

from dataclasses import replace

from grader.course.overrides import Override
from grader.model.findings import Finding, Verdict
from grader.model.results import Status, SubmissionResult
from grader.scoring.cases import CANNOT_PASS, WHAT_TO_WRITE, confirmed_zero, refused_pass

UNCONFIRMED_ZERO = "unconfirmed-zero"


def earns_nothing(result: SubmissionResult) -> bool:
    return not any(case.score for case in result.cases)


def flag_zero(
    result: SubmissionResult, override: Override, *, is_confirmed: bool
) -> SubmissionResult:
    """`is_confirmed` says that `review: fail` was about a zero. The cases keep their verdicts."""
    undecided = [c for c in result.cases if c.max_score and c.id not in override.cases]
    if not earns_nothing(result) or not undecided or override.mark:
        return result
    if result.status is Status.ERROR:
        return result
    if is_confirmed:
        return replace(result, findings=(*result.findings, confirmed_zero(override)))

    added = []
    # Cases that are under review ask their own question.
    if not any(case.verdict is Verdict.REVIEW for case in undecided):
        message = "It earns nothing on its cases, so a person must confirm the zero or repair it."
        how = WHAT_TO_WRITE
        if review := override.failed_review:
            how = f"{review.place} was written before it earned nothing. Reword it to confirm this."
        added.append(Finding(UNCONFIRMED_ZERO, message, (how,), needs_a_person=True))
    if override.passed_review and all(f.code != CANNOT_PASS for f in result.findings):
        added.append(refused_pass(override))
    return replace(result, status=Status.REVIEW, findings=(*result.findings, *added))
