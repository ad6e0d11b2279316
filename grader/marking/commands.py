"""The command line and the limits with which a program is built or run."""

from dataclasses import replace

from grader.assignments.case import Case
from grader.course.course import Exercise
from grader.intake.submission import Program
from grader.languages.language import Language, fill
from grader.sandbox.base import Command, Limits


def command_for(program: Program, case: Case, exercise: Exercise) -> Command:
    language = program.language
    words = command_line(language.run, program, exercise.limits, arguments=case.arguments)
    return Command(words, case_limits(case, exercise, language), case.input_files, case.stdin)


def case_limits(case: Case, exercise: Exercise, language: Language) -> Limits:
    limits = exercise.limits
    return replace(
        limits,
        cpu_seconds=(case.time_limit or limits.cpu_seconds * case.time_scale)
        * language.time_factor,
        memory_mb=limits.memory_mb + language.extra_memory_mb,
        processes=limits.processes + language.extra_processes,
    )


def command_line(
    template: tuple[str, ...],
    program: Program,
    limits: Limits,
    *,
    sources: tuple[str, ...] = (),
    arguments: tuple[str, ...] = (),
) -> tuple[str, ...]:
    """Fills in a language's `build` or `run`. By default, `sources` are all of the program's."""
    quoted = ("'" + argument.replace("'", "''") + "'" for argument in arguments)
    values = {
        "main": program.main,
        "name": program.name,
        "sources": sources or program.source_sets[0],
        "arguments": arguments,
        "quoted_arguments": ", ".join(quoted),
        "memory_mb": str(limits.memory_mb),
    }
    return fill(template, values)
