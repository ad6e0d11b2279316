"""One run of a program and its answer key, as plain data. Judging needs nothing more."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Protocol

from grader.model.findings import Finding, Role, Verdict, with_role
from grader.util.errors import GraderError

UNEXPLAINED, NO_ANSWER = "unexplained", "no-answer"
"""The codes that say what was seen, and nothing of why."""

_FAILURES = (Verdict.WRONG, Verdict.CRASH, Verdict.TIMEOUT, Verdict.MEMORY, Verdict.OUTPUT_LIMIT)

Weights = Mapping[str, Fraction]
"""What each part of an answer is worth, relative to the others."""


@dataclass(frozen=True)
class Judgement:
    """What an output deserves, whatever became of the program that printed it."""

    verdict: Verdict
    share: Fraction
    """Of the case's points, from 0 to 1."""
    findings: tuple[Finding, ...] = ()
    """Unless it passes, one of them is the cause. If none has that role, the first is given it."""
    misformatted: bool = False
    """Some of `share` was earned only by overlooking the presentation."""
    complete: bool = True
    """A whole answer was printed, right or wrong."""
    wrong_output: str | None = None
    evidence: object = None
    """Whatever the assignment's own `JudgeTogether` or `Diagnosis` needs."""
    if_cleared: "Judgement | None" = None
    """Under review, `share` is what is earned if the doubts go against the student. This is the
    judgement if they all go the other way. It is None if no reading of the output earns more."""
    if_upheld: "Judgement | None" = None
    """Under review, the verdict and cause to give if the doubts go against the student."""

    def __post_init__(self) -> None:
        if self.verdict is Verdict.PASS or not self.findings:
            return
        first, *others = self.findings
        if first.role is Role.NOTE and not with_role(others, Role.CAUSE):
            object.__setattr__(self, "findings", (replace(first, role=Role.CAUSE), *others))

    @property
    def has_failed(self) -> bool:
        """Whether the program lost the case, for a cause of its own and not by a marker's word."""
        return self.verdict in _FAILURES and bool(with_role(self.findings, Role.CAUSE))

    @property
    def cause(self) -> Finding:
        """Why it did not pass. Only for a judgement that has findings, and is not a pass."""
        return with_role(self.findings, Role.CAUSE)[0]

    @property
    def notes(self) -> list[Finding]:
        """The findings other than the cause."""
        return [finding for finding in self.findings if finding.role is not Role.CAUSE]

    def with_cause(self, cause: Finding) -> "Judgement":
        return replace(self, findings=(replace(cause, role=Role.CAUSE), *self.notes))


class Key(Protocol):
    """The right answer to one case, with the means to judge an output by it."""

    def judge(self, stdout: bytes, weights: Weights) -> Judgement: ...

    def expected_output(self) -> str:
        """A whole right answer. If there are many, what they all have in common."""


@dataclass(frozen=True)
class _NoKey:
    def judge(self, stdout: bytes, weights: Weights) -> Judgement:
        raise GraderError("A case has no answer key, so it can't be judged.")

    def expected_output(self) -> str:
        raise GraderError("A case has no answer key, so its answer can't be shown.")


@dataclass(frozen=True, kw_only=True)
class Case:
    name: str
    group: str = ""
    """The column that it counts towards in a table of marks."""
    arguments: tuple[str, ...] = ()
    input_files: Mapping[str, bytes] = field(default_factory=dict)
    stdin: bytes = b""
    values: Mapping[str, str] = field(default_factory=dict)
    """The parts of the input as text, from which a recipe makes other inputs."""
    key: Key = field(default_factory=_NoKey)
    points: Fraction = Fraction(1)
    hidden: bool = False
    time_limit: float | None = None
    """CPU seconds, where the case has a limit of its own."""
    time_scale: float = 1
    """Otherwise it has this many times the course's limit."""
    time_scales_of_all: tuple[float, ...] = ()
    """The scale of each task, for a program that does every group's on this input in one run."""
    only_tests: str = ""
    """The code of a mistake. This practice case breaks the handout's rules to test for it."""

    @property
    def id(self) -> str:
        return case_id(self.name, self.group)

    @property
    def puzzle(self) -> Hashable:
        """The input apart from the group. It is equal for two strategies on one puzzle."""
        arguments = tuple(word for word in self.arguments if word != self.group)
        return arguments, tuple(self.input_files.items()), self.stdin

    @property
    def input_size(self) -> int:
        return sum(map(len, [*self.arguments, *self.input_files.values(), self.stdin]))

    @property
    def input_texts(self) -> dict[str, str]:
        """Each file's text by its name, and then stdin's if there is any."""
        inputs = {**self.input_files, **({"stdin": self.stdin} if self.stdin else {})}
        return {name: contents.decode(errors="replace") for name, contents in inputs.items()}


def case_id(name: str, group: str) -> str:
    return f"{name}/{group}" if group else name


JudgeTogether = Callable[[Sequence[tuple[Case, Judgement]], Weights], list[Judgement]]
"""Judges one program's outputs again, in the light of each other and of its calibration runs.

Students see the result of a public case, so that must not depend on a hidden one.
"""


def judged_alone(judged: Sequence[tuple[Case, Judgement]], weights: Weights) -> list[Judgement]:
    return [judgement for _, judgement in judged]
