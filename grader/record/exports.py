"""Writes the output folder's reports and pages. All of them can be made again from the record."""

import contextlib
import json
import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from fractions import Fraction
from pathlib import Path

from grader.model.results import UNPLACED, Owner, Results
from grader.record.record import Record
from grader.record.sources import file_digest
from grader.reports import file_names, junit, marks_csv, pages, results_json
from grader.reports.own_files import OwnFiles
from grader.util.errors import SetupError
from grader.util.files import make_folder, remove_drafts
from grader.util.hashing import code_version, digest

_CLASS_REPORTS = (results_json.FILE_NAME, marks_csv.FILE_NAME, junit.FILE_NAME, pages.FILE_NAME)
_LAST_EXPORT = "last export"
_SCALE = "gradebook's points for"


def prepare_folder(folder: Path, owners: Iterable[Owner]) -> None:
    """Make the folder. Raises `SetupError` if the reports would replace a file of the user's."""
    try:
        make_folder(folder)
    except OSError as error:
        raise SetupError(f"The folder {folder} can't be made: {error.strerror}.") from error
    if not os.access(folder, os.W_OK):
        raise SetupError(f"The folder {folder} can't be written to.")
    files = OwnFiles(folder)
    for name in (*_CLASS_REPORTS, *file_names.page_paths(list(owners)).values()):
        files.require_replaceable(folder / name)


def export_students(record: Record, files: OwnFiles, owners: Collection[Owner]) -> set[str]:
    """Write these students' pages and documents, and return their paths within the folder."""
    stems = file_names.file_stems(list(record.result_digests()))
    written = set()
    for owner in owners:
        if not (work := record.work(owner)):
            continue
        if page := feedback_page(record, owner):
            written.add(path := file_names.page_path(stems[owner]))
            files.save(record.folder / path, page, durable=False)
        documents = work.details.documents
        for name, path in file_names.document_paths(stems[owner], documents).items():
            written.add(path)
            files.save_document(record.folder / path, documents[name])
    return written


def feedback_page(record: Record, owner: Owner) -> bytes | None:
    """Return a student's page as they get it, with the mark on their gradebook's scale."""
    points = record.get(f"{_SCALE} {owner[0]}")
    return page_on_scale(record, owner, Fraction(points) if points else None)


def page_on_scale(record: Record, owner: Owner, points: Fraction | None) -> bytes | None:
    """Return a student's page, with the mark out of `points`, or else on its own scale."""
    page = record.page(owner)
    if page and points and (result := record.result(owner)) and points != result.max_score:
        return pages.on_scale(page.decode(), result, points).encode()
    return page


def follow_gradebook(record: Record, assignment: str, points: Fraction | None) -> bool:
    """Give the marks on an assignment's pages out of `points` from now on, or else unscaled.

    Return True if that is a change.
    """
    name, scale = f"{_SCALE} {assignment}", str(points or "")
    if scale == (record.get(name) or ""):
        return False
    record.put(name, scale)
    files = OwnFiles(record.folder)
    for owner, path in file_names.page_paths(list(record.result_digests())).items():
        if owner[0] == assignment and (page := feedback_page(record, owner)):
            # A page that the marker has edited stays, and `grader feedback` tells them of it.
            with contextlib.suppress(SetupError):
                files.save(record.folder / path, page, durable=False)
    return True


def export_changes(record: Record, changed: Collection[Owner], earlier: Sequence[Owner]) -> None:
    """Write the files of those who were scored again, and remove the page of anyone who left."""
    if not changed:
        return
    files = OwnFiles(record.folder)
    export_students(record, files, changed)
    current = record.result_digests()
    if gone := [owner for owner in earlier if owner not in current]:
        paths = file_names.page_paths(earlier)
        for owner in gone:
            files.remove(record.folder / paths[owner])


def remove_leftovers(
    files: OwnFiles, assignments: Iterable[str], current: Collection[str], earlier: Iterable[Owner]
) -> None:
    """Remove the pages and documents that are not `current`, so that they are not sent out."""
    folder = files.folder
    earlier_pages = set(file_names.page_paths(list(earlier)).values())
    found: list[Path] = []
    for assignment in (*assignments, UNPLACED):
        for name in (file_names.PAGES_FOLDER, file_names.DOCUMENTS_FOLDER):
            found += (folder / name / assignment).rglob("*")
    for path in found:
        name = path.relative_to(folder).as_posix()
        if name not in current and (name in earlier_pages or files.is_recorded(path)):
            files.remove(path)
    remove_drafts([*found, *folder.iterdir()])


def state_of(record: Record) -> str:
    """Return a hash of all that the class's reports are made from."""
    heading = record.results(submissions=())
    digests = list(record.result_digests().items())
    return digest(code_version(), results_json.render_results(heading), digests)


def has_current_reports(record: Record) -> bool:
    """Return True if the class's reports were written from the record as it is now."""
    return record.get(_LAST_EXPORT) == _export_stamp(record, state_of(record))


def render_class_reports(results: Results) -> dict[str, list[bytes]]:
    """Return the pieces of each file that covers the whole class, in the order to write them."""
    page_paths = file_names.page_paths([result.owner for result in results.submissions])
    return {
        pages.FILE_NAME: [pages.markers_page(results, page_paths).encode()],
        junit.FILE_NAME: junit.render_junit(results),
        marks_csv.FILE_NAME: [marks_csv.render_marks(results)],
        results_json.FILE_NAME: results_json.results_in_pieces(results),
    }


def save_class_reports(record: Record, files: OwnFiles, reports: Mapping[str, list[bytes]]) -> None:
    """Write reports that were rendered from the record as it is now."""
    for name, contents in reports.items():
        files.save(record.folder / name, contents)
    record.put(_LAST_EXPORT, _export_stamp(record, state_of(record)))


def _export_stamp(record: Record, state: str) -> str:
    return json.dumps([state, *(file_digest(record.folder / name) for name in _CLASS_REPORTS)])
