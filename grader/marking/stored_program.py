"""One program's runs in the store: what is still to be run, and then its result."""

import logging
from collections.abc import Mapping
from functools import cached_property

from grader.course.course import Course
from grader.intake.submission import Submission
from grader.marking.discovery import ContractCheck
from grader.model.cases import Case
from grader.model.results import SubmissionResult
from grader.model.runs import Command, Fault, Outcome, describe
from grader.runner.job import Planner
from grader.runner.store import RunStore
from grader.scoring.program_runs import PracticeNeededError, ProgramRuns
from grader.scoring.submissions import score_submission

logger = logging.getLogger(__name__)

_NOT_RUN = Fault("Marking was stopped before this case was run.")


class StoredProgram:
    """Cases that have the same command share one run."""

    def __init__(
        self,
        submission: Submission,
        course: Course,
        planner: Planner,
        store: RunStore,
        job_key: str,
        stale: int = 0,
    ) -> None:
        """What the store held up to its run number `stale` is done again."""
        self.job = planner.plan(submission)
        self.faults: dict[str, Fault] = {}
        """By the command's key. They are never stored."""
        self._submission, self._course, self._planner = submission, course, planner
        self._store, self._job_key = store, job_key
        self._stored = store.commands_run(job_key, after=stale)
        self._has_practice = bool(course.exercises[submission.assignment or ""].practice)
        self._running: dict[str, Command] = {}
        self._check: ContractCheck | None = None
        self._result: SubmissionResult | None = None

    @property
    def needs_a_recipe(self) -> bool:
        return bool(self._check and self._check.needs_a_recipe)

    def watch_with(self, check: ContractCheck) -> int:
        """Shows the check the runs that are stored, and later ones. Returns how many are stored."""
        self._check = check
        for case_id, command in self.job.commands.items():
            if check.waits_for(case_id) and (outcome := self._load(command)):
                check.add(case_id, outcome)
        return len(self._stored.intersection(c.key for c in self.job.commands.values()))

    def next_commands(self) -> dict[str, Command]:
        """What to run now, by case: first the marked cases, and then each round of practice.

        It is empty while some are running, and once the result is known.
        """
        if self._running or self._result or self.needs_a_recipe:
            return {}
        self._running = self._not_yet_run(self.job.commands)
        # Scoring beside the runs takes more memory, so it waits unless it can ask for practice.
        if not self._running and self._has_practice:
            try:
                self._score()
            except PracticeNeededError as needed:
                commands = self._planner.commands(self._submission, needed.cases)
                self._running = self._not_yet_run(commands)
        return dict(self._running)

    def add(self, case_id: str, outcome: Outcome) -> None:
        logger.debug("%s, %s: %s", self._submission.id, case_id, describe(outcome))
        key = self._running.pop(case_id).key
        if isinstance(outcome, Fault):
            self.faults[key] = outcome
        else:
            self._store.save(self._job_key, key, outcome)
            self._stored.add(key)
        if self._check and self._check.is_waiting:
            for twin, command in self.job.commands.items():
                if command.key == key:
                    self._check.add(twin, outcome)

    def fail(self, fault: Fault) -> None:
        """Gives every case this fault, even one that has been run."""
        self.faults = {command.key: fault for command in self.job.commands.values()}

    def result(self) -> SubmissionResult:
        """A case that has still not been run counts as a fault of ours."""
        while not self._result:
            try:
                self._score()
            except PracticeNeededError as needed:
                for command in self._planner.commands(self._submission, needed.cases).values():
                    self.faults[command.key] = _NOT_RUN
        return self._result

    def outcome_of(self, case: Case) -> Outcome | None:
        if not (command := self.job.commands.get(case.id)):
            command = self._planner.commands(self._submission, [case])[case.id]
        return self._load(command)

    @cached_property
    def _runs(self) -> ProgramRuns:
        return ProgramRuns(self._submission, self.outcome_of, self._course)

    def _score(self) -> None:
        self._result = score_submission(self._submission, self._runs, self._course)
        # What was printed takes far more memory than the result.
        del self._runs

    def _load(self, command: Command) -> Outcome | None:
        if fault := self.faults.get(command.key):
            return fault
        return self._store.load(self._job_key, command.key) if command.key in self._stored else None

    def _not_yet_run(self, commands: Mapping[str, Command]) -> dict[str, Command]:
        ids: dict[str, str] = {}
        for case_id, command in commands.items():
            if command.key not in self._stored and command.key not in self.faults:
                ids.setdefault(command.key, case_id)
        return {case_id: commands[case_id] for case_id in ids.values()}
