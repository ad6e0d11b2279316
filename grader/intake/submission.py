"""Intake's input (`Packaging`) and output (`Submission`, `Program`), and its errors."""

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
UNKNOWN_ASSIGNMENT = "unknown-assignment"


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
    """What an assignment's handout says about handing in."""

    assignment: str
    main_name: str
    input_files: tuple[str, ...] = ()
    """The files that every case gives, which take the place of any that were handed in."""
    upload_name: str = "(?!)"
    id_template: str = ""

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
    """What the runtime calls it: a class, or a function."""
    source_sets: tuple[tuple[str, ...], ...]
    """What to give the compiler. If one set fails, the next leaves out likely drafts."""

    def path_of(self, name: str) -> str:
        """The key in `files` of a name that is given from the program's folder."""
        return posixpath.normpath(posixpath.join(self.folder, name))

    @property
    def sources(self) -> dict[str, str]:
        return source_texts(self.files, self.language)


def source_texts(files: Mapping[str, bytes], language: Language) -> dict[str, str]:
    """The text of each source and header, once intake has made them UTF-8."""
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


@dataclass(frozen=True)
class Submission:
    """One student's work for one assignment. If `program` is None, the findings say why."""

    id: str
    assignment: str | None
    program: Program | None
    findings: tuple[Finding, ...]
    unreadable: bool = False
    """We could not read it, which is no fault of the student's."""
    name: str | None = None
    members: tuple[Member, ...] = ()
    time: datetime | None = None
    flagged_late: bool = False
    record: SystemRecord = NO_RECORD
    has_other_attempts: bool = False
    """If so, a change of the cut-off may change which attempt is marked."""
    documents: Mapping[str, bytes] = field(default_factory=dict)
    """Reports and slides, by path. They are for the marker, and never enter the sandbox."""
    handed_in: Mapping[str, bytes] = field(default_factory=dict)
    """The other files, unpacked, but with no renaming, conversion or repair."""
    unpacking_findings: tuple[Finding, ...] = ()
    """What was noted before a main file was chosen. With no program, `findings` lacks these."""
    original_version: str | None = None
    """The version of the work as handed in, where `program` alone does not give it."""

    @cached_property
    def version(self) -> str:
        """A hash of the program's files and the documents. A repair does not change it."""
        return self.original_version or digest(self.program.files if self.program else {})

    @property
    def cause(self) -> Finding:
        """Why it has no program."""
        return with_role(self.findings, Role.CAUSE)[0]

    @property
    def owner(self) -> Owner:
        return self.assignment, self.id
