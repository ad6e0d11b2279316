"""Proves that a language works in a sandbox before any mark depends on it."""

from dataclasses import dataclass

from grader.errors import SandboxError
from grader.languages.language import Language
from grader.sandbox.base import Announcer, Command, Limits, Sandbox, Workspace
from grader.text import excerpt

_LIMITS = Limits(cpu_seconds=60, memory_mb=2048, processes=256)


@dataclass(frozen=True)
class Toolchain:
    version: str
    image: str | None = None


def ready_toolchain(sandbox: Sandbox, language: Language, announce: Announcer) -> Toolchain:
    image = sandbox.prepare(language, announce)
    try:
        with sandbox.open(language, Workspace(), _LIMITS) as session:
            run = session.run(Command(language.version, _LIMITS))
    except SandboxError as error:
        if image or not language.packages:
            raise
        raise SandboxError(f"{error}. On Debian, install {' '.join(language.packages)}") from error
    said = (run.stdout + run.stderr).decode(errors="replace").strip().partition("\n")[0]
    if not run.succeeded:
        raise SandboxError(f"`{' '.join(language.version)}` failed: {excerpt(said)}")
    return Toolchain(excerpt(said), image)
