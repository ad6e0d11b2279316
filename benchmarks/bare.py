"""The same builds and runs with no sandbox and no judging, under xargs."""

import shutil
from pathlib import Path

from benchmarks.workload import CORES, measure
from grader.course.course import Course
from grader.languages.language import fill

SYSTEM_PATH = "/usr/bin:/bin"
_SOME_FAILED = 123


def run_bare(folder: Path, course: Course, *, with_timeouts: bool = False) -> float:
    """With timeouts, a program may fail or hang, and is stopped at its limit by the clock."""
    place = folder / "bare"
    shutil.rmtree(place, ignore_errors=True)
    shutil.copytree(folder / "submissions", place)
    exercise = course.exercises["three-digits"]
    builds, runs = [], []
    for student in sorted(place.iterdir()):
        sources = sorted(path.name for path in student.iterdir())
        language = next(
            own
            for own in exercise.packaging.languages.values()
            if sources[-1].endswith(own.extensions)
        )
        values = {
            "sources": sources,
            "main": sources[-1],
            "name": "ThreeDigits",
            "class_path": ".",
            "memory_mb": "1024",
        }
        if language.name != "python":
            builds.append(f"{student.name} {' '.join(fill(language.build, values))}")
        for case in exercise.cases:
            (student / case.name).write_bytes(case.input_files["sample.txt"])
            words = fill(language.run, {**values, "arguments": [case.group, case.name]})
            if with_timeouts:
                words = ("timeout", str(exercise.limits_for(case, language).cpu_seconds), *words)
            runs.append(f"{student.name} {' '.join(words)}")
    xargs = ["xargs", "-r", f"-P{CORES}", "-L1", "env", "-C"]
    allowed = _SOME_FAILED if with_timeouts else 0
    return sum(
        measure(xargs, place, "\n".join(lines), allowed, PATH=SYSTEM_PATH).seconds
        for lines in (builds, runs)
    )
