"""Turns one upload into a submission, or says why it can't be marked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from grader.intake.bundle_reader import BundleReader, BundleResult
from grader.intake.left_out import LeftOut
from grader.intake.repair import Repair
from grader.intake.submission import (
    AMBIGUOUS_MAIN,
    EARLIER_UPLOAD,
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
        return _with_upload_details(self._read_attempt(upload, attempt), upload, attempt)

    def finalise(self, upload: Upload, last: Submission) -> Submission:
        """Returns what to mark: the last attempt with a program, and with the marker's repair.

        `last` is what `read` gave. Call this once the assignment and the attempts are final.
        """
        may_fall_back = not last.program and len(upload.attempts) > 1
        if last.unreadable or not (may_fall_back or self._repair_for(last)):
            return last
        attempt, result = self._last_with_a_program(upload)
        if repair := self._repair_for(result.submission):
            result = replace(result, submission=self._bundle_reader.repaired(result, repair))
        return _with_upload_details(result, upload, attempt)

    def read_again(self, submission: Submission) -> Submission:
        """A submission that was read earlier, with today's repair and choice of main file."""
        return self._bundle_reader.rebuilt(submission, self._repair_for(submission))

    @property
    def _bundle_reader(self) -> BundleReader:
        return BundleReader(self.packagings, self.languages, self.main_files)

    def _repair_for(self, submission: Submission) -> Repair | None:
        return self.repairs.get((submission.assignment or "", submission.id))

    def _last_with_a_program(self, upload: Upload) -> tuple[Attempt, BundleResult]:
        """Reads the latest attempt that has a program, as the very last may be only a report."""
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

    def _read_attempt(self, upload: Upload, attempt: Attempt) -> BundleResult:
        result = self._read_bundles(upload, attempt.bundles)
        if attempt.newest and _has_several_programs(result.submission):
            newest = self._read_bundles(upload, (attempt.newest,))
            if newest.submission.program and not _has_several_programs(newest.submission):
                message = f"{listed([attempt.newest.name])} was uploaded last, so it was marked."
                return _with_findings(newest, [Finding(EARLIER_UPLOAD, message)])
        return result

    def _read_bundles(self, upload: Upload, bundles: tuple[Bundle, ...]) -> BundleResult:
        try:
            results = {bundle.name: self._bundle_reader.read(upload, bundle) for bundle in bundles}
        except OSError as error:
            message = f"We could not read {printable(str(error.filename))}: {error.strerror}."
            findings = (Finding("unreadable", message, role=Role.CAUSE),)
            return BundleResult(
                Submission(upload.id, upload.assignment, None, findings, unreadable=True)
            )
        if len(results) == 1:
            return results[bundles[0].name]
        left_out = LeftOut.combined(result.left_out for result in results.values())
        return replace(_choose_bundle(results), left_out=left_out)


def _choose_bundle(results: dict[str, BundleResult]) -> BundleResult:
    runnable = [result for result in results.values() if result.submission.program]
    if not runnable:
        return max(results.values(), key=_likelihood_of_a_program)
    if len({_source_texts(result.submission) for result in runnable}) > 1:
        message = f"{listed(list(results))} hold different programs. Keep one."
        how = "Move all but one out of the submissions"
        finding = NeedsMarkerError(AMBIGUOUS_MAIN, message, how).finding
        first = runnable[0].submission
        return BundleResult(Submission(first.id, first.assignment, None, (finding,)))
    refused = []
    for name, result in results.items():
        submission = result.submission
        if not submission.program and submission.cause.code != "no-source":
            message = f"{listed([name])} was not marked. {submission.cause.message}"
            refused.append(Finding(PackagingIssue.OTHER_PROGRAM, message))
    return _with_findings(runnable[0], refused)


def _likelihood_of_a_program(result: BundleResult) -> tuple[bool, bool]:
    """Sort key for bundles that gave no program: higher is more likely to hold one."""
    reason = result.submission.cause
    return reason.needs_a_person, reason.code != "no-source"


def _with_findings(result: BundleResult, findings: list[Finding]) -> BundleResult:
    submission = replace(result.submission, findings=(*result.submission.findings, *findings))
    return replace(result, submission=submission)


def _with_upload_details(result: BundleResult, upload: Upload, attempt: Attempt) -> Submission:
    """Returns the submission with its left-out files and the course system's details added."""
    submission = result.submission
    findings = []
    for finding in (*submission.findings, *result.left_out.findings, *attempt.findings):
        is_the_cause = finding.role is Role.CAUSE
        findings.append(finding if is_the_cause else replace(finding, role=Role.PACKAGING))
    return replace(
        submission,
        findings=tuple(findings),
        documents=result.left_out.documents,
        handed_in=result.handed_in,
        unpacking_findings=tuple(result.contents.findings) if result.contents else (),
        name=upload.name,
        members=upload.members,
        time=attempt.time,
        flagged_late=attempt.flagged_late,
        record=upload.record,
    )


def _has_several_programs(submission: Submission) -> bool:
    return any(
        f.code in (AMBIGUOUS_MAIN, PackagingIssue.OTHER_PROGRAM) for f in submission.findings
    )


def _source_texts(submission: Submission) -> frozenset[str]:
    """Returns the program's code without its paths, to compare two bundles."""
    assert submission.program
    return frozenset(submission.program.sources.values())
