"""A failing program is tried again, in case it fails only because of how it was run."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass, replace
from fractions import Fraction
from pathlib import Path

import pytest

from grader.api import Finding, Judgement, Verdict
from grader.marking.stored_program import commands_for
from grader.model.runs import Fault, Limit
from grader.reports.redaction import for_student
from grader.runner.job import Planner
from tests.assignments.eight_puzzle import own_inputs
from tests.made_up_course import WordKey, drive_by_request, printed, runnable_in
from tests.support import codes, course_with, results, verdicts, write

ADDS = "import sys; print(sum(map(int, sys.stdin.read().split())))"
SCANNERS = """
public class Main {
    static int next() { %s }
    public static void main(String[] words) { System.out.println(next() + next()); }
}
"""
NEW_SCANNER = "return new java.util.Scanner(System.in).nextInt();"
ASKS_UNTIL_IT_GETS_ONE = f"while (true) try {{ {NEW_SCANNER} }} catch (Exception error) {{}}"
READS_TWICE = """
#include <stdio.h>
int main(void) {
    int x, sum = 0;
    while (scanf("%d", &x) == 1);
    rewind(stdin);
    while (scanf("%d", &x) == 1) sum += x;
    printf("%d\\n", sum);
}
"""
TWO_OPENS = "print(sum(int(open(0, closefd=False).readline()) for _ in 'ab'))"


def sum_course(programs, config="", reference=ADDS):
    assignment = "assignments: {sum: {main: Main, reference: ref.py}}\n"
    cases = {"sum/a.in": "1\n2\n", "sum/b.in": "30\n4\n", "sum/secret/c.in": "500\n6\n"}
    write(".", {"config.yaml": assignment + config, "ref.py": reference})
    write("testcases", cases)
    write("submissions/sum", programs)


def stored_runs():
    """Count the students' runs. The store also holds the reference's answer to each case."""
    answers = len(list(Path("testcases").rglob("*.in")))
    with closing(sqlite3.connect("results/runs.sqlite")) as store:
        return store.execute("SELECT count(*) FROM runs").fetchone()[0] - answers


def test_programs_that_need_a_file_pass_at_once(run):
    one_read = "import os, sys; print(sum(map(int, os.read(sys.stdin.fileno(), 999).split())))"
    sum_course({"ada/Main.py": one_read, "bob/Main.c": READS_TWICE})
    assert run().exit_code == 0
    assert ([result["score"] for result in results().values()], stored_runs()) == ([3, 3], 6)


@pytest.mark.parametrize("reading", [NEW_SCANNER, ASKS_UNTIL_IT_GETS_ONE])
def test_a_new_scanner_for_each_line_gets_typed_input(run, reading):
    sum_course({"ada/Main.java": SCANNERS % reading}, "limits: {cpu_seconds: 1}")
    assert run().exit_code == 0
    assert (results()["ada"]["score"], codes(results()["ada"])) == (3, [])


def test_a_program_that_needs_typed_input_is_told_of_its_real_mistake(run, grader):
    sum_course({"ada/Main.py": TWO_OPENS.replace("'ab'))", "'ab') % 30)")})
    run()
    assert verdicts(results()["ada"]) == ["pass", "wrong", "wrong"]
    shown = grader("show", "ada", "--case", "b").output
    assert "ending: exit 0" in shown


def test_a_check_counts_and_shows_the_second_try(grader, bubblewrap):
    sum_course({"ada/Main.py": TWO_OPENS})
    checked = grader("check", "submissions/sum/ada", "--sandbox", "bubblewrap", "--only", "a")
    assert (checked.exit_code, "passes on a second try" in checked.output) == (0, True)
    assert "Traceback" not in checked.output


def test_a_hunt_finds_no_fault_in_a_program_that_needs_typed_input(grader, bubblewrap):
    sum_course({"ada/Main.py": TWO_OPENS})
    config = "assignments: {sum: {main: Main, reference: ref.py, generator: make.py}}"
    make = "import json, sys; print(json.dumps({'stdin': f'{sys.argv[1]}\\n1\\n'}))"
    write(".", {"config.yaml": config, "make.py": make})
    hunted = grader("hunt", "submissions/sum/ada", "--sandbox", "bubblewrap", "--seconds", 3)
    assert hunted.exit_code == 0, hunted.output


def test_a_program_that_needs_a_recipe_and_a_file_gets_both(run):
    at_once = own_inputs.program("""
        import os
        start, goal, kind = os.read(0, 9999).decode().splitlines()[:3]
        solve(tiles(start.split()), tiles(goal.split()), int(kind))
    """)
    course_with({"ada/main.py": at_once}, cases=own_inputs.CASES)
    run()
    assert verdicts(results()["ada"]) == ["pass"] * 5


def test_a_program_that_notices_a_warm_start_is_run_cold(run):
    # Only an interpreter that waited for a warm start has frozen the objects that it had by then.
    is_warm = "__import__('g' + 'c').get_freeze_count() > 1000"
    sum_course({"ada/Main.py": f"assert not {is_warm}\n{ADDS}"})
    run()
    assert (results()["ada"]["score"], stored_runs() > 3) == (3, True)


def test_the_cost_of_unbuffered_output_does_not_fail_a_program(run):
    # The loop stands for a cost that is too high, however fast the machine is.
    prints = "import sys\nprint('1\\n' * 50_000 + input())\n"
    slow = f"{prints}while sys.stdout.write_through: pass"
    sum_course({"ada/Main.py": slow}, "limits: {cpu_seconds: 0.5}", reference=prints)
    run()
    assert (results()["ada"]["score"], stored_runs()) == (3, 6)


TALKS = """
import os, sys
first, second = map(int, os.read(0, os.fstat(0).st_size).split())
print(first + second + IS_WRONG)
for n in range(100_000): print(n)
"""


def talkative_course(ending, is_wrong="0"):
    """Lay out six cases for a program that can read only a file, and that is given a buffer."""
    cases = [
        f'  - {{name: c{n}, stdin: "{n}\\n{n}\\n", hidden: {str(n > 1).lower()}}}' for n in range(6)
    ]
    files = {
        "config.yaml": "assignments: {sum: {main: Main, reference: ref.py, line_hints: false}}",
        "testcases/sum/cases.yaml": "\n".join(["cases:", *cases]),
        "ref.py": "print(2 * int(input()), '\\n'.join(map(str, range(100_000))), 'end', sep='\\n')",
        "submissions/ada/Main.py": TALKS.replace("IS_WRONG", is_wrong) + ending,
    }
    write(".", files)


@pytest.mark.parametrize(
    "ending",
    ["print('end'); os.abort()", "print('end', end=''); os.system('echo')"],
    ids=["is-killed", "prints-in-two-ways"],
)
def test_the_buffer_that_a_talkative_program_is_given_costs_it_no_mark(run, ending):
    talkative_course(ending)
    run()
    assert (results()["ada"]["score"], results()["ada"]["status"]) == (6, "marked")


def test_a_partly_right_program_keeps_every_case_that_the_buffer_spoilt(run):
    talkative_course("print('end'); os._exit(0)", is_wrong="(first in (0, 2, 3))")
    run()
    expected = ["wrong", "pass", "wrong", "wrong", "pass", "pass"]
    assert verdicts(results()["ada"]) == expected
    Path("config.yaml").write_text(Path("config.yaml").read_text() + "\ndeductions: {crlf: 1}")
    runs = stored_runs()
    run()
    assert (verdicts(results()["ada"]), stored_runs()) == (expected, runs)


def test_a_run_without_the_buffer_counts_even_if_it_is_the_worse(run):
    talkative_course("print('end')", is_wrong="(first == 0 or sys.stdout.write_through)")
    run()
    assert verdicts(results()["ada"]) == ["wrong"] * 2 + ["pass"] * 4


def test_a_program_whose_answers_vary_is_told_so_and_keeps_its_result(run):
    sum_course({"ada/Main.py": "import os; print(os.urandom(8).hex())", "bob/Main.py": "print(3)"})
    run()
    first, runs = results(), stored_runs()
    assert ["answers-vary" in codes(first[id]) for id in ("ada", "bob")] == [True, False]
    assert "different answers" in Path("results/feedback/sum/ada.html").read_text()

    Path("config.yaml").write_text(Path("config.yaml").read_text() + "deductions: {crlf: 1}")
    run()
    assert (results(), stored_runs()) == (first, runs)


CASES = "assignment: echo\ncases: [{name: one}, {name: two}, {name: three, hidden: true}]"


def marked(folder, outcome_of, stdin=b"1\n2\n", key=WordKey, **changes):
    """Return the result and each (name, command) that was run, with made-up outcomes."""
    runnable = runnable_in(folder, cases=CASES)
    cases = tuple(replace(c, stdin=stdin, key=key(c.name)) for c in runnable.exercise.cases)
    exercise = replace(runnable.exercise, cases=cases, **changes)
    course = replace(runnable.course, exercises={"echo": exercise})
    commands = []

    def outcome_in(request, case):
        command = commands_for(request.runs, [case], Planner())[case.id]
        commands.append((case.name.split()[0], command))
        return outcome_of(*commands[-1])

    return drive_by_request(course.runnable(runnable.submission), outcome_in)[0], commands


@pytest.mark.parametrize(("stdin", "brief_tries"), [(b"1\n", []), (b"1\n2\n", [1, 1])])
def test_a_hang_is_never_waited_for_again(tmp_path, stdin, brief_tries):
    _, commands = marked(tmp_path, lambda *_: printed("", limit=Limit.CPU), stdin)
    assert [command.limits.cpu_seconds for _, command in commands[3:]] == brief_tries


@pytest.mark.parametrize(("seconds", "tries"), [(0.01, 8), (5, 2)])
def test_a_wrong_program_gets_a_few_tries_and_a_slow_one_fewer(tmp_path, seconds, tries):
    result, commands = marked(tmp_path, lambda *_: replace(printed("no"), cpu_seconds=seconds))
    assert len(commands) == 3 + tries
    assert "answers-vary" not in [finding.code for finding in result.findings]


def test_a_lucky_second_try_earns_nothing(tmp_path):
    def every_other_time(name, command):
        return printed(name if command.repeat % 2 else "no")

    result, _ = marked(tmp_path, every_other_time)
    assert (result.score, result.findings[0].code) == (0, "answers-vary")


@pytest.mark.parametrize("holds_back", [False, True])
def test_a_student_learns_nothing_from_answers_that_vary_on_a_hidden_case(tmp_path, holds_back):
    def result_if(varies):
        def outcome(name, command):
            is_right = name == "one" or (name == "three" and varies and command.repeat % 2)
            return printed(name if is_right else "no")

        result, commands = marked(tmp_path, outcome, runs_hidden_cases_last=holds_back)
        if holds_back:
            is_hidden = [name == "three" for name, _ in commands]
            assert is_hidden == sorted(is_hidden)
        return result

    assert [finding.code for finding in result_if(True).findings] == ["varies-on-hidden-case"]
    assert for_student(result_if(True)) == for_student(result_if(False))


def test_a_second_try_that_we_could_not_run_costs_no_mark(tmp_path):
    result, _ = marked(tmp_path, lambda _, c: Fault("Down.") if c.by_line else printed("", 1))
    assert (result.status, result.score) == ("error", None)


@dataclass(frozen=True)
class KeyThatIgnoresPrompts(WordKey):
    def judge(self, stdout, weights):
        findings, key = (Finding("differs", ""),), WordKey(self.word)
        return Judgement(Verdict.WRONG, Fraction(0), findings, key_without_prompts=key)


def test_a_key_may_ask_for_a_run_without_prompts(tmp_path):
    def outcome(name, command):
        if name == "two" and command.drops_prompts:
            return printed("", limit=Limit.IDLE)
        return printed(name if command.drops_prompts else f"Word: {name}")

    result, _ = marked(tmp_path, outcome, key=KeyThatIgnoresPrompts)
    assert [case.verdict for case in result.cases] == ["pass", "wrong", "pass"]
