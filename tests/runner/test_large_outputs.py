"""Outputs too long to read whole keep their marks, and take bounded memory."""

import subprocess
import sys

import pytest

from grader.assignments.eight_puzzle.assignment import PRACTICE_BOARDS
from grader.assignments.eight_puzzle.judging.boards import write_input
from grader.course.loading import load_course
from tests.assignments.eight_puzzle.programs import (
    DEPTH_5,
    a_star,
    codes,
    judge_program,
    published,
)
from tests.floods import REPEATED, SHAPES, flood
from tests.support import TWO_RUNS, course_with, results, verdicts, write

pytestmark = pytest.mark.slow

MB = 1 << 20
PATH, COUNT = a_star("h3", DEPTH_5)
RIGHT = published("h3", DEPTH_5, PATH, COUNT).encode()
WRONG = published("h3", DEPTH_5, PATH, 170_000).encode()


def judge(stdout, strategy="h3"):
    """As one output of a program whose practice runs are right."""

    def program(name, start, goal):
        if (name, start) == (strategy, DEPTH_5):
            return stdout
        return published(name, start, *a_star(name, start, goal), goal)

    return judge_program(program, strategy)


def is_unread(judgement):
    found = (judgement.verdict, codes(judgement), judgement.if_cleared)
    return found == ("review", ["output-too-long"], None)


@pytest.fixture
def three_digits(tmp_path):
    write(tmp_path, {"config.yaml": "", "testcases/a.yaml": TWO_RUNS})
    exercise = load_course(tmp_path / "config.yaml").exercises["three-digits"]
    key = exercise.cases[0].key
    right = "\n".join([*key.answers[0].lines(), ""]).encode()
    return right, lambda stdout: key.judge(stdout, exercise.weights)


@pytest.mark.parametrize("shape", SHAPES)
def test_a_right_report_before_after_or_amid_a_flood(shape):
    half = flood(shape, 3 * MB // 2)
    for stdout in (RIGHT + half + half, half + half + RIGHT, half + RIGHT + half):
        assert judge(stdout).verdict == "pass"


@pytest.mark.parametrize("shape", REPEATED)
def test_a_wrong_report_amid_a_trace_is_settled(shape):
    half = flood(shape, 3 * MB // 2)
    assert codes(judge(half + WRONG + half)) == codes(judge(WRONG)) == ["impossible-count"]


def test_a_wrong_report_amid_unread_lines_is_not_settled():
    half = flood("never repeats", 3 * MB // 2)
    assert is_unread(judge(half + WRONG + half))


def test_a_path_too_long_to_read_is_not_settled():
    path = (*PATH[:2],) * 60_000 + PATH
    assert is_unread(judge(published("h4", DEPTH_5, path, 170_000).encode(), "h4"))
    moves = b"Success\nStates explored: 170000\nOptimal path: " + b"UD" * 150_000
    assert is_unread(judge(moves, "h4"))


def test_a_long_path_after_a_trace_is_read_whole():
    report = published("h4", DEPTH_5, (*PATH[:2],) * 3000 + PATH, 170_000).encode()
    assert judge(flood("trace", 3 * MB) + report, "h4").verdict == "pass"


@pytest.mark.parametrize("shape", ["trace", "one line", "emoji", "never repeats"])
def test_three_digits_amid_a_flood(three_digits, shape):
    right, judge = three_digits
    half = flood(shape, MB)
    amid = judge(half + right + half)
    assert (amid.verdict, amid.share) == ("format", 1)
    assert is_unread(judge(half + right.replace(b"320", b"321") + half))


def test_a_huge_list_of_expansions_keeps_the_paths_credit_and_none_of_its_states(three_digits):
    right, judge = three_digits
    path = right.splitlines(keepends=True)[0]
    huge, long = (judge(path + flood("list of states", size)) for size in (2 * MB, MB // 4))
    assert (is_unread(huge), huge.share, huge.evidence) == (True, 0.5, None)
    assert (long.verdict, long.share, long.evidence) == ("wrong", 0.5, None)


CASES = """
    assignment: eight-puzzle
    cases:
      - {name: a, start: 4 1 3 0 2 5 7 8 6, goal: 1 2 3 4 5 6 7 8 0, heuristics: [h3]}
"""
PRACTICE = {
    write_input(*board): published("h3", board[0], *a_star("h3", *board), board[1])
    for board in PRACTICE_BOARDS
}
PROGRAM = f"""
import sys
if report := {PRACTICE!r}.get(open(sys.argv[2]).read()):
    sys.exit(print(report))
for _ in range(60):
    sys.stdout.buffer.write(bytes([0xF0, 0x9F, 0x98, 0x80]) + b"x" * 1_000_000 + bytes([10]))
sys.stdout.buffer.write({RIGHT!r})
"""


# On Linux a process starts with its parent's peak, and pytest's may be over the limit.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def peak_mb(*words):
    """Of the grader, or of whichever process below it took most."""
    command = [sys.executable, "-c", MEASURE, sys.executable, "-m", "grader", *words]
    return int(subprocess.check_output(command)) // 1024


@pytest.mark.parametrize("sandbox_name", ["bubblewrap", "none"])
def test_memory_does_not_grow_with_the_number_of_workers(
    bubblewrap, tmp_path, monkeypatch, sandbox_name
):
    monkeypatch.chdir(tmp_path)
    students = {f"student-{n}/EightPuzzle.py": PROGRAM for n in range(7)}
    course_with(students, cases=CASES)
    assert peak_mb("run", "submissions", "--jobs=7", f"--sandbox={sandbox_name}") < 400
    assert [verdicts(result) for result in results().values()] == [["pass"]] * 7


def test_memory_does_not_grow_with_the_number_of_cases(bubblewrap, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    header, case = CASES.split("cases:\n")
    cases = "".join(case.replace("name: a", f"name: a{n}") for n in range(7))
    course_with({"ada/EightPuzzle.py": PROGRAM}, cases=f"{header}cases:\n{cases}")
    assert peak_mb("check", "submissions/ada", "--sandbox=bubblewrap") < 400
