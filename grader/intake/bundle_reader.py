"""Turns one bundle of files into a submission, and applies a marker's repair to it."""

import posixpath
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from grader.intake.contents import Contents, placeholders
from grader.intake.left_out import LeftOut
from grader.intake.main_file import (
    Source,
    choose_main,
    named,
    paths_called,
    rivalry,
    sources_in,
    stated_main,
)
from grader.intake.program import arrange
from grader.intake.repair import Repair, apply_repair
from grader.intake.submission import (
    UNKNOWN_ASSIGNMENT,
    Files,
    InvalidSubmissionError,
    Packaging,
    PackagingIssue,
    Submission,
)
from grader.intake.unpacking import collect
from grader.intake.upload import Bundle, Upload
from grader.languages.language import Language
from grader.model.findings import Finding, Role
from grader.util.hashing import digest
from grader.util.text import listed, squashed


@dataclass(frozen=True)
class Reading:
    """A submission as it was handed in, with what is needed to repair it."""

    submission: Submission
    left_out: LeftOut = field(default_factory=LeftOut)
    contents: Contents | None = None
    """None if no one bundle stands for the submission."""
    packaging: Packaging | None = None
    main: Source | None = None


@dataclass(frozen=True)
class BundleReader:
    packagings: Sequence[Packaging]
    languages: Mapping[str, Language]
    main_files: Mapping[tuple[str, str], str]

    def read(self, upload: Upload, bundle: Bundle) -> Reading:
        possible = [p for p in self.packagings if upload.assignment in (None, p.assignment)]
        contents = collect(bundle, self.languages, [p.main_name for p in possible])
        packaging = self._decide([*contents.files, *contents.blocked], bundle.name, possible)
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
        return Reading(submission, contents.left_out, contents, packaging)

    def repaired(self, reading: Reading, repair: Repair) -> Submission:
        """The submission with the edited program, but its own version and packaging findings."""
        submission, contents, packaging = reading.submission, reading.contents, reading.packaging
        if not contents or not packaging:
            return submission
        files = apply_repair(contents.files, repair)
        try:
            edited = self._build(contents, files, packaging, submission.id).submission
        except InvalidSubmissionError:
            if not reading.main:
                return submission
            # Editing one of two copies of a program must not make rivals of them.
            edited = _arranged(contents, files, reading.main, packaging, submission.id)
        return replace(
            submission,
            program=edited.program,
            findings=submission.findings if submission.program else edited.findings,
            original_version=submission.version,
        )

    def _decide(self, paths: list[str], name: str, possible: list[Packaging]) -> Packaging | None:
        """Which assignment it is for: by the main file's name, or else by the upload's."""
        if len(possible) == 1:
            return possible[0]
        sources = sources_in(paths, self.languages)
        fitting = [p for p in possible if named(sources, p.main_name)]
        if len(fitting) == 1:
            return fitting[0]
        return next((p for p in possible if re.match(p.upload_name, name)), None)

    def _build(self, contents: Contents, files: Files, packaging: Packaging, id: str) -> Reading:
        stated = self.main_files.get((packaging.assignment, id))
        self._require_the_main_file(contents, packaging.main_name, stated)
        findings = list(contents.findings)
        if stated:
            main = stated_main(files, self.languages, stated)
            packaging = replace(packaging, main_name=main.path.stem)
        else:
            main, outranked = choose_main(files, self.languages, packaging.main_name)
            others = [str(source.path) for source in outranked]
            others += _archived_rivals(contents, main, packaging)
            if others:
                message = f"{listed([str(main.path)])} was marked, and not {listed(others)}."
                findings.append(Finding(PackagingIssue.OTHER_PROGRAM, message))
        submission = _arranged(contents, files, main, packaging, id)
        findings += submission.findings + contents.over_limit
        submission = replace(submission, findings=tuple(findings))
        return Reading(submission, contents.left_out, contents, packaging, main)

    def _require_the_main_file(self, contents: Contents, name: str, stated: str | None) -> None:
        """Raises LimitError if our own limits kept out the main file, or all the code."""

        def main_files(paths: Iterable[str]) -> list[str]:
            if stated:
                return paths_called(stated, list(paths))
            return [str(source.path) for source in named(sources_in(paths, self.languages), name)]

        if not contents.blocked:
            return
        if (lost := main_files(contents.blocked)) and not main_files(contents.files):
            raise contents.blocked[lost[0]]
        kept = sources_in(contents.files, self.languages)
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


def _archived_rivals(contents: Contents, main: Source, packaging: Packaging) -> list[str]:
    """The archives that may hold another version. As with folders, only one above outranks."""
    code = contents.files[str(main.path)]
    wanted = packaging.main_name
    rivals = []
    for name, inside in contents.unopened.items():
        if inside is None:
            rivals.append(name)
        elif any(
            data != code and squashed(PurePosixPath(path).stem) == squashed(wanted)
            for path, data in inside.items()
        ):
            if not PurePosixPath(name).is_relative_to(main.path.parent):
                raise rivalry([str(main.path), name], wanted)
            rivals.append(name)
    return rivals
