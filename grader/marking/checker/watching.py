"""Runs one program's cases for a check, and reports each failure as it comes."""

import contextlib
from collections.abc import Callable, Generator, Sequence
from dataclasses import replace

from grader.course.course import Course, Exercise
from grader.intake.submission import Submission
from grader.marking.checker.patience import NOT_RUN, CutShort, ImpatientSandbox, Patience
from grader.marking.checker.unfinished import still_running
from grader.marking.running import StoredRuns
from grader.model.cases import Case
from grader.model.findings import Finding, Verdict
from grader.model.runs import Fault, Run
from grader.runner.job import Job
from grader.runner.job_queue import FollowUp, IsDropped, ShouldStop, never, no_follow_up
from grader.runner.pool import Delivery, LocalPool, Pool
from grader.scoring.verdicts import Observation, decide, observe


class WatchedPool(LocalPool):
    """A run that is cut short becomes a `Fault`, so it earns no mark and suggests no cause."""

    def __init__(
        self,
        pool: Pool,
        submission: Submission,
        patience: Patience | None,
        report: Callable[[str], None],
        keeps_runs: bool,
    ) -> None:
        sandbox = pool.local_sandbox
        super().__init__(
            ImpatientSandbox(sandbox, patience) if patience else sandbox, pool.local_slots
        )
        self.still_running: dict[str, Finding] = {}
        self.timeouts: dict[str, tuple[Finding, ...]] = {}
        """What was seen, before any diagnosis."""
        self.runs: dict[str, Run] = {}
        """By the command's key. Only with `keeps_runs`."""
        self._stored: StoredRuns | None = None
        self._submission, self._patience = submission, patience
        self._report, self._keeps_runs = report, keeps_runs

    def serving(self, stored: StoredRuns) -> Pool:
        """Its course has the program's recipe, once that has been found."""
        self._stored = stored
        return self

    def run(
        self,
        jobs: Sequence[Job],
        should_stop: ShouldStop = never,
        is_dropped: IsDropped = never,
        follow_up: FollowUp = no_follow_up,
    ) -> Generator[Delivery, None, None]:
        assert self._stored
        course = self._stored.course
        exercise = course.exercise_for(self._submission)
        cases = {case.id: case for case in exercise.runs}
        calibration: list[Observation] = []
        jobs = [self._slow_cases_last(job, exercise) for job in jobs]
        with contextlib.closing(super().run(jobs, should_stop, is_dropped, follow_up)) as delivered:
            for index, case_id, outcome in delivered:
                command = jobs[index].commands.get(case_id)
                if self._keeps_runs and command and isinstance(outcome, Run):
                    self.runs[command.key] = outcome
                if isinstance(outcome, CutShort):
                    if command:
                        self._note_still_running(case_id, outcome)
                    yield index, case_id, Fault(NOT_RUN)
                    continue
                yield index, case_id, outcome
                # Until its recipe is found, a right program fails every case.
                if command and isinstance(outcome, Run) and not is_dropped(index):
                    self._report_failure(cases[case_id], outcome, calibration, exercise, course)

    def _slow_cases_last(self, job: Job, exercise: Exercise) -> Job:
        if not (patience := self._patience):
            return job
        first = {case.id for case in exercise.calibration}
        ordered = sorted(
            job.commands,
            key=lambda id: id not in first and patience.is_meant_to_be_slow(job.commands[id]),
        )
        return replace(job, commands={id: job.commands[id] for id in ordered})

    def _note_still_running(self, case_id: str, run: Run) -> None:
        assert self._submission.program
        finding = self.still_running[case_id] = still_running(run, self._submission.program)
        self._report(f"… {case_id}  {_fact(finding)}")

    def _report_failure(
        self,
        case: Case,
        run: Run,
        calibration: list[Observation],
        exercise: Exercise,
        course: Course,
    ) -> None:
        program = self._submission.program
        assert program
        seen = observe(run, case, program, exercise, course)
        if any(case.id == other.id for other in exercise.calibration):
            calibration.append(seen)
        elif seen.judgement.verdict is not Verdict.PASS:
            judgement = decide([*calibration, seen], program, exercise)[-1]
            if judgement.verdict is Verdict.TIMEOUT:
                self.timeouts[case.id] = judgement.findings
            # The program's other runs may yet settle a doubt.
            is_open = judgement.verdict is Verdict.REVIEW and run.succeeded
            if judgement.verdict is not Verdict.PASS and not is_open:
                self._report(f"✗ {case.id}  {_fact(judgement.cause)}")


def _fact(finding: Finding) -> str:
    return finding.message.removesuffix(finding.advice).strip() or finding.message
