"""Reopens an assignment that has been marked, to look at its runs or to score it again.

The web app and `grader show --case` use this. They need the output folder and the course, but not
the download.
"""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from grader.course.course import Course, Runnable
from grader.intake.submission import Submission
from grader.languages.language import Language
from grader.lms.names import Names
from grader.marking import update
from grader.marking.context import Context, FailedCases
from grader.marking.driver import Driver, Setup, with_toolchain
from grader.marking.offers import main_files
from grader.marking.preview import Preview
from grader.marking.stored_program import StoredProgram
from grader.model.cases import Case
from grader.model.questions import WHOLE_ASSIGNMENT
from grader.model.runs import Command, Outcome
from grader.record.attempts import counted_attempt
from grader.record.record import Marking, NewResult, Record
from grader.record.sources import Sources
from grader.reports.console import ProgressDisplay, make_console
from grader.runner.job import Planner, plan_job
from grader.runner.pool import NoProgress, Pool
from grader.runner.store import RunStore, SharedStore, StoreInUseError
from grader.scoring.program_runs import ProgramRuns
from grader.util import cache
from grader.util.errors import SetupError
from grader.util.text import excerpt, suggestion

# Another marker's web app holds the folder's lock for a moment at a time.
_SECONDS_FOR_THE_LOCK = 1


@dataclass(frozen=True)
class Transcript:
    """One case, as a program was given it and as it answered."""

    case: Case
    command: Command
    outcome: Outcome | None
    """None if it has not been run."""


class MarkedAssignment:
    """One assignment of a record. It opens the sandbox only if something has to be run."""

    def __init__(self, name: str, record: Record, store: SharedStore | None = None) -> None:
        self.name, self._record = name, record
        self._store = store or SharedStore(record.folder)
        marking = record.markings().get(name)
        if not marking or not marking.sources.submissions:
            raise SetupError(
                f"{record.folder} does not say what {name} was marked by. Run `grader run` again."
            )
        # The hashes are taken before the files are loaded, so that no edit can go unnoticed.
        sources = marking.sources.as_now(name, record.folder)
        self.files = sources.course_files(record.folder)
        update.take_in_people(record, name, self.files.config, marking.download)
        self.names = record.names(name)
        decided = sources.every_decision()
        sources = _without_new_strangers(sources, marking.sources, self.names)
        self.has_new_strangers = decided != sources.every_decision()
        self.has_new_times = sources.times_digest != marking.sources.times_digest
        # Only `grader run` reads new times, so exports must go on seeing that file as changed.
        sources = replace(sources, times_digest=marking.sources.times_digest)
        self.marking: Marking = replace(marking, sources=sources)
        private = [
            record.folder,
            marking.sources.locate(marking.sources.submissions, record.folder),
        ]
        self._context = Context(self.files, marking.tools.sandbox, private=private, quiet=True)
        self._context.course.require_assignment(name)
        course = self._context.ready_for_the_marker([name])
        self.as_written = {
            id: decisions for (other, id), decisions in course.overrides.items() if other == name
        }
        """The decisions about this assignment, by the name that their files have them under."""
        self.course = update.with_decisions_tied(record, course)
        self.tools = marking.tools
        """The marking's tools, and any toolchain that an answer about a library has added since."""
        self.tools_hash = update.tools_hash(course.exercises[name], marking)
        self._planner = Planner()

    def submission(self, id: str, course: Course | None = None) -> Submission | None:
        """Return the attempt that counts, under today's decisions or under those of `course`."""
        course = course or self.course
        owner, attempts = (self.name, id), self._record.attempts(self.name, id).get(id)
        if not attempts:
            raise SetupError(f"{self._record.folder} holds no work of {id}.")
        # Making a reader looks at all of a course's decisions, and only this student's matter.
        own = replace(course, overrides={owner: course.overrides.get(owner, ())})
        return counted_attempt(attempts, own, own.reader)

    def mark(
        self, id: str, inputs: str, course: Course, store: RunStore, working: Iterable[Setup]
    ) -> NewResult:
        """Score one student again by the decisions in `course`, and run whatever is not stored.

        `working` is the setups that are known to run a right program.
        """
        if not self._record.names(self.name).has_the_same(self.names):
            raise SetupError("The students' names or teams have changed. Run `grader run` again.")
        submission = self.submission(id, course)
        runnable = course.runnable(submission) if submission else None
        if submission and not runnable:
            # Work that has no clear main file is run too, to see whether each file does one group.
            runnable = next(iter(main_files(submission, course).values()), None)
        if runnable:
            self._follow_allowed_libraries(runnable.program.language)
        tools = self.tools
        if runnable and runnable.program.language.toolchain_name not in tools.unavailable:
            self._require_a_toolchain(runnable)
        pending = update.Pending(submission, inputs, self.tools_hash)
        update.carry_over_recipes(self._record, [pending], course, store, tools)
        runs_before = store.runs_so_far()

        def confirm(failed: FailedCases) -> None:
            # `grader run` has confirmed the answers for the runs that were stored already.
            if store.runs_so_far() > runs_before:
                self._context.confirm_answers(course, store, failed)

        with self._driver(runnable, store) as driver:
            driver.working_setups.update(working)
            (marked,) = update.mark_pending({(self.name, id): pending}, course, driver, confirm)
        return marked

    def preview(self, id: str, course: Course, input_name: str) -> Preview:
        """Show what a student's program gives under the decisions in `course`. Save no result."""
        runnable = self._runnable(id, course)
        if runnable.override.recipe and not runnable.written_recipe:
            raise SetupError(
                "That recipe does not fit this work. Its files must all be programs in one folder, "
                "and each text that it replaces must be in the source."
            )
        self._follow_allowed_libraries(runnable.program.language)
        self._require_a_toolchain(runnable)
        with (
            self._store.opened(_SECONDS_FOR_THE_LOCK) as store,
            self._driver(runnable, store) as driver,
        ):
            return driver.preview(runnable, input_name)

    @contextlib.contextmanager
    def _driver(self, runnable: Runnable | None, store: RunStore) -> Iterator[Driver]:
        with contextlib.ExitStack() as stack:

            def open_pool() -> Pool:
                assert runnable
                stack.enter_context(self._context.sandbox.claim(store.owner))
                return self._pool_for(runnable)

            yield Driver(open_pool, store, self.tools, NoProgress())

    def judged_runs(self, submission: Submission) -> ProgramRuns | None:
        """Return a program's judged runs, or None unless all of them can be read from the store."""
        if not (runnable := self.course.runnable(submission)):
            return None
        with contextlib.suppress(StoreInUseError), self._store.opened() as store:
            return self._stored(runnable, store).judged_runs(self._planner)
        return None

    def transcript(self, id: str, case_id: str) -> Transcript:
        with self._store.opened(_SECONDS_FOR_THE_LOCK) as store:
            stored = self._stored(self._runnable(id), store)
            exercise = stored.runnable.exercise
            cases = {c.id: c for c in (*exercise.cases, *exercise.calibration, *exercise.practice)}
            if not (case := cases.get(case_id)):
                hint = suggestion(case_id, [case.id for case in exercise.cases])
                raise SetupError(f"There is no case {excerpt(case_id)}. {hint}")
            command = stored.command_that_counts(case, self._planner)
            return Transcript(case, command, stored.load(command))

    def run_again(self, id: str, earlier: Transcript) -> Transcript:
        """Run one case again. The new run is not stored, so no mark changes."""
        runnable = self._runnable(id)
        job = plan_job(runnable.program, {"": earlier.command}, runnable.exercise, self.course)
        ((_, _, outcome),) = self._pool_for(runnable).run([job])
        return replace(earlier, outcome=outcome)

    def _runnable(self, id: str, course: Course | None = None) -> Runnable:
        submission = self.submission(id, course)
        if not submission:
            raise SetupError(f"Every attempt of {id} has been withdrawn.")
        if not (runnable := (course or self.course).runnable(submission)):
            raise SetupError(f"{id} has no program. {submission.cause.message}")
        return runnable

    def _stored(self, runnable: Runnable, store: RunStore) -> StoredProgram:
        self._require_a_toolchain(runnable)
        pending = update.Pending(runnable.submission, "", self.tools_hash)
        update.carry_over_recipes(self._record, [pending], self.course, store, self.tools)
        return StoredProgram(runnable, store, self.tools)

    def _follow_allowed_libraries(self, language: Language) -> None:
        """Get a language's new toolchain ready, if the libraries that are allowed have changed.

        The class can't end up marked by two toolchains, since this changes `tools_hash` for every
        program in that language.
        """
        known = [*self.tools.toolchains, *self.tools.unavailable]
        if language.toolchain_name in known:
            return
        if not any(map(language.differs_only_in_libraries, known)):
            return
        progress = ProgressDisplay(make_console(stderr=True))
        self.tools = with_toolchain(self.tools, language, self._context.pool, progress, cache)
        marking = replace(self.marking, tools=self.tools)
        self.tools_hash = update.tools_hash(self.course.exercises[self.name], marking)

    def _require_a_toolchain(self, runnable: Runnable) -> None:
        if runnable.program.language.toolchain_name not in self.tools.toolchains:
            raise SetupError(
                f"The program of {runnable.submission.id} was not run. Run `grader run` again."
            )

    def _pool_for(self, runnable: Runnable) -> Pool:
        language, pool = runnable.program.language, self._context.pool
        toolchain = pool.toolchain(language, ProgressDisplay(make_console(stderr=True)), cache)
        if toolchain != self.tools.toolchains[language.toolchain_name]:
            raise SetupError(
                f"The toolchain for {language.name} is not the one that the class was marked with. "
                "Run `grader run` again first."
            )
        return pool


def _without_new_strangers(now: Sources, before: Sources, names: Names) -> Sources:
    """Leave out the new decisions whose name fits nobody, since only `grader run` reports those.

    They then still count as changes that have not been marked, so no export goes out without them.
    """
    seen, decisions = before.every_decision(), {}
    for path, by_name in now.decisions.items():
        kept = {}
        for name, ids in by_name.items():
            is_known = name == WHOLE_ASSIGNMENT or any(fit.id for fit in names.fits(name))
            if is_known or all((name, id) in seen for id in ids):
                kept[name] = ids
        decisions[path] = kept
    return replace(now, decisions=decisions)
