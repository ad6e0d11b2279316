"""What one student handed in, before any of it has been read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from grader.intake.collector import Collector
from grader.intake.entries import Entry
from grader.intake.submission import NO_RECORD, SystemRecord
from grader.model.findings import Finding
from grader.model.owners import Member


@dataclass(frozen=True)
class Bundle:
    """Files that make up one program: a folder, a zip, or loose files uploaded together."""

    name: str
    fill: Callable[[Collector], None]

    @classmethod
    def of(cls, files: Sequence[tuple[str, Entry]]) -> "Bundle":
        """Makes a bundle of (name, entry) pairs. A folder's contents go at the top level."""

        def fill(collector: Collector) -> None:
            for name, entry in files:
                entry.add_to(collector, [] if entry.is_folder else [name])

        return cls(files[0][0] if files else "", fill)


@dataclass(frozen=True)
class Attempt:
    bundles: tuple[Bundle, ...]
    """Usually one, but `ada` may sit beside `ada.zip`."""
    time: datetime | None = None
    """If it has no time zone, the deadline's zone applies."""
    flagged_late: bool = False
    findings: tuple[Finding, ...] = ()
    newest: Bundle | None = None
    """The part that was uploaded last, which is preferred if there are two programs."""


@dataclass(frozen=True)
class Upload:
    id: str
    attempts: tuple[Attempt, ...]
    """Oldest first."""
    assignment: str | None = None
    name: str | None = None
    members: tuple[Member, ...] = ()
    record: SystemRecord = NO_RECORD


@dataclass(frozen=True)
class HandIn:
    """What a file of times says of a student's last attempt."""

    time: datetime | None = None
    due: datetime | None = None
    doubt: str = ""
    findings: tuple[Finding, ...] = ()
