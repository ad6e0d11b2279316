"""What every sandbox offers, and the values that go in and come out."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Protocol

from grader.digest import digest
from grader.languages.language import Language

MB = 1024 * 1024

SANDBOX_REVISION = 1
"""Raise this when a change could make a program run differently, so that stored runs are redone."""


class Announcer(Protocol):
    """Tells the user how slow work is going."""

    def step(self, message: str) -> None: ...

    def detail(self, message: str) -> None:
        """One of many lines, which need not all be shown."""


@dataclass(frozen=True)
class Limits:
    cpu_seconds: float = 10
    memory_mb: int = 1024
    processes: int = 128
    disk_mb: int = 64
    output_mb: int = 4


class Limit(StrEnum):
    CPU = "cpu"
    IDLE = "idle"
    MEMORY = "memory"
    DISK = "disk"
    OUTPUT = "output"


@dataclass(frozen=True)
class Command:
    words: tuple[str, ...]
    limits: Limits
    files: Mapping[str, bytes] = field(default_factory=dict)
    """Put in the working directory for this command alone."""
    stdin: bytes = b""

    @cached_property
    def key(self) -> str:
        limits = {name: float(value) for name, value in vars(self.limits).items()}
        return digest(self.words, limits, self.files, self.stdin)


@dataclass(frozen=True)
class Run:
    """What a program did. A negative `exit_status` is the signal that ended it."""

    stdout: bytes
    stderr: bytes
    exit_status: int
    cpu_seconds: float
    limit: Limit | None = None
    build: int = 0
    """Which of the ways to build the program worked. 0 is the usual one."""

    @property
    def succeeded(self) -> bool:
        return self.exit_status == 0 and self.limit is None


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
