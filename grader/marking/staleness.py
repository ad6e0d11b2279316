"""Notices when a marker's decision was about something other than what is now being marked."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from grader.course.course import Course
from grader.course.overrides import Decision, Override
from grader.marking.history import DecisionHistory
from grader.model.findings import Finding
from grader.model.results import Owner, Results, Status, SubmissionResult
from grader.scoring.cases import LATER_QUESTION
from grader.scoring.zeros import earns_nothing, flag_zero
from grader.util.hashing import digest
from grader.util.numbers import rounded

STALE_OVERRIDE = "stale-override"


def review_decisions(
    results: Sequence[SubmissionResult],
    course: Course,
    history: DecisionHistory,
    earlier: Results | None,
) -> tuple[SubmissionResult, ...]:
    """Puts unconfirmed zeros and outdated decisions up for review, and adds to the history.

    A new decision is taken to be about the results of the run before, which the marker saw.
    """
    before = {result.owner: result for result in earlier.submissions} if earlier else {}
    reviewed = []
    for result in results:
        override = course.override_for(result)
        history.scored_with[digest(result.owner)] = override.digest
        is_confirmed = _confirms_a_zero(override, result, before.get(result.owner), history)
        result = _flag_later_questions(result, override, before.get(result.owner), history)
        result = flag_zero(result, override, is_confirmed=is_confirmed)
        reviewed.append(_flag_changed_work(result, override, history))
    return tuple(reviewed)


def treat_as_new(owner: Owner, before: Override, after: Override, history: DecisionHistory) -> None:
    """Forgets what is recorded of the decisions that `after` adds.

    One that repeats the words of a removed decision would otherwise be taken for that one.
    """
    who = digest(owner)
    standing = {_key_of(who, name, decision) for name, decision in before.judgements.items()}
    for name, decision in after.judgements.items():
        if (key := _key_of(who, name, decision)) in standing:
            continue
        history.decided_on.pop(key, None)
        history.answers.pop(key, None)
        if name == "review":
            history.about_a_zero.pop(_zero_key(owner, decision), None)


def _confirms_a_zero(
    override: Override,
    result: SubmissionResult,
    before: SubmissionResult | None,
    history: DecisionHistory,
) -> bool:
    """A `fail` that settled some other doubt says nothing of a zero that has come since."""
    if not (review := override.failed_review) or result.status is Status.ERROR:
        return False
    seen = before if before and before.status is not Status.ERROR else result
    return history.about_a_zero.setdefault(_zero_key(result.owner, review), earns_nothing(seen))


def _flag_later_questions(
    result: SubmissionResult,
    override: Override,
    before: SubmissionResult | None,
    history: DecisionHistory,
) -> SubmissionResult:
    """A `review` settles every doubt, so it must not stand for one that the marker never saw."""
    if result.status is Status.ERROR:
        return result
    owner = digest(result.owner)
    current = sorted({*result.questions, *(finding.code for finding in result.answered)})
    seen, history.asked[owner] = history.asked.get(owner), current
    if not (review := override.review):
        return result
    key = _key_of(owner, "review", review)
    if seen is None:
        # Version 0.1.0 recorded no questions. If the mark has moved since, they may be others.
        was_applied = key in history.decided_on and before and before.score is not None
        seen = [] if was_applied and _mark_of(before) != _mark_of(result) else current
    known = history.answers.setdefault(key, seen)
    later = [f"{f.message} ({f.code})" for f in result.answered if f.code not in known]
    if not later:
        return result
    message = "The marker's review was written before this question came up."
    how = f"{review.place}: remove review, or apply it to this too by rewording its reason."
    return _under_review(result, Finding(LATER_QUESTION, message, (*later, how)))


def _flag_changed_work(
    result: SubmissionResult, override: Override, history: DecisionHistory
) -> SubmissionResult:
    current, owner = result.version, digest(result.owner)
    seen = history.seen.get(owner, current)
    history.seen[owner] = current
    stale = []
    for name, decision in override.judgements.items():
        if history.decided_on.setdefault(_key_of(owner, name, decision), seen) != current:
            stale.append(f"{decision.place}: remove {name}, or confirm it by rewording its reason.")
    if not stale:
        return result
    message = "The submission has changed since the marker's decision about it."
    return _under_review(result, Finding(STALE_OVERRIDE, message, tuple(stale)))


def _mark_of(result: SubmissionResult | None) -> float | None:
    return rounded(result.score) if result and result.score is not None else None


def _key_of(owner: str, name: str, decision: Decision[Any]) -> str:
    return digest(owner, name, str(decision.value), decision.reason)


def _zero_key(owner: Owner, review: Decision[Any]) -> str:
    return digest(owner, review.reason)


def _under_review(result: SubmissionResult, finding: Finding) -> SubmissionResult:
    status = Status.ERROR if result.status is Status.ERROR else Status.REVIEW
    findings = (*result.findings, replace(finding, needs_a_person=True))
    return replace(result, status=status, findings=findings)
