"""Defines the one sequence of steps that marks a program.

`mark_program` runs nothing and stores nothing. It yields a request whenever it needs something
run, and a driver carries that out. `marking/driver.py` does so with stored runs and a pool of
sandboxes, and `bundles/gradescope/driver.py` does so within a fixed time.
"""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from grader.course.course import Course, Runnable
from grader.hints.search import FindHints, no_hints, plan_search, with_hints
from grader.intake.submission import Submission
from grader.marking import offers
from grader.marking.other_programs import OtherPrograms, result_of
from grader.marking.repairs import as_an_offer, find_repair
from grader.model.cases import Case
from grader.model.findings import Verdict
from grader.model.recipe import Discovery, Recipe
from grader.model.results import SubmissionResult
from grader.model.runs import Fault
from grader.scoring.doubt_tests import doubt_tests
from grader.scoring.program_runs import ProgramRuns
from grader.scoring.questions import Doubts, TriedRepair, invites_a_repair
from grader.scoring.readings import proposed_recipe
from grader.scoring.requests import Purpose, RunCases
from grader.scoring.second_tries import second_tries, tries_without_prompts
from grader.scoring.submissions import investigate, score, score_unrun, with_causes

_BREAKDOWNS = (Verdict.CRASH, Verdict.BUILD_ERROR, Verdict.TIMEOUT, Verdict.MEMORY)


@dataclass(frozen=True)
class FindRecipe:
    """Asks the driver to find out how the program takes its input.

    The driver sends back a `Discovery`, or a `Fault` if it could not run the search.
    """

    runnable: Runnable


@dataclass(frozen=True)
class CheckSetup:
    """Asks the driver whether a right program in this language would work under these settings.

    The driver sends back a `Fault` if it would not, and otherwise None.
    """

    has_broken_down: bool
    """The program crashed, hung or did not build. Wrong answers alone cast no doubt on us."""


Request = RunCases | FindRecipe | CheckSetup
Steps = Generator[Request, Any, SubmissionResult]


def mark_program(
    runnable: Runnable,
    *,
    tries_others: bool = True,
    tries_repairs: bool = False,
    find_hints: FindHints = no_hints,
) -> Steps:
    """Yield the requests that it takes to mark one program, and return its result.

    A driver's `find_hints` may carry out the search for hints, recall it, or leave it for later.
    """
    submission, course = runnable.submission, runnable.course

    runs = yield from _start(runnable, _first_cases(runnable), Purpose.MARK)
    if isinstance(runs, Fault):
        return score_unrun(submission, runs, course)
    yield from complete(runs, _first_cases(runs.runnable), Purpose.MARK)
    result = score(submission, runs, course)

    # Practice cases change no mark. They test our guesses about why marks were lost.
    investigation = investigate(result, runs)
    while cases := investigation.next_cases():
        yield RunCases(runs, cases, Purpose.PRACTICE)
        for tries in tries_without_prompts(runs, cases):
            yield RunCases(runs, tries, Purpose.SECOND_TRY)
        yield from doubt_tests(runs, cases)
        investigation.add(runs.practice(cases))

    # A program that loses marks may be only the starter, with the real work beside it.
    others = OtherPrograms(runs, is_wanted=tries_others)
    yield from _compare(others, with_held_back=False)

    # On Gradescope the hidden cases have waited, so that none could leak into an earlier run.
    if held_back := runs.missing(runs.runnable.exercise.runs):
        yield from complete(runs, held_back, Purpose.MARK)
        yield from _compare(others, with_held_back=True)
    others.report()
    if held_back or runs.notes or runs.questions:
        result = score(submission, runs, course)

    # A fault in the course's commands or limits must not cost the student a mark.
    if result.cases and not has_something_right(result):
        fault = yield CheckSetup(any(case.verdict in _BREAKDOWNS for case in result.cases))
        if fault:
            return score_unrun(submission, fault, course)

    if tries_repairs and (repair := (yield from _try_repairs(result, runs))):
        runs.repair = repair
        result = score(submission, runs, course)
    elif tries_repairs and (offer := (yield from _try_recipes(result, runs, others))):
        if any(map(invites_a_repair, result.questions)):
            runs.repair = offer
        else:
            runs.questions.insert(0, offers.new_question_for(offer, result))
        result = score(submission, runs, course)

    result = with_causes(result, runs, investigation)
    if search := plan_search(result, runs):
        result = with_hints(result, (yield from find_hints(search)))
    return result


def _start(
    runnable: Runnable, cases: Sequence[Case], purpose: Purpose
) -> Generator[Request, Any, ProgramRuns | Fault]:
    """Run a program's first cases, by a recipe if it does not take its input as the handout says.

    `cases` must include the calibration cases, which show that.
    """
    runs = ProgramRuns(runnable)
    ids = {case.id for case in cases}
    yield RunCases(runs, [case for case in runnable.exercise.runs if case.id in ids], purpose)
    if not runs.needs_a_recipe:
        return runs
    if runs.waits_for_a_library(runs.calibration()):
        # No recipe can get it past an import, so its cases are run as they are, to show that.
        unsearched = yield from _start(replace(runnable, discovery=Discovery()), cases, purpose)
        if isinstance(unsearched, Fault):
            return unsearched
        if unsearched.waits_for_a_library(unsearched.marked() or unsearched.calibration()):
            return unsearched
    found = yield FindRecipe(runnable)
    if isinstance(found, Fault):
        return found
    return (yield from _start(replace(runnable, discovery=found), cases, purpose))


def complete(
    runs: ProgramRuns, cases: Sequence[Case], purpose: Purpose
) -> Generator[RunCases, Any, None]:
    """Run those of the cases that have not been run, and then try some of the failures again."""
    if missing := runs.missing(cases):
        yield RunCases(runs, missing, purpose)
    for tries in second_tries(runs, cases):
        yield RunCases(runs, tries, Purpose.SECOND_TRY if purpose is Purpose.MARK else purpose)
    yield from doubt_tests(runs, cases)


def _try_repairs(
    result: SubmissionResult, runs: ProgramRuns
) -> Generator[Request, Any, TriedRepair | None]:
    """Look for a repair, and mark the repaired program as it would be once accepted."""
    if not (fixed := (yield from find_repair(result, runs))):
        return None
    repaired = yield from _start(fixed.runnable, fixed.runnable.exercise.runs, Purpose.COMPARISON)
    if isinstance(repaired, Fault):
        return None
    yield from complete(repaired, repaired.runnable.exercise.runs, Purpose.COMPARISON)
    return as_an_offer(fixed, repaired, runs)


def _try_recipes(
    result: SubmissionResult, runs: ProgramRuns, others: OtherPrograms
) -> Generator[Request, Any, TriedRepair | None]:
    """Try a recipe that needs the marker's consent, on a program that has lost marks."""
    runnable = runs.runnable
    if not runnable.discovery or runnable.override.mark:
        return None
    if offers.has_let_the_mark_stand(result, runnable):
        return None
    files = {other.path: other.runs.runnable for other in others.to_run() if other.runs}
    if files and not runnable.override.recipe:
        joined = offers.with_a_file_for_each_group({others.marked_path: runnable, **files})
        if joined and (offer := (yield from _offer_the_best([joined], runnable, result))):
            return offer
    edited = runnable.discovery.offers if runnable.exercise.try_edits else ()
    recipes = edited or tuple(filter(None, [runnable.discovery.recipe]))
    return (yield from _offer_the_best(recipes, runnable, result))


def _offer_the_best(
    recipes: Sequence[Recipe], runnable: Runnable, before: SubmissionResult
) -> Generator[Request, Any, TriedRepair | None]:
    """Mark the program as it would be under each recipe, and offer the one that earns most."""
    tried = []
    for recipe in recipes:
        recipe = offers.with_renaming(recipe, runnable)
        if not (recipe.source or recipe.mains or recipe.renames):
            continue
        if written := runnable.override.recipe:
            recipe = replace(recipe, main=written.main)
        accepted = offers.as_if_accepted(recipe, runnable)
        if accepted and accepted.recipe:
            runs = ProgramRuns(accepted)
            yield from complete(runs, accepted.exercise.runs, Purpose.COMPARISON)
            tried.append((proposed_recipe(runs), result_of(runs)))
    if not tried:
        return None
    recipe, after = max(tried, key=lambda pair: pair[1].score or 0)
    return offers.as_a_recipe_offer(recipe, runnable, before, after)


def try_main_files(submission: Submission, course: Course, files: Mapping[str, Runnable]) -> Steps:
    """Score a submission that has no main file, and offer to run one of `files` for each group."""
    result, found = score_unrun(submission, None, course), {}
    if not any(map(invites_a_repair, result.questions)):
        return result
    for path, runnable in files.items():
        runs = yield from _start(runnable, runnable.exercise.calibration, Purpose.COMPARISON)
        if not isinstance(runs, Fault):
            found[path] = runs.runnable
    if not (joined := offers.with_a_file_for_each_group(found)):
        return result
    main = next(iter(joined.mains.values()))
    if offer := (yield from _offer_the_best([replace(joined, main=main)], files[main], result)):
        return offers.added_to_its_question(offer, result, Doubts(course.override_for(submission)))
    return result


def _compare(others: OtherPrograms, *, with_held_back: bool) -> Generator[Request, Any, None]:
    """Run the submission's other programs on the cases that the marked one has been run on."""
    for other in others.to_run():
        if not other.runs:
            started = yield from _start(other.runnable, other.first_cases, Purpose.COMPARISON)
            other.runs = None if isinstance(started, Fault) else started
        if other.runs and not other.only_hangs:
            runnable = other.runs.runnable
            cases = runnable.exercise.runs if with_held_back else _first_cases(runnable)
            yield from complete(other.runs, cases, Purpose.COMPARISON)


def has_something_right(result: SubmissionResult) -> bool:
    return any(case.verdict.has_right_logic for case in result.cases)


def _first_cases(runnable: Runnable) -> Sequence[Case]:
    """Return the cases to run before any practice. On Gradescope, hidden cases must come last."""
    exercise = runnable.exercise
    if exercise.runs_hidden_cases_last:
        return [case for case in exercise.runs if not case.hidden]
    return exercise.runs
