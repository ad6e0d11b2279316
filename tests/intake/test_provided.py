"""The course's own files, laid over every program."""

import subprocess
import sys
from pathlib import Path

import pytest

from grader.course.loading import load_course
from grader.intake.notebooks import write_code_cells
from tests.support import codes, results, verdicts, write

CASES = {"testcases/a/1.in": "2\n", "testcases/a/2.in": "5\n"}
PYTHON = {
    "provided/main.py": "import work, util\nprint(util.show(work.twice(int(input()))))\n",
    "provided/util.py": "def show(n):\n    return f'<{n}>'\n",
    "reference/work.py": "def twice(n):\n    return 2 * n\n",
}
TWICE = PYTHON["reference/work.py"]
C = {
    "provided/main.c": '#include <stdio.h>\n#include "twice.h"\n'
    'int main(void) { int n; scanf("%d", &n); printf("%d\\n", twice(n)); }',
    "provided/twice.h": "int twice(int n);\nint add(int a, int b);\n",
    "provided/lib/add.c": "int add(int a, int b) { return a + b; }\n",
    "reference/twice.c": '#include "twice.h"\nint twice(int n) { return add(n, n); }\n',
}


def course(files, submissions, settings="main: main", line_hints=False):
    config = (
        f"assignments:\n  a:\n    {settings}\n    reference: reference\n    provided: provided\n"
    )
    config += f"    line_hints: {str(line_hints).lower()}\n"
    write(".", {"config.yaml": config, **CASES, **files})
    write("submissions/a", submissions)


def scores():
    return {id: result["score"] for id, result in results().items()}


def test_a_driver_runs_the_students_module_wherever_it_is(run):
    submissions = {
        "plain/work.py": TWICE,
        "nested/hw/src/work.py": TWICE,
        "nested/hw/src/test_work.py": "import work\nif __name__ == '__main__':\n    print(1)",
        "misnamed/answer.py": TWICE,
        "notebook/Work.ipynb": write_code_cells([TWICE]),
        "edited/work.py": TWICE,
        "edited/main.py": "print('debugging')",
        "edited/Util.py": "show = None",
        "hides/work.py": TWICE,
        "hides/util/__init__.py": "show = None",
    }
    course(PYTHON, submissions)
    assert run().exit_code == 0
    assert set(scores().values()) == {2}
    assert codes(results()["plain"]) == []
    assert "provided-file" in codes(results()["edited"])


def test_a_students_copy_never_replaces_the_courses(run):
    forged = {"ada/main.py": "print('<%d>' % (2 * int(input())))", "bob/main.py": "print('<4>')"}
    course(PYTHON, {**forged, "ada/work.py": "def twice(n):\n    return 4\n"})
    run()
    assert scores() == {"ada": 1, "bob": 0}
    assert "which replaces the submitted one" in results()["bob"]["findings"][0]["message"]
    assert results()["bob"]["status"] == "review"


def test_a_newer_copy_of_any_file_that_the_driver_uses_is_tried(run):
    driver = "import one, two\nn = int(input())\nprint(one.f(n), two.g(n))"
    one, two = "def f(n):\n    return n\n", "def g(n):\n    return 2 * n\n"
    files = {"provided/main.py": driver, "reference/one.py": one, "reference/two.py": two}
    course(files, {"ada/one.py": one, "ada/two.py": "g = lambda n: 4", "ada/two (1).py": two})
    assert run().exit_code == 1
    assert "better-program" in codes(results()["ada"])


def test_work_beside_an_untouched_starter_is_found_and_can_be_chosen(run):
    course(PYTHON, {"ada/work.py": "def twice(n):\n    return 4\n", "ada/work_final.py": TWICE})
    assert run().exit_code == 1
    assert "better-program" in codes(results()["ada"])
    write(".", {"overrides.yaml": "a:\n  ada:\n    recipe: {main: work_final.py}\n"})
    assert (run().exit_code, scores()) == (0, {"ada": 2})


def test_changing_a_provided_file_marks_again_but_keeps_the_attempt(grader, run):
    course(PYTHON, {"ada/work.py": "def twice(n):\n    return n * n\n"})
    run()
    before = results()["ada"]
    write(".", {"provided/util.py": "def show(n):\n    return n % 3\n"})
    assert "may be out of date" in " ".join(grader("show", "ada").output.split())
    write(".", {"testcases/a/2.in": "3\n"})
    run()
    after = results()["ada"]
    assert (before["score"], after["score"], after["version"]) == (1, 2, before["version"])


def test_c_is_linked_with_the_provided_sources_once(run):
    right = C["reference/twice.c"]
    submissions = {
        "plain/twice.c": right,
        "misnamed/mine.c": right,
        "misnamed/a_test.c": "int main() { return twice(1); }",
        "copies/twice.c": right,
        "copies/add.c": C["provided/lib/add.c"],
        "copies/twice.h": "#error old",
        "own-main/twice.c": right + "int main() { return twice(1); }",
        "own-test/twice.c": right,
        "own-test/try.c": "int main() { return twice(1); }",
        "python/twice.py": "print(2 * int(input()))",
    }
    course(C, submissions)
    run()
    assert scores() == {
        "copies": 2,
        "misnamed": 2,
        "own-main": 2,
        "own-test": 2,
        "plain": 2,
        "python": 0,
    }
    assert results()["python"]["status"] == "review"


def test_work_may_be_all_in_a_header(run):
    driver = '#include <iostream>\n#include "Box.h"\n'
    driver += "int main() { int n; std::cin >> n; std::cout << Box<int>{n}.twice(); }"
    box = "template <class T> struct Box { T n; T twice() { return 2 * n; } };"
    submissions = {
        "ada/Box.h": box,
        "bob/hw/Box.h": box,
        "bob/hw/Box.cpp": "",
        "bob/hw/try.cpp": '#include "Box.h"\nint main() {}',
        "cy/Box.h": box.replace("2 * n", "4"),
        "cy/Box (1).h": box,
    }
    course({"provided/main.cpp": driver, "reference/Box.h": box}, submissions)
    run()
    assert scores() == {"ada": 2, "bob": 2, "cy": 1}
    assert "better-program" in codes(results()["cy"])


def test_each_misnamed_file_gets_the_name_that_the_driver_uses(run):
    driver = "import one, two\nn = int(input())\nprint(one.f(n), two.g(n))"
    one, two = "def f(n):\n    return n\n", "def g(n):\n    return 2 * n\n"
    files = {"provided/main.py": driver, "reference/one.py": one, "reference/two.py": two}
    course(files, {"ada/one-1.py": one, "ada/Two-1.py": two})
    assert (run().exit_code, scores()) == (0, {"ada": 2})


def test_without_a_reference_the_driver_shows_what_the_work_must_be_called(run):
    config = "assignments:\n  a: {main: main, provided: provided}\n"
    answers = {"testcases/a/1.ans": "<4>", "testcases/a/2.ans": "<10>"}
    write(
        ".", {**PYTHON, **CASES, **answers, "config.yaml": config, "submissions/ada/hw.py": TWICE}
    )
    assert (run().exit_code, scores()) == (0, {"ada": 2})


def test_a_library_that_the_driver_imports_is_not_taken_for_the_work(tmp_path):
    settings = "{main: main, provided: main.py, languages: {python: {packages: [python3-numpy]}}}"
    write(tmp_path, {"config.yaml": f"assignments:\n  a: {settings}", "main.py": "import numpy"})
    assert load_course(tmp_path / "config.yaml").exercises["a"].packaging.own_names == ()


def test_a_header_is_there_for_the_reference_the_mistakes_and_the_students(grader, run):
    def program(body):
        return (
            f'#include <stdio.h>\n#include "two.h"\nint main() {{ int n; scanf("%d", &n); {body} }}'
        )

    right, wrong = program('printf("%d", n * TWO);'), program('printf("%d", n + TWO);')
    files = {"provided/two.h": "#define TWO 2", "reference/prog.c": right}
    files["wrong/adds.c"] = "// Multiply.\n" + wrong
    course(files, {"ada/prog.c": right, "bob/prog.c": wrong}, "main: prog\n    mistakes: wrong")
    assert (run().exit_code, scores()) == (0, {"ada": 2, "bob": 1})
    assert "Multiply." in grader("show", "bob").output


def test_java_is_built_against_a_provided_jar_in_the_kit_too(grader, run):
    library = (
        "package lib; public class Sums { public static int add(int a, int b) { return a+b; } }"
    )
    write(".", {"build/lib/Sums.java": library, "provided/.gitkeep": ""})
    subprocess.run(["javac", "lib/Sums.java"], cwd="build", check=True)
    subprocess.run(["jar", "cf", "../provided/sums.jar", "lib/Sums.class"], cwd="build", check=True)
    driver = """\ufeffpublic class Driver { public static void main(String[] words) {
        System.out.println(Twice.of(new java.util.Scanner(System.in).nextInt())); } }"""
    right = "public class Twice { public static int of(int n) { return lib.Sums.add(n, n); } }"
    submissions = {
        "ada/Twice.java": right,
        "ada/Scratch.java": "class Scratch { public static void main(String[] w) { Twice.no(); } }",
        "bob/src/hw/Twice.java": "package hw;\n" + right,
    }
    course(
        {"provided/Driver.java": driver, "reference/Twice.java": right}, submissions, "main: Driver"
    )
    assert (run().exit_code, scores()) == (0, {"ada": 2, "bob": 2})
    grader("kit", "--sandbox", "bubblewrap")
    write("mine", {"Twice.java": right})
    assert subprocess.run([sys.executable, "-I", "-S", "check.pyz", "mine"]).returncode == 0


@pytest.mark.parametrize(
    ("files", "settings", "message"),
    [
        (
            {**PYTHON, "provided/work.py": "def twice(n):\n    pass\n"},
            "main: main",
            "config.yaml:5: provided has work.py, which would replace a different file",
        ),
        ({**PYTHON, "provided/work.py": TWICE}, "main: main", "config.yaml:5: provided holds the"),
        (
            {
                "provided/Twice.py": "# Put your solution here.\nprint(input())",
                "reference/solution.py": "print(2 * int(input()))",
            },
            "main: Twice",
            "it passes every case without the reference's code",
        ),
        (
            {
                "provided/Twice.c": "#include <stdio.h>\nint main() { putchar(getchar()); }",
                "reference/solution.c": '#include <stdio.h>\nint main() { puts("4"); }',
            },
            "main: Twice",
            "it passes every case without the reference's code",
        ),
    ],
    ids=["starter", "solution", "starter-as-main", "starter-as-main-in-c"],
)
def test_providing_the_starter_or_the_solution_is_an_error(run, files, settings, message):
    course(files, {"ada/work.py": TWICE}, settings)
    outcome = run()
    assert outcome.exit_code == 2
    assert message in " ".join(outcome.output.split())


@pytest.mark.parametrize("path", [".", "wrong", "testcases/a/1.in"])
def test_no_solution_or_case_can_be_provided(run, path):
    files = {**PYTHON, "wrong/one.py": "# Double it.\ntwice = abs"}
    course(files, {"ada/work.py": TWICE}, "main: main\n    mistakes: wrong")
    config = Path("config.yaml")
    config.write_text(config.read_text().replace("provided: provided", f"provided: {path}"))
    assert "which students must not be given" in " ".join(run().output.split())


@pytest.mark.parametrize("command", ["", "languages: {python: {run: 'python3 main.py'}}"])
def test_a_students_crash_is_not_blamed_on_the_course(run, command):
    main = "main: work\n    " if command else "main: main"
    course(
        PYTHON,
        {"ada/work.py": "def twice(n):\n    return n / 0\n"},
        main + command,
        line_hints=True,
    )
    run()
    ada = results()["ada"]
    assert (ada["status"], verdicts(ada)) == ("review", ["crash", "crash"])
    assert ada["cases"][0]["findings"][0]["detail"] == ["work.py:2  return n / 0"]


def test_a_crash_or_a_hang_in_a_provided_library_shows_the_students_own_line(run):
    library = "def show(n):\n    while n == 5:\n        pass\n    return n + 0\n"
    program = "import util\ndef twice(n):\n    return util.show(n if n == 5 else None)\n"
    settings = "main: main\n    limits: {cpu_seconds: 0.5}"
    course(
        {**PYTHON, "provided/util.py": library}, {"ada/work.py": program}, settings, line_hints=True
    )
    run()
    ada = results()["ada"]
    assert verdicts(ada) == ["crash", "timeout"]
    quoted = ["work.py:3  return util.show(n if n == 5 else None)"]
    assert [case["findings"][0]["detail"] for case in ada["cases"]] == [quoted, quoted]
