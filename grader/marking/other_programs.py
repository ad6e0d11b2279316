"""Compares the program that was marked with the others in its submission.

A student may hand in the untouched starter under the handout's name, and their work under another.
So if the marked program loses marks, the sequence runs the others too. The marker is asked about
one that earns more, and nothing is chosen for them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

from grader.course.course import Runnable
from grader.course.overrides import Decision, in_force
from grader.intake.rivals import Rivals, rivals_of
from grader.model.cases import Case
from grader.model.findings import Finding, Verdict
from grader.model.questions import Kind, Option, Proposal, Question
from grader.model.results import SubmissionResult, worth
from grader.scoring.groups import earned_by
from grader.scoring.libraries import lacks_a_library
from grader.scoring.program_runs import BETTER_PROGRAM, UNTRIED_PROGRAM, ProgramRuns
from grader.scoring.questions import verdict_option
from grader.scoring.submissions import score
from grader.util.numbers import out_of, total
from grader.util.text import excerpt, listed

DOES_BETTER_IN_PUBLIC = "another-file-does-better"

MAX_OTHERS = 8
"""The most programs that are run. The marker is asked about a submission that has more."""
_FIRST_CASES = 3
_HOW_TO_ANSWER = (
    "Choose a file with recipe: {main: …}, "
    "or let the mark stand with review: {verdict: fail, reason: …}."
)


@dataclass
class Other:
    """Another program in the submission, and how far it has been run."""

    path: str
    runnable: Runnable
    runs: ProgramRuns | None = None
    """None until it has been run, or if we could not search for its recipe."""

    @property
    def first_cases(self) -> list[Case]:
        """Return its calibration cases, and the few cases that show whether it only hangs."""
        exercise = self.runnable.usual_exercise
        return [*exercise.calibration, *self._smallest_cases]

    @property
    def only_hangs(self) -> bool:
        """Return True if it was stopped on each of its first cases. It is then run no further."""
        if not (runs := self.runs):
            return False
        cases = [case for case in self._smallest_cases if not runs.missing([case])]
        ended = [runs.observation(case).run for case in cases]
        return bool(ended) and all(run and run.ran_out_of_time for run in ended)

    @property
    def _smallest_cases(self) -> list[Case]:
        exercise = self.runnable.usual_exercise
        cases = [c for c in exercise.cases if not (c.hidden and exercise.runs_hidden_cases_last)]
        return sorted(cases, key=lambda case: (case.hidden, case.input_size))[:_FIRST_CASES]


class OtherPrograms:
    """Finds a submission's other programs once marks are lost, and reports on them."""

    def __init__(self, runs: ProgramRuns, *, is_wanted: bool) -> None:
        self._runs, self._runnable, self._is_wanted = runs, runs.runnable, is_wanted
        self._others: list[Other] | None = None

    @property
    def marked_path(self) -> str:
        return self._rivals.marked

    def to_run(self) -> list[Other]:
        """Return the programs to run, which is none while the marked one has lost nothing."""
        if self._runnable.recipe and self._runnable.recipe.mains:
            # The marker has already said which file does what.
            return []
        if self._others is None and self._is_wanted and self._has_lost_marks():
            self._others = []
            for path in self._rivals.runnable[:MAX_OTHERS]:
                if runnable := self._with_main(path):
                    self._others.append(Other(path, runnable))
        return self._others or []

    def report(self) -> None:
        """Add to the marked program's runs what the student is told, and the marker is asked."""
        if self._others is None:
            return
        compared: dict[str, ProgramRuns] = {}
        tried = {other.path for other in self._others}
        untried = [path for path in self._rivals.runnable if path not in tried]
        untried += self._rivals.unusable
        for other in self._others:
            if not other.runs or _has_a_fault(other.runs):
                untried.append(other.path)
            if other.runs and not other.only_hangs:
                compared[other.path] = other.runs

        if path := self._best(compared, with_hidden=False):
            self._runs.notes.append(self._note_for_the_student(path))
        whole = {path: runs for path, runs in compared.items() if path not in untried}
        if path := self._best(whole, with_hidden=True):
            self._runs.questions.append(self._ask_which(path, whole[path]))
        elif untried:
            self._runs.questions.append(self._ask_about_the_untried(untried))

    def _has_lost_marks(self) -> bool:
        verdicts = {judgement.verdict for _, judgement in self._runs.marked()}
        return bool(verdicts - {Verdict.PASS, Verdict.ERROR})

    @cached_property
    def _rivals(self) -> Rivals:
        runnable, recipe = self._runnable, self._runnable.override.recipe
        packaging = runnable.usual_exercise.packaging
        chosen = recipe.main if recipe else None
        return rivals_of(runnable.submission, packaging, chosen)

    def _with_main(self, path: str) -> Runnable | None:
        """Return the submission as it would be run if a recipe named `path` as its main file."""
        runnable = self._runnable
        if self._has_a_reading:
            runnable = with_other_decisions(runnable, lambda decision: decision.key == "recipe")
        return runnable.read_again(path, runnable.override.repair)

    @property
    def _has_a_reading(self) -> bool:
        """Return True if the recipe was confirmed on one file's output, and so fits no other."""
        recipe = self._runnable.override.recipe
        return bool(recipe and recipe.reading)

    def _best(self, others: dict[str, ProgramRuns], *, with_hidden: bool) -> str | None:
        """Return the path of the program that earns most, if it may beat the marked one."""
        least, most = _earnings(self._runs, with_hidden)
        better = {}
        for path, runs in others.items():
            earned = _earnings(runs, with_hidden)
            if earned[0] > least or earned[1] > most:
                better[path] = earned
        return max(better, key=lambda path: better[path], default=None)

    def _note_for_the_student(self, path: str) -> Finding:
        name = self._runnable.usual_exercise.packaging.main_name
        advice = f"Hand in only the program to be marked, with the name {name}."
        message = (
            f"{excerpt(self._rivals.marked)} was marked, but {excerpt(path)} does better on the "
            f"public cases. {advice}"
        )
        return Finding(DOES_BETTER_IN_PUBLIC, message, advice=advice)

    def _ask_which(self, path: str, other_runs: ProgramRuns) -> Question:
        own, other = result_of(self._runs), result_of(other_runs)
        message = (
            f"{excerpt(self._rivals.marked)} was marked, and gets {mark_of(own)}. "
            f"{excerpt(path)} would get {mark_of(other)}."
        )
        evidence = Finding(BETTER_PROGRAM, message, (_HOW_TO_ANSWER,), needs_a_person=True)
        reason = "The file that the handout asks for was marked."
        options = (
            Option("choose", "Mark the one that earns more", (self._recipe_for(path),)),
            verdict_option("fail", BETTER_PROGRAM, "Let the mark stand", reason),
        )
        gain = Fraction(max(0, (other.score or 0) - (own.score or 0)))
        title = "Another of its programs earns more"
        return Question(BETTER_PROGRAM, Kind.UPLOAD, title, (evidence,), options, gain)

    def _recipe_for(self, path: str) -> Proposal:
        """Return a recipe that names the main file, and keeps what fits it of any in force."""
        recipes = [own for own in self._runnable.override.applied if own.key == "recipe"]
        if not recipes:
            return Proposal("recipe", "", {"main": path})
        kept = {} if self._has_a_reading else recipes[0].written
        return Proposal("recipe", "", {**kept, "main": path, "replaces": [recipes[0].id]})

    def _ask_about_the_untried(self, paths: Sequence[str]) -> Question:
        message = (
            f"{excerpt(self._rivals.marked)} was marked, and lost marks. The work may be in "
            f"{listed(list(paths))}, which we did not run."
        )
        evidence = Finding(UNTRIED_PROGRAM, message, (_HOW_TO_ANSWER,), needs_a_person=True)
        reason = "The other files were checked by hand."
        options = (verdict_option("fail", UNTRIED_PROGRAM, "Let the mark stand", reason),)
        lost = total(worth(case) - (case.score or 0) for case in result_of(self._runs).cases)
        title = "It holds other programs that were not run"
        return Question(UNTRIED_PROGRAM, Kind.UPLOAD, title, (evidence,), options, lost)


def _earnings(runs: ProgramRuns, with_hidden: bool) -> tuple[Fraction, Fraction]:
    """Return the least and the most that the cases can earn, once their doubts are settled."""
    cases, least, most = [], {}, {}
    for case, judgement in runs.marked():
        if with_hidden or not case.hidden:
            # This only ranks programs, and a wrong format never costs more than half of a case.
            cases.append(replace(case, points=case.points / 2) if judgement.misformatted else case)
            least[case.id] = judgement.share
            best = judgement.if_cleared or judgement
            # A script that stops at an import, such as one that draws plots, has shown no work.
            may_be_right = judgement.questions and not lacks_a_library(judgement)
            most[case.id] = Fraction(1) if may_be_right else best.share
    exercise = replace(runs.runnable.exercise, cases=tuple(cases))
    return earned_by(least, exercise), earned_by(most, exercise)


def _has_a_fault(runs: ProgramRuns) -> bool:
    """Return True if we could not run or judge some case, if only for a lack of time."""
    for case, judgement in runs.marked():
        is_unrun = runs.missing([case]) or not runs.observation(case).run
        if judgement.verdict is Verdict.ERROR or (judgement.verdict is Verdict.REVIEW and is_unrun):
            return True
    return False


def with_other_decisions(
    runnable: Runnable, is_set_aside: Callable[[Decision[Any]], bool], *added: Decision[Any]
) -> Runnable:
    """Return a submission as it would be if the marker removed some decisions, and added others."""
    owner, course = runnable.submission.owner, runnable.course
    kept = [own for own in in_force(course.overrides.get(owner, ())) if not is_set_aside(own)]
    return replace(runnable, course=replace(course, overrides={owner: [*kept, *added]}))


def result_of(runs: ProgramRuns) -> SubmissionResult:
    return score(runs.runnable.submission, runs, runs.runnable.course)


def mark_of(result: SubmissionResult) -> str:
    has_doubts = any(case.verdict is Verdict.REVIEW for case in result.cases)
    mark = out_of(result.score, result.max_score)
    return f"{mark} with some cases still in doubt" if has_doubts else mark
