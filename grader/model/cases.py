"""One run of a program and its answer key, as plain data. Judging needs nothing more."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Protocol

from grader.model.findings import Finding, Verdict

UNEXPLAINED = "unexplained"

Weights = Mapping[str, Fraction]
"""What each part of an answer is worth, relative to the others."""


@dataclass(frozen=True)
class Judgement:
    """What an output deserves, whatever became of the program that printed it."""

    verdict: Verdict
    share: Fraction
    findings: tuple[Finding, ...] = ()
    misformatted: bool = False
    """Some of `share` was earned only by overlooking the presentation."""
    complete: bool = True
    """A whole answer was printed, right or wrong."""
    wrong_output: str | None = None
    evidence: object = None
    """Whatever the assignment's own `Diagnose` needs."""
    if_cleared: "Judgement | None" = None
    """Under review, `share` is what is earned if the doubts go against the student. This is the
    judgement if they all go the other way. It is None if no reading of the output earns more."""
    if_upheld: "Judgement | None" = None
    """Under review, the verdict and cause to give if the doubts go against the student."""


class Key(Protocol):
    def judge(self, stdout: bytes, weights: Weights) -> Judgement: ...


@dataclass(frozen=True)
class Case:
    name: str
    strategy: str
    arguments: tuple[str, ...]
    input_files: Mapping[str, bytes]
    values: Mapping[str, str]
    """The parts of the puzzle as text, from which a recipe makes other inputs."""
    key: Key
    points: Fraction
    hidden: bool
    time_limit: float | None
    """CPU seconds, where the case has a limit of its own."""
    time_scale: float = 1
    """Otherwise it has this many times the course's limit."""
    stdin: bytes = b""

    @property
    def id(self) -> str:
        return f"{self.name}/{self.strategy}"


Diagnose = Callable[[Sequence[tuple[Case, Judgement]]], list[Judgement]]
"""Looks over all of a submission's cases, and names causes. It changes no verdict or share."""


def no_diagnosis(judged: Sequence[tuple[Case, Judgement]]) -> list[Judgement]:
    return [judgement for _, judgement in judged]
