"""Finds the student's own line in an error message or a stack dump."""

import re
from pathlib import PurePosixPath
from typing import NamedTuple

from grader.intake.submission import Program
from grader.model.runs import Run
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
