"""Runs what has not been run, and marks every submission from the stored runs."""

import logging
from collections.abc import Sequence

from grader.course.course import Course
from grader.intake.submission import Submission
from grader.marking.probe import with_probes
from grader.marking.running import StoredRuns
from grader.model.results import Results
from grader.model.runs import Fault, Toolchain
from grader.runner.job import Planner
from grader.runner.pool import Pool, Progress
from grader.runner.store import RunStore, job_key
from grader.scoring.submissions import score_unrun
from grader.util import cache
from grader.util.errors import SandboxError
from grader.util.hashing import digest

logger = logging.getLogger(__name__)

_UNFINISHED = "unfinished fresh run"


def mark_cohort(
    submissions: Sequence[Submission],
    course: Course,
    pool: Pool,
    store: RunStore,
    progress: Progress,
    *,
    fresh: bool = False,
) -> Results:
    toolchains: dict[str, Toolchain] = {}
    unavailable: dict[str, Fault] = {}
    for name in sorted({s.program.language.name for s in submissions if s.program}):
        try:
            toolchains[name] = pool.toolchain(course.languages[name], progress, cache)
            logger.info("%s is %s", name, toolchains[name].version)
        except SandboxError as error:
            unavailable[name] = Fault.of_a_language(name, error)

    planner, runnable, keys = Planner(course), [], {}
    for submission in submissions:
        if submission.program and (toolchain := toolchains.get(submission.program.language.name)):
            runnable.append(submission)
            job = planner.plan(submission)
            keys[submission.owner] = job_key(submission.owner, job, pool.sandbox_name, toolchain)

    stale = _runs_to_ignore(list(keys.values()), store, progress) if fresh else 0
    runs = StoredRuns(course, store, keys, stale)
    runs.complete(runnable, pool, progress)
    if not (fresh and runs.has_faults):
        store.put(_UNFINISHED, "")

    in_order = sorted(submissions, key=lambda s: (s.assignment or "", s.id))
    scored = []
    for submission in in_order:
        if submission.owner in keys:
            scored.append(runs.result_of(submission))
        else:
            fault = unavailable[submission.program.language.name] if submission.program else None
            scored.append(score_unrun(submission, fault, course))
    scored = with_probes(in_order, scored, runs.course, pool)
    return Results(
        course.config_file,
        course.cases_path,
        pool.sandbox_name,
        toolchains,
        tuple(scored),
    )


def _runs_to_ignore(job_keys: list[str], store: RunStore, progress: Progress) -> int:
    """A fresh run that was stopped goes on, like any other, when its command is given again."""
    cohort = digest(job_keys)
    unfinished, _, stale = (store.get(_UNFINISHED) or "").partition(" ")
    if unfinished == cohort:
        progress.step("Going on with the last --fresh run, which did not finish.")
        return int(stale)
    runs = store.runs_so_far()
    store.put(_UNFINISHED, f"{cohort} {runs}")
    return runs
