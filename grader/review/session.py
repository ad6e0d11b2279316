"""Keeps an output folder's results in step with the markers' decisions, while the app is running.

The caller holds `lock` throughout a request. The folder's own lock is held only while scoring or
writing, so `grader run` and other markers' apps can work meanwhile. Their results are then read in.
"""

import contextlib
import functools
import logging
import threading
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from grader.course.course import Course
from grader.course.files import CourseFiles, case_files
from grader.course.overrides import Decision, Decisions, Override, resolve
from grader.course.overrides_file import entries_in, file_schema, read_overrides
from grader.course.yaml_file import Node, Problems
from grader.intake.submission import Submission
from grader.marking import update
from grader.marking.marked_assignment import MarkedAssignment
from grader.model.questions import WHOLE_ASSIGNMENT
from grader.model.results import Owner, Status, SubmissionResult
from grader.record import exports
from grader.record.anchors import anchored
from grader.record.record import Marking, Record, no_results
from grader.record.sources import decision_ids, marking_programs
from grader.reports.own_files import OwnFiles
from grader.review.decisions_file import DecisionsFile, Entry, decisions_folder, marker_lock
from grader.runner.store import RunStore, StoreInUseError, open_store
from grader.scoring.program_runs import ProgramRuns
from grader.scoring.submissions import score
from grader.util.errors import GraderError, SetupError, UnsoundKeyError
from grader.util.files import shown_path
from grader.util.text import printable

logger = logging.getLogger(__name__)

Stamp = dict[Path, tuple[int, ...]]

_PROGRAMS_KEPT_JUDGED = 32
# Another marker's app holds the folder's lock for a moment at a time.
_SECONDS_FOR_THE_LOCK = 0.3


class Step(NamedTuple):
    """One save, with the entries before and after it, so that it can be undone."""

    label: str
    assignment: str
    earlier: dict[str, Entry]
    later: dict[str, Entry]


class AssignmentReview:
    """One assignment under review: its course, and this marker's decisions about it."""

    def __init__(self, name: str, record: Record, own: DecisionsFile) -> None:
        self.name, self.own, self._record = name, own, record
        self.marked = MarkedAssignment(name, record)
        if self.marked.has_new_times:
            times = shown_path(self.marked.marking.sources.times or "")
            raise SetupError(f"{times} has changed. Run `grader run` again first.")
        names, exercises = list(self.course.assignments), self.course.exercises
        other_files = [p for p in self.marked.files.decisions if p.resolve() != own.path.resolve()]
        self._others = read_overrides(other_files, names, exercises, Problems())[1]
        self._schema = file_schema(names, exercises)
        self._judged = functools.lru_cache(_PROGRAMS_KEPT_JUDGED)(self._judge)

    @property
    def course(self) -> Course:
        return self.marked.course

    def entry(self, id: str) -> Entry:
        """Return this marker's decisions about a student, as their file has them."""
        return self.own.entries.get((self.name, id), {})

    def others_decisions(self, id: str) -> list[Decision[Any]]:
        """Return the decisions about a student that are not in this marker's entry for their id."""
        filed = self.course.overrides.get((self.name, id), ())
        return self._others.get((self.name, id), []) + [own for own in filed if own.written_under]

    def override(self, id: str) -> Override:
        """Return everybody's decisions that apply to the attempt that was marked."""
        work = self._record.work((self.name, id))
        return resolve(
            self.course.overrides.get((self.name, id), ()), work.details if work else None
        )

    def is_own(self, id: str, decision: Decision[Any]) -> bool:
        return decision.id in decision_ids({id: self.entry(id)}).get(id, ())

    def with_entries(self, entries: Mapping[str, Entry]) -> Course:
        """Return the course as these entries would make it, or raise `SetupError`."""
        changed: dict[Owner, Decisions] = {}
        problems = Problems()
        for id, entry in entries.items():
            document = Node(
                {self.name: {id: entry} if entry else {}}, self.own.line_of((self.name, id))
            )
            changed[self.name, id] = self.others_decisions(id)
            for own in entries_in(document, self.own.path, self._schema, problems):
                more = own.decisions(self.course.exercises[self.name], problems)
                changed[self.name, id] = [*changed[self.name, id], *more]
        if problems:
            raise SetupError(" ".join(problems.messages))
        overrides = {**self.course.overrides, **anchored(self._record, changed, saves=False)}
        return replace(self.course, overrides=overrides)

    def decide(self, entries: Mapping[str, Entry]) -> None:
        """Save the entries in the marker's file, if all of them are sound."""
        course = self.with_entries(entries)
        for id in entries.keys() - {WHOLE_ASSIGNMENT}:
            # This refuses a repair that does not fit, before it can stop a later run.
            submission = self.marked.submission(id, course)
            if submission and update.misfits(submission, course):
                raise SetupError(f"{id} has no program. Set its mark instead.")
        self.own.update({(self.name, id): entry for id, entry in entries.items()})

        sources = self.marked.marking.sources
        path = str(self.own.path.resolve())
        kept = {id: ids for id, ids in sources.decisions.get(path, {}).items() if id not in entries}
        sources = replace(
            sources, decisions={**sources.decisions, path: kept | decision_ids(entries)}
        )
        self.marked.course, self.marked.marking = (
            course,
            replace(self.marked.marking, sources=sources),
        )

    def preview(self, id: str, entry: Entry) -> SubmissionResult | None:
        """Return the result that this entry would give, or None if that takes a run to find out."""
        course = self.with_entries({id: entry})
        if not (submission := self.marked.submission(id, course)):
            return None
        if not submission.program:
            return score(submission, None, course)
        how_it_is_run = _how_it_is_run(submission, course)
        current = self.marked.submission(id)
        if not current or how_it_is_run != _how_it_is_run(current, self.course):
            return None
        runs = self._judged(id, how_it_is_run)
        return score(submission, runs, course) if runs else None

    def _judge(self, id: str, how_it_is_run: str) -> ProgramRuns | None:
        """Return a program's judged runs. `how_it_is_run` only keeps the cache of these right."""
        submission = self.marked.submission(id)
        return self.marked.judged_runs(submission) if submission else None


class Session:
    def __init__(self, record: Record, marker: str) -> None:
        self.record, self.out, self.marker = record, record.folder, marker
        self.lock = threading.RLock()
        self.results: dict[Owner, SubmissionResult] = {}
        self.assignments: dict[str, AssignmentReview] = {}
        self.markings: dict[str, Marking] = {}
        self.steps: list[Step] = []
        self.trouble = ""
        """Why some marks or reports are not up to date."""
        self.changes = 0
        """It grows whenever a result does, so that a pause in the marking can be noticed."""
        self._changes_exported = -1
        self._result_digests: dict[Owner, str] = {}
        self._record_version: object = None
        self._course_files: list[CourseFiles] = []
        self._course_stamp: Stamp = {}
        self._watched: list[Path] = []
        self._needs_scoring = True
        self.refresh()

    @contextlib.contextmanager
    def deciding(self) -> Iterator[None]:
        """Keep this marker's other apps from writing their file while a request changes it."""
        with contextlib.ExitStack() as locks:
            for folder in sorted({review.own.path.parent for review in self.assignments.values()}):
                locks.enter_context(marker_lock(folder, self.marker))
            yield

    def refresh(self) -> None:
        """Take in whatever another program or person has changed, and score what is outdated."""
        # SQLite changes this number when any other connection writes.
        if (version := self.record.query("PRAGMA data_version")) != self._record_version:
            markings = self.record.markings()
            if _runs_of(markings) != _runs_of(self.markings):
                self._course_stamp = {}
            self._read_results()
            self.markings, self._record_version, self._needs_scoring = markings, version, True
        if not self._course_stamp or self._stamp_of_course() != self._course_stamp:
            self._load_course()
        self._score_outdated()

    def decide(self, assignment: str, entries: Mapping[str, Entry], label: str) -> None:
        earlier = {id: self.assignments[assignment].entry(id) for id in entries}
        try:
            self._save(self.assignments[assignment], entries)
        except UnsoundKeyError as error:
            self._save(self.assignments[assignment], earlier)
            raise SetupError(f"That answer would fail the reference itself. {error}") from error
        self.steps.append(Step(label, assignment, earlier, dict(entries)))

    def undo(self) -> Step:
        step = self.steps[-1]
        review = self.assignments.get(step.assignment)
        if not review or any(review.entry(id) != entry for id, entry in step.later.items()):
            self.steps.clear()
            raise SetupError("Your file has changed since. Remove the decision from its page.")
        self._save(review, step.earlier)
        return self.steps.pop()

    def write_class_reports(self) -> None:
        """Write the reports that cover the whole class, if any result has changed.

        The slow part is done without `lock`, and is thrown away if a decision comes meanwhile.
        """
        with self.lock:
            changes = self.changes
            if changes == self._changes_exported or self._needs_scoring:
                return
            if exports.has_current_reports(self.record):
                self._changes_exported = changes
                return
            state = exports.state_of(self.record)
            self._read_results()
            results = self.record.results(self.results.values())
        reports = exports.render_class_reports(results)
        with self.lock:
            try:
                with open_store(self.out, wait=_SECONDS_FOR_THE_LOCK):
                    if state == exports.state_of(self.record):
                        exports.save_class_reports(self.record, OwnFiles(self.out), reports)
                        self._changes_exported, self.trouble = changes, ""
            except GraderError as error:
                self.trouble = f"The reports are not up to date. {error}"

    def _save(self, review: AssignmentReview, entries: Mapping[str, Entry]) -> None:
        review.decide(entries)
        self._course_stamp |= _stamp([review.own.path])
        if WHOLE_ASSIGNMENT in entries:
            # Such an answer can change the keys.
            self._load_course()
        self._needs_scoring = True
        self._score_outdated()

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
        if not self.markings and not self.results:
            raise no_results(self.out)
        files = {name: m.sources.course_files(self.out) for name, m in self.markings.items()}
        self._course_files = list(files.values())
        self._watched = [own.config for own in files.values()]
        for name, own in files.items():
            self._watched += marking_programs(own.config, name)
            if times := self.markings[name].sources.times:
                self._watched.append(self.markings[name].sources.locate(times, self.out))
        stamp = self._stamp_of_course()

        own_files: dict[Path, DecisionsFile] = {}
        assignments = {}
        for name in files:
            folder = decisions_folder(files[name])
            if folder not in own_files:
                own_files[folder] = DecisionsFile(folder, self.marker)
            assignments[name] = AssignmentReview(name, self.record, own_files[folder])
        self.assignments, self._course_stamp, self._needs_scoring = assignments, stamp, True

    def _score_outdated(self) -> None:
        """Score each student whose result is not current. If one can't be, `trouble` says why."""
        if not self._needs_scoring:
            return
        try:
            with open_store(self.out, wait=_SECONDS_FOR_THE_LOCK) as store:
                is_run_since = _runs_of(self.record.markings()) != _runs_of(self.markings)
                if is_run_since or self._stamp_of_course() != self._course_stamp:
                    # The next request loads what has changed, and comes back here.
                    return
                failures = [self._score(review, store) for review in self.assignments.values()]
        except StoreInUseError:
            self.trouble = "Your decisions are saved. The marks will follow once `grader run` ends."
            return
        failure = next(filter(None, failures), "")
        self._needs_scoring = bool(failure)
        self.trouble = failure and f"Your decisions are saved, but some marks lack them. {failure}"

    def _score(self, review: AssignmentReview, store: RunStore) -> str:
        """Bring one assignment up to date. Return why a student could not be scored, if so."""
        record, marked, failure = self.record, review.marked, ""
        # `grader run` has checked every setup that needed it, and gave `error` where one failed.
        working = {
            (r.assignment, r.language)
            for r in self.results.values()
            if r.status is not Status.ERROR
        }
        scored = []
        outdated = record.outdated(review.name, marked.marking.sources, marked.tools_hash)
        for id, inputs in outdated.items():
            # One student's failure must not hold up the others, or keep the marker from undoing.
            try:
                scored.append(marked.mark(id, inputs, store, working))
            except GraderError as error:
                failure = str(error)
            except Exception as error:
                logger.exception("Scoring %s failed", printable(id))
                failure = f"The grader failed on {id}: {error!r}"

        earlier = list(self.results)
        with record.transaction():
            marked.course = update.save_marked(record, scored, marked.course)
            self._read_results()
            own = [result for result in self.results.values() if result.assignment == review.name]
            questions = update.assignment_questions(review.name, own, marked.marking, marked.course)
            marking = replace(marked.marking, questions=questions)
            if marking != record.markings()[review.name]:
                record.save_marking(review.name, marking)
                self.changes += 1
            self.markings[review.name] = marking
        try:
            exports.export_changes(record, [one.owner for one in scored], earlier)
        except GraderError as error:
            failure = str(error)
        return failure

    def _stamp_of_course(self) -> Stamp:
        paths = list(self._watched)
        for files in self._course_files:
            paths += [*files.decisions, *case_files(files.cases)]
        return _stamp(paths)


def _how_it_is_run(submission: Submission, course: Course) -> str:
    """Return a text that changes with anything that would give the student other runs."""
    override = course.override_for(submission)
    deciding = [d.id for d in override.applied if d.key in ("repair", "recipe")]
    return " ".join([submission.files_digest, *deciding])


def _runs_of(markings: Mapping[str, Marking]) -> dict[str, object]:
    """Return a value that changes whenever `grader run` marks one of the assignments."""
    return {name: marking.marked_at for name, marking in markings.items()}


def _stamp(paths: Iterable[Path]) -> Stamp:
    """Return a value that changes when one of the files does."""
    stamp: Stamp = {}
    for path in paths:
        with contextlib.suppress(OSError):
            status = path.stat()
            stamp[path.resolve()] = (status.st_mtime_ns, status.st_size, status.st_ino)
    return stamp
