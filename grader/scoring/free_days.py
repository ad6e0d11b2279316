"""Decides how many free late days a submission uses, and tells its student."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from grader.course.course import LatePolicy
from grader.course.overrides import Override
from grader.model.findings import Finding
from grader.model.questions import Kind, Option, Proposal, Question
from grader.model.results import DaysLeft, Lateness, Status, SubmissionResult
from grader.scoring.questions import MAX_OPTIONS, decision_note, evidence_of
from grader.util.text import counted

FREE_DAYS, UNKNOWN_FREE_DAYS = "free-days", "unknown-free-days"


class Use(NamedTuple):
    """The free days that one submission uses, with what to say and to ask about that."""

    days: int = 0
    findings: tuple[Finding, ...] = ()
    questions: tuple[Question, ...] = ()


def offer_free_days(
    lateness: Lateness, policy: LatePolicy, left: DaysLeft | None, override: Override
) -> Lateness:
    """Add the free days that the work can use: those that are `left`, or what the marker allows."""
    if left is None:
        return lateness
    # A free day does not move the cut-off, and a mark that a marker sets has no penalty.
    coverable = 0 if lateness.days > policy.most_days or override.mark else lateness.days
    if decision := override.free_days:
        left = DaysLeft(decision.value, decision.value)
    follows_the_balance = bool(coverable and not decision)
    return replace(lateness, days_left=left.up_to(coverable), follows_balance=follows_the_balance)


def use_free_days(
    lateness: Lateness, override: Override, mark_with: Callable[[int], Fraction]
) -> Use:
    """Make up for as many late days as the offer in `lateness` covers.

    `mark_with` gives the mark if so many days are used. None is used unless that raises the mark.
    """
    late, left = lateness.days, lateness.days_left

    def worth_using(days: int) -> int:
        return days if mark_with(days) > mark_with(0) else 0

    if not left or not late:
        return Use()
    if decision := override.free_days:
        used = worth_using(left.most)
        message = f"The marker allows it {counted(decision.value, 'free late day')}"
        findings = [decision_note(f"{message}: {decision.reason}")]
        findings += [Finding(FREE_DAYS, _explanation(used, late))] if used else []
        return Use(used, tuple(findings))
    if not lateness.follows_balance:
        return Use()

    least, most = worth_using(left.least), worth_using(left.most)
    if least != most:
        finding = _unknown_balance(left)
        points = mark_with(most) - mark_with(least)
        return Use(least, (finding,), (_how_many(finding, most, points),))
    if least:
        message = _explanation(least, late)
    elif left.most:
        message = "No free late day was used, because that would not have raised the mark."
    else:
        message = "No free late days were left to use."
    return Use(least, (Finding(FREE_DAYS, message),))


def days_spent(result: SubmissionResult) -> tuple[int, int | None]:
    """Return the least and the most free days that a result will use once it is settled.

    The most is None if it is not known how late the work was.
    """
    lateness, used = result.lateness, result.free_days
    may_be_late = bool(lateness.missed_deadline or lateness.is_decided)
    kinds = {question.kind for question in result.questions}
    if result.status is Status.ERROR and (may_be_late or not result.submitted_at):
        return 0, None
    if any(own.kind is Kind.LATE and own.code != UNKNOWN_FREE_DAYS for own in result.questions):
        return 0, None
    if may_be_late and kinds & {Kind.STALE, Kind.DISAGREEMENT}:
        return 0, None
    if lateness.days_left and kinds:
        # An answer may settle the balance. It may also lift a zero, which makes a day worth using.
        return used, lateness.days_left.most
    return used, used


def _explanation(used: int, late: int) -> str:
    spent = f"It used {counted(used, 'free late day')}"
    if used == late:
        return f"{spent}, so nothing is taken off for lateness."
    return f"{spent}, so it counts as {counted(late - used, 'day')} late."


def _unknown_balance(left: DaysLeft) -> Finding:
    message = f"It is not yet known how many free late days are left, because {left.doubt}."
    how = "Settle that first, or decide with free_days: {days: N, reason: …}"
    return Finding(UNKNOWN_FREE_DAYS, message, (how,), needs_a_person=True)


def _how_many(finding: Finding, most: int, points: Fraction) -> Question:
    options = []
    for days in range(min(most + 1, MAX_OPTIONS)):
        decision = Proposal("free_days", "", {"days": str(days)})
        label = f"Allow {counted(days, 'free day')}"
        reason = "Checked against the earlier assignments."
        options.append(Option(f"free-{days}", label, (decision,), reason))
    title = "The free late days depend on an earlier assignment"
    return Question(finding.code, Kind.LATE, title, evidence_of(finding), tuple(options), points)
