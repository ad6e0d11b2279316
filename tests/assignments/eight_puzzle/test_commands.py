"""Tests of the grader's commands on the 8-puzzle: `solve`, `run` with recipes, and `audit`."""

import re

import pytest

from grader.assignments.eight_puzzle import assignment
from grader.course.loading import load_course
from tests.support import ROOT, SAMPLES, codes, course_with, results, verdicts, write, zipped

CASES = """
    assignment: eight-puzzle
    cases:
      - name: near
        start: 4 1 3 0 2 5 7 8 6
        goal: [[1, 2, 3], [4, 5, 6], [7, 8, B]]
        heuristics: [h1, h3]
"""
TYPED = "Start state\nT1 T2 T3\nT4 T5 T6\nT7 B T8\nGoal state\nT1 T2 T3\nT4 T5 T6\nT7 T8 B\n"
LIBRARY = (SAMPLES / "eight-puzzle/Group-1/EightPuzzle.py").read_text().partition("def main")[0]
LIBRARY += "def named(cells): return tuple('B' if c in '0_' else 'T' + c for c in cells)\n"
MENU = """
start = named(input("Enter start: ").split())
goal = named(input("Enter goal: ").split())
print("1. Zero\\n2. Displaced\\n3. Manhattan\\n4. Overestimate")
report("h" + input("Choice: "), start, goal)
"""
FIXED_FILES = """
start, goal = (named(open(f).read().replace(",", " ").split()) for f in ("start.txt", "goal.txt"))
for name in ("h1", "h2", "h3", "h4"):
    report(name, start, goal)
"""


def documented(page, language, holding):
    """Return the code blocks in a page of the manual that have this language and hold this text."""
    blocks = re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    return "".join(block for block in blocks if holding in block)


@pytest.mark.parametrize(
    "typed",
    [
        TYPED,
        TYPED.lower().replace("\n", "\r\n\r\n").replace("state", "state:"),
        "1 2 3\n4 5 6\n7 0 8\n\n1 2 3\n4 5 6\n7 8 _",
        "Goal: 123456780\nStart: 1,2,3,4,5,6,7,b,8",
    ],
)
def test_solve_prints_the_published_report(grader, typed):
    write(".", {"in.txt": typed})
    printed = grader("solve", "eight-puzzle", "h3", "in.txt").output
    published = documented("student/eight-puzzle-contract.md", "text", "Result: success")
    assert printed.partition("Time")[0] == published.partition("Time")[0]


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        (TYPED.replace("T7 B T8", "T7 B T7"), "in.txt:2: the start repeats T7 and lacks T8."),
        (TYPED.replace("T8 B", "T8"), "in.txt:6: the goal lacks the blank."),
        (TYPED.replace("T8 B", "T9 B"), 'in.txt:8: the line has "T9"'),
        ("4 1 3/0 2 5/7 8\n1 2 3/4 5 6/7 8 0", "in.txt:1: the start lacks T6."),
        (TYPED.partition("Goal")[0], "the goal has no tiles"),
    ],
)
def test_solve_names_a_bad_tile(grader, typed, said):
    write(".", {"in.txt": typed})
    run = grader("solve", "eight-puzzle", "h1", "in.txt")
    assert run.exit_code == 2
    assert said in run.output


def test_a_key_is_worked_out_once(grader, monkeypatch, tmp_path):
    course_with({}, cases=CASES)
    first = load_course(tmp_path / "config.yaml")
    monkeypatch.delattr(assignment, "cost_and_counts")
    assert load_course(tmp_path / "config.yaml") == first


def test_the_documented_recipes_run_programs_that_predate_the_contract(grader, sandbox):
    submissions = {
        "Group-7 Assignment-1.zip": zipped({"lab/puzzle.py": LIBRARY + MENU, "lab/old.py": MENU}),
        "group 12 assignment 1.zip": zipped({"astar.py": LIBRARY + FIXED_FILES, "goal.txt": "x"}),
    }
    course_with(submissions, cases=CASES)
    write(
        ".",
        {
            "overrides.yaml": "eight-puzzle:\n"
            + documented("reference/decisions.md", "yaml", "recipe:").replace("eight-puzzle:\n", "")
        },
    )
    assert grader("run", "submissions", "--sandbox", sandbox.name).exit_code == 0
    assert {id: verdicts(result) for id, result in results().items()} == {
        "Group-7": ["pass", "pass"],
        "Group-12": ["pass", "pass"],
    }


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        (
            "Group-8: {}",
            "overrides.yaml:2: nobody has the id Group-8 in eight-puzzle. Did you mean Group-7?",
        ),
        ("Group-7: {recipe: {main: x.py}}", "must be one of: EightPuzzle.py"),
        ("Group-7: {recipe: {stdin: '{begin}'}}", "unknown placeholder, {begin}"),
        ("Group-7: {recipe: {files: {../x: a}}}", "inside the program's folder"),
        ("Group-7: {recipe: {choices: {h5: a}}}", "should be h1, h2, h3, h4 or all"),
        ("Group-7: {recipe: {stdn: a}}", "Did you mean stdin?"),
        ("Group-7: {recipes: {}}", "Did you mean recipe?"),
    ],
)
def test_a_bad_override_stops_the_run(grader, entry, said):
    course_with({"Group-7/EightPuzzle.py": "pass"}, cases=CASES)
    write(".", {"overrides.yaml": f"eight-puzzle:\n  {entry}"})
    run = grader("run", "submissions")
    assert run.exit_code == 2
    assert said in run.output


def test_the_main_file_can_have_another_name(grader, run):
    right = (SAMPLES / "eight-puzzle/Group-1/EightPuzzle.py").read_text()
    programs = {
        "new/Tiles.py": right,
        "new/EightPuzzle.py": "if __name__ == '__main__': print('wrong file')",
        "old/EightPuzzle.py": right,
    }
    course_with(programs, "assignments: {eight-puzzle: {main: Tiles}}", CASES)
    run()
    assert verdicts(results()["new"]) == ["pass", "pass"]
    assert results()["new"]["findings"] == []
    assert "Tiles.py" in results()["old"]["findings"][0]["message"]
    assert grader("check", "submissions/new", "--sandbox", "bubblewrap").exit_code == 0


def test_audit_says_when_counts_can_be_guessed(grader):
    course_with({}, cases=CASES)
    run = grader("audit")
    assert run.exit_code == 1
    assert "h3: the number of states explored" in run.output
    assert "h2:" not in run.output


@pytest.mark.slow
def test_audit_does_not_call_the_cases_that_stop_guessing_redundant(grader):
    output = grader("audit", "--assignment", "eight-puzzle").output
    assert "guess" not in output
    assert "same-depth" not in output


SILENT = """
import builtins, sys
def print(*words, **options):
    for line in " ".join(map(str, words)).split("\\n"):
        if not line.startswith(LEFT_OUT):
            builtins.print(line)
"""


@pytest.mark.parametrize(("verdict", "marks"), [("pass", [2, 1.8]), ("fail", [1.8, 1.6])])
def test_the_course_is_asked_once_whether_a_path_is_a_message_of_success(run, verdict, marks):
    source = SILENT + (SAMPLES / "eight-puzzle/Group-1/EightPuzzle.py").read_text()
    left_out = {"ada": ("Heuristic", "Result"), "ben": ("Heuristic", "Result", "Optimal cost")}
    programs = {
        f"{id}/EightPuzzle.py": f"LEFT_OUT = {own}\n{source}" for id, own in left_out.items()
    }
    write(".", {"config.yaml": "", "testcases/a.yaml": CASES})
    write("submissions/eight-puzzle", programs)
    asked = run()
    assert (asked.exit_code, " ".join(asked.output.split()).count("Does the path count")) == (1, 1)
    assert "1.8 if the marker decides for the student, and 1.6" in str(results()["ben"]["findings"])
    answer = f"{{answers: {{question: path-is-success, verdict: {verdict}, reason: Agreed}}}}"
    write(".", {"overrides.yaml": f"eight-puzzle: {{whole assignment: {answer}}}"})
    assert (run().exit_code, [own["score"] for own in results().values()]) == (1, marks)
    # No mistake explains the cost that Ben's reports lack, so his reading has to be confirmed.
    assert results()["ada"]["status"] == "marked"
    assert codes(results()["ben"]) == ["unconfirmed-reading"]
