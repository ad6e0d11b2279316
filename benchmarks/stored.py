"""A large cohort whose runs are all in the store."""

import contextlib
import sqlite3
from pathlib import Path

from benchmarks.workload import lay_out, mark
from grader.intake.cohort import read_cohort
from grader.lms.layout import find_uploads
from grader.reports.results_json import read_results
from grader.runner.job import Planner
from grader.runner.store import FILE_NAME, job_key

# Three in four have a fault, because a wrong answer takes longer to mark than a right one.
_SAMPLES = ("python-right", "python-digits-only", "python-crashes", "java-missing-stop")


def fill_store(folder: Path, students: int) -> None:
    """Runs each sample once, and stores copies of its runs for the students who share it."""
    course = lay_out(folder, _SAMPLES, students, runs=100)
    uploads = find_uploads(folder / "submissions", course.main_names, None).uploads
    cohort = read_cohort(uploads, course.reader, course.in_use)
    originals = {f"{sample}.{number}" for number, sample in enumerate(_SAMPLES)}
    (folder / "copies").mkdir()
    for submission in cohort:
        if submission.id not in originals:
            (folder / "submissions" / submission.id).rename(folder / "copies" / submission.id)
    mark(folder)
    for path in list((folder / "copies").iterdir()):
        path.rename(folder / "submissions" / path.name)

    results, planner, keys = read_results(folder / "results"), Planner(course), {}
    for submission in cohort:
        toolchain = results.toolchains[submission.program.language.name]
        job = planner.plan(submission)
        keys[submission.id] = job_key(submission.owner, job, results.sandbox, toolchain)
    original_keys = {id.partition(".")[0]: keys[id] for id in originals}
    with contextlib.closing(sqlite3.connect(folder / "results" / FILE_NAME)) as store, store:
        for id in keys.keys() - originals:
            query = "INSERT INTO runs SELECT ?, command, outcome FROM runs WHERE job = ?"
            store.execute(query, [keys[id], original_keys[id.partition(".")[0]]])
