"""Times a Python program that prints two million lines, in a container and bare."""

import contextlib
import shutil
import sqlite3
import statistics
from pathlib import Path

import click

from benchmarks.workload import mark, measure
from grader.runner.store import FILE_NAME, RunStore

_LINES = 2_000_000
_PROGRAM = "for number in range(int(input())):\n    print(number)\n"
_CONFIG = "limits: {output_mb: 32}\nassignments: {count: {main: count}}\n"


def printing(folder: Path, rounds: int) -> None:
    """Compare the CPU time that the student is charged with that of a bare run."""
    files = {
        "config.yaml": _CONFIG,
        "submissions/ada/count.py": _PROGRAM,
        "testcases/count/many.in": f"{_LINES}\n",
        "testcases/count/many.ans": "".join(f"{number}\n" for number in range(_LINES)),
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    bare, charged, whole = [], [], []
    for _ in range(rounds):
        words = ["/usr/bin/python3", "submissions/ada/count.py"]
        bare.append(measure(words, folder, f"{_LINES}\n", PYTHONUNBUFFERED="").cpu_seconds)
        shutil.rmtree(folder / "results", ignore_errors=True)
        whole.append(mark(folder).seconds)
        charged.append(_seconds_charged(folder))
    ours, theirs = statistics.median(charged), statistics.median(bare)
    click.echo(f"  charged {ours:.3g} s / bare {theirs:.3g} s = {ours / theirs:.2f}")
    click.echo(f"  the whole of grader run: {statistics.median(whole):.3g} s")


def _seconds_charged(folder: Path) -> float:
    path = folder / "results" / FILE_NAME
    with contextlib.closing(sqlite3.connect(path)) as database:
        ((job, command),) = database.execute("SELECT job, command FROM runs")
    with contextlib.closing(RunStore(path)) as store:
        run = store.load(job, command)
    assert run.succeeded
    return run.cpu_seconds
