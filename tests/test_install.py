"""The package as users get it, used far from the checkout with no configuration."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support import MAZE, ROOT, SAMPLES, results

pytestmark = pytest.mark.slow


def call(*words, cwd):
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return subprocess.check_output(words, cwd=cwd, env=variables, text=True)


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """Its libraries come from the first install, and serve the second too."""
    folder = tmp_path_factory.mktemp("venv")
    call(sys.executable, "-m", "venv", folder, cwd=folder)
    return folder


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_grader_marks(tmp_path, docker, venv, source):
    pip, grader = venv / "bin/pip", venv / "bin/grader"
    call(pip, "uninstall", "--yes", "search-grader", cwd=tmp_path)
    if source == "wheel":
        call(pip, "wheel", "--no-deps", ROOT, cwd=tmp_path)
    wanted = next(tmp_path.glob("*.whl"), f"git+file://{ROOT}")
    call(pip, "install", "--no-compile", wanted, cwd=tmp_path)
    shutil.copytree(SAMPLES / "three-digits/c-right", tmp_path / "class/ada")

    assert "site-packages/grader/course/packaged" in call(grader, "run", "class", cwd=tmp_path)
    assert results(tmp_path / "results")["ada"]["score"] == 85

    call(grader, "init", "new", "--assignment", "three-digits", cwd=tmp_path)
    assert (tmp_path / "new/.schemas/config.json").is_file()

    shutil.copytree(MAZE, tmp_path / "maze")
    options = ("--config", "config.yaml", "--sandbox", "docker")
    call(grader, "run", "submissions", *options, cwd=tmp_path / "maze")
    assert {id: result["score"] for id, result in results(tmp_path / "maze/results").items()} == {
        "counts-steps": 11,
        "no-border-check": 7,
        "right-java": 13,
        "right-python": 13,
    }
