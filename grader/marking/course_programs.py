"""Runs a course's own programs in the sandbox: its reference, mistakes and generator."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

from grader.course.course import Course, Exercise
from grader.course.trust import require_trust
from grader.intake.cohort import read_one
from grader.intake.provided import lay_over
from grader.intake.reader import Reader
from grader.intake.submission import Packaging, Program
from grader.model.assignment import ReferenceRuns
from grader.model.cases import Case
from grader.model.findings import Verdict
from grader.model.runs import (
    BuildFailure,
    Fault,
    Outcome,
    Run,
    Toolchain,
    Way,
    can_be_typed,
    describe,
)
from grader.runner.job import Job, command_for, plan_job
from grader.runner.pool import Pool
from grader.runner.store import RunStore, job_key
from grader.sandbox.base import Announcer
from grader.scoring import failures
from grader.scoring.verdicts import answer_in, without_banner
from grader.util import cache
from grader.util.errors import CaseError, SandboxError, SetupError, UnsoundKeyError
from grader.util.files import shown_path
from grader.util.hashing import digest
from grader.util.text import decode, squashed

logger = logging.getLogger(__name__)

# The first byte of a cached attempt says whether the run finished, or was stopped at a limit.
_FINISHED, _STOPPED = b"F", b"S"
_NEEDS_TYPED_INPUT = (
    "It reads all of its input only when that is typed a line at a time, and stdin is a file. "
    "Have it make just one reader of stdin, such as one Scanner."
)
_ZONE_ADVICE = " If it depends only on the time zone, set TZ in its language's environment."


class _Purpose(StrEnum):
    """Why a program is run. Each purpose has its own outputs in the cache."""

    OUTPUT = "output"
    OUTPUT_AGAIN = "output again"
    ATTEMPT = "attempt"
    NO_WORK = "no work"
    """An attempt by the provided files alone, with every file of the reference emptied."""
    ANSWER = "answer"
    ANSWER_AGAIN = "answer again"
    ANSWER_ELSEWHERE = "answer elsewhere"
    PROMPTS = "prompts"
    TYPED = "typed"


_WAYS = {
    _Purpose.OUTPUT: Way(),
    _Purpose.OUTPUT_AGAIN: Way(),
    _Purpose.ATTEMPT: Way(),
    _Purpose.NO_WORK: Way(),
    # Warm starts share one layout of memory, which would hide a dependence on addresses.
    _Purpose.ANSWER: Way(cold=True),
    _Purpose.ANSWER_AGAIN: Way(cold=True, environment={"PYTHONHASHSEED": "20011"}),
    # This zone is nearly a day behind, so the date, the hour and the minute all differ.
    _Purpose.ANSWER_ELSEWHERE: Way(cold=True, environment={"TZ": "XYZ+23:53"}),
    _Purpose.PROMPTS: Way(drops_prompts=True),
    _Purpose.TYPED: Way(swaps_stdin=True),
}


@dataclass(frozen=True)
class _Plan:
    """One program, with the job that runs it on some cases. The job's ids are their indexes."""

    path: Path
    purpose: _Purpose
    program: Program
    cases: Sequence[Case]
    job: Job
    key: str
    """A hash of everything but a command itself that could change an output."""

    def cache_name(self, id: str) -> str:
        return digest(self.purpose, self.key, self.answer_name(id))

    def answer_name(self, id: str) -> str:
        """Return a name for a case's command, and for which parts of its run are kept."""
        command = self.job.commands[id].key
        return f"{command} with status" if self.cases[int(id)].marks_status else command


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
        self._references: list[Path] = []
        """The programs that the assignment's keys were made from."""
        self._helpers: set[Path] = set()
        """The programs that solve no case, such as the generator. No driver takes their place."""

    def answers(
        self, reference: Path, cases: Sequence[Case], may_have_prompts: Callable[[Case], bool]
    ) -> list[ReferenceRuns]:
        if reference not in self._references:
            self._references.append(reference)
        prompting = [at for at, case in enumerate(cases) if may_have_prompts(case)]
        typable = [at for at, case in enumerate(cases) if can_be_typed(case.stdin)]
        try:
            firsts, seconds, shortened, typed = self._outputs(
                self._plan(reference, cases, _Purpose.ANSWER),
                self._plan(reference, cases, _Purpose.ANSWER_AGAIN),
                self._plan(reference, [cases[at] for at in prompting], _Purpose.PROMPTS),
                self._plan(reference, [cases[at] for at in typable], _Purpose.TYPED),
            )
        except CaseError as error:
            failed = [cases[at] for at in typable if cases[at] is error.case]
            if any(self._outputs(self._plan(reference, failed, _Purpose.TYPED))[0]):
                raise CaseError(f"{error}\n{_NEEDS_TYPED_INPUT}", error.case) from error
            raise

        differing = []
        for at, stdout in zip(typable, typed, strict=True):
            if stdout and stdout != firsts[at] and firsts[at] == seconds[at]:
                differing.append((cases[at], firsts[at]))
        self._require_reading_the_whole_file(reference, differing)

        without_prompts = dict(zip(prompting, shortened, strict=True))
        return [
            ReferenceRuns(firsts[at], seconds[at], without_prompts.get(at, b""))
            for at in range(len(cases))
        ]

    def _require_reading_the_whole_file(
        self, reference: Path, answers: Sequence[tuple[Case, bytes]]
    ) -> None:
        """Refuse a reference that loses the end of a file, but not of input that is typed.

        `answers` has the cases on which those two ways differ, with what it printed for the file.
        The file's answers stand if its last line makes a difference to any of them.
        """
        cut = [
            replace(case, stdin=case.stdin[: case.stdin.rindex(b"\n", 0, -1) + 1])
            for case, _ in answers
        ]
        if cut and self.attempts([reference], cut)[0] == [stdout for _, stdout in answers]:
            raise _case_error(reference, answers[0][0], _NEEDS_TYPED_INPUT)

    def outputs(self, program: Path, cases: Sequence[Case]) -> list[bytes]:
        self._helpers.add(program)
        firsts, seconds = self._outputs(
            self._plan(program, cases, _Purpose.OUTPUT),
            self._plan(program, cases, _Purpose.OUTPUT_AGAIN),
        )
        for case, first, second in zip(cases, firsts, seconds, strict=True):
            if first != second:
                raise _case_error(program, case, "It printed different things on two runs.")
        return firsts

    def attempts(self, programs: Sequence[Path], cases: Sequence[Case]) -> list[list[bytes | None]]:
        plans = [self._plan(program, cases, _Purpose.ATTEMPT) for program in programs]
        outputs = []
        for entries in self._outputs(*plans):
            outputs.append([None if entry == _STOPPED else entry[1:] for entry in entries])
        return outputs

    def runs(self, program: Path, cases: Sequence[Case]) -> list[Run]:
        """Run a program on each case, and return the runs with their times. Nothing is cached."""
        plan = self._plan(program, cases, _Purpose.ATTEMPT)
        outcomes = {id: outcome for _, id, outcome in self._open_pool().run([plan.job])}
        runs = []
        for id in plan.job.commands:
            if not isinstance(outcome := outcomes[id], Run):
                raise self._error_for_no_run(plan, outcome)
            runs.append(without_banner(outcome, plan.program))
        return runs

    def why_no_work_is_needed(self, cases: Sequence[Case]) -> str:
        """Say so if the provided main file passes all these cases without any student's code.

        That happens when the teacher has provided the starter, under the students' main name.
        """
        driver = self._exercise.packaging.driver_name
        if not (driver and self._references and cases):
            return ""
        # Nearly always the smallest case settles it.
        for tried in ([min(cases, key=lambda case: case.input_size)], cases):
            (entries,) = self._outputs(self._plan(self._references[0], tried, _Purpose.NO_WORK))
            for case, entry in zip(tried, entries, strict=True):
                if entry == _STOPPED or case.key.judge(entry[1:], {}).verdict is not Verdict.PASS:
                    return ""
        return (
            f"The provided {driver} is run as the main file, and it passes every case without the "
            "reference's code, so any student would get full marks. If it is the starter for "
            "students to fill in, take it out of provided."
        )

    def keep_answers(self, cases: Sequence[Case], store: RunStore) -> None:
        """Store each answer that the output folder lacks, for `confirm_answers` to compare with."""
        for reference in self._references:
            plan = self._plan(reference, cases, _Purpose.ANSWER)
            kept, names = (
                store.commands_run(plan.key),
                list(map(plan.answer_name, plan.job.commands)),
            )
            if kept.issuperset(names):
                continue
            for name, answer in zip(names, *self._outputs(plan), strict=True):
                if name not in kept:
                    store.save(plan.key, name, Run(answer, b"", 0, 0))

    def confirm_answers(self, cases: Sequence[Case], store: RunStore) -> None:
        """Raise `UnsoundKeyError` if the reference's answer to a case has changed with time.

        Two runs in a row don't show that, so this runs it again now. `store` has the answers from
        when the first students were marked, which may be older than those in the cache.
        """
        for reference in self._references if cases else ():
            plan = self._plan(reference, cases, _Purpose.ANSWER)
            kept = store.commands_run(plan.key)
            (now,) = self._outputs(plan, uses_cache=False)
            for id, case, answer in zip(plan.job.commands, cases, now, strict=True):
                self._require_still_right(reference, case, answer)
                if (name := plan.answer_name(id)) in kept:
                    earlier = store.load(plan.key, name)
                    assert isinstance(earlier, Run)
                    self._require_still_right(reference, case, earlier.stdout)

    def confirm_answers_will_last(self, cases: Sequence[Case]) -> None:
        """Raise `UnsoundKeyError` if the reference's answers would be different on another day.

        A kit or an autograder has no reference to run again later. We can't set the clock, but
        another time zone changes the date and the time that a program sees.
        """
        for reference in self._references:
            sets_its_zone = "TZ" in self._read(reference).language.environment
            purpose = _Purpose.ANSWER if sets_its_zone else _Purpose.ANSWER_ELSEWHERE
            plan = self._plan(reference, cases, purpose)
            advice = "" if sets_its_zone else _ZONE_ADVICE
            for case, answer in zip(cases, *self._outputs(plan, uses_cache=False), strict=True):
                self._require_still_right(reference, case, answer, advice)

    def _require_still_right(
        self, reference: Path, case: Case, stdout: bytes, advice: str = ""
    ) -> None:
        judgement = case.key.judge(stdout, self._exercise.weights)
        # A near miss is a question for the marker, and so costs nobody a mark in silence.
        if judgement.verdict is Verdict.PASS or judgement.questions:
            return
        message = (
            f"{shown_path(reference)} does not always give the same answer to the case {case.id}, "
            f"so it would fail right programs. It may depend on the time or on chance.{advice}"
        )
        quoted = [judgement.cause.message, *judgement.cause.detail]
        raise UnsoundKeyError("\n  ".join([message, *quoted]), case)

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
            usual = self._exercise.packaging
            languages = dict(self._course.languages)
            for name, language in usual.languages.items():
                # Allowing the students a library must not change any answer.
                languages[name] = language.as_configured or language
            packaging = replace(usual, input_files=(), languages=languages)
            if path in self._helpers:
                packaging = Packaging(self._assignment, usual.main_name, languages=languages)
            packaging = replace(packaging, main_name=self._main_name(path))
            read = read_one(path, Reader([packaging]), self._assignment, [self._assignment])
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

    def _with_provided(self, path: Path, purpose: _Purpose) -> Program:
        program, packaging = self._read(path), self._exercise.packaging
        if purpose is _Purpose.NO_WORK:
            emptied = lay_over(replace(program, files=dict.fromkeys(program.files, b"")), packaging)
            # An empty file is an error to some compilers, so they are given only the course's.
            sources = tuple(name for name in emptied.source_sets[0] if name in emptied.provided)
            return replace(emptied, source_sets=(sources or (emptied.main,),))
        if path not in self._helpers:
            return lay_over(program, packaging)
        # Provided code that is linked in may need functions that only a solution has.
        if program.language.links_sources:
            return program
        return lay_over(program, replace(packaging, driver_name=""))

    def _plan(self, path: Path, cases: Sequence[Case], purpose: _Purpose) -> _Plan:
        program, pool = self._with_provided(path, purpose), self._open_pool()
        language, name = program.language, program.language.toolchain_name
        if language.name != "python" and any(case.call for case in cases):
            raise SetupError(f"{shown_path(path)} is not in Python, so it can't be called.")
        if name not in self._toolchains:
            try:
                self._toolchains[name] = pool.toolchain(language, self._announce, cache)
            except SandboxError as error:
                raise SetupError(f"{shown_path(path)} can't be run: {error}") from error
        way, commands = _WAYS[purpose], {}
        for at, case in enumerate(cases):
            commands[str(at)] = way.applied_to(command_for(program, case, self._exercise))
        job = plan_job(program, commands, self._exercise, self._course)
        key = job_key((self._assignment, ""), job, pool.sandbox_name, self._toolchains[name])
        return _Plan(path, purpose, program, cases, job, key)

    def _outputs(self, *plans: _Plan, uses_cache: bool = True) -> list[list[bytes]]:
        """Return each plan's output for each of its cases. Those not in the cache are run."""
        found: list[dict[str, bytes]] = [{} for _ in plans]
        started, jobs = [], []
        for plan, outputs in zip(plans, found, strict=True):
            missing = {}
            for id, command in plan.job.commands.items():
                if uses_cache and (cached := cache.get(plan.cache_name(id))) is not None:
                    outputs[id] = cached
                else:
                    missing[id] = command
            if missing:
                started.append((plan, outputs))
                jobs.append(replace(plan.job, commands=missing))
        for name in dict.fromkeys(plan.path.name for plan, _ in started):
            self._announce.detail(f"Running {name}")

        errors: list[SetupError] = []
        # Closing the pool's results early would end the sandbox, which the caller still needs.
        for index, id, outcome in self._open_pool().run(jobs, lambda: bool(errors)):
            plan, outputs = started[index]
            logger.debug("%s, %s %s: %s", plan.path.name, plan.purpose, id, describe(outcome))
            try:
                outputs[id] = self._output_of(plan, plan.cases[int(id)], outcome)
            except SetupError as error:
                errors.append(error)
            else:
                if uses_cache:
                    cache.put(plan.cache_name(id), outputs[id])
        if errors:
            raise errors[0]
        return [[outputs[id] for id in sorted(outputs, key=int)] for outputs in found]

    def _output_of(self, plan: _Plan, case: Case, outcome: Outcome) -> bytes:
        """Return what is kept of a run, or raise `SetupError` if the program should not end so."""
        if plan.purpose is _Purpose.NO_WORK and isinstance(outcome, BuildFailure):
            return _STOPPED
        if not isinstance(outcome, Run):
            raise self._error_for_no_run(plan, outcome)
        run, program = without_banner(outcome, plan.program), plan.program
        if plan.purpose in (_Purpose.ATTEMPT, _Purpose.NO_WORK):
            is_stopped = run.limit or failures.ran_out_of_memory(run, program)
            return _STOPPED if is_stopped else _FINISHED + answer_in(run, case)
        is_an_answer = plan.purpose not in (_Purpose.OUTPUT, _Purpose.OUTPUT_AGAIN)
        if plan.purpose is _Purpose.PROMPTS or _gave_an_answer(run, case, program, is_an_answer):
            return answer_in(run, case)
        if plan.purpose is _Purpose.TYPED:
            return b""
        finding = failures.failure(run, program, self._exercise.limits_for(case, program.language))
        raise _case_error(plan.path, case, finding.message, finding.detail)

    def _error_for_no_run(self, plan: _Plan, outcome: Outcome) -> SetupError:
        """Return the error for a program that did not build, or that the sandbox failed to run."""
        if isinstance(outcome, Fault):
            return SetupError(f"{shown_path(plan.path)}: {outcome.reason}")
        assert isinstance(outcome, BuildFailure)
        finding = failures.build_error(outcome.run, plan.program, self._course.build_limits)
        return SetupError(
            "\n  ".join([f"{shown_path(plan.path)}: {finding.message}", *finding.detail])
        )


def _gave_an_answer(run: Run, case: Case, program: Program, may_choose_status: bool) -> bool:
    """Return True if a program finished its answer, and did not crash or give up."""
    if case.call:
        # The report says whether the call raised, and the assignment knows whether it should.
        return bool(run.stdout) and not run.limit
    if run.succeeded:
        return True
    if run.limit or failures.has_crashed(run, program) or not may_choose_status:
        return False
    if case.marks_status:
        return True
    stderr = program.language.without_warnings(run.stderr.decode(errors="replace"))
    # If it ends with a message on an unfinished line, what it has printed is only a prompt.
    return bool(run.stdout.strip()) and (run.stdout.endswith(b"\n") or not stderr.strip())


def _case_error(path: Path, case: Case, reason: str, detail: Sequence[str] = ()) -> CaseError:
    message = f"{shown_path(path)} fails on the case {case.id}. {reason}"
    return CaseError("\n  ".join([message, *detail]), case)
