"""Runs a course's own programs in the sandbox: its reference, mistakes and generator.

This file also has two checks for a faulty reference or checker, which would give a whole class
wrong marks.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from grader.course.course import Course, Exercise
from grader.course.trust import require_trust
from grader.intake.cohort import read_one
from grader.intake.reader import Reader
from grader.intake.submission import Packaging, Program
from grader.languages.builtin import BUILTIN_LANGUAGES
from grader.model.assignment import Authoring
from grader.model.cases import Case
from grader.model.findings import Verdict
from grader.model.runs import BuildFailure, Command, Fault, Outcome, Run, Toolchain, describe
from grader.runner.job import Job, command_for, plan_job
from grader.runner.pool import Pool
from grader.runner.store import job_key
from grader.sandbox.base import Announcer
from grader.scoring import failures
from grader.scoring.verdicts import without_banner
from grader.util import cache
from grader.util.errors import CaseError, SandboxError, SetupError
from grader.util.files import shown_path
from grader.util.hashing import digest
from grader.util.text import counted, decode, listed, squashed

logger = logging.getLogger(__name__)

# The first byte of a cached attempt says whether the run finished, or was stopped at a limit.
_FINISHED, _STOPPED = b"F", b"S"


@dataclass(frozen=True)
class _Plan:
    """One program, its job, and the name under which each case's output is cached."""

    path: Path
    program: Program
    job: Job
    cache_names: list[str]


class CoursePrograms:
    """Runs one assignment's programs. See `Programs` for what the public methods do.

    An output is cached under a digest of everything that could change it.
    """

    def __init__(
        self, course: Course, assignment: str, open_pool: Callable[[], Pool], announce: Announcer
    ) -> None:
        self._course, self._assignment = course, assignment
        self._exercise: Exercise = course.exercises[assignment]
        self._open_pool, self._announce = open_pool, announce
        self._programs: dict[Path, Program] = {}
        self._toolchains: dict[str, Toolchain] = {}

    def outputs(self, program: Path, cases: Sequence[Case]) -> list[bytes]:
        plan = self._plan(program, cases, "output")
        outputs = [cache.get(name) for name in plan.cache_names]
        missing = [at for at, output in enumerate(outputs) if output is None]
        first_outputs: dict[int, bytes] = {}
        failure: SetupError | None = None

        # Each case is run twice, and its output is kept only if the two runs agree.
        def take(_: int, at: int, run: Run) -> None:
            nonlocal failure
            if failure is None:
                failure = self._failure(plan, cases[at], run, first_outputs.get(at))
            if failure is not None:
                return
            if at in first_outputs:
                outputs[at] = first_outputs.pop(at)
                cache.put(plan.cache_names[at], run.stdout)
            else:
                first_outputs[at] = run.stdout

        self._run([plan], [missing], take, lambda: failure is not None, times=2)
        if failure:
            raise failure
        return [output or b"" for output in outputs]

    def attempts(self, programs: Sequence[Path], cases: Sequence[Case]) -> list[list[bytes | None]]:
        plans = [self._plan(program, cases, "attempt") for program in programs]
        found: list[list[bytes]] = []
        missing: list[list[int]] = []
        for plan in plans:
            entries = [cache.get(name) or b"" for name in plan.cache_names]
            found.append(entries)
            missing.append([at for at, entry in enumerate(entries) if not entry])

        def take(number: int, at: int, run: Run) -> None:
            is_stopped = run.limit or failures.ran_out_of_memory(run, plans[number].program)
            found[number][at] = _STOPPED if is_stopped else _FINISHED + run.stdout
            cache.put(plans[number].cache_names[at], found[number][at])

        self._run(plans, missing, take, lambda: False)
        outputs = []
        for entries in found:
            outputs.append([None if entry == _STOPPED else entry[1:] for entry in entries])
        return outputs

    def main_source(self, program: Path) -> tuple[str, str]:
        read = self._read(program)
        path = read.path_of(read.main)
        return path, read.sources[path]

    def trusted_source(self, path: Path) -> str:
        require_trust(Path(self._course.config_file), path)
        try:
            return decode(path.read_bytes())
        except OSError as error:
            raise SetupError(f"{shown_path(path)} can't be read: {error.strerror}.") from error

    def _read(self, path: Path) -> Program:
        if path not in self._programs:
            # A language that students may not use will still do for the course's own programs.
            languages = {**BUILTIN_LANGUAGES, **self._course.languages}
            reader = Reader([Packaging(self._assignment, self._main_name(path))], languages)
            read = read_one(path, reader, self._assignment, [self._assignment])
            if not read.program:
                raise SetupError(f"{shown_path(path)} can't be run. {read.cause.message}")
            self._programs[path] = read.program
        return self._programs[path]

    def _main_name(self, path: Path) -> str:
        """Return the name of the program's main file, without its extension.

        In a folder, that file is named like the folder, like the students' main file, or `main`.
        """
        usual = self._exercise.packaging.main_name
        stems = {squashed(file.stem): file.stem for file in path.glob("*.*")}
        for name in (path.name, usual, "main"):
            if stems.get(squashed(name), "").isidentifier():
                return stems[squashed(name)]
        return usual

    def _plan(self, path: Path, cases: Sequence[Case], purpose: str) -> _Plan:
        program, pool = self._read(path), self._open_pool()
        language = program.language
        if language.name not in self._toolchains:
            try:
                self._toolchains[language.name] = pool.toolchain(language, self._announce, cache)
            except SandboxError as error:
                raise SetupError(f"{shown_path(path)} can't be run: {error}") from error
        commands = [command_for(program, case, self._exercise) for case in cases]
        by_id = {str(at): command for at, command in enumerate(commands)}
        job = plan_job(program, by_id, self._exercise, self._course)
        key = job_key(
            (self._assignment, ""), job, pool.sandbox_name, self._toolchains[language.name]
        )
        names = [digest(purpose, key, command.key) for command in commands]
        return _Plan(path, program, job, names)

    def _run(
        self,
        plans: list[_Plan],
        missing: list[list[int]],
        take: Callable[[int, int, Run], None],
        should_stop: Callable[[], bool],
        times: int = 1,
    ) -> None:
        """Run each plan on its `missing` cases, `times` times each.

        `take` is called for each run, with the index of the plan, the index of the case and the
        run.
        """
        numbers, jobs = [], []
        for number, (plan, cases) in enumerate(zip(plans, missing, strict=True)):
            commands: dict[str, Command] = {}
            for repeat in range(times):
                commands |= {f"{at} {repeat}": plan.job.commands[str(at)] for at in cases}
            if commands:
                self._announce.detail(f"Running {plan.path.name} on {counted(len(cases), 'case')}")
                numbers.append(number)
                jobs.append(replace(plan.job, commands=commands))
        errors: list[SetupError] = []
        # Closing the pool's results early would end the sandbox, which the caller still needs.
        for index, id, outcome in self._open_pool().run(
            jobs, lambda: bool(errors) or should_stop()
        ):
            plan = plans[numbers[index]]
            logger.debug("%s, run %s: %s", shown_path(plan.path), id, describe(outcome))
            if isinstance(outcome, Run):
                take(numbers[index], int(id.split()[0]), without_banner(outcome, plan.program))
            else:
                errors.append(self._error_for_no_run(plan, outcome))
        if errors:
            raise errors[0]

    def _error_for_no_run(self, plan: _Plan, outcome: Outcome) -> SetupError:
        """Return the error for a program that did not build, or that the sandbox failed to run."""
        if isinstance(outcome, Fault):
            return SetupError(f"{shown_path(plan.path)}: {outcome.reason}")
        assert isinstance(outcome, BuildFailure)
        finding = failures.build_error(outcome.run, plan.program, self._course.build_limits)
        return SetupError(
            "\n  ".join([f"{shown_path(plan.path)}: {finding.message}", *finding.detail])
        )

    def _failure(self, plan: _Plan, case: Case, run: Run, first: bytes | None) -> SetupError | None:
        """Return an error if the run failed, or if its output differs from the `first` run's."""
        detail: tuple[str, ...] = ()
        if not run.succeeded:
            limits = self._exercise.limits_for(case, plan.program.language)
            finding = failures.failure(run, plan.program, limits)
            reason, detail = finding.message, finding.detail
        elif first is not None and first != run.stdout:
            reason = "It printed different things on two runs."
        else:
            return None
        message = f"{shown_path(plan.path)} fails on the case {case.id}. {reason}"
        return CaseError("\n  ".join([message, *detail]), case)


def require_some_output(name: str, exercise: Exercise) -> None:
    """Raise `SetupError` if a program that prints nothing would get full marks."""
    judgements = (case.key.judge(b"", exercise.weights) for case in exercise.cases)
    if exercise.cases and all(judgement.verdict is Verdict.PASS for judgement in judgements):
        raise SetupError(
            f"A program that prints nothing would pass every case of {name}. Only stdout is "
            "marked, so the reference must print its answer, and a checker must look at it."
        )


def rejected_reference(name: str, exercise: Exercise, hooks: Authoring) -> list[str]:
    """Return a notice if the reference's own output fails some case, or else an empty list."""
    rejected = [case.id for case in exercise.cases if not hooks.accepts_reference(case)]
    if not rejected:
        return []
    return [
        f"The checker of {name} does not pass the reference's own answer to {listed(rejected)}. "
        "Right programs may be losing points there."
    ]
