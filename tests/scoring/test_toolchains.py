"""Failures that may be due to the course's languages and their versions, and not to the student."""

import pytest

from tests.support import codes, results, verdicts, write


def marked(run, files):
    config = """
        assignments: {a: {main: Calc, reference: ref.py, line_hints: false}}
        languages: [python, java, cpp]
    """
    write(".", {"config.yaml": config, "ref.py": "print(2 * int(input()))"})
    write("testcases/a", {"1.in": "2\n", "2.in": "-3\n"})
    write("submissions/a/ada", files)
    ran = run()
    return ran.exit_code, " ".join(ran.output.split()), results()["ada"]


@pytest.mark.parametrize(
    "files", [{"Calc.js": "1"}, {"src/main.rs": "1"}, {"Calc.c": "1"}, {"Calc.py": "", "a.go": "1"}]
)
def test_a_program_in_a_language_that_the_course_lacks_is_a_question(run, files):
    status, said, result = marked(run, files)
    assert (status, result["status"]) == (1, "review")
    assert f"{list(files)[-1]}, but the course does not accept that language" in said


def test_notes_and_pictures_are_no_program(run):
    status, _, result = marked(run, {"README": "Hi", "notes.md": "Hi", "a.png": "1", "v1.2": "1"})
    assert (status, result["status"]) == (0, "invalid")


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        ("import helpers; helpers.absent", "crash"),
        ("import tools.more; tools.more.absent", "crash"),
        ("from tools import absent", "crash"),
        ("import heapq; heapq.absent", "review"),
        ("from heapq import absent", "review"),
    ],
)
def test_only_what_is_missing_from_pythons_own_modules_is_in_doubt(run, line, verdict):
    code = f"n = int(input())\nif n < 0: {line}\nprint(2 * n)"
    _, _, result = marked(run, {"Calc.py": code, "helpers.py": "x = 1", "tools/more.py": "y = 1"})
    assert verdicts(result) == ["pass", verdict]
    assert "absent" in result["cases"][1]["findings"][0]["message"]


@pytest.mark.parametrize(
    ("files", "may_be_too_new"),
    [
        ({"Calc.py": "def f(x: Later): pass\nclass Later: pass"}, True),
        ({"Calc.py": "print(t'{1}')"}, True),
        ({"Calc.java": "public class Calc { void main() {} }"}, True),
        ({"Calc.java": "class Calc { static void main(String[] a) { IO.println(4); } }"}, True),
        ({"Calc.py": "1 / 0"}, False),
        ({"Calc.py": "import helpers; helpers.absent", "helpers.py": "x = 1"}, False),
    ],
)
def test_the_question_about_a_zero_says_if_a_newer_version_may_help(
    run, grader, files, may_be_too_new
):
    status, said, result = marked(run, files)
    assert (status, "unconfirmed-zero" in codes(result)) == (1, True)
    assert ("may need a newer version" in said) is may_be_too_new
