"""Stores what the public check of each attempt found, under `checks/` in the output folder.

No mark depends on these files. If one is lost, its attempt is checked again.
"""

import contextlib
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, ValidationError

from grader.lms.uploads import Receipt
from grader.util.files import save
from grader.util.hashing import digest


class Attempt(NamedTuple):
    """One upload to the site."""

    assignment: str
    folder: Path
    """The folder that holds its receipt and its files."""
    receipt: Receipt
    is_a_trial: bool = False
    """True if a member of staff sent it to try the site. It is checked, but never marked."""


class Check(BaseModel):
    course_version: str = ""
    """A hash of the settings and cases used for the check, or empty if there has been none."""
    summary: str = ""
    has_program: bool = True
    has_passed: bool = False
    awaits_hints: bool = False
    had_our_fault: bool = False
    """True if a fault of ours ever held it up. It then uses up none of the student's attempts."""


class Checks:
    def __init__(self, out: Path) -> None:
        self._folder = out / "checks"

    def of(self, attempt: Attempt) -> Check:
        with contextlib.suppress(OSError, ValidationError):
            return Check.model_validate_json(self._path(attempt, "json").read_bytes())
        return Check()

    def page_of(self, attempt: Attempt) -> str:
        with contextlib.suppress(OSError):
            return self._path(attempt, "html").read_text("utf-8", "replace")
        return ""

    def save(self, attempt: Attempt, check: Check, page: str | None = None) -> None:
        if page is not None:
            save(self._path(attempt, "html"), page.encode(), durable=False)
        save(self._path(attempt, "json"), check.model_dump_json().encode(), durable=False)

    def _path(self, attempt: Attempt, ending: str) -> Path:
        receipt = attempt.receipt
        name = f"{receipt.upload_id}-{digest(receipt.id, attempt.is_a_trial)[:16]}.{ending}"
        return self._folder / attempt.assignment / name
