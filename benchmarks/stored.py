"""A large cohort whose runs are all in the store."""

import contextlib
import itertools
import shutil
import sqlite3
import statistics
from pathlib import Path

import click

from benchmarks.width import ROOT, Version
from benchmarks.workload import CORES, lay_out, mark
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


def keep_only_runs(folder: Path) -> None:
    """Delete the results but not the stored runs, so that marking again scores everybody."""
    store = (folder / "results" / FILE_NAME).rename(folder / FILE_NAME)
    shutil.rmtree(folder / "results")
    (folder / "results").mkdir()
    store.rename(folder / "results" / FILE_NAME)


def rerun(folder: Path, rounds: int, released: Path) -> None:
    """Time marking 1,000 students again, in this version and in the released one, by turns."""
    versions = Version(ROOT, folder / "this"), Version(released, folder / "released")
    fill_store(versions[0].folder, 1000)
    # The released version gets the class and the stored runs, and makes the rest of its folder.
    others = shutil.ignore_patterns("results")
    shutil.copytree(versions[0].folder, versions[1].folder, ignore=others, dirs_exist_ok=True)
    (versions[1].folder / "results").mkdir()
    shutil.copy(versions[0].folder / "results" / FILE_NAME, versions[1].folder / "results")

    def mark_again(version: Version, changed: str) -> float:
        if changed == "one submission":
            main = next(version.folder.glob(f"submissions/*_{student_id(1)}_*/ThreeDigits.py"))
            main.write_text(main.read_text() + "# Again.\n")
        elif changed == "a setting":
            (version.folder / "config.yaml").write_text(f"deductions: {{format: {next(percents)}}}")
        return version.grader("run", "submissions", "--sandbox", "docker", "--jobs", CORES).wall

    percents = itertools.count(6)
    for version in versions:
        mark_again(version, "nothing")
    for changed in ("nothing", "one submission", "a setting"):
        times = [[mark_again(version, changed) for version in versions] for _ in range(rounds)]
        ours, theirs = (statistics.median(side) for side in zip(*times, strict=True))
        click.echo(f"  {changed} changed: {ours:.3g} s / {theirs:.3g} s = {ours / theirs:.3f}")
