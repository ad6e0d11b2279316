"""Explains why a program did not build, crashed, or was stopped at a limit.

Where it can, a finding quotes the toolchain's error message and the student's own line of source.
The patterns that find these in stderr and in stack dumps belong to each `Language`.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

from grader.intake.submission import Program
from grader.model.cases import Judgement
from grader.model.findings import Finding, Verdict
from grader.model.runs import Limit, Limits, Run
from grader.util.text import excerpt

TOOLCHAIN = "toolchain"
MISSING_MODULE = "missing-module"
TOOLCHAIN_DOUBTS = (TOOLCHAIN, MISSING_MODULE)
NEWER_VERSION = "newer-version"

_WIDTH = 200
_STDERR_LINES = 5
_MAX_MESSAGE_BYTES = 1 << 16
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
_LIBRARY_PATH = re.compile(r"^/usr/|/lib/python3")


class Frame(NamedTuple):
    """A place in the student's own code, taken from a stack dump."""

    place: str
    """The place in words, such as "line 12 of Main.py, in search"."""
    quoted: tuple[str, ...]


def limit_passed(limit: Limit, limits: Limits) -> tuple[Verdict, Finding]:
    """Return the verdict and the finding for a run that went over `limit`."""
    verdict, message = _LIMITS[limit]
    advice = _ADVICE.get(limit, "")
    message = f"{message.format_map(vars(limits))} {advice}".strip()
    return verdict, Finding(f"{limit}-limit", message, advice=advice)


def stopped(run: Run, program: Program, limits: Limits) -> tuple[Verdict, tuple[Finding, ...]]:
    """Explain a run that was stopped: which limit it passed, and where the program was.

    If it printed nothing on stdout, add what it said on stderr.
    """
    assert run.limit
    verdict, finding = limit_passed(run.limit, limits)
    if frame := stopped_at(run, program):
        fact = finding.fact
        message = f"{fact} It was at {frame.place}. {finding.advice}"
        finding = replace(finding, message=message, detail=frame.quoted)
    if (not run.stdout or run.stdout.isspace()) and (note := stderr_note(run, program)):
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


def crash(run: Run, program: Program, limits: Limits) -> Finding:
    """Explain a run that ended with an error status or a signal."""
    said, dump = _decode_output(run.stderr), ""
    if run.exit_status < 0:
        said, dump = _split_dump(said, program)
    complaint, detail = _error_message(said, program)
    if program.provided:
        # An error inside the course's library is best shown where the student called it.
        detail = _error_message(said, program.without_provided())[1] or detail
    if frame := _frame_in_dump(dump, program):
        detail = frame.quoted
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
    complaint, detail = _error_message(
        _decode_output(run.stderr + run.stdout[:_MAX_MESSAGE_BYTES]), program
    )
    return Finding("build-error", f"It does not build: {complaint or 'no reason given'}", detail)


def toolchain_doubt(run: Run, program: Program) -> Finding | None:
    """Return a reason to think that a failed case might pass on the handout's toolchain."""
    printed = _decode_output(run.stderr + b"\n" + run.stdout[:1000])
    for doubt in program.language.doubts:
        for text in program.without_provided().sources.values() if doubt.in_source else [printed]:
            if not (match := re.search(doubt.pattern, text)):
                continue
            if _is_own_module(match.groupdict().get("module"), program):
                continue
            message = f"{doubt.reason} {excerpt(match[0].strip(), _WIDTH)}"
            place = _quote_line_of_match(match, program)
            if not doubt.is_a_missing_library:
                return Finding(TOOLCHAIN, message, place)
            advice = f"The course provides {program.language.provision}. Hand in the rest."
            module = re.search(r"'([\w.]+)'", match[0])
            subject = module[1] if module else ""
            return Finding(MISSING_MODULE, f"{message}. {advice}", place, advice, subject=subject)
    return None


def _is_own_module(name: str | None, program: Program) -> bool:
    """Return True if a module, or the package that it is in, is among the student's files."""
    if not name:
        return False
    package = name.partition(".")[0]
    for path in map(PurePosixPath, program.sources):
        if package in (path.stem, *path.parent.parts):
            return True
    return False


def version_hint(judgements: Sequence[Judgement], program: Program) -> list[Finding]:
    """Return a finding if a program fails everywhere as one for a newer toolchain would."""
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


def stderr_note(run: Run, program: Program) -> Finding | None:
    """Return a note of what a program said on stderr, if it said anything but warnings."""
    text = program.language.without_warnings(_decode_output(run.stderr))
    if not text.strip():
        return None
    complaint, detail = _error_message(text, program)
    lines = text.strip().splitlines()
    if not detail and len(lines) > 1:
        detail = tuple(excerpt(line) for line in lines[-_STDERR_LINES:])
    return Finding("stderr", f"On stderr it said: {complaint}", detail, subject=complaint)


def stopped_at(run: Run, program: Program) -> Frame | None:
    """Return where a program was when it was stopped for time, if that is known."""
    return _frame_in_dump(run.stack.decode(errors="replace"), program)


def _frame_in_dump(dump: str, program: Program) -> Frame | None:
    """Return the student's innermost frame in the thread most likely to be at fault.

    A running thread is preferred to a blocked one. A thread that is only waiting for another to
    finish comes last.
    """
    if not (dump_format := program.language.stack_dump):
        return None
    ranked, program = [], program.without_provided()
    for thread in dump.split("\n\n"):
        for match in re.finditer(dump_format.frame, thread):
            if frame := _student_frame(match, program):
                # The frames inside the student's, and their line, show what the thread is doing.
                doing = "\n".join([thread[: match.start()], *frame.quoted])
                rank = (
                    bool(re.search(dump_format.joining, doing)),
                    bool(re.search(dump_format.waiting, doing)),
                )
                ranked.append((rank, frame))
                break
    return min(ranked, key=lambda pair: pair[0])[1] if ranked else None


def _student_frame(match: re.Match[str], program: Program) -> Frame | None:
    if not (own := _student_source(match["file"], program)):
        return None
    place = excerpt(own[0])
    if match["line"]:
        place = f"line {match['line'][:9]} of {place}"
    function = excerpt(match["function"] or "<module>", 80)
    place += ", outside any function" if function == "<module>" else f", in {function}"
    return Frame(place, _quote_source(match, program))


def _student_source(path: str | None, program: Program) -> tuple[str, str] | None:
    """Return the name and text of the student's file at `path`, or None if it is not theirs."""
    file = PurePosixPath((path or "").replace("\\", "/"))
    name = file.name if file.suffix else file.name + program.language.extensions[0]
    sources = {PurePosixPath(own).name: code for own, code in program.sources.items()}
    if name not in sources or _LIBRARY_PATH.search(str(file)):
        return None
    return name, sources[name]


def _quote_source(place: re.Match[str], program: Program) -> tuple[str, ...]:
    """Quote the line that a match's `file` and `line` groups name, if it is the student's."""
    own = _student_source(place["file"], program)
    # A course's own pattern may leave the line out, or capture something else in its place.
    if not own or not (place["line"] or "").isdecimal():
        return ()
    name, source = own
    number = int(place["line"][:9])
    line = "".join(source.split("\n")[number - 1 : number])
    return (f"{excerpt(name)}:{number}  {excerpt(line.strip())}",)


def _split_dump(text: str, program: Program) -> tuple[str, str]:
    """Split stderr into what the program said, and the stack dump that followed a fatal signal."""
    dump_format = program.language.stack_dump
    if not (dump_format and dump_format.crash_start and dump_format.crash_start in text):
        return text, ""
    said, _, dump = text.rpartition(dump_format.crash_start)
    return said, dump


def _quote_line_of_match(match: re.Match[str], program: Program) -> tuple[str, ...]:
    """Quote the student's line that a matched warning or error is about.

    A warning names its place at the start of its own line. For an error, the stack trace has it.
    """
    before = match.string[: match.start()].rpartition("\n")[2]
    if warned := re.fullmatch(r"(?P<file>.+):(?P<line>\d+): ", before):
        return _quote_source(warned, program)
    return _quote_error_line(match.string, program)


def _error_message(text: str, program: Program) -> tuple[str, tuple[str, ...]]:
    """Return the toolchain's error message, and quote the student's line that caused it."""
    language = program.language
    text = language.without_warnings(text)
    messages = re.findall(language.complaint, text) or text.strip().splitlines() or [""]
    message = messages[-1] if language.innermost_last else messages[0]
    lines = message.strip().splitlines() or [""]
    # A message of several lines quotes the source in the middle, so keep only its two ends.
    summary = lines[0] if lines[0] == lines[-1] else f"{lines[0]} {lines[-1]}"
    return excerpt(" ".join(summary.split()), _WIDTH), _quote_error_line(text, program)


def _quote_error_line(text: str, program: Program) -> tuple[str, ...]:
    """Quote the innermost line of the student's code that an error or stack trace names."""
    places = list(re.finditer(program.language.place, text))
    for place in reversed(places) if program.language.innermost_last else places:
        if quoted := _quote_source(place, program):
            return quoted
    return ()


def _decode_output(printed: bytes) -> str:
    """Decode output and cut its long lines, so that searching it with a pattern is quick."""
    return "\n".join(line[:1000] for line in printed.decode(errors="replace").splitlines())
