"""Times each command on an input of the usual size, and on one ten times as large."""

import shutil
import statistics
from collections.abc import Iterator
from pathlib import Path

import click

from benchmarks.stored import fill_store, student_id
from benchmarks.workload import GRADER, Cost, lay_out, measure

_SIZES = (100, 1000)
_STUDENT = student_id(1)
# These depend on the number of students, each of whom has 100 stored runs.
_ON_A_CLASS = (
    "run submissions",
    f"show {_STUDENT}",
    f"show {_STUDENT} --case c0/B",
    f"extract {_STUDENT} --out out",
    "gradebook worksheet.csv --out out",
    "feedback --out out",
    "term --out out",
    "similarity submissions --out out",
)
# These depend on the number of runs in the course.
_ON_A_COURSE = (
    "doctor",
    "audit",
    "check submissions/python-digits-only.0",
    "check submissions/python-digits-only.0 --only c0/B",
    "hunt submissions/python-digits-only.0 --seed 1",
    "generate --assignment three-digits --seed 1",
    "kit --out out",
    "gradescope --out out",
    "solve three-digits A puzzle.txt",
)


def commands(folder: Path, rounds: int) -> None:
    classes = [folder / f"class-{size}" for size in _SIZES]
    courses = [folder / f"course-{size}" for size in _SIZES]
    for size, class_folder, course_folder in zip(_SIZES, classes, courses, strict=True):
        fill_store(class_folder, size)
        lay_out(course_folder, ["python-digits-only"], students=1, runs=size)
        (course_folder / "puzzle.txt").write_text("320\n110\n")
    for folders, lines in ((classes, _ON_A_CLASS), (courses, _ON_A_COURSE)):
        for line in lines:
            usual, large = (_median(list(_costs(line, each, rounds))) for each in folders)
            times = f"{large.seconds:.3g} s / {usual.seconds:.3g} s"
            ratio = large.seconds / usual.seconds
            # A child's peak memory is never reported as less than this process's own.
            click.echo(f"  {line}: {times} = {ratio:.1f}, and at most {large.megabytes:.0f} MB")


def _costs(line: str, folder: Path, rounds: int) -> Iterator[Cost]:
    for _ in range(rounds):
        # Status 1 reports a fault in the work or the cases, and not in the command.
        yield measure([GRADER, *line.split()], folder, allowed_status=1)
        if (out := folder / "out").is_dir():
            shutil.rmtree(out)
        out.unlink(missing_ok=True)


def _median(costs: list[Cost]) -> Cost:
    return Cost(*map(statistics.median, zip(*costs, strict=True)))
