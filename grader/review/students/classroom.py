"""Works out where each student stands with each assignment, and whether they may hand in.

It goes by the course's settings, people.csv, the uploads and the extensions. It takes no lock that
a marker could be holding, so a receipt never waits for one.
"""

import contextlib
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta, tzinfo
from pathlib import Path
from typing import NamedTuple

from grader.course.course import Course, Deadline, LatePolicy
from grader.course.files import SUBMISSIONS_NAME, CourseFiles, case_files
from grader.course.loading import load_course, load_term
from grader.course.overrides import Decisions, in_force
from grader.course.term import Schedule, Term
from grader.intake.cohort import attempt_that_counts
from grader.intake.submission import Submission
from grader.lms import uploads
from grader.lms.ids import group_label, loose_key
from grader.lms.matching import Roll, match_people
from grader.lms.names import Names, filed_by_id
from grader.lms.people import Person, Role
from grader.model.questions import WHOLE_ASSIGNMENT
from grader.record.sources import cases_digest, config_digest, marking_programs
from grader.review.access import People
from grader.review.session import Session
from grader.review.students.checks import Attempt, Checks
from grader.util.errors import GraderError
from grader.util.files import file_stamp
from grader.util.hashing import digest
from grader.util.numbers import rounded
from grader.util.text import counted

MAX_UPLOADS_IN_A_MINUTE = 6

# Markers change their files every second, so loading them may take only this share of the time.
_SHARE_FOR_LOADING = 0.05


class Refusal(NamedTuple):
    """Why an upload is not taken."""

    status: int
    message: str


@dataclass(frozen=True)
class Seat:
    """One student's deadline and attempts for one assignment. A team's members share a seat."""

    assignment: str
    id: str
    """The id of the student's work, which is their own or their team's."""
    members: Sequence[Person]
    folder: Path
    schedule: Schedule
    deadline: Deadline | None
    is_extended: bool
    late_policy: LatePolicy
    zone: tzinfo
    attempts: Sequence[Attempt]
    is_released: bool
    """True if the assignment's marks are released. This student's may still have to wait."""
    is_elsewhere: bool
    """True if the work is handed in through a course system, and not on this site."""
    is_a_trial: bool

    @property
    def cut_off(self) -> datetime | None:
        """Return the last moment at which late work is taken."""
        days = timedelta(self.late_policy.most_days)
        return self.deadline.last_moment + days if self.deadline else None

    def days_late(self, moment: datetime) -> int:
        return self.deadline.days_late(moment) if self.deadline else 0

    def has_opened(self, now: datetime) -> bool:
        return self.is_a_trial or not self.schedule.opens or now >= self.schedule.opens

    def has_closed(self, now: datetime) -> bool:
        if self.is_a_trial:
            return False
        if self.deadline:
            return self.days_late(now) > self.late_policy.most_days
        return self.is_released

    def time_text(self, moment: datetime, *, with_seconds: bool = False) -> str:
        clock = "%H:%M:%S" if with_seconds else "%H:%M"
        return f"{moment.astimezone(self.zone):%a %Y-%m-%d {clock} %Z}"


class _Loaded(NamedTuple):
    course: Course
    term: Term
    versions: Mapping[str, str]


class Classroom:
    def __init__(self, files: CourseFiles, session: Session, people: People) -> None:
        self.files, self.out = files, session.out
        self.home = files.config.resolve().parent
        self.submissions = self.home / SUBMISSIONS_NAME
        self.checks = Checks(session.out)
        self._session, self._people = session, people
        self._stamp, self._next_look = self._stamp_of_course(), 0.0
        self._loaded = self._load()

    @property
    def assignments(self) -> list[str]:
        """Return the assignments that have cases, in the order of their deadlines."""
        course, term, _ = self._loaded
        return [name for name in term.assignments if name in course.in_use]

    @property
    def course(self) -> Course:
        return self._loaded.course

    @property
    def term(self) -> Term:
        return self._loaded.term

    def version_of(self, assignment: str) -> str:
        """Return a hash of everything that can change an assignment's public results."""
        return self._loaded.versions.get(assignment, "")

    def files_of(self, assignment: str) -> CourseFiles:
        """Return the files that an assignment has been marked by, or else the course's usual."""
        review = self._session.assignments.get(assignment)
        return review.marked.files if review else self.files

    def refresh(self) -> None:
        """Reload the course if it has changed. While it has a mistake, keep the last valid one."""
        if (began := time.monotonic()) < self._next_look:
            return
        with contextlib.suppress(GraderError):
            if (stamp := self._stamp_of_course()) != self._stamp:
                self._stamp = stamp
                self._loaded = self._load()
        self._next_look = began + (time.monotonic() - began) / _SHARE_FOR_LOADING

    def seat(self, person: Person, assignment: str) -> Seat:
        """Return a student's seat. A member of staff gets one that is only for trying the site."""
        exercise, is_a_trial = self.course.exercises[assignment], person.role is not Role.STUDENT
        id, members = (person.id, [person]) if is_a_trial else self._work_of(person, assignment)
        root = self.out / "trials" if is_a_trial else self.submissions
        folder = uploads.folder_of(root, assignment, id)
        attempts = []
        for receipt in uploads.receipts_in(folder):
            attempts.append(Attempt(assignment, folder / receipt.name, receipt, is_a_trial))

        deadline = self._deadline_of(assignment, id, members)
        schedule = self.term.schedules[assignment]
        moments = (deadline and deadline.last_moment, schedule.opens, schedule.release)
        return Seat(
            assignment,
            id,
            members,
            folder,
            schedule,
            deadline,
            is_extended=deadline != exercise.deadline,
            late_policy=exercise.late_policy,
            zone=next((own.tzinfo for own in moments if own and own.tzinfo), UTC),
            attempts=attempts,
            is_released=self.is_released(assignment),
            is_elsewhere=self.is_elsewhere(assignment) and not is_a_trial,
            is_a_trial=is_a_trial,
        )

    def is_released(self, assignment: str) -> bool:
        release = self.term.schedules[assignment].release
        return bool(self.releases(assignment) or (release and datetime.now(UTC) >= release))

    def releases(self, assignment: str) -> Decisions:
        """Return the coordinators' decisions to release an assignment's marks."""
        decisions = self._decisions(assignment).get(WHOLE_ASSIGNMENT, ())
        return [decision for decision in in_force(decisions) if decision.key == "release"]

    def is_elsewhere(self, assignment: str) -> bool:
        """Return True if an assignment was marked from a course system's download or times."""
        marking = self._session.markings.get(assignment)
        return bool(marking and (marking.download or marking.sources.times))

    def refusal(self, seat: Seat, moment: datetime, *, is_by_staff: bool) -> Refusal | None:
        """Return why an upload that arrives at this moment is not taken, if it is not."""
        if seat.is_elsewhere:
            return Refusal(409, "This assignment is not handed in on this site.")
        if is_by_staff:
            return None
        if not seat.has_opened(moment):
            return Refusal(409, "This assignment has not opened yet.")
        if seat.has_closed(moment):
            when = f"at {seat.time_text(seat.cut_off)}" if seat.cut_off else "when marks came out"
            return Refusal(409, f"This assignment closed {when}. Ask the course's staff.")

        used, schedule = self.attempts_used(seat), seat.schedule
        if schedule.attempts_in_all and len(used) >= schedule.attempts_in_all:
            limit = counted(schedule.attempts_in_all, "attempt")
            return Refusal(429, f"You may hand in only {limit} in all, and none is left.")
        sent = [own.receipt.time for own in seat.attempts if not own.receipt.is_by_staff]
        for times, most, period, limit in (
            (used, schedule.attempts_per_day, timedelta(days=1), "in 24 hours"),
            (sent, MAX_UPLOADS_IN_A_MINUTE, timedelta(minutes=1), "in a minute"),
        ):
            recent = [own for own in times if own > moment - period]
            if most and len(recent) >= most:
                again = seat.time_text(recent[-most] + period, with_seconds=True)
                limit = f"{counted(most, 'attempt')} {limit}"
                return Refusal(429, f"The limit is {limit}. You can hand in again after {again}.")
        return None

    def attempts_used(self, seat: Seat) -> list[datetime]:
        """Return the times of the attempts that count towards the course's limits."""
        used = []
        for attempt in seat.attempts:
            if not attempt.receipt.is_by_staff and not self.checks.of(attempt).had_our_fault:
                used.append(attempt.receipt.time)
        return used

    def counting(self, seat: Seat) -> Attempt | None:
        """Return the attempt that will be marked, unless a marker decides otherwise."""
        if not seat.attempts:
            return None
        in_time = []
        for attempt in seat.attempts:
            if seat.days_late(attempt.receipt.time) <= seat.late_policy.most_days:
                in_time.append(attempt)
        checks = self.checks
        return attempt_that_counts(seat.attempts, in_time, lambda own: checks.of(own).has_program)

    def free_days_left(self, person: Person, assignments: Sequence[str]) -> int:
        """Return a student's free late days, after their late work on these assignments.

        Work that earns nothing spends none. That can depend on hidden cases, so we count all late
        work as spending them, and a student may turn out to have more.
        """
        left = self.term.late_days
        for name in assignments if left else ():
            if name in self.term.most_days and name in self.course.in_use:
                seat = self.seat(person, name)
                if attempt := self.counting(seat):
                    left -= min(left, seat.days_late(attempt.receipt.time))
        return left

    def cost_of_lateness(self, seat: Seat, days: int) -> str:
        """Tell a student what it would cost to hand in so many days late."""
        earlier, policy = list(self.term.free_day_rule(seat.assignment).earlier), seat.late_policy
        free = 0
        if seat.assignment in self.term.most_days and days <= policy.most_days:
            free = min(days, *(self.free_days_left(own, earlier) for own in seat.members))
        sentences = [f"It is {counted(days, 'day')} late."]
        if free:
            sentences.append(f"That uses {counted(free, 'free late day')}.")
        if percent := policy.percent(days - free):
            whole = "the maximum" if policy.is_of_the_maximum else "what it earns"
            sentences.append(f"It will lose {rounded(percent)}% of {whole}.")
        else:
            sentences.append("Nothing will be taken off its mark.")
        counting = self.counting(seat)
        if counting and seat.days_late(counting.receipt.time) < days <= policy.most_days:
            sentences.append(
                "It will count in place of the earlier attempts, even if it earns less."
            )
        return " ".join(sentences)

    def _work_of(self, person: Person, assignment: str) -> tuple[str, Sequence[Person]]:
        """Return the id under which a student's work is kept, and everybody who shares it."""
        review = self._session.assignments.get(assignment)
        marked = review.work_by_student.get(person.id, []) if review else []
        if review and len(marked) == 1:
            return marked[0], review.students_of(marked[0])
        team = group_label(person.team)
        if not team or self.term.in_teams.get(assignment) is False:
            return person.id, [person]
        everybody = self._people.by_id().values()
        members = [own for own in self._people.students() if group_label(own.team) == team]
        name = min(own.team for own in members)
        # A team called 7 must not be taken for the student whose id is 7.
        is_an_id = any(loose_key(own.id) == loose_key(name) for own in everybody)
        return f"team {name}" if is_an_id else name, members

    def _decisions(self, assignment: str) -> Mapping[str, Decisions]:
        """Return the decisions about an assignment, by the name that they are written under."""
        if review := self._session.assignments.get(assignment):
            return review.marked.as_written
        overrides = self.course.overrides.items()
        return {name: own for (other, name), own in overrides if other == assignment}

    def _deadline_of(self, assignment: str, id: str, members: Sequence[Person]) -> Deadline | None:
        work = Submission(id, assignment, None, ())
        review = self._session.assignments.get(assignment)
        if review and id in review.ids:
            return replace(self.course, overrides=review.course.overrides).deadline_for(work)
        # The record does not know this work yet, so file the extensions as it will once it does.
        matching = match_people([work], Roll(tuple(members), in_teams=len(members) > 1))
        names, own = Names([work], matching.with_other_names(())), {}
        for name, decisions in self._decisions(assignment).items():
            if any(decision.key == "extension" or decision.is_a_removal for decision in decisions):
                own[assignment, name] = decisions
        overrides = filed_by_id(own, lambda _: names)  # type: ignore[arg-type]
        return replace(self.course, overrides=overrides).deadline_for(work)

    def _load(self) -> _Loaded:
        files = self.files
        course = load_course(files.config, files.cases, files.decisions, inputs_only=True)
        versions = {}
        for name in course.in_use:
            own, answers = self.files_of(name), sorted(course.assignments[name].answers.items())
            cases = cases_digest(own.cases, name)
            versions[name] = digest(config_digest(own.config, name), cases, answers)
        return _Loaded(course, load_term(files.config), versions)

    def _stamp_of_course(self) -> list[object]:
        files = self.files
        paths = [files.config, *case_files(files.cases), *files.decisions]
        for name in self._session.markings:
            paths += marking_programs(files.config, name)
        return [(path, file_stamp(path)) for path in paths]
