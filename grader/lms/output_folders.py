"""Keeps the grader's own output folders apart from students' work."""

from collections.abc import Collection
from itertools import chain
from pathlib import Path

from grader.intake.entries import Entry, OnDisk
from grader.languages.builtin import BUILTIN_LANGUAGES
from grader.util.errors import SetupError
from grader.util.text import squashed

# A folder with all the files of one of these sets was written by `run` or by `similarity`.
_OUTPUT_FILE_SETS = (
    {"runs.sqlite"},
    {"grader-files.txt"},
    {"results.json", "marks.csv", "index.html"},
    {"similarity.csv", "similarity.html"},
)
_PROGRAM_ENDINGS = (
    ".zip",
    ".ipynb",
    *chain.from_iterable(language.extensions for language in BUILTIN_LANGUAGES.values()),
)
_MAX_DEPTH = 4


def holds_only_output(entry: Entry, depth: int = 0) -> bool:
    """Whether it is an output folder, or a folder of nothing but output folders."""
    if not entry.is_folder or depth > _MAX_DEPTH:
        return False
    try:
        children = [child for child in entry.children() if not child.name.startswith(".")]
    except OSError:
        return False
    names = {child.name for child in children}
    if any(names >= file_set for file_set in _OUTPUT_FILE_SETS):
        # A student may have run the grader in their own folder.
        return not any(map(_may_hold_a_program, children))
    return bool(children) and all(holds_only_output(child, depth + 1) for child in children)


def _may_hold_a_program(entry: Entry, depth: int = 0) -> bool:
    if not entry.is_folder:
        return entry.name.lower().endswith(_PROGRAM_ENDINGS)
    return depth > _MAX_DEPTH or any(_may_hold_a_program(e, depth + 1) for e in entry.children())


def require_apart_from_students(out: Path, submissions: Path, assignments: Collection[str]) -> None:
    """Raises SetupError if `out` is inside a student's work.

    The results, which hold the hidden answers, would be given to that student's program.
    """
    if not out.resolve().is_relative_to(submissions):
        return
    parts = out.resolve().relative_to(submissions).parts
    is_in_an_assignment = bool(parts) and squashed(parts[0]) in map(squashed, assignments)
    depth = 2 if is_in_an_assignment else 1
    top = submissions.joinpath(*parts[:depth])
    is_free = not any(top.glob("*")) or holds_only_output(OnDisk(top))
    if len(parts) < depth or not is_free:
        raise SetupError(f"{top} holds submitted work. Choose another folder with --out.")
