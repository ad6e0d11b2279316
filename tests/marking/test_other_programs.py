"""A submission that loses marks may hold the real work beside the file that was marked."""

import json
import time
from dataclasses import replace
from pathlib import Path

import pytest

from grader.bundles.gradescope.driver import BudgetDriver
from grader.bundles.gradescope.report import results_for
from grader.intake.cohort import read_one
from grader.marking.other_programs import MAX_OTHERS
from grader.model.runs import Limit
from grader.record.folder import open_record
from grader.review.forms import answered
from grader.review.queue import questions_about
from grader.review.session import Session
from grader.runner.pool import LocalPool
from grader.sandbox.supervised import Allowance
from grader.scoring.requests import Purpose
from tests.made_up_course import drive_by_request, printed, runnable_in
from tests.marking.test_second_tries import stored_runs
from tests.support import codes, context_of, results, write, zipped

WORK = "print('odd' if int(input()) % 2 else 'even')"
STARTER = "print('even')"
JAVA = """public class Lab { public static void main(String[] words) {
    int n = new java.util.Scanner(System.in).nextInt(); System.out.println(%s); } }"""
C_WORK = """#include <stdio.h>
int main(void) { int n; scanf("%d", &n); puts(n % 2 ? "odd" : "even"); }"""


def notebook(code):
    return json.dumps({"cells": [{"cell_type": "code", "source": [code]}], "nbformat": 4})


def lab_with(files, odd_case="lab/b.in"):
    write(
        ".", {"config.yaml": "assignments: {lab: {main: Lab, reference: ref.py}}", "ref.py": WORK}
    )
    write("testcases", {"lab/a.in": "2\n", odd_case: "3\n"})
    write("submissions/lab/ada", files)


def decide(entry):
    write(".", {"overrides.yaml": f"lab: {{ada: {entry}}}"})


def page():
    return Path("results/feedback/lab/ada.html").read_text()


@pytest.mark.parametrize(
    "files",
    [
        {"Lab.py": STARTER, "Lab-ada.py": WORK},
        {"Lab.py": STARTER, "mine/attempt.py": WORK, "mine/test_it.py": "import attempt\n1 / 0"},
        {"Lab.ipynb": notebook(STARTER), "Copy of Lab.ipynb": notebook(WORK)},
        {"Lab.py": STARTER, "answer.c": C_WORK},
        {"Lab.java": JAVA % '"even"', "Lab (1).java": JAVA % 'n % 2 > 0 ? "odd" : "even"'},
    ],
)
def test_the_marker_is_asked_about_a_program_that_earns_more(run, grader, files):
    lab_with(files)
    starter, work, *_ = files
    asked = run()
    assert (asked.exit_code, results()["ada"]["status"]) == (1, "review")
    marks = f"{starter} was marked, and gets 1/2. {work} would get 2/2."
    assert marks in " ".join(asked.output.split())
    assert f"{work} does better on the public cases" in page()

    choice = f'recipe: {{"main": "{work}"}}'
    assert choice in grader("show", "ada").output
    decide(f"{{{choice}}}")
    assert (run().exit_code, results()["ada"]["score"]) == (0, 2)


def test_the_marker_may_let_the_mark_stand(run):
    lab_with({"Lab.py": STARTER, "Lab-ada.py": WORK})
    run()
    decide("{answers: {question: better-program, verdict: fail, reason: Not hers.}}")
    assert (run().exit_code, results()["ada"]["score"]) == (0, 1)


def test_a_chosen_file_does_not_hide_better_work_in_a_later_attempt(run):
    lab_with({"Lab.py": WORK, "Lab-ada.py": STARTER})
    decide("{recipe: {main: Lab-ada.py}}")
    assert (run().exit_code, "better-program" in codes(results()["ada"])) == (1, True)


def test_nothing_else_is_run_beside_a_right_program(run):
    lab_with({"Lab.py": WORK, "Lab_v2.py": STARTER})
    assert (run().exit_code, stored_runs()) == (0, 2)


def test_a_program_that_earns_no_more_raises_no_question(run):
    lab_with({"Lab.py": STARTER, "old/Lab.py": "print('odd')", "plot.py": "import numpy"})
    assert (run().exit_code, results()["ada"]["score"]) == (0, 1)


def test_a_student_is_not_told_what_only_a_hidden_case_shows(run):
    lab_with({"Lab.py": STARTER, "Lab-ada.py": WORK}, odd_case="lab/secret/b.in")
    assert (run().exit_code, codes(results()["ada"])) == (1, ["better-program"])
    assert "Lab-ada" not in page()


@pytest.mark.parametrize(
    "other",
    [
        {"new.zip": zipped({"Lab.py": WORK})},
        {"new.zip": zipped({"mine.py": WORK})},
        {"Lab.js": "1"},
        {"mine.ipynb": "{"},
    ],
)
def test_the_marker_is_asked_about_work_that_we_cannot_run(run, other):
    lab_with({"Lab.py": STARTER, **other})
    assert (run().exit_code, "untried-program" in codes(results()["ada"])) == (1, True)
    # The record must keep what the question rests on, for the web app has no download to read.
    decide("{comments: [{text: Seen.}]}")
    with open_record(Path("results")) as record:
        session = Session(record)
        session.catch_up()
        result = session.results["lab", "ada"]
    assert result.comments
    assert [question.code for question in result.questions] == ["untried-program"]


def test_a_check_tells_the_student(grader, bubblewrap):
    lab_with({"Lab.py": STARTER, "Lab-ada.py": WORK})
    checked = grader("check", "submissions/lab/ada", "--sandbox", "bubblewrap")
    said = " ".join(checked.output.split())
    assert "Lab.py was marked, but Lab-ada.py does better" in said
    assert (checked.exit_code, "recipe" in said) == (1, False)


def test_one_choice_in_the_web_app_marks_the_work(run):
    lab_with({"Lab.py": STARTER, "Lab-ada.py": WORK})
    run()
    with open_record(Path("results")) as record:
        session = Session(record)
        review = session.assignments["lab"]
        file = session.file_of("ann", review)
        (asked,) = questions_about(session.results["lab", "ada"])
        entry = answered(asked, asked.question.options[0], "", review, file)
        session.decide(review, review.plan(file, {"ada": entry}))
        session.catch_up()
        result = session.results["lab", "ada"]
    assert (result.status, result.score) == ("marked", 2)


def test_gradescope_tries_again_and_compares_as_a_run_does(run, bubblewrap):
    # Only a second try, with typed input, lets the work read its second line.
    work = "open(0, closefd=False).readline()\n" + WORK
    lab_with({"Lab.py": STARTER, "Lab-ada.py": work})
    write(".", {"ref.py": f"input()\n{WORK}"})
    write("testcases/lab", {"a.in": "n\n2\n", "b.in": "n\n3\n", "secret/c.in": "n\n5\n"})
    context = context_of("config.yaml")
    course = context.ready_to_mark(context.course, ["lab"])
    exercise = replace(course.exercises["lab"], runs_hidden_cases_last=True)
    course = replace(course, exercises={"lab": exercise})
    submission = read_one(Path("submissions/lab/ada"), course.reader, "lab", ["lab"])
    deadline = time.monotonic() + 3600
    pool, allowance = LocalPool(bubblewrap, 1), Allowance(1024, deadline)
    result = BudgetDriver(course.runnable(submission), pool, allowance, deadline).mark()

    run()
    messages = [finding["message"] for finding in results()["ada"]["findings"]]
    assert [finding.message for finding in result.findings] == messages
    assert "Lab-ada.py would get 3/3" in messages[-1]
    shown = results_for(result, "hidden")["output"]
    assert ("Lab-ada.py does better" in shown, "3/3" in shown) == (True, False)


def others_run(folder, files, outcome_of, **changes):
    """Return the result, and the main file and the case of each run of a first try."""
    write(folder / "ada", files)
    names = ", ".join(f"{{name: c{n}, hidden: {str(n > 4).lower()}}}" for n in range(8))
    runnable = runnable_in(folder, cases=f"assignment: echo\ncases: [{names}]")
    course = replace(runnable.course, exercises={"echo": replace(runnable.exercise, **changes)})
    done = []

    def outcome_in(request, case):
        main = request.runs.runnable.program.main
        if request.purpose is not Purpose.SECOND_TRY:
            done.append((main, case))
        return outcome_of(main, case)

    return drive_by_request(course.runnable(runnable.submission), outcome_in)[0], done


def test_only_a_few_of_very_many_programs_are_run_and_one_that_hangs_is_dropped(tmp_path):
    files = {f"script{number}.py": f"x = {number}" for number in range(300)}

    def outcome(main, case):
        return printed("c0") if main == "Echo.py" else printed("", limit=Limit.CPU)

    result, done = others_run(tmp_path, {**files, "zz my Echo.py": "y = 1"}, outcome)
    others = [main for main, _ in done if main != "Echo.py"]
    assert (others[0], len(others)) == ("zz my Echo.py", 3 * MAX_OTHERS)
    assert [question.code for question in result.questions] == ["untried-program"]


def test_no_public_case_of_any_program_follows_a_hidden_case_that_was_held_back(tmp_path):
    def outcome(main, case):
        return printed("c0" if main == "Echo.py" else case.name)

    result, done = others_run(tmp_path, {"a.py": "1"}, outcome, runs_hidden_cases_last=True)
    assert [case.hidden for _, case in done] == [False] * 10 + [True] * 6
    assert "a.py would get 8/8" in result.questions[0].evidence[0].message
