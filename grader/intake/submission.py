"""Defines what intake is told (`Packaging`), what it produces (`Submission`), and its errors."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from functools import cached_property

from grader.languages.language import Language
from grader.model.findings import Finding, Role, with_role
from grader.model.results import Member, Owner
from grader.util.hashing import digest

Files = dict[str, bytes]
"""Contents by relative path, with forward slashes."""

EARLIER_UPLOAD = "earlier-upload"
LEFT_OUT = "left-out"
OVER_LIMIT = "over-limit"
AMBIGUOUS_MAIN = "rival-programs"
NO_MAIN_FILE = (AMBIGUOUS_MAIN, "no-main-program")
"""The codes for a submission that has sources, of which none stands out as the main one."""
UNOPENED_ARCHIVE = "unopened-archive"
UNKNOWN_ASSIGNMENT = "unknown-assignment"

HOW_TO_ACCEPT = (
    "Accept it with review: {verdict: pass, reason: …}, or refuse it by setting its mark."
)


class PackagingIssue(StrEnum):
    """Something that the grader works around. A course can attach a deduction to each."""

    NESTED_FOLDER = "nested-folder"
    NESTED_ARCHIVE = "nested-archive"
    MAIN_FILE_CASE = "main-file-case"
    MAIN_FILE_NAME = "main-file-name"
    JAVA_PACKAGE = "java-package"
    IMPORT_CASE = "import-case"
    NOTEBOOK = "notebook"
    OTHER_PROGRAM = "other-program"
    SYSTEM_FILES = "system-files"
    BACKSLASHES = "backslashes"
    LEGACY_NAMES = "legacy-names"
    BYTE_ORDER_MARK = "byte-order-mark"
    CRLF = "crlf"
    LEGACY_ENCODING = "legacy-encoding"
    OWN_INPUT_FILE = "own-input-file"
    STALE_CLASS_FILES = "stale-class-files"
    OTHER_DIALECT = "other-dialect"
    HEADER_FOLDER = "header-folder"


RULE_VIOLATIONS = frozenset(
    {
        PackagingIssue.NESTED_FOLDER,
        PackagingIssue.NESTED_ARCHIVE,
        PackagingIssue.MAIN_FILE_CASE,
        PackagingIssue.MAIN_FILE_NAME,
        PackagingIssue.JAVA_PACKAGE,
        PackagingIssue.IMPORT_CASE,
        PackagingIssue.NOTEBOOK,
    }
)
"""The issues that break the packaging rules: the handout's own commands would fail on them."""


class InvalidSubmissionError(Exception):
    """Nothing that can be marked was handed in."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.finding = Finding(code, message, role=Role.CAUSE)


class NeedsMarkerError(InvalidSubmissionError):
    """There may be a program, but we can't read or choose it. `how` tells the marker what to do."""

    def __init__(self, code: str, message: str, how: str) -> None:
        super().__init__(code, message)
        detail = f"{how}, or confirm the zero with review: {{verdict: fail, reason: …}}."
        self.finding = replace(self.finding, detail=(detail,), needs_a_person=True)


@dataclass(frozen=True)
class Packaging:
    """An assignment's rules for handing in, such as its main file's name and its languages."""

    assignment: str
    main_name: str
    input_files: tuple[str, ...] = ()
    """The files that every case gives, which take the place of any that were handed in."""
    upload_name: str = "(?!)"
    id_template: str = ""
    languages: Mapping[str, Language] = field(default_factory=dict, repr=False)
    """The languages that it accepts, by name, with any changes that it makes to them."""
    provided: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    """The course's own files, which are laid over every program before it is built."""
    driver_name: str = field(default="", repr=False)
    """The name of the provided main file, if there is one. `main_name` is then a student's file."""
    own_names: tuple[str, ...] = field(default=(), repr=False)
    """The files that the driver needs from a student, as the reference shows, without endings."""
    called_names: tuple[str, ...] = field(default=(), repr=False)
    """The names that the public calls use. They show which of a student's files is the work."""
    is_imported: bool = field(default=False, repr=False)
    """True if a driver or a call uses the student's code, so that it needs no entry point."""

    @cached_property
    def imports_digest(self) -> str:
        """Return a hash of the settings for provided files and imported work, or "" if it has none.

        It is cached because every attempt needs it, and a provided library can be many megabytes.
        """
        if not (self.provided or self.is_imported):
            return ""
        return digest(self.provided, self.driver_name, self.own_names, self.called_names)

    @property
    def languages_of_work(self) -> Mapping[str, Language]:
        """Return the languages as they are used to find a student's work among their files.

        Work that is imported needs no entry point, and with a driver it may be all in headers.
        """
        if not self.is_imported:
            return self.languages
        adapted = {}
        for name, language in self.languages.items():
            extensions = language.extensions + language.header_extensions
            adapted[name] = replace(language, entry_point="", extensions=extensions)
        return adapted

    def id_for(self, name: str) -> str:
        match = re.fullmatch(self.upload_name, name)
        return match.expand(self.id_template) if match else name


@dataclass(frozen=True)
class Program:
    language: Language
    files: Mapping[str, bytes]
    folder: str
    """Where it is built and run. The paths below are relative to this."""
    main: str
    name: str
    """The class or function that the runtime is told to start."""
    source_sets: tuple[tuple[str, ...], ...]
    """The sets of files to give the compiler in turn. Later sets leave out likely drafts."""
    provided: tuple[str, ...] = ()
    """The course's files among `files`, once they have been laid over the student's."""

    @property
    def libraries(self) -> list[str]:
        """Return the course's compiled libraries, which it is built and run with."""
        return [name for name in self.provided if name.lower().endswith(".jar")]

    def without_provided(self) -> "Program":
        """Return the student's own part, in which to look for the line that is at fault."""
        paths = set(map(self.path_of, self.provided))
        own = {path: data for path, data in self.files.items() if path not in paths}
        return replace(self, files=own, provided=())

    def path_of(self, name: str) -> str:
        """Return the key in `files` for a name that is relative to the program's folder."""
        return posixpath.normpath(posixpath.join(self.folder, name))

    @property
    def sources(self) -> dict[str, str]:
        return source_texts(self.files, self.language)


def source_texts(files: Mapping[str, bytes], language: Language) -> dict[str, str]:
    """Return the text of each source and header. Intake has already made them UTF-8."""
    return {path: files[path].decode(errors="replace") for path in language.code_among(files)}


@dataclass(frozen=True)
class SystemRecord:
    """What the course system knows of a student's work, beside its files and its time."""

    download_name: str = ""
    """The name in the download that feedback has to answer."""
    due: datetime | None = None
    """The student's own due date, with any extension."""
    time_doubt: str = ""
    """A sentence about a time or a due date that could not be read."""
    absent_attempts: tuple[datetime, ...] = ()
    """The times of attempts that the download only mentions."""


NO_RECORD = SystemRecord()


_NO_PROGRAM = digest({})
_FILES_NAME_LENGTH, _UPLOAD_NAME_LENGTH = 6, 4


@dataclass(frozen=True)
class Submission:
    """One attempt at one assignment, once its files have been read.

    If `program` is None, the findings say why. `Course.runnable` gives the form in which a
    submission that has a program is marked.
    """

    id: str
    assignment: str | None
    program: Program | None
    findings: tuple[Finding, ...]
    version: str = _NO_PROGRAM
    """A hash of the program's files and the documents. A repair does not change it."""
    files_digest: str = ""
    """A hash of the files as they were handed in. No setting changes it."""
    unreadable: bool = False
    """We could not read it, which is no fault of the student's."""
    name: str | None = None
    members: tuple[Member, ...] = ()
    time: datetime | None = None
    flagged_late: bool = False
    upload_id: str = ""
    """The course system's own number for this upload, if it has one. A later one is higher."""
    record: SystemRecord = NO_RECORD
    stands_in_for: str = ""
    """The name of a later attempt with no program, whose documents it has taken over."""
    later_attempts: tuple[str, ...] = ()
    """The names of the student's later attempts, which do not count."""
    has_outgrown_its_repair: bool = False
    """The marker's repair is about an earlier attempt, and does not fit this one."""
    documents: Mapping[str, bytes] = field(default_factory=dict)
    """Reports and slides, by path. They are for the marker, and never enter the sandbox."""
    handed_in: Mapping[str, bytes] = field(default_factory=dict)
    """The other files, unpacked, but with no renaming, conversion or repair."""
    unpacking_findings: tuple[Finding, ...] = ()
    """The findings from before a main file was chosen. With no program, `findings` lacks them."""
    program_findings: tuple[Finding, ...] | None = None
    """The findings from choosing the main file and arranging the program around it.

    It is None if `handed_in` is incomplete, so that the program can't be made from it again.
    """

    @property
    def attempt(self) -> str:
        """Return the short name by which a marker's decision refers to this attempt.

        `3fa91c` names the files. In `3fa91c-7b2e`, the second part tells one upload of those files
        from another. `3fa91c+77ab02` is one attempt's program with a later attempt's documents.
        """
        # All attempts without a program have one version, so their files have to tell them apart.
        files = self.files_digest if self.version == _NO_PROGRAM else self.version
        name = (files or self.version)[:_FILES_NAME_LENGTH]
        if self.upload_id:
            name += f"-{self._upload_name}"
        return f"{name}+{self.stands_in_for}" if self.stands_in_for else name

    def has_the_work_of(self, name: str) -> bool:
        """Return True if this is the work that `name` means, even if it was uploaded again."""
        first, has_two_parts, second = name.partition("+")
        if self.stands_in_for and not has_two_parts:
            return False
        files, later_files = first.partition("-")[0], second.partition("-")[0]
        return self._has_files(files) and self.stands_in_for.startswith(later_files)

    def is_upload(self, name: str) -> bool:
        """Return True if `name` means this very upload. Only the part before any `+` counts."""
        files, _, upload = name.partition("+")[0].partition("-")
        is_another = upload and self.upload_id and upload != self._upload_name
        return self._has_files(files) and not is_another

    def _has_files(self, name: str) -> bool:
        # Choosing a main file gives a version to an attempt that was named by its files before.
        return self.version.startswith(name) or self.files_digest.startswith(name)

    @property
    def _upload_name(self) -> str:
        return digest(self.upload_id)[:_UPLOAD_NAME_LENGTH]

    @property
    def cause(self) -> Finding:
        """Return the finding that says why it has no program."""
        return with_role(self.findings, Role.CAUSE)[0]

    @property
    def owner(self) -> Owner:
        return self.assignment, self.id
