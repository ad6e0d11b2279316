"""Notices when a submission has changed since the marker decided something about it."""

from dataclasses import replace

from grader.course.overrides import Override
from grader.digest import digest
from grader.findings import Finding
from grader.intake.submission import Submission
from grader.marking.results import Status, SubmissionResult
from grader.marking.store import RunStore


def flag_stale_overrides(
    result: SubmissionResult, submission: Submission, override: Override, store: RunStore
) -> SubmissionResult:
    """A new decision is taken to be about the version of the run before, which the marker saw."""
    current = submission.version
    seen_name = f"seen {digest(submission.owner)}"
    seen = store.recall(seen_name) or current
    stale = []
    for name, decision in override.judgements.items():
        decided_name = (
            f"decided {digest(submission.owner, name, str(decision.value), decision.reason)}"
        )
        if (decided_on := store.recall(decided_name) or seen) != current:
            stale.append(name)
        store.remember(decided_name, decided_on)
    store.remember(seen_name, current)
    if not stale:
        return result
    how = f"{override.place}: remove {', '.join(stale)}, or confirm by rewording each reason."
    message = "The submission has changed since the marker's decision about it."
    finding = Finding("stale-override", message, (how,), needs_a_person=True)
    status = Status.ERROR if result.status is Status.ERROR else Status.REVIEW
    return replace(result, status=status, findings=(*result.findings, finding))
