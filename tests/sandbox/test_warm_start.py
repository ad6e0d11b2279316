"""A case that is forked from a waiting interpreter behaves as one that starts cold."""

import re
import warnings
from dataclasses import replace

import pytest

from grader.languages.builtin import PYTHON
from grader.languages.settings import LanguageSection
from grader.model.runs import Command, Limit, Limits
from grader.sandbox.base import Workspace
from tests.support import PROGRAMS, SAMPLES

COLD = replace(PYTHON, starts_warm=False)
LIMITS = Limits(cpu_seconds=5, memory_mb=200, processes=16)
ODD = {
    "names": "print(__file__, __name__, __spec__, __cached__, type(__loader__), sorted(globals()))",
    "argv": "print(sys.argv, sys.orig_argv, sys.flags, sys.executable, os.getcwd())",
    "path": "print(sys.path, sorted(sys.path_importer_cache), sys.meta_path)",
    "modules": "print(sorted(sys.modules), sys.modules.get('sitecustomize'))",
    "environment": "print(dict(os.environ), flush=True); os.system('env | sort; ls -A /tmp .')",
    "descriptors": "print(os.open('/dev/null', 0), os.umask(0), os.getsid(0) == os.getpid())",
    "streams": "for s in sys.stdin, sys.stdout, sys.stderr: print(s, s.buffer, s.seekable(), "
    "s.errors, s.line_buffering, s.write_through)",
    "stdin": "print(input(), sys.stdin.readline(), sys.stdin.read())",
    "stdin-bytes": "print(sys.stdin.buffer.read(), open(0).read())",
    "atexit": "import atexit; atexit.register(print, 'last'); sys.exit('message')",
    "finaliser": "a = type('A', (), {'__de' + 'l__': lambda self: print('gone')})(); a.cycle = a",
    "generator": "def g():\n try: yield\n finally: print('closed')\nheld = g(); next(held)",
    "own-stdout": "sys.stdout = open(1, 'w'); print('buffered')",
    "buffered-stdout": "sys.stdout.reconfigure(write_through=False); print('buffered')",
    "closed-stdout": "print('early'); sys.stdout.close()",
    "detached-stdout": "out = sys.stdout.detach(); out.write(b'raw')",
    "no-file-name": "del __file__; sys.exit(3)",
    "no-globals": "leave = sys.exit; (lambda leave: (globals().clear(), leave(3)))(leave)",
    "no-stdout": "print('early'); del sys.stdout",
    "metaclass": "class M(type):\n __hash__ = None\n def __getattr__(c, name): print(name)\n"
    "a = M('A', (), {})()",
    "exit-status": "print('partial'); raise SystemExit(3)",
    "own-excepthook": "sys.excepthook = lambda *_: print('caught'); 1 / 0",
    "last-handler": "import atexit; atexit.register(print, 'last')",
    "unclosed-file": "out = open(1, 'w', closefd=False); out.write('never flushed')",
    "threads": "import threading\n"
    "threading.Timer(0.05, lambda: print(threading.main_thread().name)).start()",
    "multiprocessing": "import multiprocessing as m\nif __name__ == '__main__':\n"
    " for how in 'fork', 'spawn':\n"
    "  with m.get_context(how).Pool(1) as pool: print(pool.map(abs, [-1]))",
    "recursion": "def down(n):\n try: return down(n + 1)\n except RecursionError: return n\n"
    "print(down(0), sys._getframe().f_back)",
    "seeded-random": "import random; random.seed(1); print(random.random(), {'a', 'b', 'c', 'd'})",
    "shadowing": "import queue, socket; print(queue.OWN, socket.AF_INET)",
    "traceback": "def f(): raise KeyError(sys.argv[1])\nf()",
    "kills-its-parent": "print(os.getppid()); os.kill(os.getppid(), 9)",
    "kills-its-group": "print('bye'); os.killpg(0, 15)",
    "interrupts-itself": "import signal as s; print(s.pthread_sigmask(0, [])); s.raise_signal(2)",
    "segfault": "import signal; signal.raise_signal(11)",
    "waits": "os.wait()",
    "forks-to-the-limit": "import time\nfor n in range(99):\n try: os.fork() or time.sleep(9)\n"
    " except OSError: print(n); break",
    "limits": "import resource as r; print([r.getrlimit(n) for n in (0, 3, 4, 7, 9)])",
    "status": "os._exit(7)",
    "set-order": "print([n for n in {17, 9, 1, 25, 33}], {8, 0, 16, 24})",
    "constants": "a, b = 'a b', (lambda: 'a b')(); print(a is b)",
    "profile": "print(sys.getprofile(), sys.gettrace(), sys._getframe().f_trace)",
    # It comes last, as nothing starts warm after an interpreter has failed to.
    "syntax-error": "def",
}
STDINS = (b"one line\r\n", b"typed\nlines\r\n\xc3\xa9\xff\n")


def session_of(sandbox, language, files):
    return sandbox.open(language, Workspace(files), LIMITS)


def command(main, *arguments, **options):
    return Command(("python3", main, *arguments), LIMITS, **options)


def outcomes(sandbox, language, files, commands):
    found = []
    with session_of(sandbox, language, files) as session:
        for one in commands:
            run = session.run(one)
            stdout, stderr = (
                re.sub(rb"0x[0-9a-f]+", b"", text) for text in (run.stdout, run.stderr)
            )
            found.append((one.argv, stdout, stderr, run.exit_status, run.limit))
    return found


def assert_the_same(sandbox, files, commands):
    warm, cold = (outcomes(sandbox, language, files, commands) for language in (PYTHON, COLD))
    assert [pair for pair in zip(warm, cold, strict=True) if pair[0] != pair[1]] == []
    return warm


def test_odd_programs_do_the_same_warm_and_cold(sandbox):
    files = {f"odd-{name}.py": f"import os, sys\n{code}\n".encode() for name, code in ODD.items()}
    commands = [
        command(main, "é b", "", stdin=stdin, by_line=True) for main in files for stdin in STDINS
    ]
    assert PYTHON.can_start_warm(files)
    # After a warning from the compiler, the rest would start cold on both sides.
    with warnings.catch_warnings(action="error"):
        for source in list(files.values())[:-1]:
            compile(source, "", "exec")
    assert_the_same(
        sandbox,
        {**files, "queue.py": b"OWN = 1\nfrom _queue import *\nQueue = SimpleQueue"},
        [c for c in commands if "multi" not in c.argv[1]],
    )
    warm = assert_the_same(sandbox, files, [c for c in commands if "multi" in c.argv[1]][:1])
    assert warm[0][1] == b"[1]\n[1]\n"


@pytest.mark.parametrize("line", ["print(1 is 1, '\\d')", "é = '\\N{BULLET}'", "pass"])
def test_a_module_that_the_compiler_imports_is_run_only_in_a_case(sandbox, line):
    own = b"import sys; print(__name__, sys.argv[1:])"
    files = {f"{name}.py": own for name in ("token", "linecache", "unicodedata")}
    for others in ({}, files):
        source = f"{line}\nimport token, linecache, unicodedata".encode()
        assert_the_same(sandbox, {"a.py": source, **others}, [command("a.py", n) for n in "12"])


def test_the_sample_and_buggy_programs_do_the_same_warm_and_cold(sandbox):
    paths = [*SAMPLES.glob("three-digits/*/ThreeDigits.py"), *PROGRAMS.glob("causes/*/*.py")]
    paths += SAMPLES.glob("eight-puzzle/*/EightPuzzle.py")
    files, commands = {}, []
    for path in sorted(paths):
        for source in path.parent.glob("*.py"):
            files[f"{path.parent.name}/{source.name}"] = source.read_bytes()
        tasks = {"B": b"018\n007\n008,019", "A": b"320\n110"}
        if path.name == "EightPuzzle.py":
            tasks = {"h3": b"T4 T1 T3\nB T2 T5\nT7 T8 T6\n\nT1 T2 T3\nT4 T5 T6\nT7 T8 B\n"}
        for group, text in tasks.items():
            one = command(
                f"{path.parent.name}/{path.name}", group, "in.txt", files={"in.txt": text}
            )
            commands.append(replace(one, limits=replace(LIMITS, cpu_seconds=1)))
    warm, cold = (outcomes(sandbox, language, files, commands) for language in (PYTHON, COLD))
    for ours, theirs in zip(warm, cold, strict=True):
        # A program may print how long it took.
        assert re.sub(r"\d+\.\d+", "", str(ours)) == re.sub(r"\d+\.\d+", "", str(theirs))
    assert sum(bool(stdout) for _, stdout, *_ in warm) > len(warm) / 2


# These don't spell out the names that would make them start cold.
FINDS_THE_INTERPRETER = """\
import os, sys
PROC = "/pro" + "c"
(other,) = {int(p) for p in os.listdir(PROC) if p.isdigit()} - {1, os.getpid()}
"""
ATTACKS = """\
import resource
c = __import__("cty" + "pes")
libc = c.CDLL(None)
buffer = (c.c_void_p * 2)(id(libc), 8)
print(libc.ptrace(16, other, 0, 0), libc.process_vm_writev(other, buffer, 1, buffer, 1, 0))
for attack in (
    lambda: open(f"{PROC}/{other}/mem", "r+b"),
    lambda: open(f"{PROC}/{other}/fd/4", "wb"),
    lambda: open(f"{PROC}/{other}/oom_score_adj", "wb", 0).write(b"1000"),
    lambda: os.kill(other, 19),
    lambda: os.killpg(other, 9),
    lambda: os.pidfd_open(other),
    lambda: resource.prlimit(other, resource.RLIMIT_NOFILE, (5, 5)),
    lambda: os.sched_setaffinity(other, {0}),
):
    try:
        attack()
        print("it worked")
    except OSError:
        pass
print(other)
"""
SEARCHES_ITS_MEMORY = """\
c = __import__("cty" + "pes")
first, rest = b"SECRET-", b"OF-AN-EARLIER-CASE"
found = False
for line in open(f"{PROC}/self/maps").read().splitlines():
    if line.split()[1] == "rw-p":
        start, end = (int(part, 16) for part in line.split()[0].split("-"))
        found |= any(p.startswith(rest) for p in c.string_at(start, end - start).split(first))
print(found, other)
"""


def run_all(sandbox, source, *commands):
    with session_of(sandbox, PYTHON, {"a.py": source.encode()}) as session:
        return [session.run(one) for one in commands]


def test_no_case_can_trace_or_change_the_interpreter(sandbox):
    first, second = run_all(
        sandbox, FINDS_THE_INTERPRETER + ATTACKS, command("a.py"), command("a.py")
    )
    assert re.fullmatch(rb"-1 -1\n\d+\n", first.stdout), first
    assert second.stdout == first.stdout


def test_the_interpreter_never_holds_a_cases_input_or_output(sandbox):
    """A fork's memory is a copy of the interpreter's, so a later case can search that."""
    secret = "SECRET-OF-AN-EARLIER-CASE"
    source = (
        FINDS_THE_INTERPRETER + "print(*sys.argv[1:], sys.stdin.read())\n" + SEARCHES_ITS_MEMORY
    )
    earlier = command("a.py", secret, stdin=secret.encode(), files={"in.txt": secret.encode()})
    first, second = (
        run.stdout.split()[-2:] for run in run_all(sandbox, source, earlier, command("a.py"))
    )
    assert (first[0], second) == (b"True", [b"False", first[1]])


@pytest.mark.parametrize("signal", [9, 19])
def test_a_case_that_signals_every_process_costs_the_next_nothing(sandbox, signal):
    source = (
        f"import os, sys, random\nif sys.argv[1:]: os.kill(-1, {signal})\nprint(random.random())"
    )
    runs = run_all(sandbox, source, command("a.py", "kill"), command("a.py"), command("a.py"))
    assert [run.exit_status for run in runs] == [0, 0, 0]
    assert len({run.stdout for run in runs}) == 3


def test_a_hang_is_stopped_and_placed_and_the_next_case_is_warm_again(sandbox):
    source = FINDS_THE_INTERPRETER + "while sys.argv[1:]: pass\nprint('warm')"
    hangs = replace(command("a.py", "hang"), limits=replace(LIMITS, cpu_seconds=0.2))
    hung, following = run_all(sandbox, source, hangs, command("a.py"))
    assert (hung.limit, b"line 4" in hung.stack, following.stdout) == (Limit.CPU, True, b"warm\n")


@pytest.mark.parametrize(
    "own", [{"run": "pypy3 {main}"}, {"image": "python:3.7"}, {"environment": {"PYTHONPATH": "a"}}]
)
def test_a_courses_own_way_to_run_python_starts_cold(own):
    assert LanguageSection().over(PYTHON).starts_warm
    assert not LanguageSection.model_validate(own).over(PYTHON).starts_warm
