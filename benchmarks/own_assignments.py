"""Calls, a driver and an output file, through `grader run` and bare."""

import json
import shlex
import shutil
import statistics
from pathlib import Path

import click

from benchmarks.bare import SYSTEM_PATH
from benchmarks.workload import CORES, Cost, mark, measure

MODULE = """\
import heapq
def smallest(seed, count):
    return heapq.nsmallest(count, [n * seed % 1_000_003 for n in range(2 * count)])
"""
PRINT = "import sys, work\nprint(work.smallest(*map(int, sys.argv[1:])), file={})\n"
SETTINGS = {
    "calls": "main: work",
    "driver": "main: main, provided: main.py",
    "output file": "main: main, provided: main.py, output: out.txt",
}
SIZES = ((1, 20, 10), (20, 40, 10), (4, 10, 100_000))
"""The number of students, the number of cases, and the length of each answer's list."""


def own_assignments(folder: Path, rounds: int) -> None:
    """Time each kind of assignment, with the reference's answers in the cache."""
    for students, cases, length in SIZES:
        for kind in SETTINGS:
            course = folder / f"{kind}-{students}".replace(" ", "-")
            commands = _lay_out(course, kind, students, cases, length)
            _mark(course, cases)
            ratios, seconds, megabytes = [], [], 0.0
            for _ in range(rounds):
                xargs = ["xargs", f"-P{CORES}", "-L1", "env", "-C"]
                bare = measure(xargs, course / "bare", "\n".join(commands), PATH=SYSTEM_PATH)
                cost = _mark(course, cases)
                ratios.append(cost.seconds / bare.seconds)
                seconds.append(cost.seconds)
                megabytes = max(megabytes, cost.megabytes)
            click.echo(
                f"  {kind}, {students} by {cases}, {length:,} numbers each: "
                f"{statistics.median(seconds):.3g} s = {statistics.median(ratios):.2f} "
                f"({min(ratios):.2f} to {max(ratios):.2f}), {megabytes:.0f} MB"
            )


def _lay_out(course: Path, kind: str, students: int, cases: int, length: int) -> list[str]:
    """Write a course, and return each bare run as a folder followed by a command."""
    (course / "testcases/work").mkdir(parents=True)
    config = f"assignments:\n  work: {{reference: work.py, {SETTINGS[kind]}}}\n"
    (course / "config.yaml").write_text(config)
    (course / "work.py").write_text(MODULE)
    driver = PRINT.format("open('out.txt', 'w')" if kind == "output file" else "sys.stdout")
    (course / "main.py").write_text(driver)
    specs, seeds = [], range(7919, 7919 + cases)
    for seed in seeds:
        call = {"call": f"smallest({seed}, {length})"}
        specs.append({"name": seed, **(call if kind == "calls" else {"arguments": [seed, length]})})
    (course / "testcases/work/cases.yaml").write_text(json.dumps({"cases": specs}))

    commands = []
    for number in range(students):
        for place in ("submissions", "bare"):
            (course / place / f"s{number}").mkdir(parents=True)
            (course / place / f"s{number}/work.py").write_text(f"# {number}\n{MODULE}")
        shutil.copy(course / "main.py", course / f"bare/s{number}")
        for seed in seeds:
            commands.append(
                shlex.join([f"s{number}", "python3", "main.py", f"{seed}", f"{length}"])
            )
    return commands


def _mark(course: Path, cases: int) -> Cost:
    shutil.rmtree(course / "results", ignore_errors=True)
    cost = mark(course)
    for result in json.loads((course / "results/results.json").read_text())["submissions"]:
        if result["score"] != cases:
            raise RuntimeError(f"A right program scored {result['score']} of {cases}.")
    return cost
