"""A program that builds with some usual compiler builds here."""

import os
import subprocess

import pytest

from grader.languages.builtin import CPP, C
from grader.model.runs import Command, Limit, Limits, Run
from grader.runner.job import RetryingSession
from tests.support import RIGHT_PYTHON, codes, course_with, results, verdicts

ONE_RUN = "assignment: three-digits\ncases: [{name: a, start: 320, goal: 110, algorithms: D}]"
ANSWER = 'puts("320,220,210,110\\n320,220,210,110");'


def program(top="", body=""):
    return f"#include <stdio.h>\n{top}\nint main(int n, char **words) {{ {body} {ANSWER} }}\n"


JAVA_8 = """
import java.util.*;
public class ThreeDigits {
    static void yield(String line) { System.out.println(line); }
    public static void main(String[] _) { yield("320,220,210,110"); yield("320,220,210,110"); }
}"""
JAVA_21 = """
public class ThreeDigits {
    public static void main(String[] words) {
        var lines = new java.util.ArrayList<>(java.util.List.of("320,220,210,110"));
        System.out.println(lines.getFirst() + "\\n" + lines.removeFirst());
    }
}"""
DIALECT, HEADERS = "other-dialect", "header-folder"
PROGRAMS = {
    "c-warnings": (
        {"ThreeDigits.c": program("f() { return; }", 'int *p = 1; char *q = p; f(); atoi("1");')},
        [],
    ),
    "c-23": ({"ThreeDigits.c": program(body="bool b = true; void *p = nullptr;")}, [DIALECT]),
    "c-inline": ({"ThreeDigits.c": program("inline int f() { return 1; }", "f();")}, [DIALECT]),
    "c-own-getline": ({"ThreeDigits.c": program("int getline;")}, [DIALECT]),
    "cpp-20": (
        {"ThreeDigits.cpp": program("#include <set>", "std::set<int>().contains(1);")},
        [DIALECT],
    ),
    "cpp-14": ({"ThreeDigits.cpp": program("void f() throw(int) {}")}, [DIALECT]),
    "cpp-cstdint": (
        {
            "ThreeDigits.cpp": program(
                "#include <string>\nusing namespace std;\nuint8_t count;", "count = 1;"
            )
        },
        [DIALECT],
    ),
    "cpp-algorithm": (
        {
            "ThreeDigits.cpp": program(
                "#include <functional>\nusing namespace std;\nint queue[2];",
                "sort(queue, queue + 2);",
            )
        },
        [DIALECT],
    ),
    "headers": (
        {
            "src/ThreeDigits.c": program('#include "a/one.h"\n#include <search.h>', "ONE + TWO;"),
            "include/a/one.h": "#define ONE 1",
            "lib/search.h": "#define TWO 2",
        },
        ["nested-folder", HEADERS],
    ),
    "headers-and-dialect": (
        {"ThreeDigits.c": program('#include "one.h"'), "inc/one.h": "bool one;"},
        [DIALECT, HEADERS],
    ),
    "draft": ({"ThreeDigits.c": program(), "old.c": "int half("}, ["sources-left-out"]),
    "java-8": ({"ThreeDigits.java": JAVA_8}, [DIALECT]),
    "java-21": ({"ThreeDigits.java": JAVA_21}, []),
    "python-3.12": ({"ThreeDigits.py": "f'{'a'}'\n" + RIGHT_PYTHON}, []),
}


def test_other_dialects_and_header_folders_are_tried_and_recorded(grader, docker):
    files = {f"{id}/{n}": text for id, (own, _) in PROGRAMS.items() for n, text in own.items()}
    course_with(files, cases=ONE_RUN)
    # The second run has only the store to say what worked.
    for _ in range(2):
        grader("run", "submissions", "--sandbox", "docker")
        marked = {id: (result["score"], codes(result)) for id, result in results().items()}
        assert marked == {id: (1, found) for id, (_, found) in PROGRAMS.items()}
    assert "-std=gnu++20" in grader("show", "cpp-20").output


def test_the_error_shown_is_the_one_that_no_dialect_forgives(grader, run):
    source = program('#include "one.h"', "bool b = true; int x = misspelt;")
    course_with({"ada/ThreeDigits.c": source, "ada/include/one.h": ""}, cases=ONE_RUN)
    assert "misspelt" in run().output
    assert verdicts(results()["ada"]) == ["build-error"]


@pytest.mark.parametrize("language", [C, CPP], ids=lambda language: language.name)
def test_char_is_signed_where_the_compilers_default_is_not(tmp_path, language):
    compiler, *options = language.build
    (tmp_path / "a.c").write_text("int main() { char c = -1; return c != -1; }")
    options = ["a.c" if word == "{sources}" else word for word in options]
    subprocess.run([compiler, "-funsigned-char", *options], cwd=tmp_path, check=True)
    assert subprocess.run(tmp_path / ".program").returncode == 0


def test_compiled_matlabs_banner_is_not_part_of_the_answer(run):
    script = """
        echo ------------------------------------------
        echo Setting up environment variables
        echo ---
        echo LD_LIBRARY_PATH is .:/opt/mcr/v914/runtime/glnxa64:/opt/mcr/v914/bin/glnxa64
        echo 320,220,210,110; echo 320,220,210,110
    """
    config = "languages: {matlab: {run: 'sh {main}', version: echo compiled}}"
    course_with({"ada/ThreeDigits.m": script}, config, ONE_RUN)
    assert (run().exit_code, verdicts(results()["ada"])) == (0, ["pass"])


@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM", "SIGHUP"])
def test_a_signal_is_the_programs_crash_only_if_it_comes_again(grader, name):
    # Under nohup, a program would inherit a SIGHUP that is ignored.
    kill = "import os, signal; signal.signal(signal.SIGHUP, signal.SIG_DFL); "
    kill += f"os.kill(os.getpid(), signal.{name})"
    flag = os.path.abspath("signalled")
    once = f"import os\nif not os.path.exists({flag!r}): open({flag!r}, 'w'); {kill}\n"
    submissions = {"once/ThreeDigits.py": once + RIGHT_PYTHON, "always/ThreeDigits.py": kill}
    course_with(submissions, cases=ONE_RUN)
    grader("run", "submissions", "--sandbox", "none")
    assert [verdicts(results()[id]) for id in ("once", "always")] == [["pass"], ["crash"]]


@pytest.mark.parametrize(
    ("status", "limit", "tries"), [(143, None, 2), (-9, Limit.CPU, 1), (-11, None, 1), (1, None, 1)]
)
def test_only_an_unexplained_signal_is_tried_again(status, limit, tries):
    commands = []

    class Session:
        def run(self, command, keep):
            commands.append(command)
            return Run(b"", b"", status, 0, limit)

    RetryingSession(Session()).run(Command(("java",), Limits()))
    assert len(commands) == tries
