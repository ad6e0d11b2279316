"""Defines a test case, its answer key, and the judgement that the key gives an output.

These are plain data, so an output can be judged without the reference solution.
"""

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import NamedTuple, Protocol

from grader.model.findings import Finding, Role, Verdict, with_role
from grader.model.questions import Question
from grader.model.reading import Reading
from grader.util.errors import GraderError

UNEXPLAINED, NO_ANSWER = "unexplained", "no-answer"
"""The codes of causes that only describe the symptom, because the mistake is unknown."""

_STATUS_LABEL = b"\0exit status "
FAILURES = (Verdict.WRONG, Verdict.CRASH, Verdict.TIMEOUT, Verdict.MEMORY, Verdict.OUTPUT_LIMIT)

Weights = Mapping[str, Fraction]
"""What each part of an answer is worth, relative to the others."""


@dataclass(frozen=True)
class Judgement:
    """The verdict and the share of the points that one output earns, with the reasons."""

    verdict: Verdict
    share: Fraction
    """The fraction of the case's points that is earned, from 0 to 1."""
    findings: tuple[Finding, ...] = ()
    """Unless the case passes, one of these is the cause. By default that is the first."""
    misformatted: bool = False
    """True if some of `share` was earned only by overlooking a wrong format."""
    complete: bool = True
    """True if a whole answer was printed, whether it is right or wrong."""
    wrong_output: str | None = None
    """A hash of a wrong answer, for finding students whose programs print the same one."""
    evidence: object = None
    """Whatever the assignment's own `JudgeTogether` or `Diagnosis` needs."""
    if_cleared: "Judgement | None" = None
    """For a case under review, the judgement if every doubt goes in the student's favour.

    `share` is what is earned if they go against the student. This is None if no reading of the
    output earns more than that.
    """
    if_upheld: "Judgement | None" = None
    """Under review, the verdict and cause to give if the doubts go against the student."""
    questions: tuple[Question, ...] = ()
    """Open questions for the whole assignment. If all are answered `pass`, this output is right."""
    if_allowed: "Judgement | None" = None
    """The judgement if all of `questions` are answered `pass`, where that leaves other faults."""
    key_without_prompts: "Key | None" = None
    """Set when the output may differ only in its prompts, such as "Enter a number: ".

    The program is then run again with its prompts left out, and this key judges that run.
    """
    reading: Reading | None = None
    """How the output was read, if it is not in the layout that the handout asks for."""
    rests_on_a_guess: bool = False
    """True if it earns marks for a number that may be something else. The marker is then asked."""
    is_explained: bool = False
    """True if confirmed mistakes explain all that it loses, so we can't have misread it."""

    def __post_init__(self) -> None:
        if self.verdict is Verdict.PASS or not self.findings:
            return
        first, *others = self.findings
        if first.role is Role.NOTE and not with_role(others, Role.CAUSE):
            object.__setattr__(self, "findings", (replace(first, role=Role.CAUSE), *others))

    @property
    def has_failed(self) -> bool:
        """Return True if the program itself failed the case, and a marker did not just say so."""
        return self.verdict in FAILURES and bool(with_role(self.findings, Role.CAUSE))

    @property
    def cause(self) -> Finding:
        """Return the finding that says why the case did not pass. There must be one."""
        return with_role(self.findings, Role.CAUSE)[0]

    @property
    def notes(self) -> list[Finding]:
        """Return the findings other than the cause."""
        return [finding for finding in self.findings if finding.role is not Role.CAUSE]

    def with_cause(self, cause: Finding) -> "Judgement":
        """Return a copy in which `cause` replaces the present cause."""
        return replace(self, findings=(replace(cause, role=Role.CAUSE), *self.notes))


class Key(Protocol):
    """The right answer to one case, with the means to judge an output by it."""

    def judge(self, stdout: bytes, weights: Weights) -> Judgement:
        """Judge what a program printed, or what else the case marks.

        That may be its `output_file` or the report of its `call`, and may come `with_status`.
        """

    def expected_output(self) -> str:
        """Return a whole right answer or, if there are many, what they all have in common."""


@dataclass(frozen=True)
class _NoKey:
    """Stands in for the key of a case whose answer has not been worked out."""

    def judge(self, stdout: bytes, weights: Weights) -> Judgement:
        raise GraderError("A case has no answer key, so it can't be judged.")

    def expected_output(self) -> str:
        raise GraderError("A case has no answer key, so its answer can't be shown.")


class Call(NamedTuple):
    """A Python expression to evaluate with the program's names, and statements to run first."""

    expression: str
    setup: str = ""


@dataclass(frozen=True, kw_only=True)
class Case:
    """One test case: the input for one run of a program, its points and its answer key."""

    name: str
    group: str = ""
    """The column that it counts towards in a table of marks."""
    arguments: tuple[str, ...] = ()
    input_files: Mapping[str, bytes] = field(default_factory=dict)
    stdin: bytes = b""
    call: Call | None = field(default=None, repr=False)
    """The Python expression to evaluate after importing the program, or None to just run it."""
    output_file: str = field(default="", repr=False)
    """The file that is marked in place of stdout, if there is one."""
    marks_status: bool = field(default=False, repr=False)
    """True if the exit status is part of the answer."""
    values: Mapping[str, str] = field(default_factory=dict)
    """The parts of the input as text, from which a recipe makes other inputs."""
    key: Key = field(default_factory=_NoKey)
    stated_answer: bytes | None = field(default=None, repr=False)
    """The output that the course says is right. It is kept until the key is checked against it."""
    stated_status: int | None = field(default=None, repr=False)
    """The exit status that the course says is right."""
    points: Fraction = Fraction(1)
    bonus: bool = field(default=False, repr=False)
    """True if its points are extra, and so are not counted in the maximum."""
    hidden: bool = False
    time_limit: float | None = None
    """The CPU seconds allowed, if the case has a limit of its own."""
    time_scale: float = 1
    """Without a `time_limit`, the case gets this many times the course's limit."""
    time_scales_of_all: tuple[float, ...] = ()
    """The `time_scale` of every group on this input, for a program that does all in one run."""
    only_tests: str = ""
    """If set, this practice case breaks the handout's rules to test for the mistake named."""
    reading: Reading | None = field(default=None, repr=False)
    """How the marker has said that one program's output is to be read. Its recipe sets this."""

    @property
    def id(self) -> str:
        return case_id(self.name, self.group)

    @property
    def puzzle(self) -> Hashable:
        """Return the input without the group, which is equal for two strategies on one puzzle."""
        arguments = tuple(word for word in self.arguments if word != self.group)
        return arguments, tuple(self.input_files.items()), self.stdin, self.call

    @property
    def output_name(self) -> str:
        """Return a heading for the part of a run that is marked."""
        return "result" if self.call else self.output_file or "stdout"

    @property
    def input_size(self) -> int:
        parts = [*self.arguments, *self.input_files.values(), self.stdin, *(self.call or ())]
        return sum(map(len, parts))

    @property
    def input_texts(self) -> dict[str, str]:
        """Return the text of each input file by its name, and then any stdin and any call."""
        texts = {}
        for name, contents in self.input_files.items():
            is_text = b"\0" not in contents
            note = f"({len(contents):,} bytes that are not text)"
            texts[name] = contents.decode(errors="replace") if is_text else note
        if self.stdin:
            texts["stdin"] = self.stdin.decode(errors="replace")
        if self.call:
            texts["call"] = f"{self.call.setup.strip()}\n{self.call.expression}".strip()
        return texts


def words_in_calls(cases: Iterable[Case]) -> set[str]:
    """Return every word that could be a name in these cases' calls and their set-up."""
    words: set[str] = set()
    for case in cases:
        words.update(re.findall(r"\b[^\W\d]\w*", " ".join(case.call or ())))
    return words


def with_status(output: bytes, exit_status: int) -> bytes:
    """Join an output and an exit status into one answer, for a case that marks both."""
    return b"%s%s%d" % (output, _STATUS_LABEL, exit_status)


def split_status(answer: bytes) -> tuple[bytes, int]:
    """Undo `with_status`. An answer that was not made by it has the status 0."""
    output, label, status = answer.rpartition(_STATUS_LABEL)
    return (output, int(status)) if label else (answer, 0)


def case_id(name: str, group: str) -> str:
    return f"{name}/{group}" if group else name


JudgeTogether = Callable[[Sequence[tuple[Case, Judgement]], Weights], list[Judgement]]
"""A function that revises one program's judgements after seeing all its runs together.

The runs include the calibration runs. Students see the result of a public case, so that result must
not depend on a hidden case.
"""


def judged_alone(judged: Sequence[tuple[Case, Judgement]], weights: Weights) -> list[Judgement]:
    """Leave every judgement as it is. This is the default `JudgeTogether`."""
    return [judgement for _, judgement in judged]
