"""The check before handing in: which cases it runs, and what it counts as a failure."""

import contextlib
from dataclasses import replace

from grader.course.course import Course
from grader.errors import SandboxError, SetupError
from grader.findings import Verdict
from grader.intake.submission import BREACHES, Submission
from grader.marking.job import Fault, Outcome, Planner
from grader.marking.pool import Pool
from grader.marking.progress import Progress
from grader.marking.results import Status, SubmissionResult
from grader.marking.scoring import score_submission
from grader.text import counted, listed


def public_part(course: Course, assignment: str | None, only: str | None) -> Course:
    if assignment is None:
        return course
    exercise = course.exercises[assignment]
    public = [case for case in exercise.cases if not case.hidden]
    chosen = tuple(
        case for case in public if not only or only == case.name or only.lower() == case.id.lower()
    )
    if only and not chosen:
        names = listed(list(dict.fromkeys(case.name for case in public)), most=30)
        raise SetupError(f"There is no public case {only}. The cases are {names}.")
    return replace(course, exercises={assignment: replace(exercise, cases=chosen)})


def mark_alone(
    submission: Submission, course: Course, pool: Pool, progress: Progress
) -> SubmissionResult:
    """Nothing is stored."""
    outcomes: dict[str, Outcome] = {}
    if submission.program:
        job = Planner(course).plan(submission)
        try:
            pool.toolchain(job.language, progress, None)
        except SandboxError as error:
            outcomes = dict.fromkeys(
                job.commands, Fault(f"We can't run {job.language.name}: {error}")
            )
        else:
            progress.expect(len(job.commands))
            with contextlib.closing(pool.run([job])) as deliveries:
                for _, case_id, outcome in deliveries:
                    outcomes[case_id] = outcome
                    progress.advance()
    return score_submission(submission, outcomes.__getitem__, course)


def shortcomings(result: SubmissionResult) -> list[str]:
    """Empty if the submission is ready to hand in."""
    found = []
    if result.status is Status.INVALID or not result.cases:
        found.append("it can't be marked")
    if breaches := [finding.code for finding in result.findings if finding.code in BREACHES]:
        found.append(f"it breaks the packaging rules ({', '.join(breaches)})")
    if failed := sum(case.verdict is not Verdict.PASS for case in result.cases):
        found.append(f"{counted(failed, 'case')} did not pass")
    return found
