"""Notices work that was handed in, or changed, after the class was marked."""

from pathlib import Path

from grader.marking.class_list import open_cohort
from grader.marking.context import Context
from grader.marking.inputs import Inputs
from grader.marking.marked_assignment import files_of
from grader.model.results import Results
from grader.util.errors import SetupError
from grader.util.files import shown_path
from grader.util.text import listed


def require_same_work(assignment: str, results: Results, inputs: Inputs, out: Path) -> None:
    """Reads the class again, and raises `SetupError` if any mark is for other work.

    Files that would not be marked, such as a program's caches or a saved roster, don't count.
    """
    assert inputs.submissions
    assert inputs.reading
    root = inputs.locate(inputs.submissions, out)
    times = inputs.locate(inputs.times, out) if inputs.times else None
    try:
        context = Context(files_of(inputs, out), quiet=True, inputs_only=True)
        cohort = open_cohort(
            root,
            context,
            inputs.reading.assignment,
            times if times and times.exists() else None,
            out,
            inputs.reading.lms,
        )
    except SetupError as error:
        raise SetupError(
            f"{shown_path(root)} has changed since it was marked, and can't be read now. {error}\n"
            "Mend that, and give `grader run` again first."
        ) from error

    versions = {result.owner: result.version for result in results.submissions}
    changed = []
    for submission in cohort.submissions:
        is_work = submission.program or submission.owner in versions
        is_changed = submission.version != versions.get(submission.owner)
        if submission.assignment == assignment and is_work and is_changed:
            changed.append(submission.id)
    if changed:
        raise SetupError(
            f"{shown_path(root)} has new or changed work that the results in {out} lack: "
            f"{listed(changed)}. Give `grader run` again first."
        )
    present = {submission.owner for submission in cohort.submissions}
    gone = [
        r.id for r in results.submissions if r.assignment == assignment and r.owner not in present
    ]
    if gone:
        raise SetupError(
            f"{shown_path(root)} no longer holds the work of {listed(gone)}. "
            "Put it back, or give `grader run` again first."
        )
