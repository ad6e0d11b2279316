"""Gives a run its verdict, from how it ended and how its answer key judges its output.

This takes two steps. `observe` judges each output as it arrives, so that the output can be dropped.
`decide` then looks at all of a program's observations together.
"""

import hashlib
import io
import re
import string
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from grader.course.course import Exercise, Runnable
from grader.intake.submission import Program
from grader.languages.language import Doubt
from grader.model.cases import Case, Judgement, with_status
from grader.model.findings import Finding, Verdict
from grader.model.runs import BuildFailure, Fault, Limit, Outcome, Run
from grader.scoring import failures
from grader.scoring.libraries import account_for_library
from grader.scoring.recipes import without_a_crash_of_our_making

# Unfinished programs all print much the same short answer, so a short one gets no fingerprint.
_MIN_FINGERPRINT_DIGITS = 9
_MIN_FINGERPRINT_CHARACTERS = 80
_CHUNK_BYTES = 1 << 20
KEPT_BYTES = 1000
_DECIMAL = re.compile(rb"\.\d+")
_PUNCTUATION = (string.punctuation + string.whitespace).encode()


@dataclass(frozen=True)
class Observation:
    """What is kept of one outcome until all of a program's can be judged together."""

    case: Case
    judgement: Judgement
    """The judgement from the case's key alone."""
    run: Run | None = None
    """The run, with only the start of its stdout. It is None if there was no run to judge."""
    fingerprint: str | None = None
    stdout_bytes: int = 0
    """How much the run printed."""
    seconds_to_judge: float = 0
    """The time spent judging an edited copy's output, which a search counts against its budget."""
    failed_build: Run | None = None
    dropped_doubts: tuple[Doubt, ...] = ()
    """The language's doubts that an edited copy has shown to make no difference to this run."""

    @property
    def cpu_seconds(self) -> float:
        """Return the CPU time of the run, and of any build that a changed copy needed for it."""
        if self.run:
            return self.run.cpu_seconds + self.run.build_seconds
        return self.failed_build.build_seconds if self.failed_build else 0


def observe(outcome: Outcome, case: Case, runnable: Runnable) -> Observation:
    """Judge one outcome by its case's key alone, and keep only what is needed later."""
    program, exercise, course = runnable.program_for(case), runnable.exercise, runnable.course
    if isinstance(outcome, Fault):
        return Observation(
            case, _zero_judgement(Verdict.ERROR, Finding(outcome.code, outcome.reason))
        )
    if isinstance(outcome, BuildFailure):
        failure = failures.build_error(outcome.run, program, course.build_limits)
        judgement = _zero_judgement(Verdict.BUILD_ERROR, failure)
        return Observation(case, judgement, failed_build=outcome.run)
    run = without_banner(outcome, program)
    kept = replace(run, stdout=run.stdout[:KEPT_BYTES])
    if run.limit:
        # Report the course's memory limit, without the extra that the language's runtime gets.
        limits = exercise.limits_for(case, program.language)
        limits = replace(limits, memory_mb=exercise.limits.memory_mb)
        verdict, findings = failures.stopped(run, program, limits, whole_stack=exercise.line_hints)
        judgement = Judgement(verdict, Fraction(0), findings)
        return Observation(case, judgement, kept, stdout_bytes=len(run.stdout))
    judgement = case.key.judge(answer_in(run, case), exercise.weights)
    # Printing nothing or exiting with 1 can be the right answer, but a crash must not earn it.
    if case.marks_status:
        is_by_a_crash = failures.has_crashed(run, program)
    else:
        is_by_a_crash = bool(judgement.share) and _crashed_without_output(run)
    would_pass = case.marks_status and judgement.verdict is Verdict.PASS
    if is_by_a_crash and would_pass and _may_have_caught_it(run, program):
        judgement = _doubt_about_a_trace(_crash(run, program, exercise))
    elif is_by_a_crash:
        judgement = Judgement(
            Verdict.WRONG, Fraction(0), complete=False, evidence=judgement.evidence
        )
    may_be_wrong = judgement.complete and not judgement.verdict.has_right_logic
    fingerprint = _fingerprint(run.stdout) if may_be_wrong else None
    return Observation(case, judgement, kept, fingerprint, len(run.stdout))


def decide(observations: Sequence[Observation], runnable: Runnable) -> list[Judgement]:
    """Judge a program's runs in the light of each other, and of how each of them ended."""
    exercise = runnable.exercise
    alone = [(seen.case, seen.judgement) for seen in observations]
    together = exercise.judge_together(alone, exercise.weights)
    judgements = []
    for seen, judgement in zip(observations, together, strict=True):
        judgement = _account_for_ending(judgement, seen, runnable.program_for(seen.case), exercise)
        judgements.append(without_a_crash_of_our_making(judgement, runnable))
    return judgements


def answer_in(run: Run, case: Case) -> bytes:
    """Return what the case's key is to judge."""
    return with_status(run.stdout, run.exit_status) if case.marks_status else run.stdout


def without_banner(run: Run, program: Program) -> Run:
    """Remove anything that the language's runtime printed before the program started."""
    pattern = program.language.banner
    banner = pattern and re.match(pattern, run.stdout[:_CHUNK_BYTES])
    return replace(run, stdout=run.stdout[banner.end() :]) if banner else run


def _account_for_ending(
    judgement: Judgement, seen: Observation, program: Program, exercise: Exercise
) -> Judgement:
    """Revise a judgement for a crash, or send it to review if the toolchain may be to blame."""
    if seen.run is None:
        return judgement
    if not seen.run.limit:
        judgement = _account_for_crash(judgement, seen.run, program, exercise)
    if judgement.verdict is Verdict.WRONG and judgement.complete:
        judgement = replace(judgement, wrong_output=seen.fingerprint)
    if judgement.verdict.has_right_logic or judgement.verdict is Verdict.ERROR:
        return judgement
    if seen.dropped_doubts:
        doubts = tuple(own for own in program.language.doubts if own not in seen.dropped_doubts)
        program = replace(program, language=replace(program.language, doubts=doubts))
    if not (doubt := failures.toolchain_doubt(seen.run, program)):
        return judgement
    # We don't know what it would print on another toolchain, so `if_cleared` can't be given.
    in_doubt = replace(
        judgement, verdict=Verdict.REVIEW, findings=(doubt,), if_cleared=None, if_upheld=judgement
    )
    return account_for_library(in_doubt, program, exercise)


def _account_for_crash(
    judgement: Judgement, run: Run, program: Program, exercise: Exercise
) -> Judgement:
    """Blame a failed case on a crash or a lack of memory, if the run shows one."""
    verdict = judgement.verdict
    if verdict.has_right_logic or (verdict is Verdict.ERROR and judgement.complete):
        return judgement
    if failures.ran_out_of_memory(run, program):
        verdict, finding = failures.limit_passed(Limit.MEMORY, exercise.limits)
        detail = failures.where_it_failed(run, program, whole_stack=exercise.line_hints)
        return _zero_judgement(verdict, replace(finding, detail=detail))
    # Ignore the status after a whole answer, since a C main with no `return` can exit with any.
    if judgement.complete:
        if verdict is Verdict.WRONG and failures.has_crashed(run, program):
            crash = _crash(run, program, exercise)
            if crash.detail:
                return replace(judgement, findings=(*judgement.findings, crash))
        return judgement
    # A checker that fails on a crash's empty output does not make the crash our fault.
    if run.exit_status and verdict is not Verdict.REVIEW:
        return replace(judgement, verdict=Verdict.CRASH, findings=(_crash(run, program, exercise),))
    note = failures.stderr_note(run, program, whole_stack=exercise.line_hints)
    if verdict is Verdict.WRONG and note:
        return replace(judgement, findings=(*judgement.findings, note))
    return judgement


def _crash(run: Run, program: Program, exercise: Exercise) -> Finding:
    return failures.crash(run, program, exercise.limits, whole_stack=exercise.line_hints)


def _may_have_caught_it(run: Run, program: Program) -> bool:
    """Return True if a stack trace may be one that the program printed before it chose to exit."""
    pattern = program.language.prints_traces
    sources = program.sources.values() if pattern and run.exit_status > 0 else ()
    return any(re.search(pattern, text) for text in sources)


def _doubt_about_a_trace(crash: Finding) -> Judgement:
    message = (
        "Its output and its exit status are right, but it printed a stack trace. It may have "
        "crashed, or it may have reported an error that it caught."
    )
    return Judgement(
        Verdict.REVIEW,
        Fraction(0),
        (Finding("stack-trace", message, (crash.subject, *crash.detail)),),
        if_cleared=Judgement(Verdict.PASS, Fraction(1)),
        if_upheld=_zero_judgement(Verdict.CRASH, crash),
    )


def _crashed_without_output(run: Run) -> bool:
    """Return True if the program crashed, and printed nothing on stdout.

    An error status alone is not a crash, since a C main with no `return` can exit with any status.
    """
    has_crashed = run.exit_status < 0 or (run.exit_status > 0 and bool(run.stderr.strip()))
    return has_crashed and (not run.stdout or run.stdout.isspace())


def _fingerprint(stdout: bytes) -> str | None:
    """Return a hash of a wrong answer, or None if it is too short to tell two programs apart."""
    # Leave out decimals, as timings differ from run to run, and punctuation, as it is easy to edit.
    digest, digits, characters = hashlib.sha256(), 0, 0
    stream = io.BytesIO(stdout)
    while chunk := stream.read(_CHUNK_BYTES) + stream.readline(_CHUNK_BYTES):
        words = _DECIMAL.sub(b"", chunk).translate(None, _PUNCTUATION)
        if digits < _MIN_FINGERPRINT_DIGITS:
            digits += len(words) - len(words.translate(None, b"0123456789"))
        characters += len(words)
        digest.update(words)
    if digits < _MIN_FINGERPRINT_DIGITS and characters < _MIN_FINGERPRINT_CHARACTERS:
        return None
    return digest.hexdigest()[:16]


def _zero_judgement(verdict: Verdict, finding: Finding) -> Judgement:
    return Judgement(verdict, Fraction(0), (finding,))
