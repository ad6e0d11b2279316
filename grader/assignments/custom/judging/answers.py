"""Defines the key of a case in a course's own assignment, and the diagnosis that goes with it.

A case has one right answer for each reference. Each has a key of its own, for a printed output or
for a call. The `AnswerKey` here lets any of them pass, and records what each known mistake printed.
"""

import codecs
import re
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import NamedTuple

from grader.api import (
    EXACT,
    MISSED,
    REFUTED,
    UNEXPLAINED,
    UNTESTED,
    Case,
    Diagnosis,
    Finding,
    Judgement,
    Key,
    Mistake,
    Question,
    Theory,
    Verdict,
    Weights,
    split_status,
)
from grader.assignments.custom.judging.comparison import Comparison, is_blank
from grader.assignments.custom.judging.difference import shared_length

# A program that never ends may be stopped at any of these limits.
_LIMITS = (Verdict.TIMEOUT, Verdict.MEMORY, Verdict.OUTPUT_LIMIT)
# Many different mistakes crash or hang, so that only suggests a mistake and never confirms it.
_LIKELY_FIT = 0.9
_BYTES_FOR_CLOSENESS = 1 << 16


@dataclass(frozen=True)
class Evidence:
    """The known mistakes that print the same wrong answer as the program did."""

    matches: frozenset[Mistake]
    is_blank: bool


class Answer(NamedTuple):
    """One right answer."""

    key: Key
    exit_status: int = 0


@dataclass(frozen=True)
class Marked:
    """Says which parts of a run are marked."""

    marks_status: bool = False
    ignored_lines: tuple[str, ...] = ()
    """The patterns of the lines that are left out."""
    output_file: str = ""
    is_exact: bool = False

    def parts_of(self, printed: bytes) -> tuple[bytes, int]:
        """Return the output without its ignored lines, and the exit status or else 0."""
        output, status = split_status(printed) if self.marks_status else (printed, 0)
        if self.output_file and not self.is_exact:
            # C# starts a text file with this mark, unless it is told not to.
            output = output.removeprefix(codecs.BOM_UTF8)
        if not self.ignored_lines:
            return output, status
        kept = [line for line in output.splitlines(keepends=True) if not self._is_ignored(line)]
        return b"".join(kept), status

    def without_prompted_lines(self, printed: bytes, without_prompts: bytes) -> bytes:
        """Remove the lines that match an ignored pattern only once their prompt is left out."""
        lines, bare_lines = printed.split(b"\n"), without_prompts.split(b"\n")
        if not self.ignored_lines or len(lines) != len(bare_lines):
            return printed
        pairs = zip(lines[:-1], bare_lines, strict=False)
        kept = [line for line, bare in pairs if not self._is_ignored(bare)]
        return b"\n".join([*kept, lines[-1]])

    def _is_ignored(self, line: bytes) -> bool:
        text = line.rstrip(b"\r\n").decode(errors="replace")
        return any(re.search(pattern, text) for pattern in self.ignored_lines)


@dataclass(frozen=True)
class AnswerKey:
    answers: tuple[Answer, ...]
    comparison: Comparison
    marked: Marked = Marked()
    reference_questions: tuple[Question, ...] = field(default=(), compare=False)
    """The questions that came up because the reference only nearly agreed with itself."""
    symptoms: dict[Mistake, bytes | None] = field(default_factory=dict, compare=False)
    """Maps each known mistake that fails this case to its output, or to None if it hit a limit."""

    def judge(self, stdout: bytes, weights: Weights) -> Judgement:
        output, status = self.marked.parts_of(stdout)
        judged = _judge_by_each(self.answers, output, status)
        best = judged[0][1]
        if best.verdict is Verdict.PASS:
            return best
        if best.verdict is Verdict.WRONG:
            evidence = Evidence(self._mistakes_giving(output, status), is_blank(output))
            best = replace(self._reworded(best, stdout), evidence=evidence)
        if any(judgement.key_without_prompts for _, judgement in judged):
            second_key = _KeyForASecondRun(self, stdout, judged, best.evidence)
            return replace(best, key_without_prompts=second_key)
        return best

    def expected_output(self) -> str:
        key, status = self.answers[0]
        if not self.marked.marks_status:
            return key.expected_output()
        return "\n".join([*key.expected_output().splitlines(), f"(exit status {status})\n"])

    def _reworded(self, judgement: Judgement, printed: bytes) -> Judgement:
        """Reword a finding to mention the output file or the ignored lines, if there are any."""
        name, cause = self.marked.output_file, judgement.cause
        message = f"In {name}: {cause.message}" if name else cause.message
        if cause.code == "no-answer":
            whole, _ = replace(self.marked, ignored_lines=()).parts_of(printed)
            if self.marked.ignored_lines and not is_blank(whole):
                message = "Its output has only lines that are not marked, such as timings."
            elif name:
                message = f"It wrote nothing in {name}. We mark that file, not what it prints."
        return judgement.with_cause(replace(cause, message=message))

    def _mistakes_giving(self, output: bytes, status: int) -> frozenset[Mistake]:
        matches = set()
        for mistake, printed in self.symptoms.items():
            if printed is not None:
                its_output, its_status = self.marked.parts_of(printed)
                differs = self.comparison.first_difference(its_output, output)
                if its_status == status and not differs:
                    matches.add(mistake)
        return frozenset(matches)


@dataclass(frozen=True)
class _KeyForASecondRun:
    """Judges a second run that leaves out the prompts, by the answers that asked for it."""

    key: AnswerKey
    first_stdout: bytes
    first_judgements: Sequence[tuple[Answer, Judgement]]
    evidence: object
    """Names the known mistakes that matched the program's first run.

    The second run can't be matched with them, because their outputs include their prompts.
    """

    def judge(self, stdout: bytes, weights: Weights) -> Judgement:
        marked, judged = self.key.marked, self.first_judgements
        shortened = marked.without_prompted_lines(self.first_stdout, stdout)
        if shortened != self.first_stdout:
            judged = _judge_by_each(self.key.answers, *marked.parts_of(shortened))
        answers, judgements = [], []
        for answer, first in judged:
            if first.key_without_prompts:
                answers.append(Answer(first.key_without_prompts, answer.exit_status))
            else:
                judgements.append(first)
        if answers:
            judgements.insert(0, _judge_by_each(answers, *marked.parts_of(stdout))[0][1])
        return replace(max(judgements, key=how_good), evidence=self.evidence)

    def expected_output(self) -> str:
        return self.key.expected_output()


def _judge_by_each(
    answers: Sequence[Answer], output: bytes, status: int
) -> list[tuple[Answer, Judgement]]:
    """Judge an output by each answer, best first. A tie goes to the answer most like it."""
    judged = []
    for answer in answers:
        judgement = answer.key.judge(output, {})
        if status != answer.exit_status:
            judgement = _with_wrong_status(judgement, answer.exit_status, status)
        if judgement.verdict is Verdict.PASS or len(answers) == 1:
            return [(answer, judgement)]
        judged.append((answer, judgement))

    def rank(pair: tuple[Answer, Judgement]) -> tuple[object, ...]:
        answer, judgement = pair
        expected = answer.key.expected_output().encode()
        return *how_good(judgement), shared_length(expected, output[:_BYTES_FOR_CLOSENESS])

    return sorted(judged, key=rank, reverse=True)


def how_good(judgement: Judgement) -> tuple[bool, bool, bool, Fraction]:
    """Return a key that sorts judgements from worst to best for the student.

    A checker's fault or an open doubt outranks a plain failure, as the output may yet be right.
    """
    may_pass = bool(judgement.questions or judgement.if_cleared)
    verdict = judgement.verdict
    return verdict is Verdict.PASS, verdict is Verdict.ERROR, may_pass, judgement.share


def _with_wrong_status(judgement: Judgement, expected: int, actual: int) -> Judgement:
    """Fail a case for its exit status, even if its output is right."""
    finding = Finding(UNEXPLAINED, f"Its exit status is {actual}, but should be {expected}.")
    findings: tuple[Finding, ...] = (finding,)
    if judgement.verdict is Verdict.WRONG:
        findings = (*judgement.findings, finding)
    return Judgement(Verdict.WRONG, Fraction(0), findings)


def key_of(case: Case) -> AnswerKey:
    assert isinstance(case.key, AnswerKey)
    return case.key


class MistakePrograms(Diagnosis):
    """Names a mistake by comparing an output with those of the course's wrong programs."""

    def shown_by(self, case: Case) -> Collection[Mistake]:
        return key_of(case).symptoms

    def predict(self, theory: Theory, case: Case) -> Hashable:
        symptoms = key_of(case).symptoms
        return frozenset(symptoms[mistake] for mistake in theory if mistake in symptoms)

    def fit(self, theory: Theory, case: Case, judgement: Judgement) -> float:
        """Take the best fit of any one mistake, since we can't combine the course's programs."""
        symptoms, evidence = key_of(case).symptoms, judgement.evidence
        shown = [mistake for mistake in theory if mistake in symptoms]
        if judgement.verdict.has_right_logic:
            return REFUTED if shown else EXACT
        if judgement.verdict in _LIMITS:
            if any(symptoms[mistake] is None for mistake in shown):
                return _LIKELY_FIT
        elif isinstance(evidence, Evidence) and not evidence.matches.isdisjoint(shown):
            # A program that crashed may match a mistake that prints nothing, but only by accident.
            is_telling = not evidence.is_blank or judgement.verdict is Verdict.WRONG
            return EXACT if is_telling else _LIKELY_FIT
        return MISSED if shown else UNTESTED
