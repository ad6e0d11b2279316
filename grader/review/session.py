"""Keeps an output folder's results in step with the markers' decisions, while the app is running.

A decision is safe as soon as it is in its marker's file. Scoring follows in `catch_up`, which works
without `lock`, so that no page waits for a slow program. A change to items and comments alone also
shows at once, in a result that is held in memory until scoring gives the same one.

The folder's own lock is held only while scoring or writing, so `grader run` and other apps can work
meanwhile. Their results are then read in.
"""

import contextlib
import logging
import threading
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from grader.course.course import Course
from grader.course.files import CourseFiles, case_files
from grader.lms.people import people_file
from grader.marking import update
from grader.model.results import Owner, Status, SubmissionResult
from grader.record import exports
from grader.record.record import Marking, NewResult, Record, no_results
from grader.record.sources import marking_programs
from grader.reports.own_files import OwnFiles
from grader.review.assignment_review import AssignmentReview, Plan
from grader.review.decisions_file import DecisionsFile
from grader.runner.store import RunStore, SharedStore, StoreInUseError
from grader.util.errors import GraderError, SetupError, UnsoundKeyError
from grader.util.files import file_stamp
from grader.util.text import printable

logger = logging.getLogger(__name__)

Stamp = dict[Path, tuple[int, ...]]

# Another marker's app holds the folder's lock for a moment at a time.
_SECONDS_FOR_THE_LOCK = 0.3
_SECONDS_FOR_A_BATCH = 2
_SECONDS_A_MARKER_WAITS = 15
_SECONDS_BEFORE_ANOTHER_TRY = 20
_SECONDS_BETWEEN_LOCK_TRIES = 0.02
# Looking at thousands of case files is slow, so it may take only this share of the time.
_SHARE_FOR_CASE_FILES = 0.05
_RUN_IN_PROGRESS = "Your decisions are saved. The marks will be updated once `grader run` ends."
_SCORING_FAILED = "Your decisions are saved, but some marks could not be updated."


class _Failure(NamedTuple):
    """Why a student could not be scored from these inputs, and when that was."""

    inputs: str
    message: str
    time: float


class Session:
    """The marks of every assignment in one output folder. Hold `lock` to read or change them."""

    def __init__(self, record: Record, *, is_for_a_site: bool = False) -> None:
        """Open an output folder's results, for the web app to show and change.

        `is_for_a_site` is for `grader serve`, which may start before anything has been marked, and
        which refuses a folder that was marked with `--sandbox none`.
        """
        self.record, self.out = record, record.folder
        self._is_for_a_site = is_for_a_site
        self.lock = threading.Lock()
        self.results: dict[Owner, SubmissionResult] = {}
        self.assignments: dict[str, AssignmentReview] = {}
        self.markings: dict[str, Marking] = {}
        self.changes = 0
        """A count of the changes to results, so that a pause in the marking can be noticed."""
        self.store = SharedStore(self.out)
        self._files: dict[tuple[Path, str], DecisionsFile] = {}

        self._outdated: dict[Owner, str] = {}
        """The students whose result in the record is not current, with the inputs it needs."""
        self._ahead: dict[Owner, str] = {}
        """The outdated students whose result is already right in memory, with its inputs."""
        self._changed_at: dict[Owner, float] = {}
        self._failures: dict[Owner, _Failure] = {}
        self._is_behind = True
        """True until the record has all the results, and says which files they came from."""
        self._obstacle = ""
        self._paused_assignment = ""
        self._scoring = threading.Lock()
        self._someone_waits = threading.Event()

        self._changes_exported = -1
        self._result_digests: dict[Owner, str] = {}
        self._record_version: object = None
        self._course_files: list[CourseFiles] = []
        self._course_stamp: Stamp | None = None
        """The stamp of the course's files when they were loaded, or None if a reload is due."""
        self._cases_stamp: Stamp = {}
        self._next_look_at_cases = 0.0
        self._watched: list[Path] = []
        self.refresh()

    @property
    def trouble(self) -> str:
        """Return why some marks or reports can't be brought up to date, if that is so."""
        for failure in self._failures.values():
            return f"{_SCORING_FAILED} {failure.message}"
        return self._obstacle

    @property
    def waiting(self) -> set[Owner]:
        """Return the students whose result in `results` is yet to be brought up to date."""
        return self._outdated.keys() - self._ahead.keys()

    @property
    def unscored(self) -> Collection[Owner]:
        """Return the students whose result in the record is not current."""
        return self._outdated.keys()

    @contextlib.contextmanager
    def unlocked(self) -> Iterator[None]:
        """Let other threads have `lock` during something slow. They may change anything."""
        self.lock.release()
        try:
            yield
        finally:
            self.lock.acquire()

    @contextlib.contextmanager
    def sandbox_in_use(self, *, is_urgent: bool = True) -> Iterator[None]:
        """Wait until no other thread is scoring or running a program. Call it without `lock`.

        If it is urgent, a thread that is scoring stops after the student that it is on.
        """
        while not self._scoring.acquire(timeout=_SECONDS_BETWEEN_LOCK_TRIES):
            if is_urgent:
                self._someone_waits.set()
        try:
            self._someone_waits.clear()
            yield
        finally:
            self._scoring.release()

    @contextlib.contextmanager
    def scoring_paused(self, assignment: str) -> Iterator[None]:
        """Score nobody in an assignment while another thread marks it. Call it without `lock`."""
        with self.sandbox_in_use(is_urgent=False), self.lock:
            self._paused_assignment = assignment
        try:
            yield
        finally:
            with self.lock:
                self._paused_assignment = ""
                self.refresh()

    def file_of(
        self, marker: str, review: AssignmentReview, colleagues: Collection[str] = ()
    ) -> DecisionsFile:
        """Return the file that takes a marker's decisions. It never has a colleague's name."""
        key = review.folder, marker
        if key not in self._files:
            self._files[key] = DecisionsFile(review.folder, marker, colleagues)
        return self._files[key]

    def refresh(self) -> None:
        """Reload the course and the results, if another program or a person has changed them."""
        # SQLite changes this number when any other connection writes.
        version = self.record.query("PRAGMA data_version")
        has_changed = version != self._record_version
        if has_changed:
            markings = self.record.markings()
            if _runs_of(markings) != _runs_of(self.markings):
                self._course_stamp = None
            self.markings = markings
        if self._course_stamp is None or self._stamp_of_course() != self._course_stamp:
            self._load_course()
        elif has_changed:
            self._reload_results()
        self._record_version = version

    def decide(self, review: AssignmentReview, plan: Plan) -> None:
        """Save a plan. Students whose results can't be updated at once are added to `waiting`."""
        earlier = {name: plan.file.entry(review.name, name) for name in plan.entries}
        waiting = self.waiting
        self._carry_out(review, plan)
        if plan.needs_a_new_course:
            try:
                self._load_course()
            except UnsoundKeyError as error:
                self._carry_out(review, review.plan(plan.file, earlier))
                raise SetupError(f"That answer would fail the reference itself. {error}") from error
            return

        only = next(iter(plan.changes)) if len(plan.changes) == 1 else None
        outdated = self._outdated_in(review, only)
        for id in plan.changes:
            owner = review.name, id
            self._outdated.pop(owner, None)
            self._ahead.pop(owner, None)
            self._changed_at[owner] = time.monotonic()
            if owner not in outdated:
                # The decisions are back to those that the record's result came from.
                self._read_again(owner)
                continue
            self._outdated[owner] = outdated[owner]
            result = self.results.get(owner)
            if result and owner not in waiting and (quick := review.quick_result(result, plan)):
                self.results[owner], self._ahead[owner] = quick, outdated[owner]

    def catch_up(self, only: Collection[Owner] | None = None, *, unless_within: float = 0) -> None:
        """Score the students whose results are outdated, and save those. Call it without `lock`.

        `only` is the students that a marker is waiting for, who go before any others. If they
        take long, it returns with some left. A student whose decisions changed in the last
        `unless_within` seconds is left too, since their marker is probably still typing. If
        anything fails, `trouble` says why.
        """
        has_more, end = True, time.monotonic() + _SECONDS_A_MARKER_WAITS
        while has_more and (only is None or time.monotonic() < end):
            with self.sandbox_in_use(is_urgent=only is not None):
                has_more = self._score_a_batch(only, unless_within)
            if has_more:
                # Python's locks are not fair, so this gives a waiting thread its turn.
                time.sleep(_SECONDS_BETWEEN_LOCK_TRIES)

    def write_class_reports(self) -> None:
        """Write the whole class's reports, if any result has changed. Call it without `lock`.

        They are thrown away if a decision comes while they are being made.
        """
        with self.lock:
            changes = self.changes
            is_behind = self._is_behind or self._paused_assignment or not self.markings
            if changes == self._changes_exported or is_behind:
                return
            if exports.has_current_reports(self.record):
                self._changes_exported = changes
                return
            state = exports.state_of(self.record)
            self._read_results()
            results = self.record.results(self.results.values())
        reports = exports.render_class_reports(results)
        try:
            with self.store.opened(_SECONDS_FOR_THE_LOCK), self.lock:
                if state == exports.state_of(self.record):
                    exports.save_class_reports(self.record, OwnFiles(self.out), reports)
                    self._changes_exported, self._obstacle = changes, ""
        except GraderError as error:
            self._obstacle = f"The reports are not up to date. {error}"

    def _carry_out(self, review: AssignmentReview, plan: Plan) -> None:
        review.carry_out(plan)
        if self._course_stamp is not None:
            self._course_stamp |= _stamp([plan.file.path])
        self._is_behind = True
        self.changes += 1

    def _score_a_batch(self, only: Collection[Owner] | None, unless_within: float) -> bool:
        """Score and save some of the students who are due. Return True if more may be."""
        with self.lock:
            is_only_the_marking_behind = self._is_behind and not self._outdated and only is None
            if not self._due(only, unless_within) and not is_only_the_marking_behind:
                return False
        wait = 0 if self._obstacle == _RUN_IN_PROGRESS else _SECONDS_FOR_THE_LOCK
        try:
            with self.store.opened(wait) as store:
                with self.lock:
                    self.refresh()
                    due, assignments = self._due(only, unless_within), self.assignments
                    courses = {name: review.course for name, review in assignments.items()}
                    results = list(self.results.values())
                scored, failures = self._score(due, assignments, courses, results, store)
                with self.lock:
                    self._obstacle = ""
                    if assignments is self.assignments:
                        self._failures |= failures
                        self._save(scored)
                    return bool(self._due(only, unless_within))
        except StoreInUseError:
            self._obstacle = _RUN_IN_PROGRESS
        except GraderError as error:
            self._obstacle = f"{_SCORING_FAILED} {error}"
        return False

    def _due(self, only: Collection[Owner] | None, unless_within: float) -> dict[Owner, str]:
        """Return the students to score now, starting with those whose pages are out of date."""
        now, due = time.monotonic(), {}
        for owner, inputs in self._outdated.items():
            if (only is not None and owner not in only) or owner[0] == self._paused_assignment:
                continue
            failure = self._failures.get(owner)
            has_just_failed = failure and now < failure.time + _SECONDS_BEFORE_ANOTHER_TRY
            if failure and has_just_failed and failure.inputs == inputs:
                continue
            if owner not in self._ahead or now >= self._changed_at[owner] + unless_within:
                due[owner] = inputs
        return dict(sorted(due.items(), key=lambda pair: pair[0] in self._ahead))

    def _score(
        self,
        due: Mapping[Owner, str],
        assignments: Mapping[str, AssignmentReview],
        courses: Mapping[str, Course],
        results: Iterable[SubmissionResult],
        store: RunStore,
    ) -> tuple[list[NewResult], dict[Owner, _Failure]]:
        """Score students until the batch's time is up, or a marker needs somebody else scored."""
        # `grader run` has checked every setup that needed it, and gave `error` where one failed.
        working = {(r.assignment, r.language) for r in results if r.status is not Status.ERROR}
        scored, failures = [], {}
        end = time.monotonic() + _SECONDS_FOR_A_BATCH
        for owner, inputs in due.items():
            name, id = owner[0] or "", owner[1]
            # One student's failure must not hold up the others, or keep the marker from undoing.
            try:
                marked = assignments[name].marked
                scored.append(marked.mark(id, inputs, courses[name], store, working))
            except GraderError as error:
                failures[owner] = _Failure(inputs, str(error), time.monotonic())
            except Exception as error:
                logger.exception("Scoring %s failed", printable(id))
                message = f"The grader failed on {id}: {error!r}"
                failures[owner] = _Failure(inputs, message, time.monotonic())
            if time.monotonic() > end or self._someone_waits.is_set():
                break
        return scored, failures

    def _save(self, scored: Iterable[NewResult]) -> None:
        """Put new results in the record, apart from any that a later decision has outdated."""
        scored = [one for one in scored if self._outdated.get(one.owner) == one.inputs]
        earlier = list(self.results)
        with self.record.transaction():
            for one in scored:
                self.record.save_result(one)
                self._result_digests.pop(one.owner, None)
                self._ahead.pop(one.owner, None)
                self._failures.pop(one.owner, None)
            self._read_results()
            for review in self.assignments.values():
                if review.name != self._paused_assignment:
                    self._save_marking(review)
        # An extension can give back late days, which outdates a later assignment's result.
        self._find_outdated()
        self._is_behind = bool(self._outdated)
        exports.export_changes(self.record, [one.owner for one in scored], earlier)

    def _save_marking(self, review: AssignmentReview) -> None:
        marked = review.marked
        marked.course = update.with_anchors(self.record, marked.course)
        own = [result for result in self.results.values() if result.assignment == review.name]
        questions = update.assignment_questions(review.name, own, marked.marking, marked.course)
        marking = replace(marked.marking, questions=questions, tools=marked.tools)
        if marking.tools != self.markings[review.name].tools:
            self.record.add_toolchains(marking.tools)
        if marking != self.markings[review.name]:
            self.record.save_marking(review.name, marking)
            self.markings[review.name] = marking
            self.changes += 1

    def _outdated_in(self, review: AssignmentReview, only: str | None = None) -> dict[Owner, str]:
        marked = review.marked
        by_id = self.record.outdated(
            review.name, marked.marking.sources, marked.tools_hash, only=only
        )
        return {(review.name, id): inputs for id, inputs in by_id.items()}

    def _find_outdated(self) -> None:
        self._outdated = {}
        for review in self.assignments.values():
            self._outdated |= self._outdated_in(review)
        for owner, inputs in list(self._ahead.items()):
            if self._outdated.get(owner) != inputs:
                del self._ahead[owner]
                self._read_again(owner)
        for owner in self._failures.keys() - self._outdated.keys():
            del self._failures[owner]

    def _reload_results(self) -> None:
        """Forget the results that are only in memory, and see which in the record are outdated."""
        for owner in self._ahead:
            self._result_digests.pop(owner, None)
        self._ahead, self._failures, self._is_behind = {}, {}, True
        self._read_results()
        self._find_outdated()

    def _read_again(self, owner: Owner) -> None:
        if owner in self.results and (result := self.record.result(owner)):
            self.results[owner] = result

    def _read_results(self) -> None:
        """Read the record's results, apart from those that have not changed since the last time."""
        digests, results = self.record.result_digests(), {}
        for owner, now in digests.items():
            is_unchanged = self._result_digests.get(owner) == now
            if result := self.results[owner] if is_unchanged else self.record.result(owner):
                results[owner] = result
        self.changes += digests != self._result_digests
        self.results, self._result_digests = results, digests

    def _load_course(self) -> None:
        if not (self.markings or self.record.result_digests() or self._is_for_a_site):
            raise no_results(self.out)
        # If loading fails, the next request tries again.
        self._course_stamp = None
        for name, marking in self.markings.items():
            # Such a program could read the sign-in links, or change the marks.
            if self._is_for_a_site and marking.tools.sandbox == "none":
                raise SetupError(
                    f"{name} was marked with --sandbox none. A site runs students' programs only "
                    "in a container or bubblewrap. Run `grader run` again with one."
                )
        files = {name: m.sources.course_files(self.out) for name, m in self.markings.items()}
        self._course_files = list(files.values())
        self._watched = []
        for name, own in files.items():
            self._watched += [own.config, people_file(own.config)]
            self._watched += marking_programs(own.config, name)
            if times := self.markings[name].sources.times:
                self._watched.append(self.markings[name].sources.locate(times, self.out))
        self._next_look_at_cases = 0
        stamp = self._stamp_of_course()

        assignments = {name: AssignmentReview(name, self.record, self.store) for name in files}
        self.assignments, self._files = assignments, {}
        self._reload_results()
        self._course_stamp = stamp

    def _stamp_of_course(self) -> Stamp:
        if (start := time.monotonic()) >= self._next_look_at_cases:
            folders = {files.cases for files in self._course_files}
            self._cases_stamp = _stamp(path for own in folders for path in case_files(own))
            self._next_look_at_cases = start + (time.monotonic() - start) / _SHARE_FOR_CASE_FILES
        paths = set(self._watched)
        for files in set(self._course_files):
            paths.update(files.decisions)
        return self._cases_stamp | _stamp(paths)


def _runs_of(markings: Mapping[str, Marking]) -> dict[str, object]:
    """Return a value that changes whenever `grader run` marks one of the assignments."""
    return {name: marking.marked_at for name, marking in markings.items()}


def _stamp(paths: Iterable[Path]) -> Stamp:
    """Return a value that changes when one of the files does."""
    return {path.resolve(): file_stamp(path) for path in paths}
