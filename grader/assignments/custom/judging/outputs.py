"""Judges what a program printed against one right output."""

import itertools
from dataclasses import dataclass, replace
from fractions import Fraction

from grader.api import (
    Finding,
    Judgement,
    Verdict,
    Weights,
    excerpt,
)
from grader.assignments.custom.judging import near_misses
from grader.assignments.custom.judging.checker import CaseInput, Checker
from grader.assignments.custom.judging.comparison import (
    WORD,
    Comparison,
    NearMiss,
    is_blank,
    lower_case,
)
from grader.assignments.custom.judging.difference import describe_difference, first_lines
from grader.assignments.custom.judging.values import NUMBER

_WORDS_CHECKED = 50


@dataclass(frozen=True)
class OutputKey:
    case: CaseInput
    expected: bytes
    comparison: Comparison
    checker: Checker | None = None
    undecided: frozenset[NearMiss] = frozenset()
    """The kinds of near miss that neither the course nor the marker has ruled on."""
    expected_without_prompts: bytes | None = None
    """The expected output with its prompts left out, or None if we don't look for prompts here."""

    def judge(self, stdout: bytes, weights: Weights) -> Judgement:
        judgement = self._judge_as_printed(stdout)
        if judgement.verdict is Verdict.PASS or not self._may_differ_in_prompts(stdout, judgement):
            return judgement
        return replace(judgement, key_without_prompts=_KeyWithoutPrompts(self, stdout, judgement))

    def expected_output(self) -> str:
        return self.expected.decode(errors="replace")

    def prompts(self) -> list[str]:
        """Return the prompts in the expected output, without repeats."""
        kept = self.expected_without_prompts or self.expected
        dropped: dict[str, None] = {}
        for line, end in zip(self.expected.split(b"\n"), kept.split(b"\n"), strict=True):
            if prompt := line.removesuffix(end):
                dropped[excerpt(prompt.decode(errors="replace"), 60)] = None
        return list(dropped)

    def _judge_as_printed(self, stdout: bytes) -> Judgement:
        if self.checker:
            judgement = self.checker.judge(self.case, self.expected, stdout)
        else:
            judgement = self._compare(stdout)
        if judgement.verdict is Verdict.ERROR:
            return replace(judgement, complete=not is_blank(stdout))
        if judgement.verdict is not Verdict.WRONG:
            return judgement
        if is_blank(stdout) and not judgement.share:
            detail = tuple(first_lines("expected", self.expected))
            judgement = judgement.with_cause(Finding("no-answer", "It printed nothing.", detail))
        has_every_line = _count_lines(stdout) >= _count_lines(self.expected)
        is_long_enough = has_every_line and not is_blank(stdout)
        return replace(judgement, complete=is_long_enough or bool(judgement.questions))

    def _compare(self, stdout: bytes) -> Judgement:
        difference = self.comparison.first_difference(self.expected, stdout)
        if not difference:
            return Judgement(Verdict.PASS, Fraction(1))
        finding = describe_difference(self.expected, stdout, difference, self.comparison)
        kinds = self.comparison.near_misses(self.expected, stdout)
        return near_misses.wrong(finding, kinds, self.undecided)

    def _may_differ_in_prompts(self, stdout: bytes, judgement: Judgement) -> bool:
        """Return True if it is worth running the program again, to find its prompts."""
        if self.expected_without_prompts is None or is_blank(stdout):
            return False
        if NearMiss.PROMPTS in self.comparison.ignored:
            return True
        if judgement.questions:
            return False
        # If a word of the answer is missing, more than the prompts is wrong. Decimals are skipped,
        # because they may be written in other ways.
        printed = lower_case(stdout)
        for match in itertools.islice(WORD.finditer(self.expected_without_prompts), _WORDS_CHECKED):
            word = lower_case(match[0])
            is_inexact = b"." in word or (self.comparison.tolerance and NUMBER.fullmatch(word))
            if not is_inexact and word not in printed:
                return False
        return True


@dataclass(frozen=True)
class _KeyWithoutPrompts:
    """Judges a second run of one program on one case, from which the prompts were left out."""

    key: OutputKey
    first_stdout: bytes
    first_judgement: Judgement

    def judge(self, stdout: bytes, weights: Weights) -> Judgement:
        key, first = self.key, self.first_judgement
        assert key.expected_without_prompts is not None
        if not lacks_only_prompts(stdout, self.first_stdout):
            return first
        answer = key.expected_without_prompts
        if NearMiss.PROMPTS in key.comparison.ignored:
            plain_key = replace(key, expected=answer, expected_without_prompts=None)
            judgement = plain_key.judge(stdout, weights)
            if (
                first.questions
                and judgement.verdict is not Verdict.PASS
                and not judgement.questions
            ):
                # As printed it may yet be right, so its question must stay open.
                return first
            return judgement

        kinds = key.comparison.near_misses(answer, stdout)
        if not kinds and key.comparison.first_difference(answer, stdout):
            return first
        judgement = near_misses.wrong(first.cause, [NearMiss.PROMPTS, *kinds], key.undecided)
        asked = list(judgement.questions)
        if asked and (dropped := key.prompts()):
            asked[0] = near_misses.with_prompts_shown(asked[0], dropped)
        return replace(judgement, questions=tuple(asked))

    def expected_output(self) -> str:
        return self.key.expected_output()


def lacks_only_prompts(shortened: bytes, whole: bytes) -> bool:
    """Return True if `shortened` is `whole` with the starts of some lines left out.

    If it is not, the program behaved differently when it was given a line at a time.
    """
    if is_blank(shortened) or shortened.count(b"\n") != whole.count(b"\n"):
        return False
    pairs = zip(whole.split(b"\n"), shortened.split(b"\n"), strict=True)
    return all(line.endswith(end) for line, end in pairs)


def _count_lines(output: bytes) -> int:
    return output.count(b"\n") + (not output.endswith(b"\n"))
