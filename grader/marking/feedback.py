"""The steps of `grader feedback`, from an output folder to the zip that a course system takes."""

import io
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from rich.console import Console

from grader.lms.system import Feedback, UnreachableError, zipped
from grader.lms.systems import system_called
from grader.marking.current_results import read_current, results_for
from grader.marking.kept_submissions import download_names
from grader.model.results import Status, SubmissionResult
from grader.reports.explanation import print_submission
from grader.reports.file_names import PAGES_FOLDER, page_paths
from grader.reports.own_files import OwnFiles
from grader.reports.redaction import for_student
from grader.util.errors import SetupError


@dataclass
class PackedFeedback:
    system: str
    how_to_upload: str
    packed: int = 0
    waiting: list[str] = field(default_factory=list)
    """Those who get nothing yet, as their marks are not settled."""
    unreachable: list[str] = field(default_factory=list)
    """Those whom the system can't give a file, each with the reason and their page."""


def pack_feedback(folder: Path, wanted: str | None, out: Path) -> PackedFeedback:
    stored, assignment = read_current(folder, wanted)
    system = system_called(stored.download_of(assignment))
    by_hand = f"Each student's page is in {folder / PAGES_FOLDER}."
    if not system:
        raise SetupError(f"These results are not from one course system's download. {by_hand}")
    if not system.pack_feedback:
        raise SetupError(
            f"{system.name} takes no zip of feedback. {system.feedback_help} {by_hand}"
        )

    names = download_names(folder, assignment)
    pages = page_paths([result.owner for result in stored.submissions])
    own_files = OwnFiles(folder)
    report = PackedFeedback(system.name, system.feedback_help)
    files: dict[str, bytes] = {}
    for result in results_for(assignment, stored):
        if result.status in (Status.REVIEW, Status.ERROR):
            report.waiting.append(result.title)
            continue
        page = folder / pages[result.owner]
        feedback = Feedback(_read_page(page, own_files), partial(_as_text, result))
        try:
            if result.id not in names:
                raise UnreachableError("the work is not known to be for this assignment")
            name, contents = system.pack_feedback(names[result.id], feedback)
        except UnreachableError as error:
            report.unreachable.append(f"{result.title}: {error}. Send {page}")
            continue
        files[name] = contents
    report.packed = len(files)
    own_files.export(out, zipped(files), assignment, source=folder)
    return report


def _read_page(path: Path, own_files: OwnFiles) -> bytes:
    """Refuses a page that the grader did not write there, since it could be another student's."""
    try:
        page = path.read_bytes()
    except OSError as error:
        message = f"{path} can't be read: {error.strerror}. `grader run` writes it."
        raise SetupError(message) from error
    try:
        own_files.require_replaceable(path)
    except SetupError as error:
        message = f"{path} has been changed. Delete it, and give `grader run` again."
        raise SetupError(message) from error
    return page


def _as_text(result: SubmissionResult) -> str:
    text = io.StringIO()
    console = Console(file=text, color_system=None, highlight=False, emoji=False, soft_wrap=True)
    print_submission(console, for_student(result))
    return text.getvalue()
