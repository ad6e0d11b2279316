"""Tries a program on generated puzzles, and shrinks the first that it fails."""

import itertools
import random
import time
from dataclasses import dataclass, replace

from grader.authoring.drafts import case_of
from grader.course.course import Course, Exercise
from grader.intake.submission import Submission
from grader.model.assignment import Assignment, Fields
from grader.model.cases import Case, Judgement
from grader.model.findings import Verdict
from grader.model.runs import BuildFailure
from grader.runner.builds import run_builds
from grader.runner.job import Planner, RetryingSession, command_for
from grader.sandbox.base import Sandbox, Session
from grader.scoring.verdicts import decide
from grader.util.errors import GraderError

NAME = "hunted"

# After the first failure, these make the diagnosis surer, and may shrink further.
_MORE_PUZZLES = 25
_EASY_TO_TRACE = 10


@dataclass(frozen=True)
class Counterexample:
    fields: Fields
    case: Case
    judgement: Judgement


@dataclass(frozen=True)
class Hunt:
    runs: int
    misformatted: int
    quarry: Counterexample | None


def hunt(
    submission: Submission,
    assignment: Assignment,
    course: Course,
    sandbox: Sandbox,
    seed: int,
    seconds: float,
) -> Hunt:
    job = Planner(course).plan(submission)
    with sandbox.open(job.language, job.workspace, job.ceiling) as opened:
        session = RetryingSession(opened)
        hunter = _Hunter(submission, assignment, course, session, time.monotonic() + seconds)
        built = run_builds(job.builds, job.language, session)
        if isinstance(built, BuildFailure):
            raise GraderError(hunter.judge_build(built).findings[0].message)
        return hunter.hunt(random.Random(seed))


class _Hunter:
    def __init__(
        self,
        submission: Submission,
        assignment: Assignment,
        course: Course,
        session: Session,
        deadline: float,
    ) -> None:
        assert submission.program
        self._program, self._assignment, self._course = submission.program, assignment, course
        self._exercise: Exercise = course.exercises[assignment.name]
        self._recipe = course.override_for(submission).recipe
        self._session, self._deadline = session, deadline
        self._judged: list[tuple[Case, Judgement]] = []

    def judge_build(self, failure: BuildFailure) -> Judgement:
        return decide(failure, self._exercise.cases[0], self._program, self._exercise, self._course)

    def hunt(self, chance: random.Random) -> Hunt:
        hooks = self._assignment.authoring
        strategies = {case.strategy for case in self._exercise.cases}
        drawn = iter(lambda: hooks.draw(chance), None)
        cases = ((fields, case_of(self._assignment, fields, NAME)) for fields in drawn)
        trials = (self._try(fields, case) for fields, case in cases if case.strategy in strategies)
        in_time = itertools.takewhile(lambda _: self._has_time(), itertools.count())
        timely = (trial for _, trial in zip(in_time, trials, strict=False))
        quarry = next(filter(None, timely), None)
        if quarry:
            quarry = self._shrunk(quarry)
            is_wrong = quarry.judgement.verdict is Verdict.WRONG
            for other in itertools.islice(timely, _MORE_PUZZLES if is_wrong else 0):
                if other and hooks.size(quarry.case) > _EASY_TO_TRACE:
                    quarry = min(quarry, self._shrunk(other), key=lambda q: hooks.size(q.case))
            diagnosed = self._exercise.diagnose([(quarry.case, quarry.judgement), *self._judged])
            quarry = replace(quarry, judgement=diagnosed[0])
        misformatted = sum(judgement.verdict is Verdict.FORMAT for _, judgement in self._judged)
        return Hunt(len(self._judged), misformatted, quarry)

    def _shrunk(self, quarry: Counterexample) -> Counterexample:
        for fields in self._assignment.authoring.simpler(quarry.fields):
            if not self._has_time():
                break
            smaller = self._try(fields, case_of(self._assignment, fields, NAME))
            if smaller and smaller.judgement.verdict is quarry.judgement.verdict:
                return self._shrunk(smaller)
        return quarry

    def _try(self, fields: Fields, case: Case) -> Counterexample | None:
        """A puzzle on a point where the handout is silent is no case to keep, so it is skipped."""
        if self._assignment.authoring.is_ambiguous(case):
            return None
        case = self._recipe.applied_to(case) if self._recipe else case
        run = self._session.run(command_for(self._program, case, self._exercise))
        judgement = decide(run, case, self._program, self._exercise, self._course)
        self._judged.append((case, judgement))
        return (
            None if judgement.verdict.has_right_logic else Counterexample(fields, case, judgement)
        )

    def _has_time(self) -> bool:
        return time.monotonic() < self._deadline
