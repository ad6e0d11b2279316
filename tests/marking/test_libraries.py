"""A usual library that is missing raises one question for the whole assignment."""

import json
import subprocess
import sys
import zipfile
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import pytest

from grader.api import Case, Discovery, RecipeFinder
from grader.course.libraries import undecided_libraries, with_allowed_libraries
from grader.languages.builtin import PYTHON
from grader.marking.sequence import FindRecipe
from grader.model.runs import Run
from tests.assignments.custom.test_near_misses import marks, said
from tests.made_up_course import WordKey, drive, printed, runnable_in
from tests.review.conftest import Server
from tests.review.test_near_misses import choose
from tests.support import results, write

SUM = "print(sum(map(int, input().split())))"
# No machine has this made-up library, so the tests don't depend on what is installed.
MADE_UP = "languages: {python: {usual_libraries: {abacus: {package: python3-abacus}}}}"


def missing(module):
    return Run(b"", f"ModuleNotFoundError: No module named '{module}'".encode(), 1, 0.0, None)


def ada(folder, answers=None, settings="{}", decisions="{}"):
    """Return a program as the marker's run sees it, in an assignment that searches for recipes."""
    runnable = runnable_in(folder, f"assignments: {{echo: {settings}}}", decisions=[decisions])
    exercise = with_allowed_libraries(runnable.usual_exercise, answers or {})
    exercise = replace(
        exercise,
        undecided_libraries=undecided_libraries(exercise, answers or {}),
        calibration=(Case(name="first", key=WordKey("first"), points=Fraction(0)),),
        recipe_finder=RecipeFinder(lambda runs: False, search=None),
    )
    program = replace(runnable.program, language=exercise.packaging.languages["python"])
    return replace(runnable, program=program, usual_exercise=exercise)


def marked(runnable, outcome_of):
    """Return the result, and whether a recipe was searched for."""
    result, requests = drive(
        runnable, outcome_of, lambda asked: Discovery() if isinstance(asked, FindRecipe) else None
    )
    return result, any(isinstance(request, FindRecipe) for request in requests)


def test_no_recipe_is_searched_for_while_the_question_is_open(tmp_path):
    result, has_searched = marked(ada(tmp_path), lambda case: missing("numpy"))
    assert [own.title for own in result.questions] == ["Some programs import numpy. Allow it?"]
    assert (result.status, has_searched) == ("review", False)


@pytest.mark.parametrize(
    ("module", "course"),
    [
        ("numpy", {"answers": {"library-numpy": False}}),
        ("numpy", {"settings": "{forbid: [numpy]}"}),
        ("numpy", {"settings": "{forbid: [numpy]}", "answers": {"library-numpy": True}}),
        ("numpy", {"settings": "{languages: {python: {packages: python3-numpy}}}"}),
        ("numpy.nothing", {"answers": {"library-numpy": True}}),
        ("unusual", {}),
    ],
)
def test_any_other_missing_module_is_a_question_about_that_student(tmp_path, module, course):
    result, has_searched = marked(ada(tmp_path, **course), lambda case: missing(module))
    assert ([own.code for own in result.questions], has_searched) == (["missing-module"], True)


def test_a_student_who_has_been_ruled_on_raises_no_question(tmp_path):
    runnable = ada(tmp_path, decisions="{review: {verdict: fail, reason: It needs numpy}}")
    result, has_searched = marked(runnable, lambda case: missing("numpy"))
    assert (result.status, result.score, has_searched) == ("marked", 0, True)


def test_the_search_is_not_held_up_by_a_question_that_no_marked_case_raises(tmp_path):
    def outcome_of(case):
        return missing("numpy") if case.name == "first" else printed("")

    assert marked(ada(tmp_path), outcome_of)[1]


def test_an_allowed_library_that_the_courses_image_lacks_costs_no_mark(tmp_path):
    runnable = ada(tmp_path, {"library-numpy": True}, "{languages: {python: {image: own}}}")
    result, has_searched = marked(runnable, lambda case: missing("numpy"))
    assert (result.status, result.score, has_searched) == ("error", None, False)
    assert "the image own lacks it" in result.cases[0].cause.message
    assert runnable.program.language.packages == ()


def test_matplotlib_opens_no_window_unless_the_course_says_so():
    assert PYTHON.allowing(["matplotlib"]).environment["MPLBACKEND"] == "Agg"
    own = replace(PYTHON, environment={"MPLBACKEND": "svg"})
    assert own.allowing(["matplotlib"]).environment["MPLBACKEND"] == "svg"


def lay_out(library, config=""):
    assignments = "assignments: {sum: {reference: ref.py}, other: {reference: ref.py}}\n"
    files = {"config.yaml": assignments + config, "ref.py": SUM}
    for name in ("sum", "other"):
        files |= {f"testcases/{name}/1.in": "1 2", f"testcases/{name}/2.in": "3 4"}
    write(".", files)
    uses = f"import {library}\nname = {library}.__name__\n{SUM}"
    write("submissions/sum", {"ada/Sum.py": SUM, "bob/Sum.py": uses})
    write("submissions/sum", {"cy/Sum.py": f"import {library}\n{SUM}"})


def answer(library, verdict):
    given = {"question": f"library-{library}", "verdict": verdict, "reason": "The handout says."}
    write(".", {"overrides.yaml": json.dumps({"sum": {"whole assignment": {"answers": given}}})})


def test_after_a_no_each_student_gets_a_repair_or_a_question(run):
    lay_out("abacus", MADE_UP)
    asked = said(run())
    assert asked.count("Allow it?") == 1
    assert "Some programs import abacus. Allow it? It affects 2 students: bob, cy." in asked

    answer("abacus", "fail")
    asked = said(run())
    assert "Allow it?" not in asked
    assert asked.count("With a small repair it would get") == 1
    assert marks() == {"ada": ("marked", 2), "bob": ("review", 0), "cy": ("review", 0)}


def test_without_an_image_a_yes_says_what_to_install(run):
    lay_out("abacus", MADE_UP)
    answer("abacus", "pass")
    assert "Install it, and run again. On Debian it is in python3-abacus." in said(run())
    assert marks() == {"ada": ("marked", 2), "bob": ("error", None), "cy": ("error", None)}


def test_a_yes_reaches_the_kit_and_the_autograder_of_that_assignment(grader, bubblewrap):
    lay_out("abacus", MADE_UP)
    answer("abacus", "pass")
    for name in ("sum", "other"):
        grader(
            "gradescope", "--assignment", name, "--out", f"{name}.zip", "--sandbox", "bubblewrap"
        )
        with zipfile.ZipFile(f"{name}.zip") as upload:
            assert (b"python3-abacus" in upload.read("setup.sh")) == (name == "sum")

    assert grader("kit", "--sandbox", "bubblewrap").exit_code == 0
    command = [sys.executable, "check.pyz", "submissions/sum/bob", "--assignment", "sum"]
    checked = subprocess.run(command, capture_output=True, text=True)
    assert "The course allows abacus" in checked.stdout + checked.stderr


@pytest.mark.slow
def test_a_yes_in_the_web_app_builds_the_image_and_marks_the_programs(grader, docker):
    def run():
        return grader("run", "submissions", "--sandbox", "docker")

    lay_out("prettytable")
    write("submissions/other", {"dee/Other.py": SUM})
    assert said(run()).count("Allow it?") == 1

    server = Server("--marker", "ann")
    try:
        choose(server, "import prettytable", "Allow prettytable")
        server.fetch("undo", {"_": ""})
        assert "import prettytable. Allow it?" in server.fetch()[2]
        choose(server, "import prettytable", "Allow prettytable")
    finally:
        server.stop()
    assert set(marks().values()) == {("marked", 2)}
    toolchains = json.loads(Path("results/results.json").read_text())["toolchains"]
    assert sorted(toolchains) == ["python", "python with prettytable"]

    later = f"import prettytable\n{SUM}"
    write("submissions", {"sum/eve/Sum.py": later, "other/fay/Other.py": later})
    assert "other: Some programs import prettytable" in said(run())
    assert (results()["eve"]["score"], results()["fay"]["status"]) == (2, "review")
