"""What one student handed in, before any of it has been read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from grader.intake.collector import Collector
from grader.intake.entries import Entry
from grader.model.findings import Finding
from grader.model.owners import Member


@dataclass(frozen=True)
class Bundle:
    """Files that belong together."""

    name: str
    fill: Callable[[Collector], None]

    @classmethod
    def of(cls, files: Sequence[tuple[str, Entry]]) -> "Bundle":
        """Each file goes under the name beside it. A folder gives only its contents."""

        def fill(collector: Collector) -> None:
            for name, entry in files:
                entry.add_to(collector, [] if entry.is_folder else [name])

        return cls(files[0][0] if files else "", fill)


@dataclass(frozen=True)
class Attempt:
    bundles: tuple[Bundle, ...]
    """Usually one, but `ada` may sit beside `ada.zip`."""
    time: datetime | None = None
    """Without a zone, it is in the deadline's."""
    flagged_late: bool = False
    findings: tuple[Finding, ...] = ()
    newest: Bundle | None = None
    """The part that was uploaded last, which settles which of two programs is meant."""


@dataclass(frozen=True)
class Upload:
    id: str
    attempts: tuple[Attempt, ...]
    """Oldest first."""
    assignment: str | None = None
    name: str | None = None
    members: tuple[Member, ...] = ()
