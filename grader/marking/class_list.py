"""Reads a whole class: who handed in what, and when."""

import logging
from dataclasses import dataclass
from pathlib import Path

from grader.course.course import Course, Deadline
from grader.intake.cohort import read_cohort
from grader.intake.submission import Submission
from grader.intake.upload import HandIn
from grader.lms.layout import find_uploads
from grader.lms.times_file import read_times
from grader.marking.context import Context
from grader.reports.console import warn
from grader.util.errors import SetupError
from grader.util.files import shown_path
from grader.util.text import close_match

logger = logging.getLogger(__name__)

NO_TIMES = (
    "There is a deadline, but no times, so nothing counts as late. Give --times. "
    "If nobody was late, its file needs only the header id,submitted_at."
)


@dataclass(frozen=True)
class Cohort:
    submissions: list[Submission]
    download: str | None
    notices: tuple[str, ...]


def open_cohort(
    root: Path,
    context: Context,
    assignment: str | None,
    times: Path | None,
    out: Path,
    lms: str | None = None,
) -> Cohort:
    course = context.course
    markers_own = [context.files.cases, *context.files.decision_places, *filter(None, [times])]
    for name in course.exercises:
        markers_own += course.assignments[name].reference
    layout = find_uploads(root, course.main_names, assignment, markers_own, out, lms)
    if not layout.uploads:
        raise SetupError(f"There are no submissions in {root}.")
    names = sorted(system.name for system in layout.systems)
    if names:
        context.announce("Download", ", ".join(names))
    notices = [f"{name} belongs to nobody, and was not marked." for name in layout.unmatched_files]

    def stated_times(submissions: list[Submission]) -> dict[str, HandIn]:
        if not times:
            return {}
        stated = read_times(times, submissions, _deadline_of(submissions, course), layout.systems)
        if not stated:
            notices.append(f"{times} holds no times.")
        return stated

    cohort = read_cohort(
        layout.uploads, course.reader, course.in_use, course.is_before_the_cut_off, stated_times
    )
    cohort = drop_unused_assignments(course, cohort)
    for submission in cohort:
        program = submission.program
        found = f"{program.language.name}, {program.main}" if program else submission.cause.code
        logger.debug("%s, for %s: %s", submission.id, submission.assignment, found)
    notices += _check_overrides(course, cohort)
    is_flagged = any(system.flags_late_work for system in layout.systems)
    if not times and not is_flagged and any(_lacks_a_time(s, course) for s in cohort):
        notices.append(NO_TIMES)
    return Cohort(cohort, names[0] if len(names) == 1 else None, tuple(notices))


def _lacks_a_time(submission: Submission, course: Course) -> bool:
    """True if it would count as on time, although nobody has said so or will be asked."""
    override = course.override_for(submission)
    is_known = (
        submission.time or submission.record.time_doubt or override.days_late or override.mark
    )
    return bool(course.deadline_for(submission)) and not is_known


def _deadline_of(cohort: list[Submission], course: Course) -> Deadline:
    assignments = {s.assignment for s in cohort if s.assignment in course.in_use}
    if len(assignments) != 1:
        raise SetupError("A file of times is for one assignment. Say which with --assignment.")
    if not (deadline := course.exercises[assignment := assignments.pop()].deadline):
        raise SetupError(f"--times needs a deadline for {assignment} in config.yaml.")
    return deadline


def _check_overrides(course: Course, submissions: list[Submission]) -> list[str]:
    """Refuses an override that would be lost in silence. Returns notices of those that can wait."""
    by_owner = {submission.owner: submission for submission in submissions}
    ids: dict[str | None, list[str]] = {}
    for submission in submissions:
        ids.setdefault(submission.assignment, []).append(submission.id)
    errors, notices = [], []
    for (assignment, id), override in course.overrides.items():
        if found := by_owner.get((assignment, id)):
            if not found.program and (override.cases or override.repair):
                errors.append(
                    f"{override.place}: {id} has no program, and so no cases to score or run. "
                    "Set its mark instead."
                )
        elif assignment in ids:
            hint = close_match(id, ids[assignment])
            if list(override.decisions) == ["extension"]:
                message = f"{id} has an extension for {assignment}, and has not handed in."
                notices.append(f"{override.place}: {message}{hint}")
            else:
                errors.append(f"{override.place}: nobody has the id {id} in {assignment}.{hint}")
    if errors:
        raise SetupError("\n".join(errors))
    return notices


def drop_unused_assignments(course: Course, submissions: list[Submission]) -> list[Submission]:
    """Leaves out, and says so, the submissions for an assignment that has no cases."""
    kept = [s for s in submissions if s.assignment in (None, *course.in_use)]
    for name in sorted({s.assignment or "" for s in submissions} - {"", *course.in_use}):
        message = f"There are no cases to run for {name} in {shown_path(course.cases_path)}"
        if not kept:
            raise SetupError(f"{message}.")
        warn(f"{message}, so its submissions are left out.")
    return kept
