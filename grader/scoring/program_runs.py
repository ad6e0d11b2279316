"""One program's runs, each judged once."""

import statistics
from collections.abc import Callable, Sequence

from grader.course.course import Course
from grader.intake.submission import Submission
from grader.model.assignment import Judged
from grader.model.cases import Case, Judgement
from grader.model.findings import Verdict
from grader.model.runs import Outcome
from grader.scoring.recipes import not_run
from grader.scoring.verdicts import Observation, decide, observe

OutcomeOf = Callable[[Case], Outcome | Observation | None]
"""Gives None for a practice case that has not been run."""

_NO_EVIDENCE = (Verdict.ERROR, Verdict.REVIEW, Verdict.BUILD_ERROR)


class PracticeNeededError(Exception):
    """Scoring can't go on until these practice cases have been run."""

    def __init__(self, cases: list[Case]) -> None:
        super().__init__(f"{len(cases)} practice cases have not been run")
        self.cases = cases


class ProgramRuns:
    def __init__(self, submission: Submission, outcome_of: OutcomeOf, course: Course) -> None:
        assert submission.program
        self.exercise = course.exercise_for(submission)
        self._submission, self._program, self._course = submission, submission.program, course
        self._outcome_of = outcome_of
        self._observed: dict[str, Observation] = {}
        self._decided: dict[str, Judgement] = {}

    @property
    def build(self) -> int:
        """Which of the ways to build the program worked."""
        return max(
            (seen.run.build for seen in self._observe(self.exercise.runs) if seen.run), default=0
        )

    def marked(self) -> Judged:
        """The cases that earn marks."""
        decided = self._decide()
        for _, judgement in self.calibration():
            # Without its calibration runs a program might be misread, and the fault is ours.
            if judgement.verdict is Verdict.ERROR:
                return [(case, judgement) for case in self.exercise.cases]
        return [
            (case, decided.get(case.id) or not_run(case, self._submission, self._course))
            for case in self.exercise.cases
        ]

    def calibration(self) -> Judged:
        decided = self._decide()
        return [(c, decided[c.id]) for c in self.exercise.calibration if c.id in decided]

    def practice(self, cases: list[Case]) -> Judged:
        """Leaves out the runs that say nothing. Raises `PracticeNeededError` if any is missing."""
        calibration = self._observe([case for case, _ in self.calibration()])
        observed = self._observe(cases)
        decided = decide([*calibration, *observed], self._program, self.exercise)
        return [
            (case, judgement)
            for case, judgement in zip(cases, decided[len(calibration) :], strict=True)
            if judgement.verdict not in _NO_EVIDENCE and not self._was_rushed(case, judgement)
        ]

    def _was_rushed(self, case: Case, judgement: Judgement) -> bool:
        """Whether the case's short limit may have stopped a program that is only slow."""
        if judgement.verdict is not Verdict.TIMEOUT:
            return False
        # A pause of a fixed length would have ended, and no CPU time shows it.
        if any("sleep(" in line for line in judgement.cause.detail):
            return True
        seconds = self.exercise.limits_for(case, self._program.language).cpu_seconds
        public = self._observe([other for other in self.exercise.runs if not other.hidden])
        times = [seen.run.cpu_seconds for seen in public if seen.run and not seen.run.limit]
        # The cases with the longest limit may be as hard as any public one.
        is_large = all(
            (c.time_limit or 0) <= (case.time_limit or 0) for c in self.exercise.practice
        )
        return bool(times) and (max(times) if is_large else statistics.median(times)) > seconds / 2

    def _decide(self) -> dict[str, Judgement]:
        if not self._decided:
            cases = self.exercise.runs
            decided = decide(self._observe(cases), self._program, self.exercise)
            self._decided = {case.id: own for case, own in zip(cases, decided, strict=True)}
        return self._decided

    def _observe(self, cases: Sequence[Case]) -> list[Observation]:
        missing = []
        for case in cases:
            if case.id in self._observed:
                continue
            outcome = self._outcome_of(case)
            if outcome is None:
                missing.append(case)
            elif isinstance(outcome, Observation):
                self._observed[case.id] = outcome
            else:
                seen = observe(outcome, case, self._program, self.exercise, self._course)
                self._observed[case.id] = seen
        if missing:
            raise PracticeNeededError(missing)
        return [self._observed[case.id] for case in cases]
