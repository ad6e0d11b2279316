"""Turns one upload into a submission, or says why it can't be marked."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from grader.findings import Finding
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
from grader.intake.submission import (
    EARLIER_UPLOAD,
    RIVAL_PROGRAMS,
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
from grader.text import listed, printable


@dataclass(frozen=True)
class Reader:
    packagings: Sequence[Packaging]
    languages: Mapping[str, Language]
    main_files: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """What the marker has said to run, by assignment and id."""

    def read(self, upload: Upload) -> Submission:
        """Reads the last attempt."""
        attempt = upload.attempts[-1]
        submission = self._read_bundles(upload, attempt.bundles)
        if attempt.newest and _has_rivals(submission):
            newest = self._read_bundles(upload, (attempt.newest,))
            if newest.program and not _has_rivals(newest):
                message = f"{listed([attempt.newest.name])} was uploaded last, so it was marked."
                note = Finding(EARLIER_UPLOAD, message)
                submission = replace(newest, findings=(*newest.findings, note))
        return replace(
            submission,
            findings=(*submission.findings, *attempt.findings),
            name=upload.name,
            members=upload.members,
            time=attempt.time,
            flagged_late=attempt.flagged_late,
        )

    def _read_bundles(self, upload: Upload, bundles: tuple[Bundle, ...]) -> Submission:
        try:
            versions = {bundle.name: self._read_bundle(upload, bundle) for bundle in bundles}
        except OSError as error:
            message = f"We could not read {printable(str(error.filename))}: {error.strerror}."
            finding = Finding("unreadable", message)
            return Submission(upload.id, upload.assignment, None, (finding,), unreadable=True)
        runnable = [version for version in versions.values() if version.program]
        if not runnable:
            return next(iter(versions.values()))
        if len({_identity(version) for version in runnable}) > 1:
            finding = Finding(
                RIVAL_PROGRAMS, f"{listed(list(versions))} hold different programs. Keep one."
            )
            return replace(runnable[0], program=None, findings=(finding,))
        refused = [
            Finding(Slip.OTHER_PROGRAM, f"{listed([name])} was not marked. {finding.message}")
            for name, version in versions.items()
            for finding in version.findings
            if not version.program and finding.code != "no-source"
        ]
        return replace(runnable[0], findings=(*runnable[0].findings, *refused))

    def _read_bundle(self, upload: Upload, bundle: Bundle) -> Submission:
        possible = [p for p in self.packagings if upload.assignment in (None, p.assignment)]
        by_name = [p for p in possible if re.match(p.upload_name, bundle.name)]
        packaging = possible[0] if len(possible) == 1 else next(iter(by_name), None)
        try:
            collector = collect(
                bundle,
                has_main=lambda files: bool(self._named_in(files, possible)),
                has_source=lambda files: bool(sources_in(files, self.languages)),
            )
            files = collector.files
            packaging = self._decide(files, possible, packaging)
            id = packaging.id_for(upload.id)
            if stated := self.main_files.get((packaging.assignment, id)):
                main = stated_main(files, self.languages, stated)
                packaging = replace(packaging, main_name=main.path.stem)
            else:
                main, outranked = choose_main(files, self.languages, packaging.main_name)
                others = [str(source.path) for source in outranked]
                if others := others + self._archived_rivals(files, main, packaging):
                    message = f"{listed([str(main.path)])} was marked, and not {listed(others)}."
                    collector.note(Slip.OTHER_PROGRAM, message)
        except InvalidSubmissionError as error:
            if not packaging:
                return Submission(upload.id, None, None, (error.finding,))
            return Submission(
                packaging.id_for(upload.id), packaging.assignment, None, (error.finding,)
            )
        program, findings = arrange(files | collector.placeholders(), main, packaging)
        return Submission(id, packaging.assignment, program, (*collector.findings, *findings))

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


def _has_rivals(submission: Submission) -> bool:
    return any(f.code in (RIVAL_PROGRAMS, Slip.OTHER_PROGRAM) for f in submission.findings)


def _identity(submission: Submission) -> frozenset[str]:
    """The code, wherever in the upload it lies."""
    assert submission.program
    return frozenset(submission.program.sources.values())
