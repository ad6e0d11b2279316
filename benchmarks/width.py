"""Times the commands that people wait for, against the released version."""

import itertools
import os
import resource
import shutil
import statistics
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import click

from benchmarks.workload import SAMPLES, measure

ROOT = Path(__file__).parent.parent
_PACKAGES = ("grader", "reference")
_ROWS, _STUDENTS = 20_000, 50
_ONE_CASE = "assignment: three-digits\ncases: [{name: a, start: 320, goal: 110, algorithms: A}]"
_ONE_BOARD = """\
assignment: eight-puzzle
cases: [{name: a, start: 4 1 3 0 2 5 7 8 6, goal: 1 2 3 4 5 6 7 8 0, heuristics: h3}]
"""
# It goes before a right program. The practice boards start otherwise, and get no trace.
_TRACE = """\
import sys
if "".join(filter(str.isdigit, open(sys.argv[2]).read())).replace("0", "").startswith("41325786"):
    for step in range(600):
        print(f"Expanding node {step}, f = 12\\nT1 T2 T3\\nT4 B T5\\nT7 T8 T6\\n" * 1900)
"""


class Times(NamedTuple):
    wall: float
    cpu: float


class Version:
    """One version of the grader, with a folder and a cache of its own."""

    def __init__(self, source: Path, folder: Path) -> None:
        self.source, self.folder = source.resolve(), folder.resolve()
        self.folder.mkdir(parents=True)
        self._numbers = itertools.count()

    def python(self, *words: object, cache: str = "cache") -> Times:
        """A library that only the released version needs can be put on PYTHONPATH."""
        path = os.pathsep.join(filter(None, [str(self.source), os.environ.get("PYTHONPATH")]))
        before = _children_cpu()
        cost = measure(
            [sys.executable, *words],
            self.folder,
            allowed_status=1 if {"run", "gradebook"} & set(words) else 0,
            PYTHONPATH=path,
            XDG_CACHE_HOME=str(self.folder / cache),
        )
        return Times(cost.seconds, _children_cpu() - before)

    def grader(self, *words: object, cache: str = "cache") -> Times:
        return self.python("-m", "grader", *words, cache=cache)

    def unused(self, name: str) -> str:
        return f"{name}-{next(self._numbers)}"

    def course(self, name: str, cases: str) -> Path:
        (self.folder / name / "testcases").mkdir(parents=True)
        (self.folder / name / "testcases/cases.yaml").write_text(cases)
        (self.folder / name / "config.yaml").touch()
        return self.folder / name

    def mark(self, course: Path) -> Times:
        options = ("--config", course / "config.yaml", "--out", course / "results")
        # The versions have different images, and no time here depends on the sandbox.
        return self.grader("run", course / "submissions", "--sandbox", "bubblewrap", *options)


Timed = Callable[[int], Times]
"""Runs a command once, given a seed."""


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _init(version: Version, cache: str) -> Timed:
    return lambda seed: version.grader(
        "init", version.unused("course"), "--seed", seed, cache=f"{cache}-{seed}"
    )


def _generate(version: Version, assignment: str, cache: str) -> Timed:
    words = ("generate", "--assignment", assignment, "--config", version.source / "config.yaml")
    return lambda seed: version.grader(*words, "--seed", seed, cache=f"{cache}-{seed}")


def _kit(version: Version) -> Timed:
    version.grader("kit", "--config", version.source / "config.yaml", "--out", "check.pyz")
    words = ("check.pyz", SAMPLES / "python-right", "--only", "handout-example/A")
    return lambda seed: version.python(*words)


def _stored_trace(version: Version) -> Timed:
    """What the trace adds to marking the same program again."""
    source = (SAMPLES.parent / "eight-puzzle/Group-1/EightPuzzle.py").read_text()
    traced, quiet = version.course("traced", _ONE_BOARD), version.course("quiet", _ONE_BOARD)
    for course, text in ((traced, _TRACE + source), (quiet, source)):
        (course / "submissions/Group-1").mkdir(parents=True)
        (course / "submissions/Group-1/EightPuzzle.py").write_text(text)
        version.mark(course)

    def difference(seed: int) -> Times:
        more, less = version.mark(traced), version.mark(quiet)
        return Times(more.wall - less.wall, more.cpu - less.cpu)

    return difference


def _gradebook(version: Version) -> Timed:
    course = version.course("class", _ONE_CASE)
    for number in range(_STUDENTS):
        shutil.copytree(SAMPLES / "python-right", course / f"submissions/user{number}")
    version.mark(course)
    lines = ["Student,ID,SIS Login ID,Section,Search (1)", "    Points Possible,,,,10"]
    lines += [f'"Family{n}, Given{n}",{100_000 + n},user{n},A,' for n in range(_ROWS)]
    (course / "book.csv").write_text("\n".join(lines))
    words = ("gradebook", course / "book.csv", "--results", course / "results")

    def fill(seed: int) -> Times:
        out = version.folder / f"{version.unused('book')}.csv"
        times = version.grader(*words, "--column", "Search", "--out", out)
        if not out.exists():
            raise RuntimeError((version.folder / "log").read_text()[-2000:])
        return times

    return fill


# Each row with a warm cache has the one that the row before it has filled.
_COMMANDS: dict[str, Callable[[Version], Timed]] = {
    "init, empty cache": partial(_init, cache="init"),
    "init, warm cache": partial(_init, cache="init"),
    "generate three-digits, empty cache": partial(_generate, assignment="three-digits", cache="3"),
    "generate three-digits, warm cache": partial(_generate, assignment="three-digits", cache="3"),
    "generate eight-puzzle, empty cache": partial(_generate, assignment="eight-puzzle", cache="8"),
    "generate eight-puzzle, warm cache": partial(_generate, assignment="eight-puzzle", cache="8"),
    "the kit's --only": _kit,
    "marking again, one 60 MB trace": _stored_trace,
    f"gradebook, {_ROWS:,} rows": _gradebook,
}


def width(folder: Path, rounds: int, released: Path) -> None:
    """Prints the median times of both versions, and their ratio. The versions take turns."""
    versions = Version(ROOT, folder / "this"), Version(released, folder / "released")
    for version in versions:
        # An installed package comes with its bytecode.
        version.python("-m", "compileall", "-q", *(version.source / p for p in _PACKAGES))
    for name, prepare in _COMMANDS.items():
        commands = [prepare(version) for version in versions]
        times = [[command(100 + number) for command in commands] for number in range(rounds)]
        parts = []
        for at, kind in enumerate(("wall", "CPU")):
            ours, theirs = (statistics.median(pair[side][at] for pair in times) for side in (0, 1))
            parts.append(f"{kind} {ours:.3g} s / {theirs:.3g} s = {ours / theirs:.2f}")
        click.echo(f"  {name}: {', '.join(parts)}")
