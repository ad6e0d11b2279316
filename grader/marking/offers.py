"""Makes the recipes that only a marker may accept, and words each as an offer.

Such a recipe writes each case into the program's source, renames cases to fit what the program has
fixed, or runs another main file for each group. The sequence marks the program by it first, so that
the marker sees the mark that accepting would give.
"""

from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction

from grader.course.course import FIXED_INPUT_DEDUCTION, Course, Runnable
from grader.course.overrides import Decision
from grader.intake.main_file import sources_in
from grader.intake.submission import NO_MAIN_FILE, Submission
from grader.marking.other_programs import MAX_OTHERS, mark_of, with_other_decisions
from grader.model.findings import Finding, Verdict
from grader.model.questions import Kind, Option, Question
from grader.model.recipe import Recipe
from grader.model.results import SubmissionResult
from grader.scoring.questions import (
    TRIED_REPAIR,
    Doubts,
    TriedRepair,
    invites_a_repair,
    verdict_option,
)
from grader.scoring.recipes import as_a_decision, fixed_input_reason, shown_edits
from grader.util.numbers import rounded
from grader.util.text import excerpt, listed


def main_files(submission: Submission, course: Course) -> dict[str, Runnable]:
    """Return a program for each source, by its path, if the submission has no clear main file."""
    exercise, override = course.exercise_of(submission), course.override_for(submission)
    if not exercise or not exercise.recipe_finder or override.recipe or override.mark:
        return {}
    if not any(finding.code in NO_MAIN_FILE for finding in submission.findings):
        return {}
    sources = sources_in(submission.handed_in, exercise.packaging.languages)
    paths = [str(source.path) for source in sources]
    programs = {}
    for path in paths[:MAX_OTHERS]:
        reader = replace(course.reader, main_files={submission.owner: path})
        other = reader.read_again(submission)
        if override.repair:
            other = reader.repaired(other, override.repair)
        if runnable := course.runnable(replace(other, version=submission.version)):
            programs[path] = runnable
    return programs


def with_a_file_for_each_group(found: Mapping[str, Runnable]) -> Recipe | None:
    """Join the recipes of files that each run one group, and all take their input in one way."""
    by_input: dict[str, tuple[Recipe, dict[str, str]]] = {}
    groups: list[str] = []
    for path, runnable in sorted(found.items()):
        groups = list(runnable.usual_exercise.groups)
        if not (recipe := runnable.recipe):
            continue
        offered = [group for group in groups if group not in recipe.lacks]
        if len(offered) == 1:
            recipe, program = replace(recipe, lacks=()), runnable.program
            way = repr((recipe, program.language.name, program.folder))
            by_input.setdefault(way, (recipe, {}))[1].setdefault(offered[0], path)
    recipe, mains = max(by_input.values(), key=lambda own: len(own[1]), default=(Recipe(), {}))
    if len(mains) < 2:
        return None
    lacks = tuple(group for group in groups if group not in mains)
    return replace(recipe, mains=dict(sorted(mains.items())), lacks=lacks)


def with_renaming(recipe: Recipe, runnable: Runnable) -> Recipe:
    """Add `renames` to a recipe, if that would let the program be run on more cases."""
    exercise = runnable.usual_exercise
    if exercise.recipe_finder and (rename := exercise.recipe_finder.rename):
        for case in exercise.cases:
            if case.group in recipe.lacks or not recipe.ignored_value(case):
                continue
            if not recipe.ignored_value(rename(case, recipe.fixed)):
                return replace(recipe, renames=True)
    return recipe


def has_let_the_mark_stand(result: SubmissionResult, runnable: Runnable) -> bool:
    """Return True if the marker has answered a question that an offer would have been part of."""
    topics = [topic for topic in result.topics if invites_a_repair(topic)]
    return any(own.value.covers(topic) for own in runnable.override.answers for topic in topics)


def as_if_accepted(recipe: Recipe, runnable: Runnable) -> Runnable | None:
    """Return the submission as it would be run once the marker had accepted a recipe."""
    replaced, accepted = _set_aside(runnable), Decision("recipe", "", recipe)
    changed = with_other_decisions(runnable, lambda decision: decision.id in replaced, accepted)
    return changed.read_again(recipe.main, runnable.override.repair)


def as_a_recipe_offer(
    recipe: Recipe, runnable: Runnable, before: SubmissionResult, after: SubmissionResult
) -> TriedRepair | None:
    """Return a recipe as it is offered to the marker, or None unless it may raise the mark."""
    if not _earns_more(after, before):
        return None
    reason = fixed_input_reason(recipe)
    message = f"With a small repair it would get {mark_of(after)}"
    if reason:
        percent = runnable.course.policy.deductions[FIXED_INPUT_DEDUCTION]
        message += f", after a deduction of {rounded(percent)}%"
    if recipe.mains:
        reason = (
            f"Each {runnable.usual_exercise.group_noun} is run from a file of its own. {reason}"
        )
    reason = reason.strip()
    message += f". {reason}"
    used = {case.group for case in runnable.usual_exercise.cases}
    if lacks := [group for group in recipe.lacks if group in used]:
        message += f" We found no way to run {listed(lacks)}, which would earn nothing."
    if any(question.kind not in (Kind.ITEM, Kind.READING) for question in after.questions):
        message += " Other questions about it would stay open, and may change that mark."
    files = [f"{group}: {excerpt(path)}" for group, path in recipe.mains.items()]
    finding = Finding(TRIED_REPAIR, message, (*files, *shown_edits(recipe)), needs_a_person=True)

    decision = as_a_decision(recipe, runnable, _set_aside(runnable))
    accept = Option("repair", "Accept the repair", (decision,), mark=mark_of(after))
    title = f"A repair to accept. {reason}".removesuffix(".")
    return TriedRepair(title, finding, accept, Kind.READING)


def new_question_for(offer: TriedRepair, result: SubmissionResult) -> Question:
    """Return a question for an offer that answers none of those that are open."""
    reason = "The program was marked as it was handed in."
    options = (offer.option, verdict_option("fail", TRIED_REPAIR, "Let the mark stand", reason))
    lost = max(Fraction(0), result.max_score - (result.score or 0))
    return Question(TRIED_REPAIR, offer.kind, offer.title, (offer.evidence,), options, lost)


def added_to_its_question(
    offer: TriedRepair, result: SubmissionResult, doubts: Doubts
) -> SubmissionResult:
    """Add an offer to the open question of a submission that has no program."""
    doubts.open = list(result.questions)
    findings = doubts.offer(offer)
    return replace(result, questions=tuple(doubts.open), findings=(*result.findings, *findings))


def _earns_more(after: SubmissionResult, before: SubmissionResult) -> bool:
    """Return True if the mark is higher, or if a zero has become cases that may earn something."""
    if after.score is None:
        return False
    if before.score:
        return after.score > before.score
    return bool(after.score) or any(case.verdict is Verdict.REVIEW for case in after.cases)


def _set_aside(runnable: Runnable) -> list[str]:
    """Return the ids of any recipe, and of the answers about the program as it is run now."""
    override = runnable.override
    recipes = [own for own in override.applied if own.key == "recipe"]
    return [own.id for own in (*recipes, *override.answers)]
