"""What every course system's reader gives."""

from dataclasses import dataclass

from grader.intake.entries import Entry
from grader.intake.upload import Upload
from grader.lms.ids import System


@dataclass(frozen=True)
class Download:
    system: System
    uploads: list[Upload]
    strays: list[Entry]
