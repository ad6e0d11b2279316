"""Says why a program did not build or did not finish."""

import re
from dataclasses import replace
from pathlib import PurePosixPath
from typing import NamedTuple

from grader.intake.submission import Program
from grader.model.findings import Finding, Verdict
from grader.model.runs import Limit, Limits, Run
from grader.util.text import excerpt

_LIBRARY_PATH = re.compile(r"^/usr/|/lib/python3")


class Frame(NamedTuple):
    place: str
    """Such as "line 12 of Main.py, in search"."""
    quoted: tuple[str, ...]


def quoted_source(place: re.Match[str], program: Program) -> tuple[str, ...]:
    """The line that a match's `file` and `line` name. Empty if it is not the student's."""
    if not (own := _own_source(place["file"], program)):
        return ()
    name, source = own
    number = int(place["line"][:9])
    line = "".join(source.split("\n")[number - 1 : number])
    return (f"{excerpt(name)}:{number}  {excerpt(line.strip())}",)


def stopped_at(run: Run, program: Program) -> Frame | None:
    """Where a program was when it was stopped for time."""
    return dumped_frame(run.stack.decode(errors="replace"), program)


def dumped_frame(dump: str, program: Program) -> Frame | None:
    """The innermost of the student's frames, in the thread that holds the others up."""
    if not (how := program.language.stack_dump):
        return None
    ranked = []
    for thread in dump.split("\n\n"):
        for match in re.finditer(how.frame, thread):
            if frame := _own_frame(match, program):
                doing = "\n".join([thread[: match.start()], *frame.quoted])
                rank = (bool(re.search(how.joining, doing)), bool(re.search(how.waiting, doing)))
                ranked.append((rank, frame))
                break
    return min(ranked, key=lambda pair: pair[0])[1] if ranked else None


def _own_frame(match: re.Match[str], program: Program) -> Frame | None:
    if not (own := _own_source(match["file"], program)):
        return None
    place = excerpt(own[0])
    if match["line"]:
        place = f"line {match['line'][:9]} of {place}"
    function = excerpt(match["function"], 80)
    place += ", outside any function" if function == "<module>" else f", in {function}"
    return Frame(place, quoted_source(match, program) if match["line"] else ())


def _own_source(path: str, program: Program) -> tuple[str, str] | None:
    """The name and text of the student's file at `path`."""
    file = PurePosixPath(path.replace("\\", "/"))
    name = file.name if file.suffix else file.name + program.language.extensions[0]
    sources = {PurePosixPath(own).name: code for own, code in program.sources.items()}
    if name not in sources or _LIBRARY_PATH.search(str(file)):
        return None
    return name, sources[name]


TOOLCHAIN, MISSING_MODULE = TOOLCHAIN_DOUBTS = ("toolchain", "missing-module")

_WIDTH = 200
_STDERR_LINES = 5
_MAX_MESSAGE_BYTES = 1 << 16
# By Linux's numbers, whatever system the marker is on.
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
    verdict, message = _LIMITS[limit]
    advice = _ADVICE.get(limit, "")
    message = f"{message.format_map(vars(limits))} {advice}".strip()
    return verdict, Finding(f"{limit}-limit", message, advice=advice)


def stopped(run: Run, program: Program, limits: Limits) -> tuple[Verdict, tuple[Finding, ...]]:
    """For a run that passed a limit: which, where the program was, and what it had said."""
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
    """Why a run did not succeed, with no advice, since the program is not a student's."""
    finding = limit_passed(run.limit, limits)[1] if run.limit else crash(run, program, limits)
    return replace(finding, message=finding.fact, advice="")


def ran_out_of_memory(run: Run, program: Program) -> bool:
    pattern = program.language.out_of_memory
    return bool(pattern and re.search(pattern, _text(run.stderr)))


def crash(run: Run, program: Program, limits: Limits) -> Finding:
    said, dump = _text(run.stderr), ""
    if run.exit_status < 0:
        said, dump = _split_dump(said, program)
    complaint, detail = _complaint(said, program)
    if frame := dumped_frame(dump, program):
        detail = frame.quoted
    if run.exit_status < 0:
        ending = f"It was ended by {_SIGNALS.get(-run.exit_status, f'signal {-run.exit_status}')}"
    else:
        ending = "It crashed" if complaint else f"It exited with status {run.exit_status}"
    message = f"{ending}: {complaint}" if complaint else f"{ending}."
    if not _NO_MORE_PROCESSES.search(_text(run.stderr)):
        return Finding("crash", message, detail, subject=complaint)
    advice = f"A program may have at most {limits.processes} processes and threads at once."
    return Finding(
        "process-limit", f"{message.rstrip('.')}. {advice}", detail, advice, subject=complaint
    )


def build_error(run: Run, program: Program, limits: Limits) -> Finding:
    if run.limit:
        reason = _LIMITS[run.limit][1].format_map(vars(limits))
        return Finding("build-error", f"The compiler did not finish. {reason}")
    complaint, detail = _complaint(_text(run.stderr + run.stdout[:_MAX_MESSAGE_BYTES]), program)
    return Finding("build-error", f"It does not build: {complaint or 'no reason given'}", detail)


def toolchain_doubt(run: Run, program: Program) -> Finding | None:
    """A reason to think that a failed case may pass on the handout's toolchain."""
    printed = _text(run.stderr + b"\n" + run.stdout[:1000])
    for doubt in program.language.doubts:
        for text in program.sources.values() if doubt.in_source else [printed]:
            if not (match := re.search(doubt.pattern, text)):
                continue
            message = f"{doubt.reason} {excerpt(match[0].strip(), _WIDTH)}"
            place = _place_of(match, program)
            if not doubt.is_a_missing_library:
                return Finding(TOOLCHAIN, message, place)
            advice = f"The course provides {program.language.provision}. Hand in the rest."
            module = re.search(r"'([\w.]+)'", match[0])
            subject = module[1] if module else ""
            return Finding(MISSING_MODULE, f"{message}. {advice}", place, advice, subject=subject)
    return None


def stderr_note(run: Run, program: Program) -> Finding | None:
    """What a program that gave no answer said on stderr, if anything."""
    text = program.language.without_warnings(_text(run.stderr))
    if not text.strip():
        return None
    complaint, detail = _complaint(text, program)
    lines = text.strip().splitlines()
    if not detail and len(lines) > 1:
        detail = tuple(excerpt(line) for line in lines[-_STDERR_LINES:])
    return Finding("stderr", f"On stderr it said: {complaint}", detail, subject=complaint)


def _split_dump(text: str, program: Program) -> tuple[str, str]:
    """What the program said, and the dump that the runtime added after a fatal signal."""
    how = program.language.stack_dump
    if not (how and how.crash_start and how.crash_start in text):
        return text, ""
    said, _, dump = text.rpartition(how.crash_start)
    return said, dump


def _place_of(match: re.Match[str], program: Program) -> tuple[str, ...]:
    """A warning names its place at the start of its line. Otherwise a stack trace has it."""
    before = match.string[: match.start()].rpartition("\n")[2]
    if warned := re.fullmatch(r"(?P<file>.+):(?P<line>\d+): ", before):
        return quoted_source(warned, program)
    return _place(match.string, program)


def _complaint(text: str, program: Program) -> tuple[str, tuple[str, ...]]:
    """The toolchain's own words for the fault, and the student's line where it arose."""
    language, text = program.language, program.language.without_warnings(text)
    said = re.findall(language.complaint, text) or text.strip().splitlines() or [""]
    lines = said[-1 if language.innermost_last else 0].strip().splitlines() or [""]
    # A complaint of several lines has a quotation of the source in the middle.
    words = " ".join(dict.fromkeys([lines[0], lines[-1]])).split()
    return excerpt(" ".join(words), _WIDTH), _place(text, program)


def _place(text: str, program: Program) -> tuple[str, ...]:
    places = list(re.finditer(program.language.place, text))
    for place in reversed(places) if program.language.innermost_last else places:
        if quoted := quoted_source(place, program):
            return quoted
    return ()


def _text(printed: bytes) -> str:
    """Long lines are cut, which keeps every search of the text quick."""
    return "\n".join(line[:1000] for line in printed.decode(errors="replace").splitlines())
