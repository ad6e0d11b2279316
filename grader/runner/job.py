"""The unit of work: build one program, and run it on some cases. It holds no answers."""

import re
from collections import defaultdict
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

from grader.course.course import Course, Exercise, Runnable
from grader.intake.commands import Build, command_line, plan_builds
from grader.intake.submission import Program
from grader.languages.language import Language
from grader.model.cases import Case
from grader.model.runs import BuildFailure, Command, Limits, Run
from grader.sandbox.base import Cancellation, Sandbox, Session, Workspace


def run_builds(builds: Sequence[Build], language: Language, session: Session) -> int | BuildFailure:
    """Returns the index of the first build that works, or else the most helpful failure."""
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
    """Returns the usual build's run, unless header folders or a dialect remove some errors."""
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


# SIGHUP, SIGKILL and SIGTERM, by Linux's numbers. A shell or a JVM reports them as 128 more.
_EXTERNAL_SIGNAL_STATUSES = frozenset({-1, -9, -15, 129, 137, 143})


@dataclass(frozen=True)
class Job:
    language: Language
    workspace: Workspace
    builds: tuple[Build, ...]
    """Tried in order, until one succeeds."""
    commands: Mapping[str, Command]
    """By the case's id."""

    @property
    def ceiling(self) -> Limits:
        """The highest value of each limit among the builds and the cases."""
        commands = [*(build.command for build in self.builds), *self.commands.values()]
        all_limits = [vars(command.limits) for command in commands]
        return Limits(
            **{name: max(limits[name] for limits in all_limits) for name in all_limits[0]}
        )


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
                known[id] = command_for(program, case, exercise)
            commands[id] = known[id]
        return commands


def plan_job(
    program: Program, commands: Mapping[str, Command], exercise: Exercise, course: Course
) -> Job:
    language = program.language
    # A container has one limit on processes, so the build shares the cases'.
    processes = exercise.limits.processes + language.extra_processes
    builds = plan_builds(program, replace(course.build_limits, processes=processes))
    return Job(language, Workspace(program.files, program.folder), builds, commands)


def command_for(program: Program, case: Case, exercise: Exercise) -> Command:
    language = program.language
    argv = command_line(language.run, program, exercise.limits, arguments=case.arguments)
    return Command(argv, exercise.limits_for(case, language), case.input_files, case.stdin)


def execute(
    job: Job,
    sandbox: Sandbox,
    commands: Iterable[tuple[str, Command]],
    slot: AbstractContextManager[object],
    cancellation: Cancellation | None = None,
) -> Generator[tuple[str, Run | BuildFailure], None, None]:
    """Yields each case's outcome as it comes. Programs run only while `slot` is held."""
    with sandbox.open(job.language, job.workspace, job.ceiling, cancellation) as opened, slot:
        session = RetryingSession(opened)
        built = run_builds(job.builds, job.language, session)
        for case_id, command in commands:
            if isinstance(built, BuildFailure):
                yield case_id, built
            else:
                yield case_id, replace(session.run(command), build=built)


class RetryingSession:
    """Runs a command a second time if a signal that we did not send has ended it.

    An administrator, a shutdown or a watchdog may have sent it. If it comes again, it is the
    program's own doing.
    """

    def __init__(self, session: Session) -> None:
        self._session = session

    def run(self, command: Command, *, keep: bool = False) -> Run:
        run = self._session.run(command, keep=keep)
        if run.limit is None and run.exit_status in _EXTERNAL_SIGNAL_STATUSES:
            return self._session.run(command, keep=keep)
        return run
