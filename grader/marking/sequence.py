"""Defines the one sequence of steps that marks a program.

`mark_program` runs nothing and stores nothing. It yields a request whenever it needs something
run, and a driver carries that out. `marking/driver.py` does so with stored runs and a pool of
sandboxes, and `bundles/gradescope/driver.py` does so within a fixed time.
"""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from grader.course.course import Runnable
from grader.model.cases import Case
from grader.model.findings import Verdict
from grader.model.results import SubmissionResult
from grader.model.runs import Fault
from grader.scoring.program_runs import ProgramRuns
from grader.scoring.submissions import investigate, score, score_unrun, with_causes

_BREAKDOWNS = (Verdict.CRASH, Verdict.BUILD_ERROR, Verdict.TIMEOUT, Verdict.MEMORY)


@dataclass(frozen=True)
class RunCases:
    """Asks the driver to run some cases, and to give each outcome to `runs.add`.

    The driver may stop as soon as `runs.needs_a_recipe` is true.
    """

    runs: ProgramRuns
    cases: Sequence[Case]
    is_practice: bool = False


@dataclass(frozen=True)
class FindRecipe:
    """Asks the driver to find out how the program takes its input.

    The driver sends back a `Discovery`, or a `Fault` if it could not run the search.
    """


@dataclass(frozen=True)
class CheckSetup:
    """Asks the driver whether a right program in this language would work under these settings.

    The driver sends back a `Fault` if it would not, and otherwise None.
    """

    has_broken_down: bool
    """The program crashed, hung or did not build. Wrong answers alone cast no doubt on us."""


Request = RunCases | FindRecipe | CheckSetup
Steps = Generator[Request, Any, SubmissionResult]


def mark_program(runnable: Runnable) -> Steps:
    """Yield the requests that it takes to mark one program, and return its result."""
    submission, course = runnable.submission, runnable.course

    # The calibration cases come first. They show whether it takes its input as the handout says.
    runs = ProgramRuns(runnable)
    yield RunCases(runs, _first_cases(runnable))
    if runs.needs_a_recipe:
        found = yield FindRecipe()
        if isinstance(found, Fault):
            return score_unrun(submission, found, course)
        runnable = replace(runnable, discovery=found)
        runs = ProgramRuns(runnable)
        yield RunCases(runs, _first_cases(runnable))
    result = score(submission, runs, course)

    # Practice cases change no mark. They test our guesses about why marks were lost.
    investigation = investigate(result, runs)
    while cases := investigation.next_cases():
        yield RunCases(runs, cases, is_practice=True)
        investigation.add(runs.practice(cases))

    # On Gradescope the hidden cases have waited, so that none could leak into a practice run.
    if held_back := runs.missing(runnable.exercise.runs):
        yield RunCases(runs, held_back)
        result = score(submission, runs, course)

    # A fault in the course's commands or limits must not cost the student a mark.
    if result.cases and not has_something_right(result):
        fault = yield CheckSetup(any(case.verdict in _BREAKDOWNS for case in result.cases))
        if fault:
            return score_unrun(submission, fault, course)

    return with_causes(result, runs, investigation)


def has_something_right(result: SubmissionResult) -> bool:
    return any(case.verdict.has_right_logic for case in result.cases)


def _first_cases(runnable: Runnable) -> Sequence[Case]:
    """Return the cases to run before any practice. On Gradescope, hidden cases must come last."""
    exercise = runnable.exercise
    if exercise.runs_hidden_cases_last:
        return [case for case in exercise.runs if not case.hidden]
    return exercise.runs
