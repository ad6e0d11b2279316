"""Marks one submission, and leaves nothing stored."""

import contextlib
import logging
import tempfile
from pathlib import Path

from grader.course.course import Course
from grader.intake.submission import Submission
from grader.marking.probe import score_with_probes
from grader.model.results import SubmissionResult
from grader.model.runs import Fault, Outcome, describe
from grader.runner.job import Planner
from grader.runner.pool import Pool
from grader.runner.progress import Progress
from grader.runner.store import RunStore, open_store
from grader.util.errors import SandboxError

logger = logging.getLogger(__name__)

_JOB = "alone"


def mark_one(
    submission: Submission, course: Course, pool: Pool, progress: Progress
) -> SubmissionResult:
    # Together the outputs may not fit in memory, so they wait on the disk to be judged.
    with tempfile.TemporaryDirectory(prefix="grader-") as folder, open_store(Path(folder)) as store:
        faults = _run_cases(submission, course, pool, store, progress) if submission.program else {}

        def outcome_of(_: Submission, case_id: str) -> Outcome:
            return faults.get(case_id) or store.load(_JOB, case_id)

        (result,) = score_with_probes([submission], outcome_of, course, pool)
    return result


def _run_cases(
    submission: Submission, course: Course, pool: Pool, store: RunStore, progress: Progress
) -> dict[str, Fault]:
    """Saves each run under its case's id, and returns the cases that could not be run."""
    job = Planner(course).plan(submission)
    try:
        pool.toolchain(job.language, progress, None)
    except SandboxError as error:
        return dict.fromkeys(job.commands, Fault.of_a_language(job.language.name, error))
    faults = {}
    progress.expect(len(job.commands))
    with contextlib.closing(pool.run([job])) as deliveries:
        for _, case_id, outcome in deliveries:
            logger.debug("%s: %s", case_id, describe(outcome))
            if isinstance(outcome, Fault):
                faults[case_id] = outcome
            else:
                store.save(_JOB, case_id, outcome)
            progress.advance()
    return faults
