"""The submissions that a command works on, found from its options."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from grader.course.course import Course
from grader.course.lateness import Deadline
from grader.course.problems import shown_path
from grader.course.times_file import read_times
from grader.errors import SetupError
from grader.ids import System
from grader.intake.cohort import read_cohort
from grader.intake.layout import find_uploads
from grader.intake.submission import Submission
from grader.marking.ledger import Ledger
from grader.reports.console import say, warn
from grader.text import close_match


@dataclass(frozen=True)
class Cohort:
    submissions: list[Submission]
    download: str | None
    notices: tuple[str, ...]


def open_cohort(
    root: Path, course: Course, assignment: str | None, times: Path | None, out: Path
) -> Cohort:
    markers_own = [out, Path(course.cases_path), *filter(None, [times])]
    layout = find_uploads(root, course.exercises, assignment, markers_own)
    if not layout.uploads:
        raise SetupError(f"There are no submissions in {root}.")
    if layout.systems:
        say(f"Download:  {', '.join(sorted(layout.systems))}")
    notices = [f"{name} belongs to nobody, and was not marked." for name in layout.strays]

    def stated_times(submissions: list[Submission]) -> dict[str, datetime]:
        if not times:
            return {}
        deadline, from_moodle = _deadline_of(submissions, course), System.MOODLE in layout.systems
        stated, unmatched = read_times(times, submissions, deadline, from_moodle=from_moodle)
        notices.extend(
            f"{times} has a time for {id}, which matches no submission." for id in unmatched
        )
        if not stated and not unmatched:
            notices.append(f"{times} holds no times.")
        return stated

    cohort = read_cohort(
        layout.uploads, course.reader, course.in_use, course.is_before_the_cut_off, stated_times
    )
    cohort = with_cases(course, cohort)
    _require_owners(course, cohort)
    # Canvas flags late work, so there no flag means on time.
    lacks_times = any(course.deadline_for(s) and not s.time for s in cohort)
    if lacks_times and not times and System.CANVAS not in layout.systems:
        notices.append(
            "There is a deadline, but no times, so nothing counts as late. Give --times."
        )
    return Cohort(cohort, min(layout.systems) if len(layout.systems) == 1 else None, tuple(notices))


def _deadline_of(cohort: list[Submission], course: Course) -> Deadline:
    assignments = {s.assignment for s in cohort if s.assignment in course.in_use}
    if len(assignments) != 1:
        raise SetupError("A file of times is for one assignment. Say which with --assignment.")
    if not (deadline := course.exercises[assignment := assignments.pop()].deadline):
        raise SetupError(f"--times needs a deadline for {assignment} in config.yaml.")
    return deadline


def _require_owners(course: Course, submissions: list[Submission]) -> None:
    """An override that matches nobody would be lost in silence."""
    ids: dict[str | None, list[str]] = {}
    for submission in submissions:
        ids.setdefault(submission.assignment, []).append(submission.id)
    strays = [
        f"{override.place}: nobody has the id {id} in {assignment}."
        + close_match(id, ids[assignment])
        for (assignment, id), override in course.overrides.items()
        if assignment in ids and id not in ids[assignment]
    ]
    strays += [
        f"{override.place}: {submission.id} has no program, and so no cases. Set its mark instead."
        for submission in submissions
        if not submission.program and (override := course.override_for(submission)).cases
    ]
    if strays:
        raise SetupError("\n".join(strays))


def require_the_times_again(
    cohort: Cohort, course: Course, times: Path | None, ledger: Ledger
) -> None:
    """Leaving out --times on a later run would lift every penalty."""
    for assignment in {s.assignment or "" for s in cohort.submissions if course.deadline_for(s)}:
        if times:
            ledger.times_files[assignment] = shown_path(times)
        elif last := ledger.times_files.get(assignment):
            raise SetupError(
                f"These results were marked with --times {last}. Give --times again, "
                "or choose another folder with --out."
            )


def with_cases(course: Course, submissions: list[Submission]) -> list[Submission]:
    """Leaves out, and says so, the submissions for an assignment that has no cases."""
    kept = [s for s in submissions if s.assignment in (None, *course.in_use)]
    for name in sorted({s.assignment or "" for s in submissions} - {"", *course.in_use}):
        message = f"There are no cases to run for {name} in {shown_path(course.cases_path)}"
        if not kept:
            raise SetupError(f"{message}.")
        warn(f"{message}, so its submissions are left out.")
    return kept


def refuse_a_students_folder(out: Path, submissions: Path) -> None:
    is_ours = any(out.glob("runs.*")) or any(out.glob("similarity.csv")) or not any(out.glob("*"))
    if out.resolve().is_relative_to(submissions.resolve()) and not is_ours:
        raise SetupError(f"{out} holds submitted work. Choose another folder with --out.")
