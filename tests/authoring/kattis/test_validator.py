"""The checker that stands in for a package's default output validator."""

import pytest

from grader.assignments.custom.judging.checker import CaseInput, Checker
from grader.authoring.kattis.package import RefusalError
from grader.authoring.kattis.validator import read_flags
from grader.model.findings import Verdict

ABSOLUTE, RELATIVE = "float_absolute_tolerance 0.01", "float_relative_tolerance 0.01"


def judged(flags, answer, output):
    checker = Checker("checker.py", read_flags(flags.split()).checker())
    case = CaseInput("case", "", [], {}, "")
    return checker.judge(case, answer.encode(), output.encode(errors="surrogateescape"))


@pytest.mark.parametrize(
    ("flags", "answer", "right", "wrong"),
    [
        ("", "Yes 1\n", ["yES\t\v\f1", "\n yes\r\n1\n\n"], ["Yes", "Yes 1 1", "Yes1", "Yes\xa01"]),
        ("", "0.0", ["0.0\n"], ["-0.0", "0", "0.00", ""]),
        ("", "Åk", ["ÅK"], ["åk", "Å\N{KELVIN SIGN}", "\udcc5k"]),
        ("", '{"a": 1, "b": 2}', ['{"A": 1,\n"b": 2}'], ['{"b": 2, "a": 1}']),
        ("case_sensitive", "Yes\n", [" Yes"], ["yes\n"]),
        ("space_change_sensitive", "a b\n", ["A b\n"], ["a b", "a  b\n", "a\tb\n", " a b\n"]),
        (ABSOLUTE, "1000", ["1000.005", "1e3", "+01000.", "0x3E8"], ["1001", "1_000", "1000x"]),
        (RELATIVE, "1000", ["1009", "991"], ["1011", "nan", "inf", "1e999", "0x1p9999"]),
        (RELATIVE, "0", ["-0.0", ".0"], ["0.001", "."]),
        ("float_tolerance 0.01", "0 1000", ["0.005 1005"], ["0.02 1000", "0 1020"]),
        ("float_tolerance 0", "0.5", ["5E-1"], ["0.5001", "0,5"]),
        (ABSOLUTE, "x=1.0 inf", ["X=1.0 INF"], ["x=1.001 inf", "x=1.0 infinity"]),
    ],
)
def test_it_accepts_just_what_the_default_validator_does(flags, answer, right, wrong):
    verdicts = [judged(flags, answer, output).verdict for output in right + wrong]
    assert verdicts == [Verdict.PASS] * len(right) + [Verdict.WRONG] * len(wrong)


def test_it_shows_the_first_word_that_differs():
    cause = judged("", "1 2 3", "1\n2\n4").cause
    assert (cause.message, cause.detail) == ("Line 3 differs.", ("expected  3", "yours     4"))


@pytest.mark.parametrize(
    "flags", ["case_insensitive", "float_tolerance", "float_tolerance -1", "float_tolerance nan"]
)
def test_a_flag_that_it_lacks_is_refused(flags):
    with pytest.raises(RefusalError, match=flags.split()[0]):
        read_flags(flags.split())
