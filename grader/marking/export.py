"""Carries out `grader gradebook` and `grader feedback`, which take results to a course system."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, tzinfo
from fractions import Fraction
from functools import partial
from pathlib import Path
from zoneinfo import ZoneInfo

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
from grader.lms.ids import group_label
from grader.lms.matching import Matching
from grader.lms.roster import Person, Roster
from grader.lms.sheet import Row, Sheet, render_sheet
from grader.lms.system import Feedback, System, UnreachableError, zipped
from grader.lms.systems import system_called, systems_named
from grader.marking.current import CurrentResults, current_results
from grader.marking.excused import remember_excused
from grader.marking.late_deduction import AskAboutLateness, LateDeduction
from grader.marking.members import require_every_extension
from grader.model.results import Status, SubmissionResult, points_text
from grader.record import exports
from grader.record.folder import open_record
from grader.record.record import Record
from grader.reports.file_names import PAGES_FOLDER, page_paths
from grader.reports.own_files import OwnFiles
from grader.reports.page_text import page_as_text
from grader.reports.redaction import for_student
from grader.scoring.timeliness import is_outdated_by
from grader.util.errors import GraderError, SetupError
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


def fill_gradebook(options: GradebookOptions, ask: AskAboutLateness | None) -> FilledGradebook:
    """Write the marks into a copy of a gradebook, which the course system can import.

    `ask` is None if there is no terminal at which to ask the marker.
    """
    folder = options.results_folder
    with open_record(folder) as record:
        current = current_results(record, options.assignment)
        matching = record.matching(current.assignment)
    current = replace(current, results=_named_as_downloaded(current.results, matching))
    assignment, results = current.assignment, current.results

    named = [title for title in (options.column or assignment, options.id_column) if title]
    book = open_gradebook(options.file, systems_named(options.lms), named, options.sheet)
    width = len(book.sheet.header.raw)
    target = find_column(book, options.column, assignment, options.points)
    download = system_called(current.marking.download)
    is_anonymous = not any(work.name for work in matching.works)
    roster = roster_of(target, options.id_column, download, is_anonymous=is_anonymous)
    groups = read_groups(options.groups) if options.groups else _teams_in(matching, roster)
    require_every_extension(folder, current, roster, groups)
    about_excusals = remember_excused(current, roster, target)

    system = system_called(book.system)
    late = LateDeduction(current, system if book.is_imported else None, ask)
    is_outdated = _outdated_by(book.sheet, system, folder)
    filling = fill(roster, target, results, groups, late.as_exported, summary_of, is_outdated)
    warnings = [*current.warnings, *about_excusals, *late.notices]
    # Finding the zone loads the course, which takes a moment, and only a worksheet has times.
    zone = _time_zone(current) if book.is_a_worksheet else None
    warnings += book.prepare_for_import(filling.filled, zone)
    sheet = sheet_to_import(roster, target)
    contents = render_sheet(sheet, options.out)
    OwnFiles(folder).export(options.out, contents, assignment, source=options.file)
    if sheet.workbook and options.out.suffix.lower() != ".xlsx":
        warnings.append(
            f"{options.out} has only one sheet's values. To keep the workbook, end --out in .xlsx."
        )
    points = target.points_in(roster.rows[0]) or results[0].max_score
    warnings += rescale_pages(current, points)
    return FilledGradebook(
        filling,
        column_title=book.sheet.header[target.index],
        is_a_new_column=target.index >= width,
        points=points,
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

        report = PackedFeedback(system.name, system.feedback_help, current.warnings)
        contents = zipped(_feedback_files(record, current.results, system, report))
    OwnFiles(folder).export(out, contents, current.assignment, source=folder)
    return report


def _feedback_files(
    record: Record, results: list[SubmissionResult], system: System, report: PackedFeedback
) -> Iterator[tuple[str, bytes]]:
    """Yield each student's file and its name, one at a time. Note in `report` who gets none."""
    assert system.pack_feedback
    folder = record.folder
    paths, own_files = page_paths(list(record.result_digests())), OwnFiles(folder)
    for result in results:
        if result.status in (Status.REVIEW, Status.ERROR):
            report.waiting.append(result.title)
            continue
        path = folder / paths[result.owner]
        _require_unedited(path, own_files)
        page, work = exports.feedback_page(record, result.owner), record.work(result.owner)
        if not page or not work or not work.has_files:
            raise SetupError(f"{folder} holds no copy of this work. Run `grader run` to add it.")
        try:
            if not result.assignment:
                raise UnreachableError("the work is not known to be for this assignment")
            feedback = Feedback(page, partial(page_as_text, page.decode()))
            yield system.pack_feedback(work.details.record.download_name, feedback)
            report.packed += 1
        except UnreachableError as error:
            report.unreachable.append(f"{result.title}: {error}. Send {path}")


def rescale_pages(current: CurrentResults, points: Fraction) -> list[str]:
    """Put the students' pages on the scale of the gradebook, and return what to tell the marker."""
    scale = None if points == current.results[0].max_score else points
    try:
        with open_record(current.folder) as record:
            has_changed = exports.follow_gradebook(record, current.assignment, scale)
    except GraderError as error:
        # Exporting must work even if the output folder is read-only.
        return [f"The students' pages do not give their marks out of {rounded(points)}. {error}"]
    notice = f"The students' pages now give their marks out of {rounded(points)} too."
    return [notice] if has_changed else []


def _named_as_downloaded(
    results: list[SubmissionResult], matching: Matching
) -> list[SubmissionResult]:
    """Put back the course system's own names, since its gradebook may be matched by those."""
    names = {work.id: work.name for work in matching.works if work.name}
    return [replace(result, name=names.get(result.id, result.name)) for result in results]


def _teams_in(matching: Matching, roster: Roster) -> dict[str, list[Person]]:
    """Return the teams in people.csv that share a submission, unless the course system has them."""
    teams = {}
    for work in () if roster.from_moodle else matching.works:
        owners = matching.owners[work.id]
        if len(owners) > 1 and not work.members:
            members = [list(filter(None, (own.id, own.email))) for own in owners]
            teams[group_label(owners[0].team)] = members
    return teams


def require_unedited_pages(current: CurrentResults) -> None:
    with open_record(current.folder) as record:
        paths, own_files = page_paths(list(record.result_digests())), OwnFiles(current.folder)
    for result in current.results:
        _require_unedited(current.folder / paths[result.owner], own_files)


def _require_unedited(page: Path, own_files: OwnFiles) -> None:
    """Refuse to go on if the marker has edited a page, since their edit would not be sent."""
    try:
        own_files.require_replaceable(page)
    except SetupError as error:
        message = f"{page} has been changed. Delete it, and run `grader run` again."
        raise SetupError(message) from error


def _time_zone(current: CurrentResults) -> tzinfo | None:
    """Return the deadline's zone, unless it is a bare offset that may be wrong on other days."""
    deadline = current.exercise and current.exercise.deadline
    zone = deadline.last_moment.tzinfo if deadline else None
    return zone if isinstance(zone, ZoneInfo) else None


def _outdated_by(
    sheet: Sheet, system: System | None, folder: Path
) -> Callable[[SubmissionResult, Row], bool]:
    """Return a test of whether a gradebook's row has newer times than `grader run` was given."""
    by_line: dict[int, HandIn] = {}
    if system and system.read_hand_ins:
        # Marks can be written to a file whose dates can't be read.
        with suppress(SetupError):
            by_line = system.read_hand_ins(sheet, None) or {}

    def is_outdated(result: SubmissionResult, row: Row) -> bool:
        hand_in = by_line.get(row.line, HandIn())
        return is_outdated_by(result, hand_in) and not _was_seen(hand_in, result, folder)

    return is_outdated


def _was_seen(hand_in: HandIn, result: SubmissionResult, folder: Path) -> bool:
    """Return True if `grader run` knew of this hand-in, although it marked an earlier attempt.

    That is so when the later one came after the cut-off, or has been withdrawn.
    """

    def clock(time: datetime | None) -> str:
        return f"{time:%Y-%m-%d %H:%M}" if time else ""

    with open_record(folder) as record:
        attempts = record.attempts(result.assignment, result.id).get(result.id, [])
    for attempt in attempts:
        known = attempt.details
        has_no_later_due_date = clock(hand_in.due) <= clock(known.record.due)
        if clock(hand_in.time) == clock(known.time) and has_no_later_due_date:
            return True
    return False


def summary_of(result: SubmissionResult) -> str:
    """Return a line for the student, with no text of their own or of their program's."""
    view = for_student(result)
    sentences = [out_of(view.score, view.max_score)]
    parts = [f"{group} {points_text(*own)}" for group, own in view.parts_by_group.items()]
    parts += [f"{item.name} {points_text(item)}" for item in view.items]
    if parts:
        sentences.append(", ".join(parts))
    if view.status is Status.INVALID:
        sentences.append("No program could be marked")
    for deduction in view.deductions:
        sentences.append(f"Less {rounded(deduction.points)} ({deduction.code})")
    return ". ".join(sentences) + "."
