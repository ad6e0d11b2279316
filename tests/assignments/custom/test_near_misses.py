"""An output that nearly matches raises one question for the assignment, and is never guessed at."""

import json
import subprocess
import sys

import pytest

from tests.assignments.custom.test_commands import IN_BUBBLEWRAP, sum_course
from tests.support import results, write

ANSWER = "print('Sum:', sum(map(int, input().split())))"
CLASS = {
    "ada/Sum.py": ANSWER,
    "bob/Sum.py": ANSWER.replace("Sum", "sum"),
    "cy/Sum.py": ANSWER.replace("Sum", "SUM"),
    "dee/Sum.py": ANSWER.replace("Sum:", "sum :"),
}
ASKS = "a, b = map(int, input('Two numbers: ').split())\nprint(a + b)"
ASKS_IN_C = """\
#include <stdio.h>
int main() { int a, b; printf("Type a and b> "); scanf("%d%d", &a, &b); printf("%d\\n", a + b); }
"""


def answer(file="overrides.yaml", **verdicts):
    answers = [
        {"question": f"differs-in-{kind.replace('_', '-')}", "verdict": verdict, "reason": "x"}
        for kind, verdict in verdicts.items()
    ]
    write(".", {file: json.dumps({"sum": {"whole assignment": {"answers": answers}}})})


def marks():
    return {id: (result["status"], result["score"]) for id, result in results().items()}


def said(outcome):
    return " ".join(outcome.output.split())


def test_each_kind_is_asked_once_and_its_answer_forgives_only_that_kind(run):
    sum_course(CLASS, **{"ref.py": ANSWER})
    asked = run()
    assert asked.exit_code == 1
    assert said(asked).count("Does that matter?") == 2
    assert "letter case. Does that matter? It affects 3 students: bob, cy, dee." in said(asked)
    assert "line breaks. Does that matter? It affects 1 student: dee." in said(asked)

    answer(case="pass")
    write("submissions", {"eve/Sum.py": ANSWER.replace("Sum", "sUM")})
    assert run().exit_code == 1
    assert marks() == {
        **dict.fromkeys(["ada", "bob", "cy", "eve"], ("marked", 2)),
        "dee": ("review", 0),
    }

    answer(case="pass", spacing="fail")
    assert "must confirm the zero" in said(run())
    assert [case["verdict"] for case in results()["dee"]["cases"]] == ["wrong", "wrong"]


def test_two_markers_who_disagree_leave_the_question_open(run):
    sum_course(CLASS, **{"ref.py": ANSWER})
    answer("overrides/one.yaml", case="pass")
    answer("overrides/two.yaml", case="fail")
    assert "letter case. Does that matter?" in said(run())


@pytest.mark.parametrize(
    ("config", "scores"),
    [
        ("    ignore: [case, spacing]\n", [2, 2, 2, 2]),
        ("    ignore: case\n", [2, 2, 2, 0]),
        ("    ignore: []\n", [2, 0, 0, 0]),
        ("    compare: lines\n", [2, 0, 0, 0]),
    ],
)
def test_a_course_that_has_said_how_to_compare_is_not_asked(run, config, scores):
    sum_course(CLASS, config, **{"ref.py": ANSWER})
    assert "Does that matter" not in said(run())
    assert [score for _, score in marks().values()] == scores


def test_a_reference_whose_lines_vary_in_order_raises_the_question_itself(run):
    shuffled = "print(*{*input().split(), 'fig', 'plum', 'pear', 'lime'}, sep='\\n')"
    sum_course({"ada/Sum.py": shuffled}, **{"ref.py": shuffled})
    asked = run()
    assert (asked.exit_code, marks()) == (1, {"ada": ("marked", 2)})
    assert "order of the lines. Does that matter? The reference prints different" in said(asked)
    answer(line_order="fail")
    assert run().exit_code == 2
    answer(line_order="pass")
    assert run().exit_code == 0


def test_prompts_are_found_by_running_the_programs(grader, sandbox):
    programs = {
        "ada/Sum.py": ASKS.replace("Two numbers: ", "Numbers? "),
        "bob/Sum.py": ASKS.replace("'Two numbers: '", ""),
        "cy/Sum.c": ASKS_IN_C,
        # What it prints after its last read is part of the answer, however like a prompt it looks.
        "dee/Sum.py": ASKS.replace("print(", "print('Not', "),
    }
    sum_course(programs, **{"ref.py": ASKS})
    command = ("run", "submissions", "--sandbox", sandbox.name)
    asked = said(grader(*command))
    assert "prompts. Does that matter? It affects 3 students: ada, bob, cy." in asked
    assert asked.count("Does that matter?") == 1
    answer(prompts="pass")
    grader(*command)
    assert [score for _, score in marks().values()] == [2, 2, 2, 0]


def test_the_question_about_prompts_shows_what_the_reference_would_lose(run):
    sum_course({"ada/Sum.py": ASKS.replace("Two", "2")}, **{"ref.py": ASKS})
    assert "is not marked either: “Two numbers: ”" in said(run())


def test_forgiving_the_prompts_leaves_a_question_about_spacing_open(run):
    sum_course({"ada/Sum.py": ASKS.replace("numbers: ", "numbers:\\n")}, **{"ref.py": ASKS})
    answer(prompts="pass")
    assert "line breaks. Does that matter?" in said(run())
    answer(prompts="pass", spacing="pass")
    assert (run().exit_code, marks()) == (0, {"ada": ("marked", 2)})


def test_doctor_and_audit_show_what_ignoring_prompts_drops(grader, bubblewrap):
    sum_course({}, "    ignore: [prompts]\n", **{"ref.py": ASKS})
    for command in ("doctor", "audit"):
        assert "“Two numbers: ”, in the case small" in grader(command, *IN_BUBBLEWRAP).output


def test_a_students_tools_fail_a_near_miss_until_it_is_forgiven(grader, bubblewrap):
    sum_course(CLASS, **{"ref.py": ANSWER})

    def kit():
        grader("kit", *IN_BUBBLEWRAP)
        command = [sys.executable, "-I", "check.pyz", "submissions/bob"]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    failed, checked = kit(), grader("check", "submissions/bob", *IN_BUBBLEWRAP)
    for status, output in ((failed.returncode, failed.stdout), (checked.exit_code, checked.output)):
        assert status == 1
        assert "differs only in letter case" in " ".join(output.split())
        assert "Does that matter" not in output
    answer(case="pass")
    assert kit().returncode == 0
    assert grader("check", "submissions/bob", *IN_BUBBLEWRAP).exit_code == 0
