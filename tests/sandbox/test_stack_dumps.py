"""A program that is stopped for time is told where it was."""

import textwrap

import pytest

from grader.intake.commands import command_line, plan_builds
from grader.intake.submission import Program
from grader.languages.builtin import JAVA, MATLAB, PYTHON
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
    assert cause.detail == ("Main.py:5  sum(range(10**12))",)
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
