"""Notices the programs that don't follow the contract, and searches for their recipes."""

import json
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict

from grader.course.course import Course
from grader.intake.submission import Submission
from grader.model.cases import Case
from grader.model.recipe import Discovery, Recipe
from grader.model.runs import Fault, Outcome, Run
from grader.runner.pool import Pool
from grader.runner.trials import search_for_recipe, shortened
from grader.sandbox.base import Cancellation
from grader.util.errors import SandboxError

# A program that ignores its input may be slow on every case, so we don't wait for them all.
_MAX_RUNS_OVER_A_LIMIT = 3
_MAX_SECONDS = 30
_TRIES = 2


class ContractCheck:
    """Decides from one program's calibration runs, as they come, whether it needs a recipe."""

    def __init__(self, submission: Submission, course: Course) -> None:
        assert submission.program
        exercise = course.exercise_for(submission)
        self._finder = exercise.recipe_finder
        self._max_seconds = _MAX_SECONDS * submission.program.language.time_factor
        self._waiting = {}
        if course.may_search_for(submission):
            self._waiting = {case.id: case for case in exercise.calibration}
        self._runs: list[tuple[Case, Run]] = []
        self.follows_contract: bool | None = None
        """None until it is known. It stays so if the program can't be built or run."""

    @property
    def needs_a_recipe(self) -> bool:
        return self.follows_contract is False

    @property
    def is_waiting(self) -> bool:
        return bool(self._waiting)

    def waits_for(self, case_id: str) -> bool:
        return case_id in self._waiting

    def add(self, case_id: str, outcome: Outcome) -> None:
        if not (self._finder and self.waits_for(case_id) and isinstance(outcome, Run)):
            return
        self._runs.append((self._waiting.pop(case_id), shortened(outcome)))
        runs = [run for _, run in self._runs]
        is_stuck = len(runs) >= _MAX_RUNS_OVER_A_LIMIT and all(run.limit for run in runs)
        is_slow = sum(run.cpu_seconds for run in runs) > self._max_seconds
        if not self._waiting or is_stuck or is_slow:
            self.follows_contract = self._finder.follows_contract(self._runs)
            self._waiting, self._runs = {}, []


def discover(
    submissions: Sequence[Submission], course: Course, pool: Pool
) -> Iterator[tuple[Submission, Discovery | Fault]]:
    """Searches side by side, always on this machine: judging a trial needs its answer."""

    cancellation = Cancellation()

    def search(submission: Submission) -> tuple[Submission, Discovery | Fault]:
        assert submission.program
        exercise = course.exercise_for(submission)
        for _ in range(_TRIES):
            try:
                found = search_for_recipe(
                    submission.program, exercise, course, pool.local_sandbox, cancellation
                )
                return submission, found
            except SandboxError as error:
                fault = Fault(f"We could not run it: {error}")
        return submission, fault

    with ThreadPoolExecutor(pool.local_slots) as threads:
        try:
            for future in as_completed([threads.submit(search, s) for s in submissions]):
                yield future.result()
        except BaseException:
            cancellation.cancel()
            threads.shutdown(cancel_futures=True)
            raise


def to_json(discovery: Discovery) -> str:
    return json.dumps(asdict(discovery))


def from_json(text: str) -> Discovery:
    stored = json.loads(text)
    recipe = None
    if fields := stored["recipe"]:
        for name in ("arguments", "lacks"):
            if fields[name] is not None:
                fields[name] = tuple(fields[name])
        recipe = Recipe(**fields)
    return Discovery(recipe, tuple(stored["unclear"]), tuple(stored["seen"]))
