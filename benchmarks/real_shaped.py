"""A cohort like a real one: 70% Python, 30% Java, most with a bug, and one in five hanging."""

import shutil
from pathlib import Path

from benchmarks.workload import SAMPLES
from grader.course.course import Course
from grader.course.loading import load_course
from grader.intake.cohort import read_one
from grader.model.runs import Limit
from grader.record.folder import read_results
from grader.runner.job import Planner
from grader.runner.store import job_key, open_store

_BUGGY = SAMPLES.parents[1] / "tests" / "programs" / "causes"
_PROGRAMS = (
    *(
        SAMPLES / name
        for name in ("python-right", "python-digits-only", "java-right", "java-missing-stop")
    ),
    *(
        _BUGGY / name
        for name in ("sorted-ties", "root-children-unfiltered", "silent-on-empty-fringe")
    ),
    *(_BUGGY / name for name in ("hang-at-duplicate", "blocking-get")),
)


def lay_out_real_shaped(folder: Path) -> Course:
    """Ten students, on the packaged cases."""
    for program in _PROGRAMS:
        shutil.copytree(program, folder / "submissions" / program.name)
    off_by_one = shutil.copytree(SAMPLES / "java-right", folder / "submissions" / "java-limit")
    for source in off_by_one.iterdir():
        source.write_text(source.read_text().replace("1000", "1001"))
    shutil.copytree(SAMPLES.parents[1] / "testcases" / "three-digits", folder / "testcases")
    (folder / "config.yaml").touch()
    return load_course(folder / "config.yaml")


def seconds_by_kind(folder: Path, course: Course) -> dict[str, float]:
    """What the stored runs took, on marked cases and on practice puzzles."""
    results, seconds = read_results(folder / "results"), {"marked": 0.0, "practice": 0.0}
    with open_store(folder / "results") as store:
        for path in (folder / "submissions").iterdir():
            submission = read_one(path, course.reader, None, course.in_use)
            job = Planner().plan(course.runnable(submission))
            key = job_key(
                submission.owner, job, results.sandbox, results.toolchains[job.language.name]
            )
            limits = {command.key: command.limits.cpu_seconds for command in job.commands.values()}
            for command in store.commands_run(key):
                run = store.load(key, command)
                # Waiting takes a core's turn, but no CPU time. No practice limit is over 2 s.
                waited = limits.get(command, 2) if run.limit is Limit.IDLE else 0
                seconds["marked" if command in limits else "practice"] += run.cpu_seconds + waited
    return seconds
