"""A program that crashes or is stopped for time is told where it was, and what led there."""

import re
import textwrap
from dataclasses import replace

import pytest

from grader.intake.commands import command_line, plan_builds
from grader.intake.submission import Program
from grader.languages.builtin import BUILTIN_LANGUAGES, JAVA, MATLAB, PYTHON
from grader.model.runs import Command, Limit, Limits, Run
from grader.runner.job import run_builds
from grader.runner.store import open_store
from grader.sandbox.base import Workspace
from grader.sandbox.host import HostSandbox
from grader.scoring import failures
from tests.support import Silence

SPINS = """\
    import sys
    def search():
        while True:
            try:
                sum(range(10**12))
            except BaseException:
                pass
    print("searching", file=sys.stderr)
    search()
"""
WAITS_IN_A_THREAD = """\
    import queue, threading
    def work():
        queue.Queue().get()
    worker = threading.Thread(target=work)
    worker.start()
    worker.join()
"""
JAVA_THREAD = """\
    public class Main {
        static void work() {
            while (true) { }
        }
        public static void main(String[] words) throws Exception {
            System.out.println("begun");
            Thread worker = new Thread(Main::work);
            worker.start();
            worker.join();
        }
    }
"""


@pytest.fixture(params=["docker", "bubblewrap", "none"])
def sandbox(request):
    return HostSandbox() if request.param == "none" else request.getfixturevalue(request.param)


def program_of(language, source):
    main = "Main" + language.extensions[0]
    files = {main: textwrap.dedent(source).encode()}
    return Program(language, files, ".", main, "Main", ((main,),))


def run_in(sandbox, program, seconds):
    language, limits = program.language, Limits(cpu_seconds=seconds)
    sandbox.prepare(language, Silence())
    with sandbox.open(language, Workspace(program.files), Limits(60, 2048)) as session:
        assert run_builds(plan_builds(program, Limits(60, 2048)), language, session) == 0
        return session.run(Command(command_line(language.run, program, limits), limits))


def findings_of(run, program):
    return failures.stopped(run, program, Limits())[1]


def test_a_python_loop_that_catches_everything(sandbox):
    program = program_of(PYTHON, SPINS)
    run = run_in(sandbox, program, 0.3)
    cause, note = findings_of(run, program)
    assert f"It was at line 5 of Main.py, in search. {cause.advice}" in cause.message
    assert cause.detail == ("Main.py:5  sum(range(10**12))", "called from Main.py:9  search()")
    assert note.message == "On stderr it said: searching"
    assert (run.stdout, run.stderr) == (b"", b"searching\n")


def test_the_python_thread_that_holds_up_the_others(sandbox):
    program = program_of(PYTHON, WAITS_IN_A_THREAD)
    (cause,) = findings_of(run_in(sandbox, program, 0.4), program)
    assert cause.code == "idle-limit"
    assert "line 3 of Main.py, in work" in cause.message


@pytest.mark.parametrize("sandbox", ["docker", "none"], indirect=True)
def test_javas_dump_is_not_the_programs_output(sandbox):
    program = program_of(JAVA, JAVA_THREAD)
    run = run_in(sandbox, program, 0.7)
    assert run.stdout == b"begun\n"
    assert "line 3 of Main.java, in Main.work" in findings_of(run, program)[0].message


def test_a_segmentation_fault_gets_its_line_and_not_the_dump(bubblewrap):
    program = program_of(PYTHON, "import ctypes\nctypes.string_at(0)")
    crash = failures.crash(run_in(bubblewrap, program, 5), program, Limits())
    assert crash.message.endswith("recursion with no end).")
    assert crash.detail == ("Main.py:2  ctypes.string_at(0)",)


CRASHES = {
    "python": """\
        def fall(n):
            if n == 0: return {}[n]
            return [fall(n - 1) for _ in "a"]
        try: fall(5)
        except KeyError: raise ValueError
    """,
    "java": """\
        public class Main { static void fall(int n) {
            if (n == 0) new java.util.LinkedList<Main>().get(0);
            fall(n - 1); }
            public static void main(String[] words) { try { fall(5); }
            catch (Exception error) { throw new Error(error); } } }
    """,
    "javascript": """\
        function fall(n) {
            if (n === 0) null.size;
            fall(n - 1); }
        try { fall(5); }
        catch (cause) { throw new Error("no", { cause }); }
    """,
    "csharp": """\
        class Fall { static int fall(int n) {
            if (n == 0) return 1 / n;
            return 1 + fall(n - 1); }
            static void Main() { try { fall(5); }
            catch (System.Exception error) { throw new System.Exception("no", error); } } }
    """,
    "go": """\
        package main; func fall(n int) int {
            if n == 0 { return 1 / n }
            return 1 + fall(n - 1) }
        func main() { fall(5) }
    """,
    "matlab": """\
        function Main(), start(); end; function fall(n)
            if n == 0, error("no"); end
            fall(n - 1); end
        function start(), fall(5); end
    """,
}


def outline(detail):
    """Shorten "called from Main.py:3  fall(n)" to "called from 3"."""
    return [re.sub(r"Main\.\w+:(\d+)  .*|(?<=earlier error).*", r"\1", line) for line in detail]


@pytest.mark.parametrize("name", CRASHES)
def test_a_crash_shows_each_of_the_students_lines_once(docker, name):
    program = program_of(BUILTIN_LANGUAGES[name], CRASHES[name])
    run = run_in(docker, program, 20)
    expected = ["2", "called repeatedly from 3", "called from 4"]
    if name in ("python", "java", "javascript"):
        expected = ["5", "That followed an earlier error", *expected]
    elif name == "matlab":
        # Octave itself lists a recursive call only once.
        expected = ["2", "called from 3", "called from 4", "called from 1"]
    assert outline(failures.crash(run, program, Limits()).detail) == expected
    assert outline(failures.crash(run, program, Limits(), whole_stack=False).detail) == expected[:1]


def test_a_javascript_loop_is_shown_with_its_caller(docker):
    program = program_of(BUILTIN_LANGUAGES["javascript"], "function f() {\nfor (;;) {}\n}\nf();")
    (cause,) = findings_of(run_in(docker, program, 0.5), program)
    assert outline(cause.detail) == ["2", "called from 4"]


def test_a_long_stack_keeps_its_two_ends(bubblewrap):
    source = "".join(f"def f{n}(): f{n + 1}()\n" for n in range(1, 30)) + "f1()"
    program = program_of(PYTHON, source)
    lines = outline(failures.crash(run_in(bubblewrap, program, 5), program, Limits()).detail)
    assert (lines[0], len(lines)) == ("29", 13)
    assert lines[-4:] == ["… 18 more calls", "called from 2", "called from 1", "called from 30"]


def test_provided_files_namesakes_and_traces_that_were_survived_are_left_out(bubblewrap):
    main = (
        "import traceback, tools\ntry: 1 / 0\nexcept Exception: traceback.print_exc()\ntools.go()"
    )
    program = program_of(PYTHON, main)
    others = {"tools.py": b"def go():\n    import own.tools", "own/tools.py": b"int('x')"}
    program = replace(program, files={**program.files, **others}, provided=("tools.py",))
    crash = failures.crash(run_in(bubblewrap, program, 5), program, Limits())
    assert crash.detail == ("tools.py:1  int('x')", "called from Main.py:4  tools.go()")


def test_the_dump_is_stored(tmp_path):
    run = Run(b"out", b"err", -9, 1.0, Limit.CPU, stack=b"\xff\n dump")
    with open_store(tmp_path) as store:
        store.save("job", "command", run)
        assert store.load("job", "command") == run


@pytest.mark.parametrize(
    ("language", "warning"),
    [
        (PYTHON, "Main.py:1: DeprecationWarning: old\n  import imp\n"),
        (JAVA, "Picked up JAVA_TOOL_OPTIONS: -XX:+ExitOnOutOfMemoryError\n"),
        (JAVA, "WARNING: java.lang.SecurityException may be thrown\n"),
        (JAVA, "OpenJDK 64-Bit Server VM warning: Options are deprecated\n"),
        (MATLAB, "warning: division by zero\nwarning: called from\n    Main at line 1 column 2\n"),
    ],
)
def test_a_warning_is_never_the_crash(language, warning):
    run = Run(b"", warning.encode(), 1, 0)
    crash = failures.crash(run, program_of(language, "x"), Limits())
    assert (crash.message, crash.detail) == ("It exited with status 1.", ())
