"""Marks one submission, and leaves nothing stored."""

import tempfile
from collections.abc import Callable
from pathlib import Path

from grader.course.course import Course
from grader.intake.submission import Submission
from grader.marking.probe import with_probes
from grader.marking.running import StoredRuns
from grader.model.results import SubmissionResult
from grader.model.runs import Fault
from grader.runner.pool import Pool, Progress
from grader.runner.store import open_store
from grader.scoring.submissions import score_unrun
from grader.util.errors import SandboxError


def mark_one(
    submission: Submission, course: Course, pool: Pool, progress: Progress
) -> SubmissionResult:
    return mark_with_recipe(submission, course, pool, progress)[0]


def mark_with_recipe(
    submission: Submission,
    course: Course,
    pool: Pool,
    progress: Progress,
    pool_for: Callable[[StoredRuns], Pool] | None = None,
) -> tuple[SubmissionResult, Course]:
    """Also returns the course, with the recipe if one was found.

    `pool_for` gives another pool for the student's own program.
    """
    # Together the outputs may not fit in memory, so they wait on the disk to be judged.
    with tempfile.TemporaryDirectory(prefix="grader-") as folder, open_store(Path(folder)) as store:
        runs = StoredRuns(course, store, {submission.owner: "alone"})
        fault = _language_fault(submission, pool, progress)
        if submission.program and not fault:
            runs.complete([submission], pool_for(runs) if pool_for else pool, progress)
            result = runs.result_of(submission)
        else:
            result = score_unrun(submission, fault, course)
        (result,) = with_probes([submission], [result], runs.course, pool)
    return result, runs.course


def _language_fault(submission: Submission, pool: Pool, progress: Progress) -> Fault | None:
    if submission.program:
        try:
            pool.toolchain(submission.program.language, progress, None)
        except SandboxError as error:
            return Fault.of_a_language(submission.program.language.name, error)
    return None
