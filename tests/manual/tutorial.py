"""Follows docs/tutorial.md as a reader would, and fills in what its commands print.

After a change to the grader's messages, update the page with `python -m tests.manual.tutorial`.
The commands use this checkout. With TUTORIAL_USES_PATH=1, they use the `grader` that is on PATH,
such as one that was installed from a wheel.

The page has three kinds of code block:

- An `sh` block is run.
- A `text` block holds what the `sh` block before it prints on stdout.
- Any other block is a file, and the text before it must end in "this as `NAME`:".
"""

import os
import re
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGE = ROOT / "docs/tutorial.md"
SKIP_NEXT_BLOCK = "<!-- The test of this page skips the next block. -->\n"


@dataclass
class Outcome:
    page: str = ""
    """The page, with what each command really printed."""
    failures: list[str] = field(default_factory=list)
    """Each block of commands that did not exit with 0, after its status."""
    stderr: str = ""


def follow(page: str, scratch: Path) -> Outcome:
    """Save the page's files and run its commands, starting in an empty folder below `scratch`."""
    folder, environment = scratch / "reader", _environment(scratch)
    folder.mkdir()
    outcome, printed = Outcome(), ""
    parts = re.split(r"(?ms)^```(\w+)\n(.*?)^```\n", page)
    for before, kind, body in zip(parts[::3], parts[1::3], parts[2::3], strict=False):
        if kind == "text":
            body, printed = printed, ""
        elif printed:
            raise ValueError(f"The page has no text block for this output:\n{printed}")
        elif kind != "sh":
            (name,) = re.findall(r"this\s+as\s+`(.+)`:\s*\Z", before)
            (folder / name).write_text(body, "utf-8")
        elif not before.endswith(SKIP_NEXT_BLOCK):
            # Each block has a shell of its own, which notes where a `cd` has left it.
            script = f"trap 'pwd > {shlex.quote(str(scratch / 'pwd'))}' EXIT\n{body}"
            ran = subprocess.run(
                ["sh", "-ec", script],
                cwd=folder,
                env=environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
            )
            folder = Path((scratch / "pwd").read_text().strip())
            printed = ran.stdout.replace("\N{BYTE ORDER MARK}", "")
            outcome.stderr += ran.stderr
            if ran.returncode:
                outcome.failures.append(f"{ran.returncode}: {body.strip()}")
        outcome.page += f"{before}```{kind}\n{body}```\n"
    outcome.page += parts[-1]
    return outcome


def _environment(scratch: Path) -> dict[str, str]:
    environment = {**os.environ, "COLUMNS": "110", "XDG_STATE_HOME": str(scratch / "state")}
    environment.pop("PYTHONPATH", None)
    if not os.environ.get("TUTORIAL_USES_PATH"):
        command = scratch / "bin/grader"
        command.parent.mkdir()
        command.write_text(f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m grader "$@"\n')
        command.chmod(0o755)
        environment["PATH"] = f"{command.parent}{os.pathsep}{environment['PATH']}"
        environment["PYTHONPATH"] = str(ROOT)
    return environment


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        outcome = follow(PAGE.read_text("utf-8"), Path(scratch))
    PAGE.write_text(outcome.page, "utf-8")
    print(outcome.stderr, *(f"Exited with {failure}" for failure in outcome.failures), sep="\n")
    print("Updated docs/tutorial.md. Read the changes, and check that the prose still fits them.")
