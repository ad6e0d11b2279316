"""Runs what is not yet in the store, finds the recipes that are needed, and scores the runs."""

import contextlib
import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

from grader.course.course import Course
from grader.intake.submission import Submission
from grader.marking.discovery import ContractCheck, discover, from_json, to_json
from grader.marking.stored_program import StoredProgram
from grader.model.recipe import Discovery
from grader.model.results import Owner, SubmissionResult
from grader.model.runs import Fault
from grader.runner.job import Planner
from grader.runner.pool import Pool, Progress
from grader.runner.store import RunStore
from grader.util.hashing import digest
from grader.util.text import counted

logger = logging.getLogger(__name__)


class StoredRuns:
    """The runs of some programs."""

    def __init__(
        self,
        course: Course,
        store: RunStore,
        job_keys: Mapping[Owner, str],
        stale: int = 0,
        planner: Planner | None = None,
    ) -> None:
        """What the store held up to its run number `stale` is done again."""
        self.course = course
        """With the recipes that have been found."""
        self._store, self._job_keys, self._stale = store, job_keys, stale
        self._planner = planner
        self._programs: dict[Owner, StoredProgram] = {}

    @property
    def has_faults(self) -> bool:
        return any(program.faults for program in self._programs.values())

    def result_of(self, submission: Submission) -> SubmissionResult:
        """Call this after `complete`."""
        return self._programs[submission.owner].result()

    def stored(self, submission: Submission) -> StoredProgram:
        """What there is of a program's runs. This runs nothing."""
        self._load_discoveries([submission])
        key, planner = self._job_keys[submission.owner], self._planner
        if not planner or self.course.recipe_for(submission):
            planner = Planner(self.course)
        return StoredProgram(submission, self.course, planner, self._store, key, self._stale)

    def complete(self, submissions: Sequence[Submission], pool: Pool, progress: Progress) -> None:
        self._load_discoveries(submissions)
        checks = {s.owner: ContractCheck(s, self.course) for s in submissions}
        self._run(submissions, checks, pool, progress)
        for submission in submissions:
            if checks[submission.owner].follows_contract:
                self._save_discovery(submission, Discovery())
        if others := [s for s in submissions if checks[s.owner].needs_a_recipe]:
            searched = self._search(others, pool, progress)
            checks = {s.owner: ContractCheck(s, self.course) for s in searched}
            self._run(searched, checks, pool, progress, is_first=False)

    def _search(
        self, submissions: Sequence[Submission], pool: Pool, progress: Progress
    ) -> list[Submission]:
        """Returns those whose search came to an end, with a recipe or without."""
        progress.step(f"Finding out how to give input to {counted(len(submissions), 'program')}.")
        progress.expect(len(submissions))
        found = {}
        for submission, result in discover(submissions, self.course, pool):
            owner = submission.owner
            logger.info("%s: %s", submission.id, result)
            if isinstance(result, Fault):
                self._programs[owner].fail(result)
            else:
                self._save_discovery(submission, result)
                found[owner] = result
            progress.advance()
        self.course = self.course.with_discoveries(found)
        return [submission for submission in submissions if submission.owner in found]

    def _run(
        self,
        submissions: Sequence[Submission],
        checks: Mapping[Owner, ContractCheck],
        pool: Pool,
        progress: Progress,
        *,
        is_first: bool = True,
    ) -> None:
        """A program's other cases are dropped as soon as its check says that it needs a recipe."""
        planner, unfinished, jobs, stored = Planner(self.course), [], [], 0
        for submission in submissions:
            owner = submission.owner
            program = self._programs[owner] = StoredProgram(
                submission, self.course, planner, self._store, self._job_keys[owner], self._stale
            )
            stored += program.watch_with(checks[owner])
            if left := program.next_commands():
                unfinished.append(program)
                jobs.append(replace(program.job, commands=left))
        progress.expect(sum(len(job.commands) for job in jobs), stored if is_first else 0)

        deliveries = pool.run(
            jobs,
            is_dropped=lambda index: unfinished[index].needs_a_recipe,
            follow_up=lambda index: unfinished[index].next_commands(),
        )
        with contextlib.closing(deliveries):
            for index, case_id, outcome in deliveries:
                unfinished[index].add(case_id, outcome)
                if case_id in jobs[index].commands:
                    progress.advance()

    def _load_discoveries(self, submissions: Sequence[Submission]) -> None:
        found = {}
        for submission in filter(self.course.may_search_for, submissions):
            runs, _, text = (self._store.get(self._name_for(submission)) or "0").partition(" ")
            if int(runs) > self._stale:
                found[submission.owner] = from_json(text)
        self.course = self.course.with_discoveries(found)

    def _save_discovery(self, submission: Submission, discovery: Discovery) -> None:
        value = f"{self._store.runs_so_far()} {to_json(discovery)}"
        self._store.put(self._name_for(submission), value)

    def _name_for(self, submission: Submission) -> str:
        """The key of a search in the store. It changes with all that the search depends on."""
        assert submission.program
        assert submission.assignment
        exercise = self.course.exercises[submission.assignment]
        assert exercise.recipe_finder
        language = submission.program.language
        return "recipe " + digest(
            self._job_keys[submission.owner],
            (submission.program.main, language.run, language.time_factor),
            (exercise.recipe_finder.revision, exercise.calibration_digest),
        )
