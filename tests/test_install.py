"""The package as users get it, used far from the checkout with no configuration."""

import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT, SAMPLES, results


def call(*words, cwd):
    return subprocess.run(words, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_grader_marks(tmp_path, docker, source):
    call(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    pip, grader = tmp_path / "venv/bin/pip", tmp_path / "venv/bin/grader"
    if source == "wheel":
        call(pip, "wheel", "--no-deps", ROOT, cwd=tmp_path)
    wanted = next(tmp_path.glob("*.whl"), f"git+file://{ROOT}")
    call(pip, "install", "--no-compile", wanted, cwd=tmp_path)
    shutil.copytree(SAMPLES / "three-digits/c-right", tmp_path / "class/ada")

    assert "site-packages/grader/course/packaged" in call(grader, "run", "class", cwd=tmp_path)
    assert results(tmp_path / "results")["ada"]["score"] == 85
