"""Turns one upload into a submission, or says why it can't be marked."""

import posixpath
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from grader.intake.collector import Contents, placeholders
from grader.intake.limits import LeftOut
from grader.intake.main_file import (
    Source,
    ambiguous_main_error,
    choose_source_or_notebook,
    main_from_recipe,
    paths_matching,
    sources_and_notebooks,
    sources_named,
)
from grader.intake.notebook_program import unpack_notebook
from grader.intake.notebooks import is_notebook
from grader.intake.program import arrange
from grader.intake.repair import Repair, apply_repair
from grader.intake.submission import (
    AMBIGUOUS_MAIN,
    EARLIER_UPLOAD,
    UNKNOWN_ASSIGNMENT,
    Files,
    InvalidSubmissionError,
    NeedsMarkerError,
    Packaging,
    PackagingIssue,
    Submission,
)
from grader.intake.unpacking import collect
from grader.intake.upload import Attempt, Bundle, Upload
from grader.languages.language import Language
from grader.model.findings import Finding, Role
from grader.util.hashing import digest
from grader.util.text import listed, printable, squashed


def archives_with_other_versions(
    contents: Contents, main: Source, packaging: Packaging
) -> list[str]:
    """Returns the unopened archives that may hold another version of the program.

    Raises NeedsMarkerError if a different main file is in an archive outside `main`'s folder.
    """
    code = contents.files[str(main.path)]
    wanted = packaging.main_name
    archives = []
    for name, inside in contents.unopened.items():
        if inside is None:
            archives.append(name)
        elif any(
            data != code and squashed(PurePosixPath(path).stem) == squashed(wanted)
            for path, data in inside.items()
        ):
            if not PurePosixPath(name).is_relative_to(main.path.parent):
                raise ambiguous_main_error([str(main.path), name], wanted)
            archives.append(name)
    return archives


@dataclass(frozen=True)
class BundleResult:
    """A submission as it was handed in, with what is needed to repair it."""

    submission: Submission
    left_out: LeftOut = field(default_factory=LeftOut)
    contents: Contents | None = None
    """None if the submission does not come from a single bundle."""
    packaging: Packaging | None = None
    main: Source | None = None

    @property
    def handed_in(self) -> Files:
        if not self.contents:
            return {}
        return self.contents.files | placeholders(self.contents.folders, self.contents.files)


@dataclass(frozen=True)
class BundleReader:
    packagings: Sequence[Packaging]
    languages: Mapping[str, Language]
    main_files: Mapping[tuple[str, str], str]

    def read(self, upload: Upload, bundle: Bundle) -> BundleResult:
        possible = [p for p in self.packagings if upload.assignment in (None, p.assignment)]
        contents = collect(bundle, self.languages, [p.main_name for p in possible])
        packaging = self._choose_assignment(
            [*contents.files, *contents.blocked], bundle.name, possible
        )
        id = packaging.id_for(upload.id) if packaging else upload.id
        if contents.error:
            findings: tuple[Finding, ...] = (contents.error.finding,)
        elif not packaging:
            message = "Its main file's name does not say which assignment it is for."
            findings = (
                Finding(UNKNOWN_ASSIGNMENT, f"{message} Use --assignment.", role=Role.CAUSE),
            )
        else:
            try:
                return self._build(contents, contents.files, packaging, id)
            except InvalidSubmissionError as error:
                findings = (error.finding, *contents.over_limit)
        submission = Submission(id, packaging.assignment if packaging else None, None, findings)
        return BundleResult(submission, contents.left_out, contents, packaging)

    def repaired(self, result: BundleResult, repair: Repair) -> Submission:
        """Returns the submission with the repair applied. Its version and findings are kept."""
        submission, contents, packaging = result.submission, result.contents, result.packaging
        if not contents or not packaging:
            return submission
        files = apply_repair(contents.files, repair)
        try:
            edited = self._build(contents, files, packaging, submission.id).submission
        except InvalidSubmissionError:
            if not result.main:
                return submission
            # Editing one of two copies of a program must not make the main file ambiguous.
            edited = self._submission(contents, files, result.main, packaging, submission.id)
        return replace(
            submission,
            program=edited.program,
            findings=submission.findings if submission.program else edited.findings,
            original_version=submission.version,
        )

    def rebuilt(self, submission: Submission, repair: Repair | None) -> Submission:
        """Makes its program again from `handed_in`. Raises `InvalidSubmissionError` if it can't."""
        (packaging,) = [p for p in self.packagings if p.assignment == submission.assignment]
        left_out = LeftOut(documents=dict(submission.documents))
        contents = Contents(dict(submission.handed_in), left_out=left_out)
        contents.findings = list(submission.unpacking_findings)
        result = self._build(contents, contents.files, packaging, submission.id)
        if not submission.program:
            # These take the place of the first finding, which says why there was no program.
            found = [
                replace(finding, role=Role.PACKAGING) for finding in result.submission.findings
            ]
            findings = (*found, *submission.findings[1:])
            submission = replace(
                submission, findings=findings, original_version=result.submission.version
            )
        program = (self.repaired(result, repair) if repair else result.submission).program
        return replace(submission, program=program, original_version=submission.version)

    def _choose_assignment(
        self, paths: list[str], name: str, possible: list[Packaging]
    ) -> Packaging | None:
        """Chooses the assignment by the main file's name, or else by the upload's name."""
        if len(possible) == 1:
            return possible[0]
        sources = sources_and_notebooks(paths, self.languages)
        matching = [p for p in possible if sources_named(sources, p.main_name)]
        if len(matching) == 1:
            return matching[0]
        for packaging in possible:
            if re.match(packaging.upload_name, name):
                return packaging
        return None

    def _build(
        self, contents: Contents, files: Files, packaging: Packaging, id: str
    ) -> BundleResult:
        recipe_main = self.main_files.get((packaging.assignment, id))
        self._require_the_main_file(contents, packaging.main_name, recipe_main)
        findings = list(contents.findings)
        if recipe_main:
            main = main_from_recipe(files, self.languages, recipe_main)
            packaging = replace(packaging, main_name=main.path.stem)
        else:
            main, other_versions = choose_source_or_notebook(
                files, self.languages, packaging.main_name
            )
            others = [str(source.path) for source in other_versions]
            others += archives_with_other_versions(contents, main, packaging)
            if others:
                message = f"{listed([str(main.path)])} was marked, and not {listed(others)}."
                findings.append(Finding(PackagingIssue.OTHER_PROGRAM, message))
        submission = self._submission(contents, files, main, packaging, id)
        findings += submission.findings + contents.over_limit
        submission = replace(submission, findings=tuple(findings))
        return BundleResult(submission, contents.left_out, contents, packaging, main)

    def _submission(
        self, contents: Contents, files: Files, main: Source, packaging: Packaging, id: str
    ) -> Submission:
        findings: list[Finding] = []
        if is_notebook(main.path.name):
            files, main, findings = unpack_notebook(
                files, main, self.languages, packaging.main_name
            )
        submission = _arranged(contents, files, main, packaging, id)
        return replace(submission, findings=(*findings, *submission.findings))

    def _require_the_main_file(
        self, contents: Contents, name: str, recipe_main: str | None
    ) -> None:
        """Raises LimitError if our own limits kept out the main file, or all the code."""

        def main_files(paths: Collection[str]) -> list[str]:
            if recipe_main:
                return paths_matching(recipe_main, paths)
            sources = sources_and_notebooks(paths, self.languages)
            return [str(source.path) for source in sources_named(sources, name)]

        if not contents.blocked:
            return
        if (lost := main_files(contents.blocked)) and not main_files(contents.files):
            raise contents.blocked[lost[0]]
        kept = sources_and_notebooks(contents.files, self.languages)
        if not any(contents.files[str(source.path)].strip() for source in kept):
            raise next(iter(contents.blocked.values()))


def _arranged(
    contents: Contents, files: Files, main: Source, packaging: Packaging, id: str
) -> Submission:
    """Arranges the program. Its version covers the documents, but its files leave them out."""
    documents = contents.left_out.documents
    everything = files | documents
    everything |= placeholders(contents.folders, everything)
    program, findings = arrange(everything, main, packaging)
    version = None
    if documents:
        version = digest(program.files)
        kept = {path: data for path, data in program.files.items() if path not in documents}
        emptied = {posixpath.dirname(path) for path in program.files if path in documents}
        program = replace(program, files=kept | placeholders(emptied, kept))
    return Submission(id, packaging.assignment, program, tuple(findings), original_version=version)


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
