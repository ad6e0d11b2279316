"""Stdin is a file unless a command asks for a line at a time, in every sandbox."""

from dataclasses import replace

import pytest

from grader.languages.builtin import JAVA, PYTHON, C
from grader.model.runs import MAX_TYPED_LINES, Command, Limit, Limits
from grader.sandbox.base import Workspace
from grader.sandbox.host import HostSandbox
from grader.util.hashing import digest
from tests.support import Silence

LIMITS = Limits(cpu_seconds=20, memory_mb=768, processes=96, disk_mb=16, output_mb=8)
LINES = b"one\n\nthree 3\r\nlast"
NUMBERS = b"".join(b"%d\n" % number for number in range(30))
SHOW_EACH_READ = "import os\nprint(list(iter(lambda: os.read(0, 999), b'')))"


@pytest.fixture(params=["docker", "bubblewrap", "podman", "none"])
def sandbox(request):
    return HostSandbox() if request.param == "none" else request.getfixturevalue(request.param)


def run_python(sandbox, code, stdin, limits=LIMITS, by_line=True):
    with sandbox.open(PYTHON, Workspace({"a.py": code.encode()}), limits) as session:
        return session.run(Command(("python3", "a.py"), limits, stdin=stdin, by_line=by_line))


def run_java(sandbox, body, times=1, by_line=True):
    if sandbox.name == "docker" and not sandbox.is_prepared(JAVA):
        pytest.skip("this engine has no Java image")
    sandbox.prepare(JAVA, Silence())
    source = f"class A {{ public static void main(String[] a) throws Exception {{ {body} }} }}"
    with sandbox.open(JAVA, Workspace({"A.java": source.encode()}), LIMITS) as session:
        assert session.run(Command(("javac", "A.java"), LIMITS), keep=True).succeeded
        command = Command(("java", "-Xmx64m", "A"), LIMITS, stdin=NUMBERS, by_line=by_line)
        return {session.run(command).stdout for _ in range(times)}


def test_each_read_gets_one_line(sandbox):
    run = run_python(sandbox, SHOW_EACH_READ, LINES)
    assert run.stdout.decode() == f"{LINES.splitlines(keepends=True)}\n"


@pytest.mark.parametrize(
    "reading",
    [
        "sys.stdin.buffer.read()",
        "b''.join(iter(lambda: os.read(0, 1), b''))",
        "open('/dev/stdin', 'rb').read()",
        "subprocess.check_output('cat')",
        "b''.join(iter(lambda: poller.poll() and os.read(0, 99), b''))",
    ],
)
def test_every_way_of_reading_gets_it_all(sandbox, reading):
    setup = "import os, select, subprocess, sys\npoller = select.poll()\npoller.register(0)\n"
    run = run_python(sandbox, f"{setup}os.write(1, {reading})", LINES)
    assert (run.stdout, run.succeeded) == (LINES, True)


def test_a_program_that_never_waits_gets_its_lines(sandbox):
    code = "import os, sys\nos.set_blocking(0, False)\nwhile sys.stdin.buffer.read() != b'2\\n': 0"
    assert run_python(sandbox, code, b"1\n2\n").succeeded


def test_java_may_open_a_scanner_for_each_question(sandbox):
    body = """for (int i = 0; i < 30; i++)
        System.out.println(new java.util.Scanner(System.in).nextInt());"""
    assert run_java(sandbox, body, times=3) == {NUMBERS}


def test_java_may_read_while_input_is_ready(sandbox):
    body = """var in = new java.io.BufferedReader(new java.io.InputStreamReader(System.in));
        while (in.ready()) System.out.println(in.readLine());"""
    assert run_java(sandbox, body, by_line=False) == {NUMBERS}


@pytest.mark.parametrize("size", ["os.fstat(0).st_size", "1 << 20", "1000000"])
def test_a_program_that_takes_its_input_at_once_gets_a_file(sandbox, size):
    code = f"import os\nos.write(1, os.read(0, {size}))"
    assert run_python(sandbox, code, LINES, by_line=False).stdout == LINES


@pytest.mark.parametrize("lines", [MAX_TYPED_LINES + 1, 2_000_000])
def test_a_long_input_comes_at_once(sandbox, lines):
    run = run_python(sandbox, "import os\nprint(len(os.read(0, 1 << 23)))", b"1\n" * lines)
    assert int(run.stdout) == 2 * lines


def test_unread_lines_neither_delay_a_program_nor_excuse_its_sleep(sandbox):
    assert run_python(sandbox, "print(input())", LINES).stdout == b"one\n"
    brief = replace(LIMITS, cpu_seconds=0.3)
    run = run_python(sandbox, "import time\ninput()\ntime.sleep(60)", LINES, brief)
    assert run.limit in (Limit.IDLE, Limit.CPU)


@pytest.mark.parametrize("by_line", [False, True])
@pytest.mark.parametrize("stdin", [b"", b"1 2\n", b"1\n" * 9999, LINES])
def test_a_stored_run_is_found_if_its_stdin_was_given_in_the_same_way(stdin, by_line):
    limits = {name: float(value) for name, value in vars(LIMITS).items()}
    typed = ["typed"] if by_line and stdin == LINES else []
    stored_key = digest(("a",), limits, {}, stdin, *typed)
    assert Command(("a",), LIMITS, stdin=stdin, by_line=by_line).key == stored_key


def test_a_command_may_have_variables_of_its_own(sandbox):
    files = {"a.py": b"import os; print(os.environ['PYTHONHASHSEED'])"}
    usual = Command(("python3", "a.py"), LIMITS)
    own = replace(usual, environment={"PYTHONHASHSEED": "7"})
    with sandbox.open(PYTHON, Workspace(files), LIMITS) as session:
        printed = [session.run(command).stdout for command in (usual, own, usual)]
    assert printed == [b"0\n", b"7\n", b"0\n"]


def test_a_line_that_is_longer_than_a_pipe_arrives_whole(sandbox):
    run = run_python(sandbox, "print(len(input()), input())", b"1" * 200_000 + b"\n2\n")
    assert run.stdout == b"200000 2\n"


ASKS_IN_PYTHON = """import sys
print("Adds")
total = int(input("First? ")) + int(input("Second? "))
print("Any more? ", end="")
print("Sum:", total + len(sys.stdin.read()), end="")
"""
ASKS_IN_C = """#include <stdio.h>
int main(void) {
    int a, b;
    printf("Adds\\nFirst? "); scanf("%d", &a);
    printf("Second? "); scanf("%d", &b);
    printf("Sum: %d", a + b);
}
"""


@pytest.mark.parametrize(("more", "total"), [(b"", 3), (b"x\n" * 5000, 10_003)], ids=["", "long"])
def test_prompts_can_be_left_out(sandbox, more, total):
    command = Command(("python3", "a.py"), LIMITS, stdin=b"1\n2\n" + more, drops_prompts=True)
    with sandbox.open(PYTHON, Workspace({"a.py": ASKS_IN_PYTHON.encode()}), LIMITS) as session:
        assert session.run(command).stdout == b"Adds\nSum: %d" % total


def test_prompts_that_c_does_not_flush_can_be_left_out(sandbox):
    if not sandbox.is_prepared(C):
        pytest.skip("this engine has no C image")
    sandbox.prepare(C, Silence())
    files = {"a.c": ASKS_IN_C.encode(), **C.added_sources}
    with sandbox.open(C, Workspace(files), LIMITS) as session:
        assert session.run(Command(("gcc", "-o", "a", *files), LIMITS), keep=True).succeeded
        run = session.run(Command(("./a",), LIMITS, stdin=b"1\n2\n", drops_prompts=True))
    assert run.stdout == b"Adds\nSum: 3"
