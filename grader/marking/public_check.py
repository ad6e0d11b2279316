"""Checks one upload to the site on the public cases, as the students' kit would.

It knows no hidden case and no decision about a student, so nothing that it returns can give either
away. Its runs go into the output folder's store, where the full marking finds them again.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from grader.course.files import CourseFiles
from grader.intake.submission import Submission
from grader.intake.upload import Upload
from grader.marking.check import public_part
from grader.marking.context import Context
from grader.marking.driver import Driver, Setup, prepare_tools
from grader.model.cases import FAILURES, Case
from grader.model.results import SubmissionResult
from grader.model.runs import Command, Outcome, Tools
from grader.reports.pages import student_page
from grader.runner.pool import NoProgress, Pool
from grader.runner.store import RunStore
from grader.scoring.requests import Purpose, RunCases
from grader.util import cache


class Watcher(NamedTuple):
    """Lets the caller follow a check, and stop it."""

    on_run: Callable[[Outcome], None]
    on_case: Callable[[str, bool | None], None]
    """Gets each public case's id and whether it passed, or None if only later runs can tell."""
    should_stop: Callable[[], bool]


class Checked(NamedTuple):
    result: SubmissionResult | None
    """None if there is a program, but no public case to run it on."""
    page: str = ""
    has_our_fault: bool = False
    awaits_hints: bool = False


class PublicChecker:
    """Checks the uploads for one assignment. Several threads may use it at once."""

    def __init__(self, files: CourseFiles, name: str, sandbox: str, private: list[Path]) -> None:
        context = Context(files, sandbox, private=private, quiet=True)
        course = replace(public_part(context.course), overrides={})
        self.has_cases = bool(course.exercises[name].cases)
        self._course = context.ready_to_mark(course, [name] if self.has_cases else [])
        self._tools: dict[str, Tools] = {}
        self._working_setups: set[Setup] = set()

    def check(
        self, upload: Upload, pool: Pool, store: RunStore, watcher: Watcher, *, with_hints: bool
    ) -> Checked:
        """Check an upload's last attempt."""
        submission = self._course.reader.read(upload, upload.attempts[-1])
        if submission.program and not self.has_cases:
            return Checked(None)
        driver = _WatchedDriver(pool, store, self._tools_for(submission, pool), watcher)
        driver.searches_for_hints, driver.working_setups = with_hints, self._working_setups
        result = driver.mark_one(submission, self._course)
        has_our_fault = result.score is None or bool(driver.faulted)
        if has_our_fault:
            self._tools.clear()
        page = student_page(result, self._course, {}, is_public=True)
        return Checked(result, page, has_our_fault, bool(driver.awaiting_hints))

    def _tools_for(self, submission: Submission, pool: Pool) -> Tools:
        name = submission.program.language.toolchain_name if submission.program else ""
        tools = self._tools.get(name) or prepare_tools([submission], pool, NoProgress(), cache)
        self._tools[name] = tools
        return tools


class _WatchedDriver(Driver):
    tries_repairs = False

    def __init__(self, pool: Pool, store: RunStore, tools: Tools, watcher: Watcher) -> None:
        super().__init__(lambda: pool, store, tools, NoProgress())
        self._watcher = watcher

    def should_stop(self) -> bool:
        return self._watcher.should_stop()

    def on_outcome(self, outcome: Outcome) -> None:
        self._watcher.on_run(outcome)

    def take(self, request: RunCases, case: Case, command: Command, outcome: Outcome) -> None:
        super().take(request, case, command, outcome)
        runs = request.runs
        if request.purpose is not Purpose.MARK or not (case.points and runs.run_of(case)):
            return
        if runs.has_passed(case):
            self._watcher.on_case(case.id, True)
        else:
            # Until its recipe is found, even a right program may fail every case.
            has_failed = runs.observation(case).judgement.verdict in FAILURES
            is_sure = has_failed and not runs.runnable.usual_exercise.recipe_finder
            self._watcher.on_case(case.id, False if is_sure else None)
