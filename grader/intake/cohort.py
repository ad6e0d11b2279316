"""Reads a cohort's uploads, and settles each one's assignment and attempt."""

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
"""When the marker says that each id's last attempt came. That outranks the download."""

_EXTENSION = re.compile(r"(?<=.)(?:\.tar)?\.[^.]+\Z")


def upload_id(name: str, *, is_folder: bool) -> str:
    return printable(name if is_folder else _EXTENSION.sub("", name))


def read_one(
    path: Path, reader: Reader, assignment: str | None, in_use: Collection[str]
) -> Submission:
    entry = OnDisk(path.resolve())
    by_layout = entry.path.parent.name if entry.path.parent.name in in_use else None
    attempt = Attempt((Bundle.of([(entry.name, entry)]),))
    id = upload_id(entry.name, is_folder=entry.is_folder)
    return read_cohort([Upload(id, (attempt,), assignment or by_layout)], reader, in_use)[0]


def read_cohort(
    uploads: list[Upload],
    reader: Reader,
    in_use: Collection[str],
    is_accepted: IsAccepted = lambda submission, time: True,
    stated_times: StatedTimes = lambda submissions: {},
) -> list[Submission]:
    """`in_use` are the assignments that have cases."""
    spool = Spool()
    read = [(upload, spool.spooled(reader.read(upload))) for upload in uploads]
    presumed = _nearly_everyones([s.assignment for _, s in read if s.assignment] or list(in_use))
    times = stated_times([replace(s, assignment=s.assignment or presumed) for _, s in read])
    by_owner: dict[tuple[str | None, str], tuple[Upload, Submission]] = {}
    for first_read, submission in read:
        if time := times.get(submission.id):
            *earlier, last = first_read.attempts
            first_read = replace(first_read, attempts=(*earlier, replace(last, time=time)))
            submission = replace(submission, time=time)
        assignment = submission.assignment or presumed
        upload = (
            replace(first_read, assignment=assignment) if not submission.assignment else first_read
        )
        upload = _up_to_the_cut_off(upload, replace(submission, assignment=assignment), is_accepted)
        if (owner := (assignment, submission.id)) in by_owner:
            upload = _merged(by_owner[owner][0], upload, assignment)
        if upload != first_read:
            submission = spool.spooled(reader.read(upload))
        by_owner[owner] = (upload, submission)
    return [spool.spooled(reader.settle(upload, s)) for upload, s in by_owner.values()]


def _nearly_everyones(assignments: list[str]) -> str | None:
    """An upload that names no assignment is taken to be for the one that the others are for."""
    counts = Counter(assignments).most_common(1)
    return counts[0][0] if counts and counts[0][1] >= 0.9 * len(assignments) else None


def _up_to_the_cut_off(upload: Upload, submission: Submission, is_accepted: IsAccepted) -> Upload:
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
