"""Holds back a program's zero until a person has confirmed it.

A program that earns nothing is often one line, or one difference between toolchains, from working.
"""

from dataclasses import replace

from grader.course.overrides import Override
from grader.model.findings import Finding, Verdict
from grader.model.results import OVERRIDE, Status, SubmissionResult
from grader.scoring.cases import CANNOT_PASS, WHAT_TO_WRITE, refused_pass

UNCONFIRMED_ZERO = "unconfirmed-zero"


def flag_zero(result: SubmissionResult, override: Override) -> SubmissionResult:
    """The cases keep their verdicts."""
    offered = [case for case in result.cases if case.max_score]
    undecided = [case for case in offered if case.id not in override.cases]
    has_earned = any(case.score for case in offered)
    if has_earned or not undecided or override.mark or result.status is Status.ERROR:
        return result
    if override.review and not override.review.value:
        note = Finding(OVERRIDE, f"The marker confirmed the zero: {override.review.reason}")
        return replace(result, findings=(*result.findings, note))

    added = []
    # Cases that are under review ask their own question.
    if not any(case.verdict is Verdict.REVIEW for case in undecided):
        message = "It earns nothing on its cases, so a person must confirm the zero or repair it."
        added.append(Finding(UNCONFIRMED_ZERO, message, (WHAT_TO_WRITE,), needs_a_person=True))
    if override.review and not any(finding.code == CANNOT_PASS for finding in result.findings):
        added.append(refused_pass(override))
    return replace(result, status=Status.REVIEW, findings=(*result.findings, *added))
