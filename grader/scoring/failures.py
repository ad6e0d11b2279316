"""Explains why a program did not build, crashed, or was stopped at a limit.

Where it can, a finding quotes the toolchain's error message and the student's own lines of source.
The patterns that find these in stderr and in stack dumps belong to each `Language`.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from grader.intake.submission import Program
from grader.model.cases import Judgement
from grader.model.findings import Finding, Verdict
from grader.model.runs import Limit, Limits, Run
from grader.scoring import stacks
from grader.util.text import excerpt

TOOLCHAIN = "toolchain"
MISSING_MODULE = "missing-module"
TOOLCHAIN_DOUBTS = (TOOLCHAIN, MISSING_MODULE)
NEWER_VERSION = "newer-version"

_WIDTH = 200
_MAX_SEARCHED_BYTES = 1 << 16
_STDERR_LINES = 5
# These are Linux's signal numbers, whatever system the marker is on.
_SIGNALS = {
    4: "an illegal instruction",
    6: "an abort",
    7: "a bus error",
    8: "a division by zero",
    9: "a kill signal",
    11: "a segmentation fault (a bad pointer, or recursion with no end)",
}
_LIMITS = {
    Limit.CPU: (Verdict.TIMEOUT, "It was stopped after {cpu_seconds:g} s of CPU time."),
    Limit.IDLE: (Verdict.TIMEOUT, "It was stopped after {cpu_seconds:g} s of sleeping or waiting."),
    Limit.MEMORY: (Verdict.MEMORY, "It needed more than {memory_mb:,} MB of memory."),
    Limit.OUTPUT: (Verdict.OUTPUT_LIMIT, "It printed more than {output_mb:,} MB."),
    Limit.DISK: (Verdict.OUTPUT_LIMIT, "It wrote more than {disk_mb:,} MB of files."),
}
_ADVICE = {
    Limit.CPU: "Look for a loop that never ends, or a list that is scanned where a set would do.",
    Limit.IDLE: "Nothing is typed in while it is marked, so it must not wait.",
}

# How C, Python and Java say that a new process or thread was refused.
_NO_MORE_PROCESSES = re.compile(
    r"Resource temporarily unavailable|can't start new thread|unable to create (?:new )?native thr"
)


def limit_passed(limit: Limit, limits: Limits) -> tuple[Verdict, Finding]:
    """Return the verdict and the finding for a run that went over `limit`."""
    verdict, message = _LIMITS[limit]
    advice = _ADVICE.get(limit, "")
    message = f"{message.format_map(vars(limits))} {advice}".strip()
    return verdict, Finding(f"{limit}-limit", message, advice=advice)


def stopped(
    run: Run, program: Program, limits: Limits, *, whole_stack: bool = True
) -> tuple[Verdict, tuple[Finding, ...]]:
    """Explain a run that was stopped: which limit it passed, and where the program was.

    If it printed nothing on stdout, add what it said on stderr.
    """
    assert run.limit
    verdict, finding = limit_passed(run.limit, limits)
    if frames := stopped_at(run, program):
        message = f"{finding.fact} It was at {frames[0].place}. {finding.advice}"
        detail = stacks.quote(frames if whole_stack else frames[:1])
        finding = replace(finding, message=message, detail=detail)
    is_silent = not run.stdout or run.stdout.isspace()
    if is_silent and (note := stderr_note(run, program, whole_stack=whole_stack)):
        return verdict, (finding, note)
    return verdict, (finding,)


def failure(run: Run, program: Program, limits: Limits) -> Finding:
    """Say why a run did not succeed, without advice. Use this for our or the staff's programs."""
    finding = limit_passed(run.limit, limits)[1] if run.limit else crash(run, program, limits)
    return replace(finding, message=finding.fact, advice="")


def has_crashed(run: Run, program: Program) -> bool:
    """Return True if a signal or an uncaught exception ended a run."""
    # A shell or a JVM reports a signal as 128 more than its number.
    if run.exit_status < 0 or 128 < run.exit_status < 160:
        return True
    stderr = program.language.without_warnings(_decode_output(run.stderr))
    return bool(run.exit_status and re.search(program.language.uncaught, stderr))


def ran_out_of_memory(run: Run, program: Program) -> bool:
    pattern = program.language.out_of_memory
    return bool(pattern and re.search(pattern, _decode_output(run.stderr)))


def crash(run: Run, program: Program, limits: Limits, *, whole_stack: bool = True) -> Finding:
    """Explain a run that ended with an error status or a signal."""
    complaint = _complaint(_split_dump(run, program)[0], program)
    detail = where_it_failed(run, program, whole_stack=whole_stack)
    if run.exit_status < 0:
        ending = f"It was ended by {_SIGNALS.get(-run.exit_status, f'signal {-run.exit_status}')}"
    else:
        ending = "It crashed" if complaint else f"It exited with status {run.exit_status}"
    message = f"{ending}: {complaint}" if complaint else f"{ending}."
    if not _NO_MORE_PROCESSES.search(_decode_output(run.stderr)):
        return Finding("crash", message, detail, subject=complaint)
    advice = f"A program may have at most {limits.processes} processes and threads at once."
    return Finding(
        "process-limit", f"{message.rstrip('.')}. {advice}", detail, advice, subject=complaint
    )


def build_error(run: Run, program: Program, limits: Limits) -> Finding:
    if run.limit:
        reason = _LIMITS[run.limit][1].format_map(vars(limits))
        return Finding("build-error", f"The compiler did not finish. {reason}")
    text = _decode_output(run.stderr + run.stdout[:_MAX_SEARCHED_BYTES])
    complaint = _complaint(text, program)
    # An error in a provided file is quoted there, as the message is about that line.
    everything = replace(program, provided=())
    detail = _quote_error_line(program.language.without_warnings(text), everything)
    return Finding("build-error", f"It does not build: {complaint or 'no reason given'}", detail)


def toolchain_doubt(run: Run, program: Program) -> Finding | None:
    """Return a reason to think that a failed case might pass on the handout's toolchain."""
    printed = _decode_output(run.stderr + b"\n" + run.stdout[:1000])
    for doubt in program.language.doubts:
        for text in program.without_provided().sources.values() if doubt.in_source else [printed]:
            if not (match := re.search(doubt.pattern, text)):
                continue
            if is_own_module(match.groupdict().get("module"), program):
                continue
            message = f"{doubt.reason} {excerpt(match[0].strip(), _WIDTH)}"
            place = _quote_line_of_match(match, program)
            if not doubt.is_a_missing_library:
                return Finding(TOOLCHAIN, message, place)
            advice = (
                f"The course provides {program.language.provision}. Hand in any other module "
                "that the program uses, and remove any import that it does not need."
            )
            module = re.search(r"'([\w.]+)'", match[0])
            subject = module[1] if module else ""
            return Finding(MISSING_MODULE, f"{message}. {advice}", place, advice, subject=subject)
    return None


def is_own_module(name: str | None, program: Program) -> bool:
    """Return True if a module, or the package that it is in, is among the student's files."""
    if not name:
        return False
    package = name.partition(".")[0]
    for path in map(PurePosixPath, program.sources):
        if package in (path.stem, *path.parent.parts):
            return True
    return False


def version_hint(judgements: Sequence[Judgement], program: Program) -> list[Finding]:
    """Return a finding if every case fails in a way that a newer toolchain might cure."""
    language = program.language

    def fits(judgement: Judgement) -> bool:
        if judgement.verdict is Verdict.CRASH and language.too_new:
            return bool(re.search(language.too_new, judgement.cause.subject))
        return judgement.verdict is Verdict.BUILD_ERROR

    if not judgements or not all(map(fits, judgements)):
        return []
    message = (
        "If it works on the student's own machine, it may need a newer version of "
        f"{language.name} than the course has."
    )
    return [Finding(NEWER_VERSION, message)]


def stderr_note(run: Run, program: Program, *, whole_stack: bool = True) -> Finding | None:
    """Return a note of what a program said on stderr, if it said anything but warnings."""
    text = program.language.without_warnings(_decode_output(run.stderr))
    if not text.strip():
        return None
    complaint, detail = _complaint(text, program), _quote_error(text, program)
    detail = detail if whole_stack else detail[:1]
    lines = text.strip().splitlines()
    if not detail and len(lines) > 1:
        detail = tuple(excerpt(line) for line in lines[-_STDERR_LINES:])
    return Finding("stderr", f"On stderr it said: {complaint}", detail, subject=complaint)


def stopped_at(run: Run, program: Program) -> list[stacks.Frame]:
    """Return where a program was when it was stopped for time, with the innermost frame first."""
    return stacks.in_dump(run.stack.decode(errors="replace"), program)


def where_it_failed(run: Run, program: Program, *, whole_stack: bool = True) -> tuple[str, ...]:
    """Quote the student's lines that were running when a program crashed, the innermost first."""
    said, dump = _split_dump(run, program)
    lines = stacks.quote(stacks.in_dump(dump, program))
    lines = lines or _quote_error(program.language.without_warnings(said), program)
    return lines if whole_stack else lines[:1]


def _split_dump(run: Run, program: Program) -> tuple[str, str]:
    """Split stderr into what the program said, and the stack dump that followed a fatal signal."""
    text, form = _decode_output(run.stderr), program.language.stack_dump
    if run.exit_status >= 0 or not (form and form.crash_start and form.crash_start in text):
        return text, ""
    said, _, dump = text.rpartition(form.crash_start)
    return said, dump


def _quote_line_of_match(match: re.Match[str], program: Program) -> tuple[str, ...]:
    """Quote the student's line that a matched warning or error is about.

    A warning names its place at the start of its own line. For an error, the stack trace has it.
    """
    before = match.string[: match.start()].rpartition("\n")[2]
    if warned := re.fullmatch(r"(?P<file>.+):(?P<line>\d+): ", before):
        return stacks.quote(stacks.own_frames([warned], program))
    return _quote_error_line(match.string, program)


def _complaint(text: str, program: Program) -> str:
    """Return the toolchain's error message."""
    language = program.language
    text = language.without_warnings(text)
    messages = re.findall(language.complaint, text) or text.strip().splitlines() or [""]
    message = messages[-1] if language.innermost_last else messages[0]
    lines = message.strip().splitlines() or [""]
    # A message of several lines quotes the source in the middle, so keep only its two ends.
    summary = lines[0] if lines[0] == lines[-1] else f"{lines[0]} {lines[-1]}"
    return excerpt(" ".join(summary.split()), _WIDTH)


def _quote_error(text: str, program: Program) -> tuple[str, ...]:
    """Quote the student's lines in a stack trace, and those of each exception that led to it."""
    if not (chain := stacks.in_trace(text, program)):
        return _quote_error_line(text, program)
    lines = list(stacks.quote(chain[0].frames))
    for earlier in chain[1:]:
        if earlier.frames and lines:
            lines.append(f"That followed an earlier error: {_complaint(earlier.text, program)}")
        lines += stacks.quote(earlier.frames)
    if not lines and program.provided:
        # A driver can fail on what the student's function returned, and only its line shows that.
        return _quote_error(chain[0].text, replace(program, provided=()))[:1]
    return tuple(lines)


def _quote_error_line(text: str, program: Program) -> tuple[str, ...]:
    """Quote the innermost line that an error names. The student's come before the course's."""
    frames = _frames_named(text, program) or _frames_named(text, replace(program, provided=()))
    return stacks.quote(frames)[:1]


def place_of_error(run: Run, program: Program) -> stacks.Frame | None:
    """Return the student's line at which a build failed, or a run crashed or hung, if it says."""
    frames = stacks.in_dump(_decode_output(run.stack), program)
    for printed in (run.stderr, run.stdout):
        text = program.language.without_warnings(_decode_output(printed[:_MAX_SEARCHED_BYTES]))
        frames = frames or _frames_named(text, program)
    return next((frame for frame in frames if frame.line), None)


def _frames_named(text: str, program: Program) -> list[stacks.Frame]:
    """Return the student's lines that an error message names, with the innermost first."""
    order = -1 if program.language.innermost_last else 1
    return stacks.own_frames(list(re.finditer(program.language.place, text))[::order], program)


def _decode_output(printed: bytes) -> str:
    """Decode output and cut its long lines, so that searching it with a pattern is quick."""
    return "\n".join(line[:1000] for line in printed.decode(errors="replace").splitlines())
