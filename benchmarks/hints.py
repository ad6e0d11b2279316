"""The search for faulty lines, at its slowest: on programs that no small edit can mend."""

import shutil
import statistics
from pathlib import Path

import click

from benchmarks.workload import CORES, mark

STUDENTS = 8
SIZES = ((1, 4), (60, 40))
"""The number of functions in each program, and the number of public cases."""
# Each language has the text before its functions, one function, and the text after them.
PROGRAMS = {
    "py": (
        "",
        "def f{0}(n):\n    return n + {0} if n < 9 else n * 2\n",
        "print(f0(int(input())))\n",
    ),
    "c": (
        "#include <stdio.h>\n",
        "int f{0}(int n) {{ return n < 9 ? n + {0} : n * 2; }}\n",
        'int main(void) { int n; scanf("%d", &n); printf("%d\\n", f0(n)); }\n',
    ),
    "java": (
        "public class Lab {\n",
        "static int f{0}(int n) {{ return n < 9 ? n + {0} : n * 2; }}\n",
        "public static void main(String[] words) {\n"
        "System.out.println(f0(new java.util.Scanner(System.in).nextInt())); } }\n",
    ),
}


def hints(folder: Path, rounds: int) -> None:
    """Time the search apart from the marking, for each language and size."""
    for extension in PROGRAMS:
        for functions, cases in SIZES:
            course = folder / f"{extension}-{functions}"
            _lay_out(course, extension, functions, cases)
            costs = []
            for _ in range(rounds):
                shutil.rmtree(course / "results", ignore_errors=True)
                costs.append(mark(course))
            marking = statistics.median(cost.seconds for cost in costs)
            search = statistics.median(cost.hint_seconds for cost in costs)
            click.echo(
                f"  .{extension}, {functions} functions, {cases} cases: search {search:.3g} s / "
                f"marks {marking:.3g} s = {search / marking:.2f}, or "
                f"{search * CORES / STUDENTS:.2g} s of one core for each program"
            )


def _lay_out(course: Path, extension: str, functions: int, cases: int) -> None:
    (course / "testcases/lab").mkdir(parents=True)
    (course / "config.yaml").write_text("assignments: {lab: {main: Lab}}\n")
    for number in range(cases):
        (course / f"testcases/lab/{number}.in").write_text(f"{number}\n")
        (course / f"testcases/lab/{number}.ans").write_text(f"{number**5}\n")
    start, function, end = PROGRAMS[extension]
    source = start + "".join(map(function.format, range(functions))) + end
    for number in range(STUDENTS):
        (course / f"submissions/s{number}").mkdir(parents=True)
        (course / f"submissions/s{number}/Lab.{extension}").write_text(source)
