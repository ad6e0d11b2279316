"""How a course's own assignment judges one output, by a comparison or by a checker."""

from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.assignments.custom.judging.checker import CaseInput, Checker
from grader.assignments.custom.judging.comparison import Comparison, NearMiss
from grader.assignments.custom.judging.outputs import OutputKey
from grader.assignments.custom.judging.values import with_sorted_keys
from grader.util.comments import first_comment

CASE = CaseInput("a", "", ["x"], {"in.txt": "1"}, "2")
EXACT, LINES, TOKENS = map(Comparison, ("exact", "lines", "tokens"))
ROUGHLY = Comparison("tokens", Decimal("1e-3"))


def judge(expected, output, comparison=LINES, checker=None, undecided=()):
    checker = checker and Checker("c.py", checker, seconds=3)
    key = OutputKey(CASE, as_bytes(expected), comparison, checker, frozenset(undecided))
    return key.judge(as_bytes(output), {})


def as_bytes(text):
    return text.encode(errors="surrogateescape")


def ignoring(*kinds, mode="lines", tolerance=None):
    return Comparison(mode, tolerance, frozenset(map(NearMiss, kinds)))


@pytest.mark.parametrize(
    ("comparison", "expected", "output", "passes"),
    [
        (EXACT, "a\n", "a\n", True),
        (EXACT, "a\n", "a", False),
        (EXACT, "a\n", "a\r\n", False),
        (LINES, "a\nb\n", "a \t\r\nb\n\n \n", True),
        (LINES, "a\nb\n", "a\n\nb", False),
        (LINES, "a\n", " a", False),
        (LINES, "a\n", "\na", False),
        (LINES, "a b\n", "a  b", False),
        (LINES, "\n", "", True),
        (TOKENS, "a b\nc", " a\n\nb   c ", True),
        (TOKENS, "1", "1.0", False),
        (TOKENS, "a b", "a b c", False),
        (ROUGHLY, "0.5 x", "5.009e-1 x", True),
        (ROUGHLY, "0.5", "0.502", False),
        (ROUGHLY, "5000.0", "5004", True),
        (ROUGHLY, "5000.0", "5006", False),
        (ROUGHLY, "5000", "5001", False),
        (ROUGHLY, "5000", "5000.0004", True),
        (ROUGHLY, "mean=(0.5,1.25), n 2.", "mean=(0.5001,1.2501), n 2.0.", True),
        (ROUGHLY, "[1. 2.]", "[1.0 2.0001]", True),
        (ROUGHLY, "t=0.5s", "t=0.5001ms", False),
        (ROUGHLY, "10.0.0.1", "10.0.0.10", False),
        (ROUGHLY, "09:05", "9:5", False),
        (ROUGHLY, "1-2", "1+2", False),
        (ROUGHLY, "1.0", "1" * 2_000_000, False),
        (Comparison("lines", Decimal("1e-3")), "a 0.5, b\n", "a 0.5001, b\n", True),
        (LINES, "0.00 (-0.0)", "-0.00 (0.0)", True),
        (LINES, "0.00", "-0.01", False),
        (LINES, "10", "1-0", False),
        (EXACT, "0.00", "-0.00", False),
        (LINES, "inf -inf nan", "Infinity -Infinity NaN", True),
        (TOKENS, "x=nan", "x=-nan", True),
        (LINES, "inf", "-inf", False),
        (LINES, "info", "Info", False),
        (
            LINES,
            '{"b": 1, "a": [{"y": 2, "x": "},"}]}',
            '{"a": [{"x": "},", "y": 2}], "b": 1}',
            True,
        ),
        (LINES, 'n: {\n  "b": 1,\n  "a": 2\n}\n', 'n: {\n  "a": 2,\n  "b": 1\n}\n', True),
        (TOKENS, '{"b": 1, "a": 2}\n[', '{"a": 2,\n "b": 1} [', True),
        (LINES, '{"b": 1, "a": 2}', '{"a": 1, "b": 2}', False),
        (LINES, '{"a": [1, 2]}', '{"a": [2, 1]}', False),
        (LINES, '{"a": 1}', '{"a": 1, "a": 1}', False),
        (LINES, '{"a": 1}', '{"a": ' * 100_000, False),
        (EXACT, '{"b": 1, "a": 2}', '{"a": 2, "b": 1}', False),
        (ignoring("case"), "Straße É", "STRASSE é", True),
        (ignoring("case"), "a b", "A  B", False),
        (ignoring("spacing"), "Sum: [1, 2]\n3kg", "Sum:[1,2] 3 kg", True),
        (ignoring("spacing"), "1 23", "12 3", False),
        (ignoring("spacing"), "5 -3", "5-3", False),
        (ignoring("line-order"), "a\nb\na\n", "b\na\na", True),
        (ignoring("line-order"), "a\nb\na\n", "b\nb\na", False),
        (ignoring("line-order"), "a b\n", "b a\n", False),
        (
            ignoring("line-order", "case", "last-digits"),
            "A 10.0\nA 2.0",
            "a 2.0\na 9.9999999",
            True,
        ),
        (ignoring("last-digits"), "0.23333333333333336", "0.2333333333333333", True),
        (ignoring("last-digits"), "0.03333333333", "0.033333", True),
        (ignoring("last-digits"), "0.0", "5.5e-17", True),
        (ignoring("last-digits"), "0.3333333", "0.33", False),
        (ignoring("last-digits"), "1.0e-09", "5.0e-07", False),
        (ignoring("last-digits"), "20270012", "20270013", False),
        (ignoring("last-digits"), "20270012", "20270013.0", False),
        (ROUGHLY, "1", "nan", False),
        (ROUGHLY, "1e400", "inf", False),
        (ROUGHLY, "10", "1_0", False),
        (ROUGHLY, "1", "1e99999999999", False),
        (Comparison("tokens", Decimal(0)), "9" * 40, "9" * 39 + "8", False),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_each_comparison_passes(comparison, expected, output, passes):
    assert (judge(expected, output, comparison).verdict == "pass") == passes


@given(st.text("ab1. \r\n[]é", max_size=12), st.text("ab1. \r\n[]é", max_size=12))
def test_each_comparison_is_more_lenient_than_the_last(expected, output):
    passes = [judge(expected, output, c).verdict == "pass" for c in (EXACT, LINES, TOKENS, ROUGHLY)]
    assert passes == sorted(passes)
    assert passes[2] == (expected.split() == output.split())


@given(st.lists(st.sampled_from(["{", "}", "[", "]", ",", '"a":', '"b": ', '"', "1", "\n"])))
def test_sorting_the_keys_of_broken_json_loses_nothing(pieces):
    text = "".join(pieces).encode()
    assert sorted(with_sorted_keys(text)) == sorted(text)


@pytest.mark.parametrize(
    ("expected", "output", "kinds"),
    [
        ("Yes\n", "yes\n", ["case"]),
        ("a, b\n", "a,b\n", ["spacing"]),
        ("a\nb\n", "b\na\n", ["line-order"]),
        ("0.30000000000000004\n", "0.3\n", ["last-digits"]),
        ("Sum: 3\nb\n", "b\nsum:3\n", ["line-order", "spacing", "case"]),
        ("Yes 3\n", "yes 4\n", []),
    ],
)
def test_a_near_miss_asks_about_its_own_kinds_only(expected, output, kinds):
    judgement = judge(expected, output, undecided=NearMiss)
    assert judgement.verdict == "wrong"
    assert [question.code for question in judgement.questions] == [f"differs-in-{k}" for k in kinds]


def test_a_long_output_is_compared_to_its_end():
    lines = "".join(f"line {number}\n" for number in range(5000))
    assert judge(f"{lines}0.0\n", f"{lines}-0.0 \n\n").verdict == "pass"
    assert "Line 5,001 differs" in judge(f"{lines}a\n", f"{lines}b\n").cause.message
    assert "extra text starts on line 5,001" in judge(lines, f"{lines}b\n").cause.message


def test_nothing_is_asked_once_one_of_the_kinds_is_known_to_matter():
    assert judge("Sum: 3", "sum:3", undecided=[NearMiss.CASE]).questions == ()


@pytest.mark.parametrize(
    ("comparison", "expected", "output", "shown"),
    [
        (LINES, "a\nbcd\n", "a\nbxd\n", ["Line 2 differs from character 2", "line 1    a", "bxd"]),
        (LINES, "a\nb\n", "a\n", ["ends too soon. Line 2", "expected  b"]),
        (LINES, "a\n", "a\nDone\n", ["extra text starts on line 2", "yours     Done"]),
        (LINES, "Yes\n", "YES\n", ["differs only in letter case"]),
        (LINES, "1 2\n", "1\n2\n", ["differs only in spaces or line breaks"]),
        (EXACT, "a\n", "a", ["differs only in spaces or line breaks"]),
        (ignoring("case"), "Yes\nNo\n", "yes\nMaybe\n", ["Line 2 differs"]),
        (ignoring("line-order"), "a\nb\n", "c\na\n", ["this one is missing", "expected  b"]),
        (ignoring("line-order"), "a\n", "c\na\n", ["line 1 should not be there"]),
        (LINES, "x" * 500 + "right", "x" * 500 + "wrong", ["xright", "xwrong"]),
        (LINES, "a", "\x1b[2Ja", ["\\x1b[2Ja"]),
        (EXACT, "a\n", "a \n", ["expected  a\\n", "yours     a·\\n"]),
        (ROUGHLY, "x 1.5", "x 1.6", ["“1.6” where “1.5” is expected. The tolerance is 0.001"]),
        (LINES, '{"a": [1, {"b": 2}]}', '{"a": [1, {"b": 3}]}', ["[1]['b'] should be 2, not 3"]),
        (LINES, 'n\n{"a": 1, "b": 2}', 'n\n{"a": 1}', ["['b'] is missing"]),
    ],
)
def test_the_first_difference_is_shown_in_context(comparison, expected, output, shown):
    cause = judge(expected, output, comparison).cause
    text = "\n".join([cause.message, *cause.detail])
    assert [words for words in shown if words not in text] == []
    assert len(text) < 400


def returning(value):
    return f"from grader.api import *\ndef check(case, expected, output):\n    return {value}"


@pytest.mark.parametrize(
    ("value", "verdict", "share"),
    [
        ("(case.arguments, case.files, case.stdin) == (['x'], {'in.txt': '1'}, '2')", "pass", 1),
        ("(expected, output) == ('right', 'given')", "pass", 1),
        ("False", "wrong", 0),
        ("1.0", "pass", 1),
        ("0.25", "wrong", 0.25),
        ("Judgement(Verdict.WRONG, 0.5, [Finding('long', 'Too long.')])", "wrong", 0.5),
        ("Judgement(Verdict.FORMAT, 1)", "format", 1),
        ("Judgement(Verdict.REVIEW, 0)", "review", 0),
        *((bad, "error", 0) for bad in ("None", "2", "-0.1", "float('nan')", "'yes'", "1 / 0")),
        ("Judgement(Verdict.PASS, 0.5)", "error", 0),
        ("__import__('sys').exit(0)", "error", 0),
    ],
)
def test_what_a_checker_may_return(value, verdict, share):
    judgement = judge("right", "given", checker=returning(value))
    assert (judgement.verdict, judgement.share) == (verdict, share)


def test_a_checkers_error_names_its_line():
    message = judge("a", "b", checker=returning("1 / 0")).cause.message
    assert "c.py:3: ZeroDivisionError" in message


@pytest.mark.parametrize(
    "endless", ["all(iter(lambda: 1, 0))", "__import__('re').match('(a+)+b', 'a' * 99)"]
)
def test_a_checker_that_never_returns_is_stopped_at_its_line(endless):
    checker = returning(f"output == expected or {endless}")
    stopped = judge("a", "b", checker=checker)
    assert stopped.verdict == "error"
    assert "c.py:3: it was still running after 3 s" in stopped.cause.message
    assert judge("a", "a", checker=checker).verdict == "pass"


def test_a_checker_may_print_and_its_process_may_die():
    assert judge("a", "b", checker=returning("print('x' * 99) or True")).verdict == "pass"
    assert judge("a", "b", checker=returning("__import__('os')._exit(3)")).verdict == "error"
    assert judge("a", "b", checker=returning("True")).verdict == "pass"


def test_a_checker_can_tell_apart_and_quote_bytes_that_are_not_utf_8():
    checker = returning("output == expected or Judgement(Verdict.WRONG, 0, [Finding('x', output)])")
    assert judge("caf\udce9", "caf\udce9", checker=checker).verdict == "pass"
    assert judge("caf\udce9", "caf\udce8", checker=checker).cause.message == "caf\\udce8"


def test_a_checker_cannot_change_the_case_for_the_next_student():
    checker = returning("case.arguments.pop() == 'x'")
    assert [judge("a", "b", checker=checker).verdict for _ in range(2)] == ["pass", "pass"]


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.py", "#!/usr/bin/env python3\n# -*- coding: utf-8 -*-\n# Do it\n# right.\nx = 1 # no"),
        ("a.py", '"""Do it\nright."""\n# no'),
        ("a.c", "#include <stdio.h>\n/*\n * Do it\n * right.\n */\n// no"),
        ("A.java", "package a;\n// Do it\n// right.\n\n// no"),
        ("A.java", "/** Do it right. */ class A {}"),
        ("A.m", "function A()\n% Do it right.\nx = 1;"),
        ("a.rb", "#!/usr/bin/ruby\n# Do it\n# right.\nputs 1 # No."),
        ("a.hs", "-- Do it right.\nmain = print 1"),
        ("a.rs", "#![allow(unused)]\n// Do it right.\nfn main() {}"),
    ],
)
def test_a_mistakes_advice_is_its_first_comment(name, source):
    assert first_comment(name, source) == "Do it right."
