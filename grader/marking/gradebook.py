"""The steps of `grader gradebook`, from stored results to a file to import."""

from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from grader.lms.gradebook.column import find_column, roster_of
from grader.lms.gradebook.filling import Filling, fill
from grader.lms.gradebook.groups_file import read_groups
from grader.lms.gradebook.titles import bare_title
from grader.lms.ids import ID_TITLES
from grader.lms.sheet import read_sheet, title_key
from grader.marking.continuity import require_current
from grader.marking.history import read_history
from grader.model.results import Results, SubmissionResult
from grader.reports.own_files import OwnFiles
from grader.reports.results_json import FILE_NAME, read_results
from grader.util.errors import SetupError


@dataclass(frozen=True, kw_only=True)
class GradebookOptions:
    file: Path
    results_folder: Path
    out: Path
    assignment: str | None = None
    column: str | None = None
    id_column: str | None = None
    groups: Path | None = None
    points: Fraction | None = None


@dataclass(frozen=True)
class FilledGradebook:
    filling: Filling
    column_title: str
    is_a_new_column: bool
    points: Fraction


def fill_gradebook(options: GradebookOptions) -> FilledGradebook:
    folder = options.results_folder
    stored = read_results(folder)
    assignment = _choose_assignment(stored, options.assignment, folder)
    written_at = (folder / FILE_NAME).stat().st_mtime
    require_current(assignment, stored, read_history(folder), folder, written_at)
    results = _results_for(assignment, stored)

    named = [title_key(title) for title in (options.column, options.id_column) if title]
    known = {*ID_TITLES, *named}
    sheet = read_sheet(
        options.file,
        lambda titles: sum(title in known or bare_title(title) in known for title in titles),
        "a column of ids. Name that column with --id-column",
    )
    width = len(sheet.header.cells)
    target = find_column(sheet, options.column, assignment, options.points)
    roster = roster_of(sheet, target, options.id_column, stored.download_of(assignment))
    filling = fill(roster, target, results, read_groups(options.groups) if options.groups else {})
    OwnFiles(folder).export(options.out, bytes(sheet), assignment, source=options.file)
    return FilledGradebook(
        filling,
        column_title=sheet.header[target.index],
        is_a_new_column=target.index == width,
        points=target.points_in(roster.rows[0]) or results[0].max_score,
    )


def _choose_assignment(stored: Results, wanted: str | None, folder: Path) -> str:
    names = stored.assignments
    if wanted in names or (wanted is None and len(names) == 1):
        return wanted or names[0]
    raise SetupError(f"Choose with --assignment. {folder} has results for: {', '.join(names)}.")


def _results_for(assignment: str, stored: Results) -> list[SubmissionResult]:
    """An upload that could not be placed may be for this assignment, so it is never passed over."""
    results = [result for result in stored.submissions if result.assignment == assignment]
    ids = {result.id for result in results}
    return results + [r for r in stored.submissions if not r.assignment and r.id not in ids]
