"""Runs changed copies of one program on the cases that its student may see, within a budget."""

import time
from collections.abc import Generator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from grader.intake.submission import Program
from grader.model.cases import Case
from grader.model.findings import Finding, Role, Verdict
from grader.model.runs import Way
from grader.scoring.program_runs import ProgramRuns
from grader.scoring.requests import Purpose, RunCases
from grader.scoring.second_tries import with_tries_without_prompts
from grader.scoring.stacks import Frame

_BUDGET_SECONDS = 2
# This is multiplied by the language's time factor.
_SHORTEST_LIMIT_SECONDS = 0.1
# The grader and the supervisor spend about this much on each run, beside the program's own time.
_OVERHEAD_SECONDS = 0.002
_SLOWDOWN_ALLOWED = 3

_T = TypeVar("_T")
Running = Generator[RunCases, None, _T]
"""A step that yields the runs that it needs, and then returns what it has found."""


class Line(NamedTuple):
    """A line of the student's code. `path` is a key of `Program.files`."""

    path: str
    number: int


class Workbench:
    """Holds what is known about one wrong program, and runs copies of it to learn more.

    `failing` and `passing` hold only public and practice cases, with the quickest first.
    """

    def __init__(self, runs: ProgramRuns, failing: list[Case], passing: list[Case]) -> None:
        self.runs = runs
        """The judged runs of the program as it is."""
        self.program = runs.runnable.program
        self.failing, self.passing = failing, passing
        self.lines_run: dict[str, set[Line]] = {}
        """The lines that each case runs, by its id, for those cases that have been traced."""
        self.seconds_left: float = _BUDGET_SECONDS
        self._resumed_at = time.thread_time()

    @property
    def has_time(self) -> bool:
        return self.seconds_left > 0

    def run(
        self,
        copy: Program,
        cases: Sequence[Case],
        *,
        min_seconds: float = _SHORTEST_LIMIT_SECONDS,
        environment: Mapping[str, str] | None = None,
    ) -> Running[ProgramRuns]:
        """Run a copy on some cases, and return its judged runs. Check `has_time` before this.

        `environment` has variables to add for these runs.
        """
        runs = self.runs.of_a_copy(copy)
        if environment:
            for case in cases:
                way = runs.ways.get(case.id, Way())
                runs.ways[case.id] = replace(way, environment={**way.environment, **environment})
        yield from self.run_more(runs, cases, min_seconds=min_seconds)
        return runs

    def run_more(
        self,
        runs: ProgramRuns,
        cases: Sequence[Case],
        *,
        min_seconds: float = _SHORTEST_LIMIT_SECONDS,
    ) -> Running[None]:
        """Run a copy on more cases. It is built again only if another copy has run since.

        A run may take `min_seconds`, and on top of that a few times as long as the original took.
        """
        for case in cases:
            way = runs.ways.get(case.id, Way())
            runs.ways[case.id] = replace(way, cpu_seconds=self._limit_for(case, min_seconds))
        for tries in with_tries_without_prompts(runs, cases):
            yield from self._run_and_charge(runs, tries)

    def hint(self, code: str, message: str, lines: Sequence[Line]) -> Finding:
        """Return a finding for the student that quotes these lines of their code."""
        quoted, sources = [], self.program.sources
        for path, number in lines:
            text = "".join(sources[path].split("\n")[number - 1 : number])
            quoted.append(Frame(path, number, "", text.strip()).quoted)
        return Finding(code, message, tuple(quoted), role=Role.HINT)

    def _limit_for(self, case: Case, min_seconds: float) -> float:
        language, run = self.program.language, self.runs.observation(case).run
        seconds = min_seconds * language.time_factor
        if run and run.limit:
            # A fixed copy should take about as long as the original does where it finishes.
            others = [self.runs.observation(own).run for own in (*self.failing, *self.passing)]
            usual = max((own.cpu_seconds for own in others if own and not own.limit), default=0)
            seconds += _SLOWDOWN_ALLOWED * usual
        elif run:
            seconds += _SLOWDOWN_ALLOWED * run.cpu_seconds
        return min(seconds, self.runs.runnable.exercise.limits_for(case, language).cpu_seconds)

    def _run_and_charge(self, runs: ProgramRuns, cases: Sequence[Case]) -> Running[None]:
        # Other programs' searches use this thread while the cases run, so that time is left out.
        self.seconds_left -= time.thread_time() - self._resumed_at
        yield RunCases(runs, cases, Purpose.HINT)
        self._resumed_at = time.thread_time()
        for case in cases:
            seen = runs.observation(case)
            self.seconds_left -= _OVERHEAD_SECONDS + seen.cpu_seconds + seen.seconds_to_judge
            if seen.run and seen.run.ran_out_of_time:
                # A copy that sleeps or waits uses no CPU time, but holds up the search as long.
                limit = runs.ways[case.id].cpu_seconds or 0
                self.seconds_left -= max(0, limit - seen.run.cpu_seconds)
            # If the sandbox has failed, end the search. A checker's error only fails this copy.
            if not seen.run and seen.judgement.verdict is Verdict.ERROR:
                self.seconds_left = 0
