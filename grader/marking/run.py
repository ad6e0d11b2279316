"""Carries out `grader run`, from a class's files to its reports. Start at `mark_class`."""

import contextlib
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from pathlib import Path

from rich.console import Console

from grader.assignments.registry import default_registry
from grader.course.course import Course
from grader.course.files import CourseFiles
from grader.course.loading import load_term
from grader.course.overrides import in_force, withdraws
from grader.intake.submission import Submission
from grader.intake.upload import Upload
from grader.lms.layout import Layout
from grader.marking import update
from grader.marking.class_list import ClassList, read_class, read_layout
from grader.marking.context import Context
from grader.marking.driver import Driver, prepare_tools
from grader.marking.other_assignments import follow_the_term
from grader.marking.sequence import has_something_right
from grader.model.findings import Role, with_role
from grader.model.questions import WHOLE_ASSIGNMENT
from grader.model.results import Owner, Results, SubmissionResult
from grader.model.runs import Tools
from grader.record import exports
from grader.record.attempts import KeptAttempt, counted_attempt, merge_attempts
from grader.record.folder import open_record, require_same_class, require_same_sources
from grader.record.record import FILE_NAME, FROM_TIMES, Marking, Record
from grader.record.sources import (
    Reading,
    Sources,
    configured_assignments,
    listing_digest,
    take_sources,
)
from grader.reports.console import ProgressDisplay, make_console, warn
from grader.reports.own_files import OwnFiles
from grader.runner.pool import LocalPool, Pool
from grader.runner.store import RunStore, open_store
from grader.util import cache
from grader.util.errors import SetupError, requiring_extra
from grader.util.files import shown_path
from grader.util.hashing import digest
from grader.util.text import counted, listed, squashed

# `grader review` holds the folder's lock for a moment at a time.
_SECONDS_FOR_THE_LOCK = 3
_UNFINISHED = "unfinished fresh run"
_SEARCHES_AT_A_TIME = 32


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    submissions: Path
    out: Path
    assignment: str | None = None
    times: Path | None = None
    lms: str | None = None
    sandbox: str = "auto"
    jobs: int | None = None
    scheduler: str | None = None
    fresh: bool = False
    replace: bool = False
    add: bool = False
    """The submissions are only some of the class, and join those that are in the record."""
    is_in_place: bool = False
    """True if the added submissions are in the class's own folder, with all their attempts."""
    config_given: bool = False
    cases_given: bool = False
    """Whether --config and --cases were given. If so, they may differ from the last run's."""


@dataclass(frozen=True)
class MarkedClass:
    results: Results
    """The results of the assignments that this run marked."""
    earlier: Mapping[Owner, SubmissionResult]
    """The results that the output folder held before."""


def mark_class(files: CourseFiles, options: RunOptions) -> MarkedClass:
    """Read a class, add its attempts to the record, mark what has changed, and write reports."""
    out, root = options.out, options.submissions
    _require_apart_from_the_course(out, files)
    names = [*default_registry().named, *configured_assignments(files.config)]
    reading = Reading(listing_digest(root, out), options.assignment, options.lms)
    sources = take_sources(files, names, root, reading, options.times, out)

    context = Context(files, options.sandbox, private=[root, out], jobs=options.jobs)
    context.course.require_assignment(options.assignment)
    context.require_cases()
    known = partial(_known_students, options)
    found = read_class(root, context, options.assignment, options.times, out, options.lms, known)
    if options.add:
        _require_a_folder_of_students(root, found, context.course)
    course = context.ready_for_the_marker(found.assignments)
    sandbox = context.sandbox
    exports.prepare_folder(out, found.attempts)

    with (
        open_pool(context, options.scheduler) as pool,
        open_store(out, fresh=options.fresh, wait=_SECONDS_FOR_THE_LOCK) as store,
        sandbox.claim(store.owner),
        open_record(out, may_create=True) as record,
    ):
        run = _Run(
            record, course, found, {name: sources[name] for name in found.assignments}, options
        )
        return MarkedClass(
            run.carry_out(context, pool, store, make_console(stderr=True)), run.earlier
        )


def mark_uploads(
    files: CourseFiles, uploads: list[Upload], root: Path, out: Path, pool: Pool, store: RunStore
) -> list[SubmissionResult]:
    """Do what `mark_class` does for some students' uploads to the site, and return their results.

    `root` is the folder of submissions that they are in. The rest of the class is left as it is.
    """
    names = list(dict.fromkeys(upload.assignment or "" for upload in uploads))
    # The rest of that folder has not been read, so an export must still compare it with the record.
    sources = take_sources(files, names, root, Reading("", None, None), None, out)
    context = Context(files, pool.sandbox_name, private=[root, out], quiet=True)
    found = read_layout(Layout(uploads), context)
    course = context.ready_for_the_marker(found.assignments)
    exports.prepare_folder(out, found.attempts)
    with open_record(out, may_create=True) as record:
        options = RunOptions(submissions=root, out=out, add=True, is_in_place=True)
        run = _Run(record, course, found, sources, options)
        results = run.carry_out(context, pool, store, Console(quiet=True))
    return [result for result in results.submissions if result.owner in found.attempts]


class _Run:
    """The steps of a run that use the record. A step that is stopped leaves it consistent."""

    def __init__(
        self,
        record: Record,
        course: Course,
        found: ClassList,
        sources: dict[str, Sources],
        options: RunOptions,
    ) -> None:
        self._record, self._course, self._found = record, course, found
        self._sources, self._options = sources, options
        self._markings = record.markings()
        self.notices = list(found.notices)
        self._digests = record.result_digests()
        self.earlier = {r.owner: r for r in map(record.result, self._digests) if r}
        self._counted: dict[Owner, Submission | None] = {}
        self._results = dict(self.earlier)
        self._followed: list[Owner] = []
        """Those who were scored again in the folder's other assignments."""
        self.awaiting_hints: dict[Owner, update.Pending] = {}
        """The students who have their marks, but whose search for hints is still to come."""

    def carry_out(self, context: Context, pool: Pool, store: RunStore, console: Console) -> Results:
        """Take each step in turn, and return the results that this run is about."""
        self.add_attempts()
        with ProgressDisplay(console) as progress:
            driver = self.mark_what_has_changed(context, pool, store, progress)
        results = self.export()
        if self.awaiting_hints:
            with ProgressDisplay(console) as progress:
                self.add_hints(driver, pool, progress)
            results = self.export()
        return results

    def add_attempts(self) -> None:
        """Add the download's attempts to the record, and pick the one that counts for everyone."""
        record = self._record
        with record.transaction():
            # A marker who wrote a new decision had not seen this download, so the decision is tied
            # to the student's last result before any new attempt is added.
            for name in self._sources:
                config = Path(self._course.config_file)
                update.take_in_people(record, name, config, self._download_of(name))
            update.with_decisions_tied(record, self._course)
            kept = {name: self._merge(name) for name in self._sources}
            self._replace_unplaced()
            # Students who are new have attempts only now, and `late` and `withdraw` need one.
            self._course = update.with_decisions_tied(record, self._course)

            reader = self._course.reader
            for name, students in kept.items():
                for id, attempts in students.items():
                    self._counted[name, id] = counted_attempt(attempts, self._course, reader)
                self._note_absences(name, students)
            self._check_decisions(kept)
        if record.mended_files:
            damaged = counted(record.mended_files, "damaged file")
            warn(f"{record.folder / FILE_NAME} held {damaged}, now replaced from the submissions.")

    def mark_what_has_changed(
        self, context: Context, pool: Pool, store: RunStore, progress: ProgressDisplay
    ) -> Driver:
        """Mark the students with outdated results, save the results, and return the driver."""
        record, course = self._record, self._course
        tools = prepare_tools(filter(None, self._counted.values()), pool, progress, cache)
        markings = {name: self._new_marking(name, tools, store) for name in self._sources}
        pending = self._outdated(markings)
        rerun_through = self._start_afresh(store, progress) if self._options.fresh else 0
        update.carry_over_recipes(record, pending.values(), course, store, tools)

        driver = Driver(lambda: pool, store, tools, progress, rerun_through)
        for owner in self._counted.keys() - pending.keys():
            if result := self.earlier.get(owner):
                driver.reused_runs += len(result.cases)
                if has_something_right(result):
                    driver.working_setups.add((result.assignment, result.language))
        confirm = partial(context.confirm_answers, course, store)
        marked = update.mark_pending(pending, course, driver, confirm)
        if not (self._options.fresh and driver.faulted):
            store.put(_UNFINISHED, "")

        with record.transaction():
            course = update.save_marked(record, marked, course)
            self._read_results()
            for name, marking in markings.items():
                own = [result for result in self._results.values() if result.assignment == name]
                questions = update.assignment_questions(name, own, marking, course)
                record.save_marking(name, replace(marking, questions=questions))
            record.save_heading(self._heading(tools))
            if marked or self._results.keys() != self.earlier.keys():
                record.drop_unused_files()
        pending |= self._settle_the_term(markings, driver, store)
        self._read_results()
        record.save_heading(self._heading(tools))
        self.awaiting_hints = {owner: pending[owner] for owner in sorted(driver.awaiting_hints)}
        return driver

    def add_hints(self, marked_by: Driver, pool: Pool, progress: ProgressDisplay) -> None:
        """Search for the lines at fault, and save each result again with its hints."""
        owners, began = list(self.awaiting_hints), time.monotonic()
        progress.step(
            f"The marks are in {shown_path(self._options.out / 'marks.csv')}. "
            f"Looking for the faulty line in {counted(len(owners), 'program')}."
        )
        progress.expect(len(owners), unit="programs")
        # Each step of a search waits for the last, and a cluster would open a sandbox for each.
        driver = marked_by.for_hints(LocalPool(pool.local_sandbox, pool.local_slots))
        # A driver holds the runs of all its programs in memory until their searches are over.
        size = _SEARCHES_AT_A_TIME * pool.local_slots
        for start in range(0, len(owners), size):
            pending = {owner: self.awaiting_hints[owner] for owner in owners[start : start + size]}
            marked = update.mark_pending(pending, self._course, driver, on_each=progress.advance)
            with self._record.transaction():
                update.save_marked(self._record, marked, self._course)
        self._read_results()
        found = sum(bool(with_role(self._results[o].findings, Role.HINT)) for o in owners)
        progress.step(
            f"Found where to look in {found:,} of them, in {time.monotonic() - began:.1f} s."
        )

    def export(self) -> Results:
        """Write the pages and the reports, and return the results that this run is about."""
        record, files = self._record, OwnFiles(self._record.folder)
        results = record.results(self._results.values())
        ours = [r for r in results.submissions if r.owner in self._counted]
        unplaced = [owner for owner in self._results if not owner[0]]
        current = exports.export_students(
            record, files, {*self._counted, *unplaced, *self._followed}
        )
        exports.remove_leftovers(files, self._sources, current, self.earlier)
        if not exports.has_current_reports(record):
            exports.save_class_reports(record, files, exports.render_class_reports(results))
        return replace(results, submissions=tuple(ours))

    def _settle_the_term(
        self, markings: Mapping[str, Marking], driver: Driver, store: RunStore
    ) -> dict[Owner, update.Pending]:
        """Score again whatever the free late days or people.csv have left outdated in the folder.

        An assignment's free days rest only on earlier ones, so one pass in order settles them all.
        Returns those who were scored again in this run's own assignments.
        """
        record, config = self._record, Path(self._course.config_file)
        term = load_term(config)
        again: dict[Owner, update.Pending] = {}
        for name in term.assignments:
            if name in markings and term.late_days:
                pending = self._pending(name, markings[name], with_unfinished=False)
                if pending:
                    marked = update.mark_pending(pending, self._course, driver)
                    update.save_marked(record, marked, self._course)
                again |= pending
            elif name in self._markings and name not in markings:
                followed = follow_the_term(record, name, config, term, store)
                self._followed += followed.owners
                self.notices += followed.notices
        return again

    def _download_of(self, name: str) -> str | None:
        earlier = self._markings.get(name)
        return earlier.download if self._options.add and earlier else self._found.download

    def _merge(self, name: str) -> dict[str, list[KeptAttempt]]:
        """Save one assignment's attempts, old and new, and return them by student."""
        record, options = self._record, self._options
        found = {
            id: own for (assignment, id), own in self._found.attempts.items() if assignment == name
        }
        # Without a marking, any attempts are left from a first run that was stopped.
        if options.replace or not (options.add or name in self._markings):
            record.forget(name)
        kept = record.attempts(name)
        if marking := record.markings().get(name):
            self._require_continuity(name, marking, kept, found)
        people = self._found.people.get(name, [])
        if options.add:
            renewed = {person.work for person in people} - {None}
            earlier = record.people(name, FROM_TIMES)
            people = people + [own for own in earlier if own.work and own.work not in renewed]
        record.save_people(name, FROM_TIMES, people)

        students = {}
        for id in sorted(kept.keys() | found.keys()):
            is_all_there_is = not options.add or (options.is_in_place and id in found)
            attempts = merge_attempts(
                kept.get(id, ()), found.get(id, ()), is_whole_class=is_all_there_is
            )
            if id in found or options.add or any(attempt.holds_work for attempt in attempts):
                record.save_attempts((name, id), attempts)
                students[id] = attempts
            else:
                record.forget(name, id)
        return students

    def _require_continuity(
        self,
        name: str,
        marking: Marking,
        kept: Mapping[str, list[KeptAttempt]],
        found: Mapping[str, list[KeptAttempt]],
    ) -> None:
        options, before, now = self._options, marking.sources, self._sources[name]
        if not options.add:
            source = before.submissions and str(before.locate(before.submissions, options.out))
            is_elsewhere = bool(source) and source != now.submissions
            last_attempts = {id: attempts[-1].details for id, attempts in found.items()}
            require_same_class(name, kept, last_attempts, is_elsewhere, options.out)
        require_same_sources(
            name,
            marking,
            now,
            options.out,
            config_given=options.config_given,
            cases_given=options.cases_given,
        )

    def _replace_unplaced(self) -> None:
        """Save the uploads whose assignment is not known, and drop those of an earlier run.

        An earlier one stays if this run is about other assignments and lacks that student.
        """
        ids = {id for _, id in self._found.attempts}
        is_marked_again = not self._options.add and not self._markings.keys().isdisjoint(
            self._sources
        )
        for id in self._record.attempts(None):
            if is_marked_again or id in ids:
                self._record.forget(None, id)
        for owner, attempts in self._found.attempts.items():
            if not owner[0]:
                self._record.save_attempts(owner, attempts)
                self._counted[owner] = counted_attempt(attempts, self._course, self._course.reader)

    def _note_absences(self, name: str, students: Mapping[str, list[KeptAttempt]]) -> None:
        """Tell the marker who has no attempt left, and whose attempt only the record holds."""
        if withdrawn := [id for id in students if not self._counted[name, id]]:
            self.notices.append(
                f"{name}: there is no mark for {listed(withdrawn, most=10)}, because every attempt "
                "has been withdrawn. To undo that, remove withdraw from the file of decisions."
            )
        ids = []
        for id, attempts in students.items():
            submission = self._counted[name, id]
            listed_now = {attempt.details.files_digest for attempt in attempts if attempt.is_listed}
            if submission and submission.files_digest not in listed_now:
                ids.append(id)
        if ids and not self._options.add:
            self.notices.append(
                f"{name}: the attempt that counts for {listed(ids, most=10)} is not in "
                f"{shown_path(self._options.submissions)}, so the copy from an earlier run was "
                "marked. To leave it out, write the decision withdraw: {reason: …}"
            )

    def _check_decisions(self, kept: Mapping[str, Mapping[str, list[KeptAttempt]]]) -> None:
        """Refuse a decision that would otherwise be lost in silence."""
        errors = []
        for (name, id), written in self._course.overrides.items():
            decisions = [own for own in in_force(written) if not own.is_a_removal]
            if not name or name not in kept or id == WHOLE_ASSIGNMENT or not decisions:
                continue
            place = decisions[0].place
            if id not in kept[name]:
                hint = self._record.names(name).hint(id)
                if all(decision.key == "extension" for decision in decisions):
                    message = f"{id} has an extension for {name}, and has not handed in."
                    self.notices.append(f"{place}: {message}{hint}")
                else:
                    errors.append(f"{place}: nobody has the id {id} in {name}.{hint}")
                continue
            for decision in decisions:
                fits = any(withdraws(decision, attempt.details) for attempt in kept[name][id])
                if decision.key == "withdraw" and not fits:
                    errors.append(
                        f"{decision.place}: {id} has no attempt {decision.about} to withdraw. "
                        "Correct this decision, or remove it."
                    )
            if submission := self._counted[name, id]:
                errors += update.misfits(submission, self._course)
        if errors:
            raise SetupError("\n".join(errors))

    def _new_marking(self, name: str, tools: Tools, store: RunStore) -> Marking:
        marking = Marking(
            self._sources[name],
            tools,
            store.id,
            self._found.download,
            self._found.is_timed,
            marked_at=datetime.now().astimezone(),
        )
        earlier = self._markings.get(name)
        if not (self._options.add and earlier):
            return marking
        # The class as a whole is still the one that was read before.
        before = earlier.sources.as_now(name, self._options.out)
        sources = replace(marking.sources, submissions=before.submissions, reading=before.reading)
        if before.times:
            sources = replace(
                sources, times=before.times, times_digest=earlier.sources.times_digest
            )
        return replace(
            marking, sources=sources, download=earlier.download, is_timed=earlier.is_timed
        )

    def _outdated(self, markings: Mapping[str, Marking]) -> dict[Owner, update.Pending]:
        pending = {}
        for owner, submission in self._counted.items():
            if not owner[0]:
                pending[owner] = update.Pending(submission, "", lambda language: "")
        for name, marking in markings.items():
            if self._options.fresh:
                self._record.make_outdated(name)
            pending |= self._pending(name, marking, with_unfinished=True)
        return pending

    def _pending(
        self, name: str, marking: Marking, *, with_unfinished: bool
    ) -> dict[Owner, update.Pending]:
        tools = update.tools_hash(self._course.exercises[name], marking)
        outdated = self._record.outdated(
            name, marking.sources, tools, with_unfinished=with_unfinished
        )
        pending: dict[Owner, update.Pending] = {}
        for id, inputs in outdated.items():
            pending[name, id] = update.Pending(self._counted[name, id], inputs, tools)
        return pending

    def _start_afresh(self, store: RunStore, progress: ProgressDisplay) -> int:
        """Note in the store that a --fresh run has begun, and return the last run to ignore.

        A fresh run that was stopped goes on, like any other, when its command is repeated.
        """
        cohort = digest([(owner, own and own.version) for owner, own in self._counted.items()])
        unfinished, _, rerun_through = (store.get(_UNFINISHED) or "").partition(" ")
        if unfinished == cohort:
            progress.step("Continuing the last --fresh run, which did not finish.")
            return int(rerun_through)
        store.put(_UNFINISHED, f"{cohort} {store.runs_so_far()}")
        return store.runs_so_far()

    def _read_results(self) -> None:
        """Read the record's results, apart from those that were read before and are unchanged."""
        digests, results = self._record.result_digests(), {}
        for owner, now in digests.items():
            is_unchanged = self._digests.get(owner) == now
            if result := self._results[owner] if is_unchanged else self._record.result(owner):
                results[owner] = result
        self._results, self._digests = results, digests

    def _heading(self, tools: Tools) -> Results:
        """Return what the reports say about this run as a whole."""
        toolchains, other_downloads, notices = dict(tools.toolchains), {}, list(self.notices)
        markings = self._record.markings()
        with_results = {assignment for assignment, _ in self._results}
        for name, marking in markings.items():
            if name in self._sources:
                continue
            if name in with_results:
                other_downloads[name] = marking.download
                toolchains = {**marking.tools.toolchains, **toolchains}
            else:
                notices.append(f"results.json has lost the results for {name}. Mark it again.")
        download = (
            markings[next(iter(self._sources))].download if self._sources else self._found.download
        )
        return Results(
            self._course.config_file,
            self._course.cases_path,
            tools.sandbox,
            toolchains,
            (),
            download,
            tuple(notices),
            other_downloads,
        )


def _known_students(options: RunOptions, assignment: str) -> list[Submission]:
    """Return the last attempt of each student who is in the record already."""
    if options.replace or not (options.out / FILE_NAME).exists():
        return []
    with open_record(options.out, may_create=True) as record:
        return [attempts[-1].details for attempts in record.attempts(assignment).values()]


def _require_a_folder_of_students(root: Path, found: ClassList, course: Course) -> None:
    """Refuse one student's own folder, since each of its files would be added as a student."""
    programs = {squashed(name) for name in ("main", *course.main_names.values())}
    for _, id in found.attempts:
        if squashed(id) in programs:
            raise SetupError(
                f"{shown_path(root)} holds {id}, so it looks like one student's work. Put it in a "
                "folder of its own, and give that folder with --add."
            )


def _require_apart_from_the_course(out: Path, files: CourseFiles) -> None:
    for place in (files.cases, *files.decision_places):
        if out.resolve().is_relative_to(place.resolve()):
            raise SetupError(f"{shown_path(place)} is the course's. Choose another --out.")


@contextlib.contextmanager
def open_pool(context: Context, scheduler: str | None) -> Iterator[Pool]:
    if not scheduler:
        yield context.pool
        return
    with requiring_extra("cluster"):
        from grader.runner.cluster import ClusterPool, connect
    with contextlib.closing(connect(scheduler)) as client:
        context.announce("Cluster", scheduler)
        yield ClusterPool(client, context.sandbox, context.course.base_image, context.jobs, warn)
