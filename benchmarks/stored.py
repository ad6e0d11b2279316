"""A large cohort whose runs are all in the store."""

import contextlib
import sqlite3
from pathlib import Path

from benchmarks.workload import lay_out, mark
from grader.intake.cohort import read_cohort
from grader.lms.layout import find_uploads
from grader.record.folder import read_results
from grader.runner.job import Planner
from grader.runner.store import FILE_NAME, job_key

# Three in four have a fault, because a wrong answer takes longer to mark than a right one.
_SAMPLES = ("python-right", "python-digits-only", "python-crashes", "java-missing-stop")


def student_id(number: int) -> str:
    return str(1000 + number)


def fill_store(folder: Path, students: int) -> None:
    """Runs each sample once, and stores copies of its runs for the students who share it."""
    course = lay_out(folder, _SAMPLES, students, runs=100)
    submissions, copies = folder / "submissions", folder / "copies"
    copies.mkdir()
    # They are named as in Moodle's download, so that feedback can be packed for them.
    for number in range(students):
        name = f"Student {number}_{student_id(number)}_assignsubmission_file"
        path = submissions / f"{_SAMPLES[number % len(_SAMPLES)]}.{number}"
        path.rename((submissions if number < len(_SAMPLES) else copies) / name)
    mark(folder)
    for path in list(copies.iterdir()):
        path.rename(submissions / path.name)

    uploads = find_uploads(submissions, course.main_names, None).uploads
    results, planner, keys = read_results(folder / "results"), Planner(), {}
    for submission in read_cohort(uploads, course.reader, course.in_use):
        toolchain = results.toolchains[submission.program.language.name]
        job = planner.plan(course.runnable(submission))
        keys[submission.id] = job_key(submission.owner, job, results.sandbox, toolchain)
    with contextlib.closing(sqlite3.connect(folder / "results" / FILE_NAME)) as store, store:
        for number in range(len(_SAMPLES), students):
            copy, original = student_id(number), student_id(number % len(_SAMPLES))
            query = "INSERT INTO runs SELECT ?, command, outcome FROM runs WHERE job = ?"
            store.execute(query, [keys[copy], keys[original]])
