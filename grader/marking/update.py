"""Brings the results in a record up to date. `grader run` and the web app both do it this way."""

import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from grader.course.course import Course, Exercise
from grader.course.loading import load_term
from grader.course.overrides import Answer, in_force
from grader.intake.submission import Submission
from grader.lms.names import filed_by_id
from grader.marking.class_list import read_roll
from grader.marking.context import FailedCases
from grader.marking.driver import Driver
from grader.marking.stored_program import StoredProgram
from grader.model.findings import Finding, Verdict
from grader.model.questions import WHOLE_ASSIGNMENT, Kind, Question, Topic
from grader.model.results import Owner, Status, SubmissionResult
from grader.model.runs import Tools
from grader.record import migration
from grader.record.anchors import anchored, class_version
from grader.record.attempts import KeptAttempt
from grader.record.record import Marking, NewResult, Record
from grader.reports import pages
from grader.runner.store import RunStore
from grader.scoring.timeliness import NO_TIMES
from grader.util.hashing import code_version, digest
from grader.util.text import counted, listed

_JUDGED_BY_THE_ANSWER = (Verdict.WRONG, Verdict.FORMAT, Verdict.REVIEW)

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
    def for_language(name: str | None) -> str:
        language = exercise.packaging.languages.get(name or "")
        toolchain = marking.tools.toolchains.get(language.toolchain_name) if language else None
        return digest(shared, vars(toolchain) if toolchain else None)

    return for_language


def mark_pending(
    pending: Mapping[Owner, Pending],
    course: Course,
    driver: Driver,
    confirm_answers: Callable[[FailedCases], None] = lambda failed: None,
    on_each: Callable[[], None] = lambda: None,
) -> list[NewResult]:
    """Mark the students, and return their results and pages, ready to be saved.

    `confirm_answers` raises an error if the answer to a case that they failed can't be trusted.
    `on_each` is called whenever a student is finished.
    """
    marked = []
    failed = set()
    submissions = {}
    for owner, (submission, inputs, tools) in pending.items():
        if submission:
            submissions[owner] = submission
        else:
            marked.append(NewResult(owner, inputs, tools(None)))
    for result in driver.mark(submissions.values(), course):
        _, inputs, tools = pending[result.owner]
        work = KeptAttempt.of(submissions[result.owner])
        page = pages.student_page(result, course, submissions[result.owner].documents)
        is_unfinished = result.owner in driver.faulted or result.owner in driver.awaiting_hints
        is_unfinished = is_unfinished or pages.is_unfinished(page)
        packed = NewResult.of(result, work, page.encode(), inputs, tools(result.language))
        marked.append(packed._replace(is_unfinished=is_unfinished or result.status is Status.ERROR))
        for case in result.cases:
            if case.verdict in _JUDGED_BY_THE_ANSWER:
                failed.add((result.assignment, case.id))
        on_each()
    confirm_answers(failed)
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


def with_decisions_tied(record: Record, course: Course) -> Course:
    """Return the course with each decision tied to a student and an attempt in the record.

    Scoring by this course also takes real names and free late days from the record.
    """
    overrides = filed_by_id(course.overrides, record.names)
    return with_anchors(record, replace(course, overrides=overrides, standing_of=record.standing))


def take_in_people(record: Record, name: str, config: Path, download: str | None) -> None:
    """Tell the record what people.csv and the rule for free days now say about an assignment."""
    rule = load_term(config).free_day_rule(name)
    record.save_rules(name, read_roll(config, name, download), rule)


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
    return (*_about_times(name, results, marking, course), *_about_outputs(name, results, course))


def _about_outputs(
    name: str, results: Sequence[SubmissionResult], course: Course
) -> list[Question]:
    """Return each question that the reference or some students raise, with who is affected."""
    questions: dict[str, Question] = {}
    for question in course.assignments[name].open_questions(course.exercises[name].cases):
        questions.setdefault(question.code, question)
    affected: dict[str, list[str]] = {}
    for result in results:
        for question in result.questions:
            if question.kind is Kind.ASSIGNMENT:
                # The first finding is about one student's output, and any others about the course.
                questions.setdefault(
                    question.code, replace(question, evidence=question.evidence[1:])
                )
                affected.setdefault(question.code, []).append(result.title)

    summaries = []
    for code, question in questions.items():
        sentences = [f"{name}: {question.title}"]
        if names := affected.get(code):
            sentences.append(f"It affects {counted(len(names), 'student')}: {listed(names)}.")
        sentences += [finding.message for finding in question.evidence]
        evidence = (Finding(code, " ".join(sentences)),)
        summaries.append(Question(code, question.kind, question.title, evidence, question.options))
    return summaries


def _about_times(
    name: str, results: Sequence[SubmissionResult], marking: Marking, course: Course
) -> tuple[Question, ...]:
    """Ask whether anybody was late, if there is a deadline and the download had no times."""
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
            and runnable.program.language.toolchain_name in tools.toolchains
        ):
            stored = StoredProgram(runnable, store, tools)
            migration.carry_over_recipe(runnable, store, stored.key, stored.recipe_key)
