"""From each case's judgement and the marker's decisions to its verdict and score."""

from collections.abc import Sequence
from dataclasses import replace

from grader.course.course import FORMAT_DEDUCTION, Policy
from grader.course.overrides import Override
from grader.model.cases import Case, Judgement
from grader.model.findings import Finding, Role, Verdict, cause_first
from grader.model.results import OVERRIDE, CaseResult
from grader.util.numbers import rounded, total
from grader.util.text import counted

CANNOT_PASS, QUESTION, LATER_QUESTION = "cannot-pass", "question", "later-question"
WHAT_TO_WRITE = (
    "Write a repair, which is really run; or set the score with cases or mark; "
    "or confirm it with review: {verdict: fail, reason: …}"
)

_UNDECIDED = (Verdict.REVIEW, Verdict.ERROR, Verdict.PASS)


def apply_review(judgement: Judgement, override: Override) -> Judgement:
    """Settles a doubt. `pass` credits only output that was read, and that may be right."""
    review = override.review
    if not review or judgement.verdict is not Verdict.REVIEW:
        return judgement
    if review.value:
        settled = judgement.if_cleared
    else:
        settled = judgement.if_upheld or replace(judgement, verdict=Verdict.WRONG, findings=())
    if settled is None:
        return judgement
    return replace(settled, findings=(*settled.findings, _decided(review.reason)), if_cleared=None)


def score_case(case: Case, judgement: Judgement, policy: Policy, override: Override) -> CaseResult:
    share = 0 if judgement.misformatted and policy.strict_format else judgement.share
    verdict, score, findings = judgement.verdict, case.points * share, judgement.findings
    if decision := override.cases.get(case.id):
        if decision.value == case.points:
            verdict = Verdict.PASS
        elif verdict in _UNDECIDED:
            verdict = Verdict.WRONG
        kept = judgement.findings if verdict is judgement.verdict else ()
        kept = tuple(finding for finding in kept if finding.role is not Role.DECISION)
        score, findings = decision.value, (*kept, _decided(decision.reason))
    return CaseResult(
        case.id,
        verdict,
        None if verdict is Verdict.ERROR else score,
        case.points,
        case.hidden,
        cause_first(findings),
        judgement.wrong_output,
        judgement.misformatted and not decision,
    )


def format_finding(cases: Sequence[CaseResult]) -> list[Finding]:
    """The finding that brings the deduction for a wrong format, if any case has one."""
    count = sum(case.misformatted for case in cases)
    message = f"The logic is credited in {counted(count, 'case')} with a wrong format."
    return [Finding(FORMAT_DEDUCTION, message)] if count else []


def marks_by_answer(judged: Sequence[tuple[Case, Judgement]], override: Override) -> list[Finding]:
    """What the cases earn under each answer to the questions that are open, if there are any."""
    judged = [(case, judgement) for case, judgement in judged if case.id not in override.cases]
    if not any(judgement.if_cleared for _, judgement in judged):
        return []
    decided = total(decision.value for decision in override.cases.values())
    low = decided + total(case.points * own.share for case, own in judged)
    high = decided + total(case.points * (own.if_cleared or own).share for case, own in judged)
    message = (
        f"Its cases earn {rounded(high)} if the review passes, and {rounded(low)} if it fails."
    )
    return [Finding(QUESTION, message, needs_a_person=True)]


def refused_pass(override: Override) -> Finding:
    """For a `review: pass` that leaves something unsettled."""
    assert override.review
    message = "The review can't be passed, as no answer was read that may be right."
    how = f"{override.review.place}: {WHAT_TO_WRITE}"
    return Finding(CANNOT_PASS, message, (how,), needs_a_person=True)


def confirmed_zero(override: Override) -> Finding:
    assert override.review
    return decision_note(f"The marker confirmed the zero: {override.review.reason}")


def decision_note(message: str) -> Finding:
    return Finding(OVERRIDE, message, role=Role.DECISION)


def _decided(reason: str) -> Finding:
    return decision_note(f"The marker decided: {reason}")
