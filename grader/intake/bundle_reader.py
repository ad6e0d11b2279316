"""Turns one bundle of files into a submission, and applies a marker's repair to it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from grader.findings import Finding
from grader.intake.collector import Collector
from grader.intake.main_file import (
    Source,
    choose_main,
    named,
    no_source,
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
    Slip,
    Submission,
)
from grader.intake.unpacking import collect, unopened_archives
from grader.intake.upload import Bundle, Upload
from grader.languages.language import Language
from grader.text import listed


@dataclass(frozen=True)
class Reading:
    """A submission as it was handed in, with what is needed to repair it."""

    submission: Submission
    contents: Collector | None = None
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
        by_name = [p for p in possible if re.match(p.upload_name, bundle.name)]
        packaging = possible[0] if len(possible) == 1 else next(iter(by_name), None)
        contents = Collector()
        try:
            contents = collect(
                bundle,
                has_main=lambda files: bool(self._named_in(files, possible)),
                has_source=lambda files: bool(sources_in(files, self.languages)),
            )
            packaging = self._decide(contents.files, possible, packaging)
            return self._build(contents, contents.files, packaging, packaging.id_for(upload.id))
        except InvalidSubmissionError as error:
            id = packaging.id_for(upload.id) if packaging else upload.id
            assignment = packaging.assignment if packaging else None
            return Reading(Submission(id, assignment, None, (error.finding,)), contents, packaging)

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
            edited = self._arranged(contents, files, reading.main, packaging, submission.id)
        return replace(
            submission,
            program=edited.program,
            findings=submission.findings if submission.program else edited.findings,
            original_version=submission.version,
        )

    def _build(self, contents: Collector, files: Files, packaging: Packaging, id: str) -> Reading:
        others: list[str] = []
        if stated := self.main_files.get((packaging.assignment, id)):
            main = stated_main(files, self.languages, stated)
            packaging = replace(packaging, main_name=main.path.stem)
        else:
            main, outranked = choose_main(files, self.languages, packaging.main_name)
            others = [str(source.path) for source in outranked]
            others += self._archived_rivals(contents.files, main, packaging)
        submission = self._arranged(contents, files, main, packaging, id)
        findings = contents.findings
        if others:
            message = f"{listed([str(main.path)])} was marked, and not {listed(others)}."
            findings.append(Finding(Slip.OTHER_PROGRAM, message))
        submission = replace(submission, findings=(*findings, *submission.findings))
        return Reading(submission, contents, packaging, main)

    def _arranged(
        self, contents: Collector, files: Files, main: Source, packaging: Packaging, id: str
    ) -> Submission:
        program, findings = arrange(files | contents.placeholders(), main, packaging)
        return Submission(id, packaging.assignment, program, tuple(findings))

    def _archived_rivals(self, files: Files, main: Source, packaging: Packaging) -> list[str]:
        """The archives that may hold another version. As with folders, only one above outranks."""
        rivals = []
        for name, inside in unopened_archives(files):
            versions = named(sources_in(inside or {}, self.languages), packaging.main_name)
            differs = inside and any(inside[str(v.path)] != files[str(main.path)] for v in versions)
            if differs and not PurePosixPath(name).is_relative_to(main.path.parent):
                raise rivalry([str(main.path), name], packaging.main_name)
            if differs or inside is None:
                rivals.append(name)
        return rivals

    def _named_in(self, files: Files, possible: list[Packaging]) -> list[Packaging]:
        sources = sources_in(files, self.languages)
        return [rules for rules in possible if named(sources, rules.main_name)]

    def _decide(
        self, files: Files, possible: list[Packaging], likely: Packaging | None
    ) -> Packaging:
        fitting = self._named_in(files, possible)
        if len(fitting) == 1:
            return fitting[0]
        if likely:
            return likely
        if not sources_in(files, self.languages):
            raise no_source(files, self.languages)
        message = "Its main file's name does not say which assignment it is for."
        raise InvalidSubmissionError(UNKNOWN_ASSIGNMENT, f"{message} Use --assignment.")
