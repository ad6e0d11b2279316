"""Marks one submission, and stores nothing."""

import contextlib

from grader.course.course import Course
from grader.errors import SandboxError
from grader.intake.submission import Submission
from grader.marking.job import Fault, Outcome, Planner
from grader.marking.pool import Pool
from grader.marking.probe import score_with_probes
from grader.marking.progress import Progress
from grader.marking.results import SubmissionResult


def mark_alone(
    submission: Submission, course: Course, pool: Pool, progress: Progress
) -> SubmissionResult:
    outcomes: dict[str, Outcome] = {}
    if submission.program:
        job = Planner(course).plan(submission)
        try:
            pool.toolchain(job.language, progress, None)
        except SandboxError as error:
            outcomes = dict.fromkeys(job.commands, Fault.of_a_language(job.language.name, error))
        else:
            progress.expect(len(job.commands))
            with contextlib.closing(pool.run([job])) as deliveries:
                for _, case_id, outcome in deliveries:
                    outcomes[case_id] = outcome
                    progress.advance()
    (result,) = score_with_probes([submission], lambda _, id: outcomes[id], course, pool)
    return result
