"""The base class for sandboxes that use the host's compilers instead of images."""

from contextlib import AbstractContextManager, nullcontext

from grader.languages.language import Language
from grader.sandbox.base import Announcer
from grader.util.errors import SandboxError


class HostToolchains:
    def prepare(self, language: Language, announce: Announcer) -> None:
        if language.image:
            # Marking on the host's toolchain instead could give other marks than the course chose.
            raise SandboxError(f"the course pins the image {language.image}, which needs Docker")

    def is_prepared(self, language: Language) -> bool:
        return True

    def claim(self, owner: str) -> AbstractContextManager[None]:
        return nullcontext()
