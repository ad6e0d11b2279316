"""Cases that call a function of the student's Python module or notebook."""

import json
import shutil
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.assignments.custom.judging import plain_data
from grader.assignments.custom.judging.calls import CallKey
from grader.assignments.custom.judging.checker import CaseInput
from grader.assignments.custom.judging.comparison import Comparison, NearMiss
from grader.assignments.custom.judging.reports import returning
from grader.intake.notebooks import write_code_cells
from grader.runner.call_script import _literal
from grader.sandbox.supervised import SupervisedSession
from tests.support import STATS, codes, results, verdicts, write

DOUBLE = "def double(n):\n    return 2 * n\n"
TWO_CALLS = [{"call": "double(2)"}, {"call": "double(-4)"}]


def call_course(reference, cases, submissions, settings="", **files):
    """Lay out an assignment whose students hand in work.py."""
    named = [{"name": f"c{at}", **case} for at, case in enumerate(cases)]
    config = "assignments:\n  fn:\n    main: work\n" + settings
    if reference:
        config += "    reference: ref.py\n"
        files["ref.py"] = reference
    write(
        ".", {"config.yaml": config, "testcases/fn/c.yaml": json.dumps({"cases": named}), **files}
    )
    write("submissions/fn", {k if "/" in k else f"{k}/work.py": v for k, v in submissions.items()})


def cause(result, at=0):
    return result["cases"][at]["findings"][0]


def judge(expected, actual, tolerance=None, ignored=(), undecided=()):
    comparison = Comparison("lines", tolerance and Decimal(tolerance), frozenset(ignored))
    case = CaseInput("c", "", [], {}, "", "f()")
    key = CallKey(case, returning(expected), comparison, None, frozenset(undecided))
    return key.judge(f"returned {actual}\n".encode(), {})


_SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
_KEYS = st.recursive(
    _SCALARS | st.binary() | st.fractions() | st.complex_numbers(allow_nan=False),
    lambda keys: st.tuples(keys) | st.tuples(keys, keys) | st.frozensets(keys, max_size=3),
    max_leaves=4,
)
_VALUES = st.recursive(
    _KEYS | st.decimals(allow_nan=False),
    lambda values: st.lists(values) | st.sets(_KEYS) | st.dictionaries(_KEYS, values),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(_VALUES)
def test_plain_data_comes_out_of_the_sandbox_unchanged(value):
    text = _literal(value, [])
    assert "\n" not in text
    assert plain_data.parse(text) == value


@pytest.mark.parametrize(
    ("expected", "actual", "options"),
    [
        ("{1, 2, 3}", "{3, 2, 1}", {}),
        ("{'a': 1, 'b': [2]}", "{'b': [2.0], 'a': 1}", {}),
        ("[nan, -inf]", "[nan, -inf]", {}),
        ("0.5", "Fraction(1, 2)", {}),
        ("[0.3]", "[0.30001]", {"tolerance": "1e-3"}),
        ("{(0.1, 'a'), (0.2, 'b')}", "{(0.2001, 'b'), (0.0999, 'a')}", {"tolerance": "1e-3"}),
        ("['Yes']", "['YES']", {"ignored": [NearMiss.CASE]}),
    ],
)
def test_equal_values_pass_however_they_are_written(expected, actual, options):
    assert judge(expected, actual, **options).verdict == "pass"


@pytest.mark.parametrize(
    ("expected", "actual", "message"),
    [
        ("[1, 2]", "[2, 1]", "The item at [0] should be 1, not 2."),
        ("[1, 2]", "(1, 2)", "The value should be the list [1, 2], not the tuple (1, 2)."),
        ("3", "'3'", "The value should be the int 3, not the str '3'."),
        ("[1, 2.0, 3]", "[1.0, 2]", "The item at [2] is missing."),
        ("{'a': {1, 2}}", "{'a': {1}}", "The item at ['a'] lacks 2."),
        ("{(0, 1)}", "{(0, 1), (2, 2)}", "The value should not have (2, 2)."),
        ("{'__a': 1}", "{'__a': 2}", "The item at ['__a'] should be 1, not 2."),
        ("[1]", "generator(...)", "should be the list [1], not <generator object>."),
        ("[1]", "None", "It returned None."),
        ("'a'", "'a '", "should be 'a', not 'a '."),
        ("10", "11", "should be 10, not 11."),
        ("1", "0x" + "f" * 5000, "thousands of digits"),
        ("1", "__import__('os').getpid()", "it is not plain data"),
        ("1", "Fraction('1e999999999')", "The value can't be right"),
        ("1", "[" * 300 + "]" * 300, "it is not plain data"),
        ("1", str([1] * 50_000), "far larger"),
    ],
    ids=lambda text: text[:20],
)
def test_a_wrong_value_shows_its_first_difference(expected, actual, message):
    judgement = judge(expected, actual, tolerance="2" if expected == "10" else None)
    assert (judgement.verdict, judgement.share) == ("wrong", 0)
    assert message in judgement.cause.message


def test_a_float_that_differs_in_its_last_digits_is_a_question():
    judgement = judge("[0.3]", "[0.30000000000000004]", undecided=NearMiss)
    assert [question.code for question in judgement.questions] == ["differs-in-last-digits"]
    assert not judge("[0.3]", "[0.31]", undecided=NearMiss).questions


def test_the_example_is_marked_as_its_guide_says(grader, sandbox):
    shutil.copytree(STATS, ".", dirs_exist_ok=True)
    assert grader("run", "submissions", "--sandbox", sandbox.name).exit_code == 0
    marked = results()
    assert {id: one["score"] for id, one in marked.items()} == {
        "forgets-to-sort": 4,
        "right": 8,
        "unfinished": 5,
    }
    assert cause(marked["forgets-to-sort"])["code"] == "not-sorted"
    assert cause(marked["unfinished"], 3)["message"] == "The program does not define modes."
    assert "modes([4, 1, 4, 2, 1])" in Path("results/feedback/stats/unfinished.html").read_text()
    assert grader("audit", "--sandbox", sandbox.name).exit_code == 0


def test_the_kit_runs_calls_too(grader, bubblewrap):
    shutil.copytree(STATS, ".", dirs_exist_ok=True)
    assert grader("kit", "--sandbox", "bubblewrap").exit_code == 0
    words = [sys.executable, "-I", "-S", "check.pyz"]
    checked = subprocess.run(
        [*words, "submissions/stats/unfinished"], capture_output=True, text=True
    )
    assert checked.returncode == 1
    assert "The program does not define modes." in checked.stdout
    assert "The item at [0] should be 3, not 1." in checked.stdout
    assert subprocess.run([*words, "submissions/stats/right"]).returncode == 0


def test_code_around_a_right_function_costs_nothing(run):
    call_course(
        DOUBLE,
        [{"call": "list(map(double, [1, 2]))"}, {"call": "double(int(input()))", "stdin": "4"}],
        {
            "prints": "print('returned 0')\ndef double(n):\n    print(n)\n    return n + n\n",
            "main-block": DOUBLE + "if __name__ == '__main__':\n    raise SystemExit(input())\n",
            "reads-at-import": "import sys\nsys.stdin.read()\n" + DOUBLE,
            "shadows": DOUBLE + "list = [1]\n",
            "floods": DOUBLE + "print('x' * 5_000_000)\n",
            "notebook/Untitled.ipynb": write_code_cells(["%pip install x", DOUBLE, "double(1)"]),
            "launcher/work.py": DOUBLE,
            "launcher/runner.py": "import work\nif __name__ == '__main__':\n    print(work)\n",
            "helper/src/work.py": "from json import double\n",
            "helper/src/json.py": DOUBLE,
            "misnamed/my answer.py": DOUBLE,
            "fallback/work.py": "try:\n    import fast\nexcept ImportError:\n    pass\n" + DOUBLE,
            "fallback/fast.py": "import no_such_library",
            "package/work/__init__.py": "from .core import *",
            "package/work/core.py": DOUBLE,
            "tested/hw3.py": "import tools\n" + DOUBLE,
            "tested/main.py": "from hw3 import *\ndel double\n",
            "tested/tools.py": "def show(n):\n    print(n)\n",
        },
    )
    assert run().exit_code == 0
    assert {id for id, one in results().items() if one["score"] != 2} == set()


def test_a_library_that_the_reference_imports_is_not_asked_of_students(run):
    call_course(
        "from math import *\n" + DOUBLE, [{"call": "pow(double(1), 3, 5)"}], {"ada": DOUBLE}
    )
    assert (run().exit_code, results()["ada"]["score"]) == (0, 1)


def test_the_first_cases_of_an_assignment_can_be_generated_calls(grader, run):
    generator = "import sys\nprint('call: double(%d)' % (int(sys.argv[1]) % 10_000))"
    call_course(DOUBLE, [], {"ada": DOUBLE}, "    generator: cases.py\n", **{"cases.py": generator})
    words = ("--assignment", "fn", "--count", 3, "--out", "testcases/fn/hidden.yaml")
    assert grader("generate", *words, "--sandbox", "bubblewrap").exit_code == 0
    assert (run().exit_code, results()["ada"]["score"]) == (0, 3)


def test_an_object_that_claims_to_equal_everything_earns_nothing(run):
    always = "class Yes({}):\n    __eq__ = lambda *_: True\n    __repr__ = lambda _: '4'\n"
    answer = "def double(n):\n    return Yes()\n"
    programs = {"object": always.format("object") + answer, "int": always.format("int") + answer}
    call_course(DOUBLE, TWO_CALLS, programs)
    run()
    assert [verdicts(one) for one in results().values()] == [["wrong", "wrong"]] * 2


def test_a_crash_or_a_missing_function_fails_only_its_own_cases(run):
    reference = DOUBLE + "def is_even(n):\n    return n % 2 == 0\ndef max(a, b):\n    return b\n"
    cases = [{"call": call} for call in ("double(2)", "is_even(3)", "max(1, 2)")]
    crashing = reference.replace("n % 2", "n % 0")
    call_course(reference, cases, {"ada": DOUBLE + "def isEven(n): pass\n", "bob": crashing})
    assert run().exit_code == 0
    ada, bob = results().values()
    assert (verdicts(ada), verdicts(bob)) == (["pass", "wrong", "wrong"], ["pass", "crash", "pass"])
    assert "does not define is_even. It has isEven" in cause(ada, 1)["message"]
    assert "does not define max" in cause(ada, 2)["message"]
    assert cause(bob, 1)["detail"] == ["work.py:4  return n % 0 == 0"]


@pytest.mark.parametrize("line_hints", [True, False])
def test_a_call_that_raises_shows_the_lines_that_led_there(run, line_hints):
    program = "def half(n):\n    return n / 0\ndef double(n):\n    return half(n)\n"
    cases = [{"call": "double(2)"}, {"call": "double(None)", "raises": "KeyError"}]
    reference = "def double(n):\n    return {2: 4}[n]"
    call_course(reference, cases, {"ada": program}, f"    line_hints: {line_hints}\n")
    run()
    stack = ["work.py:2  return n / 0", "called from work.py:4  return half(n)"]
    for case in results()["ada"]["cases"]:
        assert case["findings"][-1]["detail"] == (stack if line_hints else stack[:1])


@pytest.mark.parametrize(
    ("raises", "passing"),
    [("LookupError", {"exact", "subclass"}), ("Exception", {"exact", "subclass", "other"})],
)
def test_raises_accepts_a_subclass_but_not_an_unwritten_function(run, raises, passing):
    def raising(name):
        return f"def pick(n):\n    raise {name}\n"

    programs = {
        "exact": raising("LookupError"),
        "subclass": raising("KeyError(n)"),
        "other": raising("ValueError"),
        "starter": raising("NotImplementedError"),
        "returns": "def pick(n):\n    return 0\n",
        "absent": "x = 1\n",
        "no-parameter": "def pick():\n    raise LookupError\n",
    }
    call_course(raising("IndexError"), [{"call": "pick(9)", "raises": raises}], programs)
    run()
    assert {id for id, one in results().items() if verdicts(one) == ["pass"]} == passing


def test_an_exception_from_a_call_that_does_not_fit_counts_only_if_the_references_does(run):
    def box(*lines):
        return "class Box:\n    " + "\n    ".join(lines)

    checks = "def put(self, n): raise TypeError"
    cases = [
        {"call": "Box().put('a')", "raises": "TypeError"},
        {"call": "Box().secret", "raises": "AttributeError"},
    ]
    programs = {"ada": box(checks), "bob": box("def put(self): pass", "secret = 1")}
    call_course(box(checks), cases, programs)
    run()
    assert [verdicts(one) for one in results().values()] == [["pass"] * 2, ["wrong"] * 2]


def test_another_file_that_defines_the_functions_is_tried(run):
    stub = "def double(n):\n    return 4\n"
    others = {f"ada/tool{n}.py": f"def tool{n}(): pass" for n in range(12)}
    programs = {"ada": stub, **others, "bob": stub + "import mine", "bob/mine.py": DOUBLE}
    call_course(DOUBLE, TWO_CALLS, programs)
    run()
    assert [one["status"] for one in results().values()] == ["marked", "review"]


def test_a_forbidden_name_is_found_in_a_file_that_only_the_setup_imports(run):
    cases = [{"setup": "import extra", "call": "double(extra.one)"}]
    programs = {"ada": DOUBLE, "ada/extra.py": "import heapq\none = 1"}
    call_course(None, [{**cases[0], "expected": "2"}], programs, "    forbid: [heapq]\n")
    assert (run().exit_code, results()["ada"]["status"]) == (1, "review")


def test_right_functions_in_a_module_that_fails_on_import_are_one_question(run):
    programs = {"ada": "n = int(input())\n" + DOUBLE, "bob": DOUBLE + "print(1 / 0)\n"}
    programs |= {"cy": "from helper import double", "cy/helper.py": "input()\n" + DOUBLE}
    call_course(DOUBLE, TWO_CALLS, programs)
    outcome = run()
    assert outcome.exit_code == 1
    assert "raise an exception as they are imported" in " ".join(outcome.output.split())
    assert [verdicts(one) for one in results().values()] == [["review", "review"]] * 3
    answer = "{question: fails-when-imported, verdict: %s, reason: The handout says so}"
    for verdict, score in (("pass", 2), ("fail", 0)):
        write(
            ".", {"overrides.yaml": f"fn:\n  whole assignment:\n    answers: [{answer % verdict}]"}
        )
        run()
        assert [one["score"] for one in results().values()] == [score] * 3
    assert (
        "ZeroDivisionError: division by zero (at work.py:3)" in cause(results()["bob"])["message"]
    )


MAX = "def max(numbers):\n    return sorted(numbers)[-1] if numbers else int('')\n"
MAX_CASES = [
    {"call": "max([1, 2])", "expected": "2"},
    {"call": "max([])", "raises": "ValueError"},
    {"call": "max([double(1)])", "expected": "2"},
    {"setup": "from work import *", "call": "max([3])", "expected": "3"},
    {"call": "sorted([double(1)])", "expected": "[2]"},
    {"setup": "from work import double as twice", "call": "abs(twice(1))", "expected": "2"},
]


def test_a_reference_shows_that_a_built_in_name_is_the_task(run):
    call_course(MAX + DOUBLE, MAX_CASES, {"ada": MAX + DOUBLE, "bob": DOUBLE})
    assert run().exit_code == 0
    assert [one["score"] for one in results().values()] == [6, 2]


def test_without_a_reference_a_case_that_only_python_answers_is_one_question(run):
    call_course(None, MAX_CASES, {"ada": MAX + DOUBLE, "bob": DOUBLE})
    outcome = run()
    assert outcome.exit_code == 1
    assert "Python's own max. Will that do?" in " ".join(outcome.output.split())
    assert [one["status"] for one in results().values()] == ["marked", "review"]
    answer = "{question: uses-built-in-max, verdict: %s, reason: The handout says so}"
    for verdict, score in (("pass", 6), ("fail", 2)):
        write(
            ".", {"overrides.yaml": f"fn:\n  whole assignment:\n    answers: [{answer % verdict}]"}
        )
        assert run().exit_code == 0
        assert [one["score"] for one in results().values()] == [6, score]
    assert cause(results()["bob"], 2)["message"] == "The program does not define max."


def test_a_name_that_only_the_main_block_sets_is_explained(run):
    program = "double = lambda n: TWO * n\nif __name__ == '__main__':\n    TWO = 2\n"
    call_course(DOUBLE, TWO_CALLS, {"ada": program})
    run()
    assert "does not define TWO. The code under `if __name__" in cause(results()["ada"])["message"]


def test_a_course_that_init_starts_asks_about_near_misses(grader, run):
    write(".", {"half.py": "def half(a, b):\n    return (a + b) / 2\n"})
    grader("init", ".", "--assignment", "fn", "--reference", "half.py", "--sandbox", "bubblewrap")
    write("testcases/fn", {"more.yaml": "cases: [{name: a, call: 'half(0.1, 0.7)'}]"})
    write("submissions/fn", {"ada/half.py": "half = lambda a, b: a + (b - a) / 2 + 1e-16"})
    assert "differ only in the last digits" in " ".join(run().output.split())


def test_setup_keeps_its_names_apart_from_the_programs(run):
    counter = "size = 0\ndef grow():\n    global size\n    size += step\nstep = 1\n"
    cases = [{"setup": "step = 5\ntwice(grow)", "call": "size, step", "expected": "(2, 5)"}]
    call_course(None, cases, {"ada": counter}, "    setup: 'twice = lambda f: (f(), f())'\n")
    assert (run().exit_code, results()["ada"]["score"]) == (0, 1)


def test_a_checker_is_given_values(grader, run):
    checker = "def check(case, expected, output):\n    return output in [expected, (0, 2)]\n"
    programs = {"ada": "best = lambda: (0, 2)", "bob": "best = lambda: '(0, 2)'"}
    settings = "    checker: check.py\n"
    call_course("best = lambda: (1, 1)", [{"call": "best()"}], programs, settings)
    write(".", {"check.py": checker})
    run("--config", "config.yaml")
    assert [one["score"] for one in results().values()] == [1, 0]


def test_calls_start_warm_and_no_answer_enters_the_sandbox(run, monkeypatch):
    cases = [
        {"call": "double(308)", "expected": "616"},
        {"call": "double(None)", "raises": "TypeError"},
    ]
    call_course(None, cases, {"ada": DOUBLE})
    sent, send = [], SupervisedSession.run

    def watched(self, command, **options):
        if command.files:
            is_warm = self._can_start_warm and self._runs_a_script(command)
            sent.append((is_warm, repr(command)))
        return send(self, command, **options)

    monkeypatch.setattr(SupervisedSession, "run", watched)
    assert (run().exit_code, results()["ada"]["score"]) == (0, 2)
    assert [(warm, "616" in text or "TypeError" in text) for warm, text in sent] == [
        (True, False)
    ] * 2


def test_work_in_another_language_is_a_question(run):
    call_course(DOUBLE, TWO_CALLS, {"ada/work.c": "int main() {}"})
    assert run().exit_code == 1
    assert codes(results()["ada"])[0] == "no-source"


@pytest.mark.parametrize(
    ("reference", "case", "message"),
    [
        (DOUBLE, {"call": "double(None)"}, "TypeError: unsupported operand"),
        (DOUBLE, {"call": "triple(1)"}, "name 'triple' is not defined"),
        (DOUBLE, {"call": "double(1)", "raises": "KeyError"}, "should raise KeyError"),
        (DOUBLE, {"call": "double(1)", "expected": "3"}, "disagrees with the stated answer"),
        (DOUBLE, {"call": "[range(double(1))]"}, "<range object>, which is not plain data"),
        (DOUBLE + "input()", {"call": "double(1)"}, "As it was imported, it raised EOFError"),
        ("import math\n" + DOUBLE, {"call": "double(math.pi)"}, "The case uses math, which"),
        ("from math import pi\n" + DOUBLE, {"call": "double(pi)"}, "import it in the case's setup"),
        (DOUBLE, {"setup": "double = abs", "call": "double(1)"}, "Its setup defines double"),
        (DOUBLE, {"call": "x = 1"}, "c.yaml:1: call is not one Python expression"),
        (DOUBLE, {"raises": "KeyError"}, "has raises, but no call"),
        (DOUBLE, {"call": "double('a')", "expected": "aa"}, "c.yaml:1: the answer to a call must"),
        (None, {"call": "double(1)"}, "c.yaml:1: this case has no answer"),
    ],
)
def test_a_faulty_call_is_an_error_in_the_course(run, reference, case, message):
    call_course(reference, [case], {"ada": DOUBLE})
    outcome = run()
    assert outcome.exit_code == 2
    assert message in " ".join(outcome.output.split())
