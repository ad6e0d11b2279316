"""While a class is being marked, one container runs one program after another."""

import uuid
from dataclasses import replace

import pytest

from grader.languages.builtin import PYTHON
from grader.model.runs import Command, Limits
from grader.sandbox.base import Workspace
from grader.sandbox.docker_engine.client import LABEL, connect

LIMITS = Limits()
LEAVES_THINGS = """
import os, subprocess
for path in ("left", "/tmp/left", "/dev/shm/left"):
    open(path, "w").write("x")
os.chmod("/tmp/work", 0)
subprocess.Popen(["sleep", "20"], start_new_session=True)
"""
LOOKS_AROUND = """
import os
print(sorted(os.listdir()), os.listdir("/tmp"), os.listdir("/dev/shm"))
print(sum(name.isdigit() for name in os.listdir("/pr" + "oc")))
"""


@pytest.fixture
def containers(docker):
    """Claims the sandbox, and gives a function that lists its running containers."""
    owner = uuid.uuid4().hex
    with docker.claim(owner):
        filters = {"label": f"{LABEL}={owner}"}
        yield lambda: [found["Id"] for found in connect().containers(filters=filters)]


def run_main(docker, source, language=PYTHON, limits=LIMITS, **files):
    workspace = Workspace({"main.py": source.encode(), **files})
    with docker.open(language, workspace, limits) as session:
        assert session.run(Command(("touch", "built"), limits), keep=True).succeeded
        return session.run(Command(("python3", "main.py"), limits)).stdout.decode()


def test_the_next_program_finds_what_it_would_in_a_new_container(docker, containers):
    in_a_new_one, first = run_main(docker, LOOKS_AROUND), containers()
    run_main(docker, LEAVES_THINGS, secret=b"another student's")
    assert run_main(docker, LOOKS_AROUND) == in_a_new_one == "['built', 'main.py'] ['work'] []\n3\n"
    assert (containers(), len(first)) == (first, 1)


def test_a_program_never_runs_the_last_ones_waiting_interpreter(docker, containers):
    assert [run_main(docker, f"print({n})") for n in range(3)] == ["0\n", "1\n", "2\n"]


def test_other_limits_or_variables_get_another_container(docker, containers):
    prints_it = "import os; print(os.environ.get('COURSE'))"
    own = replace(PYTHON, environment={**PYTHON.environment, "COURSE": "ai"})
    assert (run_main(docker, prints_it, own), run_main(docker, prints_it)) == ("ai\n", "None\n")
    run_main(docker, "", limits=Limits(memory_mb=200))
    assert len(containers()) == 3


def test_an_idle_container_that_has_died_is_no_fault(docker, containers):
    run_main(docker, "")
    connect().kill(*containers())
    assert run_main(docker, "print(1)") == "1\n"
