"""Proves that a language works in a sandbox before any mark depends on it."""

from dataclasses import dataclass
from typing import Protocol

from grader.digest import digest
from grader.errors import SandboxError
from grader.languages.language import Language
from grader.sandbox.base import Announcer, Command, Limits, Sandbox, Workspace
from grader.text import excerpt

_LIMITS = Limits(cpu_seconds=60, memory_mb=2048, processes=256)


@dataclass(frozen=True)
class Toolchain:
    version: str
    image: str | None = None
    libraries: str | None = None
    """Changes with what is installed. Images that two machines build from one recipe share it."""


class Memory(Protocol):
    def recall(self, name: str) -> bytes | None: ...

    def remember(self, name: str, value: bytes) -> None: ...


def ready_toolchain(
    sandbox: Sandbox, language: Language, announce: Announcer, memory: Memory | None = None
) -> Toolchain:
    if not (image := sandbox.prepare(language, announce)):
        try:
            version = _version(sandbox, language)
        except SandboxError as error:
            packages = " ".join(language.packages)
            raise SandboxError(
                f"{error}. Is it installed? On Debian it is in {packages}."
            ) from error
        return Toolchain(version, libraries=digest(language.installed_libraries()))
    # An image never changes, so it need be asked only once.
    name = f"version {digest(image.id, language.version, language.environment)}"
    if not (memory and (said := memory.recall(name))):
        said = _version(sandbox, language).encode()
        if memory:
            memory.remember(name, said)
    return Toolchain(said.decode(), image.id, image.recipe)


def _version(sandbox: Sandbox, language: Language) -> str:
    with sandbox.open(language, Workspace(), _LIMITS) as session:
        run = session.run(Command(language.version, _LIMITS))
    said = (run.stdout + run.stderr).decode(errors="replace").strip().partition("\n")[0]
    if not run.succeeded:
        raise SandboxError(f"`{' '.join(language.version)}` failed: {excerpt(said)}")
    return excerpt(said)
