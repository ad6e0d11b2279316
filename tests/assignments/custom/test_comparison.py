"""How a course's own assignment judges one output, by a comparison or by a checker."""

from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from grader.assignments.custom.assignment import first_comment
from grader.assignments.custom.judging.checker import CaseInput, Checker
from grader.assignments.custom.judging.comparison import Comparison
from grader.assignments.custom.judging.key import OutputKey

CASE = CaseInput("a", "", ["x"], {"in.txt": "1"}, "2")
EXACT, LINES, TOKENS = map(Comparison, ("exact", "lines", "tokens"))
ROUGHLY = Comparison("tokens", Decimal("1e-3"))


def judge(expected, output, comparison=LINES, checker=None):
    key = OutputKey(CASE, expected.encode(), comparison, checker and Checker("c.py", checker))
    return key.judge(output.encode(), {})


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
        (ROUGHLY, "5000", "5004", True),
        (ROUGHLY, "5000", "5006", False),
        (ROUGHLY, "1", "nan", False),
        (ROUGHLY, "1e400", "inf", False),
        (ROUGHLY, "10", "1_0", False),
        (ROUGHLY, "1", "1e99999999999", False),
        (Comparison("tokens", Decimal(0)), "9" * 40, "9" * 39 + "8", False),
    ],
)
def test_what_each_comparison_passes(comparison, expected, output, passes):
    assert (judge(expected, output, comparison).verdict == "pass") == passes


@given(st.text("ab1. \r\n[]é", max_size=12), st.text("ab1. \r\n[]é", max_size=12))
def test_each_comparison_is_more_lenient_than_the_last(expected, output):
    passes = [judge(expected, output, c).verdict == "pass" for c in (EXACT, LINES, TOKENS, ROUGHLY)]
    assert passes == sorted(passes)
    assert passes[2] == (expected.split() == output.split())


@pytest.mark.parametrize(
    ("comparison", "expected", "output", "shown"),
    [
        (LINES, "a\nbcd\n", "a\nbxd\n", ["Line 2 differs from character 2", "line 1    a", "bxd"]),
        (LINES, "a\nb\n", "a\n", ["ends too soon. Line 2", "expected  b"]),
        (LINES, "a\n", "a\nDone\n", ["too long, from line 2", "yours     Done"]),
        (LINES, "Yes\n", "YES\n", ["Only letter case differs"]),
        (LINES, "1 2\n", "1\n2\n", ["Only spaces or line breaks differ"]),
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
    ],
)
def test_a_mistakes_advice_is_its_first_comment(name, source):
    assert first_comment(name, source) == "Do it right."
