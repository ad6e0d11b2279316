"""Plans and executes jobs. A job builds one program, and runs it on some cases.

A job holds the cases' inputs but never their answers, so it is safe to send to a sandbox.
"""

import functools
import re
from collections import defaultdict
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from importlib.resources import files

from grader.course.course import Course, Exercise, Runnable
from grader.intake.commands import Build, command_line, plan_builds
from grader.intake.submission import Program
from grader.languages.language import Language
from grader.model.cases import Case
from grader.model.recipe import Recipe
from grader.model.runs import BuildFailure, Command, Limits, Run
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
        return plan_job(runnable.program, commands, runnable.exercise, runnable.course)

    def commands(self, runnable: Runnable, cases: Iterable[Case]) -> dict[str, Command]:
        """Return the command for each of the program's own cases, by the case's id."""
        program, exercise = runnable.program, runnable.exercise
        known: dict[str, Command] = {}
        if not runnable.recipe:
            argv = command_line(program.language.run, program, exercise.limits)
            known = self._shared[runnable.submission.assignment, program.language.name, argv]
        commands = {}
        for case in cases:
            if (id := case.id) not in known:
                known[id] = command_for(program, case, exercise, runnable.recipe)
            commands[id] = known[id]
        return commands


def plan_job(
    program: Program, commands: Mapping[str, Command], exercise: Exercise, course: Course
) -> Job:
    language = program.language
    # A container has a single limit on processes, so the build gets the same limit as the cases.
    processes = exercise.limits.processes + language.extra_processes
    builds = plan_builds(program, replace(course.build_limits, processes=processes))
    own_files = program.files
    # Generated cases may be calls before any of the course's own is.
    if exercise.has_calls or any(REQUEST_FILE in command.files for command in commands.values()):
        own_files = {**own_files, program.path_of(_CALL_SCRIPT): _call_script()}
    return Job(language, Workspace(own_files, program.folder), builds, commands)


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
        built = run_builds(job.builds, job.language, session)
        for case_id, command in commands:
            if isinstance(built, BuildFailure):
                yield case_id, built
            else:
                yield case_id, replace(session.run(command), build=built)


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
        self._session = session

    def run(self, command: Command, *, keep: bool = False) -> Run:
        run = self._session.run(command, keep=keep)
        if run.limit is None and run.exit_status in _EXTERNAL_SIGNAL_STATUSES:
            return self._session.run(command, keep=keep)
        return run
