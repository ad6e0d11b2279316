"""What every sandbox offers, and the values that go in and come out."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Protocol

from grader.languages.language import Language
from grader.model.runs import Command, Limits, Run

SANDBOX_REVISION = 1
"""Raise this when a change could make a program run differently, so that stored runs are redone."""


class Announcer(Protocol):
    """Tells the user how slow work is going."""

    def step(self, message: str) -> None: ...

    def detail(self, message: str) -> None:
        """One of many lines, which need not all be shown."""


@dataclass(frozen=True)
class Workspace:
    """The files that every command starts with, and the folder among them that it starts in."""

    files: Mapping[str, bytes] = field(default_factory=dict)
    folder: str = "."


@dataclass(frozen=True)
class Image:
    id: str
    recipe: str


class Session(Protocol):
    """One submission's place in a sandbox. A fault of ours raises `SandboxError`."""

    def run(self, command: Command, *, keep: bool = False) -> Run:
        """Start clean and run. With `keep`, a success leaves its files to later commands."""


class Sandbox(Protocol):
    name: str

    def prepare(self, language: Language, announce: Announcer) -> Image | None:
        """Make `language` ready to open. Returns its image, if it has one."""

    def is_prepared(self, language: Language) -> bool:
        """Whether `prepare` has nothing slow left to do."""

    def open(
        self, language: Language, workspace: Workspace, ceiling: Limits
    ) -> AbstractContextManager[Session]:
        """No command of the session may have higher limits than `ceiling`."""

    def claim(self, owner: str) -> AbstractContextManager[None]:
        """Work under a name that is ours alone, and clear away whatever was left under it."""

    def abort(self) -> None:
        """End every session now, from any thread, and refuse new ones."""
