"""The unit of work: build one program, and run it on some cases. It holds no answers."""

from collections.abc import Generator, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

from grader.assignments.case import Case
from grader.course.course import Course, Exercise
from grader.intake.submission import Program, Submission
from grader.languages.language import Language, fill
from grader.sandbox.base import Command, Limits, Run, Sandbox, Session, Workspace


@dataclass(frozen=True)
class BuildFailure:
    run: Run


@dataclass(frozen=True)
class Fault:
    """We could not run the case."""

    reason: str

    @classmethod
    def of_a_language(cls, name: str, error: Exception) -> "Fault":
        return cls(f"We can't run {name}: {error}")


Outcome = Run | BuildFailure | Fault


@dataclass(frozen=True)
class Job:
    language: Language
    workspace: Workspace
    builds: tuple[Command, ...]
    """Tried in turn, until one succeeds."""
    commands: Mapping[str, Command]
    """By the case's id."""

    @property
    def ceiling(self) -> Limits:
        every = [vars(command.limits) for command in (*self.builds, *self.commands.values())]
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
        # A container has one limit on processes, so the build shares the cases'.
        build_limits = replace(
            course.build_limits, processes=exercise.limits.processes + language.extra_processes
        )
        builds = dict.fromkeys(
            _words(template, program, (*sources, *language.added_sources), (), course.build_limits)
            for sources in program.source_sets
            for template in (language.build, language.fallback_build)
        )
        has_own_cases = course.override_for(submission).recipe is not None
        alike = (
            submission.owner if has_own_cases else submission.assignment,
            language.name,
            _words(language.run, program, program.source_sets[0], (), exercise.limits),
        )
        if alike not in self._commands:
            self._commands[alike] = {
                c.id: command_for(program, c, exercise) for c in exercise.cases
            }
        return Job(
            language=language,
            workspace=Workspace(program.files, program.folder),
            builds=tuple(
                Command(words, build_limits, language.added_sources) for words in builds if words
            ),
            commands=self._commands[alike],
        )


def case_limits(case: Case, exercise: Exercise, language: Language) -> Limits:
    limits = exercise.limits
    return replace(
        limits,
        cpu_seconds=(case.time_limit or limits.cpu_seconds * case.time_scale)
        * language.time_factor,
        memory_mb=limits.memory_mb + language.extra_memory_mb,
        processes=limits.processes + language.extra_processes,
    )


def execute(
    job: Job, sandbox: Sandbox, case_ids: Iterable[str], turn: AbstractContextManager[object]
) -> Generator[tuple[str, Run | BuildFailure], None, None]:
    """Yield each case's outcome as it comes. Programs run only during the `turn`."""
    with sandbox.open(job.language, job.workspace, job.ceiling) as session, turn:
        failure = build(job, session)
        for case_id in case_ids:
            yield case_id, failure or session.run(job.commands[case_id])


def build(job: Job, session: Session) -> BuildFailure | None:
    failures = []
    for command in job.builds:
        run = session.run(command, keep=True)
        if run.succeeded:
            return None
        failures.append(run)
    return BuildFailure(failures[0]) if failures else None


def command_for(program: Program, case: Case, exercise: Exercise) -> Command:
    language = program.language
    words = _words(language.run, program, program.source_sets[0], case.arguments, exercise.limits)
    return Command(words, case_limits(case, exercise, language), case.input_files, case.stdin)


def _words(
    template: tuple[str, ...],
    program: Program,
    sources: tuple[str, ...],
    arguments: tuple[str, ...],
    limits: Limits,
) -> tuple[str, ...]:
    quoted = ("'" + argument.replace("'", "''") + "'" for argument in arguments)
    values = {
        "main": program.main,
        "name": program.name,
        "sources": sources,
        "arguments": arguments,
        "quoted_arguments": ", ".join(quoted),
        "memory_mb": str(limits.memory_mb),
    }
    return fill(template, values)
