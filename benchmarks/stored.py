"""A large cohort whose runs are all in the store."""

import contextlib
import shutil
import sqlite3
import statistics
import sys
from pathlib import Path

import click

from benchmarks.workload import CORES, GRADER, lay_out, mark, measure
from grader.intake.cohort import read_cohort
from grader.lms.layout import find_uploads
from grader.record.folder import read_results
from grader.runner.job import Planner
from grader.runner.store import FILE_NAME, job_key

# Three in four have a fault, because a wrong answer takes longer to mark than a right one.
_SAMPLES = ("python-right", "python-digits-only", "python-crashes", "java-missing-stop")
# The search for faulty lines comes after the marks, and `hints` times it.
_CONFIG = "assignments: {three-digits: {line_hints: false}}\n"
_WORKSHEET_TITLES = "Identifier,Full name,Status,Grade,Maximum Grade,Grade can be changed"
# A process is never reported to have used less memory than the one that started it, so this small
# one starts the command.
_PRINT_PEAK_KILOBYTES = """\
import resource, subprocess, sys
status = subprocess.run(sys.argv[1:]).returncode
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""


def student_id(number: int) -> str:
    return str(1000 + number)


def fill_store(folder: Path, students: int) -> None:
    """Runs each sample once, and stores copies of its runs for the students who share it."""
    course = lay_out(folder, _SAMPLES, students, runs=100)
    (folder / "config.yaml").write_text(_CONFIG)
    rows = [f"Participant {student_id(n)},Student {n},Submitted,,100,Yes" for n in range(students)]
    (folder / "worksheet.csv").write_text("\n".join([_WORKSHEET_TITLES, *rows]))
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


def resubmit(folder: Path) -> None:
    """Change one student's program, so that its cases must be run again."""
    main = next(folder.glob(f"submissions/*_{student_id(1)}_*/ThreeDigits.py"))
    main.write_text(main.read_text() + "# Again.\n")


def rerun(folder: Path, rounds: int) -> None:
    """Time marking 1,000 students again, against scoring all of them from their stored runs."""
    fill_store(folder, 1000)
    keep_only_runs(folder)
    everybody = mark(folder).seconds
    for changed in ("nothing", "one submission"):
        times = []
        for _ in range(rounds):
            if changed == "one submission":
                resubmit(folder)
            times.append(mark(folder).seconds)
        seconds = statistics.median(times)
        ratio = f"{seconds:.3g} s / {everybody:.3g} s = {seconds / everybody:.3f}"
        click.echo(f"  {changed} changed: {ratio}")


def memory(folder: Path, rounds: int) -> None:
    """Print the peak memory of the commands that cover a whole class of 3,000."""
    fill_store(folder, 3000)
    run = f"run submissions --sandbox docker --jobs {CORES}"
    for name, line in {
        "run, scoring everybody": run,
        "run, after one resubmission": run,
        "gradebook": "gradebook worksheet.csv --out filled.csv",
        "feedback": "feedback --out feedback.zip",
    }.items():
        if "resubmission" in name:
            resubmit(folder)
        words = [sys.executable, "-c", _PRINT_PEAK_KILOBYTES, GRADER, *line.split()]
        seconds = measure(words, folder, allowed_status=1).seconds
        megabytes = int((folder / "log").read_text().split()[-1]) / 1024
        click.echo(f"  {name}: {megabytes:.0f} MB, {seconds:.3g} s")
