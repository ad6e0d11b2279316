"""Opens one assignment's stored results, for a command that sends them somewhere."""

from pathlib import Path

from grader.course.digests import listing_digest
from grader.marking.continuity import require_current
from grader.marking.history import read_history
from grader.marking.inputs import Inputs
from grader.model.results import Results, SubmissionResult
from grader.reports.results_json import FILE_NAME, read_results
from grader.util.errors import SetupError


def read_current(folder: Path, wanted: str | None) -> tuple[Results, str]:
    """Returns the results and the assignment. Raises `SetupError` if they are out of date."""
    stored = read_results(folder)
    assignment = _choose_assignment(stored, wanted, folder)
    written_at = (folder / FILE_NAME).stat().st_mtime
    history = read_history(folder)
    require_current(assignment, stored, history, folder, written_at)
    if (inputs := history.inputs.get(assignment)) and _was_class_touched(inputs, folder):
        # Reading a class takes most of the grader, which is slow to import.
        from grader.marking.changed_work import require_same_work

        require_same_work(assignment, stored, inputs, folder)
    return stored, assignment


def _was_class_touched(inputs: Inputs, folder: Path) -> bool:
    if not (inputs.submissions and inputs.reading):
        return False
    root = inputs.locate(inputs.submissions, folder)
    return root.exists() and listing_digest(root, folder) != inputs.reading.listing_digest


def _choose_assignment(stored: Results, wanted: str | None, folder: Path) -> str:
    names = stored.assignments
    if wanted in names or (wanted is None and len(names) == 1):
        return wanted or names[0]
    raise SetupError(f"Choose with --assignment. {folder} has results for: {', '.join(names)}.")


def results_for(assignment: str, stored: Results) -> list[SubmissionResult]:
    """An upload that could not be placed may be for this assignment, so it is never passed over."""
    results = [result for result in stored.submissions if result.assignment == assignment]
    ids = {result.id for result in results}
    return results + [r for r in stored.submissions if not r.assignment and r.id not in ids]
