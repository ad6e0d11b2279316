"""Reads a whole class from a folder or a download: who handed in what, and when."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.course.course import Course, Deadline
from grader.course.loading import load_term
from grader.intake.cohort import read_attempts
from grader.intake.submission import Submission
from grader.intake.upload import HandIn
from grader.lms.layout import Layout, find_uploads
from grader.lms.matching import Matching, Roll, match_people
from grader.lms.names import Listed, Names
from grader.lms.people import people_file, read_students
from grader.lms.times_file import read_times
from grader.marking.context import Context
from grader.model.results import Owner
from grader.record.attempts import KeptAttempt
from grader.reports.console import warn
from grader.util.errors import SetupError
from grader.util.files import shown_path

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ClassList:
    attempts: dict[Owner, list[KeptAttempt]]
    """Each student's attempts in this download, oldest first."""
    download: str | None
    """The course system that it came from, if it is from exactly one."""
    is_timed: bool
    notices: tuple[str, ...]
    people: dict[str, list[Listed]]
    """Maps each assignment to the people who are listed in its file of times."""
    config: Path

    @property
    def assignments(self) -> list[str]:
        return list(dict.fromkeys(assignment for assignment, _ in self.attempts if assignment))

    def matching(self, assignment: str) -> Matching:
        """Match this download alone to people.csv, for a command that keeps no record."""
        works = [own[-1].details for owner, own in self.attempts.items() if owner[0] == assignment]
        roll = read_roll(self.config, assignment, self.download)
        return match_people(works, roll, self.people.get(assignment, ()))

    def names(self, assignment: str) -> Names:
        """Return the names in this download alone, with those that people.csv adds."""
        matching = self.matching(assignment)
        return Names(matching.works, matching.with_other_names(self.people.get(assignment, ())))


def read_class(
    root: Path,
    context: Context,
    assignment: str | None,
    times: Path | None,
    out: Path,
    lms: str | None = None,
    known_students: Callable[[str], Iterable[Submission]] = lambda assignment: (),
) -> ClassList:
    """Read every attempt under `root`.

    `known_students` gives the record's students, whom the file of times may also name.
    """
    course = context.course
    markers_own = [context.files.cases, *context.files.decision_places, *filter(None, [times])]
    config = context.files.config
    markers_own.append(people_file(config))
    for name in course.exercises:
        markers_own += course.assignments[name].reference
    layout = find_uploads(root, course.main_names, assignment, markers_own, out, lms)
    if not layout.uploads:
        raise SetupError(f"There are no submissions in {root}.")
    return read_layout(layout, context, times, known_students)


def read_layout(
    layout: Layout,
    context: Context,
    times: Path | None = None,
    known_students: Callable[[str], Iterable[Submission]] = lambda assignment: (),
) -> ClassList:
    """Read every attempt among the uploads that have been found."""
    course, reader, config = context.course, context.course.reader, context.files.config
    systems = sorted(system.name for system in layout.systems)
    download = systems[0] if len(systems) == 1 else None
    if systems:
        context.announce("Download", ", ".join(systems))
    notices = []
    for name in layout.unmatched_files:
        notices.append(f"{name} belongs to nobody in the download, so it was not marked.")
    people: dict[str, list[Listed]] = {}

    def stated_times(submissions: list[Submission]) -> dict[str, HandIn]:
        if not times:
            return {}
        name, deadline = _the_one_deadline(submissions, course)
        present = {submission.id for submission in submissions}
        absent = [student for student in known_students(name) if student.id not in present]
        everyone = [*submissions, *absent]
        named = match_people(everyone, read_roll(config, name, download)).with_other_names(())
        stated, people[name] = read_times(times, everyone, deadline, layout.systems, named)
        if not stated:
            notices.append(f"{times} holds no times.")
        for student in absent:
            time = stated.get(student.id, HandIn()).time
            if time and (not student.time or deadline.local(time) != deadline.local(student.time)):
                notices.append(
                    f"{times} has a new time for {student.id}, whose work is not in this download. "
                    "It was not used, because it may be the time of another upload."
                )
        return stated

    found = read_attempts(layout.uploads, reader, course.in_use, stated_times)
    is_timed = bool(times) or any(system.flags_late_work for system in layout.systems)
    attempts = {}
    for submission in drop_unused_assignments(course, [own[-1] for own in found.values()]):
        program, owner = submission.program, submission.owner
        what = f"{program.language.name}, {program.main}" if program else submission.cause.code
        logger.debug("%s, for %s: %s", submission.id, submission.assignment, what)
        read_with = reader.settings_for(owner)
        attempts[owner] = [KeptAttempt.of(each, read_with, is_timed) for each in found[owner]]
    return ClassList(attempts, download, is_timed, tuple(notices), people, config)


def read_roll(config: Path, assignment: str, download: str | None) -> Roll:
    """Read an assignment's students from the people.csv that is beside a course's config."""
    students = read_students(people_file(config))
    in_teams = load_term(config).in_teams.get(assignment) if students else None
    return Roll(students, download, in_teams)


def drop_unused_assignments(course: Course, submissions: Sequence[Submission]) -> list[Submission]:
    """Leave out the submissions for an assignment that has no cases, and say so."""
    in_use = {None, *course.in_use}
    kept = [submission for submission in submissions if submission.assignment in in_use]
    for name in course.exercises:
        if name not in in_use and any(submission.assignment == name for submission in submissions):
            message = f"There are no cases to run for {name} in {shown_path(course.cases_path)}"
            if not kept:
                raise SetupError(f"{message}.")
            warn(f"{message}, so its submissions are left out.")
    return kept


def _the_one_deadline(submissions: list[Submission], course: Course) -> tuple[str, Deadline]:
    """Return the assignment that a file of times is for, and its deadline."""
    placed = {submission.assignment for submission in submissions}
    names = [name for name in course.in_use if name in placed]
    if len(names) != 1:
        raise SetupError("A file of times is for one assignment. Say which with --assignment.")
    if not (deadline := course.exercises[names[0]].deadline):
        raise SetupError(f"--times needs a deadline for {names[0]} in config.yaml.")
    return names[0], deadline
