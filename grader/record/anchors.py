"""Ties each decision to the attempt, and to the questions, that the marker saw.

The web app writes these into the decision. A marker who writes one by hand may leave them out.
The record then takes them from the result that it held when it first saw the decision, and keeps
them as the decision's anchor. Rewording a decision makes it a new one, with a new anchor.
"""

import functools
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from grader.course.overrides import Answer, Decision, Decisions
from grader.intake.cohort import ATTEMPT_TOO_LATE
from grader.intake.submission import Submission
from grader.model.questions import WHOLE_ASSIGNMENT, Kind, Topic
from grader.model.results import Owner, Status, SubmissionResult
from grader.record.migration import EarlierLedger
from grader.record.record import Anchor, Record
from grader.util.errors import SetupError
from grader.util.hashing import digest


def anchored(
    record: Record, overrides: Mapping[Owner, Decisions], *, saves: bool = True
) -> dict[Owner, Decisions]:
    """Return the decisions with their anchors filled in, and record the anchors that are new.

    A decision about a student who has no result yet stays as it is, and holds for any attempt.
    Call this again once the result is saved.
    """
    completed: dict[Owner, Decisions] = {}
    new = []
    ledger = functools.cache(lambda: EarlierLedger.of(record))
    for owner, decisions in overrides.items():
        own = completed[owner] = list(decisions)
        for index, decision in enumerate(decisions):
            if _is_complete(decision):
                continue
            known = record.anchor(owner, decision.id)
            own[index] = _with_anchor(decision, known or ledger().anchor(owner, decision))
            if not _is_complete(own[index]):
                own[index] = _with_anchor(own[index], _seen_now(record, owner, decision))
            if (anchor := _anchor_of(own[index])) != known and anchor.about:
                new.append((owner, decision.id, anchor))
    if new and saves:
        with record.transaction():
            for owner, id, anchor in new:
                record.save_anchor(owner, id, anchor)
    return completed


def class_version(results: Iterable[SubmissionResult]) -> str:
    """Return a hash of everybody's attempt, which is the `about` of a whole assignment's answer.

    It changes when anybody hands in again, so that the answer covers only the work that was there.
    """
    return digest(sorted((result.id, result.attempt) for result in results))[:6]


def _is_complete(decision: Decision[Any]) -> bool:
    if isinstance(decision.value, Answer) and decision.value.topics is None:
        return False
    return bool(decision.about) or not decision.is_about_one_attempt


def _anchor_of(decision: Decision[Any]) -> Anchor:
    value = decision.value
    return Anchor(decision.about, value.topics if isinstance(value, Answer) else None)


def _with_anchor(decision: Decision[Any], anchor: Anchor | None) -> Decision[Any]:
    """Fill in whatever the decision does not say itself."""
    if not anchor:
        return decision
    value = decision.value
    if isinstance(value, Answer) and value.topics is None:
        value = replace(value, topics=anchor.topics)
    return replace(decision, about=decision.about or anchor.about, value=value)


def _seen_now(record: Record, owner: Owner, decision: Decision[Any]) -> Anchor | None:
    """Return what the record shows of a student today, which a new decision must be about."""
    assignment, id = owner
    topics = set()
    if isinstance(decision.value, Answer) and decision.value.code:
        # An answer that names its question covers that, even if this folder has never asked it.
        topics.add(Topic(decision.value.code))

    if id == WHOLE_ASSIGNMENT:
        results = record.results_for(assignment)
        return Anchor(class_version(results), frozenset(topics)) if results else None

    result, attempts = record.result(owner), record.attempts(assignment, id).get(id)
    # `late` and `withdraw` help to choose the attempt to mark, so they can't wait for a result.
    if attempts and not result and decision.key in ("late", "withdraw"):
        return Anchor(attempts[-1].details.attempt)
    if attempts and result and decision.key == "late":
        return _anchor_for_days_late(decision, result, attempts[-1].details)
    if not result:
        return None
    if result.status is Status.ERROR:
        # No questions were asked, so those of the next result are taken instead.
        return Anchor(result.attempt)
    return Anchor(result.attempt, frozenset(topics.union(result.topics)))


def _anchor_for_days_late(
    decision: Decision[Any], result: SubmissionResult, last: Submission
) -> Anchor | None:
    """Return the attempt that `late` means, which may be one that came too late to count.

    Raises `SetupError` if it could mean either that one or the one that was marked.
    """
    has_a_later = any(finding.code == ATTEMPT_TOO_LATE for finding in result.findings)
    if not has_a_later or any(question.kind is Kind.LATE for question in result.questions):
        return Anchor(result.attempt)
    if last.is_upload(result.attempt):
        # An earlier release did not keep the later attempt. The next run adds it.
        return None
    if result.lateness.missed_deadline or result.lateness.is_decided:
        raise SetupError(
            f"{decision.place}: late could mean either of two attempts by {result.id}. Add about: "
            f"{result.attempt} for the one that was marked, or about: {last.attempt} for the last."
        )
    return Anchor(last.attempt)
