"""Proves that a language works in a sandbox before any mark depends on it."""

from typing import Protocol

from grader.languages.language import Language
from grader.model.runs import Command, Limits, Toolchain
from grader.sandbox.base import Announcer, Sandbox, Workspace
from grader.util.errors import SandboxError
from grader.util.hashing import digest
from grader.util.text import excerpt

_LIMITS = Limits(cpu_seconds=60, memory_mb=2048, processes=256)


class Cache(Protocol):
    def get(self, name: str) -> bytes | None: ...

    def put(self, name: str, value: bytes) -> None: ...


def ready_toolchain(
    sandbox: Sandbox, language: Language, announce: Announcer, cache: Cache | None = None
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
    if not (cache and (said := cache.get(name))):
        said = _version(sandbox, language).encode()
        if cache:
            cache.put(name, said)
    return Toolchain(said.decode(), image.id, image.recipe)


def _version(sandbox: Sandbox, language: Language) -> str:
    with sandbox.open(language, Workspace(), _LIMITS) as session:
        run = session.run(Command(language.version, _LIMITS))
    said = (run.stdout + run.stderr).decode(errors="replace").strip().partition("\n")[0]
    if not run.succeeded:
        raise SandboxError(f"`{' '.join(language.version)}` failed: {excerpt(said)}")
    return excerpt(said)
