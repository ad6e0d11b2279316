"""Forbidden names: whose code counts, who is told, and what each answer costs."""

import json

import pytest

from grader.bundles.gradescope.report import results_for
from grader.intake.cohort import read_one
from grader.model.results import Status
from grader.reports.pages import student_page
from grader.review.queue import questions_about, queue
from tests.made_up_course import drive, printed, runnable_in
from tests.support import write

CONFIG = "assignments: {echo: {forbid: [sorted, numpy, qsort, Arrays.sort], %s}}"
USES_BOTH = {"Echo.py": "import numpy\nprint(sorted('<b>'))"}
ANSWER = "{question: uses-%s, verdict: %s, reason: I looked}"


@pytest.fixture
def mark(tmp_path):
    def mark(files, decision="", settings="", top="", output=lambda case: case.id, student="ada"):
        config = f"{top}\n{CONFIG % settings}"
        course = runnable_in(tmp_path, config, decisions=[f"{{{decision}}}"]).course
        folder = write(tmp_path / "work" / student, files)
        runnable = course.runnable(read_one(folder, course.reader, None, course.in_use))
        mark.course = course
        return drive(runnable, lambda case: printed(output(case)))[0]

    return mark


def lines_of(result):
    return [line for question in result.questions for line in question.evidence[0].detail]


def test_each_name_is_a_question_that_shows_its_line_to_everyone(mark):
    result = mark(USES_BOTH)
    assert (result.status, result.score) == (Status.REVIEW, 100)
    assert lines_of(result) == ["Echo.py:2: print(sorted('<b>'))", "Echo.py:1: import numpy"]
    assert "Echo.py:2: print(sorted(&#39;&lt;b&gt;&#39;))" in student_page(result, mark.course, {})
    assert "Echo.py:1: import numpy" in results_for(result, "after_published")["output"]


@pytest.mark.parametrize(
    ("answers", "top", "status", "score"),
    [
        ([("sorted", "pass")], "", Status.REVIEW, 110),
        ([("sorted", "pass"), ("numpy", "pass")], "", Status.MARKED, 110),
        ([("sorted", "fail")], "", Status.MARKED, 10),
        ([("sorted", "fail"), ("numpy", "fail")], "deductions: {forbidden-name: 25}", "marked", 85),
    ],
)
def test_an_answer_allows_one_name_or_costs_the_cases_once(mark, answers, top, status, score):
    written = ", ".join(ANSWER % answer for answer in answers)
    decision = f"answers: [{written}], items: {{report: {{score: 10}}}}"
    result = mark(USES_BOTH, decision, "items: {report: 10}", top)
    assert (result.status, result.score) == (status, score)


def test_a_program_that_earns_nothing_is_told_but_the_marker_is_not_asked(mark):
    result = mark(USES_BOTH, output=lambda case: "no")
    assert [question.code for question in result.questions] == ["unconfirmed-zero"]
    assert "The handout forbids numpy" in student_page(result, mark.course, {})


def test_the_queue_keeps_a_students_own_name_apart_from_real_uses(mark):
    sources = {"ada": "sorted(x)", "bob": "f(sorted)", "cy": "sorted = []", "di": "# sorted"}
    asked = []
    for student, source in sources.items():
        asked += questions_about(mark({"Echo.py": source + "\npass"}, student=student))
    assert [[one.id for one in group.members] for group in queue(asked)] == [["ada", "bob"], ["cy"]]


NOTEBOOK = {
    "cells": [
        {"cell_type": "markdown", "source": "sorted"},
        {"cell_type": "code", "source": "!pip install numpy\nsorted(x)"},
    ]
}
JAVA_MAIN = "public class Echo { public static void main(String[] a) { } }"


@pytest.mark.parametrize(
    ("files", "places"),
    [
        ({"Echo.py": "pass  # see draft", "draft.py": "sorted(x)"}, []),
        (
            {"Echo.py": "import a", "a.py": "from b import f", "b/__init__.py": "sorted"},
            ["b/__init__.py:1"],
        ),
        ({"Echo.js": 'require("./lib");', "lib/index.js": "sorted()"}, ["lib/index.js:1"]),
        ({"Echo.rs": "mod a;\nfn main() {}", "a.rs": "sorted", "b.rs": "sorted"}, ["a.rs:1"]),
        ({"Echo.go": 'import "m/a"\nfunc main() {}', "a/b.go": "sorted"}, ["a/b.go:1"]),
        ({"Echo.cs": "static void Main() { F(); }", "More.cs": "sorted"}, ["More.cs:1"]),
        ({"mine.py": "\nprint(sorted(x))"}, ["mine.py:2"]),
        ({"Echo.c": "int main() { f(); }", "other.c": "void f() { qsort(); }"}, ["other.c:1"]),
        (
            {"Echo.c": '#include "my-sort.h"\nint main() {}', "my-sort.h": "#define S qsort"},
            ["my-sort.h:1"],
        ),
        (
            {
                "Echo.java": JAVA_MAIN,
                "Try.java": "class Try { public static void main(String[] a) { Arrays.sort(a); } }",
            },
            [],
        ),
    ],
)
def test_only_the_files_that_make_up_the_program_count(mark, files, places):
    assert [line.partition(": ")[0] for line in lines_of(mark(files))] == places


def test_a_use_in_a_notebook_names_its_cell(mark):
    (line,) = lines_of(mark({"Echo.ipynb": json.dumps(NOTEBOOK).encode()}))
    assert line.endswith("sorted(x)  # code cell 1, line 2")


def test_the_courses_own_files_do_not_count_even_in_a_students_edited_copy(mark, tmp_path):
    write(
        tmp_path, {"given/Echo.py": "import work\nprint(sorted(work.f()))", "ada/work.py": "pass"}
    )
    files = {
        "Echo.py": "import work, numpy\nsorted(x)",
        "work.py": "def f():\n    return sorted(y)",
    }
    assert lines_of(mark(files, settings="provided: given")) == ["work.py:2: return sorted(y)"]


def test_a_program_that_takes_too_long_to_read_is_asked_about_all_the_same(mark, monkeypatch):
    monkeypatch.setattr("grader.scoring.forbidden._MAX_CPU_SECONDS", -1)
    result = mark({"Echo.py": "pass\n# sorted\nresorted = 1"})
    assert lines_of(result) == ["Echo.py:2: # sorted"]
    assert "too long for us to check" in result.questions[0].evidence[0].message
