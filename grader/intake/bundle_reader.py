"""Turns one bundle of files into a submission, and applies a marker's repair to it."""

import posixpath
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from grader.intake.contents import Contents, placeholders
from grader.intake.left_out import LeftOut
from grader.intake.main_file import (
    Source,
    main_from_recipe,
    paths_matching,
    sources_and_notebooks,
    sources_named,
)
from grader.intake.notebook_choice import choose_source_or_notebook
from grader.intake.notebook_json import is_notebook
from grader.intake.notebook_program import unpack_notebook
from grader.intake.other_versions import archives_with_other_versions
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
from grader.util.text import listed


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
