"""Judges a `call` case, from the report that `runner/call_script.py` writes in the sandbox."""

import ast
import difflib
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from grader.api import (
    UNEXPLAINED,
    Finding,
    Judgement,
    Verdict,
    Weights,
    excerpt,
    question_for_the_assignment,
)
from grader.assignments.custom.judging import near_misses, plain_data
from grader.assignments.custom.judging.checker import CaseInput, Checker
from grader.assignments.custom.judging.comparison import Comparison, NearMiss
from grader.assignments.custom.judging.difference import describe_value, first_lines

IMPORT_ERROR = "fails-when-imported"
"""The code of the question about programs whose statements outside any function raise."""

Report = Mapping[str, str]
"""The text of each line of a report, by the word that it starts with."""

# Python says these things when a call does not fit the program, such as when a method is missing.
_MISFIT = re.compile(
    r"NameError|AttributeError: .* has no attribute"
    r"|TypeError: .*(?:\(\) (?:takes|missing|got) |is not callable)"
)
_MAX_REPORT_LINES = 10


def read_report(output: bytes) -> Report:
    report = {}
    for line in output.decode(errors="replace").split("\n", _MAX_REPORT_LINES):
        word, _, text = line.partition(" ")
        report[word] = text
    return report


def is_a_misfit(report: Report) -> bool:
    """Return True if a call raised before it reached any of the program's code."""
    return report.get("place") == "call" and bool(_MISFIT.match(report.get("raised", "")))


def returning(value: str) -> bytes:
    """Return the report of a call that gives a value, which is written as in Python."""
    one_line = ast.unparse(ast.parse(value.strip(), mode="eval"))
    return f"returned {one_line}\n".encode()


def raising(type_name: str) -> bytes:
    """Return the report of a call that raises an exception of this type."""
    return f"raised {type_name}\n".encode()


@dataclass(frozen=True)
class CallKey:
    """The value that a call must return, or the type of exception that it must raise."""

    case: CaseInput
    expected: bytes
    """The report of a right call."""
    comparison: Comparison
    checker: Checker | None = None
    undecided: frozenset[NearMiss] = frozenset()
    forgives_import_errors: bool | None = None
    """The marker's answer about programs that raise as they are imported, if there is one."""
    allows_a_misfit: bool = False
    """True if the call is meant not to fit, as one that reads a private attribute is."""

    def judge(self, stdout: bytes, weights: Weights) -> Judgement:
        wanted, given = read_report(self.expected), read_report(stdout)
        if "returned" not in given and "raised" not in given:
            return _wrong("no-answer", "The program ended before the call did.", is_a_crash=True)
        if missing := _missing_name(wanted, given):
            return _lacks(missing, given)
        if "raised" in wanted:
            judgement = _judge_exception(_type_raised(wanted), given, self.allows_a_misfit)
        elif "raised" in given:
            judgement = _wrong("crash", f"It raised {excerpt(given['raised'])}.", is_a_crash=True)
        else:
            judgement = self._judge_value(wanted["returned"], given["returned"])
        if judgement.verdict is Verdict.WRONG:
            detail = (*first_lines("call", self.case.call.encode()), *judgement.cause.detail)
            judgement = judgement.with_cause(replace(judgement.cause, detail=detail))
        if "load-error" in given and not self.forgives_import_errors:
            return self._with_import_error(judgement, given["load-error"])
        return judgement

    def expected_output(self) -> str:
        return self.expected.decode(errors="replace")

    def _judge_value(self, expected_text: str, actual_text: str) -> Judgement:
        if expected_text == actual_text and not self.checker:
            return Judgement(Verdict.PASS, Fraction(1))
        try:
            actual = _parse_unless_huge(actual_text, expected_text, is_checked=bool(self.checker))
        except ValueError as error:
            detail = first_lines("expected", expected_text.encode())
            return _wrong(UNEXPLAINED, f"The value can't be right, as {error}.", *detail)
        if self.checker:
            return self.checker.judge(self.case, expected_text.encode(), actual_text.encode())
        expected = plain_data.parse(expected_text)
        if plain_data.are_equal(expected, actual, self.comparison):
            return Judgement(Verdict.PASS, Fraction(1))
        finding = describe_value((expected_text, actual_text), (expected, actual), self.comparison)
        kinds = plain_data.near_misses(expected, actual, self.comparison)
        return near_misses.wrong(finding, kinds, self.undecided)

    def _with_import_error(self, judgement: Judgement, error: str) -> Judgement:
        """Take a case's points for an error on import, or ask the marker whether to."""
        message = (
            f"Code outside any function raised {excerpt(error, 200)} when the program was imported."
        )
        advice = 'Remove that code, or put it under `if __name__ == "__main__":`.'
        finding = Finding(IMPORT_ERROR, f"{message} {advice}", advice=advice)
        if judgement.verdict is Verdict.ERROR:
            return judgement
        if judgement.verdict is Verdict.WRONG and not (judgement.share or judgement.questions):
            return replace(judgement, findings=(*judgement.findings, finding))
        if self.forgives_import_errors is False:
            return Judgement(Verdict.WRONG, Fraction(0), (finding,))
        question = question_for_the_assignment(
            "Some programs raise an exception as they are imported, but then give right answers. "
            "Does that matter?",
            finding,
            if_passed="It does not matter",
            if_failed="It matters",
        )
        return Judgement(
            Verdict.WRONG, Fraction(0), (finding,), questions=(question, *judgement.questions)
        )


def _parse_unless_huge(text: str, expected_text: str, *, is_checked: bool) -> Any:
    """Parse a value, unless it is too long to be right. Parsing takes a great deal of memory."""
    if len(text) > 30 * len(expected_text) + 100_000 and not is_checked:
        raise ValueError("it is far larger than the right one")
    return plain_data.parse(text)


def _type_raised(report: Report) -> str:
    return report["raised"].partition(":")[0]


def _missing_name(wanted: Report, given: Report) -> str:
    """Return a name that the call needs and the program lacks, or an empty string."""
    if "names" in given and (name := re.search(r"'(\w+)'", given.get("raised", ""))):
        return name[1]
    # If the task is to write `max`, Python's own must not answer in its place.
    own = given.get("overrides", "").split()
    return next((name for name in wanted.get("overrides", "").split() if name not in own), "")


def _lacks(name: str, given: Report) -> Judgement:
    message = f"The program does not define {excerpt(name, 60)}."
    own_names = {own.lower(): own for own in given.get("names", "").split()}
    for alike in difflib.get_close_matches(name.lower(), own_names, n=1, cutoff=0.8):
        message += f" It has {excerpt(own_names[alike], 60)}, so check the spelling."
    if "load-error" in given:
        message += f" As it was imported, it raised {excerpt(given['load-error'], 200)}."
    return _wrong("missing-function", message)


def _judge_exception(type_name: str, given: Report, allows_a_misfit: bool) -> Judgement:
    """Pass a call that raises this type or a subclass, unless it does so only by accident."""
    if "raised" not in given:
        detail = first_lines("yours", given["returned"].encode())
        return _wrong(UNEXPLAINED, f"It should raise {type_name}, but returned a value.", *detail)
    raised, place = _type_raised(given), given.get("place")
    if place == "setup":
        return _wrong("crash", f"It raised {excerpt(given['raised'])}.", is_a_crash=True)
    if is_a_misfit(given):
        counts = allows_a_misfit and raised == type_name
    elif raised == "NotImplementedError":
        counts = raised == type_name
    else:
        counts = type_name in [raised, *given.get("kinds", "").split()]
    if counts:
        return Judgement(Verdict.PASS, Fraction(1))
    if type_name in given.get("kinds", "").split():
        message = f"It raised {excerpt(given['raised'])}, which does not count as {type_name}."
    else:
        message = f"It should raise {type_name}, but raised {excerpt(given['raised'])}."
    return _wrong(UNEXPLAINED, message)


def _wrong(code: str, message: str, *detail: str, is_a_crash: bool = False) -> Judgement:
    """Fail a case. Scoring replaces a crash's finding by one that quotes the student's line."""
    findings = (Finding(code, message, detail),)
    return Judgement(Verdict.WRONG, Fraction(0), findings, complete=not is_a_crash)
