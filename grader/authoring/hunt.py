"""Tries a program on generated cases, and shrinks the first that it fails."""

import itertools
import math
import random
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from grader.authoring.drafts import Draft, Drafter
from grader.course.course import Course
from grader.intake.submission import Submission
from grader.marking.context import Context
from grader.marking.discovery import ContractCheck
from grader.model.assignment import Judged
from grader.model.cases import Case, Judgement
from grader.model.findings import Verdict
from grader.model.runs import Outcome
from grader.runner.job import command_for, plan_job
from grader.runner.trials import search_for_recipe
from grader.scoring.causes import diagnose
from grader.scoring.verdicts import Observation, decide, observe
from grader.util.errors import GraderError

NAME = "hunted"

# Each batch costs a new sandbox and a build, and each case in it an answer key.
_FIRST_BATCH, _MAX_BATCH = 8, 64
# After the first failure, these make the diagnosis surer, and may shrink further.
_MORE_CASES = 25
_EASY_TO_TRACE = 10
_CASES_FOR_DIAGNOSIS = 16


@dataclass(frozen=True)
class Trial:
    draft: Draft
    case: Case
    """The draft's case as the program was given it, which a recipe may change."""
    outcome: Outcome
    judgement: Judgement


@dataclass(frozen=True)
class Hunt:
    runs: int
    misformatted: int
    counterexample: Trial | None


def hunt(context: Context, submission: Submission, seed: int, seconds: float) -> Hunt:
    return _Hunter(context, submission).hunt(random.Random(seed), seconds)


class _Hunter:
    def __init__(self, context: Context, submission: Submission) -> None:
        assert submission.program
        assert submission.assignment
        self._context, self._program = context, submission.program
        self._deadline = math.inf
        self._assignment = context.course.assignments[submission.assignment]
        self._exercise = context.course.exercises[submission.assignment]
        self._drafter = Drafter(context, submission.assignment, NAME)
        self._submission = submission
        self._recipe = context.course.recipe_for(submission)
        self._calibration: list[Observation] = []
        self._trials: deque[Trial] = deque(maxlen=_CASES_FOR_DIAGNOSIS)
        self._verdicts: Counter[Verdict] = Counter()

    def hunt(self, chance: random.Random, seconds: float) -> Hunt:
        """The time starts once it is known how to run the program."""
        self._calibrate(self._context.course)
        self._deadline = time.monotonic() + seconds
        drafts = self._random_drafts(chance)
        found = self._first_failure(drafts)
        if found:
            found = self._shrink(found)
            if found.judgement.verdict is Verdict.WRONG:
                for other in self._run(list(itertools.islice(drafts, _MORE_CASES))):
                    if _is_a_failure(other) and self._size(found) > _EASY_TO_TRACE:
                        found = min(found, self._shrink(other), key=self._size)
            found = self._diagnose(found)
        return Hunt(self._verdicts.total(), self._verdicts[Verdict.FORMAT], found)

    def _calibrate(self, course: Course) -> None:
        """Runs the calibration cases, by a recipe if it turns out that the program needs one."""
        exercise = course.exercise_for(self._submission)
        cases = {c.id: c for c in exercise.calibration if c.group not in exercise.lacks}
        if not cases:
            return
        commands = {id: command_for(self._program, c, exercise) for id, c in cases.items()}
        job = plan_job(self._program, commands, exercise, course)
        check, observed = ContractCheck(self._submission, course), {}
        for _, id, outcome in self._context.pool.run([job], lambda: check.needs_a_recipe):
            observed[id] = self._observe(cases[id], outcome)
            check.add(id, outcome)
        if check.needs_a_recipe:
            self._calibrate(self._find_recipe(course))
        else:
            self._calibration = [observed[id] for id in cases]

    def _find_recipe(self, course: Course) -> Course:
        sandbox = self._context.sandbox
        found = search_for_recipe(self._program, self._exercise, course, sandbox)
        course = course.with_discoveries({self._submission.owner: found})
        self._recipe = course.recipe_for(self._submission)
        if not course.exercise_for(self._submission).runs:
            raise GraderError("We can't tell what the program runs. Write a recipe for it.")
        return course

    def _random_drafts(self, chance: random.Random) -> Iterator[Draft]:
        """Until the time is up. A group that the course leaves out of its cases is skipped."""
        in_use = {case.group for case in self._exercise.cases}
        unused = self._assignment.groups.keys() - in_use
        unused.update(self._recipe.lacks if self._recipe else ())
        for batch in self._drafter.batches(chance):
            for draft in sorted(batch, key=lambda draft: self._drafter.hooks.size(draft.case)):
                if draft.case.group not in unused:
                    yield draft
            if self._is_out_of_time():
                return

    def _shrink(self, trial: Trial) -> Trial:
        while True:
            simpler = self._drafter.hooks.simpler(trial.draft.fields)
            drafts = (self._drafter.make([fields])[0] for fields in simpler)
            smaller = self._first_failure(drafts, trial.judgement.verdict)
            if not smaller:
                return trial
            trial = smaller

    def _first_failure(self, drafts: Iterator[Draft], like: Verdict | None = None) -> Trial | None:
        """`like` is the verdict that it must have."""

        def is_wanted(trial: Trial) -> bool:
            return _is_a_failure(trial) and like in (None, trial.judgement.verdict)

        size = _FIRST_BATCH
        while not self._is_out_of_time() and (batch := list(itertools.islice(drafts, size))):
            for trial in self._run(batch, is_wanted):
                if is_wanted(trial):
                    return trial
            size = min(2 * size, _MAX_BATCH)
        return None

    def _run(
        self, drafts: Iterable[Draft], is_last: Callable[[Trial], bool] = lambda trial: False
    ) -> list[Trial]:
        """Runs the drafts in order, up to the first for which `is_last` holds."""
        # A case that has several right readings is not one to keep.
        usable = [draft for draft in drafts if not self._drafter.hooks.is_ambiguous(draft.case)]
        commands = {}
        for at, draft in enumerate(usable):
            case = self._as_given(draft.case)
            commands[str(at)] = command_for(self._program, case, self._exercise)
        if not commands:
            return []
        job = plan_job(self._program, commands, self._exercise, self._context.course)
        trials: dict[int, Trial] = {}
        last = len(usable)
        deliveries = self._context.pool.run(
            [job], lambda: last < len(usable) or self._is_out_of_time()
        )
        for _, id, outcome in deliveries:
            trial = trials[int(id)] = self._judge(usable[int(id)], outcome)
            if is_last(trial):
                last = min(last, int(id))
        # Whether a later case had begun is a matter of timing, and a seed must repeat a hunt.
        in_order = [trials[at] for at in sorted(trials) if at <= last]
        self._verdicts.update(trial.judgement.verdict for trial in in_order)
        self._trials += in_order
        return in_order

    def _as_given(self, case: Case) -> Case:
        return self._recipe.applied_to(case, self._exercise.group_noun) if self._recipe else case

    def _judge(self, draft: Draft, outcome: Outcome) -> Trial:
        case = self._as_given(draft.case)
        return Trial(draft, case, outcome, self._judgement(case, outcome))

    def _judgement(self, case: Case, outcome: Outcome) -> Judgement:
        observations = [*self._calibration, self._observe(case, outcome)]
        return decide(observations, self._program, self._exercise)[-1]

    def _observe(self, case: Case, outcome: Outcome) -> Observation:
        seen = observe(outcome, case, self._program, self._exercise, self._context.course)
        if seen.judgement.verdict in (Verdict.BUILD_ERROR, Verdict.ERROR):
            raise GraderError(seen.judgement.cause.message)
        return seen

    def _diagnose(self, found: Trial) -> Trial:
        """Guesses the cause from the hunt's own runs, and tests it on practice cases."""
        others = [trial for trial in self._trials if trial is not found]
        if self._assignment.adds_mistakes:
            drafts = self._drafter.with_mistakes([trial.draft for trial in (found, *others)])
            found, *others = map(self._judge, drafts, [t.outcome for t in (found, *others)])
        judged = [(trial.case, trial.judgement) for trial in (found, *others)]
        name = self._exercise.packaging.assignment
        offered = [case for case in self._context.practice(name) if case.group == found.case.group]
        practice = tuple(map(self._as_given, self._context.with_mistakes(name, offered)))
        exercise = replace(self._exercise, practice=practice)
        diagnosed = diagnose(judged, exercise, (), self._practise)
        return replace(found, judgement=diagnosed.judgements[0])

    def _practise(self, cases: list[Case]) -> Judged:
        commands = {case.id: command_for(self._program, case, self._exercise) for case in cases}
        job = plan_job(self._program, commands, self._exercise, self._context.course)
        outcomes = {id: outcome for _, id, outcome in self._context.pool.run([job])}
        return [(case, self._judgement(case, outcomes[case.id])) for case in cases]

    def _size(self, trial: Trial) -> int:
        return self._drafter.hooks.size(trial.draft.case)

    def _is_out_of_time(self) -> bool:
        return time.monotonic() >= self._deadline


def _is_a_failure(trial: Trial) -> bool:
    return not trial.judgement.verdict.has_right_logic
