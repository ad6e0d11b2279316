"""Lets an assignment try recipes on a program, in one sandbox and within a budget."""

import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import replace

from grader.course.course import Runnable
from grader.intake.submission import Program
from grader.model.cases import Case
from grader.model.recipe import Discovery, OutOfTrialsError, Recipe
from grader.model.runs import Build, BuildFailure, Limit, Run, shortened
from grader.runner.job import (
    RetryingSession,
    command_for,
    command_with_own_program,
    plan_job,
    run_builds,
)
from grader.sandbox.base import (
    Cancellation,
    Sandbox,
    one_large_output_at_a_time,
    release_large_output,
)
from grader.sandbox.supervised import StoppedRun
from grader.util.errors import SandboxError

# The budget is in CPU seconds, so that it does not depend on the machine's load. It is scaled by
# the language's time factor.
_BUDGET_SECONDS = 50
_MAX_TRIALS = 1500
_OUTPUT_MB = 1
_MAX_FILE_BYTES = 20_000


class OutOfTimeError(Exception):
    """The platform's own time or memory ran out during a search."""


def search_for_recipe(
    runnable: Runnable, sandbox: Sandbox, cancellation: Cancellation | None = None
) -> Discovery:
    """Let the assignment's finder try recipes. Raise `SandboxError` for a fault of ours."""
    program, exercise, course = runnable.program, runnable.exercise, runnable.course
    assert exercise.recipe_finder
    commands = {case.id: command_for(program, case, exercise) for case in exercise.calibration}
    job = plan_job(program, commands, exercise, course)
    with (
        one_large_output_at_a_time(),
        sandbox.open(job.language, job.workspace, job.ceiling, cancellation) as opened,
    ):
        session = RetryingSession(opened)
        if isinstance(run_builds(job.builds, job.language, session), BuildFailure):
            raise SandboxError("a program that was built once did not build again")
        finder, trials = exercise.recipe_finder, SandboxTrials(runnable, session)
        typed = finder.search(trials)
        if typed.recipe:
            return typed
        if trials.spent < 1:
            # A program that takes all its input in one read gets only the first typed line. If a
            # file suits it, its second tries will show that again when it is marked.
            trials.types_stdin = False
            if (from_a_file := finder.search(trials)).recipe:
                return from_a_file
        # This comes last, since its builds replace the program's own.
        if finder.search_source and exercise.try_edits:
            return replace(typed, offers=finder.search_source(SandboxTrials(runnable, session)))
        return typed


class SandboxTrials:
    """Implements `Trials` in an open sandbox, and reuses the runs of repeated commands."""

    def __init__(self, runnable: Runnable, session: RetryingSession) -> None:
        program, exercise = runnable.program, runnable.usual_exercise
        self.calibration: Sequence[Case] = exercise.calibration
        self.spare_calibration: Mapping[str, Sequence[Case]] = exercise.spare_calibration
        self.sources: Mapping[str, str] = _own_sources(program)
        self.other_files: Mapping[str, str] = _other_files(program)
        self.types_stdin = True
        self._program, self._exercise, self._session = program, exercise, session
        self._runnable = runnable
        self._built: tuple[tuple[Build, ...], int | BuildFailure] = ((), 0)
        """The builds of the latest edited copy, and how they ended."""
        self._runs: dict[str, tuple[Run, float]] = {}
        """Each run and the seconds that it was allowed, by its command's key."""
        self._seconds = 0.0

    @property
    def spent(self) -> float:
        return max(self._seconds / _BUDGET_SECONDS, len(self._runs) / _MAX_TRIALS)

    def run(self, recipe: Recipe, case: Case, seconds: float) -> Run:
        case = recipe.applied_to(case, self._exercise.group_noun)
        if any(map(self._is_in_the_way, case.input_files)):
            return Run(b"", b"", exit_status=1, cpu_seconds=0)
        command = command_for(self._program, case, self._exercise)
        if recipe.source:
            edited = replace(self._runnable, discovery=Discovery(recipe))
            command = command_with_own_program(edited, case)
        command = replace(command, by_line=self.types_stdin)
        factor = self._program.language.time_factor
        seconds = min(seconds * factor, command.limits.cpu_seconds)
        if command.key in self._runs:
            earlier, given = self._runs[command.key]
            # Repeat a command only if it ran out of time, and would now get longer.
            if earlier.limit not in (Limit.CPU, Limit.IDLE) or given >= seconds:
                return earlier
        if self.spent >= 1:
            raise OutOfTrialsError
        limits = replace(command.limits, cpu_seconds=seconds, output_mb=_OUTPUT_MB)
        failure = self._build(command.own_builds or ())
        run = failure.run if failure else self._session.run(replace(command, limits=limits))
        release_large_output()
        if isinstance(run, StoppedRun):
            raise OutOfTimeError
        is_idle = run.limit is Limit.IDLE
        self._seconds += (seconds if is_idle else run.cpu_seconds) / factor
        run = shortened(run)
        self._runs[command.key] = run, seconds
        return run

    def _build(self, builds: tuple[Build, ...]) -> BuildFailure | None:
        """Build an edited copy, unless it was the last to be built. Return any failure."""
        if builds != self._built[0]:
            language, before = self._program.language, self._session.cpu_seconds
            self._built = builds, run_builds(builds, language, self._session)
            self._seconds += (self._session.cpu_seconds - before) / language.time_factor
        outcome = self._built[1]
        return outcome if isinstance(outcome, BuildFailure) else None

    def _is_in_the_way(self, name: str) -> bool:
        """Return True if a guessed file would replace a source or folder, or lie inside a file."""
        path = self._program.path_of(name)
        return path in self.sources or any(
            other.startswith(f"{path}/") or path.startswith(f"{other}/")
            for other in self._program.files
        )


def _own_sources(program: Program) -> dict[str, str]:
    """Return the sources, less any copy of the main file that was made for the handout's name."""
    sources = program.sources
    main = program.path_of(program.main)
    others = {path: text for path, text in sources.items() if path != main}
    return others if sources.get(main) in others.values() else sources


def _other_files(program: Program) -> dict[str, str]:
    """Return the small text files that are not sources, by their paths from the working folder."""
    sources, texts = program.sources, {}
    for path, contents in sorted(program.files.items()):
        if path not in sources and len(contents) <= _MAX_FILE_BYTES and b"\0" not in contents:
            name = posixpath.relpath(f"/{path}", f"/{program.folder}")
            texts[name] = contents.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    return texts
