"""Searches for the lines of a wrong program that its student should look at.

The search sees only public and practice cases, and changes no mark. Like the sequence that it is
part of, it runs nothing itself: it yields requests, which a driver carries out.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from grader.hints.debugging import find_stacks, find_uninitialised
from grader.hints.faulty_line import find_the_faulty_line
from grader.hints.traces import find_lines_that_only_fail
from grader.hints.workbench import Running, Workbench
from grader.model.cases import FAILURES, NO_ANSWER, UNEXPLAINED, Case
from grader.model.findings import Finding, Verdict
from grader.model.results import CaseResult, Status, SubmissionResult
from grader.model.runs import Limit
from grader.scoring.program_runs import ProgramRuns
from grader.util.hashing import digest

_REVISION = 1
"""Raise this when a change could give other hints, so that the stored searches are done again."""

_MAY_BE_FAILURES = (*FAILURES, Verdict.REVIEW)
_SYMPTOMS = (UNEXPLAINED, NO_ANSWER, "process-limit", *(f"{limit}-limit" for limit in Limit))

Searching = Running[list[Finding]]


@dataclass(frozen=True)
class Search:
    """The search for one program's hints, which has not started yet."""

    runs: ProgramRuns
    failing: list[Case]
    passing: list[Case]

    @cached_property
    def key(self) -> str:
        """Return a hash of all that the hints depend on, apart from the program and its tools."""
        exercise = self.runs.runnable.exercise
        cases = []
        for case in (*self.failing, *self.passing):
            cases.append(digest(case.id, case.puzzle, case.key.expected_output()))
        failing = sorted(case.id for case in self.failing)
        return digest(
            _REVISION, sorted(cases), failing, exercise.settings_digest, exercise.try_edits
        )

    def steps(self) -> Searching:
        """Yield the runs that the search needs, and return the hints that it finds."""
        bench = Workbench(self.runs, self.failing, self.passing)
        stacks = yield from find_stacks(bench)
        variables = yield from find_uninitialised(bench)
        traced = yield from find_lines_that_only_fail(bench)
        # An edit that fixes the program is better evidence than the lines that its failures run.
        edited = yield from find_the_faulty_line(bench)
        return [*stacks, *variables, *(edited or traced)]

    def steps_for_stacks(self) -> Searching:
        """Search only for the stack of a compiled program's crash, which is all that a kit does."""
        return find_stacks(Workbench(self.runs, self.failing, self.passing))


FindHints = Callable[[Search], Searching]


def no_hints(search: Search) -> Searching:
    """Leave a search undone. This is the `FindHints` of a driver that gives no hints."""
    yield from ()
    return []


def plan_search(result: SubmissionResult, runs: ProgramRuns) -> Search | None:
    """Return the search for a program, or None if the student has nothing to learn from one."""
    exercise = runs.runnable.exercise
    if not exercise.line_hints or result.status is Status.ERROR:
        return None
    public = [case for case in result.cases if not case.hidden]
    failed = [case for case in (*public, *result.practice) if case.verdict in _MAY_BE_FAILURES]
    if all(map(_has_a_certain_cause, failed)):
        return None

    shown = [case for case in exercise.shown_cases.values() if not runs.missing([case])]
    failed_ids, failing, passing = {case.id for case in failed}, [], []
    for case, judgement in zip(shown, runs.judge_now(shown), strict=True):
        if judgement.verdict.has_right_logic:
            passing.append(case)
        # A near miss is searched for now, so that the hint is ready if the marker fails it.
        elif case.id in failed_ids and (judgement.verdict in FAILURES or judgement.questions):
            failing.append(case)

    def cost(case: Case) -> tuple[bool, int]:
        run = runs.observation(case).run
        return bool(run and run.limit), case.input_size

    return Search(runs, sorted(failing, key=cost), sorted(passing, key=cost)) if failing else None


def with_hints(result: SubmissionResult, hints: Sequence[Finding]) -> SubmissionResult:
    return replace(result, findings=(*result.findings, *hints))


def _has_a_certain_cause(case: CaseResult) -> bool:
    """Return True if the student is told which mistake it was, and not only what went wrong."""
    cause = case.cause
    is_named = bool(cause.advice) and cause.code not in _SYMPTOMS
    return is_named and not cause.tentative and case.verdict is not Verdict.REVIEW
