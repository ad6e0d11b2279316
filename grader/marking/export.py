"""Carries out `grader gradebook` and `grader feedback`, which take results to a course system."""

import io
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from pathlib import Path

from rich.console import Console

from grader.intake.upload import HandIn
from grader.lms.filling import (
    Filling,
    fill,
    find_column,
    open_gradebook,
    read_groups,
    roster_of,
    sheet_to_import,
)
from grader.lms.sheet import Row, Sheet, render_sheet
from grader.lms.system import Feedback, System, UnreachableError, zipped
from grader.lms.systems import system_called, systems_named
from grader.marking.current import current_results
from grader.model.results import Status, SubmissionResult
from grader.record.folder import open_record
from grader.reports.explanation import print_submission
from grader.reports.file_names import PAGES_FOLDER, page_paths
from grader.reports.own_files import OwnFiles
from grader.reports.redaction import for_student
from grader.scoring.timeliness import NO_TIMES, is_outdated_by
from grader.util.errors import SetupError
from grader.util.numbers import out_of, rounded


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
    lms: str | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class FilledGradebook:
    filling: Filling
    column_title: str
    is_a_new_column: bool
    points: Fraction
    warnings: list[str]


@dataclass
class PackedFeedback:
    system: str
    how_to_upload: str
    warnings: list[str]
    packed: int = 0
    waiting: list[str] = field(default_factory=list)
    """The students who get nothing yet, because their marks are not settled."""
    unreachable: list[str] = field(default_factory=list)
    """The students whom the system can't give a file, each with the reason and their page."""


def fill_gradebook(options: GradebookOptions) -> FilledGradebook:
    """Write the marks into a copy of a gradebook, which the course system can import."""
    folder = options.results_folder
    with open_record(folder) as record:
        current = current_results(record, options.assignment)
    assignment, results = current.assignment, current.results

    named = [title for title in (options.column or assignment, options.id_column) if title]
    book = open_gradebook(options.file, systems_named(options.lms), named, options.sheet)
    width = len(book.sheet.header.raw)
    target = find_column(book, options.column, assignment, options.points)
    roster = roster_of(target, options.id_column, system_called(current.marking.download))
    groups = read_groups(options.groups) if options.groups else {}
    is_outdated = _outdated_by(book.sheet, system_called(book.system))
    filling = fill(roster, target, results, groups, _summary, is_outdated)
    sheet = sheet_to_import(roster, target)
    contents = render_sheet(sheet, options.out)
    OwnFiles(folder).export(options.out, contents, assignment, source=options.file)
    warnings = [*current.warnings, *_workbook_warnings(sheet, options.out)]
    if any(question.code == NO_TIMES.code for question in current.marking.questions):
        warnings.append("These marks have no late penalties, as `grader run` had no --times.")
    return FilledGradebook(
        filling,
        column_title=book.sheet.header[target.index],
        is_a_new_column=target.index >= width,
        points=target.points_in(roster.rows[0]) or results[0].max_score,
        warnings=warnings,
    )


def pack_feedback(folder: Path, wanted: str | None, out: Path) -> PackedFeedback:
    """Write a zip of the students' pages, named as their course system expects."""
    with open_record(folder) as record:
        current = current_results(record, wanted)
        system = system_called(current.marking.download)
        by_hand = f"Each student's page is in {folder / PAGES_FOLDER}."
        if not system:
            raise SetupError(f"These results are not from one course system's download. {by_hand}")
        if not system.pack_feedback:
            raise SetupError(
                f"{system.name} takes no zip of feedback. {system.feedback_help} {by_hand}"
            )

        paths, own_files = page_paths(list(record.result_digests())), OwnFiles(folder)
        report = PackedFeedback(system.name, system.feedback_help, current.warnings)
        files: dict[str, bytes] = {}
        for result in current.results:
            if result.status in (Status.REVIEW, Status.ERROR):
                report.waiting.append(result.title)
                continue
            path = folder / paths[result.owner]
            _require_unedited(path, own_files)
            page, work = record.page(result.owner), record.work(result.owner)
            if not page or not work or not work.has_files:
                raise SetupError(
                    f"{folder} holds no copy of this work. Run `grader run` to add it."
                )
            try:
                if not result.assignment:
                    raise UnreachableError("the work is not known to be for this assignment")
                feedback = Feedback(page, partial(_as_text, result))
                name, contents = system.pack_feedback(work.details.record.download_name, feedback)
                files[name] = contents
            except UnreachableError as error:
                report.unreachable.append(f"{result.title}: {error}. Send {path}")
    report.packed = len(files)
    own_files.export(out, zipped(files), current.assignment, source=folder)
    return report


def _require_unedited(page: Path, own_files: OwnFiles) -> None:
    """Refuse to go on if the marker has edited a page, since their edit would not be sent."""
    try:
        own_files.require_replaceable(page)
    except SetupError as error:
        message = f"{page} has been changed. Delete it, and run `grader run` again."
        raise SetupError(message) from error


def _as_text(result: SubmissionResult) -> str:
    text = io.StringIO()
    console = Console(file=text, color_system=None, highlight=False, emoji=False, soft_wrap=True)
    print_submission(console, for_student(result))
    return text.getvalue()


def _outdated_by(sheet: Sheet, system: System | None) -> Callable[[SubmissionResult, Row], bool]:
    """Return a test of whether a gradebook's row has newer times than `grader run` was given."""
    by_line: dict[int, HandIn] = {}
    if system and system.read_hand_ins:
        # Marks can be written to a file whose dates can't be read.
        with suppress(SetupError):
            by_line = system.read_hand_ins(sheet, None) or {}
    return lambda result, row: is_outdated_by(result, by_line.get(row.line, HandIn()))


def _summary(result: SubmissionResult) -> str:
    """Return a line for the student, with no text of their own or of their program's."""
    view = for_student(result)
    sentences = [out_of(view.score, view.max_score)]
    parts = [f"{group} {out_of(*points)}" for group, points in view.by_group.items()]
    parts += [f"{item.name} {out_of(item.score, item.max_score)}" for item in view.items]
    if parts:
        sentences.append(", ".join(parts))
    if view.status is Status.INVALID:
        sentences.append("No program could be marked")
    for deduction in view.deductions:
        sentences.append(f"Less {rounded(deduction.points)} ({deduction.code})")
    return ". ".join(sentences) + "."


def _workbook_warnings(sheet: Sheet, out: Path) -> list[str]:
    if not sheet.workbook:
        return []
    from grader.lms.workbook import fragile_parts

    if out.suffix.lower() != ".xlsx":
        return [f"{out} has only one sheet's values. To keep the workbook, end --out in .xlsx."]
    parts = fragile_parts(sheet.workbook[0])
    return [f"Check the {' and '.join(parts)} in {out}: they may not be kept."] if parts else []
