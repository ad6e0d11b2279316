"""The cohorts and cases that every contender is given, and the stopwatch."""

import os
import random
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from grader.course.course import Course
from grader.course.loading import load_course

SAMPLES = Path(__file__).parent.parent / "submissions" / "three-digits"
GRADER = Path(sys.executable).with_name("grader")
CORES = 2


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    cpu_seconds: float
    """What the command and its children used. That leaves out any container."""
    hint_seconds: float = 0
    """How long the search for faulty lines took. `mark` leaves it out of `seconds`."""


def measure(
    words: Sequence[object],
    folder: Path,
    stdin: str = "",
    allowed_status: int = 0,
    **variables: str,
) -> Cost:
    """A command that fails has not done the work, so that is an error."""
    (folder / "stdin").write_text(stdin)
    with (folder / "stdin").open() as source, (folder / "log").open("w") as log:
        began = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, words)),
            cwd=folder,
            env={**os.environ, **variables},
            stdin=source,
            stdout=log,
            stderr=log,
        )
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        seconds = time.perf_counter() - began
    if process.returncode not in (0, allowed_status):
        raise RuntimeError(f"{words} failed:\n{(folder / 'log').read_text()[-2000:]}")
    return Cost(seconds, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)


def lay_out(folder: Path, samples: Sequence[str], students: int, runs: int) -> Course:
    """Students take turns among the samples. Goals are near, so that most searches succeed."""
    chance = random.Random(0)
    lines = ["assignment: three-digits", "cases:"]
    for number in range(runs):
        start = [chance.randrange(2, 8) for _ in range(3)]
        goal = [digit + chance.randint(-2, 2) for digit in start]
        states = "start: {}{}{}, goal: {}{}{}".format(*start, *goal)
        lines.append(f"  - {{name: c{number}, {states}, algorithms: {'BDIGAH'[number % 6]}}}")
    (folder / "testcases").mkdir(parents=True)
    (folder / "testcases/cases.yaml").write_text("\n".join(lines))
    (folder / "config.yaml").touch()
    for number in range(students):
        sample = samples[number % len(samples)]
        shutil.copytree(SAMPLES / sample, folder / "submissions" / f"{sample}.{number}")
    return load_course(folder / "config.yaml")


def lay_out_patchworks(folder: Path, students: int) -> None:
    """Each program is 10 KB of functions from the standard library, so that many pairs overlap."""
    chance = random.Random(0)
    library = sorted(Path(os.__file__).parent.glob("*.py"))
    texts = (path.read_text("utf-8") for path in library)
    functions = [part for text in texts for part in re.findall(r"(?ms)^def .*?(?=^\S)", text)]
    for number in range(students):
        (own := folder / "submissions" / f"s{number}").mkdir(parents=True)
        (own / "ThreeDigits.py").write_text("".join(chance.sample(functions, 60))[:10_000], "utf-8")


def mark(folder: Path, *options: str, **variables: str) -> Cost:
    """The status is 1 if a zero waits for a person, so the results say if the work was done."""
    cost = measure(
        [GRADER, "run", "submissions", "--sandbox", "docker", "--jobs", CORES, *options],
        folder,
        "",
        1,
        **variables,
    )
    if b'"status": "error"' in (folder / "results" / "results.json").read_bytes():
        raise RuntimeError(f"The grader failed:\n{(folder / 'log').read_text()[-2000:]}")
    search = re.search(r"Found where to look in .*, in ([\d.]+) s", (folder / "log").read_text())
    hint_seconds = float(search[1]) if search else 0
    return cost._replace(seconds=cost.seconds - hint_seconds, hint_seconds=hint_seconds)
