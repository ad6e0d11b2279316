"""Finds the student's own lines in a stack trace or a stack dump, and quotes them.

A trace is what a runtime prints for an uncaught exception. A dump is what it prints when we ask a
program where it is. The patterns for both belong to each `Language`.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from grader.intake.submission import Program
from grader.util.text import counted, excerpt

_LIBRARY_PATH = re.compile(r"^/usr/|/lib/python3")
_INNER_CALLERS_SHOWN, _OUTER_CALLERS_SHOWN = 8, 3
_MAX_EXCEPTIONS = 3


class Frame(NamedTuple):
    """A line of the student's code that was running, or that was waiting for a call to return."""

    file: str
    """The file's key in `Program.files`."""
    line: int
    """The line's number, or 0 if the runtime did not report one."""
    function: str
    source: str

    @property
    def place(self) -> str:
        """Return the place in words, such as "line 12 of Main.py, in search"."""
        place = f"line {self.line} of {self._name}" if self.line else self._name
        if self.function in ("", "<module>"):
            return f"{place}, outside any function"
        return f"{place}, in {excerpt(self.function, 80)}"

    @property
    def quoted(self) -> str:
        return f"{self._name}:{self.line}  {excerpt(self.source)}"

    @property
    def _name(self) -> str:
        return excerpt(PurePosixPath(self.file).name)


class Raised(NamedTuple):
    """One exception in a chain of them."""

    text: str
    """The text that the runtime printed for this exception, with its message and its trace."""
    frames: list[Frame]


def quote(frames: Sequence[Frame]) -> tuple[str, ...]:
    """Quote the innermost frame, which is the first, and then each line that led to it.

    A line is quoted once, however deep a recursion went. How deep is left unsaid, as runtimes cut
    their traces short.
    """
    frames = [frame for frame in frames if frame.line]
    if not frames:
        return ()
    times, callers = Counter(frames), {}
    for frame in frames[1:]:
        if times[frame] > 1:
            callers[frame.file, frame.line] = f"called repeatedly from {frame.quoted}"
        # A lambda or a comprehension has a frame of its own, on the line that holds it.
        elif frame[:2] != frames[0][:2]:
            callers.setdefault((frame.file, frame.line), f"called from {frame.quoted}")
    lines = list(callers.values())
    left_out = len(lines) - _INNER_CALLERS_SHOWN - _OUTER_CALLERS_SHOWN
    if left_out > 1:
        lines[_INNER_CALLERS_SHOWN:-_OUTER_CALLERS_SHOWN] = [f"… {counted(left_out, 'more call')}"]
    return frames[0].quoted, *lines


def in_trace(stderr: str, program: Program) -> list[Raised]:
    """Return the exception that ended a program, and then those that led to it.

    The list is empty if stderr holds no trace in a form that the language describes.
    """
    if not (form := program.language.stack_trace):
        return []
    order = -1 if program.language.innermost_last else 1
    chain = []
    for part in re.split(form.cause, stderr)[::order][:_MAX_EXCEPTIONS]:
        pieces = re.split(form.separator, part)[::order]
        traces = [piece for piece in pieces if re.search(form.frame, piece)]
        if traces:
            matches = list(re.finditer(form.frame, traces[0]))[::order]
            chain.append(Raised(traces[0], own_frames(matches, program)))
        # Any further cause belongs to the other trace, which the program printed and survived.
        if len(traces) > 1:
            break
    return chain


def in_dump(dump: str, program: Program) -> list[Frame]:
    """Return the student's frames in the thread that is most likely to be at fault.

    A running thread is preferred to a blocked one. A thread that is only waiting for another to
    finish comes last.
    """
    if not (form := program.language.stack_dump):
        return []
    ranked = []
    for thread in dump.split("\n\n"):
        matches = list(re.finditer(form.frame, thread))
        for match in matches:
            if own := own_frames([match], program):
                # The frames inside the student's, and their line, show what the thread is doing.
                doing = f"{thread[: match.start()]}\n{own[0].quoted}"
                rank = bool(re.search(form.joining, doing)), bool(re.search(form.waiting, doing))
                ranked.append((rank, own_frames(matches, program)))
                break
    return min(ranked, key=lambda pair: pair[0])[1] if ranked else []


def own_frames(matches: Iterable[re.Match[str]], program: Program) -> list[Frame]:
    """Return a frame for each match that names a file of the student's, and not a provided one.

    A match has the groups `file` and `line`, and may have `function`.
    """
    own = program.without_provided().files
    frames, files = [], dict[str, tuple[str, list[str]]]()
    for match in matches:
        if (printed := match["file"] or "") not in files:
            path = _file_named(printed, program)
            text = own[path].decode(errors="replace") if path in own else ""
            files[printed] = path, text.split("\n")
        path, lines = files[printed]
        if path in own:
            # A course's own pattern may leave the line out, or capture something else in its place.
            number = int(match["line"][:9]) if (match["line"] or "").isdecimal() else 0
            source = "".join(lines[number - 1 : number]).strip()
            frames.append(Frame(path, number, match.groupdict().get("function") or "", source))
    return frames


def _file_named(printed: str, program: Program) -> str:
    """Return the key of the source that a runtime's message means, or "" if there is none."""
    file = PurePosixPath(printed.replace("\\", "/"))
    if _LIBRARY_PATH.search(str(file)):
        return ""
    name = file.name if file.suffix else file.name + program.language.extensions[0]
    sources = program.language.code_among(program.files)
    namesakes = [path for path in sources if PurePosixPath(path).name == name]

    def likeness(path: str) -> tuple[int, int]:
        """Prefer the path whose folders match, and then the one with the fewest that don't."""
        parts = PurePosixPath(path).parts
        pairs = zip(reversed(parts), reversed(file.parts), strict=False)
        return sum(own == given for own, given in pairs), -len(parts)

    return max(namesakes, key=likeness, default="")
