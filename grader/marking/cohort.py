"""Runs what has not been run, and marks every submission from the stored runs."""

import contextlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from grader.course.course import Course
from grader.intake.submission import Submission
from grader.marking.probe import score_with_probes
from grader.model.results import Results
from grader.model.runs import Fault, Outcome, Toolchain, describe
from grader.runner.job import Job, Planner
from grader.runner.pool import Pool
from grader.runner.progress import Progress
from grader.runner.store import RunStore, job_key
from grader.util import cache
from grader.util.errors import SandboxError
from grader.util.hashing import digest

logger = logging.getLogger(__name__)

_UNFINISHED = "unfinished fresh run"


@dataclass
class _Entry:
    """One submission's job, with its key in the store and the cases that we could not run."""

    id: str
    job: Job
    key: str
    faults: dict[str, Fault] = field(default_factory=dict)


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

    planner = Planner(course)
    entries: dict[tuple[str | None, str], _Entry] = {}
    for submission in (submission for submission in submissions if submission.program):
        job = planner.plan(submission)
        if toolchain := toolchains.get(job.language.name):
            entry = _Entry(
                submission.id, job, job_key(submission.owner, job, pool.sandbox_name, toolchain)
            )
        else:
            entry = _Entry(
                submission.id, job, "", dict.fromkeys(job.commands, unavailable[job.language.name])
            )
        entries[submission.owner] = entry

    runnable = [entry for entry in entries.values() if entry.key]
    stale = _runs_to_ignore(runnable, store, progress) if fresh else 0
    _run_what_is_missing(runnable, pool, store, progress, stale)
    if not (fresh and any(entry.faults for entry in runnable)):
        store.put(_UNFINISHED, "")

    def outcome_of(submission: Submission, case_id: str) -> Outcome:
        entry = entries[submission.owner]
        return entry.faults.get(case_id) or store.load(entry.key, entry.job.commands[case_id].key)

    logger.info("Scoring %d submissions", len(submissions))
    in_order = sorted(submissions, key=lambda s: (s.assignment or "", s.id))
    scored = score_with_probes(in_order, outcome_of, course, pool)
    return Results(
        course.config_file,
        course.cases_path,
        pool.sandbox_name,
        toolchains,
        tuple(scored),
    )


def _runs_to_ignore(entries: list[_Entry], store: RunStore, progress: Progress) -> int:
    """A fresh run that was stopped goes on, like any other, when its command is given again."""
    cohort = digest([entry.key for entry in entries])
    unfinished, _, stale = (store.get(_UNFINISHED) or "").partition(" ")
    if unfinished == cohort:
        progress.step("Going on with the last --fresh run, which did not finish.")
        return int(stale)
    runs = store.runs_so_far()
    store.put(_UNFINISHED, f"{cohort} {runs}")
    return runs


def _run_what_is_missing(
    entries: list[_Entry], pool: Pool, store: RunStore, progress: Progress, stale: int
) -> None:
    unfinished, jobs = [], []
    for entry in entries:
        done = store.commands_run(entry.key, after=stale)
        if left := {id: c for id, c in entry.job.commands.items() if c.key not in done}:
            unfinished.append(entry)
            jobs.append(replace(entry.job, commands=left))
    to_run = sum(len(job.commands) for job in jobs)
    progress.expect(to_run, stored=sum(len(entry.job.commands) for entry in entries) - to_run)
    with contextlib.closing(pool.run(jobs)) as deliveries:
        for index, case_id, outcome in deliveries:
            entry = unfinished[index]
            logger.debug("%s, %s: %s", entry.id, case_id, describe(outcome))
            if isinstance(outcome, Fault):
                entry.faults[case_id] = outcome
            else:
                store.save(entry.key, entry.job.commands[case_id].key, outcome)
            progress.advance()
