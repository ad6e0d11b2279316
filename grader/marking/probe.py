"""Tells a class of broken programs from a broken course.

If nothing in a language has run to its end, the course's commands or limits may be to blame. A
program that is known to be right settles that.
"""

import contextlib
from collections.abc import Iterable
from dataclasses import replace

from grader.course.course import Course
from grader.findings import Verdict
from grader.intake.submission import Program, Submission
from grader.marking.job import Fault, Planner
from grader.marking.pool import Pool
from grader.marking.results import SubmissionResult
from grader.marking.verdicts import decide
from grader.sandbox.base import Run

_BREAKDOWNS = {Verdict.CRASH, Verdict.BUILD_ERROR, Verdict.TIMEOUT, Verdict.MEMORY}


def all_broke_down(results: Iterable[SubmissionResult]) -> bool:
    return all(case.verdict in _BREAKDOWNS for result in results for case in result.cases)


def fault_of_the_course(like: Submission, course: Course, pool: Pool) -> Fault | None:
    """Tries the language and the assignment of `like`."""
    assert like.program
    assert like.assignment
    language, exercise = like.program.language, course.exercises[like.assignment]
    name, case = exercise.packaging.main_name, exercise.cases[0]
    main = name + language.extensions[0]
    files = {main: language.echo_program.replace("NAME", name).encode()}
    program = Program(language, files, ".", main, name, ((main,),))
    job = Planner(course).plan(Submission("", like.assignment, program, ()))
    with contextlib.closing(
        pool.run([replace(job, commands={case.id: job.commands[case.id]})])
    ) as runs:
        ((_, _, outcome),) = runs
    if (
        isinstance(outcome, Run)
        and outcome.succeeded
        and case.arguments[0].encode() in outcome.stdout
    ):
        return None
    reason = decide(outcome, case, program, exercise, course).findings[0].message
    return Fault(
        f"Even a right program fails under the course's settings for {language.name}. {reason}"
    )
