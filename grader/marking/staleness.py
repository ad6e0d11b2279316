"""Notices when a submission has changed since the marker decided something about it."""

from dataclasses import replace

from grader.course.overrides import Override
from grader.digest import digest
from grader.findings import Finding
from grader.intake.submission import Submission
from grader.marking.ledger import Ledger
from grader.marking.results import Status, SubmissionResult


def flag_stale_overrides(
    result: SubmissionResult, submission: Submission, override: Override, ledger: Ledger
) -> SubmissionResult:
    """A new decision is taken to be about the version of the run before, which the marker saw."""
    current, owner = submission.version, digest(submission.owner)
    seen, ledger.seen[owner] = ledger.seen.get(owner, current), current
    stale = [
        name
        for name, decision in override.judgements.items()
        for key in [digest(owner, name, str(decision.value), decision.reason)]
        if ledger.decided_on.setdefault(key, seen) != current
    ]
    if not stale:
        return result
    how = f"{override.place}: remove {', '.join(stale)}, or confirm by rewording each reason."
    message = "The submission has changed since the marker's decision about it."
    finding = Finding("stale-override", message, (how,), needs_a_person=True)
    status = Status.ERROR if result.status is Status.ERROR else Status.REVIEW
    return replace(result, status=status, findings=(*result.findings, finding))
