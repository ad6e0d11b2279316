"""Notices when a submission has changed since the marker decided something about it."""

from dataclasses import replace

from grader.course.overrides import Override
from grader.marking.history import DecisionHistory
from grader.model.findings import Finding
from grader.model.results import Status, SubmissionResult
from grader.util.hashing import digest


def flag_stale_overrides(
    result: SubmissionResult, override: Override, history: DecisionHistory
) -> SubmissionResult:
    """A new decision is taken to be about the version of the run before, which the marker saw."""
    current, owner = result.version, digest(result.owner)
    seen, history.seen[owner] = history.seen.get(owner, current), current
    stale = []
    for name, decision in override.judgements.items():
        key = digest(owner, name, str(decision.value), decision.reason)
        if history.decided_on.setdefault(key, seen) != current:
            stale.append(f"{decision.place}: remove {name}, or confirm it by rewording its reason.")
    if not stale:
        return result
    message = "The submission has changed since the marker's decision about it."
    finding = Finding("stale-override", message, tuple(stale), needs_a_person=True)
    status = Status.ERROR if result.status is Status.ERROR else Status.REVIEW
    return replace(result, status=status, findings=(*result.findings, finding))
