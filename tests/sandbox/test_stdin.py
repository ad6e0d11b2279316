"""A short stdin comes a line at a time, and any other is a file, in every sandbox."""

from dataclasses import replace

import pytest

from grader.languages.builtin import JAVA, PYTHON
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


def run_python(sandbox, code, stdin, limits=LIMITS):
    with sandbox.open(PYTHON, Workspace({"a.py": code.encode()}), limits) as session:
        return session.run(Command(("python3", "a.py"), limits, stdin=stdin))


def run_java(sandbox, body, times=1):
    if sandbox.name == "docker" and not sandbox.is_prepared(JAVA):
        pytest.skip("this engine has no Java image")
    sandbox.prepare(JAVA, Silence())
    source = f"class A {{ public static void main(String[] a) throws Exception {{ {body} }} }}"
    with sandbox.open(JAVA, Workspace({"A.java": source.encode()}), LIMITS) as session:
        assert session.run(Command(("javac", "A.java"), LIMITS), keep=True).succeeded
        command = Command(("java", "-Xmx64m", "A"), LIMITS, stdin=NUMBERS)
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
    assert run_java(sandbox, body) == {NUMBERS}


@pytest.mark.parametrize("size", ["os.fstat(0).st_size", "1 << 20", "1000000"])
def test_a_program_that_takes_its_input_at_once_gets_a_file(sandbox, size):
    code = f"import os\nos.write(1, os.read(0, {size}))"
    assert run_python(sandbox, code, LINES).stdout == LINES


@pytest.mark.parametrize("lines", [MAX_TYPED_LINES + 1, 2_000_000])
def test_a_long_input_comes_at_once(sandbox, lines):
    run = run_python(sandbox, "import os\nprint(len(os.read(0, 1 << 23)))", b"1\n" * lines)
    assert int(run.stdout) == 2 * lines


def test_unread_lines_neither_delay_a_program_nor_excuse_its_sleep(sandbox):
    assert run_python(sandbox, "print(input())", LINES).stdout == b"one\n"
    brief = replace(LIMITS, cpu_seconds=0.3)
    run = run_python(sandbox, "import time\ninput()\ntime.sleep(60)", LINES, brief)
    assert run.limit in (Limit.IDLE, Limit.CPU)


@pytest.mark.parametrize(
    ("stdin", "is_kept"), [(b"", True), (b"1 2\n", True), (b"1\n" * 999, True), (LINES, False)]
)
def test_runs_stored_with_stdin_as_a_file_are_kept_only_if_it_still_is_one(stdin, is_kept):
    limits = {name: float(value) for name, value in vars(LIMITS).items()}
    stored_key = digest(("a",), limits, {}, stdin)
    assert (Command(("a",), LIMITS, stdin=stdin).key == stored_key) is is_kept
