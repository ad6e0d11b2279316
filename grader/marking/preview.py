"""Runs a program by a recipe that is not yet confirmed, so that the marker can see what it gives.

One input is run first, for each group and for each of the recipe's unused choices. Those runs are
the *samples* on the marker's screen. The marked cases follow, unless every sample hung.
"""

from collections.abc import Callable, Generator
from dataclasses import dataclass, replace
from typing import Any

from grader.course.course import Runnable
from grader.marking.other_programs import result_of
from grader.marking.sequence import Request, complete
from grader.model.cases import Case
from grader.model.reading import NO_GROUP, LabelledReport, Piece
from grader.model.recipe import Discovery, Recipe
from grader.model.results import SubmissionResult
from grader.model.runs import Command, Outcome, Run, describe
from grader.scoring.program_runs import ProgramRuns
from grader.scoring.readings import proposed_recipe
from grader.scoring.requests import Purpose

Recall = Callable[[ProgramRuns, Case], tuple[Command, Outcome | None]]
"""Returns the command that a case was run with, and its whole outcome."""


@dataclass
class Sample:
    """One real run, with its reports and numbers labelled."""

    case: Case
    command: Command
    ending: str
    """How it ended and what it printed on stderr, unless it ended normally."""
    reports: list[LabelledReport]
    groups: list[str]
    """The groups that are run in just this way. An unused choice has none."""
    choice: str = ""
    """The unused choice that it was given."""


class Preview:
    def __init__(self, runnable: Runnable, input_name: str) -> None:
        """`input_name` names the public case to show. By default it is the first practice one."""
        self.runs = ProgramRuns(replace(runnable, discovery=runnable.discovery or Discovery()))
        self.result: SubmissionResult | None = None
        """The result that the recipe gives, or None if the program only hung."""
        self.samples: list[Sample] = []
        shown = [case for case in self.runs.runnable.exercise.runs if not case.hidden]
        self.input_names = list(dict.fromkeys(case.name for case in shown))
        self.input_name = input_name
        if shown and input_name not in self.input_names:
            self.input_name = shown[0].name
        self._cases = [case for case in shown if case.name == self.input_name]
        self._unused = self._unused_choices()

    @property
    def recipe(self) -> Recipe:
        """Return the recipe with its reading, as the marker would confirm it."""
        return proposed_recipe(self.runs)

    def steps(self) -> Generator[Request, Any, SubmissionResult]:
        """Yield the requests for the runs, as `mark_program` does."""
        runs = self.runs
        for _, other, case in self._unused:
            yield from complete(other, [case], Purpose.COMPARISON)
        yield from complete(runs, self._cases, Purpose.COMPARISON)
        ended = [runs.run_of(case) for case in self._cases]
        if ended and all(run and run.limit for run in ended):
            return result_of(runs)
        yield from complete(runs, runs.runnable.exercise.runs, Purpose.COMPARISON)
        self.result = result_of(runs)
        return self.result

    def label(self, recall: Recall) -> None:
        """Fill in `samples`, once the steps have been carried out."""
        finder = self.runs.runnable.usual_exercise.recipe_finder
        assert finder
        assert finder.reader
        alike: dict[object, Sample] = {}
        for case in self._cases:
            command, outcome = recall(self.runs, case)
            reports = _unlabelled(outcome, case.group)
            if isinstance(outcome, Run) and not outcome.limit:
                reports = finder.reader.label(self.runs.judged_alone(), case, outcome.stdout)
            sample = Sample(case, command, _ending(outcome), reports, [])
            key = (command.key, *(report.group for report in reports))
            alike.setdefault(key, sample).groups.append(case.group)
        self.samples = list(alike.values())
        for choice, other, case in self._unused:
            command, outcome = recall(other, case)
            reports = _unlabelled(outcome, NO_GROUP)
            self.samples.append(Sample(case, command, _ending(outcome), reports, [], choice))

    def _unused_choices(self) -> list[tuple[str, ProgramRuns, Case]]:
        """Prepare one run for each unused choice, or just one if the recipe runs nothing at all."""
        runnable, prepared = self.runs.runnable, []
        recipe, groups = runnable.recipe or Recipe(), runnable.usual_exercise.groups
        for choice in recipe.unused or (() if self._cases else ("",)):
            choices = dict.fromkeys(groups, choice) if choice else recipe.choices
            other = replace(
                runnable, discovery=Discovery(replace(recipe, choices=choices, lacks=()))
            )
            cases = [case for case in other.exercise.runs if not case.hidden]
            same_input = [case for case in cases if case.name == self.input_name]
            for case in (same_input or cases)[:1]:
                prepared.append((choice, ProgramRuns(other), case))
        return prepared


_UNLABELLED_BYTES = 20_000
_STDERR_LINES = 3


def _unlabelled(outcome: Outcome | None, group: str) -> list[LabelledReport]:
    printed = outcome.stdout[:_UNLABELLED_BYTES] if isinstance(outcome, Run) else b""
    lines = printed.decode(errors="replace").splitlines()
    return [LabelledReport(group, [[Piece(line)] for line in lines], {})]


def _ending(outcome: Outcome | None) -> str:
    if not isinstance(outcome, Run):
        return describe(outcome) if outcome else "It was not run."
    if outcome.succeeded:
        return ""
    complaint = outcome.stderr.decode(errors="replace").strip().splitlines()[-_STDERR_LINES:]
    return "\n".join([describe(outcome), *(line[:200] for line in complaint)])
