"""The same builds and runs with no sandbox and no judging, under xargs."""

import shutil
from pathlib import Path

from benchmarks.workload import CORES, measure
from grader.course.course import Course
from grader.languages.language import Language, fill

SYSTEM_PATH = "/usr/bin:/bin"


def run_bare(folder: Path, course: Course, language: Language) -> float:
    place = folder / "bare"
    shutil.rmtree(place, ignore_errors=True)
    shutil.copytree(folder / "submissions", place)
    builds, runs = [], []
    for student in sorted(place.iterdir()):
        sources = sorted(path.name for path in student.iterdir())
        values = {
            "sources": sources,
            "main": sources[-1],
            "name": "ThreeDigits",
            "memory_mb": "1024",
        }
        if language.name != "python":
            builds.append(f"{student.name} {' '.join(fill(language.build, values))}")
        for case in course.exercises["three-digits"].cases:
            (student / case.name).write_bytes(case.input_files["sample.txt"])
            words = fill(language.run, {**values, "arguments": [case.group, case.name]})
            runs.append(f"{student.name} {' '.join(words)}")
    xargs = ["xargs", "-r", f"-P{CORES}", "-L1", "env", "-C"]
    return sum(
        measure(xargs, place, "\n".join(lines), PATH=SYSTEM_PATH).seconds
        for lines in (builds, runs)
    )
