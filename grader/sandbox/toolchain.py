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
    # An image never changes, so its version can be cached.
    key = f"version {digest(image.id, language.version, language.environment)}"
    if cache and (cached := cache.get(key)):
        return Toolchain(cached.decode(), image.id, image.recipe)
    version = _version(sandbox, language)
    if cache:
        cache.put(key, version.encode())
    return Toolchain(version, image.id, image.recipe)


def _version(sandbox: Sandbox, language: Language) -> str:
    with sandbox.open(language, Workspace(), _LIMITS) as session:
        run = session.run(Command(language.version, _LIMITS))
    printed = language.without_warnings((run.stdout + run.stderr).decode(errors="replace"))
    first_line = printed.strip().partition("\n")[0]
    if not run.succeeded:
        raise SandboxError(f"`{' '.join(language.version)}` failed: {excerpt(first_line)}")
    return excerpt(first_line)
