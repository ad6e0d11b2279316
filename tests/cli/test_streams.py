"""Commands whose standard streams fail, and commands stopped as they start."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import RIGHT_PYTHON, course_with, results, verdicts, write

GRADER = [sys.executable, "-m", "grader"]
SOLVE = [*GRADER, "solve", "three-digits", "A", "sample.txt"]
RUN = [*GRADER, "run", "submissions", "--sandbox=bubblewrap"]
LOST = "The standard output can't be written"

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not Path("/dev/full").exists(), reason="It needs /dev/full"),
]


@pytest.fixture(autouse=True)
def _course(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    course_with({"ada/ThreeDigits.py": RIGHT_PYTHON})
    write(".", {"sample.txt": "320\n110\n"})


def call(command, redirection):
    """The status and stderr. Unless it is redirected, stdout is a pipe that nobody reads."""
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer) as pipe:
        shell = ["sh", "-c", f'exec "$@" {redirection}', "sh", *command]
        done = subprocess.run(shell, stdout=pipe, stderr=subprocess.PIPE, text=True)
    assert "Traceback" not in done.stderr
    assert "Exception ignored" not in done.stderr
    return done.returncode, done.stderr


@pytest.mark.parametrize("redirection", ["2>&1", ">/dev/full 2>&1", "<&- >&- 2>&-"])
def test_a_run_writes_its_results_whatever_becomes_of_its_output(bubblewrap, redirection):
    assert call(RUN, redirection)[0] == 0
    assert verdicts(results()["ada"]) == ["pass", "pass"]


def test_a_run_still_says_when_a_person_is_needed(bubblewrap):
    write("submissions", {"bob/ThreeDigits.py": "import no_such_module"})
    assert call(RUN, "")[0] == 1
    assert results()["bob"]["status"] == "review"


@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
def test_a_lost_answer_is_a_failure(redirection):
    status, said = call(SOLVE, redirection)
    assert (status, LOST in said) == (1, True)


def test_a_reader_may_stop_reading():
    assert call(SOLVE, "") == (0, "")


def test_the_kit(grader):
    assert grader("kit", "--out", "check.pyz").exit_code == 0
    check = [sys.executable, "check.pyz", "submissions/ada"]
    assert call(check, "")[0] == 0
    status, said = call(check, ">/dev/full")
    assert (status, LOST in said) == (1, True)


def test_an_interrupt_during_imports():
    write(".", {"click.py": "import signal; signal.raise_signal(signal.SIGINT)"})
    done = subprocess.run(
        SOLVE,
        capture_output=True,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    assert (done.returncode, done.stderr) == (130, "Stopped.\n")


def test_an_interrupt_during_the_kits_imports(grader):
    assert grader("kit", "--out", "check.pyz").exit_code == 0
    write("early", {"argparse.py": "raise KeyboardInterrupt"})
    done = subprocess.run(
        [sys.executable, "check.pyz", "submissions/ada"],
        capture_output=True,
        env={**os.environ, "PYTHONPATH": "early"},
    )
    assert (done.returncode, done.stderr) == (1, b"")


def test_a_busy_background_thread_does_not_abort_the_command_as_it_ends():
    script = """if True:
        import sys, threading, time, pydantic
        from grader.__main__ import start

        class Slow(pydantic.BaseModel):
            @pydantic.model_validator(mode="before")
            def wait(cls, _):
                while True:
                    time.sleep(0.001)

        class Lingers:
            def __del__(self, sleep=time.sleep):
                sleep(0.1)

        sys.lingers = Lingers()
        threading.Thread(target=Slow, daemon=True).start()
        sys.argv = ["grader", "--help"]
        start()
    """
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr, "Usage:" in ended.stdout) == (0, "", True)
