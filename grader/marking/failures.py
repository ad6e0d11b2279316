"""Says why a program did not build or did not finish."""

import functools
import re
from pathlib import PurePosixPath

from grader.findings import Finding, Verdict
from grader.intake.submission import Program
from grader.sandbox.base import Limit, Limits, Run
from grader.text import excerpt

_WIDTH = 200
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
    Limit.CPU: "Look for a search that never ends, or a list that is scanned where a set would do.",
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


def ran_out_of_memory(run: Run, program: Program) -> bool:
    pattern = program.language.out_of_memory
    return bool(pattern and re.search(pattern, _text(run.stderr)))


def crash(run: Run, program: Program, limits: Limits) -> Finding:
    complaint, detail = _complaint(_text(run.stderr), program)
    if run.exit_status < 0:
        ending = f"It was ended by {_SIGNALS.get(-run.exit_status, f'signal {-run.exit_status}')}"
    else:
        ending = "It crashed" if complaint else f"It exited with status {run.exit_status}"
    message = f"{ending}: {complaint}" if complaint else f"{ending}."
    if not _NO_MORE_PROCESSES.search(_text(run.stderr)):
        return Finding("crash", message, detail)
    advice = f"A program may have at most {limits.processes} processes and threads at once."
    return Finding("process-limit", f"{message.rstrip('.')}. {advice}", detail, advice)


def build_error(run: Run, program: Program, limits: Limits) -> Finding:
    if run.limit:
        reason = _LIMITS[run.limit][1].format_map(vars(limits))
        return Finding("build-error", f"The compiler did not finish. {reason}")
    complaint, detail = _complaint(_text(run.stderr + run.stdout[:_MAX_MESSAGE_BYTES]), program)
    return Finding("build-error", f"It does not build: {complaint or 'no reason given'}", detail)


def toolchain_doubt(printed: bytes, program: Program) -> Finding | None:
    """A reason to think that the program may work on the handout's toolchain."""
    for doubt in program.language.doubts:
        texts = program.sources.values() if doubt.in_source else [_text(printed)]
        for text in texts:
            if match := re.search(doubt.pattern, text):
                message = f"{doubt.reason} {excerpt(match[0].strip(), _WIDTH)}"
                place = _place(_text(printed), program)
                if not doubt.is_a_missing_library:
                    return Finding("toolchain", message, place)
                advice = f"The course provides {program.language.provision}. Hand in the rest."
                return Finding("missing-module", f"{message}. {advice}", place, advice)
    return None


def _complaint(text: str, program: Program) -> tuple[str, tuple[str, ...]]:
    """The toolchain's own words for the fault, and the student's line where it arose."""
    language = program.language
    said = re.findall(language.complaint, text) or text.strip().splitlines() or [""]
    lines = said[-1 if language.innermost_last else 0].strip().splitlines() or [""]
    # A complaint of several lines has a quotation of the source in the middle.
    words = " ".join(dict.fromkeys([lines[0], lines[-1]])).split()
    return excerpt(" ".join(words), _WIDTH), _place(text, program)


def _place(text: str, program: Program) -> tuple[str, ...]:
    language = program.language
    sources = {PurePosixPath(path).name: code for path, code in program.sources.items()}
    places = list(re.finditer(language.place, text))
    for place in reversed(places) if language.innermost_last else places:
        file = PurePosixPath(place["file"])
        name = file.name if file.suffix else file.name + language.extensions[0]
        if name in sources and not file.is_relative_to("/usr"):
            number = int(place["line"][:9])
            line = "".join(sources[name].split("\n")[number - 1 : number])
            return (f"{excerpt(name)}:{number}  {excerpt(line.strip())}",)
    return ()


@functools.lru_cache(maxsize=8)
def _text(printed: bytes) -> str:
    """Long lines are cut, which keeps every search of the text quick."""
    return "\n".join(line[:1000] for line in printed.decode(errors="replace").splitlines())
