"""An output folder under review. It keeps the results in step with the files of decisions.

The caller holds `lock` throughout a request. The folder's own lock is held only while scoring or
writing, so `grader run` can be given meanwhile; its results are then read in.
"""

import logging
import threading
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from grader.course.files import CourseFiles
from grader.marking.history import read_history, write_history
from grader.marking.marked_assignment import files_of, recorded_inputs
from grader.marking.staleness import review_decisions, treat_as_new
from grader.model.results import Owner, SubmissionResult
from grader.reports import file_names, results_json
from grader.reports.folder import render_class_reports
from grader.reports.html import pages
from grader.reports.own_files import OwnFiles
from grader.review.assignment_review import AssignmentReview
from grader.review.decisions_file import DecisionsFile, Entry, decisions_folder
from grader.runner.store import RunStore, StoreInUseError, open_store
from grader.util.errors import GraderError, SetupError
from grader.util.hashing import digest
from grader.util.text import printable

logger = logging.getLogger(__name__)

Stamp = dict[Path, tuple[int, int]]


class Step(NamedTuple):
    """What it takes to undo one answer."""

    label: str
    assignment: str
    earlier: dict[str, Entry]
    later: dict[str, Entry]


class Session:
    def __init__(self, out: Path, marker: str) -> None:
        self.out, self.marker = out, marker
        self.lock = threading.RLock()
        self.steps: list[Step] = []
        self.trouble = ""
        """Why some marks or reports are not up to date."""
        self.changes = self.changes_written = 0
        self._course_files: list[CourseFiles] = []
        self._course_stamp: Stamp = {}
        self._load_results()
        self._load_decisions()
        self._score_outdated()

    def refresh(self) -> None:
        """Takes in whatever another program or person has changed."""
        if _stamp([self.out / results_json.FILE_NAME]) != self._results_stamp:
            self._load_results()
            self._load_decisions()
        elif self._stamp_of_course() != self._course_stamp:
            self._load_decisions()
        self._score_outdated()

    def decide(self, assignment: str, entries: Mapping[str, Entry], label: str) -> None:
        review = self.assignments[assignment]
        earlier = {id: review.entry(id) for id in entries}
        results = [self.results[assignment, id] for id in entries]
        overrides = [review.course.override_for(result) for result in results]
        review.decide(entries)
        for result, before in zip(results, overrides, strict=True):
            after = review.course.override_for(result)
            treat_as_new(result.owner, before, after, self._history)
        self._score_changed(review, entries)
        self.steps.append(Step(label, assignment, earlier, dict(entries)))

    def undo(self) -> Step:
        step = self.steps[-1]
        review = self.assignments.get(step.assignment)
        if not review or any(review.entry(id) != entry for id, entry in step.later.items()):
            self.steps.clear()
            raise SetupError("Your file has changed since. Remove the decision from its page.")
        review.decide(step.earlier)
        self._score_changed(review, step.earlier)
        return self.steps.pop()

    def write_class_reports(self) -> None:
        """The slow part is done without `lock`, and is dropped if a decision comes meanwhile."""
        with self.lock:
            changes, reviews = self.changes, dict(self.assignments)
            if changes == self.changes_written or self._outdated:
                return
            results = replace(self._stored, submissions=tuple(self.results.values()))
        reports = render_class_reports(results)
        inputs = {name: review.inputs() for name, review in reviews.items()}
        with self.lock:
            try:
                with open_store(self.out):
                    if changes != self.changes or not self._is_current():
                        return
                    for name, contents in reports.items():
                        self._own_files.save(self.out / name, contents)
                    self._history.record(inputs)
                    write_history(self._history, self.out)
                    self._results_stamp = _stamp([self.out / results_json.FILE_NAME])
                self.changes_written, self.trouble = changes, ""
            except GraderError as error:
                self.trouble = f"The reports are not up to date. {error}"

    def _score_changed(self, review: AssignmentReview, entries: Mapping[str, Entry]) -> None:
        own = review.own.path
        self._course_stamp = self._course_stamp | _stamp([own])
        self._outdated.update((review.name, id) for id in entries)
        self.changes += 1
        self._score_outdated()

    def _load_results(self) -> None:
        stamp = _stamp([self.out / results_json.FILE_NAME])
        self._stored = results_json.read_results(self.out)
        self._history, self._own_files = read_history(self.out), OwnFiles(self.out)
        self.results: dict[Owner, SubmissionResult] = {r.owner: r for r in self._stored.submissions}
        self._page_paths = file_names.page_paths(list(self.results))
        self._scored_by = {
            name: (inputs.config_digest, inputs.cases_digest)
            for name, inputs in self._history.inputs.items()
        }
        self._outdated: set[Owner] = set()
        self._results_stamp, self._course_stamp = stamp, {}

    def _load_decisions(self) -> None:
        names = self._stored.assignments
        recorded = {name: recorded_inputs(self._history, name, self.out) for name in names}
        self._course_files = [files_of(inputs, self.out) for inputs in recorded.values()]
        stamp = self._stamp_of_course()
        own_files: dict[Path, DecisionsFile] = {}
        assignments = {}
        for name, files in zip(names, self._course_files, strict=True):
            folder = decisions_folder(files)
            own = own_files[folder] = own_files.get(folder) or DecisionsFile(folder, self.marker)
            assignments[name] = AssignmentReview(name, self.out, self._stored, recorded[name], own)
        self.assignments, self._course_stamp = assignments, stamp

        for owner, result in self.results.items():
            if review := assignments.get(result.assignment or ""):
                override = review.course.override_for(result)
                is_current = self._history.scored_with.get(digest(owner)) == override.digest
                if not is_current or self._scored_by[review.name] != review.course_digests:
                    self._outdated.add(owner)
        self._scored_by = {name: review.course_digests for name, review in assignments.items()}
        is_recorded = all(r.inputs() == recorded[name] for name, r in assignments.items())
        self.changes += bool(self._outdated) or not is_recorded

    def _score_outdated(self) -> None:
        """A submission that can't be scored now stays outdated, and `trouble` says why."""
        if not self._outdated:
            return
        try:
            with open_store(self.out) as store:
                if not self._is_current():
                    return
                failures = [self._score(owner, store) for owner in sorted(self._outdated)]
        except StoreInUseError:
            self.trouble = "Your decisions are saved. The marks will follow once `grader run` ends."
            return
        failure = next(filter(None, failures), "")
        self.trouble = failure and f"Your decisions are saved, but some marks lack them. {failure}"

    def _score(self, owner: Owner, store: RunStore) -> str:
        """Returns why it could not be scored, if so. That must not hold up the others, or undo."""
        review = self.assignments[owner[0] or ""]
        try:
            self._take(review, review.marked.score(review.marked.submission(owner[1]), store))
        except GraderError as error:
            return str(error)
        except Exception as error:
            logger.exception("Scoring %s failed", printable(owner[1]))
            return f"The grader failed on {owner[1]}: {error!r}"
        self._outdated.remove(owner)
        return ""

    def _take(self, review: AssignmentReview, result: SubmissionResult) -> None:
        seen = replace(self._stored, submissions=(self.results[result.owner],))
        (result,) = review_decisions([result], review.course, self._history, seen)
        page = pages.student_page(result, review.course).encode()
        self.results[result.owner] = result
        self._own_files.save(self.out / self._page_paths[result.owner], page, durable=False)

    def _is_current(self) -> bool:
        has_our_results = _stamp([self.out / results_json.FILE_NAME]) == self._results_stamp
        return has_our_results and self._stamp_of_course() == self._course_stamp

    def _stamp_of_course(self) -> Stamp:
        return _stamp([p for files in self._course_files for p in (files.config, *files.decisions)])


def _stamp(paths: list[Path]) -> Stamp:
    """Changes when one of the files does."""
    stats = {path.resolve(): path.stat() for path in paths if path.exists()}
    return {path: (stat.st_mtime_ns, stat.st_size) for path, stat in stats.items()}
