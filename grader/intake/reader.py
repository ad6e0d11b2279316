"""Turns one upload into a submission, or says why it can't be marked."""

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from grader.intake.collector import Contents, placeholders
from grader.intake.limits import LeftOut
from grader.intake.main_file import (
    Source,
    ambiguous_main_error,
    competing_languages,
    leading_languages,
    main_from_recipe,
    not_blank,
    paths_matching,
    sources_and_notebooks,
    sources_named,
)
from grader.intake.notebook_program import unpack_notebook
from grader.intake.notebooks import is_notebook
from grader.intake.own_work import choose_own_main, ready_to_import
from grader.intake.program import arrange
from grader.intake.provided import replaced_files, uses_package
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
from grader.model.results import Owner
from grader.util.errors import SetupError
from grader.util.hashing import digest
from grader.util.text import listed, printable, squashed


@dataclass(frozen=True)
class _BundleResult:
    """A submission that was read from one bundle, with the files that it was made from."""

    submission: Submission
    left_out: LeftOut = field(default_factory=LeftOut)
    contents: Contents | None = None
    """None if the submission does not come from a single bundle."""
    main: Source | None = None


@dataclass(frozen=True)
class Reader:
    packagings: Sequence[Packaging]
    main_files: Mapping[Owner, str] = field(default_factory=dict)
    """The file that the marker has said to run, for each student who has one."""
    repairs: Mapping[Owner, Repair] = field(default_factory=dict)
    """The marker's edits, for a command that reads a submission without the record."""

    def languages_of(self, assignment: str | None) -> Mapping[str, Language]:
        """Return the languages in which to look for an assignment's work.

        With None, return those of all the assignments.
        """
        accepted: dict[str, Language] = {}
        for packaging in self.packagings:
            if assignment not in (None, packaging.assignment):
                continue
            for name, language in packaging.languages_of_work.items():
                first = accepted.setdefault(name, language)
                if more := [end for end in language.extensions if end not in first.extensions]:
                    accepted[name] = replace(first, extensions=(*first.extensions, *more))
        return accepted

    def language_for(self, assignment: str | None, name: str) -> Language:
        """Return one of an assignment's languages, as its programs are built and run."""
        return next(p for p in self.packagings if p.assignment == assignment).languages[name]

    def read(self, upload: Upload, attempt: Attempt) -> Submission:
        """Read one attempt as it was handed in, without any repair."""
        return _with_upload_details(self._read_attempt(upload, attempt), upload, attempt)

    def settings_for(self, owner: Owner) -> str:
        """Return a hash of the settings and decisions that affect how a program is made."""
        packagings = []
        for own in self.packagings:
            if own.assignment == owner[0]:
                more = [own.imports_digest] if own.imports_digest else []
                packagings.append((own.main_name, own.input_files, *more))
        languages = self.languages_of(owner[0]).values()
        names = sorted(language.name + language.reading_digest for language in languages)
        return digest(packagings, names, self.main_files.get(owner))

    def read_again(self, submission: Submission) -> Submission:
        """Make the program of a kept attempt again, with today's settings and main file."""
        packaging = self._packaging_of(submission)
        if not packaging or submission.program_findings is None:
            return submission
        fresh = self._build_or_explain(
            _contents_of(submission), packaging, submission.id
        ).submission
        replaced = {finding.code for finding in (*submission.program_findings, *fresh.findings)}
        others = [finding for finding in submission.findings if finding.code not in replaced]
        return replace(
            submission,
            program=fresh.program,
            version=fresh.version,
            findings=with_packaging_role([*fresh.findings, *others]),
            program_findings=fresh.program_findings,
        )

    def require_the_chosen_main_file(self, attempts: Sequence[Submission]) -> None:
        """Raise `SetupError` if a recipe names a main file that none of these attempts has."""
        id, name = attempts[-1].id, self.main_files.get(attempts[-1].owner)
        complete = [each for each in attempts if each.program_findings is not None]
        if not name or not complete:
            return
        languages = self.languages_of(attempts[-1].assignment)
        if not any(main_from_recipe(each.handed_in, languages, name) for each in complete):
            sources = sources_and_notebooks(complete[-1].handed_in, languages)
            paths = [str(source.path) for source in sources]
            names = listed(paths_matching(name, paths) or paths, most=10)
            raise SetupError(
                f"The recipe for {id} has main: {name}, but that does not identify one of their "
                f"source files. It must be one of: {names}."
            )

    def repaired(self, submission: Submission, repair: Repair) -> Submission:
        """Apply the marker's edits to a copy of the program. Its version does not change.

        Raises `SetupError` if an edit does not fit the files.
        """
        packaging = self._packaging_of(submission)
        if not packaging or submission.unreadable:
            return submission
        contents = _contents_of(submission)
        files = apply_repair(contents.files, repair)
        try:
            edited = self._build(contents, files, packaging, submission.id).submission
        except InvalidSubmissionError:
            # Editing one of two copies of a program must not make the main file ambiguous.
            main = self._build_or_explain(contents, packaging, submission.id).main
            if not main:
                return submission
            edited = self._from_main_file(contents, files, main, packaging, submission.id)
        findings = submission.findings
        if not submission.program:
            others = [finding for finding in findings if finding is not submission.cause]
            findings = with_packaging_role([*edited.findings, *others])
        return replace(submission, program=edited.program, findings=findings)

    def _packaging_of(self, submission: Submission) -> Packaging | None:
        return next((p for p in self.packagings if p.assignment == submission.assignment), None)

    def _read_attempt(self, upload: Upload, attempt: Attempt) -> _BundleResult:
        result = self._read_bundles(upload, attempt.bundles)
        if attempt.newest and _has_several_programs(result.submission):
            newest = self._read_bundles(upload, (attempt.newest,))
            if newest.submission.program and not _has_several_programs(newest.submission):
                message = f"{listed([attempt.newest.name])} was uploaded last, so it was marked."
                return _with_findings(newest, [Finding(EARLIER_UPLOAD, message)])
        return result

    def _read_bundles(self, upload: Upload, bundles: tuple[Bundle, ...]) -> _BundleResult:
        try:
            results = {bundle.name: self._read_bundle(upload, bundle) for bundle in bundles}
        except OSError as error:
            message = f"We could not read {printable(str(error.filename))}: {error.strerror}."
            findings = (Finding("unreadable", message, role=Role.CAUSE),)
            return _BundleResult(
                Submission(upload.id, upload.assignment, None, findings, unreadable=True)
            )
        if len(results) == 1:
            return results[bundles[0].name]
        left_out = LeftOut.combined(result.left_out for result in results.values())
        return replace(_choose_bundle(results), left_out=left_out)

    def _read_bundle(self, upload: Upload, bundle: Bundle) -> _BundleResult:
        possible = [p for p in self.packagings if upload.assignment in (None, p.assignment)]
        languages = self.languages_of(upload.assignment)
        contents = collect(bundle, languages, [p.main_name for p in possible])
        paths = [*contents.files, *contents.blocked]
        packaging = self._choose_assignment(paths, bundle.name, possible)
        id = packaging.id_for(upload.id) if packaging else upload.id
        if contents.error:
            finding = contents.error.finding
        elif not packaging:
            message = "Its main file's name does not say which assignment it is for."
            finding = Finding(UNKNOWN_ASSIGNMENT, f"{message} Use --assignment.", role=Role.CAUSE)
        else:
            return self._build_or_explain(contents, packaging, id)
        submission = Submission(id, packaging.assignment if packaging else None, None, (finding,))
        return _BundleResult(submission, contents.left_out, contents)

    def _build_or_explain(self, contents: Contents, packaging: Packaging, id: str) -> _BundleResult:
        """Make the program, or else a submission whose findings say why there is none."""
        try:
            return self._build(contents, contents.files, packaging, id)
        except InvalidSubmissionError as error:
            submission = Submission(
                id,
                packaging.assignment,
                None,
                (error.finding, *contents.over_limit),
                program_findings=None if contents.blocked else (error.finding,),
            )
            return _BundleResult(submission, contents.left_out, contents)

    def _choose_assignment(
        self, paths: list[str], name: str, possible: list[Packaging]
    ) -> Packaging | None:
        """Choose the assignment by the main file's name, or else by the upload's name."""
        if len(possible) == 1:
            return possible[0]
        languages = self.languages_of(None)
        sources = sources_and_notebooks(paths, leading_languages(languages))
        sources = sources or sources_and_notebooks(paths, languages)
        matching = [p for p in possible if sources_named(sources, p.main_name)]
        if len(matching) == 1:
            return matching[0]
        for packaging in possible:
            if re.match(packaging.upload_name, name):
                return packaging
        return None

    def _build(
        self, contents: Contents, files: Files, packaging: Packaging, id: str
    ) -> _BundleResult:
        recipe_main = self.main_files.get((packaging.assignment, id))
        self._require_the_main_file(contents, packaging, recipe_main)
        findings = []
        # The marker chose the file for one attempt, and the student's others may not have it.
        if recipe_main and (
            main := main_from_recipe(files, packaging.languages_of_work, recipe_main)
        ):
            packaging = replace(packaging, main_name=main.path.stem)
        else:
            main, other_versions = choose_own_main(files, packaging)
            archives = _archives_with_other_versions(contents, main, packaging)
            if others := [str(source.path) for source in other_versions] + archives:
                message = f"{listed([str(main.path)])} was marked, and not {listed(others)}."
                # We can't run an archive's program, so the marker is asked if marks are lost.
                subject = ", ".join(archives)
                findings.append(Finding(PackagingIssue.OTHER_PROGRAM, message, subject=subject))
        submission = self._from_main_file(contents, files, main, packaging, id)
        findings += submission.findings
        submission = replace(
            submission,
            findings=(*contents.findings, *findings, *contents.over_limit),
            program_findings=tuple(findings),
        )
        return _BundleResult(submission, contents.left_out, contents, main)

    def _from_main_file(
        self, contents: Contents, files: Files, main: Source, packaging: Packaging, id: str
    ) -> Submission:
        findings: list[Finding] = []
        if packaging.is_imported:
            main = replace(main, language=packaging.languages[main.language.name])
            files, main, name = ready_to_import(files, main, packaging)
            packaging = replace(packaging, main_name=name)
        if is_notebook(main.path.name):
            files, main, findings = unpack_notebook(
                files, main, packaging.languages, packaging.main_name
            )
        submission = _arranged(contents, files, main, packaging, id)
        return replace(submission, findings=(*findings, *submission.findings))

    def _require_the_main_file(
        self, contents: Contents, packaging: Packaging, recipe_main: str | None
    ) -> None:
        """Raise LimitError if our own limits kept out the main file, or all the code."""
        languages = competing_languages(contents.files, packaging.languages_of_work)

        def main_files(paths: Collection[str]) -> list[str]:
            if recipe_main:
                return paths_matching(recipe_main, paths)
            sources = sources_and_notebooks(paths, languages)
            return [str(source.path) for source in sources_named(sources, packaging.main_name)]

        if not contents.blocked:
            return
        if (lost := main_files(contents.blocked)) and not main_files(contents.files):
            raise contents.blocked[lost[0]]
        if not not_blank(sources_and_notebooks(contents.files, languages), contents.files):
            raise next(iter(contents.blocked.values()))


def _arranged(
    contents: Contents, files: Files, main: Source, packaging: Packaging, id: str
) -> Submission:
    """Arrange the program. Its version covers the documents, but its files leave them out."""
    documents = contents.left_out.documents
    everything = files | documents
    everything |= placeholders(contents.folders, everything)
    program, findings = arrange(everything, main, packaging)
    findings += replaced_files(program, packaging)
    if (package := program.name.rpartition(".")[0]) and uses_package(packaging, package):
        findings = [finding for finding in findings if finding.code != PackagingIssue.JAVA_PACKAGE]
    version = digest(program.files)
    if documents:
        kept = {path: data for path, data in program.files.items() if path not in documents}
        emptied = {posixpath.dirname(path) for path in program.files if path in documents}
        program = replace(program, files=kept | placeholders(emptied, kept))
    return Submission(id, packaging.assignment, program, tuple(findings), version)


def _contents_of(submission: Submission) -> Contents:
    """Return the contents of the bundle that a submission was read from."""
    contents = Contents(left_out=LeftOut(documents=dict(submission.documents)))
    contents.findings = list(submission.unpacking_findings)
    for path, data in submission.handed_in.items():
        folder = posixpath.dirname(path)
        if not data and path in placeholders([folder], ()):
            contents.folders.add(folder)
        else:
            contents.files[path] = data
    return contents


def _choose_bundle(results: dict[str, _BundleResult]) -> _BundleResult:
    runnable = [result for result in results.values() if result.submission.program]
    if not runnable:
        return max(results.values(), key=_likelihood_of_a_program)
    runnable = [result for result in runnable if not _gives_way(result)] or runnable
    if len({_source_texts(result.submission) for result in runnable}) > 1:
        message = f"{listed(list(results))} hold different programs. Keep one."
        how = "Move all but one out of the submissions"
        finding = NeedsMarkerError(AMBIGUOUS_MAIN, message, how).finding
        first = runnable[0].submission
        return _BundleResult(Submission(first.id, first.assignment, None, (finding,)))
    refused = []
    for name, result in results.items():
        submission = result.submission
        if not submission.program and submission.cause.code != "no-source":
            message = f"{listed([name])} was not marked. {submission.cause.message}"
            refused.append(Finding(PackagingIssue.OTHER_PROGRAM, message, subject=name))
    return _with_findings(runnable[0], refused)


def _gives_way(result: _BundleResult) -> bool:
    return bool(result.main and result.main.language.gives_way)


def _likelihood_of_a_program(result: _BundleResult) -> tuple[bool, bool]:
    """Rank the bundles that gave no program. A higher rank is more likely to hold one."""
    reason = result.submission.cause
    return reason.needs_a_person, reason.code != "no-source"


def _with_findings(result: _BundleResult, findings: list[Finding]) -> _BundleResult:
    submission = replace(result.submission, findings=(*result.submission.findings, *findings))
    return replace(result, submission=submission)


def _with_upload_details(result: _BundleResult, upload: Upload, attempt: Attempt) -> Submission:
    """Add the files that were handed in, and all that the course system says about them."""
    submission, contents, documents = result.submission, result.contents, result.left_out.documents
    handed_in: Files = {}
    if contents:
        handed_in = contents.files | placeholders(contents.folders, contents.files)
    findings = [*submission.findings, *result.left_out.findings, *attempt.findings]
    return replace(
        submission,
        findings=with_packaging_role(findings),
        files_digest=digest(handed_in, documents),
        documents=documents,
        handed_in=handed_in,
        unpacking_findings=tuple(contents.findings) if contents else (),
        name=upload.name,
        members=upload.members,
        time=attempt.time,
        flagged_late=attempt.flagged_late,
        upload_id=attempt.upload_id,
        record=upload.record,
    )


def with_packaging_role(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Give intake's findings their role, except the one that says why there is no program."""
    return tuple(f if f.role is Role.CAUSE else replace(f, role=Role.PACKAGING) for f in findings)


def _has_several_programs(submission: Submission) -> bool:
    return any(
        f.code in (AMBIGUOUS_MAIN, PackagingIssue.OTHER_PROGRAM) for f in submission.findings
    )


def _source_texts(submission: Submission) -> frozenset[str]:
    """Return the program's code without its paths, to compare two bundles."""
    assert submission.program
    return frozenset(submission.program.sources.values())


def _archives_with_other_versions(
    contents: Contents, main: Source, packaging: Packaging
) -> list[str]:
    """Return the unopened archives that may hold another version of the program.

    Raise NeedsMarkerError if a different main file is in an archive outside `main`'s folder.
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
