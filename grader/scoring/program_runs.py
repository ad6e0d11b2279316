"""Collects one program's runs as they finish, and judges each of them once."""

import statistics
import time
from collections.abc import Sequence
from dataclasses import replace

from grader.course.course import Runnable
from grader.intake.submission import Program
from grader.languages.language import Doubt
from grader.model.assignment import Judged
from grader.model.cases import Case, Judgement
from grader.model.findings import Finding, Verdict
from grader.model.questions import Question, Topic
from grader.model.recipe import Discovery
from grader.model.runs import Outcome, Run, Way, shortened
from grader.scoring.failures import version_hint
from grader.scoring.libraries import lacks_a_library
from grader.scoring.questions import Doubts, TriedRepair, evidence_of
from grader.scoring.recipes import not_run
from grader.scoring.verdicts import Observation, decide, observe

VARIES_ON_A_HIDDEN_CASE = "varies-on-hidden-case"
BETTER_PROGRAM = "better-program"
UNTRIED_PROGRAM = "untried-program"
"""These three are the codes of findings that depend on hidden cases, and so are for the marker."""

_NO_EVIDENCE = (Verdict.ERROR, Verdict.REVIEW, Verdict.BUILD_ERROR)

# A program that ignores its input may be slow on every calibration case, so we stop waiting for
# them after this many have passed a limit, or after they have taken this many CPU seconds.
_MAX_RUNS_OVER_A_LIMIT = 3
_MAX_CALIBRATION_SECONDS = 30


class ProgramRuns:
    """Holds the judgement of each run, but only the start of its output, which may be huge."""

    def __init__(self, runnable: Runnable) -> None:
        self.runnable = runnable
        self.follows_contract: bool | None = None
        """Whether it takes its input as the handout says. None until calibration has shown that."""
        self.ways: dict[str, Way] = {}
        """Maps a case's id to the changes in its command, if it is not run in the usual way."""
        self.reconsidered: set[str] = set()
        """The ids of the cases that have had any second try that they need."""
        self.notes: list[Finding] = []
        """Findings about the whole program, such as that its answers vary from run to run."""
        self.questions: list[Question] = []
        """Questions for the marker, such as whether to mark another program in the submission."""
        self.repair: TriedRepair | None = None
        """A repair that would earn marks, to offer to the marker."""
        self._exercise = runnable.exercise
        self._observed: dict[str, Observation] = {}
        self._originals_calibration: list[Observation] = []
        """For a copy, the original's calibration runs, which show how to read its output."""
        self._decided: dict[str, Judgement] = {}
        self._finder = runnable.recipe_finder
        self._calibration_runs: list[tuple[Case, Run]] = []
        self._awaited = {case.id for case in self._exercise.calibration} if self._finder else set()

    @property
    def needs_a_recipe(self) -> bool:
        return self.follows_contract is False

    @property
    def build(self) -> int:
        """Return which of the ways to build the program worked. 0 is the usual one."""
        return max((seen.run.build for seen in self._observed.values() if seen.run), default=0)

    def waits_for_a_library(self, judged: Judged) -> bool:
        """Return True if a missing library stops a case that the marker has not yet decided."""
        override = self.runnable.override
        for case, judgement in judged:
            settled = Doubts(override).settle_case(case, judgement)
            if lacks_a_library(settled) and case.id not in override.cases:
                return True
        return False

    def missing(self, cases: Sequence[Case]) -> list[Case]:
        return [case for case in cases if case.id not in self._observed]

    def is_calibrating_on(self, case: Case) -> bool:
        """Return True if this case's run will help to show whether the program needs a recipe."""
        return case.id in self._awaited

    def has_passed(self, case: Case) -> bool:
        """Return True if the case's own key accepts its output, whatever the other runs show."""
        return self._observed[case.id].judgement.verdict is Verdict.PASS

    def add(self, case: Case, outcome: Outcome) -> None:
        """Judge one outcome by its case's answer key."""
        if isinstance(outcome, Run) and self.is_calibrating_on(case):
            self._calibrate(case, outcome)
        began = time.monotonic()
        seen = observe(outcome, case, self.runnable)
        if self.runnable.copy_of:
            seen = replace(seen, seconds_to_judge=time.monotonic() - began)
        self._observed[case.id] = seen

    def add_judgement(self, case: Case, judgement: Judgement) -> None:
        """Give a case a judgement in place of a run, such as when there was no time to run it."""
        self._observed[case.id] = Observation(case, judgement)

    def of_a_copy(self, program: Program, *, tries_every_build: bool = False) -> "ProgramRuns":
        """Return empty runs for a changed copy of the program, which is run in the same ways.

        The copy may have other files, another main file or other commands. It is built in the
        way that worked for the original, unless it `tries_every_build`.
        """
        runnable = self.runnable
        copy = ProgramRuns(
            replace(
                runnable,
                program=program,
                copy_of=runnable.original,
                only_build=None if tries_every_build else self.build,
                discovery=runnable.discovery or Discovery(),
            )
        )
        exercise = self._exercise
        for case in (*exercise.runs, *exercise.practice):
            if way := self.ways.get(case.id):
                # The copy's own output decides whether it needs a try without its prompts.
                copy.ways[case.id] = replace(way, drops_prompts=False)
        copy._originals_calibration = self._calibration_observations()
        return copy

    def observation(self, case: Case) -> Observation:
        return self._observed[case.id]

    def run_of(self, case: Case) -> Run | None:
        """Return a case's run, or None if it has not been run or the program could not start."""
        seen = self._observed.get(case.id)
        return seen.run if seen else None

    def second_try(self, case: Case, way: Way) -> Case:
        """Return a copy of a case under a name of its own, which is to be run in this way."""
        copy = replace(case, name=f"{case.name} (try {len(self.ways) + 1})")
        self.ways[copy.id] = way
        return copy

    def judge_try(self, case: Case, second_try: Case) -> Judgement:
        """Return the judgement that `judge_now` would give a case if its second try counted."""
        return self._judge([replace(self._observed[second_try.id], case=case)])[0]

    def adopt(self, case: Case, second_try: Case) -> None:
        """Let a second try count in place of a case's first run."""
        self._observed[case.id] = replace(self._observed[second_try.id], case=case)
        self.ways[case.id] = self.ways[second_try.id]
        self._decided = {}

    def judge_without(self, case: Case, doubt: Doubt) -> Judgement:
        """Return the judgement that `judge_now` would give a case if a doubt were dropped."""
        return self._judge([self._without(case, doubt)])[0]

    def drop_doubt(self, case: Case, doubt: Doubt) -> None:
        self._observed[case.id] = self._without(case, doubt)
        self._decided = {}

    def _without(self, case: Case, doubt: Doubt) -> Observation:
        seen = self._observed[case.id]
        return replace(seen, dropped_doubts=(*seen.dropped_doubts, doubt))

    def findings(self, doubts: Doubts) -> list[Finding]:
        """Return the findings about the whole program, and ask its unanswered questions."""
        judgements = [judgement for _, judgement in self.marked()]
        findings = [*self.notes, *version_hint(judgements, self.runnable.program)]
        for question in self.questions:
            if not doubts.answer_to(Topic(question.code)):
                doubts.open.append(replace(question, evidence=evidence_of(question.evidence[0])))
                findings += question.evidence
        return findings

    def marked(self) -> Judged:
        """Return the judgements of the cases that earn marks, leaving out those still to be run."""
        for _, judgement in self.calibration():
            # Without its calibration runs a program might be misread, and the fault is ours.
            if judgement.verdict is Verdict.ERROR:
                return [(case, judgement) for case in self._exercise.cases]
        decided, judged = self._decide(), []
        for case in self._exercise.cases:
            if case.id in decided:
                judged.append((case, decided[case.id]))
            elif case.group in self._exercise.lacks or case.id in self._exercise.unfit:
                judged.append((case, not_run(case, self.runnable)))
        return judged

    def calibration(self) -> Judged:
        decided = self._decide()
        return [(c, decided[c.id]) for c in self._exercise.calibration if c.id in decided]

    def judged_alone(self) -> Judged:
        """Return each run so far with the judgement from its key alone, which has its evidence."""
        return [(seen.case, seen.judgement) for seen in self._observations(self._exercise.runs)]

    def judge_now(self, cases: Sequence[Case]) -> list[Judgement]:
        """Judge some runs in the light of the calibration runs, without waiting for any others."""
        return self._judge(self._observations(cases))

    def practice(self, cases: Sequence[Case]) -> Judged:
        """Return the judgements of practice cases, leaving out the runs that show nothing."""
        judged = []
        for case, judgement in zip(cases, self.judge_now(cases), strict=True):
            if judgement.verdict not in _NO_EVIDENCE and not self._may_be_merely_slow(
                case, judgement
            ):
                judged.append((case, judgement))
        return judged

    def _calibrate(self, case: Case, run: Run) -> None:
        assert self._finder
        self._awaited.remove(case.id)
        self._calibration_runs.append((case, shortened(run)))
        runs = [run for _, run in self._calibration_runs]
        max_seconds = _MAX_CALIBRATION_SECONDS * self.runnable.program.language.time_factor
        is_stuck = len(runs) >= _MAX_RUNS_OVER_A_LIMIT and all(run.limit for run in runs)
        is_slow = sum(run.cpu_seconds for run in runs) > max_seconds
        if not self._awaited or is_stuck or is_slow:
            self.follows_contract = self._finder.follows_contract(self._calibration_runs)
            self._awaited, self._calibration_runs = set(), []

    def _may_be_merely_slow(self, case: Case, judgement: Judgement) -> bool:
        """Return True if a practice case's short limit may have stopped a merely slow program."""
        if judgement.verdict is not Verdict.TIMEOUT:
            return False
        # It was stopped in a call of sleep, which uses no CPU time and would have ended.
        if any("sleep(" in line for line in judgement.cause.detail[:1]):
            return True
        exercise = self._exercise
        public = self._observations([other for other in exercise.runs if not other.hidden])
        times = [seen.run.cpu_seconds for seen in public if seen.run and not seen.run.limit]
        if not times:
            return False
        # The practice cases with the longest limit may be as hard as any public case.
        is_large = all((c.time_limit or 0) <= (case.time_limit or 0) for c in exercise.practice)
        usual_seconds = max(times) if is_large else statistics.median(times)
        limit = exercise.limits_for(case, self.runnable.program.language).cpu_seconds
        return usual_seconds > limit / 2

    def _judge(self, observations: Sequence[Observation]) -> list[Judgement]:
        calibration = self._calibration_observations()
        return decide([*calibration, *observations], self.runnable)[len(calibration) :]

    def _decide(self) -> dict[str, Judgement]:
        """Judge all the calibration and marked runs together, again only if there are new ones."""
        observations = self._observations(self._exercise.runs)
        if len(observations) != len(self._decided):
            judgements = decide(observations, self.runnable)
            self._decided = {
                seen.case.id: judgement
                for seen, judgement in zip(observations, judgements, strict=True)
            }
        return self._decided

    def _calibration_observations(self) -> list[Observation]:
        return self._originals_calibration or self._observations(self._exercise.calibration)

    def _observations(self, cases: Sequence[Case]) -> list[Observation]:
        return [self._observed[case.id] for case in cases if case.id in self._observed]
