"""Calls a course's `check` function in a separate process, and returns its judgement."""

import faulthandler
import functools
import numbers
import os
import pickle
import signal
import sys
import traceback
import types
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import Any

from grader.api import UNEXPLAINED, Finding, Judgement, Role, Verdict, excerpt
from grader.assignments.custom.judging import plain_data
from grader.assignments.custom.judging.checker import CODE_NAME, Arguments, Checker
from grader.assignments.custom.judging.difference import first_lines

_ALLOWED_VERDICTS = (Verdict.PASS, Verdict.FORMAT, Verdict.WRONG, Verdict.REVIEW)


def serve() -> None:
    """Answer the requests that come on stdin, until the grader closes it."""
    # The grader stops this process itself, so Ctrl-C need not print a second traceback.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with open(os.dup(0), "rb") as requests, open(os.dup(1), "wb") as replies:
        # A checker that reads or prints must not disturb the requests and the replies.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        while requests.peek(1):
            checker, arguments, seconds = pickle.load(requests)
            faulthandler.dump_traceback_later(seconds, exit=True, file=replies)
            reply = _call(checker, arguments)
            faulthandler.cancel_dump_traceback_later()
            pickle.dump(reply, replies)
            replies.flush()


def _call(checker: Checker, arguments: Arguments | None) -> Judgement | str | None:
    """Load a checker and call it. If it fails, describe the error and the line that raised it."""
    try:
        check = _load(checker.file_name, checker.source)
        if not arguments:
            return None
        case, expected, stdout = arguments
        answers = [_as_text(expected), _as_text(stdout)]
        if case.call:
            answers = [plain_data.parse(text) for text in answers]
        return _judgement_of(check(case, *answers), expected, stdout)
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == CODE_NAME]
        place = f"{checker.file_name}:{lines[-1]}" if lines else checker.file_name
        return excerpt(_storable(f"{place}: {type(error).__name__}: {error}"), 300)


@functools.cache
def _load(file_name: str, source: str) -> Callable[..., Any]:
    module = types.ModuleType(f"_checker_{abs(hash((file_name, source)))}")
    module.__file__ = file_name
    # Dataclasses look their module up by its name.
    sys.modules[module.__name__] = module
    exec(compile(source, CODE_NAME, "exec", dont_inherit=True), vars(module))
    check: Callable[..., Any] | None = getattr(module, "check", None)
    if not callable(check):
        raise TypeError("it has no function check(case, expected, output)")
    return check


def _as_text(output: bytes) -> str:
    """Decode an output with Unix line ends, so that a checker behaves the same on Windows.

    Each byte that is not UTF-8 becomes a character of its own, so different outputs stay different.
    """
    return output.decode(errors="surrogateescape").replace("\r\n", "\n")


def _storable(value: object) -> str:
    """Return a value as text, spelling out any byte that `_as_text` could not decode."""
    return str(value).encode(errors="backslashreplace").decode()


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
        misformatted=verdict is Verdict.FORMAT or bool(result.misformatted),
        # If the checker asks for a review and the marker accepts the output, it passes.
        if_cleared=Judgement(Verdict.PASS, Fraction(1)) if verdict is Verdict.REVIEW else None,
    )


def _plain_finding(finding: Finding) -> Finding:
    """Copy a checker's finding, converting its fields to types that we can store and show."""
    detail = (finding.detail,) if isinstance(finding.detail, str) else finding.detail
    return Finding(
        _storable(finding.code),
        _storable(finding.message),
        tuple(map(_storable, detail)),
        _storable(finding.advice),
        bool(finding.tentative),
        role=Role(finding.role),
    )


def _share_of(result: object) -> Fraction:
    if not isinstance(result, numbers.Real | Decimal) or not 0 <= float(result) <= 1:
        raise ValueError(
            f"check returned {result!r}, but it must return True, False, a number from 0 to 1 "
            "or a Judgement"
        )
    # Limiting the denominator turns 0.3333333333333333 into exactly a third.
    return Fraction(float(result)).limit_denominator(10**6)
