"""Finds the files under testcases/ that were meant to be cases, but that no case uses.

A file such as `input02.txt` or `3.in.txt` would otherwise be passed over in silence, and a wrong
program could get full marks. Notes, pictures and scripts are left alone.
"""

import contextlib
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from grader.course.course import Exercise
from grader.course.files import everything_under
from grader.course.yaml_file import Problems
from grader.util.text import decode

_INPUT_WORD = re.compile("inp?|inputs?|stdin|tests?|cases?|testcases?|samples?")
_LAST_WORD_OF_OTHERS = re.compile("notes?|hints?|desc|ans|answers?|out|outputs?|expected|stdout")
_OTHER_ENDING = re.compile(
    r"\.(ya?ml|md|rst|pdf|docx?|odt|tex|html|png|jpe?g|gif|svg|"
    r"pyc?|java|class|c|h|cc|cpp|m|js|sh|bak|orig|log)|.*~"
)
_MAX_COMPARED_BYTES = 4 << 20


def report_unused_inputs(root: Path, exercises: Iterable[Exercise], problems: Problems) -> None:
    """Add a problem for each numbered input that no case uses, and for each broken link."""
    files = []
    for path in everything_under(root):
        if not path.exists():
            problems.add(path, 1, "this link leads nowhere, so any cases behind it would be lost.")
        elif not path.is_dir():
            files.append(path)
    if not (inputs := _numbered_inputs(files, root)):
        return

    used: set[tuple[str, ...]] = set()
    files_given: set[bytes] = set()
    for exercise in exercises:
        for case in exercise.cases:
            files_given.update(case.input_files.values())
            used.update(tuple(text.split()) for text in case.input_texts.values())
    for path in inputs:
        if _text_of(path) not in used and not _is_one_of(path, files_given):
            problems.add(
                path,
                1,
                "this looks like a numbered input, but no case uses it. For stdin, call it "
                "NAME.in. Otherwise put its text in a YAML case, or move it out of this folder.",
            )


def _numbered_inputs(files: list[Path], root: Path) -> list[Path]:
    """Return the files that have a number and are named like an input, or like one another."""
    # Other files with the name of a NAME.in, such as its answer, belong with that one.
    case_names = {path.with_suffix("") for path in files if path.suffix.lower() == ".in"}
    series = {}
    for path in files:
        # The first folder is the assignment's, and a number in its name means nothing.
        parts = path.relative_to(root).parts
        name = "/".join(parts[1:] or parts).lower()
        last_words = [*_words(path.stem)[-1:], *_words(path.suffix)]
        if parts[2:]:
            last_words.append(path.parent.name.lower())
        is_something_else = (
            _OTHER_ENDING.fullmatch(path.suffix.lower())
            or any(map(_LAST_WORD_OF_OTHERS.fullmatch, last_words))
            or path.with_suffix("") in case_names
        )
        if re.search(r"\d", name) and not is_something_else:
            series[path] = re.sub(r"\d+", "0", name)

    sizes, inputs = Counter(series.values()), []
    for path, pattern in series.items():
        input_words = [bool(_INPUT_WORD.fullmatch(word)) for word in _words(path.stem)]
        # A name such as week1-plan.txt has its number in the middle, and no word for an input.
        is_numbered = path.stem[0].isdigit() or path.stem[-1].isdigit() or any(input_words)
        if all(input_words) or (sizes[pattern] > 1 and is_numbered):
            inputs.append(path)
    return inputs


def _words(name: str) -> list[str]:
    return re.findall("[a-z]+", name.lower())


def _is_one_of(path: Path, contents: set[bytes]) -> bool:
    with contextlib.suppress(OSError):
        return path.stat().st_size in map(len, contents) and path.read_bytes() in contents
    return False


def _text_of(path: Path) -> tuple[str, ...] | None:
    """Return a file's text without its spacing, or None if it can't be part of a YAML case."""
    with contextlib.suppress(OSError):
        if path.stat().st_size <= _MAX_COMPARED_BYTES:
            return tuple(decode(path.read_bytes()).split())
    return None
