"""Runs that are stopped or that lose their sandbox, against a real engine."""

import signal
import subprocess
import sys
from pathlib import Path

import docker as sdk
import pytest

from benchmarks.dask_cluster import eventually
from grader.languages.builtin import PYTHON
from grader.runner.store import open_store
from grader.sandbox.docker_engine.client import LABEL, connect
from grader.sandbox.docker_engine.sandbox import DockerSandbox
from grader.sandbox.supervised import SupervisedSession
from grader.util.errors import SandboxError
from tests.support import RIGHT_PYTHON, Silence, course_with, results, verdicts

SIX_RUNS = "assignment: three-digits\ncases: [{name: example, start: 320, goal: 110}]"
WAITS_ON_THE_LAST = "import os, sys\nif sys.argv[1] == 'H': os.system('sleep 4')\n" + RIGHT_PYTHON


@pytest.fixture
def owner(grader, docker):
    Path("results").mkdir()
    with open_store(Path("results")) as store:
        return store.owner


def containers(owner):
    return [
        found["Id"]
        for found in connect().containers(all=True, filters={"label": f"{LABEL}={owner}"})
    ]


def is_on_the_last_case(owner):
    try:
        return any("sleep 4" in str(connect().top(container)) for container in containers(owner))
    except sdk.errors.APIError:
        return False


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_the_same_command_goes_on_from_where_it_was_stopped(grader, owner, stop):
    course_with({"ada/ThreeDigits.py": WAITS_ON_THE_LAST}, cases=SIX_RUNS)
    with subprocess.Popen(
        [sys.executable, "-m", "grader", "run", "submissions"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        eventually(lambda: is_on_the_last_case(owner))
        process.send_signal(stop)
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == (-stop if stop == signal.SIGKILL else 130)
    eventually(lambda: not containers(owner))

    assert "5 runs stored already, and 1 to do" in grader("run", "submissions").output
    assert results()["ada"]["score"] == 6
    assert not containers(owner)


def test_only_our_own_leftovers_are_cleared_away(grader, docker, owner):
    course_with({"ada/ThreeDigits.py": RIGHT_PYTHON})
    api, image = connect(), docker.prepare(PYTHON, Silence()).id
    api.create_container(image, "true", labels={LABEL: owner})
    another = api.create_container(image, "true", labels={LABEL: f"not-{owner}"})["Id"]
    try:
        grader("run", "submissions")
        assert (containers(owner), containers(f"not-{owner}")) == ([], [another])
    finally:
        api.remove_container(another)


def test_a_lost_container_is_replaced(grader, owner, monkeypatch):
    run, victims = SupervisedSession.run, []

    def after_a_kill(self, command, **options):
        if "G" in command.argv and not victims:
            victims.extend(containers(owner))
            connect().kill(victims[0])
        return run(self, command, **options)

    monkeypatch.setattr(SupervisedSession, "run", after_a_kill)
    course_with({"ada/ThreeDigits.py": RIGHT_PYTHON}, cases=SIX_RUNS)
    assert grader("run", "submissions", "--jobs", 1).exit_code == 0
    assert (len(victims), results()["ada"]["score"]) == (1, 6)


def test_a_lasting_fault_is_an_error_and_is_not_stored(grader, owner, monkeypatch):
    run = SupervisedSession.run

    def failing(self, command, **options):
        if "G" in command.argv:
            raise SandboxError("the engine went away")
        return run(self, command, **options)

    course_with({"ada/ThreeDigits.py": RIGHT_PYTHON}, cases=SIX_RUNS)
    with monkeypatch.context() as patch:
        patch.setattr(SupervisedSession, "run", failing)
        assert grader("run", "submissions").exit_code == 1
    assert results()["ada"]["score"] is None
    assert verdicts(results()["ada"]) == ["pass"] * 3 + ["error"] + ["pass"] * 2
    assert "5 runs stored already, and 1 to do" in grader("run", "submissions").output
    assert results()["ada"]["score"] == 6


def test_a_slow_submission_is_shared_among_idle_workers(grader, owner, monkeypatch):
    opened, open_session = [], DockerSandbox.open

    def counted(self, language, workspace, *others):
        opened.extend(source for source in workspace.files.values() if b"sleep" in source)
        return open_session(self, language, workspace, *others)

    monkeypatch.setattr(DockerSandbox, "open", counted)
    hangs = {"ada/ThreeDigits.py": "import time; time.sleep(20)"}
    # The search for hints would open a sandbox of its own, after the marking.
    config = "limits: {cpu_seconds: 2}\nassignments: {three-digits: {line_hints: false}}"
    course_with(hangs, config, SIX_RUNS)
    grader("run", "submissions", "--jobs", 2)
    assert (len(opened), verdicts(results()["ada"])) == (2, ["timeout"] * 6)
