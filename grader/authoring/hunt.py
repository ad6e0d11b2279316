"""Tries a program on generated cases, and shrinks the first that it fails."""

import itertools
import math
import random
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from grader.authoring.drafts import Draft, Drafter
from grader.course.course import Runnable
from grader.marking.check import public_part
from grader.marking.context import Context
from grader.marking.driver import Driver, prepare_tools, temporary_store
from grader.marking.stored_program import NOT_RUN, StoredProgram
from grader.model.assignment import Diagnosis
from grader.model.cases import Case
from grader.model.findings import Finding, Verdict
from grader.model.recipe import Recipe
from grader.model.results import SubmissionResult
from grader.model.runs import Command, Outcome, Tools
from grader.runner.pool import NoProgress, Progress
from grader.runner.store import RunStore
from grader.scoring.requests import RunCases
from grader.util import cache
from grader.util.errors import GraderError

NAME = "hunted"

# Batches start small, since each case needs an answer key, and grow, since each needs a sandbox.
_FIRST_BATCH, _MAX_BATCH = 8, 64
# This many more cases are run after the first failure. They help to name its cause, and one of
# them may shrink to a smaller case.
_MORE_CASES = 25
_EASY_TO_TRACE = 10
_CASES_FOR_DIAGNOSIS = 16


@dataclass(frozen=True)
class Trial:
    draft: Draft
    case: Case
    """The draft's case as the program was given it, which a recipe may change."""
    verdict: Verdict
    findings: tuple[Finding, ...]
    """The cause comes first."""


@dataclass(frozen=True)
class Hunt:
    runs: int
    misformatted: int
    counterexample: Trial | None


def hunt(
    context: Context, runnable: Runnable, seed: int, seconds: float, progress: Progress
) -> Hunt:
    """Look for a small case that the program fails. The same seed gives the same hunt."""
    tools = prepare_tools([runnable.submission], context.pool, progress, cache)
    for fault in tools.unavailable.values():
        raise GraderError(fault.reason)
    progress.step(f"Hunting for up to {seconds:g} s, with --seed {seed}")
    with temporary_store() as store:
        return _Hunter(context, runnable, store, tools).hunt(random.Random(seed), seconds)


class _StoppingDriver(Driver):
    """Starts no more cases once the time is up, or once one of them has the verdict looked for."""

    tries_other_programs = tries_repairs = False

    deadline = math.inf
    is_wanted: Callable[[Verdict], bool] | None = None
    has_found_one = False

    def should_stop(self) -> bool:
        return self.has_found_one or time.monotonic() >= self.deadline

    def take(self, request: RunCases, case: Case, command: Command, outcome: Outcome) -> None:
        super().take(request, case, command, outcome)
        if self.is_wanted and not request.runs.has_passed(case):
            self.has_found_one |= self.is_wanted(request.runs.judge_now([case])[0].verdict)


class _Hunter:
    """Marks the program again and again, each time on a new batch of cases.

    The store keeps its calibration runs and its recipe from one batch to the next.
    """

    def __init__(self, context: Context, runnable: Runnable, store: RunStore, tools: Tools) -> None:
        self._context, self._runnable, self._store, self._tools = context, runnable, store, tools
        self._driver = _StoppingDriver(lambda: context.pool, store, tools, NoProgress())
        self._course = public_part(context.course)
        self._name = runnable.usual_exercise.packaging.assignment
        self._drafter = Drafter(context, self._name, NAME)
        self._recipe: Recipe | None = None
        self._recent: deque[Trial] = deque(maxlen=_CASES_FOR_DIAGNOSIS)
        self._verdicts: Counter[Verdict] = Counter()

    def hunt(self, chance: random.Random, seconds: float) -> Hunt:
        # The clock starts once it is known how to run the program.
        self._mark([])
        calibrated = StoredProgram(self._runnable, self._store, self._tools).runnable
        if not calibrated.exercise.runs:
            raise GraderError(
                f"We can't tell which {calibrated.exercise.group_noun} the program uses. Write a "
                "recipe for it in overrides.yaml."
            )
        self._recipe = calibrated.recipe
        self._driver.deadline = time.monotonic() + seconds

        drafts = self._random_drafts(chance)
        found = self._first_failure(drafts)
        if found:
            found = self._shrink(found)
            if found.verdict is Verdict.WRONG:
                for other in self._run(list(itertools.islice(drafts, _MORE_CASES))):
                    if not other.verdict.has_right_logic and self._size(found) > _EASY_TO_TRACE:
                        found = min(found, self._shrink(other), key=self._size)
            found = self._diagnose(found)
        return Hunt(self._verdicts.total(), self._verdicts[Verdict.FORMAT], found)

    def _random_drafts(self, chance: random.Random) -> Iterator[Draft]:
        """Yield cases until the time is up, in the groups that the course and the program have."""
        in_use = {case.group for case in self._runnable.usual_exercise.cases}
        unused = set(self._context.course.assignments[self._name].groups) - in_use
        unused.update(self._recipe.lacks if self._recipe else ())
        for batch in self._drafter.batches(chance):
            for draft in sorted(batch, key=lambda draft: self._drafter.authoring.size(draft.case)):
                if draft.case.group not in unused:
                    yield draft
            if self._is_out_of_time():
                return

    def _shrink(self, trial: Trial) -> Trial:
        """Return the simplest case that can be reached from this one and that fails likewise."""
        while True:
            simpler = self._drafter.authoring.simpler(trial.draft.fields)
            drafts = (self._drafter.make([fields])[0] for fields in simpler)
            smaller = self._first_failure(drafts, trial.verdict)
            if not smaller:
                return trial
            trial = smaller

    def _first_failure(self, drafts: Iterator[Draft], like: Verdict | None = None) -> Trial | None:
        """Return the first draft that the program fails, with the verdict `like` if given."""

        def is_wanted(verdict: Verdict) -> bool:
            return not verdict.has_right_logic and like in (None, verdict)

        size = _FIRST_BATCH
        while not self._is_out_of_time() and (batch := list(itertools.islice(drafts, size))):
            trials = self._run(batch, is_wanted)
            if trials and is_wanted(trials[-1].verdict):
                return trials[-1]
            size = min(2 * size, _MAX_BATCH)
        return None

    def _run(
        self, drafts: Iterable[Draft], is_last: Callable[[Verdict], bool] | None = None
    ) -> list[Trial]:
        """Run the drafts in order, up to the first whose verdict satisfies `is_last`."""
        # A case that has several right readings is not one to keep.
        usable = [draft for draft in drafts if not self._drafter.authoring.is_ambiguous(draft.case)]
        self._driver.is_wanted, self._driver.has_found_one = is_last, False
        # As hidden cases they can't affect each other's verdicts. That matters because timing
        # decides whether a later one is run at all, and a seed must repeat a hunt.
        result = self._mark([replace(draft.case, hidden=True) for draft in usable])
        trials = []
        for draft, case in zip(usable, result.cases, strict=True):
            if case.verdict is Verdict.ERROR and case.cause.code == NOT_RUN.code:
                continue
            if case.verdict in (Verdict.BUILD_ERROR, Verdict.ERROR):
                raise GraderError(case.cause.message)
            trials.append(Trial(draft, self._as_given(draft.case), case.verdict, case.findings))
            if is_last and is_last(case.verdict):
                break
        self._verdicts.update(trial.verdict for trial in trials)
        self._recent += trials
        return trials

    def _diagnose(self, found: Trial) -> Trial:
        """Guess the cause from the hunt's own runs, and test it on practice cases."""
        others = [trial for trial in self._recent if trial is not found]
        drafts = self._drafter.with_mistakes([trial.draft for trial in (found, *others)])
        offered = [c for c in self._context.practice(self._name) if c.group == found.case.group]
        practice = self._context.with_mistakes(self._name, offered)
        self._driver.is_wanted, self._driver.has_found_one = None, False
        self._driver.deadline = math.inf
        diagnosis = self._runnable.usual_exercise.diagnosis
        case = self._mark([draft.case for draft in drafts], diagnosis, practice).cases[0]
        return replace(found, findings=case.findings) if case.verdict is found.verdict else found

    def _mark(
        self,
        cases: Sequence[Case],
        diagnosis: Diagnosis | None = None,
        practice: Sequence[Case] = (),
    ) -> SubmissionResult:
        """Mark the program as if these were the course's cases."""
        numbered = [replace(case, name=f"{NAME}-{number}") for number, case in enumerate(cases)]
        exercise = replace(
            self._course.exercises[self._name],
            cases=tuple(numbered),
            group_rules={},
            practice=tuple(practice),
            diagnosis=diagnosis or Diagnosis(),
        )
        course = replace(self._course, exercises={self._name: exercise})
        return self._driver.mark_one(self._runnable.submission, course)

    def _as_given(self, case: Case) -> Case:
        noun = self._runnable.usual_exercise.group_noun
        return self._recipe.applied_to(case, noun) if self._recipe else case

    def _size(self, trial: Trial) -> int:
        return self._drafter.authoring.size(trial.draft.case)

    def _is_out_of_time(self) -> bool:
        return time.monotonic() >= self._driver.deadline
