"""Runs what is not yet in the store, and finds a recipe for each program that needs one."""

import contextlib
import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from grader.course.course import Course
from grader.intake.submission import Submission
from grader.marking.discovery import ContractCheck, discover, from_json, to_json
from grader.model.discovery import Discovery
from grader.model.owners import Owner
from grader.model.runs import Fault, Outcome, describe
from grader.runner.job import Job, Planner
from grader.runner.pool import Pool
from grader.runner.progress import Progress
from grader.runner.store import RunStore
from grader.util.hashing import digest
from grader.util.text import counted

logger = logging.getLogger(__name__)


class StoredRuns:
    """The runs of some programs. Cases that have the same command share one run."""

    def __init__(
        self, course: Course, store: RunStore, job_keys: Mapping[Owner, str], stale: int = 0
    ) -> None:
        """What the store held up to its run number `stale` is done again."""
        self.course = course
        """With the recipes that have been found."""
        self._store, self._job_keys, self._stale = store, job_keys, stale
        self._jobs: dict[Owner, Job] = {}
        self._faults: dict[Owner, dict[str, Fault]] = defaultdict(dict)

    @property
    def has_faults(self) -> bool:
        return any(self._faults.values())

    def outcome_of(self, submission: Submission, case_id: str) -> Outcome:
        owner = submission.owner
        command = self._jobs[owner].commands[case_id].key
        return self._faults[owner].get(command) or self._store.load(self._job_keys[owner], command)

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
                self._faults[owner] = {c.key: result for c in self._jobs[owner].commands.values()}
            else:
                self._save_discovery(submission, result)
                self._faults[owner], found[owner] = {}, result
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
            job = self._jobs[submission.owner] = planner.plan(submission)
            left = self._left_to_run(submission, checks[submission.owner])
            stored += len({command.key for command in job.commands.values()}) - len(left)
            if left and not checks[submission.owner].needs_a_recipe:
                unfinished.append(submission)
                jobs.append(replace(job, commands={id: job.commands[id] for id in left}))
        progress.expect(sum(len(job.commands) for job in jobs), stored if is_first else 0)

        def is_dropped(index: int) -> bool:
            return checks[unfinished[index].owner].needs_a_recipe

        with contextlib.closing(pool.run(jobs, is_dropped=is_dropped)) as deliveries:
            for index, case_id, outcome in deliveries:
                owner, command = unfinished[index].owner, jobs[index].commands[case_id].key
                logger.debug("%s, %s: %s", unfinished[index].id, case_id, describe(outcome))
                if isinstance(outcome, Fault):
                    self._faults[owner][command] = outcome
                else:
                    self._store.save(self._job_keys[owner], command, outcome)
                for twin, other in self._jobs[owner].commands.items():
                    if other.key == command:
                        checks[owner].add(twin, outcome)
                progress.advance()

    def _left_to_run(self, submission: Submission, check: ContractCheck) -> list[str]:
        """One case's id for each command that has no run. The check is given those that have."""
        done = self._store.commands_run(self._job_keys[submission.owner], after=self._stale)
        left: dict[str, str] = {}
        for case_id, command in self._jobs[submission.owner].commands.items():
            if command.key not in done:
                left.setdefault(command.key, case_id)
            elif check.waits_for(case_id):
                check.add(case_id, self.outcome_of(submission, case_id))
        return list(left.values())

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
            (exercise.recipe_finder.revision, exercise.practice_digest),
        )
