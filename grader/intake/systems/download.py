"""What every course system's reader gives."""

from dataclasses import dataclass

from grader.ids import System
from grader.intake.entries import Entry
from grader.intake.upload import Upload


@dataclass(frozen=True)
class Download:
    system: System
    uploads: list[Upload]
    strays: list[Entry]
