"""A compiled program is built again, to find its crash or its uninitialised variable."""

import subprocess
import sys

from tests.support import results, write

COURSE = {
    "config.yaml": "assignments: {sum: {main: Main, try_edits: false, limits: {cpu_seconds: 0.3}}}",
    "testcases/sum/one.in": "3\n",
    "testcases/sum/one.out": "6\n",
}


def c_program(body):
    """Return a program with `body` on line 3, in a function that line 5 calls."""
    return (
        "#include <stdio.h>\n#include <string.h>\nint sum(int n) { "
        f"{body}\n"
        '}\nint main() { int n; scanf("%d", &n); printf("%d\\n", sum(n)); }'
    )


def hints(result):
    return {own["code"]: own for own in result["findings"] if own["role"] == "hint"}


def line_numbers(hint):
    return [int(line.partition(":")[2].split()[0]) for line in hint["detail"]]


def test_a_crash_or_a_hang_is_shown_with_its_callers(grader, sandbox):
    programs = {
        "null/Main.c": c_program("int *total = 0; return *total;"),
        "overrun/Main.c": c_program("char text[2]; memset(text, 1, 30 * n); return 0;"),
        "zero/Main.c": c_program("return 6 / (n - 3);"),
        "recursion/Main.c": c_program("return n + sum(n - 1);"),
        "throws/Main.cpp": c_program("throw n;"),
        "hangs/Main.c": c_program("while (n) n |= 1;"),
    }
    write(".", COURSE)
    write("submissions/sum", programs)
    grader("run", "submissions", "--sandbox", sandbox.name)
    found = {id: hints(result) for id, result in results().items()}
    for id in ("null", "overrun", "zero", "throws"):
        assert line_numbers(found[id]["crash-line"]) == [3, 5]
    assert line_numbers(found["hangs"]["hang-line"]) == [3, 5]
    assert "outside an array" in found["overrun"]["crash-line"]["message"]
    recursion = found["recursion"]["crash-line"]
    assert "It ran out of stack" in recursion["message"]
    assert (
        recursion["detail"][-1]
        == "called repeatedly from Main.c:3  int sum(int n) { return n + sum(n - 1);"
    )


def test_a_rust_panic_is_shown_with_its_callers(grader, docker):
    source = 'fn sum(all: &[i32]) -> i32 {\nall[5] }\nfn main() {\nprintln!("{}", sum(&[1])); }'
    write(".", {**COURSE, "submissions/sum/ada/Main.rs": source})
    grader("run", "submissions", "--sandbox", "docker")
    assert line_numbers(hints(results()["ada"])["crash-line"]) == [2, 4]


def test_an_uninitialised_variable_is_named_only_if_its_value_matters(run):
    programs = {
        "matters/Main.c": c_program("int total;\nwhile (n) total += n--; return total + 1;"),
        "harmless/Main.c": c_program("int sign; if (n > 0) sign = 1; return sign * n * n;"),
    }
    write(".", COURSE)
    write("submissions/sum", programs)
    run()
    hint = hints(results()["matters"])["uninitialised-variable"]
    assert ("that total may be read" in hint["message"], line_numbers(hint)) == (True, [3, 4])
    assert "uninitialised-variable" not in hints(results()["harmless"])


def test_the_kit_shows_the_stack_of_a_crash(grader, bubblewrap):
    write(".", {**COURSE, "work/Main.c": c_program("return 6 / (n - 3);")})
    assert grader("kit", "--sandbox", "bubblewrap").exit_code == 0
    words = [sys.executable, "-I", "-S", "check.pyz", "work"]
    printed = subprocess.run(words, capture_output=True, text=True).stdout
    assert "Main.c:3  int sum(int n) { return 6 / (n - 3);" in printed
    assert "called from Main.c:5" in printed
