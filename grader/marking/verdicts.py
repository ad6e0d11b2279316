"""The one place that says which verdict outranks which."""

import hashlib
import io
import re
import string
from dataclasses import replace
from fractions import Fraction

from grader.assignments.case import Case, Judgement
from grader.course.course import Course, Exercise
from grader.findings import Finding, Verdict
from grader.intake.submission import Program
from grader.marking import failures
from grader.marking.job import BuildFailure, Fault, Outcome, case_limits
from grader.sandbox.base import Limit, Run

# Unfinished programs give up at once, and so all print the same.
_MIN_TELLING_DIGITS = 9
_CHUNK_BYTES = 1 << 20
_DECIMAL = re.compile(rb"\.\d+")
_PUNCTUATION = (string.punctuation + string.whitespace).encode()


def decide(
    outcome: Outcome, case: Case, program: Program, exercise: Exercise, course: Course
) -> Judgement:
    if isinstance(outcome, Fault):
        return _nothing(Verdict.ERROR, Finding("grader-fault", outcome.reason))
    if isinstance(outcome, BuildFailure):
        run = outcome.run
        if doubt := failures.toolchain_doubt(run.stderr + run.stdout, program):
            return _nothing(Verdict.REVIEW, doubt)
        return _nothing(
            Verdict.BUILD_ERROR, failures.build_error(run, program, course.build_limits)
        )
    return _decide_run(outcome, case, program, exercise)


def _decide_run(run: Run, case: Case, program: Program, exercise: Exercise) -> Judgement:
    if run.limit:
        # What the runtime is allowed on top of the memory limit is not the student's to use.
        limits = case_limits(case, exercise, program.language)
        limits = replace(limits, memory_mb=exercise.limits.memory_mb)
        return _nothing(*failures.limit_passed(run.limit, limits))
    judgement = case.key.judge(run.stdout, exercise.weights)
    if judgement.verdict.has_right_logic:
        return judgement
    if failures.ran_out_of_memory(run, program):
        return _nothing(*failures.limit_passed(Limit.MEMORY, exercise.limits))
    if doubt := failures.toolchain_doubt(run.stderr + b"\n" + run.stdout[:1000], program):
        return replace(judgement, verdict=Verdict.REVIEW, findings=(doubt,), if_cleared=None)
    # After a whole answer the status says little: a C main with no return value leaves any.
    if run.exit_status and not judgement.complete and judgement.verdict is Verdict.WRONG:
        crash = failures.crash(run, program, exercise.limits)
        return replace(judgement, verdict=Verdict.CRASH, findings=(crash,))
    if judgement.verdict is Verdict.WRONG and judgement.complete:
        return replace(judgement, wrong_output=_fingerprint(run.stdout))
    return judgement


def _fingerprint(stdout: bytes) -> str | None:
    """A digest of a wrong answer, or None if it is too short to tell two programs apart."""
    # Times differ from run to run, and punctuation is easily changed.
    digest, digits = hashlib.sha256(), 0
    stream = io.BytesIO(stdout)
    while chunk := stream.read(_CHUNK_BYTES) + stream.readline(_CHUNK_BYTES):
        words = _DECIMAL.sub(b"", chunk).translate(None, _PUNCTUATION)
        digits += len(words) - len(words.translate(None, b"0123456789"))
        digest.update(words)
    return digest.hexdigest()[:16] if digits >= _MIN_TELLING_DIGITS else None


def _nothing(verdict: Verdict, finding: Finding) -> Judgement:
    return Judgement(verdict, Fraction(0), (finding,))
