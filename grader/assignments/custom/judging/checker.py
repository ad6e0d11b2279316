"""Calls a course's `check` function, and turns what it returns into a judgement."""

import functools
import numbers
import sys
import traceback
import types
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from decimal import Decimal
from fractions import Fraction
from typing import Any

from grader.api import UNEXPLAINED, Finding, Judgement, Verdict, excerpt
from grader.assignments.custom.judging.comparison import first_lines

_ALLOWED_VERDICTS = (Verdict.PASS, Verdict.FORMAT, Verdict.WRONG, Verdict.REVIEW)


@dataclass(frozen=True)
class CaseInput:
    """The `case` that a checker is given."""

    name: str = field(compare=False)
    group: str
    arguments: list[str]
    files: dict[str, str]
    stdin: str


@dataclass(frozen=True)
class Checker:
    """A course's checker. Its source is kept as text, so that it can go into the kit."""

    file_name: str
    source: str

    def load(self) -> Callable[..., Any]:
        """Run the file, once only, and return its `check`. Raises whatever the file raises."""
        return _load(self.file_name, self.source)

    def judge(self, case: CaseInput, expected: bytes, stdout: bytes) -> Judgement:
        """Judge an output. If the checker fails, the verdict is `error`, and not a zero."""
        # A checker may change what it is given, and the next student must not inherit that.
        copy = replace(case, arguments=list(case.arguments), files=dict(case.files))
        try:
            result = self.load()(copy, _as_text(expected), _as_text(stdout))
            return _judgement_of(result, expected, stdout)
        except (Exception, SystemExit) as error:
            message = f"The course's checker failed: {self.describe(error)}"
            return Judgement(Verdict.ERROR, Fraction(0), (Finding("checker-error", message),))

    def describe(self, error: BaseException) -> str:
        """Describe an error on one line, with the line of the checker that raised it."""
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == self.file_name]
        place = f"{self.file_name}:{lines[-1]}" if lines else self.file_name
        return excerpt(f"{place}: {type(error).__name__}: {error}", 300)


@functools.cache
def _load(file_name: str, source: str) -> Callable[..., Any]:
    module = types.ModuleType(f"_checker_{abs(hash((file_name, source)))}")
    module.__file__ = file_name
    # Dataclasses look their module up by its name.
    sys.modules[module.__name__] = module
    exec(compile(source, file_name, "exec", dont_inherit=True), vars(module))
    check: Callable[..., Any] | None = getattr(module, "check", None)
    if not callable(check):
        raise TypeError("it has no function check(case, expected, output)")
    return check


def _as_text(output: bytes) -> str:
    """Decode an output with Unix line ends, so that a checker behaves the same on Windows."""
    return output.decode(errors="replace").replace("\r\n", "\n")


def _judgement_of(result: object, expected: bytes, stdout: bytes) -> Judgement:
    """Turn what `check` returned into a judgement, or raise `ValueError` if it is not valid."""
    if not isinstance(result, Judgement):
        share = _share_of(result)
        result = Judgement(Verdict.PASS if share == 1 else Verdict.WRONG, share)
    verdict, share = Verdict(result.verdict), _share_of(result.share)
    if verdict not in _ALLOWED_VERDICTS or (verdict is Verdict.PASS and share != 1):
        raise ValueError(f"check returned the verdict {verdict} with the share {share}")
    findings = tuple(map(_plain_finding, result.findings))
    if verdict is not Verdict.PASS and not findings:
        message = "The answer is only partly right." if share else "The answer is not right."
        detail = (*first_lines("yours", stdout), *first_lines("reference", expected))
        findings = (Finding(UNEXPLAINED, message, detail),)
    return Judgement(
        verdict,
        share,
        findings,
        misformatted=verdict is Verdict.FORMAT or result.misformatted,
        # If the checker asks for a review and the marker accepts the output, it passes.
        if_cleared=Judgement(Verdict.PASS, Fraction(1)) if verdict is Verdict.REVIEW else None,
    )


def _plain_finding(finding: Finding) -> Finding:
    """Copy a checker's finding, converting its fields to types that we can store and show."""
    detail = (finding.detail,) if isinstance(finding.detail, str) else finding.detail
    return Finding(
        str(finding.code),
        str(finding.message),
        tuple(map(str, detail)),
        str(finding.advice),
        bool(finding.tentative),
        role=finding.role,
    )


def _share_of(result: object) -> Fraction:
    if not isinstance(result, numbers.Real | Decimal) or not 0 <= float(result) <= 1:
        raise ValueError(
            f"check returned {result!r}, and not a bool, a share from 0 to 1 or a Judgement"
        )
    # Limiting the denominator turns 0.3333333333333333 into exactly a third.
    return Fraction(float(result)).limit_denominator(10**6)
