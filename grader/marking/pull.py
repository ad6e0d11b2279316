"""Carries out `grader pull`, which adds a course system's new attempts to `submissions/`."""

import contextlib
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from grader.course.course import Course, Exercise
from grader.lms import uploads
from grader.lms.api import Api, Details, RemoteAttempt, RemoteFile, Work
from grader.lms.source import Source, read_source, save_source
from grader.marking.remote import AskForToken, Page, explaining_failures, for_each, locked
from grader.reports.console import ProgressDisplay
from grader.util.errors import RequestError, SetupError
from grader.util.text import listed

_MAX_NAME_BYTES = 200
_MAX_DEPTH = 16


@dataclass
class Pulled:
    title: str
    """The assignment's name on the course system."""
    attempts: int = 0
    with_work: int = 0
    """How many students or teams have handed something in."""
    drafts: list[str] = field(default_factory=list)
    excused: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def choose(
    course: Course, submissions: Path, address: str | None, wanted: str | None
) -> dict[str, Page]:
    """Return the page to pull each assignment from: `address`, or else the ones pulled before."""
    course.require_assignment(wanted)
    known = {}
    for name in course.exercises:
        if source := read_source(submissions / name):
            known[name] = Page.at(source.address)
    if not address:
        if chosen := {name: page for name, page in known.items() if wanted in (None, name)}:
            return chosen
        raise SetupError(
            "Nothing has been pulled for this assignment yet. Copy the address of its page from "
            "Moodle or Canvas, and run `grader pull ADDRESS`. The address is then remembered."
        )

    page = Page.at(address)
    same = [name for name, other in known.items() if other.address == page.address]
    names = [wanted] if wanted else same or course.in_use
    if len(names) != 1:
        choices = listed(list(course.in_use or course.exercises), most=20)
        raise SetupError(f"Say which assignment that is with --assignment: {choices}.")
    if same and same != names:
        raise SetupError(f"That address already belongs to the assignment {same[0]}.")
    if names[0] in known and not same:
        raise SetupError(
            f"{names[0]} was pulled from {known[names[0]].address}. To use another address, "
            f"first move {submissions / names[0]} away."
        )
    return {names[0]: page}


def pull(
    page: Page,
    folder: Path,
    exercise: Exercise,
    token_for: AskForToken,
    progress: ProgressDisplay,
) -> Pulled:
    """Fetch every attempt that is not in the assignment's folder yet."""
    with explaining_failures(page):
        api = page.connect(token_for)
        works = api.works()
        with locked(folder):
            source = read_source(folder) or Source(address=page.address)
            report = _fetch_all(api, source, works, folder, progress)
    report.warnings = _deadline_warnings(api.details, exercise, page.system.name)
    return report


def _fetch_all(
    api: Api, source: Source, works: list[Work], folder: Path, progress: ProgressDisplay
) -> Pulled:
    uploads.remove_drafts(folder)
    source.assign_ids(works)
    excused = [own.shown for work in works for own in work.students if own.is_excused]
    source.excused = [[own.id, own.email] for own in excused]
    # The ids are saved first, so that an interrupted pull carries on in the same folders.
    save_source(folder, source)

    def fetch(work: Work) -> tuple[Work, int]:
        work, id = api.complete(work), source.id_of(work) or ""
        return work, _fetch_work(api, source, work, uploads.folder_in(folder, id))

    report = Pulled(api.details.title, excused=[own.name or own.id for own in excused])
    try:
        for work, fetched in for_each(works, fetch, progress, "students"):
            if isinstance(fetched, RequestError):
                report.failures.append(f"{source.id_of(work)}: {fetched}")
                continue
            report.with_work += bool(fetched[0].attempts)
            report.attempts += fetched[1]
            if work.is_being_changed:
                report.drafts.append(source.id_of(work) or "")
    finally:
        save_source(folder, source)
    return report


def attempts_to_fetch(work: Work, folder: Path) -> list[RemoteAttempt]:
    """Return the attempts that the student's or team's folder lacks."""
    known = {receipt.time for receipt in uploads.receipts_in(folder)}
    return [attempt for attempt in work.attempts if attempt.time not in known]


def _fetch_work(api: Api, source: Source, work: Work, folder: Path) -> int:
    """Bring one folder up to date, and return the number of attempts that were added."""
    if not work.attempts:
        return 0
    shown = tuple(student.shown for student in work.students)
    uploads.save_owner(folder, uploads.Owner(members=shown, due=work.due))
    new = attempts_to_fetch(work, folder)
    for student in work.students if new else ():
        # We have sent nothing yet, so a mark that is there now is not a marker's correction to
        # ours, and a push may replace it.
        if not source.has_seen(student):
            mark = api.posted(student).mark
            source.expect(student, [] if mark is None else [float(mark)])
    for attempt in new:
        with contextlib.ExitStack() as stack:
            files: dict[str, IO[bytes]] = {}
            for name, file in zip(_safe_paths(attempt.files), attempt.files, strict=True):
                out = files[name] = stack.enter_context(tempfile.TemporaryFile(dir=folder))
                if file.url:
                    api.download(file, out)
                else:
                    out.write(file.text.encode(errors="replace"))
                out.seek(0)
            receipt = uploads.Receipt(id=source.id_of(work) or "", time=attempt.time)
            uploads.publish(uploads.write_draft(folder, receipt, files))
    return len(new)


def _safe_paths(files: Sequence[RemoteFile]) -> list[str]:
    """Return a path for each file that stays inside its folder, and clashes with no other."""
    paths: list[str] = []
    for file in files:
        parts = []
        for part in re.split(r"[/\\]", file.path):
            part = "".join(char if char.isprintable() else "_" for char in part)
            if part.strip(". "):
                parts.append(part.encode()[-_MAX_NAME_BYTES:].decode(errors="ignore"))
        path = wanted = "/".join(parts[-_MAX_DEPTH:]) or "unnamed"
        number = 1
        while any(_clash(path, other) for other in paths):
            path = f"copy {(number := number + 1)}/{wanted}"
        paths.append(path)
    return paths


def _clash(one: str, other: str) -> bool:
    """Return True if two paths are the same, or if one would need the other to be a folder."""
    one, other = one.casefold() + "/", other.casefold() + "/"
    return one.startswith(other) or other.startswith(one)


def _deadline_warnings(details: Details, exercise: Exercise, system: str) -> list[str]:
    ours = exercise.deadline.last_moment if exercise.deadline else None
    if not details.due or (ours and abs(ours - details.due).total_seconds() < 60):
        return []
    due = f"In {system} the assignment is due at {details.due:%Y-%m-%d %H:%M} UTC"
    if not ours:
        return [f"{due}, but config.yaml gives it no deadline, so we will count nothing as late."]
    return [f"{due}, but config.yaml has another deadline. The later one counts."]
