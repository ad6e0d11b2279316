"""The result of reading a course system's download."""

from dataclasses import dataclass

from grader.intake.entries import Entry
from grader.intake.upload import Upload
from grader.lms.ids import System


@dataclass(frozen=True)
class Download:
    system: System
    uploads: list[Upload]
    unmatched_files: list[Entry]
    """The entries that belong to no student."""
