"""Turns one upload into a submission, or says why it can't be marked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from grader.intake.bundle_reader import BundleReader, Reading
from grader.intake.left_out import LeftOut
from grader.intake.repair import Repair
from grader.intake.submission import (
    EARLIER_UPLOAD,
    RIVAL_PROGRAMS,
    NeedsMarkerError,
    Packaging,
    PackagingIssue,
    Submission,
)
from grader.intake.upload import Attempt, Bundle, Upload
from grader.languages.language import Language
from grader.model.findings import Finding, Role
from grader.util.text import listed, printable


@dataclass(frozen=True)
class Reader:
    packagings: Sequence[Packaging]
    languages: Mapping[str, Language]
    main_files: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """What the marker has said to run, by assignment and id."""
    repairs: Mapping[tuple[str, str], Repair] = field(default_factory=dict)
    """The marker's edits, by assignment and id."""

    def read(self, upload: Upload) -> Submission:
        """Reads the last attempt, as it was handed in."""
        attempt = upload.attempts[-1]
        return _finished(self._read_attempt(upload, attempt), upload, attempt)

    def settle(self, upload: Upload, last: Submission) -> Submission:
        """Returns what to mark: the last attempt with a program, and with the marker's repair.

        `last` is what `read` gave. Call this once the assignment and the attempts are final.
        """
        may_fall_back = not last.program and len(upload.attempts) > 1
        if last.unreadable or not (may_fall_back or self._repair_for(last)):
            return last
        attempt, reading = self._last_with_a_program(upload)
        if repair := self._repair_for(reading.submission):
            reading = replace(reading, submission=self._bundle_reader.repaired(reading, repair))
        return _finished(reading, upload, attempt)

    @property
    def _bundle_reader(self) -> BundleReader:
        return BundleReader(self.packagings, self.languages, self.main_files)

    def _repair_for(self, submission: Submission) -> Repair | None:
        return self.repairs.get((submission.assignment or "", submission.id))

    def _last_with_a_program(self, upload: Upload) -> tuple[Attempt, Reading]:
        """A last attempt that holds only a report must not wipe out the program before it."""
        last = self._read_attempt(upload, upload.attempts[-1])
        if last.submission.program:
            return upload.attempts[-1], last
        for attempt in reversed(upload.attempts[:-1]):
            earlier = self._read_attempt(upload, attempt)
            if earlier.submission.program:
                why = last.submission.cause.message
                message = f"An earlier attempt was marked, and not the last. {why}"
                how = (
                    "To accept it: review: {verdict: pass, reason: …}. To refuse it, set its mark."
                )
                note = Finding("earlier-attempt", message, (how,), needs_a_person=True)
                left_out = LeftOut.combined([last.left_out, earlier.left_out])
                attempt = replace(attempt, findings=(*attempt.findings, note))
                return attempt, replace(earlier, left_out=left_out)
        return upload.attempts[-1], last

    def _read_attempt(self, upload: Upload, attempt: Attempt) -> Reading:
        reading = self._read_bundles(upload, attempt.bundles)
        if attempt.newest and _has_rivals(reading.submission):
            newest = self._read_bundles(upload, (attempt.newest,))
            if newest.submission.program and not _has_rivals(newest.submission):
                message = f"{listed([attempt.newest.name])} was uploaded last, so it was marked."
                return _with_findings(newest, [Finding(EARLIER_UPLOAD, message)])
        return reading

    def _read_bundles(self, upload: Upload, bundles: tuple[Bundle, ...]) -> Reading:
        try:
            readings = {bundle.name: self._bundle_reader.read(upload, bundle) for bundle in bundles}
        except OSError as error:
            message = f"We could not read {printable(str(error.filename))}: {error.strerror}."
            findings = (Finding("unreadable", message, role=Role.CAUSE),)
            return Reading(
                Submission(upload.id, upload.assignment, None, findings, unreadable=True)
            )
        if len(readings) == 1:
            return readings[bundles[0].name]
        left_out = LeftOut.combined(reading.left_out for reading in readings.values())
        return replace(_choose_bundle(readings), left_out=left_out)


def _choose_bundle(readings: dict[str, Reading]) -> Reading:
    runnable = [reading for reading in readings.values() if reading.submission.program]
    if not runnable:
        return max(readings.values(), key=_promise)
    if len({_identity(reading.submission) for reading in runnable}) > 1:
        message = f"{listed(list(readings))} hold different programs. Keep one."
        how = "Move all but one out of the submissions"
        finding = NeedsMarkerError(RIVAL_PROGRAMS, message, how).finding
        first = runnable[0].submission
        return Reading(Submission(first.id, first.assignment, None, (finding,)))
    refused = []
    for name, reading in readings.items():
        submission = reading.submission
        if not submission.program and submission.cause.code != "no-source":
            message = f"{listed([name])} was not marked. {submission.cause.message}"
            refused.append(Finding(PackagingIssue.OTHER_PROGRAM, message))
    return _with_findings(runnable[0], refused)


def _promise(reading: Reading) -> tuple[bool, bool]:
    """Ranks the bundles that gave no program by how likely they are to hold one."""
    reason = reading.submission.cause
    return reason.needs_a_person, reason.code != "no-source"


def _with_findings(reading: Reading, findings: list[Finding]) -> Reading:
    submission = replace(reading.submission, findings=(*reading.submission.findings, *findings))
    return replace(reading, submission=submission)


def _finished(reading: Reading, upload: Upload, attempt: Attempt) -> Submission:
    """The submission, with what was left out and what the course system says of it."""
    submission = reading.submission
    findings = []
    for finding in (*submission.findings, *reading.left_out.findings, *attempt.findings):
        is_the_cause = finding.role is Role.CAUSE
        findings.append(finding if is_the_cause else replace(finding, role=Role.PACKAGING))
    return replace(
        submission,
        findings=tuple(findings),
        documents=reading.left_out.documents,
        name=upload.name,
        members=upload.members,
        time=attempt.time,
        flagged_late=attempt.flagged_late,
    )


def _has_rivals(submission: Submission) -> bool:
    return any(
        f.code in (RIVAL_PROGRAMS, PackagingIssue.OTHER_PROGRAM) for f in submission.findings
    )


def _identity(submission: Submission) -> frozenset[str]:
    """The code, wherever in the upload it lies."""
    assert submission.program
    return frozenset(submission.program.sources.values())
