"""Reads a cohort's uploads, and decides each one's assignment and attempt."""

import re
import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import IO

from grader.intake.reader import Reader
from grader.intake.submission import Submission
from grader.intake.upload import Attempt, Bundle, HandIn, OnDisk, Upload
from grader.model.findings import Finding, Role
from grader.util.errors import GraderError
from grader.util.text import counted, printable

_MAX_BYTES_IN_MEMORY = 64 * 1024


class Spool:
    """Stores files in one temporary file, so later changes to the originals have no effect."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def spooled(self, submission: Submission) -> Submission:
        """The submission, with its files on disk if they are large."""
        program = submission.program
        if program and _needs_spooling(program.files):
            program = replace(program, files=self._store(program.files))
            submission = replace(submission, program=program)
        if _needs_spooling(submission.documents):
            submission = replace(submission, documents=self._store(submission.documents))
        if _needs_spooling(submission.handed_in):
            submission = replace(submission, handed_in=self._store(submission.handed_in))
        return submission

    def read(self, byte_range: range) -> bytes:
        assert self._file
        with self._lock:
            self._file.seek(byte_range.start)
            return self._file.read(len(byte_range))

    def _store(self, files: Mapping[str, bytes]) -> Mapping[str, bytes]:
        return SpooledFiles(self, {name: self._write(contents) for name, contents in files.items()})

    def _write(self, contents: bytes) -> range:
        try:
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115 - kept open
            start = self._file.seek(0, 2)
            self._file.write(contents)
            self._file.flush()
        except OSError as error:
            raise GraderError(f"A temporary file can't be written: {error.strerror}.") from error
        return range(start, start + len(contents))


def _needs_spooling(files: Mapping[str, bytes]) -> bool:
    if isinstance(files, SpooledFiles):
        return False
    return sum(map(len, files.values())) > _MAX_BYTES_IN_MEMORY


class SpooledFiles(Mapping[str, bytes]):
    def __init__(self, spool: Spool, byte_ranges: dict[str, range]) -> None:
        self._spool, self._byte_ranges = spool, byte_ranges

    def __getitem__(self, name: str) -> bytes:
        return self._spool.read(self._byte_ranges[name])

    def __iter__(self) -> Iterator[str]:
        return iter(self._byte_ranges)

    def __len__(self) -> int:
        return len(self._byte_ranges)


IsAccepted = Callable[[Submission, datetime], bool]
"""Whether work handed in at that time is before the student's cut-off."""

StatedTimes = Callable[[list[Submission]], Mapping[str, HandIn]]
"""Gives what the marker's file says of each id's last attempt, which overrides the download."""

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
    with_several = set()
    for original, submission in zip(uploads, first_pass, strict=True):
        if hand_in := times.get(submission.id):
            original, submission = _with_hand_in(original, submission, hand_in)
        upload, assignment = original, submission.assignment
        if not assignment:
            assignment = default
            upload = replace(upload, assignment=assignment)
        assigned = replace(submission, assignment=assignment)
        if len(upload.attempts) > 1:
            with_several.add(assigned.owner)
        upload = _without_late_attempts(upload, assigned, is_accepted)
        if assigned.owner in by_owner:
            upload = _merged(by_owner[assigned.owner][0], upload, assignment)
        if upload != original:
            submission = spool.spooled(reader.read(upload))
        by_owner[assigned.owner] = (upload, submission)
    cohort = []
    for owner, (upload, last) in by_owner.items():
        submission = _asking_for_absent_attempts(reader.finalise(upload, last))
        cohort.append(spool.spooled(replace(submission, has_other_attempts=owner in with_several)))
    return cohort


def _with_hand_in(upload: Upload, read: Submission, hand_in: HandIn) -> tuple[Upload, Submission]:
    """Adds the facts to an upload, and to what has been read of it."""
    *earlier, last = upload.attempts
    findings = tuple(replace(finding, role=Role.PACKAGING) for finding in hand_in.findings)
    last = replace(last, time=hand_in.time or last.time, findings=last.findings + findings)
    record = replace(upload.record, due=hand_in.due, time_doubt=hand_in.doubt)
    return (
        replace(upload, attempts=(*earlier, last), record=record),
        replace(read, time=last.time, findings=read.findings + findings, record=record),
    )


def _asking_for_absent_attempts(submission: Submission) -> Submission:
    """Work with no program is no zero yet, if the course system holds another attempt."""
    if submission.program or not submission.record.absent_attempts:
        return submission
    latest = max(submission.record.absent_attempts)
    message = f"The download mentions an attempt of {latest:%Y-%m-%d %H:%M %Z}, but lacks it."
    how = "Download that attempt, or confirm the zero with review: {verdict: fail, reason: …}."
    note = Finding("earlier-attempt", message, (how,), needs_a_person=True, role=Role.PACKAGING)
    return replace(submission, findings=(*submission.findings, note))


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
