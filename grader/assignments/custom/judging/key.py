"""The answer key and the diagnosis of a course's own assignment.

A key holds what the reference printed for one case, and what each known mistake printed. The
diagnosis matches a student's wrong output with the mistakes' outputs.
"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction

from grader.api import (
    EXACT,
    REFUTED,
    Case,
    Diagnosis,
    Finding,
    Judged,
    Judgement,
    Mistake,
    Verdict,
    Weights,
)
from grader.assignments.custom.judging.checker import CaseInput, Checker
from grader.assignments.custom.judging.comparison import (
    Comparison,
    describe_difference,
    first_lines,
    is_blank,
)

# A program that never ends may be stopped at any of these limits.
_LIMITS = (Verdict.TIMEOUT, Verdict.MEMORY, Verdict.OUTPUT_LIMIT)
# Many different mistakes crash or hang, so that only suggests a mistake and never confirms it.
_SUGGESTIVE = 0.9


@dataclass(frozen=True)
class Evidence:
    """The known mistakes that print the same wrong answer as the program did."""

    matches: frozenset[Mistake]
    is_blank: bool


@dataclass(frozen=True)
class OutputKey:
    case: CaseInput
    expected: bytes
    comparison: Comparison
    checker: Checker | None = None
    symptoms: dict[Mistake, bytes | None] = field(default_factory=dict, compare=False)
    """What each mistake that fails this case prints, or None if it exceeded a limit."""

    def judge(self, stdout: bytes, weights: Weights) -> Judgement:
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
        return replace(
            judgement,
            complete=not is_blank(stdout) and _count_lines(stdout) >= _count_lines(self.expected),
            evidence=Evidence(self._mistakes_printing(stdout), is_blank(stdout)),
        )

    def expected_output(self) -> str:
        return self.expected.decode(errors="replace")

    def _compare(self, stdout: bytes) -> Judgement:
        difference = self.comparison.first_difference(self.expected, stdout)
        if not difference:
            return Judgement(Verdict.PASS, Fraction(1))
        finding = describe_difference(self.expected, stdout, difference, self.comparison)
        return Judgement(Verdict.WRONG, Fraction(0), (finding,))

    def _mistakes_printing(self, stdout: bytes) -> frozenset[Mistake]:
        matches = set()
        for mistake, printed in self.symptoms.items():
            if printed is not None and not self.comparison.first_difference(printed, stdout):
                matches.add(mistake)
        return frozenset(matches)


class MistakePrograms(Diagnosis):
    """Names a mistake by comparing an output with those of the course's wrong programs."""

    def predictions(self, case: Case) -> Mapping[Mistake, Hashable]:
        assert isinstance(case.key, OutputKey)
        return case.key.symptoms

    def fits(self, case: Case, judgement: Judgement, public: Judged) -> Mapping[Mistake, float]:
        predictions, evidence = self.predictions(case), judgement.evidence
        if judgement.verdict.has_right_logic:
            return dict.fromkeys(predictions, REFUTED)
        if judgement.verdict in _LIMITS:
            stopped = [mistake for mistake, printed in predictions.items() if printed is None]
            return dict.fromkeys(stopped, _SUGGESTIVE)
        if not isinstance(evidence, Evidence):
            return {}
        # A program that crashed may match a mistake that prints nothing, but only by accident.
        is_telling = not evidence.is_blank or judgement.verdict is Verdict.WRONG
        return dict.fromkeys(evidence.matches, EXACT if is_telling else _SUGGESTIVE)


def _count_lines(output: bytes) -> int:
    return output.count(b"\n") + (not output.endswith(b"\n"))
