"""Reads a cohort's uploads, and decides each one's assignment and attempt."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from grader.intake.entries import OnDisk
from grader.intake.reader import Reader
from grader.intake.spool import Spool
from grader.intake.submission import Submission
from grader.intake.upload import Attempt, Bundle, Upload
from grader.model.findings import Finding
from grader.util.text import counted, printable

IsAccepted = Callable[[Submission, datetime], bool]
"""Whether work handed in at that time is before the student's cut-off."""

StatedTimes = Callable[[list[Submission]], Mapping[str, datetime]]
"""Gives the marker's time for each id's last attempt, which overrides the download's."""

_EXTENSION = re.compile(r"(?<=.)(?:\.tar)?\.[^.]+\Z")


def upload_id(name: str, *, is_folder: bool) -> str:
    return printable(name if is_folder else _EXTENSION.sub("", name))


def read_one(
    path: Path, reader: Reader, assignment: str | None, in_use: Collection[str]
) -> Submission:
    entry = OnDisk(path.resolve())
    by_folder = entry.path.parent.name if entry.path.parent.name in in_use else None
    attempt = Attempt((Bundle.of([(entry.name, entry)]),))
    id = upload_id(entry.name, is_folder=entry.is_folder)
    return read_cohort([Upload(id, (attempt,), assignment or by_folder)], reader, in_use)[0]


def read_cohort(
    uploads: list[Upload],
    reader: Reader,
    in_use: Collection[str],
    is_accepted: IsAccepted = lambda submission, time: True,
    stated_times: StatedTimes = lambda submissions: {},
) -> list[Submission]:
    """Returns one submission per student and assignment. `in_use` are those that have cases."""
    spool = Spool()
    first_pass = [spool.spooled(reader.read(upload)) for upload in uploads]
    default = _majority_assignment(first_pass, in_use)
    times = stated_times([replace(s, assignment=s.assignment or default) for s in first_pass])
    by_owner: dict[tuple[str | None, str], tuple[Upload, Submission]] = {}
    for original, submission in zip(uploads, first_pass, strict=True):
        if time := times.get(submission.id):
            *earlier, last = original.attempts
            original = replace(original, attempts=(*earlier, replace(last, time=time)))
            submission = replace(submission, time=time)
        upload, assignment = original, submission.assignment
        if not assignment:
            assignment = default
            upload = replace(upload, assignment=assignment)
        assigned = replace(submission, assignment=assignment)
        upload = _without_late_attempts(upload, assigned, is_accepted)
        if assigned.owner in by_owner:
            upload = _merged(by_owner[assigned.owner][0], upload, assignment)
        if upload != original:
            submission = spool.spooled(reader.read(upload))
        by_owner[assigned.owner] = (upload, submission)
    return [spool.spooled(reader.finalise(upload, s)) for upload, s in by_owner.values()]


def _majority_assignment(submissions: list[Submission], in_use: Collection[str]) -> str | None:
    """Returns the assignment that at least 90% are for. It is the default for the rest."""
    assignments = [s.assignment for s in submissions if s.assignment] or list(in_use)
    for assignment, count in Counter(assignments).most_common(1):
        if count >= 0.9 * len(assignments):
            return assignment
    return None


def _without_late_attempts(
    upload: Upload, submission: Submission, is_accepted: IsAccepted
) -> Upload:
    """Drops the attempts that came after the cut-off, unless all of them did."""
    accepted = [a for a in upload.attempts if not a.time or is_accepted(submission, a.time)]
    if not accepted or len(accepted) == len(upload.attempts):
        return upload
    too_late = counted(len(upload.attempts) - len(accepted), "attempt")
    note = Finding(
        "attempt-too-late", f"{too_late} came after the cut-off, so an earlier one was marked."
    )
    chosen = replace(accepted[-1], findings=(*accepted[-1].findings, note))
    return replace(upload, attempts=(*accepted[:-1], chosen), assignment=submission.assignment)


def _merged(one: Upload, other: Upload, assignment: str | None) -> Upload:
    bundles = one.attempts[-1].bundles + other.attempts[-1].bundles
    attempt = replace(one.attempts[-1], bundles=bundles)
    return replace(one, attempts=(attempt,), assignment=assignment)
