"""A virtual environment is left out, and the student's code in the same folder is kept."""

import subprocess
import sys

import pytest

from tests.intake.test_reader import CODE, read
from tests.support import write, zipped

OWN_FILES = {"proj/ThreeDigits.py": CODE, "proj/lib/node.py": b"x = 1\n", "proj/data.txt": b"1"}


def kept(submission):
    return {path for path in submission.program.files if not path.endswith("/.keep")}


def test_a_real_venv_in_the_projects_folder(tmp_path):
    write(tmp_path / "ada", OWN_FILES)
    venv = [sys.executable, "-m", "venv", "--without-pip", "."]
    subprocess.run(venv, cwd=tmp_path / "ada/proj", check=True)
    # From Python 3.13, venv also writes a .gitignore.
    assert kept(read(tmp_path, {})) - {"proj/.gitignore"} == set(OWN_FILES)


@pytest.mark.parametrize(
    ("installed", "reported"),
    [
        (
            ["bin/activate_this.py", "lib/python3.12/site-packages/six.py", "share/man/a.1"],
            "proj/bin/, proj/lib/python3.12/, proj/pyvenv.cfg, proj/share/.",
        ),
        (
            ["Scripts/python.exe", "Lib/site-packages/six.py", "Include/site/greenlet.h"],
            "proj/Include/site/, proj/Lib/site-packages/, proj/Scripts/, proj/pyvenv.cfg.",
        ),
    ],
    ids=["posix", "windows"],
)
def test_only_the_environments_own_parts_are_left_out(tmp_path, installed, reported):
    environment = {f"proj/{path}": "x" for path in ["pyvenv.cfg", *installed]}
    submission = read(tmp_path, {"ada.zip": zipped(OWN_FILES | environment)})
    assert kept(submission) == set(OWN_FILES)
    (left_out,) = [finding for finding in submission.findings if finding.code == "left-out"]
    assert left_out.message.endswith(f": {reported}")
