"""Brings the results in a record up to date. `grader run` and the web app both do it this way."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from grader.course.course import Course, Exercise
from grader.course.overrides import Answer, in_force
from grader.intake.submission import Submission
from grader.marking.driver import Driver, StoredProgram
from grader.model.questions import WHOLE_ASSIGNMENT, Question, Topic
from grader.model.results import Owner, Status, SubmissionResult
from grader.model.runs import Tools
from grader.record import migration
from grader.record.anchors import anchored, class_version
from grader.record.attempts import KeptAttempt
from grader.record.record import Marking, NewResult, Record
from grader.reports.pages import student_page
from grader.runner.store import RunStore
from grader.scoring.timeliness import NO_TIMES
from grader.util.hashing import code_version, digest

ToolsHash = Callable[[str | None], str]
"""Gives the hash of the tools that mark a program in a language."""


class Pending(NamedTuple):
    """A student whose result has to be worked out again."""

    submission: Submission | None
    """The attempt that counts, or None if all of them have been withdrawn."""
    inputs: str
    """The hash of the inputs, from `Record.outdated`."""
    tools: ToolsHash


def tools_hash(exercise: Exercise, marking: Marking) -> ToolsHash:
    """Return a function that hashes all that can change a result apart from the user's files."""
    # The answers are hashed too, since a new toolchain can change what a reference prints.
    cases = [
        (case.id, case.hidden, str(case.points), case.puzzle, case.key.expected_output())
        for case in exercise.cases
    ]
    practice = [case.id for case in exercise.practice]
    shared = digest(code_version(), marking.tools.sandbox, marking.store_id, cases, practice)

    @functools.cache
    def for_language(language: str | None) -> str:
        toolchain = marking.tools.toolchains.get(language) if language else None
        return digest(shared, vars(toolchain) if toolchain else None)

    return for_language


def mark_pending(
    pending: Mapping[Owner, Pending], course: Course, driver: Driver
) -> list[NewResult]:
    """Mark the students, and return their results and pages, ready to be saved."""
    marked = []
    submissions = {}
    for owner, (submission, inputs, tools) in pending.items():
        if submission:
            submissions[owner] = submission
        else:
            marked.append(NewResult(owner, inputs, tools(None)))
    for result in driver.mark(submissions.values(), course):
        _, inputs, tools = pending[result.owner]
        work, page = (
            KeptAttempt.of(submissions[result.owner]),
            student_page(result, course).encode(),
        )
        has_fault = result.status is Status.ERROR or result.owner in driver.faulted
        packed = NewResult.of(result, work, page, inputs, tools(result.language))
        marked.append(packed._replace(has_fault=has_fault))
    return marked


def save_marked(record: Record, marked: Iterable[NewResult], course: Course) -> Course:
    """Save new results, and return the course with the anchors of its decisions filled in.

    A decision that was written before its student's first result can only be anchored now.
    """
    with record.transaction():
        for one in marked:
            record.save_result(one)
        return with_anchors(record, course)


def with_anchors(record: Record, course: Course) -> Course:
    return replace(course, overrides=anchored(record, course.overrides))


def misfits(submission: Submission, course: Course) -> list[str]:
    """Return a message for each decision that needs a program which this attempt does not have."""
    override, messages = course.override_for(submission), []
    for decision in override.applied:
        needs_a_program = decision.key in ("cases", "repair") and decision not in override.stale
        if needs_a_program and not submission.program:
            messages.append(
                f"{decision.place}: {submission.id} has no program, and so no cases to score or "
                "run. Set its mark instead."
            )
    return messages


def assignment_questions(
    name: str, results: Sequence[SubmissionResult], marking: Marking, course: Course
) -> tuple[Question, ...]:
    """Return the open questions about a whole assignment, given all of its results."""
    untimed = [result for result in results if result.lateness.is_unknown]
    if marking.is_timed or not untimed:
        return ()
    about = class_version(results)
    for decision in in_force(course.overrides.get((name, WHOLE_ASSIGNMENT), ())):
        if not isinstance(answer := decision.value, Answer):
            continue
        is_current = not decision.about or decision.about == about
        if is_current and answer.passes and answer.covers(Topic(NO_TIMES.code)):
            return ()
    return (replace(NO_TIMES, subject=about, points=untimed[0].max_score * len(untimed)),)


def carry_over_recipes(
    record: Record, pending: Iterable[Pending], course: Course, store: RunStore, tools: Tools
) -> None:
    """Keep the recipes that an earlier release found, so that no search is done again."""
    if not migration.was_migrated(record):
        return
    for submission, _, _ in pending:
        runnable = submission and course.runnable(submission)
        if (
            runnable
            and runnable.recipe_finder
            and runnable.program.language.name in tools.toolchains
        ):
            stored = StoredProgram(runnable, store, tools)
            migration.carry_over_recipe(runnable, store, stored.key, stored.recipe_key)
