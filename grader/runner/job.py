"""The unit of work: build one program, and run it on some cases. It holds no answers."""

from collections.abc import Generator, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

from grader.course.course import Course, Exercise
from grader.intake.commands import Build, command_line, plan_builds
from grader.intake.submission import Program, Submission
from grader.languages.language import Language
from grader.model.cases import Case
from grader.model.runs import BuildFailure, Command, Limits, Run
from grader.runner.builds import run_builds
from grader.sandbox.base import Sandbox, Session, Workspace

# SIGHUP, SIGKILL and SIGTERM, by Linux's numbers. A shell or a JVM reports them as 128 more.
_ENDED_FROM_OUTSIDE = frozenset({-1, -9, -15, 129, 137, 143})


@dataclass(frozen=True)
class Job:
    language: Language
    workspace: Workspace
    builds: tuple[Build, ...]
    """Tried in turn, until one succeeds."""
    commands: Mapping[str, Command]
    """By the case's id."""

    @property
    def ceiling(self) -> Limits:
        commands = [*(build.command for build in self.builds), *self.commands.values()]
        every = [vars(command.limits) for command in commands]
        return Limits(**{name: max(limits[name] for limits in every) for name in every[0]})


class Planner:
    """Most programs are run by the same commands, which are made once and shared."""

    def __init__(self, course: Course) -> None:
        self._course = course
        self._commands: dict[tuple[object, ...], Mapping[str, Command]] = {}

    def plan(self, submission: Submission) -> Job:
        program, course = submission.program, self._course
        assert program
        language, exercise = program.language, course.exercise_for(submission)
        has_own_cases = course.override_for(submission).recipe is not None
        alike = (
            submission.owner if has_own_cases else submission.assignment,
            language.name,
            command_line(language.run, program, exercise.limits),
        )
        if alike not in self._commands:
            self._commands[alike] = {
                case.id: command_for(program, case, exercise) for case in exercise.cases
            }
        return plan_job(program, self._commands[alike], exercise, course)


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
    words = command_line(language.run, program, exercise.limits, arguments=case.arguments)
    return Command(words, exercise.limits_for(case, language), case.input_files, case.stdin)


def execute(
    job: Job, sandbox: Sandbox, case_ids: Iterable[str], turn: AbstractContextManager[object]
) -> Generator[tuple[str, Run | BuildFailure], None, None]:
    """Yield each case's outcome as it comes. Programs run only during the `turn`."""
    with sandbox.open(job.language, job.workspace, job.ceiling) as opened, turn:
        session = RetryingSession(opened)
        built = run_builds(job.builds, job.language, session)
        for case_id in case_ids:
            if isinstance(built, BuildFailure):
                yield case_id, built
            else:
                yield case_id, replace(session.run(job.commands[case_id]), build=built)


class RetryingSession:
    """Runs a command a second time if a signal that we did not send has ended it.

    An administrator, a shutdown or a watchdog may have sent it. If it comes again, it is the
    program's own doing.
    """

    def __init__(self, session: Session) -> None:
        self._session = session

    def run(self, command: Command, *, keep: bool = False) -> Run:
        run = self._session.run(command, keep=keep)
        if run.limit is None and run.exit_status in _ENDED_FROM_OUTSIDE:
            return self._session.run(command, keep=keep)
        return run
