"""The reference pages and the JSON Schemas that scripts/write-reference makes from the code."""

import os
import subprocess
import sys

from grader.cli import main
from tests.support import ROOT


def test_the_committed_files_are_what_the_code_gives():
    checked = subprocess.run(
        [sys.executable, ROOT / "scripts/write-reference", "--check"],
        env={**os.environ, "PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    assert (checked.returncode, checked.stderr) == (0, "")


def test_the_list_of_commands_cuts_no_summary_short(grader):
    listed = grader("--help").output.partition("Commands:\n")[2].splitlines()
    assert len(listed) == len(main.commands)
    assert [line for line in listed if line.endswith("...")] == []
