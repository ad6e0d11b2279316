"""The interface that every sandbox implements."""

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
        """Reports a line of detailed progress. The display may skip some."""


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
    """An open sandbox for one submission. A fault of ours raises `SandboxError`."""

    def run(self, command: Command, *, keep: bool = False) -> Run:
        """Runs a command on fresh files. With `keep`, later commands get its files on success."""


class Sandbox(Protocol):
    name: str

    def prepare(self, language: Language, announce: Announcer) -> Image | None:
        """Makes `language` ready to use. Returns its image, if it has one."""

    def is_prepared(self, language: Language) -> bool:
        """Whether `prepare` has nothing slow left to do."""

    def open(
        self, language: Language, workspace: Workspace, ceiling: Limits
    ) -> AbstractContextManager[Session]:
        """Opens a session. None of its commands may have higher limits than `ceiling`."""

    def claim(self, owner: str) -> AbstractContextManager[None]:
        """Labels new containers with `owner`, and removes leftover ones on entry and exit."""

    def abort(self) -> None:
        """Ends every session now and refuses new ones. Any thread may call it."""
