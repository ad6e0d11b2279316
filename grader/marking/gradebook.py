"""The steps of `grader gradebook`, from stored results to a file to import."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from grader.intake.upload import HandIn
from grader.lms.gradebook.column import find_column, open_gradebook, roster_of
from grader.lms.gradebook.filling import Filling, fill, read_groups, sheet_to_import
from grader.lms.sheet import Row, Sheet, render_sheet
from grader.lms.system import System
from grader.lms.systems import system_called, systems_named
from grader.marking.class_list import NO_TIMES
from grader.marking.current_results import read_current, results_for
from grader.model.results import Status, SubmissionResult
from grader.reports.own_files import OwnFiles
from grader.reports.redaction import for_student
from grader.scoring.timeliness import is_outdated_by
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


def fill_gradebook(options: GradebookOptions) -> FilledGradebook:
    folder = options.results_folder
    stored, assignment = read_current(folder, options.assignment)
    results = results_for(assignment, stored)

    named = [title for title in (options.column or assignment, options.id_column) if title]
    book = open_gradebook(options.file, systems_named(options.lms), named, options.sheet)
    width = len(book.sheet.header.raw)
    target = find_column(book, options.column, assignment, options.points)
    roster = roster_of(target, options.id_column, system_called(stored.download_of(assignment)))
    groups = read_groups(options.groups) if options.groups else {}
    is_outdated = _outdated_by(book.sheet, system_called(book.system))
    filling = fill(roster, target, results, groups, _summary, is_outdated)
    sheet = sheet_to_import(roster, target)
    contents = render_sheet(sheet, options.out)
    OwnFiles(folder).export(options.out, contents, assignment, source=options.file)
    warnings = _workbook_warnings(sheet, options.out)
    if NO_TIMES in stored.notices and assignment not in stored.other_downloads:
        warnings.append("These marks have no late penalties, as `grader run` had no --times.")
    return FilledGradebook(
        filling,
        column_title=book.sheet.header[target.index],
        is_a_new_column=target.index >= width,
        points=target.points_in(roster.rows[0]) or results[0].max_score,
        warnings=warnings,
    )


def _outdated_by(sheet: Sheet, system: System | None) -> Callable[[SubmissionResult, Row], bool]:
    """A gradebook that has times may be newer than the file of times that `grader run` read."""
    by_line: dict[int, HandIn] = {}
    if system and system.read_hand_ins:
        # Marks can be written to a file whose dates can't be read.
        with suppress(SetupError):
            by_line = system.read_hand_ins(sheet, None) or {}
    return lambda result, row: is_outdated_by(result, by_line.get(row.line, HandIn()))


def _summary(result: SubmissionResult) -> str:
    """A line for the student, with no text of their own or of their program's."""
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
