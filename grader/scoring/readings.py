"""Decides whether the marker must confirm how a program is run and read.

The recipe and the reading that we work out for a program may be wrong. The marker need not check
them if the program loses nothing, or if a confirmed mistake explains each loss. Any other loss may
be our own misreading, so the marker is asked. They are also asked if marks were given on a guess.
"""

from dataclasses import replace

from grader.model.assignment import Judged
from grader.model.cases import Judgement
from grader.model.findings import Finding, Verdict
from grader.model.questions import UNCONFIRMED_READING, Kind, Option, Question, Topic
from grader.model.reading import Reading
from grader.model.recipe import Recipe
from grader.scoring.program_runs import ProgramRuns
from grader.scoring.questions import Doubts
from grader.scoring.recipes import as_a_decision
from grader.util.numbers import total

_UNCONFIRMED = Finding(
    UNCONFIRMED_READING,
    "The program takes its input or prints its answer in its own way, and no known mistake "
    "explains the marks that it lost. We may have misread it, so a marker must confirm how it "
    "is run and read.",
    needs_a_person=True,
)
_GUESSED = Finding(
    UNCONFIRMED_READING,
    "The program earns marks for a number whose label we don't recognise. A marker must confirm "
    "what that number means.",
    needs_a_person=True,
)
_NO_LOSS = (Verdict.PASS, Verdict.REVIEW, Verdict.ERROR)


def proposed_recipe(runs: ProgramRuns) -> Recipe:
    """Return the recipe that a program was run by, with the reading that it was judged by."""
    runnable = runs.runnable
    recipe, written = runnable.recipe or Recipe(), runnable.override.recipe
    readings = (judgement.reading for _, judgement in (*runs.calibration(), *runs.marked()))
    reading = next(filter(None, readings), recipe.reading or Reading())
    return replace(recipe, main=written.main if written else None, reading=reading)


def ask_about_the_reading(runs: ProgramRuns, undecided: Judged, doubts: Doubts) -> list[Finding]:
    """Ask the marker to confirm the reading if a loss may be due to it, and return any finding.

    `undecided` is the cases whose score the marker has not set.
    """
    runnable = runs.runnable
    finder = runnable.usual_exercise.recipe_finder
    if not finder or not finder.reader or _waits_for_another_answer(runs, doubts):
        return []
    # A confirmed reading differs from the one in use only where it does not fit the outputs.
    recipe = proposed_recipe(runs)
    if runnable.recipe and runnable.recipe.reading == recipe.reading:
        return []

    was_found = bool(runnable.discovery and runnable.discovery.recipe)
    lost, guessed = [], [case for case, judgement in undecided if judgement.rests_on_a_guess]
    for case, judgement in undecided:
        is_lost = judgement.verdict not in _NO_LOSS and not judgement.is_explained
        if is_lost and (was_found or _may_be_misread(judgement)):
            lost.append((case, judgement))
    # A program that has shown no sign of working is asked about as a zero, which invites a repair.
    works = was_found or any(judgement.share for _, judgement in undecided)
    if not (lost or guessed) or not works or doubts.answer_to(Topic(UNCONFIRMED_READING)):
        return []

    title = "Confirm how it is run and read"
    if set(runnable.usual_exercise.groups) <= set(recipe.lacks):
        title = f"Which {runnable.usual_exercise.group_noun} does it use?"
    confirm = Option("confirm", "Confirm", (as_a_decision(recipe, runnable),))
    points = total(case.points * (1 - judgement.share) for case, judgement in lost)
    finding = _UNCONFIRMED if lost else _GUESSED
    doubts.open.append(
        Question(UNCONFIRMED_READING, Kind.READING, title, (finding,), (confirm,), points)
    )
    return [finding]


def _waits_for_another_answer(runs: ProgramRuns, doubts: Doubts) -> bool:
    """Return True if an open question may change which program is marked, or what it loses."""
    about_the_program = {question.code for question in runs.questions}
    return any(own.kind is Kind.ASSIGNMENT or own.code in about_the_program for own in doubts.open)


def _may_be_misread(judgement: Judgement) -> bool:
    """Return True for an output in the program's own layout, unless a crash merely cut it short."""
    is_cut_short = judgement.verdict is Verdict.CRASH and not judgement.share
    return judgement.reading is not None and not is_cut_short
