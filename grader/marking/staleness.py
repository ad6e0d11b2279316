"""Notices when a marker's decision was about something other than what is now being marked."""

from collections.abc import Sequence
from dataclasses import replace

from grader.course.course import Course
from grader.course.overrides import Override
from grader.marking.history import DecisionHistory
from grader.model.findings import Finding
from grader.model.results import Results, Status, SubmissionResult
from grader.scoring.zeros import earns_nothing, flag_zero
from grader.util.hashing import digest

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
        result = flag_zero(result, override, is_confirmed=is_confirmed)
        reviewed.append(_flag_changed_work(result, override, history))
    return tuple(reviewed)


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
    return history.about_a_zero.setdefault(digest(result.owner, review.reason), earns_nothing(seen))


def _flag_changed_work(
    result: SubmissionResult, override: Override, history: DecisionHistory
) -> SubmissionResult:
    current, owner = result.version, digest(result.owner)
    seen = history.seen.get(owner, current)
    history.seen[owner] = current
    stale = []
    for name, decision in override.judgements.items():
        key = digest(owner, name, str(decision.value), decision.reason)
        if history.decided_on.setdefault(key, seen) != current:
            stale.append(f"{decision.place}: remove {name}, or confirm it by rewording its reason.")
    if not stale:
        return result
    message = "The submission has changed since the marker's decision about it."
    finding = Finding(STALE_OVERRIDE, message, tuple(stale), needs_a_person=True)
    status = Status.ERROR if result.status is Status.ERROR else Status.REVIEW
    return replace(result, status=status, findings=(*result.findings, finding))
