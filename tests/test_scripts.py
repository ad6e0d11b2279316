"""scripts/setup.sh on other machines, each played by a PATH of stand-ins."""

import re
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT, write

TOOLS = ("cat", "cp", "cut", "dirname", "env", "grep", "mkdir", "rm", "touch")
OLD_PYTHON = "exit 1"
NEW_PYTHON = """
    if [ "$2" = venv ]; then
        rm -rf .venv; mkdir -p .venv/bin; cp "$0" .venv/bin/python; cp "$0" .venv/bin/pip
    fi
    if [ "$1" = -m ]; then echo "${0##*/} $2"; echo "$*" >>calls.log; fi
"""
BSD_CKSUM = f'[ $# = 0 ] && exec {shutil.which("cksum")}; echo "cksum: no such file" >&2; exit 1'


@pytest.fixture
def shell(tmp_path):
    """Runs a line after setup.sh, with only the basic tools and `programs` on PATH."""
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    write(tmp_path, {"pyproject.toml": "", "constraints.txt": "", "bin/.keep": ""})
    for tool in TOOLS:
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))

    def shell(line, programs):
        for name, body in {"cksum": BSD_CKSUM, **programs}.items():
            path = write(tmp_path / "bin", {name: f"#!/bin/sh\n{body}"}) / name
            path.chmod(0o755)
        argv = [shutil.which("bash"), "-c", f"source scripts/setup.sh; {line}"]
        environment = {"PATH": str(tmp_path / "bin")}
        return subprocess.run(argv, cwd=tmp_path, env=environment, capture_output=True, text=True)

    return shell


def test_it_installs_once_for_each_requirement(shell):
    line = "enter_venv .; enter_venv .; enter_venv '.[dev]'"
    run = shell(line, {"python3": NEW_PYTHON})
    assert (run.returncode, run.stdout) == (0, "python3 venv\npython pip\npython pip\n")


@pytest.mark.parametrize(("requirement", "pinned"), [(".", False), (".[dev]", True)])
def test_only_the_dev_extras_follow_the_pins(shell, tmp_path, requirement, pinned):
    enter = f"enter_venv '{requirement}'"
    shell(f"{enter}; echo click==9 >constraints.txt; {enter}", {"python3": NEW_PYTHON})
    _, *installs = (tmp_path / "calls.log").read_text().splitlines()
    constrained = ["--constraint constraints.txt" in install for install in installs]
    assert constrained == ([True, True] if pinned else [False])


def test_the_pins_are_only_names_and_versions():
    _, *pins = (ROOT / "constraints.txt").read_text().splitlines()
    assert pins
    assert [pin for pin in pins if not re.fullmatch(r"[\w.-]+==[\w.]+", pin)] == []


def test_a_newer_python_beside_an_old_one_is_used(shell):
    run = shell("enter_venv .", {"python3": OLD_PYTHON, "python3.12": NEW_PYTHON})
    assert (run.returncode, run.stdout) == (0, "python3.12 venv\npython pip\n")


def test_a_venv_of_an_old_python_is_made_again(shell):
    line = "mkdir -p .venv/bin; cp bin/python3 .venv/bin/pip; cp bin/python3 .venv/bin/python"
    run = shell(f"{line}; enter_venv .", {"python3": OLD_PYTHON, "python3.12": NEW_PYTHON})
    assert (run.returncode, run.stdout) == (0, "python3.12 venv\npython pip\n")


def test_with_only_an_old_python_it_says_what_it_needs(shell):
    run = shell("enter_venv .", {"python3": OLD_PYTHON})
    assert run.returncode == 2
    assert "needs Python 3.11" in run.stderr


@pytest.mark.parametrize("sudo", [{}, {"sudo": "exit 1"}], ids=["no sudo", "sudo refuses"])
def test_without_root_it_says_what_to_install_and_carries_on(shell, sudo):
    run = shell("prepare_engine; echo on", {"id": "echo 1000", "dpkg-query": "exit 1", **sudo})
    assert (run.returncode, run.stdout) == (0, "on\n")
    assert "as root: apt-get install mmdebstrap" in run.stderr


def test_the_demo_of_the_site_prints_its_links(shell, tmp_path):
    for name in ("examples", "testcases"):
        shutil.copytree(ROOT / name, tmp_path / name)
    stand_in = "enter_venv() { :; }; has_engine() { :; }; prepare_engine() { :; }\n"
    setup = (ROOT / "scripts/setup.sh").read_text() + stand_in
    write(tmp_path, {"scripts/setup.sh": setup, "config.yaml": "", "submissions/.keep": ""})
    for tool in ("bash", "mktemp", "sed", "tr"):
        (tmp_path / "bin" / tool).symlink_to(shutil.which(tool))
    only_invites = f'[ $1 != invite ] || PYTHONPATH="{ROOT}" "{sys.executable}" -m grader "$@"'
    run = shell("scripts/demo --serve 8123", {"grader": only_invites})
    links = re.findall(r"(?m)^A (\w+): +http://127.0.0.1:8123/sign-in/[\w-]+$", run.stdout)
    assert (run.returncode, links) == (0, ["student", "marker", "coordinator"])


def test_git_for_windows_changes_no_line_ends(tmp_path):
    subprocess.run(["git", "clone", "-q", "-c", "core.autocrlf=true", ROOT, tmp_path], check=True)
    for name in ("scripts/demo", "grader/bundles/gradescope/setup.sh", "config.yaml"):
        assert b"\r" not in (tmp_path / name).read_bytes()
