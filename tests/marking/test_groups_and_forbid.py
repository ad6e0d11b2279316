"""One course with groups, a bonus and a forbidden name, through each command that a user has."""

import csv
import subprocess
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.bundles.test_gradescope import container, mark, put  # noqa: F401
from tests.review.conftest import Server
from tests.review.test_near_misses import choose
from tests.support import results, write

CONFIG = """\
assignments:
  top:
    reference: top.py
    mistakes: mistakes
    forbid: [sorted]
    groups:
      sample: 0
      small: {points: 40, all_or_nothing: true, needs: sample}
      large: {points: 60, needs: small}
      extra: {points: 5, bonus: true}
"""
INPUTS = {
    "sample/a": "0 -5",
    "small/b": "1 2",
    "small/c": "4 3",
    "secret/small/d": "5 7 6",
    "secret/large/e": "10 30 20 5",
    "extra/f": "8 9 1 2 3",
}
RIGHT = "numbers = list(map(int, input().split()))\nprint(max(numbers))\n"
IN_BUBBLEWRAP = ("--sandbox", "bubblewrap")


def wrong_if(condition):
    return RIGHT.replace("max(numbers)", f"-1 if {condition} else max(numbers)")


@pytest.fixture(autouse=True)
def _course(grader, bubblewrap):
    write(".", {"config.yaml": CONFIG, "top.py": RIGHT})
    write("mistakes", {"zero.py": "# 0 can be the largest.\n" + wrong_if("0 in numbers")})
    write("testcases/top", {f"{name}.in": text for name, text in INPUTS.items()})
    programs = {
        "ada": RIGHT,
        "bob": wrong_if("len(numbers) == 3"),
        "cy": wrong_if("len(numbers) > 3"),
        "dee": RIGHT.replace("max(numbers)", "sorted(numbers)[-1]"),
        "eve": wrong_if("len(numbers) == 5"),
    }
    write("submissions", {f"{id}/Top.py": text for id, text in programs.items()})


def test_the_reports_add_up_and_the_web_app_settles_a_forbidden_name(grader, run):
    assert run().exit_code == 1
    marks = {id: (own["status"], own["score"]) for id, own in results().items()}
    assert marks == {
        "ada": ("marked", 105),
        "bob": ("marked", 5),
        "cy": ("marked", 40),
        "dee": ("review", 105),
        "eve": ("marked", 100),
    }
    for row in csv.DictReader(Path("results/marks.csv").read_text().splitlines()):
        columns = [float(row[group]) for group in ("sample", "small", "large", "extra")]
        assert (sum(columns), row["max_score"]) == (float(row["score"]), "100")
    assert "all or nothing" in Path("results/junit.xml").read_text()
    shown = grader("show", "bob", "--for-student").output
    assert ("all or nothing" in shown, "d/small" in shown) == (True, False)

    server = Server("--marker", "ann")
    try:
        page = server.fetch("submission?assignment=top&id=bob")[2]
        assert "Not passed: d/small" in page
        choose(server, "Uses sorted", "Take 100% off")
    finally:
        server.stop()
    assert (run().exit_code, results()["dee"]["score"]) == (0, 0)
    assert "100% off for using something" in Path("results/feedback/top/dee.html").read_text()


def test_a_check_needs_no_bonus_and_one_case_is_not_held_to_its_group(grader):
    def check(id, *options):
        return grader("check", f"submissions/{id}", *IN_BUBBLEWRAP, *options)

    missed_the_bonus = check("eve", "--junit", "junit.xml")
    assert (missed_the_bonus.exit_code, "1 bonus case" in missed_the_bonus.output) == (0, True)
    assert ElementTree.parse("junit.xml").find("testsuite").get("failures") == "0"
    assert "small, you must also pass some hidden cases" in check("bob").output
    assert "hidden" not in check("bob", "--only", "b").output


def test_a_case_with_no_points_catches_a_mistake_if_a_group_needs_it(grader):
    assert grader("audit", *IN_BUBBLEWRAP).exit_code == 0
    write(".", {"config.yaml": CONFIG.replace(", needs: sample", "")})
    assert grader("audit", *IN_BUBBLEWRAP).exit_code == 1


def test_the_kit_finds_a_forbidden_name_and_has_a_lexer_only_if_it_needs_one(grader):
    grader("kit", *IN_BUBBLEWRAP)
    write("java", {"Top.java": "class Top { public static void main(String[] sorted) {} }"})
    for folder, line in (("submissions/dee", "Top.py:2: print(sorted("), ("java", "Top.java:1")):
        command = [sys.executable, "-I", "-S", "check.pyz", folder, "--junit", "junit.xml"]
        checked = subprocess.run(command, capture_output=True, text=True)
        assert (checked.returncode, checked.stderr, line in checked.stdout) == (1, "", True)
        assert 'name="forbidden names"' in Path("junit.xml").read_text()

    write(".", {"config.yaml": CONFIG.replace("forbid: [sorted]", "try_edits: false")})
    grader("kit", *IN_BUBBLEWRAP)
    assert not any("pygments" in name for name in zipfile.ZipFile("check.pyz").namelist())


def test_the_kit_has_a_working_lexer_for_each_language(grader):
    grader("kit", *IN_BUBBLEWRAP)
    script = """
import pickle, pkgutil, sys
sys.path.insert(0, "check.pyz")
from grader.languages.tokens import lexer_for
course = pickle.loads(pkgutil.get_data("grader", "course.pickle"))[0]
for language in course.exercises["top"].packaging.languages.values():
    print(lexer_for(language).name)
"""
    lexers = subprocess.check_output([sys.executable, "-I", "-S", "-c", script], text=True)
    assert {"Python", "C++", "Matlab"} <= set(lexers.splitlines())
    assert "Text only" not in lexers


def test_gradescope_applies_the_rules_and_shows_a_forbidden_line(grader, container):  # noqa: F811
    grader("gradescope", *IN_BUBBLEWRAP)
    put(
        container,
        {"source/autograder.pyz": zipfile.ZipFile("autograder.zip").read("autograder.pyz")},
    )
    program = Path("submissions/bob/Top.py").read_text() + "sorted(numbers)\n"
    report = mark(container, {"Top.py": program})
    assert report["score"] == sum(test["score"] for test in report["tests"]) == 5
    assert "Top.py:3: sorted(numbers)" in report["output"]
    assert "all or nothing" not in report["output"]
