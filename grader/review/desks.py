"""Remembers what each marker is doing just now. None of this outlasts the server."""

import time
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from grader.model.results import Owner
from grader.review.decisions_file import Entry

# A page reports in every few seconds, but only once a minute if its tab is in the background.
_SECONDS_UNTIL_GONE = 90
_STEPS_KEPT = 200
_FORMS_KEPT = 200


class Step(NamedTuple):
    """One save, with the file's entries before and after it, so that it can be undone."""

    label: str
    assignment: str
    earlier: dict[str, Entry]
    later: dict[str, Entry]
    added: dict[str, set[str]]
    """The ids of the decisions that it brought in, by submission."""
    edit: str
    """The name of the run of typing that it belongs to, or "" if it is a step of its own."""


class Notice(NamedTuple):
    text: str
    is_a_warning: bool = False
    link: str = ""


class LastSave(NamedTuple):
    """The latest save from a form that saves as the marker types."""

    number: int
    """Its place among that form's saves, which can arrive out of order."""
    decisions: frozenset[str]
    """The ids of the decisions that it wrote."""


@dataclass
class Desk:
    """One marker's open pages, the messages that wait for them, and what they can undo."""

    notices: list[Notice] = field(default_factory=list)
    steps: deque[Step] = field(default_factory=lambda: deque(maxlen=_STEPS_KEPT))
    reads_a_pdf: dict[str, bool] = field(default_factory=dict)
    """Whether the file that they last chose while marking each item was a PDF."""
    last_saves: dict[str, LastSave] = field(default_factory=dict)
    _pages: dict[str, tuple[Owner, float]] = field(default_factory=dict)

    def tell(self, notice: Notice) -> None:
        if notice not in self.notices:
            self.notices.append(notice)

    def take_notices(self) -> list[Notice]:
        notices, self.notices = self.notices, []
        return notices

    def add_step(self, step: Step) -> None:
        """Remember a save. Those from one run of typing are undone together."""
        if step.edit and self.steps and self.steps[-1].edit == step.edit:
            step = step._replace(earlier=self.steps.pop().earlier)
        self.steps.append(step)

    def note_save(self, form: str, save: LastSave) -> None:
        self.last_saves.pop(form, None)
        self.last_saves[form] = save
        if len(self.last_saves) > _FORMS_KEPT:
            del self.last_saves[next(iter(self.last_saves))]

    def open(self, page: str, owner: Owner, seconds: float = _SECONDS_UNTIL_GONE) -> None:
        """Note that a page shows this student's work, until it closes or stops reporting in."""
        self._pages[page] = owner, time.monotonic() + seconds

    def close(self, page: str) -> None:
        self._pages.pop(page, None)

    def open_work(self) -> set[Owner]:
        now = time.monotonic()
        self._pages = {page: own for page, own in self._pages.items() if own[1] > now}
        return {owner for owner, _ in self._pages.values()}
