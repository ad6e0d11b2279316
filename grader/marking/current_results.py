"""Opens one assignment's stored results, for a command that sends them somewhere."""

from pathlib import Path

from grader.marking.continuity import require_current
from grader.marking.history import read_history
from grader.model.results import Results, SubmissionResult
from grader.reports.results_json import FILE_NAME, read_results
from grader.util.errors import SetupError


def read_current(folder: Path, wanted: str | None) -> tuple[Results, str]:
    """Returns the results and the assignment. Raises `SetupError` if they are out of date."""
    stored = read_results(folder)
    assignment = _choose_assignment(stored, wanted, folder)
    written_at = (folder / FILE_NAME).stat().st_mtime
    require_current(assignment, stored, read_history(folder), folder, written_at)
    return stored, assignment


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
