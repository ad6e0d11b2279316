"""Everything that a run writes in its output folder."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from grader.course.course import Course
from grader.intake.submission import Submission
from grader.model.results import UNPLACED, Results
from grader.reports import file_names, json_writer, junit, marks_csv, results_json
from grader.reports.html import pages
from grader.reports.own_files import OwnFiles
from grader.util.errors import SetupError
from grader.util.files import make_folder, remove_drafts

_REPORTS = (results_json.FILE_NAME, marks_csv.FILE_NAME, junit.FILE_NAME, pages.FILE_NAME)
_STUDENTS_FOLDERS = (file_names.PAGES_FOLDER, file_names.DOCUMENTS_FOLDER)


def prepare_folder(folder: Path, submissions: Sequence[Submission]) -> None:
    """Makes the folder. Raises `SetupError` if the reports would replace a file of the user's."""
    try:
        make_folder(folder)
    except OSError as error:
        raise SetupError(f"The folder {folder} can't be made: {error.strerror}.") from error
    if not os.access(folder, os.W_OK):
        raise SetupError(f"The folder {folder} can't be written to.")
    files = OwnFiles(folder)
    page_paths = file_names.page_paths([submission.owner for submission in submissions])
    for name in (*_REPORTS, *page_paths.values()):
        files.require_replaceable(folder / name)


def write_reports(
    results: Results,
    submissions: Sequence[Submission],
    earlier: Results | None,
    course: Course,
    folder: Path,
) -> Results:
    """Writes every report. Returns `results` plus the earlier results of other assignments."""
    files = OwnFiles(folder)
    combined = _with_other_assignments(results, earlier, folder)
    page_paths = file_names.page_paths([result.owner for result in combined.submissions])
    for result in results.submissions:
        page = pages.student_page(result, course)
        files.save(folder / page_paths[result.owner], page.encode(), durable=False)
    document_paths = file_names.document_paths(submissions)
    for path, (submission, name) in document_paths.items():
        files.save_document(folder / path, submission.documents[name])
    _remove_leftovers(files, results, earlier, {*page_paths.values(), *document_paths})

    for name, contents in render_class_reports(combined).items():
        files.save(folder / name, contents)
    return combined


def render_class_reports(results: Results) -> dict[str, bytes]:
    """The files that cover the whole class, by name, in the order in which to write them."""
    page_paths = file_names.page_paths([result.owner for result in results.submissions])
    return {
        pages.FILE_NAME: pages.markers_page(results, page_paths).encode(),
        junit.FILE_NAME: junit.render_junit(results),
        marks_csv.FILE_NAME: marks_csv.render_marks(results),
        results_json.FILE_NAME: json_writer.render_results(results),
    }


def _with_other_assignments(results: Results, earlier: Results | None, folder: Path) -> Results:
    if not earlier:
        return results
    others = set(earlier.assignments) - set(results.assignments)
    if not others:
        return results
    ids = {result.id for result in results.submissions}
    kept = []
    for result in results_json.read_results(folder, only={*others, None}).submissions:
        if result.assignment or (result.id not in ids and others == set(earlier.assignments)):
            kept.append(result)
    submissions = sorted([*results.submissions, *kept], key=lambda r: (r.assignment or "", r.id))
    return replace(
        results,
        submissions=tuple(submissions),
        toolchains={**earlier.toolchains, **results.toolchains},
        other_downloads={name: earlier.download_of(name) for name in sorted(others)},
    )


def _remove_leftovers(
    files: OwnFiles, results: Results, earlier: Results | None, current: set[str]
) -> None:
    """Removes earlier runs' pages and documents, so that they are not sent out with the new."""
    folder = files.folder
    owners = [result.owner for result in earlier.submissions] if earlier else []
    earlier_pages = set(file_names.page_paths(owners).values())
    found: list[Path] = []
    for assignment in (*results.assignments, UNPLACED):
        for name in _STUDENTS_FOLDERS:
            found += (folder / name / assignment).rglob("*")
    for path in found:
        name = path.relative_to(folder).as_posix()
        if name not in current and (name in earlier_pages or files.is_recorded(path)):
            files.remove(path)
    remove_drafts([*found, *folder.iterdir()])
