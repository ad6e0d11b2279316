"""Judges a `call` case, from the report of how the call ended."""

import builtins
import difflib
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
from grader.assignments.custom.judging.reports import Report

IMPORT_ERROR = "fails-when-imported"
"""The code of the question about programs that raise an exception as they are imported."""
_USES_THE_BUILT_IN = "uses-built-in-"
"""The start of the code of a question about a built-in. Its name, such as `max`, follows."""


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
    allows_a_bad_call: bool = False
    """True if the case expects Python itself to raise, such as for reading a private attribute."""
    allowed_built_ins: tuple[tuple[str, bool], ...] | None = None
    """The marker's answers to whether students may leave a name such as `max` to Python.

    Each pair has a name, and False if students must write that function themselves.

    It is None if there is a reference, which shows the names that students have to define.
    """

    def judge(self, stdout: bytes, weights: Weights) -> Judgement:
        given = Report.read(stdout)
        judgement = self._judge_ending(Report.read(self.expected), given)
        if self.allowed_built_ins is not None:
            judgement = self._with_built_ins(judgement, given, dict(self.allowed_built_ins))
        if judgement.verdict is Verdict.WRONG:
            judgement = judgement.with_cause(self._with_the_call(judgement.cause))
        if given.load_error and not self.forgives_import_errors:
            return self._with_import_error(judgement, given.load_error)
        return judgement

    def expected_output(self) -> str:
        return self.expected.decode(errors="replace")

    def _with_the_call(self, finding: Finding) -> Finding:
        quoted = tuple(first_lines("call", self.case.call.encode()))
        if finding.detail[: len(quoted)] == quoted:
            return finding
        return replace(finding, detail=(*quoted, *finding.detail))

    def _judge_ending(self, wanted: Report, given: Report) -> Judgement:
        if not given.returned and not given.raised:
            message = "The program exited before the call returned."
            return _wrong("no-answer", message, is_a_crash=True)
        if missing := given.missing or given.unset or _built_in_not_written(wanted, given):
            return _not_defined(missing, given)
        if given.raised and (given.place == "setup" or not wanted.raised):
            return _wrong("crash", f"It raised {excerpt(given.raised)}.", is_a_crash=True)
        if wanted.raised:
            return _judge_exception(wanted.type_raised, given, self.allows_a_bad_call)
        return self._judge_value(wanted.returned, given.returned)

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
        return near_misses.wrong(self._with_the_call(finding), kinds, self.undecided)

    def _with_built_ins(
        self, judgement: Judgement, given: Report, allowed: Mapping[str, bool]
    ) -> Judgement:
        """Fail a case that Python's own function answered, or ask the marker whether to.

        A case does not say whether students must write `max`, or may just use it. So we ask when a
        case has run none of the program's own code.
        """
        # The program could have written the report, and these names go into questions.
        stand_ins = [name for name in given.stand_ins.split() if name in vars(builtins)]
        for name in stand_ins:
            if allowed.get(name) is False:
                return _not_defined(name, given)
        in_doubt = [name for name in stand_ins if name not in allowed]
        if not in_doubt or not (judgement.share or judgement.questions):
            return judgement
        message = (
            f"The program does not define {excerpt(' or '.join(in_doubt))}, so this case ran "
            "only Python's own code."
        )
        finding = Finding("missing-function", message)
        questions = list(judgement.questions)
        for name in in_doubt:
            question = question_for_the_assignment(
                f"Some programs pass a case with Python's own {name}. Will that do?",
                self._with_the_call(replace(finding, code=_USES_THE_BUILT_IN + name)),
                if_passed=f"Python's own {name} will do",
                if_failed=f"Students must write {name} themselves",
            )
            questions.append(question)
        return Judgement(Verdict.WRONG, Fraction(0), (finding,), questions=tuple(questions))

    def _with_import_error(self, judgement: Judgement, error: str) -> Judgement:
        """Fail a case because importing the program raised an exception, or ask the marker."""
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


def allowed_built_ins(answers: Mapping[str, bool]) -> tuple[tuple[str, bool], ...]:
    """Pick the marker's answers about built-in names out of those about the whole assignment."""
    allowed = []
    for code, will_do in sorted(answers.items()):
        if code.startswith(_USES_THE_BUILT_IN):
            allowed.append((code.removeprefix(_USES_THE_BUILT_IN), will_do))
    return tuple(allowed)


def _parse_unless_huge(text: str, expected_text: str, *, is_checked: bool) -> Any:
    """Parse a value, unless it is too long to be right. Parsing takes a great deal of memory."""
    if len(text) > 30 * len(expected_text) + 100_000 and not is_checked:
        raise ValueError("it is far larger than the right one")
    return plain_data.parse(text)


def _built_in_not_written(wanted: Report, given: Report) -> str:
    """Return a built-in such as `max` that the student should have written, but has not."""
    own = given.overrides.split()
    return next((name for name in wanted.overrides.split() if name not in own), "")


def _not_defined(name: str, given: Report) -> Judgement:
    message = f"The program does not define {excerpt(name, 60)}."
    own_names = {own.lower(): own for own in given.names.split()}
    if given.load_error:
        message += f" As it was imported, it raised {excerpt(given.load_error, 200)}."
    elif given.unset:
        message += (
            ' The code under `if __name__ == "__main__":` is not run, so define the name outside '
            "that block."
        )
    for alike in difflib.get_close_matches(name.lower(), own_names, n=1, cutoff=0.8):
        message += f" It has {excerpt(own_names[alike], 60)}, so check the spelling."
    return _wrong("missing-function", message)


def _judge_exception(type_name: str, given: Report, allows_a_bad_call: bool) -> Judgement:
    """Pass a call that raises this type or a subclass, unless it does so only by accident."""
    if not given.raised:
        detail = first_lines("yours", given.returned.encode())
        return _wrong(UNEXPLAINED, f"It should raise {type_name}, but returned a value.", *detail)
    is_exact = given.type_raised == type_name
    is_of_the_kind = is_exact or type_name in given.kinds.split()
    if given.is_a_bad_call:
        counts = is_exact and allows_a_bad_call
    else:
        counts = is_exact if given.type_raised == "NotImplementedError" else is_of_the_kind
    if counts:
        return Judgement(Verdict.PASS, Fraction(1))
    if is_of_the_kind:
        message = f"It raised {excerpt(given.raised)}, which does not count as {type_name}."
    else:
        message = f"It should raise {type_name}, but raised {excerpt(given.raised)}."
    return _wrong(UNEXPLAINED, message)


def _wrong(code: str, message: str, *detail: str, is_a_crash: bool = False) -> Judgement:
    """Fail a case. Scoring replaces a crash's finding by one that quotes the student's line."""
    findings = (Finding(code, message, detail),)
    return Judgement(Verdict.WRONG, Fraction(0), findings, complete=not is_a_crash)
