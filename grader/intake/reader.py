"""Reads one upload into a submission, or says why it can't be marked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.findings import Finding
from grader.intake.main_file import choose_main, named, no_source, sources_in
from grader.intake.program import arrange
from grader.intake.submission import (
    Files,
    InvalidSubmissionError,
    Packaging,
    Slip,
    Submission,
    Upload,
)
from grader.intake.unpacking import collect
from grader.languages.language import Language
from grader.text import listed, printable

UNKNOWN_ASSIGNMENT = "unknown-assignment"


@dataclass(frozen=True)
class Reader:
    packagings: Sequence[Packaging]
    languages: Mapping[str, Language]

    def read(self, upload: Upload) -> Submission:
        try:
            attempts = [self._read_path(upload, path) for path in upload.paths]
        except OSError as error:
            message = f"We could not read {printable(str(error.filename))}: {error.strerror}."
            finding = Finding("unreadable", message)
            return Submission(upload.id, upload.assignment, None, (finding,), unreadable=True)
        runnable = [attempt for attempt in attempts if attempt.program]
        if len({_identity(attempt) for attempt in runnable}) > 1:
            names = listed([path.name for path in upload.paths])
            finding = Finding("rival-programs", f"{names} hold different programs. Keep one.")
            return Submission(upload.id, runnable[0].assignment, None, (finding,))
        return (runnable or attempts)[0]

    def _read_path(self, upload: Upload, path: Path) -> Submission:
        assignment = upload.assignment
        possible = [rules for rules in self.packagings if assignment in (None, rules.assignment)]
        try:
            collector = collect(
                path,
                has_main=lambda files: bool(self._named_in(files, possible)),
                has_source=lambda files: bool(sources_in(files, self.languages)),
            )
            packaging = self._decide(collector.files, possible)
            assignment = packaging.assignment
            main, outranked = choose_main(collector.files, self.languages, packaging.main_name)
        except InvalidSubmissionError as error:
            return Submission(upload.id, assignment, None, (error.finding,))
        if outranked:
            others = listed([str(source.path) for source in outranked])
            message = f"{listed([str(main.path)])} was marked, and not {others}."
            collector.note(Slip.OTHER_PROGRAM, message)
        program, findings = arrange(collector.files, main, packaging)
        return Submission(upload.id, assignment, program, (*collector.findings, *findings))

    def _named_in(self, files: Files, possible: list[Packaging]) -> list[Packaging]:
        sources = sources_in(files, self.languages)
        return [rules for rules in possible if named(sources, rules.main_name)]

    def _decide(self, files: Files, possible: list[Packaging]) -> Packaging:
        fitting = possible if len(possible) == 1 else self._named_in(files, possible)
        if len(fitting) != 1 and sources_in(files, self.languages):
            message = "Its main file's name does not say which assignment it is for."
            raise InvalidSubmissionError(UNKNOWN_ASSIGNMENT, f"{message} Use --assignment.")
        if not fitting:
            raise no_source(files, self.languages)
        return fitting[0]


def _identity(submission: Submission) -> frozenset[bytes]:
    """The code, wherever in the upload it lies."""
    assert submission.program
    language = submission.program.language
    return frozenset(
        contents
        for path, contents in submission.program.files.items()
        if path.endswith(language.extensions + language.header_extensions)
    )
