"""What a student reads after checking their work."""

import shlex
from collections.abc import Sequence

from rich.console import Console

from grader.course.course import Course
from grader.intake.submission import Submission
from grader.marking.job import Planner
from grader.marking.precheck import shortcomings
from grader.marking.results import SubmissionResult
from grader.reports.terminal import plain, print_submission


def print_check(console: Console, result: SubmissionResult, again: Sequence[str] | None) -> bool:
    """Returns whether all is well. `again` is the command that made this check."""
    console.print()
    hint = (lambda case_id: shlex.join([*again, "--only", case_id])) if again else None
    print_submission(console, result, hint)
    console.print()
    if found := shortcomings(result):
        console.print(plain(f"Not ready: {', and '.join(found)}.", "bold red"))
    else:
        console.print(plain("All is well.", "bold green"))
    return not found


def print_commands(console: Console, submission: Submission, course: Course) -> None:
    """Each case's input and command, so that the student can run it by hand."""
    if not submission.program or not submission.assignment:
        return
    job = Planner(course).plan(submission)
    shown = None
    for command in job.commands.values():
        inputs = {**command.files, **({"stdin": command.stdin} if command.stdin else {})}
        if inputs != shown:
            shown = inputs
            for name, contents in shown.items():
                console.print(plain(f"{name}:", "bold"), new_line_start=True)
                for line in contents.decode().splitlines():
                    console.print(plain(f"  {line}"))
        console.print(plain(f"$ {shlex.join(command.words)}"))
