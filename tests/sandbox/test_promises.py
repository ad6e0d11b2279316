"""What a program can't do. Each is bounded, and aims only at what the test itself made."""

import os
import socket
import textwrap
from dataclasses import replace

import pytest

from grader.languages.builtin import PYTHON
from grader.model.runs import Command, Limits
from grader.sandbox.base import Workspace
from tests.sandbox.conftest import SANDBOXES

LIMITS = Limits(cpu_seconds=5, memory_mb=128, processes=32, disk_mb=8, output_mb=1)

pytestmark = pytest.mark.parametrize(
    "sandbox", [*SANDBOXES, ("podman", "root")], indirect=True, ids=" as ".join
)


@pytest.fixture
def python(sandbox):
    """Runs code as one case. Afterwards an ordinary case must still work in the same session."""
    workspace = Workspace({"own/data.txt": b"mine"}, folder="own")
    with sandbox.open(PYTHON, workspace, LIMITS) as session:

        def run(code, files=None, **limits):
            words = ("python3", "-c", textwrap.dedent(code))
            return session.run(Command(words, replace(LIMITS, **limits), files or {}))

        yield run
        after = run("print(open('data.txt').read())")
        assert (after.stdout, after.succeeded) == (b"mine\n", True)


def test_it_is_unprivileged(python):
    run = python("import os; print(os.getresuid(), open('/proc/self/status').read())")
    assert b"(65534, 65534, 65534)" in run.stdout
    assert b"CapEff:\t0000000000000000" in run.stdout
    assert b"NoNewPrivs:\t1" in run.stdout


def test_it_cannot_reach_the_supervisor(python):
    run = python("""
        import os, resource, signal
        attempts = [
            lambda: open("/proc/1/fd/1", "w"),
            lambda: open("/proc/1/fd/0"),
            lambda: open("/proc/1/mem", "r+b"),
            lambda: resource.prlimit(1, resource.RLIMIT_NOFILE, (0, 0)),
            lambda: os.sched_setaffinity(1, {0}),
            lambda: os.kill(1, signal.SIGKILL),
            lambda: os.pidfd_open(1),
        ]
        for attempt in attempts:
            try:
                attempt()
            except OSError:
                print("refused")
    """)
    assert (run.stdout, run.succeeded) == (b"refused\n" * 7, True)


def test_it_has_no_network(python):
    with socket.create_server(("127.0.0.1", 0)) as server:
        run = python(f"import socket; socket.create_connection({server.getsockname()}, 2)")
    assert b"Error" in run.stderr
    assert python("import socket; print(*dict(socket.if_nameindex()).values())").stdout == b"lo\n"


def test_the_system_is_read_only(python):
    run = python("""
        import os
        for folder, folders, _ in os.walk("/"):
            if folder.count("/") > 1 or folder in ("/proc", "/sys"):
                folders.clear()
            if os.access(folder, os.W_OK) and not folder.startswith(("/tmp", "/dev/")):
                print(folder)
    """)
    assert (run.stdout, run.succeeded) == (b"", True)


def test_it_sees_none_of_the_hosts_files_or_variables(sandbox, tmp_path, monkeypatch):
    monkeypatch.setenv("http_proxy", "marker-secret")
    code = f"import os; print(os.environ, *map(os.path.exists, {[str(tmp_path), __file__]}))"
    with sandbox.open(PYTHON, Workspace(), LIMITS) as session:
        printed = session.run(Command(("python3", "-c", code), LIMITS)).stdout
    assert printed.endswith(b"False False\n")
    assert b"proxy" not in printed.lower()


def test_each_case_starts_clean(python):
    first = python(
        """
        import os, subprocess
        for path in ("left", "/tmp/left", "/dev/shm/left", "data.txt"):
            open(path, "w").write("x")
        os.makedirs("locked/in")
        os.chmod("locked", 0)
        os.symlink("/usr", "link")
        subprocess.Popen(["sleep", "20"], start_new_session=True)
        """,
        files={"input.txt": b"first"},
    )
    assert first.succeeded
    second = python("""
        import os
        print(os.listdir(), os.listdir("/tmp"), os.listdir("/dev/shm"))
        print(sum(name.isdigit() for name in os.listdir("/proc")))
    """)
    assert second.stdout == b"['data.txt'] ['work'] []\n2\n"


def test_shared_memory_cannot_outlive_a_case(python):
    assert python("import ctypes; print(ctypes.CDLL(None).shmget(7, 64, 0o1666))").stdout == b"-1\n"


SPIN = "import time\nwhile time.process_time() < 20: pass"
SLEEP = "import signal, time\nsignal.signal(signal.SIGTERM, signal.SIG_IGN)\ntime.sleep(20)"
SPIN_IN_CHILDREN = """
    import os, time
    for _ in range(40):
        if os.fork() == 0:
            while time.process_time() < 0.2: pass
            os._exit(0)
        os.wait()
"""
HOG_IN_CHILDREN = """
    import os, time
    for _ in range(4):
        if os.fork() == 0:
            break
    held = b"x" * (50 << 20)
    time.sleep(4)
"""


@pytest.mark.parametrize(
    ("code", "seconds", "limit"),
    [
        pytest.param(SPIN, 0.5, "cpu", id="spin"),
        pytest.param(SPIN_IN_CHILDREN, 0.5, "cpu", id="spin in children"),
        pytest.param(SLEEP, 0.5, "idle", id="sleep"),
        pytest.param("for _ in range(100_000): print('x' * 1000)", 5, "output", id="flood"),
        pytest.param("held = b'x' * (400 << 20)", 5, "memory", id="hog"),
        pytest.param(HOG_IN_CHILDREN, 5, "memory", id="hog in children"),
        pytest.param("open('big', 'wb').write(bytes(40 << 20))", 5, "disk", id="one big file"),
        pytest.param(
            "for n in range(40): open(f'/dev/shm/{n}', 'wb').write(bytes(1 << 20))",
            5,
            "disk",
            id="many files",
        ),
    ],
)
def test_a_limit_stops_it(python, code, seconds, limit):
    run = python(code, cpu_seconds=seconds)
    assert run.limit == limit
    assert len(run.stdout) < 1 << 20


def test_forks_are_limited(python):
    run = python("""
        import os, time
        for count in range(200):
            try:
                if os.fork() == 0:
                    time.sleep(20)
                    os._exit(0)
            except OSError:
                break
        print(count)
    """)
    assert LIMITS.processes - 4 <= int(run.stdout) <= LIMITS.processes


def test_an_orphan_that_holds_stdout_does_not_hold_up_the_case(python):
    run = python("import subprocess; subprocess.Popen(['sleep', '20']); print('answer')")
    assert (run.stdout, run.succeeded) == (b"answer\n", True)


def test_stderr_is_capped_but_never_a_fault(python):
    run = python("import sys; sys.stderr.write('x' * (9 << 20) + 'end')")
    assert run.succeeded
    assert run.stderr.endswith(b"end")
    assert len(run.stderr) < 1 << 16


def test_it_is_charged_cpu_time_and_not_the_clock(python):
    run = python("import time; time.sleep(1)")
    assert run.cpu_seconds < 0.5


def test_output_is_bytes(python):
    noise = os.urandom(300)
    assert python(f"import os; os.write(1, {noise})").stdout == noise
