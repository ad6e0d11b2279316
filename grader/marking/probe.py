"""Tells a class of broken programs from a broken course.

If programs in a language break down and none gets anything right, the course's commands or limits
may be to blame. A program that is known to be right settles that.
"""

import contextlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from grader.course.course import Course
from grader.intake.submission import Program, Submission
from grader.model.findings import Verdict
from grader.model.results import SubmissionResult
from grader.model.runs import BuildFailure, Fault
from grader.runner.job import Planner
from grader.runner.pool import Pool
from grader.scoring import failures
from grader.scoring.submissions import score_unrun

_BREAKDOWNS = {Verdict.CRASH, Verdict.BUILD_ERROR, Verdict.TIMEOUT, Verdict.MEMORY}


def with_probes(
    submissions: Sequence[Submission],
    results: Sequence[SubmissionResult],
    course: Course,
    pool: Pool,
) -> list[SubmissionResult]:
    """The submissions' results, which become `error` where the course is at fault."""
    results = list(results)
    alike = defaultdict(list)
    for index, submission in enumerate(submissions):
        if submission.program:
            alike[submission.assignment, submission.program.language.name].append(index)
    for group in alike.values():
        verdicts = {case.verdict for index in group for case in results[index].cases}
        is_suspect = verdicts & _BREAKDOWNS and not any(v.has_right_logic for v in verdicts)
        if is_suspect and (fault := _probe(submissions[group[0]], course, pool)):
            for index in group:
                results[index] = score_unrun(submissions[index], fault, course)
    return results


def _probe(like: Submission, course: Course, pool: Pool) -> Fault | None:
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
    echoed = ["echo", *case.arguments[:1]]
    if isinstance(outcome, Fault):
        reason = outcome.reason
    elif isinstance(outcome, BuildFailure):
        reason = failures.build_error(outcome.run, program, course.build_limits).message
    elif not outcome.succeeded:
        reason = failures.failure(outcome, program, exercise.limits_for(case, language)).message
    elif not all(word.encode() in outcome.stdout for word in echoed):
        reason = "It does not get the case's arguments, or its output is lost."
    else:
        return None
    return Fault(
        f"Even a right program fails under the course's settings for {language.name}. {reason}"
    )
