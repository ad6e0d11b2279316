"""How long a check waits for a program, and what it leaves behind."""

import json
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from grader.marking import patience
from tests.support import RIGHT_PYTHON, course_with, write

CASES = """\
assignment: three-digits
cases:
  - {name: slow, start: 321, goal: 110, algorithms: [G], time_limit: 60}
  - {name: example, start: 320, goal: 110, algorithms: [B, D]}
"""


@pytest.fixture
def check(grader, bubblewrap, monkeypatch):
    monkeypatch.setattr(patience, "_FIRST_ANSWER_SECONDS", 1)
    monkeypatch.setattr(patience, "_LAST_CHANCE_SECONDS", 0)
    course_with({}, cases=CASES)

    def check(first_lines, *words):
        write("work", {"ThreeDigits.py": f"import sys, time\n{first_lines}\n{RIGHT_PYTHON}"})
        return grader("check", "work", "--sandbox", "bubblewrap", *words)

    return check


def test_a_program_that_hangs_everywhere_is_still_running(check):
    run = check("time.sleep(1000)", "--json", "result.json")
    assert run.exit_code == 1
    assert "still running after 1 s, at line 2 of ThreeDigits.py" in run.output
    assert "ran out of time" not in run.output
    (result,) = json.loads(Path("result.json").read_text())["submissions"]
    causes = [case["findings"][0]["code"] for case in result["cases"]]
    assert causes == ["not-run", "still-running", "not-run"]


def test_a_program_that_makes_progress_gets_its_limits(check):
    assert "All is well" in check("if sys.argv[1] != 'B': time.sleep(1.2)").output


@pytest.mark.parametrize("words", [("--only", "slow"), ("--only", "example/B", "--wait")])
def test_a_slow_case_or_the_flag_makes_it_wait(check, words):
    assert "All is well" in check("time.sleep(1.2)", *words).output


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_the_program_ends_with_the_check(grader, number):
    course_with({})
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        source = (
            "import os, socket, time\n"
            f"held = socket.create_connection({server.getsockname()})\n"
            "os.fork(); time.sleep(90)"
        )
        write("work", {"ThreeDigits.py": source})
        words = [sys.executable, "-m", "grader", "check", "work", "--sandbox", "none"]
        with subprocess.Popen(words) as checker, server.accept()[0] as connection:
            checker.send_signal(number)
            connection.settimeout(60)
            assert connection.recv(1) == b""
