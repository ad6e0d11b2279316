"""What `--only` shows: a case's input, its command, the answer, and all that was printed."""

import shlex
from collections.abc import Mapping

from rich.console import Console

from grader.course.course import Course
from grader.intake.submission import Submission
from grader.model.runs import Run
from grader.reports.console import plain
from grader.reports.explanation import print_inputs
from grader.runner.job import Planner
from grader.sandbox.supervisor.capture import KEPT_BYTES
from grader.util.text import printable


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
        console.print(plain(f"$ {shlex.join(command.argv)}"))
        _print_text(console, "expected", case.key.expected_output())
        if run := runs.get(command.key):
            _print_text(console, "stdout", run.stdout.decode(errors="backslashreplace"))
            is_cut = len(run.stderr) == 2 * KEPT_BYTES
            title = f"stderr (the first and last {KEPT_BYTES // 1024} KB)" if is_cut else "stderr"
            _print_text(console, title, run.stderr.decode(errors="backslashreplace"))


def _print_text(console: Console, title: str, text: str) -> None:
    console.print(plain(f"{title}:" if text else f"{title}: nothing", "bold"))
    if text:
        lines = text.removesuffix("\n").split("\n")
        # Rich would take minutes over a long trace.
        console.file.writelines(f"  {printable(line.expandtabs())}\n" for line in lines)
        console.file.flush()
