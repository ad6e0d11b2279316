"""Checks each upload on the public cases, and then has it marked in full.

The queue is only in memory. When the site starts, it is made again from the uploads on the disk.
Students' results come first: the newest attempts, then older ones, and then the searches for a
faulty line. The hidden cases run only while none of those is waiting.

After a fault of ours, an upload is tried again up to `_MAX_TRIES` times. It then has the status
`error` in the markers' queue, until `grader run` or a restart of the site marks it.
"""

import contextlib
import logging
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import partial
from pathlib import Path

from grader.intake.upload import OnDisk, Upload
from grader.languages.language import Language
from grader.lms import uploads
from grader.lms.layout import find_uploads_of
from grader.marking.context import Context
from grader.marking.public_check import Checked, PublicChecker, Watcher
from grader.marking.run import mark_uploads, open_pool
from grader.model.findings import Verdict
from grader.model.results import Status
from grader.model.runs import BuildFailure, Fault, Outcome, Toolchain
from grader.reports.summary import cases_passed
from grader.review.session import Session
from grader.review.students.checks import Attempt, Check
from grader.review.students.classroom import Classroom
from grader.review.students.turns import Turn, Turns
from grader.runner.job import Job
from grader.runner.job_queue import FollowUp, IsDropped, ShouldStop, never, no_follow_up
from grader.runner.pool import Delivery, LocalPool, Pool, usable_cores
from grader.runner.store import StoreInUseError
from grader.sandbox.base import Announcer, Cache
from grader.util.errors import GraderError
from grader.util.hashing import digest

logger = logging.getLogger(__name__)

_SECONDS_BEFORE_ANOTHER_TRY = 5
_MAX_SECONDS_BETWEEN_TRIES = 120
_MAX_SECONDS_BETWEEN_MARKINGS = 60
_POLL_SECONDS = 0.25
# A check or a marking that fails this often in a row may never work, as when the machine lacks the
# upload's language. The tries take hours, so a sandbox that is down for a while has time to return.
_MAX_TRIES = 100
# A run that reaches a limit counts as at least this long, since one that sleeps uses no CPU.
_SECONDS_FOR_A_LIMIT = 5


class Stage(IntEnum):
    NEWEST, OLDER, HINTS = range(3)


@dataclass
class Progress:
    """An attempt that is in the queue, and how far its check has got."""

    attempt: Attempt
    cases: dict[str, bool | None] = field(default_factory=dict)
    """Whether each case that has been run so far has passed. None means that we can't yet tell."""
    is_running: bool = False
    faults: int = 0
    """How many tries in a row have met a fault of ours."""

    @property
    def holds_up_marking(self) -> bool:
        """Return False if it is failing to run, and its student has handed in again since."""
        folder = self.attempt.folder
        return not self.faults or all(own <= folder for own in folder.parent.glob("[!.]*"))


class _SiteStoppedError(Exception):
    pass


class Workshop:
    def __init__(
        self, classroom: Classroom, session: Session, sandbox: str, scheduler: str | None
    ) -> None:
        self._classroom, self._session = classroom, session
        self._scheduler, self.sandbox_name = scheduler, sandbox
        self._private = [classroom.submissions, classroom.out]
        self.trouble: dict[str, str] = {}
        """Why each assignment's uploads are not being checked or marked, for the staff to read."""
        self._lock = threading.Lock()
        self._queued: dict[Path, Progress] = {}
        self._unmarked: dict[str, dict[Path, int]] = defaultdict(dict)
        """The folders that have unmarked uploads, by assignment, each with its count of uploads."""
        self._failed_markings: Counter[Path] = Counter()
        self._versions: dict[str, str] = {}
        self._loading = threading.Lock()
        self._checkers: dict[str, tuple[str, PublicChecker]] = {}
        self._has_stopped = threading.Event()
        self._opening, self._closing = threading.Lock(), contextlib.ExitStack()
        self._open_pool: Pool | None = None
        self._turns: Turns[Progress] = Turns(usable_cores(), self._take_a_turn)

    @contextlib.contextmanager
    def running(self) -> Iterator[None]:
        """Work in background threads until the `with` block ends."""
        for name in self._classroom.assignments:
            uploads.remove_drafts(self._classroom.submissions / name)
        self._queue_what_is_on_the_disk()
        threading.Thread(target=self._follow_the_course, daemon=True).start()
        marking = threading.Thread(target=self._keep_marking, daemon=True)
        marking.start()
        with self._closing:
            try:
                yield
            finally:
                self._has_stopped.set()
                self._turns.stop()
                marking.join(_SECONDS_BEFORE_ANOTHER_TRY)

    def _pool(self) -> Pool:
        """Open the sandbox when it is first needed, so that the site can start without one."""
        with self._opening:
            if not self._open_pool:
                files, out = self._classroom.files, self._classroom.out
                context = Context(
                    files, self.sandbox_name, private=self._private, quiet=True, inputs_only=True
                )
                with contextlib.ExitStack() as stack:
                    pool = stack.enter_context(open_pool(context, self._scheduler))
                    # A marker's run claims the folder's own name, and removes its containers.
                    stack.enter_context(
                        context.sandbox.claim(digest("uploads", str(out.resolve())))
                    )
                    self._turns.set_slots(pool.count_slots())
                    self._closing.push(stack.pop_all())
                self._open_pool, self.sandbox_name = pool, pool.sandbox_name
            return self._open_pool

    def take_in(self, attempt: Attempt) -> None:
        """Queue an attempt that has just been written to the disk."""
        self._note_unmarked(attempt)
        self._queue(attempt, Stage.NEWEST)

    def progress_of(self, attempt: Attempt) -> Progress | None:
        """Return how far an attempt has got, or None if it is not in the queue."""
        return self._queued.get(attempt.folder)

    def backlog(self, assignment: str) -> tuple[int, int]:
        """Return the number of attempts still to check, and of students still to mark in full."""
        with self._lock:
            queued = sum(own.attempt.assignment == assignment for own in self._queued.values())
            return queued, len(self._unmarked[assignment])

    # The queue

    def _note_unmarked(self, attempt: Attempt) -> None:
        if not attempt.is_a_trial:
            with self._lock:
                unmarked, folder = self._unmarked[attempt.assignment], attempt.folder.parent
                unmarked[folder] = unmarked.get(folder, 0) + 1

    def _queue(self, attempt: Attempt, stage: Stage) -> None:
        with self._lock:
            if attempt.folder in self._queued:
                return
            progress = self._queued[attempt.folder] = Progress(attempt)
        turn = Turn(attempt.folder.parent, progress, stage)
        self._turns.add(turn, puts_off_others=stage is Stage.NEWEST)

    def _queue_what_is_on_the_disk(self) -> None:
        """Queue the attempts that lack a check, at the start and whenever an assignment changes."""
        classroom = self._classroom
        for name in classroom.assignments:
            version, is_the_start = classroom.version_of(name), name not in self._versions
            if self._versions.get(name) == version:
                continue
            self._versions[name] = version
            for root in (classroom.submissions, classroom.out / "trials"):
                if root != classroom.submissions or not classroom.is_elsewhere(name):
                    for folder in sorted((root / name / uploads.FOLDER).glob("[!.]*")):
                        self._queue_folder(name, folder, is_the_start=is_the_start)

    def _queue_folder(self, name: str, folder: Path, *, is_the_start: bool) -> None:
        try:
            receipts = uploads.receipts_in(folder)
        except (GraderError, OSError) as error:
            self._report(name, error)
            return
        is_a_trial = not folder.is_relative_to(self._classroom.submissions)
        for receipt in reversed(receipts):
            attempt = Attempt(name, folder / receipt.name, receipt, is_a_trial)
            check, is_newest = self._classroom.checks.of(attempt), receipt is receipts[-1]
            if is_newest and is_the_start:
                self._note_unmarked(attempt)
            if is_newest and check.course_version != self._versions[name]:
                self._queue(attempt, Stage.NEWEST)
            elif not check.course_version:
                self._queue(attempt, Stage.OLDER)
            elif is_newest and check.awaits_hints:
                self._queue(attempt, Stage.HINTS)

    def _follow_the_course(self) -> None:
        for name in self._classroom.assignments:
            # Answer keys can be slow to make, and the first upload should not wait for them.
            if not self._classroom.is_elsewhere(name) and not self._classroom.is_released(name):
                with contextlib.suppress(GraderError):
                    self._checker(name)
                    self._pool()
        while not self._has_stopped.wait(_POLL_SECONDS):
            try:
                self._classroom.refresh()
                self._queue_what_is_on_the_disk()
                # An extension that is written by hand must reach a student while no marker is here.
                with contextlib.suppress(GraderError), self._session.lock:
                    self._session.refresh()
            except Exception:
                logger.exception("Taking in the course's changes failed")

    # The public check

    def _checker(self, name: str) -> tuple[str, PublicChecker]:
        """Return an assignment's checker, with the version of the course that it is for."""
        version = self._classroom.version_of(name)
        if self._checkers.get(name, ("",))[0] != version:
            with self._loading:
                if self._checkers.get(name, ("",))[0] != version:
                    files = self._classroom.files_of(name)
                    checker = PublicChecker(files, name, self.sandbox_name, self._private)
                    self._checkers[name] = version, checker
        return self._checkers[name]

    def _take_a_turn(self, turn: Turn[Progress]) -> list[Turn[Progress]]:
        """Start or resume an attempt's check. Return the turn again if more is to be done."""
        progress, name = turn.work, turn.work.attempt.assignment
        progress.is_running = True
        try:
            has_more = self._check(turn)
        except StoreInUseError:
            # `grader run` is using the folder, which is not a fault.
            turn.not_before, has_more = time.monotonic() + 1, True
        except Exception as error:
            self._report(name, error)
            has_more = self._plan_another_try(turn)
        progress.is_running = False
        if not has_more:
            with self._lock:
                del self._queued[progress.attempt.folder]
        return [turn] if has_more else []

    def _check(self, turn: Turn[Progress]) -> bool:
        """Run an attempt's public cases, and store its page. Return True if more is to be done."""
        progress, checks = turn.work, self._classroom.checks
        attempt, with_hints = progress.attempt, turn.stage is Stage.HINTS
        version, checker = self._checker(attempt.assignment)
        read = uploads.attempt_in(OnDisk(attempt.folder), attempt.receipt)
        id = f"trial by {attempt.receipt.id}" if attempt.is_a_trial else attempt.receipt.id
        # Each step of a search waits for the last, and a cluster would open a sandbox for each.
        pool = self._pool()
        if with_hints or not self._scheduler:
            pool = LocalPool(pool.local_sandbox, 1)
        watcher = Watcher(
            partial(self._charge, turn),
            progress.cases.__setitem__,
            partial(self._turns.should_give_way, turn),
        )
        with self._session.store.opened() as store:
            upload = Upload(id, (read,), attempt.assignment)
            checked = checker.check(upload, pool, store, watcher, with_hints=with_hints)
        if checked.has_our_fault and turn.has_given_way:
            return True
        if checked.has_our_fault:
            raise GraderError(_reason_for_the_fault(checked))

        earlier, check = checks.of(attempt), _summed_up(checked)
        check.course_version = version
        was_delayed = bool(progress.faults) and not earlier.course_version
        check.had_our_fault = earlier.had_our_fault or was_delayed
        # Only the newest attempt is worth a search for its faulty line.
        check.awaits_hints = checked.awaits_hints and turn.stage is Stage.NEWEST
        checks.save(attempt, check, checked.page)
        progress.faults = 0
        self.trouble.pop(attempt.assignment, None)
        if check.awaits_hints:
            turn.stage = Stage.HINTS
        return check.awaits_hints or version != self._classroom.version_of(attempt.assignment)

    def _charge(self, turn: Turn[Progress], outcome: Outcome) -> None:
        run = outcome.run if isinstance(outcome, BuildFailure) else outcome
        if not isinstance(run, Fault):
            self._turns.charge(turn, max(run.cpu_seconds, _SECONDS_FOR_A_LIMIT if run.limit else 0))

    def _plan_another_try(self, turn: Turn[Progress]) -> bool:
        """Note a fault of ours, and delay the turn. Return False if it is time to give up."""
        progress, checks = turn.work, self._classroom.checks
        seconds = _SECONDS_BEFORE_ANOTHER_TRY * 2 ** (progress.faults // 3)
        turn.not_before = time.monotonic() + min(seconds, _MAX_SECONDS_BETWEEN_TRIES)
        has_more = progress.faults + 1 < _MAX_TRIES
        check = checks.of(progress.attempt)
        # A student who already has their results has lost nothing, so the attempt still counts.
        check.had_our_fault |= not check.course_version
        check.awaits_hints &= has_more
        with contextlib.suppress(GraderError):
            checks.save(progress.attempt, check)
        progress.faults += 1
        return has_more

    def _report(self, name: str, error: Exception) -> None:
        is_expected = isinstance(error, GraderError | OSError)
        message = str(error) if is_expected else "The grader failed. The server's log says why."
        if self.trouble.get(name) != message and not self._has_stopped.is_set():
            logger.error("%s: %s", name, error, exc_info=None if is_expected else error)
        self.trouble[name] = message

    # The full marking

    def _keep_marking(self) -> None:
        pause = _POLL_SECONDS
        while not self._has_stopped.wait(pause):
            began, has_failed = time.monotonic(), False
            for name in self._classroom.assignments:
                try:
                    self._mark(name)
                except (_SiteStoppedError, StoreInUseError):
                    pass
                except Exception as error:
                    self._report(name, error)
                    has_failed = True
            # Each marking writes the class's reports, so it may take only half of the time.
            pause = max(_POLL_SECONDS, min(time.monotonic() - began, _MAX_SECONDS_BETWEEN_MARKINGS))
            if has_failed:
                pause = _MAX_SECONDS_BETWEEN_MARKINGS / 2

    def _mark(self, name: str) -> None:
        """Add an assignment's new uploads to the record, and mark them as `grader run` does."""
        classroom, session = self._classroom, self._session
        with self._lock:
            busy = {
                own.attempt.folder.parent for own in self._queued.values() if own.holds_up_marking
            }
            due = {own: n for own, n in self._unmarked[name].items() if own not in busy}
        if not due or self._turns.is_busy:
            return
        found = find_uploads_of(due, classroom.submissions, name)
        pool = _LowPriorityPool(self._pool(), self._wait_for_the_students)
        with session.scoring_paused(name), session.store.opened() as store:
            files = classroom.files_of(name)
            results = mark_uploads(files, found, classroom.submissions, classroom.out, pool, store)
        if any(result.status is Status.ERROR for result in results):
            self._failed_markings.update(due.keys())
            self._forget(
                name, {f: n for f, n in due.items() if self._failed_markings[f] >= _MAX_TRIES}
            )
            raise GraderError("Some uploads could not be marked. The queue of questions says why.")
        self._forget(name, due)
        self.trouble.pop(name, None)

    def _forget(self, name: str, marked: Mapping[Path, int]) -> None:
        """Take these folders off the list to mark, unless another upload has come meanwhile."""
        with self._lock:
            for folder, count in marked.items():
                self._failed_markings.pop(folder, None)
                if self._unmarked[name][folder] == count:
                    del self._unmarked[name][folder]

    def _wait_for_the_students(self) -> None:
        while not self._has_stopped.is_set():
            if not self._turns.is_busy:
                return
            time.sleep(_POLL_SECONDS)
        raise _SiteStoppedError


class _LowPriorityPool:
    """A `Pool` that calls `wait` before each case, so that the students' checks go first."""

    def __init__(self, pool: Pool, wait: Callable[[], None]) -> None:
        self._pool, self._wait = pool, wait
        self.sandbox_name = pool.sandbox_name
        self.local_sandbox, self.local_slots = pool.local_sandbox, pool.local_slots

    def count_slots(self) -> int:
        return self._pool.count_slots()

    def toolchain(self, language: Language, announce: Announcer, cache: Cache | None) -> Toolchain:
        return self._pool.toolchain(language, announce, cache)

    def run(
        self,
        jobs: Sequence[Job],
        should_stop: ShouldStop = never,
        is_dropped: IsDropped = never,
        follow_up: FollowUp = no_follow_up,
    ) -> Generator[Delivery, None, None]:
        def after_waiting() -> bool:
            self._wait()
            return should_stop()

        return self._pool.run(jobs, after_waiting, is_dropped, follow_up)


def _summed_up(checked: Checked) -> Check:
    result = checked.result
    if not result:
        return Check(summary="The program was found. There are no public cases to run")
    if not result.cases:
        return Check(summary="No program could be run", has_program=False)
    has_passed = all(case.verdict is Verdict.PASS for case in result.cases)
    return Check(summary=cases_passed(result.cases, "public case"), has_passed=has_passed)


def _reason_for_the_fault(checked: Checked) -> str:
    for case in checked.result.cases if checked.result else ():
        if case.verdict is Verdict.ERROR:
            return case.cause.message
    return "An upload could not be read or run."
