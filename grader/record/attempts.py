"""Adds a download's attempts to those that the record keeps, and picks the one that counts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from grader.course.course import Course
from grader.course.overrides import is_withdrawn
from grader.intake.cohort import choose_attempt
from grader.intake.reader import Reader
from grader.intake.submission import Program, Submission
from grader.record import uploads
from grader.util.errors import SetupError

_NO_TIME = (
    "This attempt is not in the latest download, and it was seen without its time, "
    "so it may have been late."
)
_SHARED_TIME = (
    "Another upload by this student was given the very same time, so that time may not be this "
    "one's. Check that the download and the file of times are equally new."
)
_SHARED_FILES = (
    "These files were handed in before, and now come with the time {time:%Y-%m-%d %H:%M}. Either "
    "they were uploaded again, or that is the time of newer work which this download lacks. Check "
    "that the download and the file of times are equally new."
)


@dataclass(frozen=True)
class KeptProgram:
    """A `Program` that has only its language's name, since the course defines the rest."""

    language: str
    files: Mapping[str, bytes]
    folder: str
    main: str
    name: str
    source_sets: tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class KeptAttempt:
    """One attempt as the record keeps it."""

    details: Submission
    """The attempt without its program. `read` returns the whole of it."""
    program: KeptProgram | None
    read_with: str = ""
    """The hash of the settings that the program was made with."""
    is_listed: bool = True
    """It was in the latest download of the whole class."""
    is_timed: bool = True
    """The download came with times or with late flags, so having no time means being on time."""
    has_files: bool = True
    """False if all that is left of it is its result, from a folder that kept no copies."""

    @classmethod
    def of(
        cls, submission: Submission, read_with: str = "", is_timed: bool = True
    ) -> "KeptAttempt":
        kept = None
        if program := submission.program:
            fields: dict[str, Any] = vars(program) | {"language": program.language.name}
            # The course's files are laid over a program only when it is run.
            del fields["provided"]
            kept = KeptProgram(**fields)
        return cls(replace(submission, program=None), kept, read_with, is_timed=is_timed)

    @property
    def holds_work(self) -> bool:
        """Return False for a stray file that was taken for a student, which need not be kept."""
        may_hold_a_program = any(finding.needs_a_person for finding in self.details.findings)
        return bool(self.program or self.details.documents or may_hold_a_program)

    @property
    def summary(self) -> str:
        """Return a few words that tell it from the student's other attempts."""
        time = self.details.time
        facts = [f"handed in at {time:%Y-%m-%d %H:%M}" if time else "no time"]
        if not self.program:
            facts.append("no program" if self.has_files else "no copy")
        if not self.is_listed:
            facts.append("not in the latest download")
        return ", ".join(facts)

    def read(self, reader: Reader) -> Submission:
        """Return the attempt as it would be read with today's settings."""
        if self.read_with != reader.settings_for(self.details.owner):
            again = reader.read_again(self.details)
            if self.program and not self.read_with:
                # An earlier release kept it, and decisions refer to the version that it gave.
                return replace(again, version=self.details.version)
            return again
        if not self.program:
            return self.details
        fields: dict[str, Any] = vars(self.program) | {
            "language": reader.language_for(self.details.assignment, self.program.language)
        }
        return replace(self.details, program=Program(**fields))

    def is_same_upload(self, other: "KeptAttempt") -> bool:
        """Return True if both are one upload, although their times may differ."""
        ours, theirs = self.details, other.details
        if not (self.has_files and other.has_files):
            return ours.version == theirs.version
        if self.program and not self.read_with and ours.version == theirs.version:
            # An earlier release kept it, perhaps together with a later attempt's documents.
            return True
        if ours.upload_id and theirs.upload_id and ours.upload_id != theirs.upload_id:
            return False
        return ours.files_digest == theirs.files_digest


def merge_attempts(
    kept: Sequence[KeptAttempt], found: Sequence[KeptAttempt], *, is_whole_class: bool
) -> list[KeptAttempt]:
    """Return all of a student's attempts, oldest first, after a download has given `found`.

    An attempt that is found again takes the place of the kept one, so that a time can be corrected.
    """
    kept, found = _told_apart(kept, found)
    merged: list[KeptAttempt] = []
    # Where each attempt stood among the kept ones. An attempt that has just come in stands last.
    positions: list[int] = []
    for attempt in found:
        twins = [index for index, old in enumerate(kept) if old.is_same_upload(attempt)]
        twin = kept[twins[-1]] if twins else None
        if twin:
            later_times = [old.details.time for old in kept[twins[-1] + 1 :]]
            attempt = _with_what_was_known(attempt, twin, attempt is found[-1], later_times)
        was_listed = bool(twin and twin.is_listed)
        merged.append(replace(attempt, is_listed=is_whole_class or was_listed))
        positions.append(twins[-1] if was_listed and is_whole_class else len(kept))

    for index, old in enumerate(kept):
        # An attempt that we could not read holds nothing worth keeping.
        if old.details.unreadable or any(old.is_same_upload(attempt) for attempt in found):
            continue
        place = 0
        for at, other in enumerate(merged):
            comes_first = _is_earlier(other.details, old.details)
            if comes_first is None:
                # Nothing says which was handed in first, so the order of their arrival decides.
                comes_first = positions[at] < index
            if comes_first:
                place = at + 1
        merged.insert(place, replace(old, is_listed=old.is_listed and not is_whole_class))
        positions.insert(place, index)
    return merged


def _told_apart(
    kept: Sequence[KeptAttempt], found: Sequence[KeptAttempt]
) -> tuple[list[KeptAttempt], list[KeptAttempt]]:
    """Give ids to the uploads that only their times tell apart, and drop any that never was."""
    old = [uploads.with_its_id(attempt.details) for attempt in kept]
    new = [uploads.identified(attempt.details, old) for attempt in found]
    real = []
    for index, attempt in enumerate(kept):
        if not uploads.was_never_made(old[index], old[:index], new):
            real.append(replace(attempt, details=old[index]))
    return real, [replace(own, details=details) for own, details in zip(found, new, strict=True)]


def _with_what_was_known(
    attempt: KeptAttempt, twin: KeptAttempt, is_last: bool, later_times: Sequence[datetime | None]
) -> KeptAttempt:
    """Return an attempt that was found again, with its old time unless this download corrects it.

    A file of times has one row for a student, which is about their last upload. That may be a
    later attempt than this one, and may not even be in this download.
    """
    details, known = attempt.details, twin.details
    has_a_later_uploads_time = details.time and details.time in later_times
    is_left_out_of_the_file = not details.time and not is_last
    if has_a_later_uploads_time or is_left_out_of_the_file:
        return replace(attempt, details=replace(details, time=known.time))
    if not details.time and not attempt.is_timed:
        # A plain folder says nothing about times, so it can't correct the course system.
        details = replace(
            details, time=known.time, flagged_late=known.flagged_late, upload_id=known.upload_id
        )
    return replace(attempt, details=details)


def counted_attempt(
    kept: Sequence[KeptAttempt], course: Course, reader: Reader
) -> Submission | None:
    """Return the attempt to mark, with any repair. It is None if all have been withdrawn.

    This leaves out the withdrawn attempts, and `choose_attempt` chooses among the others.
    Raises `SetupError` if a repair that is about this attempt does not fit it.
    """
    # The latest download knows best who the student is, and when their work is due.
    listed = [index for index, attempt in enumerate(kept) if attempt.is_listed]
    latest_index = listed[-1] if listed else len(kept) - 1
    latest = kept[latest_index].details
    decisions = course.overrides.get(latest.owner, ())
    absent = list(latest.record.absent_attempts)
    for attempt in kept:
        details = attempt.details
        if not attempt.has_files and details.time and not is_withdrawn(details, decisions):
            absent.append(details.time)

    everything, candidates = [], []
    for index, attempt in enumerate(kept):
        if not attempt.has_files:
            continue
        everything.append(submission := attempt.read(reader))
        if is_withdrawn(submission, decisions):
            continue
        time, doubt, due = submission.time, submission.record.time_doubt, latest.record.due
        if index > latest_index:
            # It is newer than that download, and so is what came with it.
            due = submission.record.due or due
        if not (attempt.is_listed or attempt.is_timed or time):
            doubt = _NO_TIME
        elif _may_have_anothers_time(index, kept, course):
            time, doubt = None, _SHARED_TIME
        elif _may_stand_for_newer_work(index, kept, course):
            time, doubt = None, _SHARED_FILES.format(time=time)
        known = replace(latest.record, due=due, time_doubt=doubt, absent_attempts=tuple(absent))
        candidates.append(
            replace(submission, name=latest.name, members=latest.members, time=time, record=known)
        )
    if not candidates:
        return None
    reader.require_the_chosen_main_file(everything)
    return _with_its_repair(
        choose_attempt(candidates, course.is_before_the_cut_off), course, reader
    )


def _may_have_anothers_time(index: int, kept: Sequence[KeptAttempt], course: Course) -> bool:
    """Return True if two uploads have one time, and this one's mark may be wrong as a result.

    That happens when the file of times is older or newer than the download.
    """
    own = kept[index].details
    for at, attempt in enumerate(kept):
        other = attempt.details
        if not own.time or at == index or other.time != own.time:
            continue
        if at > index:
            deadline = course.deadline_for(own)
            return bool(deadline and deadline.days_late(own.time))
        if uploads.is_known_by_its_time(own):
            # It came after the other, so it is too late in any case if their time is.
            return course.is_before_the_cut_off(own, own.time)
        # In a plain folder, these may be one upload before and after the marker mended it.
        if own.upload_id and other.upload_id and own.upload_id != other.upload_id:
            return True
    return False


def _may_stand_for_newer_work(index: int, kept: Sequence[KeptAttempt], course: Course) -> bool:
    """Return True if old files have come with a new time, at which new work would still count."""
    own, earlier = kept[index].details, [attempt.details for attempt in kept[:index]]
    return uploads.is_a_repeat(own, earlier) and course.is_before_the_cut_off(own, own.time)


def _with_its_repair(submission: Submission, course: Course, reader: Reader) -> Submission:
    override = course.override_for(submission)
    if not override.repair:
        return submission
    try:
        return reader.repaired(submission, override.repair)
    except SetupError:
        # One student's new upload must not stop the class. The marker is asked about the repair.
        if any(decision.key == "repair" for decision in override.stale):
            return replace(submission, has_outgrown_its_repair=True)
        raise


def _is_earlier(one: Submission, other: Submission) -> bool | None:
    """Compare two attempts by their times, or else by their ids. Return None if neither tells."""
    time, other_time = one.time, other.time
    if time and other_time and time != other_time and bool(time.tzinfo) == bool(other_time.tzinfo):
        return time < other_time
    if (
        one.upload_id.isdecimal()
        and other.upload_id.isdecimal()
        and one.upload_id != other.upload_id
    ):
        return int(one.upload_id) < int(other.upload_id)
    return None
