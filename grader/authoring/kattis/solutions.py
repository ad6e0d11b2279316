"""Tries a package's own programs in the sandbox, to see which of them the course can use."""

import codecs
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.authoring.kattis.package import Package, visible
from grader.marking.context import Context
from grader.model.cases import Case
from grader.model.findings import Verdict
from grader.model.runs import Run
from grader.util.comments import first_comment
from grader.util.errors import SetupError
from grader.util.text import decode, excerpt

ADVICE = "The program gives the same wrong answers as one of this problem's known wrong solutions."

# Only the programs that print a wrong answer can be recognised by it.
_WRONG_VERDICTS = ("wrong_answer", "partially_accepted", "rejected")
_COMMENT_FORMS = ("/* {} */", "# {}", "% {}")
# These lines work only at the very top of a file.
_TOP_LINES = re.compile(rb"(?:%s)?(?:#![^\n]*\n)?(?:#[^\n]*coding[:=][^\n]*\n)?" % codecs.BOM_UTF8)


@dataclass(frozen=True)
class Solution:
    """An accepted program that passes every case here too."""

    path: Path
    slowest_seconds: float
    total_seconds: float


class Trial:
    """Runs a package's programs on its cases, and judges them by its answers."""

    def __init__(self, package: Package, context: Context, name: str) -> None:
        self._package, self._programs = package, context.programs(name)
        self._cases = context.with_keys(context.course, [name]).exercises[name].cases
        self._extensions: set[str] = set()
        for language in context.course.exercises[name].packaging.languages.values():
            self._extensions.update(language.extensions)
        self.left_out: list[str] = []
        """A sentence about each program that could not be used."""
        self.in_other_languages: list[str] = []

    def solutions(self) -> list[Solution]:
        """Return the accepted programs that pass every case, the quickest first."""
        solutions = []
        for path in self._package.programs("accepted"):
            if not (runs := self._runs(path)):
                continue
            if failure := _first_failure(self._cases, runs):
                self.left_out.append(f"{self._package.shown(path)} {failure}.")
            else:
                seconds = [run.cpu_seconds for run in runs]
                solutions.append(Solution(path, max(seconds), sum(seconds)))
        return sorted(solutions, key=lambda solution: solution.total_seconds)

    def copy_mistakes(self, folder: Path) -> int:
        """Copy each wrong program that prints a wrong answer, and return how many there are."""
        count = 0
        for verdict in _WRONG_VERDICTS:
            for path in self._package.programs(verdict):
                # The copy is what we run, which shows that our comment has done it no harm.
                copy = folder.with_name(verdict) / path.name
                if not (runs := self._runs(path, copy)):
                    continue
                if not any(map(_is_a_wrong_answer, self._cases, runs)):
                    self.left_out.append(f"{self._package.shown(path)} prints no wrong answer.")
                    continue
                count += 1
                # Students see a mistake's name, and a package's file names are often people's. In
                # a folder of its own, a Java file can still be named after its class.
                kept = folder / f"known-mistake-{count}"
                copy_whole(copy, kept if copy.is_dir() else kept / copy.name)
        return count

    def _runs(self, path: Path, as_a_mistake_at: Path | None = None) -> list[Run]:
        """Return a program's run on each case, or note why it can't be run and return none."""
        files = path.rglob("*") if path.is_dir() else [path]
        if not any(file.suffix in self._extensions for file in files):
            self.in_other_languages.append(path.name)
            return []
        try:
            if as_a_mistake_at:
                _copy_with_advice(path, as_a_mistake_at, self._extensions)
            return self._programs.runs(as_a_mistake_at or path, self._cases)
        except SetupError as error:
            reason = str(error).splitlines()[0].split(path.name, 1)[-1].lstrip(": ")
            self.left_out.append(f"{self._package.shown(path)}: {excerpt(reason, 160)}")
            return []


def _copy_with_advice(program: Path, copy: Path, extensions: set[str]) -> None:
    """Copy a program, and start each source with the advice, whichever is taken as the main one."""
    copy_whole(program, copy)
    for source in copy.rglob("*") if copy.is_dir() else [copy]:
        if source.suffix in extensions and source.is_file():
            source.write_bytes(with_advice(source.name, source.read_bytes()))


def copy_whole(source: Path, target: Path) -> None:
    """Copy a file or a folder. A link is replaced by what it leads to."""
    if source.is_dir():
        if any(source.resolve() == above.resolve() for above in source.parents):
            raise SetupError(f"The package's link {source.name} leads round in a circle.")
        for path in visible(source):
            copy_whole(path, target / path.name)
    else:
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, target)


def with_advice(file_name: str, source: bytes) -> bytes:
    """Put our own comment first. The author's was not written for students, and may help them."""
    top = _TOP_LINES.match(source)
    assert top
    for form in _COMMENT_FORMS:
        comment = form.format(ADVICE) + "\n\n"
        changed = top[0] + comment.encode() + source[top.end() :]
        if first_comment(file_name, decode(changed)) == ADVICE:
            return changed
    raise SetupError(f"{file_name} can't be given a first comment, to be its advice.")


def _first_failure(cases: Sequence[Case], runs: Sequence[Run]) -> str:
    for case, run in zip(cases, runs, strict=True):
        if run.limit:
            return f"goes over the {run.limit} limit on {case.id}"
        if not run.succeeded:
            return f"crashes on {case.id}"
        if case.key.judge(run.stdout, {}).verdict is not Verdict.PASS:
            return f"gives a wrong answer to {case.id}"
    return ""


def _is_a_wrong_answer(case: Case, run: Run) -> bool:
    return run.succeeded and case.key.judge(run.stdout, {}).verdict is Verdict.WRONG
