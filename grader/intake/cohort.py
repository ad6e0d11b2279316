"""Reads every attempt in a class's uploads, and chooses the attempt that counts for a student."""

import re
import tempfile
import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import IO, TypeVar

from grader.intake.limits import LeftOut
from grader.intake.reader import Reader, with_packaging_role
from grader.intake.submission import HOW_TO_ACCEPT, LEFT_OUT, Submission
from grader.intake.upload import Attempt, Bundle, HandIn, OnDisk, Upload
from grader.model.findings import Finding, Role
from grader.model.results import Owner
from grader.util.errors import GraderError
from grader.util.text import counted, printable

ATTEMPT_TOO_LATE, EARLIER_ATTEMPT = "attempt-too-late", "earlier-attempt"

AnyAttempt = TypeVar("AnyAttempt")

IsAccepted = Callable[[Submission, datetime | None], bool]
"""Says whether an attempt, with its time if that is known, is before the student's cut-off."""

StatedTimes = Callable[[list[Submission]], Mapping[str, HandIn]]
"""Gives what the marker's file says of each id's last attempt, which overrides the download."""

_EXTENSION = re.compile(r"(?<=.)(?:\.tar)?\.[^.]+\Z")
_MAX_BYTES_IN_MEMORY = 64 * 1024


def upload_id(name: str, *, is_folder: bool) -> str:
    return printable(name if is_folder else _EXTENSION.sub("", name))


def read_one(
    path: Path, reader: Reader, assignment: str | None, in_use: Collection[str]
) -> Submission:
    """Read a single folder, zip or file as one student's work."""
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
    """Return the attempt that counts for each student, for a command that keeps no record."""
    cohort = []
    for owner, attempts in read_attempts(uploads, reader, in_use, stated_times).items():
        reader.require_the_chosen_main_file(attempts)
        submission = choose_attempt(attempts, is_accepted)
        if repair := reader.repairs.get(owner):
            submission = reader.repaired(submission, repair)
        cohort.append(submission)
    return cohort


def read_attempts(
    uploads: list[Upload], reader: Reader, in_use: Collection[str], stated_times: StatedTimes
) -> dict[Owner, list[Submission]]:
    """Return each student's attempts, oldest first. `in_use` are the assignments with cases."""
    spool = Spool()

    def read(upload: Upload, attempt: Attempt) -> Submission:
        return spool.spooled(reader.read(upload, attempt))

    last_attempts = [read(upload, upload.attempts[-1]) for upload in uploads]
    default = _majority_assignment(last_attempts, in_use)
    times = stated_times([replace(s, assignment=s.assignment or default) for s in last_attempts])

    placed: dict[Owner, Upload] = {}
    found: dict[Owner, list[Submission]] = {}
    for upload, last in zip(uploads, last_attempts, strict=True):
        if hand_in := times.get(last.id):
            upload, last = _with_hand_in(upload, last, hand_in)
        upload = replace(upload, assignment=last.assignment or default)
        earlier = [read(upload, attempt) for attempt in upload.attempts[:-1]]
        if not upload.assignment:
            # The last attempt may be only a report, which names no assignment.
            named = [attempt.assignment for attempt in earlier if attempt.assignment]
            upload = replace(upload, assignment=named[-1] if named else None)
        if upload.assignment != last.assignment:
            last = read(upload, upload.attempts[-1])
        if last.owner in placed:
            upload = _merged(placed[last.owner], upload)
            earlier, last = [], read(upload, upload.attempts[-1])
        placed[last.owner] = upload
        found[last.owner] = [*(each for each in earlier if each.owner == last.owner), last]
    return found


def attempt_that_counts(
    attempts: Sequence[AnyAttempt],
    in_time: Sequence[AnyAttempt],
    has_program: Callable[[AnyAttempt], object],
) -> AnyAttempt:
    """Return the latest attempt that came before the cut-off, or the latest of all if none did.

    One with a program is preferred. The site uses this too, to tell a student which counts.
    """
    candidates = in_time or attempts
    return (list(filter(has_program, candidates)) or candidates)[-1]


def choose_attempt(attempts: Sequence[Submission], is_accepted: IsAccepted) -> Submission:
    """Return the attempt to mark, with a finding or a question if it is not the student's last."""
    accepted = [each for each in attempts if is_accepted(each, each.time)]
    last = (accepted or attempts)[-1]
    later = attempts[max(at for at, each in enumerate(attempts) if each is last) + 1 :]

    chosen = attempt_that_counts(attempts, accepted, lambda each: each.program)
    if last.unreadable:
        chosen = last
    elif chosen is not last:
        chosen = _with_the_earlier_program(last, chosen)
    if later:
        too_late = counted(len(attempts) - len(accepted), "attempt")
        message = f"{too_late} came after the cut-off, so an earlier one was marked."
        chosen = _with_finding(chosen, Finding(ATTEMPT_TOO_LATE, message))
        chosen = replace(chosen, later_attempts=tuple(each.attempt for each in later))
    return _asking_for_absent_attempts(chosen)


def _with_the_earlier_program(last: Submission, earlier: Submission) -> Submission:
    """Return an earlier attempt's program together with the last attempt's documents."""
    left_out = LeftOut.combined(LeftOut(documents=dict(s.documents)) for s in (last, earlier))
    findings = list(earlier.findings)
    for finding in last.findings:
        if finding.code == LEFT_OUT and finding not in findings:
            findings.append(finding)
    message = f"An earlier attempt was marked, as the last one could not be. {last.cause.message}"
    findings.append(Finding(EARLIER_ATTEMPT, message, (HOW_TO_ACCEPT,), needs_a_person=True))
    return replace(
        earlier,
        findings=with_packaging_role(findings),
        documents=left_out.documents,
        stands_in_for=last.attempt,
    )


def _asking_for_absent_attempts(submission: Submission) -> Submission:
    """Ask the marker about work with no program, if the course system holds another attempt."""
    if submission.program or not submission.record.absent_attempts:
        return submission
    latest = max(submission.record.absent_attempts)
    message = (
        f"The course system lists an attempt at {latest:%Y-%m-%d %H:%M %Z}, but its files are "
        "not in the download."
    )
    how = "Download that attempt, or confirm the zero with review: {verdict: fail, reason: …}."
    return _with_finding(submission, Finding(EARLIER_ATTEMPT, message, (how,), needs_a_person=True))


def _with_finding(submission: Submission, finding: Finding) -> Submission:
    finding = replace(finding, role=Role.PACKAGING)
    return replace(submission, findings=(*submission.findings, finding))


def _with_hand_in(upload: Upload, read: Submission, hand_in: HandIn) -> tuple[Upload, Submission]:
    """Add what the file of times says to an upload, and to its last attempt as that was read."""
    *earlier, last = upload.attempts
    findings = with_packaging_role(hand_in.findings)
    last = replace(last, time=hand_in.time or last.time, findings=last.findings + findings)
    record = replace(upload.record, due=hand_in.due, time_doubt=hand_in.doubt)
    return (
        replace(upload, attempts=(*earlier, last), record=record),
        replace(read, time=last.time, findings=read.findings + findings, record=record),
    )


def _majority_assignment(submissions: list[Submission], in_use: Collection[str]) -> str | None:
    """Return the assignment that at least 90% are for. It is the default for the rest."""
    assignments = [s.assignment for s in submissions if s.assignment] or list(in_use)
    for assignment, count in Counter(assignments).most_common(1):
        if count >= 0.9 * len(assignments):
            return assignment
    return None


def _merged(one: Upload, other: Upload) -> Upload:
    """Join two uploads that turn out to be one student's, such as `ada` and `ada.zip`."""
    bundles = one.attempts[-1].bundles + other.attempts[-1].bundles
    return replace(one, attempts=(replace(one.attempts[-1], bundles=bundles),))


class Spool:
    """Keeps large files in one temporary file, so that a whole class need not fit in memory."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None
        self._lock = threading.Lock()

    def spooled(self, submission: Submission) -> Submission:
        """Return the submission, with its files on disk if they are large."""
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
