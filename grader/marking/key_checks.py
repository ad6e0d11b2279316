"""Looks for a faulty reference or checker, which would give a whole class wrong marks."""

from grader.course.course import Exercise
from grader.model.assignment import AuthoringHooks
from grader.model.findings import Verdict
from grader.util.errors import SetupError
from grader.util.text import listed


def require_some_output(name: str, exercise: Exercise) -> None:
    """Raises `SetupError` if a program that does nothing would get full marks."""
    judgements = (case.key.judge(b"", exercise.weights) for case in exercise.cases)
    if exercise.cases and all(judgement.verdict is Verdict.PASS for judgement in judgements):
        raise SetupError(
            f"A program that prints nothing would pass every case of {name}. Only stdout is "
            "marked, so the reference must print its answer, and a checker must look at it."
        )


def rejected_reference(name: str, exercise: Exercise, hooks: AuthoringHooks) -> list[str]:
    """A notice if the reference's own output does not pass some case."""
    rejected = [case.id for case in exercise.cases if not hooks.accepts_reference(case)]
    if not rejected:
        return []
    return [
        f"The checker of {name} does not pass the reference's own answer to {listed(rejected)}. "
        "Right programs may be losing points there."
    ]
