"""The words in which every stage says what it found."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import StrEnum

from grader.model.pictures import Picture


@dataclass(frozen=True, slots=True)
class Finding:
    """`code` is stable, for scripts. `message` is plain sentences, and `detail` their evidence."""

    code: str
    message: str
    detail: tuple[str, ...] = ()
    advice: str = ""
    """The end of `message`, which gives nothing of the case away."""
    tentative: bool = False
    """It names what the first difference shows, which may be a symptom of something else."""
    needs_a_person: bool = False
    picture: Callable[[], Picture] | None = field(default=None, compare=False)
    """Drawn only if a page wants it, and never stored."""


class Verdict(StrEnum):
    PASS = "pass"
    FORMAT = "format"
    WRONG = "wrong"
    CRASH = "crash"
    TIMEOUT = "timeout"
    MEMORY = "memory"
    OUTPUT_LIMIT = "output-limit"
    BUILD_ERROR = "build-error"
    REVIEW = "review"
    ERROR = "error"

    @property
    def has_right_logic(self) -> bool:
        return self in (Verdict.PASS, Verdict.FORMAT)

    @property
    def meaning(self) -> str:
        return _MEANINGS[self]


_MEANINGS = {
    Verdict.PASS: "Right",
    Verdict.FORMAT: "Right, but in the wrong format",
    Verdict.WRONG: "Wrong",
    Verdict.CRASH: "It crashed",
    Verdict.TIMEOUT: "It ran out of time",
    Verdict.MEMORY: "It ran out of memory",
    Verdict.OUTPUT_LIMIT: "It wrote too much",
    Verdict.BUILD_ERROR: "It did not build",
    Verdict.REVIEW: "A person must look",
    Verdict.ERROR: "The grader failed",
}
