"""Marks submissions side by side."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Protocol

from grader.course.course import Course
from grader.errors import SandboxError
from grader.intake.submission import Submission
from grader.marking.job import Fault, Job, Outcome, execute, plan_job
from grader.marking.results import Results, SubmissionResult
from grader.marking.scoring import score_submission
from grader.sandbox.base import Announcer, Sandbox
from grader.sandbox.toolchain import Toolchain, ready_toolchain

_TRIES = 2


class Progress(Announcer, Protocol):
    def expect(self, runs: int) -> None: ...

    def advance(self) -> None: ...


def mark_cohort(
    submissions: Sequence[Submission],
    course: Course,
    sandbox: Sandbox,
    jobs: int,
    progress: Progress,
) -> Results:
    toolchains: dict[str, Toolchain] = {}
    unavailable: dict[str, Fault] = {}
    for name in sorted({s.program.language.name for s in submissions if s.program}):
        try:
            toolchains[name] = ready_toolchain(sandbox, course.languages[name], progress)
        except SandboxError as error:
            unavailable[name] = Fault(f"We can't run {name}: {error}")

    planned = [
        plan_job(s.program, course.exercise_for(s), course) if s.program and s.assignment else None
        for s in submissions
    ]
    runnable = [job for job in planned if job and job.language.name in toolchains]
    progress.expect(sum(len(job.commands) for job in runnable))

    def mark(submission: Submission, job: Job | None) -> SubmissionResult:
        outcomes: dict[str, Outcome] = {}
        if job and (fault := unavailable.get(job.language.name)):
            outcomes = dict.fromkeys(job.commands, fault)
        elif job:
            outcomes = _run_job(job, sandbox, progress)
        return score_submission(submission, outcomes, course)

    with ThreadPoolExecutor(jobs) as pool:
        try:
            marked = list(pool.map(mark, submissions, planned))
        except BaseException:
            pool.shutdown(wait=False, cancel_futures=True)
            sandbox.abort()
            raise
    marked.sort(key=lambda result: (result.assignment or "", result.id))
    return Results(
        str(course.config_file), str(course.cases_path), sandbox.name, toolchains, tuple(marked)
    )


def _run_job(job: Job, sandbox: Sandbox, progress: Progress) -> dict[str, Outcome]:
    """After a fault of ours, what is left is tried again in a new sandbox."""
    outcomes: dict[str, Outcome] = {}
    for _ in range(_TRIES):
        left = {id: command for id, command in job.commands.items() if id not in outcomes}
        try:
            for case_id, outcome in execute(replace(job, commands=left), sandbox):
                outcomes[case_id] = outcome
                progress.advance()
        except SandboxError as error:
            fault = Fault(f"We could not run it: {error}")
        else:
            return outcomes
    return {**dict.fromkeys(job.commands, fault), **outcomes}
