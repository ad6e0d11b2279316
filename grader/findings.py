"""The words in which every stage says what it found."""

from dataclasses import dataclass
from enum import StrEnum


@dataclass(frozen=True, slots=True)
class Finding:
    """`code` is stable, for scripts. `message` is a plain sentence, and `detail` its evidence."""

    code: str
    message: str
    detail: tuple[str, ...] = ()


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
