"""One assignment of an output folder, with the course that it was marked by."""

import contextlib
from dataclasses import dataclass, replace
from pathlib import Path

from grader.course.course import Course
from grader.course.files import CASES_NAME, CONFIG_NAME, CourseFiles
from grader.course.location import packaged_course
from grader.intake.submission import InvalidSubmissionError, Submission
from grader.marking.context import Context
from grader.marking.history import DecisionHistory
from grader.marking.inputs import Inputs
from grader.marking.kept_submissions import load_kept
from grader.marking.running import StoredRuns
from grader.model.cases import Case
from grader.model.results import Results, SubmissionResult
from grader.model.runs import Command, Outcome
from grader.reports.console import ProgressDisplay, make_console
from grader.runner.job import Planner
from grader.runner.pool import Pool
from grader.runner.store import RunStore, job_key, open_store
from grader.scoring.program_runs import PracticeNeededError, ProgramRuns
from grader.scoring.submissions import score_unrun
from grader.util import cache
from grader.util.errors import SetupError
from grader.util.text import excerpt, suggestion


@dataclass(frozen=True)
class Transcript:
    """One case, as a program was given it and as it answered."""

    case: Case
    command: Command
    outcome: Outcome | None
    """None if it has not been run."""


def recorded_inputs(history: DecisionHistory, assignment: str, out: Path) -> Inputs:
    if assignment not in history.inputs:
        raise SetupError(
            f"{out} does not say what {assignment} was marked by. Give `grader run` again."
        )
    return history.inputs[assignment]


def files_of(inputs: Inputs, out: Path) -> CourseFiles:
    config = inputs.locate(inputs.config, out) if inputs.config else packaged_course() / CONFIG_NAME
    cases = inputs.locate(inputs.cases, out) if inputs.cases else packaged_course() / CASES_NAME
    for path in (config, cases):
        if not path.exists():
            raise SetupError(f"{out} was marked by {path}, which is no longer there.")
    return CourseFiles(config, cases, tuple(inputs.locate(p, out) for p in inputs.decision_places))


class MarkedAssignment:
    """It opens the sandbox only if something has to be run."""

    def __init__(self, name: str, out: Path, results: Results, inputs: Inputs) -> None:
        self.name, self._out = name, out
        self._sandbox_name, self._toolchains = results.sandbox, results.toolchains
        download = [inputs.locate(inputs.submissions, out)] if inputs.submissions else []
        files = files_of(inputs, out)
        self._context = Context(files, results.sandbox, private=[out, *download], quiet=True)
        self._context.course.require_assignment(name)
        self.course = self._context.ready_to_mark(self._context.course, [name])
        # The decisions that change while it is open don't change any command.
        self._planner = Planner(self.course)

    def submission(self, id: str, course: Course | None = None) -> Submission:
        """With today's repair. `course` can have other decisions than the files do."""
        course = course or self.course
        kept = load_kept(self._out, (self.name, id))
        submission = kept.submission(course)
        if kept.is_as_decided(submission, course):
            return submission
        try:
            return course.reader.read_again(submission)
        except InvalidSubmissionError as error:
            raise SetupError(f"With these decisions, {id} has no program. {error}") from error

    def score(self, submission: Submission, store: RunStore) -> SubmissionResult:
        """Runs whatever is not stored."""
        if not submission.program:
            return score_unrun(submission, None, self.course)
        runs = self._runs(submission, store)
        if not (stored := runs.stored(submission)).next_commands():
            return stored.result()
        with self._context.sandbox.claim(store.owner), self._progress() as progress:
            runs.complete([submission], self._pool_for(submission), progress)
        return runs.result_of(submission)

    def judged_runs(self, submission: Submission) -> ProgramRuns | None:
        """None if it has no program, or not all of its runs."""
        if not submission.program:
            return None
        with open_store(self._out) as store, contextlib.suppress(PracticeNeededError):
            stored = self._runs(submission, store)
            runs = ProgramRuns(submission, stored.stored(submission).outcome_of, stored.course)
            runs.marked()
            return runs
        return None

    def transcript(self, submission: Submission, case_id: str) -> Transcript:
        if not submission.program:
            raise SetupError(f"{submission.id} has no program. {submission.cause.message}")
        with open_store(self._out) as store:
            runs = self._runs(submission, store)
            stored = runs.stored(submission)
            exercise = runs.course.exercise_for(submission)
            cases = {c.id: c for c in (*exercise.cases, *exercise.calibration, *exercise.practice)}
            if not (case := cases.get(case_id)):
                marked = [case.id for case in exercise.cases]
                raise SetupError(
                    f"There is no case {excerpt(case_id)}. {suggestion(case_id, marked)}"
                )
            command = Planner(runs.course).commands(submission, [case])[case.id]
            return Transcript(case, command, stored.outcome_of(case))

    def run_again(self, submission: Submission, earlier: Transcript) -> Transcript:
        """The new run is not stored, so no mark changes."""
        job = replace(self._planner.plan(submission), commands={"": earlier.command})
        ((_, _, outcome),) = self._pool_for(submission).run([job])
        return replace(earlier, outcome=outcome)

    def _runs(self, submission: Submission, store: RunStore) -> StoredRuns:
        assert submission.program
        if not (toolchain := self._toolchains.get(submission.program.language.name)):
            raise SetupError(
                f"The program of {submission.id} was not run. Give `grader run` again."
            )
        job = self._planner.plan(submission)
        key = job_key(submission.owner, job, self._sandbox_name, toolchain)
        return StoredRuns(self.course, store, {submission.owner: key}, planner=self._planner)

    def _pool_for(self, submission: Submission) -> Pool:
        assert submission.program
        language, pool = submission.program.language, self._context.pool
        if pool.toolchain(language, self._progress(), cache) != self._toolchains[language.name]:
            raise SetupError(
                f"The toolchain for {language.name} is not the one that the class was marked with. "
                "Give `grader run` again first."
            )
        return pool

    def _progress(self) -> ProgressDisplay:
        return ProgressDisplay(make_console(stderr=True))
