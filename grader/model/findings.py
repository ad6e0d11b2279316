"""Defines findings and verdicts, which every stage uses to report what it found.

A finding can carry a picture for the student's page: a search tree, or a row of boards.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

Highlight = Literal["plain", "waiting", "right", "wrong"]


@dataclass(frozen=True)
class TreeNode:
    label: str
    caption: str = ""
    role: Highlight = "plain"
    remark: str = ""
    children: tuple["TreeNode", ...] = ()


@dataclass(frozen=True)
class Tree:
    title: str
    roots: tuple[TreeNode, ...]


@dataclass(frozen=True)
class Grid:
    cells: str
    """The cells of a square board, row by row. A space is an empty cell."""
    caption: str
    role: Highlight = "plain"
    marked: frozenset[int] = frozenset()


@dataclass(frozen=True)
class Grids:
    title: str
    grids: tuple[Grid, ...]


Picture = Tree | Grids


class Role(StrEnum):
    """The part that a finding plays in a result."""

    CAUSE = "cause"
    """Why a case did not pass, or why a submission has no program."""
    DECISION = "decision"
    """What a marker decided."""
    PACKAGING = "packaging"
    """How the work was handed in, and what we did about that."""
    HINT = "hint"
    """A finding that tells a student which lines to look at, and quotes them in its detail."""
    NOTE = "note"


@dataclass(frozen=True, slots=True)
class Finding:
    """One thing that the grader has to say about a case or a submission.

    `code` is a stable name for scripts to use. `message` is written in plain sentences, and
    `detail` holds lines of evidence for it.
    """

    code: str
    message: str
    detail: tuple[str, ...] = ()
    advice: str = ""
    """The end of `message`, which says what to do and reveals nothing about the case."""
    tentative: bool = False
    """True if the cause is only likely. What was seen may be a symptom of something else."""
    needs_a_person: bool = False
    role: Role = Role.NOTE
    subject: str = field(default="", compare=False)
    """The thing that the message names, such as a missing module or the runtime's error.

    Code reads this, so that it never has to search the message. It is not in results.json.
    """
    picture: Callable[[], Picture] | None = field(default=None, compare=False)
    """Draws a picture. It is called only if a page needs the picture, and is never stored."""

    @property
    def fact(self) -> str:
        """Return the message without its advice."""
        return self.message.removesuffix(self.advice).strip()


def with_role(findings: Iterable[Finding], role: Role) -> list[Finding]:
    return [finding for finding in findings if finding.role is role]


def cause_first(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Return the findings with the cause first, which is how they are shown and stored."""
    return tuple(sorted(findings, key=lambda finding: finding.role is not Role.CAUSE))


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
        """Return True if the answer is right, even if its format is not."""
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
    Verdict.REVIEW: "A marker must decide",
    Verdict.ERROR: "The grader failed",
}
