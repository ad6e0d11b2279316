"""Plans and executes jobs. A job builds one program, and runs it on some cases.

A job holds the cases' inputs but never their answers, so it is safe to send to a sandbox.
"""

import functools
import posixpath
import re
from collections import defaultdict
from collections.abc import Container, Generator, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from importlib.resources import files

from grader.course.course import Course, Exercise, Runnable
from grader.intake.commands import command_line, plan_builds
from grader.intake.submission import Program
from grader.languages.language import Language
from grader.model.cases import Case
from grader.model.recipe import Recipe
from grader.model.runs import Build, BuildFailure, Command, Limits, Run
from grader.runner.call_script import REQUEST_FILE
from grader.sandbox.base import Cancellation, Sandbox, Session, Workspace

# SIGHUP, SIGKILL and SIGTERM, by Linux's numbers. A shell or a JVM reports them as 128 more.
_EXTERNAL_SIGNAL_STATUSES = frozenset({-1, -9, -15, 129, 137, 143})
# With no ending, this is never taken for one of the student's sources.
_CALL_SCRIPT = ".call"


@dataclass(frozen=True)
class Job:
    language: Language
    workspace: Workspace
    builds: tuple[Build, ...]
    """The ways to build the program. They are tried in order, until one succeeds."""
    commands: Mapping[str, Command]
    """The command that runs each case, by the case's id."""

    @property
    def ceiling(self) -> Limits:
        """Return the highest value of each limit among the builds and the cases."""
        commands = [build.command for build in self.builds] + list(self.commands.values())
        all_limits = [vars(command.limits) for command in commands]
        highest = {}
        for name in all_limits[0]:
            highest[name] = max(limits[name] for limits in all_limits)
        return Limits(**highest)


class Planner:
    """Turns programs into jobs.

    Programs that are run in the same way share their commands, since hashing a command is slow.
    So one planner must not be given two different cases with the same assignment and id.
    """

    def __init__(self) -> None:
        self._shared: dict[tuple[object, ...], dict[str, Command]] = defaultdict(dict)

    def plan(self, runnable: Runnable) -> Job:
        """Return the job that runs a program on its calibration cases and its marked cases."""
        commands = self.commands(runnable, runnable.exercise.runs)
        return plan_job(runnable.original, commands, runnable.exercise, runnable.course)

    def commands(self, runnable: Runnable, cases: Iterable[Case]) -> dict[str, Command]:
        """Return the command for each of the program's own cases, by the case's id."""
        program, exercise = runnable.program, runnable.exercise
        if runnable.recipe and (runnable.recipe.source or runnable.recipe.mains):
            return {case.id: command_with_own_program(runnable, case) for case in cases}
        known: dict[str, Command] = {}
        if not runnable.recipe:
            argv = command_line(program.language.run, program, exercise.limits)
            known = self._shared[runnable.submission.assignment, program.language.name, argv]
        commands = {}
        for case in cases:
            if (id := case.id) not in known:
                known[id] = command_for(program, case, exercise, runnable.recipe)
            commands[id] = known[id]
        return _for_a_copy(commands, runnable) if runnable.copy_of else commands


def command_with_own_program(runnable: Runnable, case: Case) -> Command:
    """Return the command for a case that the recipe gives its own main file or source."""
    program = runnable.program_for(case)
    command = command_for(program, case, runnable.usual_exercise, runnable.recipe)
    copy = replace(runnable, program=program, copy_of=runnable.original)
    # An earlier case's build may have left other sources in the sandbox, so bring them all.
    return _for_a_copy({case.id: command}, copy, always=program.sources)[case.id]


def _for_a_copy(
    commands: Mapping[str, Command], copy: Runnable, always: Container[str] = ()
) -> dict[str, Command]:
    """Make the commands bring a copy's changed files into the original's sandbox, and build them.

    Opening a sandbox takes longer than building and running a small program, so copies share one.
    """
    program, changed = copy.program, {}
    for path, contents in program.files.items():
        if path in always or copy.original.files.get(path) != contents:
            changed[posixpath.relpath(f"/{path}", f"/{program.folder}")] = contents

    def with_changes(command: Command) -> Command:
        return replace(command, files={**changed, **command.files})

    if program.language.build_only_checks or not program.language.build:
        return {id: replace(with_changes(own), own_builds=()) for id, own in commands.items()}
    builds = _builds_of(program, copy.usual_exercise, copy.course)
    if copy.only_build is not None:
        builds = builds[copy.only_build : copy.only_build + 1] or builds
    builds = tuple(replace(build, command=with_changes(build.command)) for build in builds)
    # A waiting interpreter has already compiled the original's main file.
    return {id: replace(own, own_builds=builds, cold=True) for id, own in commands.items()}


def plan_job(
    program: Program, commands: Mapping[str, Command], exercise: Exercise, course: Course
) -> Job:
    builds = _builds_of(program, exercise, course)
    own_files = program.files
    # Generated cases may be calls before any of the course's own is.
    if exercise.has_calls or any(REQUEST_FILE in command.files for command in commands.values()):
        own_files = {**own_files, program.path_of(_CALL_SCRIPT): _call_script()}
    return Job(program.language, Workspace(own_files, program.folder), builds, commands)


def _builds_of(program: Program, exercise: Exercise, course: Course) -> tuple[Build, ...]:
    # A container has a single limit on processes, so the build gets the same limit as the cases.
    processes = exercise.limits.processes + program.language.extra_processes
    return plan_builds(program, replace(course.build_limits, processes=processes))


def command_for(
    program: Program, case: Case, exercise: Exercise, recipe: Recipe | None = None
) -> Command:
    """Return the command that runs a case. Pass the `recipe` that its input was made by, if any."""
    language = program.language
    arguments, inputs = case.arguments, case.input_files
    if case.call:
        # Every call runs the same script, so all of them can fork from one warm interpreter.
        arguments = (program.main, *arguments)
        inputs = {**inputs, REQUEST_FILE: f"{case.call.setup}\0{case.call.expression}".encode()}
        program = replace(program, main=_CALL_SCRIPT)
    argv = command_line(language.run, program, exercise.limits, arguments=arguments)
    limits = exercise.limits_for(case, language)
    # A program that needs a recipe was written for a person who types each answer in turn.
    by_line = recipe is not None and not recipe.gives_only_main
    return Command(argv, limits, inputs, case.stdin, by_line=by_line, output_file=case.output_file)


@functools.cache
def _call_script() -> bytes:
    return files("grader.runner").joinpath("call_script.py").read_bytes()


def execute(
    job: Job,
    sandbox: Sandbox,
    commands: Iterable[tuple[str, Command]],
    slot: AbstractContextManager[object],
    cancellation: Cancellation | None = None,
) -> Generator[tuple[str, Run | BuildFailure], None, None]:
    """Build the program in a new sandbox, and yield each case's id and outcome as it finishes.

    `slot` is held while programs run, but not while the sandbox starts or is removed.
    """
    with sandbox.open(job.language, job.workspace, job.ceiling, cancellation) as opened, slot:
        session = RetryingSession(opened)
        builds = job.builds
        if all(command.own_builds is not None for command in job.commands.values()):
            builds = ()
        built = run_builds(builds, job.language, session)
        for case_id, command in commands:
            wanted = job.builds if command.own_builds is None else command.own_builds
            seconds_before = session.cpu_seconds
            if wanted and wanted != builds:
                builds, built = wanted, run_builds(wanted, job.language, session)
            seconds = session.cpu_seconds - seconds_before
            if not isinstance(built, BuildFailure):
                yield case_id, replace(session.run(command), build=built, build_seconds=seconds)
            elif wanted:
                yield case_id, BuildFailure(replace(built.run, build_seconds=seconds))
            else:
                # Only the original has failed its check. This copy may have mended it.
                yield case_id, session.run(command)


def run_builds(builds: Sequence[Build], language: Language, session: Session) -> int | BuildFailure:
    """Return the index of the first build that works, or else the most helpful failure."""
    failures: list[tuple[Build, Run]] = []
    over_limit = set()
    for index, build in enumerate(builds):
        if build.sources in over_limit:
            continue
        run = session.run(build.command, keep=True)
        if run.succeeded:
            return index
        failures.append((build, run))
        if run.limit:
            over_limit.add(build.sources)
    return BuildFailure(_clearest_failure(failures, language)) if failures else 0


def _clearest_failure(failures: list[tuple[Build, Run]], language: Language) -> Run:
    """Choose which failed build to show the student.

    This is the usual build, unless adding header folders or changing the dialect removes some
    errors.
    """
    full = [(build, run) for build, run in failures if build.sources == failures[0][0].sources]
    runs = [run for build, run in full if build.header_folders] or [run for _, run in full]

    def errors(run: Run) -> set[str]:
        return set(re.findall(language.complaint, run.stderr.decode(errors="replace")))

    clearest = runs[0]
    for run in runs[1:]:
        found = errors(run)
        if found and found < errors(clearest):
            clearest = run
    return clearest


class RetryingSession:
    """Runs a command a second time if a signal that we did not send has ended it.

    An administrator, a shutdown or a watchdog may have sent the signal. If it comes again, the
    program itself is taken to be the cause.
    """

    def __init__(self, session: Session) -> None:
        self.cpu_seconds = 0.0
        """The CPU time of all its runs so far."""
        self._session = session

    def run(self, command: Command, *, keep: bool = False) -> Run:
        run = self._session.run(command, keep=keep)
        if run.limit is None and run.exit_status in _EXTERNAL_SIGNAL_STATUSES:
            run = self._session.run(command, keep=keep)
        self.cpu_seconds += run.cpu_seconds
        return run
