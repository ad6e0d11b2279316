"""What `--only` shows: a case's input, its command, the answer, and all that was printed."""

from collections.abc import Mapping

from rich.console import Console

from grader.course.course import Course
from grader.intake.submission import Submission
from grader.model.runs import Run
from grader.reports.explanation import print_inputs, print_run
from grader.runner.job import Planner


def print_transcripts(
    console: Console, submission: Submission, course: Course, runs: Mapping[str, Run]
) -> None:
    """`runs` are by their command's key."""
    shown = None
    commands = Planner(course).plan(submission).commands
    for case in course.exercise_for(submission).cases:
        if not (command := commands.get(case.id)):
            continue
        if case.input_texts != shown:
            shown = case.input_texts
            print_inputs(console, case)
        print_run(console, case, command, runs.get(command.key))
