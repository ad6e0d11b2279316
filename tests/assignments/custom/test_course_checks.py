"""Faults in a course's own reference, checker or cases are found before they can cost a mark."""

import shutil
from pathlib import Path

import pytest

from grader.sandbox import supervised
from tests.assignments.custom.test_commands import IN_BUBBLEWRAP, SUM, sum_course
from tests.support import results, verdicts, write

BY_ADDRESS = """\
class Node:
    def __init__(self, number): self.number = number
print(sum(map(int, input().split())), id(Node(1)))
"""
BY_HASH_SEED = "print(input(), *{'fig', 'plum', 'pear', 'lime', 'date', 'yam'})"
FORGETS_NEGATIVES = (
    "def check(case, expected, output): return output == expected and '-' not in case.stdin"
)
ONE_MORE_CASE = {"testcases/sum/third.in": "4 4\n"}


@pytest.mark.parametrize(
    ("config", "files", "said"),
    [
        (
            "",
            {"testcases/sum/small.ans": "4\n"},
            "disagrees with the stated answer for 1 case: small",
        ),
        ("", {"testcases/sum/secret/large.OUT": "7"}, "the stated answer for 1 case: large"),
        ("    checker: c.py\n", {"c.py": FORGETS_NEGATIVES}, "own output for 1 case: large"),
        ("", {"ref.py": BY_ADDRESS}, "different things on two runs for 2 cases: small, large"),
        ("", {"ref.py": BY_HASH_SEED}, "different things on two runs for 2 cases: small, large"),
        ("", {"ref.py": "print('ok')", **ONE_MORE_CASE}, "(small, third, large) expects the same"),
    ],
    ids=["ans", "out", "checker", "addresses", "hash seed", "same output"],
)
def test_run_and_audit_both_name_the_cases(grader, run, config, files, said):
    sum_course({"ada/Sum.py": SUM}, config, **files)
    marked, audited = run("--config", "config.yaml"), grader("audit", *IN_BUBBLEWRAP)
    assert (marked.exit_code, audited.exit_code) == (2, 1)
    assert said in " ".join(marked.output.split())
    assert said in " ".join(audited.output.split())
    assert not Path("results/results.json").exists()


@pytest.mark.parametrize(
    ("config", "files"),
    [
        ("", {"testcases/sum/small.ans": b"\xef\xbb\xbf3 \r\n\r\n"}),
        ("    tolerance: 0.01\n", {"testcases/sum/small.ans": "3.001"}),
        (
            "    tolerance: 0.01\n",
            {"ref.py": f"import random\n{SUM[:-2]} + random.random() / 999)"},
        ),
        ("", {"ref.py": f"{SUM}sys.exit('Error: that is all')"}),
    ],
    ids=["saved on Windows", "within the tolerance", "varies within it", "exit status"],
)
def test_what_the_comparison_allows_is_no_fault(run, config, files):
    sum_course({"ada/Sum.py": SUM}, config, **files)
    assert (run().exit_code, results()["ada"]["score"]) == (0, 2)


def test_a_reference_that_crashes_after_its_answer_is_still_a_fault(run):
    sum_course({"ada/Sum.py": SUM}, **{"ref.py": f"{SUM}1 / 0"})
    assert "It crashed: ZeroDivisionError" in run().output


def test_a_reference_that_gives_up_after_its_prompt_is_a_fault(run):
    sum_course({"ada/Sum.py": SUM}, **{"ref.py": "input('Numbers: '); raise SystemExit('Bad')"})
    assert "ref.py fails on the case" in run().output


@pytest.mark.parametrize("if_empty", ["", " or 0"], ids=["crashes", "is silently wrong"])
def test_a_reference_that_needs_typed_input_is_refused(run, if_empty):
    reference = f"print(sum(int(open(0, closefd=False).readline(){if_empty}) for _ in 'ab'))"
    lines = {"testcases/sum/small.in": "1\n2\n", "testcases/sum/secret/large.in": "30\n4\n"}
    sum_course({"ada/Sum.py": SUM}, **{"ref.py": reference, **lines})
    refused = run()
    assert (refused.exit_code, "one Scanner" in " ".join(refused.output.split())) == (2, True)


def test_a_program_that_needs_typed_input_gets_it_on_every_hidden_case(run):
    def line_by_line(first_line):
        return f"""
            def number(): return int(open(0, closefd=False).readline())
            count = number()
            {first_line}
            print(sum(number() for _ in range(count)))
            """

    def numbers(count):
        return f"{count}\n" + "7\n" * count

    cases = {f"testcases/sum/secret/{n}.in": numbers(n) for n in (1, 2, 5, 1500)}
    cases |= {"testcases/sum/small.in": numbers(3), "testcases/sum/secret/large.in": numbers(9)}
    reference = "print(sum(map(int, open(0).readlines()[1:])))"
    sum_course({"ada/Sum.py": line_by_line("assert count > 2")}, **{"ref.py": reference, **cases})
    run()
    failed = [case["id"] for case in results()["ada"]["cases"] if case["verdict"] != "pass"]
    assert failed == ["1", "2"]


def test_work_that_we_cannot_run_beside_a_starter_is_a_question(run):
    programs = {"ada/solution.js": "console.log(3)", "bob/Sum.py.txt": SUM, "cy/notes.txt": "Hello"}
    sum_course({**programs, **{f"{id}/Sum.py": "print(3)" for id in ("ada", "bob", "cy")}})
    run()
    assert [result["status"] for result in results().values()] == ["review", "review", "marked"]


def test_a_course_can_say_that_one_answer_is_meant(run):
    files = {"ref.py": "print('ok')", **ONE_MORE_CASE}
    sum_course({"ada/Sum.py": "print('ok')"}, "    same_output: true\n", **files)
    assert (run().exit_code, results()["ada"]["score"]) == (0, 3)


def test_public_cases_may_share_an_answer_if_a_hidden_one_differs(grader, bubblewrap):
    sum_course({}, **{"testcases/sum/b.in": "2 1\n", "testcases/sum/c.in": "3 0\n"})
    assert grader("kit", *IN_BUBBLEWRAP).exit_code == 0


@pytest.mark.parametrize("cache", ["kept", "lost"])
def test_an_answer_that_has_gone_out_of_date_costs_nobody_a_mark(run, monkeypatch, tmp_path, cache):
    # The sandbox's environment stands in for the clock, which is in no key either.
    def set_the_day(day):
        monkeypatch.setitem(supervised._ENVIRONMENT, "DAY", day)

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))
    dated = f"import os; print(os.environ['DAY'])\n{SUM}"
    sum_course({"ada/Sum.py": dated}, **{"ref.py": dated})
    set_the_day("Monday")
    assert (run().exit_code, results()["ada"]["score"]) == (0, 2)

    set_the_day("Tuesday")
    write("submissions", {"bob/Sum.py": dated})
    if cache == "lost":
        shutil.rmtree(tmp_path / ".cache")
    for _ in range(2):
        refused = run()
        assert refused.exit_code == 2
        assert "does not always give the same answer to the case small" in refused.output
    assert {id: result["score"] for id, result in results().items()} == {"ada": 2}


@pytest.mark.parametrize("command", ["kit", "gradescope"])
def test_answers_that_hold_the_date_are_not_packed(grader, bubblewrap, command):
    sum_course({}, **{"ref.py": f"import time; print(time.strftime('%d %H'))\n{SUM}"})
    refused = grader(command, *IN_BUBBLEWRAP)
    assert (refused.exit_code, "small" in refused.output) == (2, True)


def test_a_reference_may_depend_on_a_time_zone_that_the_course_sets(grader, bubblewrap):
    files = {"ref.py": f"import time; print(time.ctime(0))\n{SUM}"}
    sum_course({}, **files)
    assert "set TZ in its language's environment" in grader("kit", *IN_BUBBLEWRAP).output
    sum_course({}, "languages: {python: {environment: {TZ: UTC}}}", **files)
    assert grader("kit", *IN_BUBBLEWRAP).exit_code == 0


def test_a_checker_that_loops_stops_only_that_case(run):
    checker = "def check(_, right, given):\n  while 'x' in given: pass\n  return given == right"
    config = "    checker: c.py\n    checker_seconds: 2\n"
    sum_course({"ada/Sum.py": SUM, "bob/Sum.py": "print('x')"}, config, **{"c.py": checker})
    marked = run("--config", "config.yaml")
    assert [verdicts(result) for result in results().values()] == [["pass"] * 2, ["error"] * 2]
    (line,) = [line for line in marked.output.splitlines() if "still running" in line]
    assert (marked.exit_code, "bob" in line, "small" in line, "c.py:2" in line) == (1, *[True] * 3)
