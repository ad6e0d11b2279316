"""The check before handing in: which cases it runs, and what it counts as a failure."""

from dataclasses import replace

from grader.course.course import Course
from grader.errors import SetupError
from grader.findings import Verdict
from grader.intake.submission import BREACHES
from grader.marking.results import Status, SubmissionResult
from grader.text import counted, listed


def public_part(course: Course, assignment: str | None, only: str | None) -> Course:
    if assignment is None:
        return course
    exercise = course.exercises[assignment]
    public = [case for case in exercise.cases if not case.hidden]
    chosen = tuple(
        case for case in public if not only or only == case.name or only.lower() == case.id.lower()
    )
    if only and not chosen:
        names = listed(list(dict.fromkeys(case.name for case in public)), most=30)
        raise SetupError(f"There is no public case {only}. The cases are {names}.")
    return replace(course, exercises={assignment: replace(exercise, cases=chosen)})


def shortcomings(result: SubmissionResult) -> list[str]:
    """Empty if the submission is ready to hand in."""
    found = []
    if result.status is Status.INVALID or not result.cases:
        found.append("it can't be marked")
    if breaches := [finding.code for finding in result.findings if finding.code in BREACHES]:
        found.append(f"it breaks the packaging rules ({', '.join(breaches)})")
    if failed := sum(case.verdict is not Verdict.PASS for case in result.cases):
        found.append(f"{counted(failed, 'case')} did not pass")
    return found
