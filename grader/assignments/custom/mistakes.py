"""A course's wrong programs: a name is a cause's code, and the first comment is its advice."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from grader.api import Case, Mistake, Programs, SetupError, Verdict, excerpt
from grader.assignments.custom.judging.key import OutputKey

_NOT_PROGRAMS = re.compile(r"(?i)[._].*|readme.*|.*(?:~|\.md|\.txt|\.class|\.pyc)")
_PYTHON_COMMENT = re.compile(
    r'(?ms)^[ \t]*[ru]?(?P<quote>"{3}|\'{3})(?P<block>.*?)(?P=quote)'
    r"|(?P<lines>(?:^[ \t]*#(?!!|[^\n]*coding[:=])[^\n]*\n?)+)"
)
_MATLAB_COMMENT = re.compile(r"(?m)(?P<block>(?!))|(?P<lines>(?:^[ \t]*%[^\n]*\n?)+)")
_C_COMMENT = re.compile(r"(?ms)/\*(?P<block>.*?)\*/|(?P<lines>(?:^[ \t]*//[^\n]*\n?)+)")
_COMMENTS = {".py": _PYTHON_COMMENT, ".m": _MATLAB_COMMENT}
_LINE_START = re.compile(r"(?m)^[ \t]*(?:#+|/{2,}|%+|\*+)")


def mistake_programs(folder: Path) -> dict[str, Path]:
    """Each file or folder in `folder`, by its code. Raises `ValueError` if there is a fault."""
    if not folder.is_dir():
        raise ValueError("must be a folder, with a file or a folder for each wrong program")
    programs: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        if _NOT_PROGRAMS.fullmatch(path.name):
            continue
        code = path.name if path.is_dir() else path.stem
        if code in programs:
            raise ValueError(f"has two programs called {excerpt(code)}")
        programs[code] = path
    return programs


def first_comment(file_name: str, source: str) -> str:
    """The text of a source's first comment or docstring, on one line."""
    match = _COMMENTS.get(Path(file_name).suffix.lower(), _C_COMMENT).search(source)
    if not match:
        return ""
    return " ".join(_LINE_START.sub("", match["block"] or match["lines"] or "").split())


def add_mistakes(paths: dict[str, Path], cases: Sequence[Case], programs: Programs) -> list[Case]:
    """Records in each case's key what the mistakes that fail it print."""
    mistakes: list[Mistake] = []
    for code, path in paths.items():
        advice = first_comment(*programs.main_source(path))
        if not advice:
            raise SetupError(f"The mistake {code} has no comment. Its first one is its advice.")
        mistakes.append(Mistake(code, advice, len(mistakes)))
    attempts = programs.attempts(list(paths.values()), cases)

    completed = []
    for at, case in enumerate(cases):
        key = case.key
        assert isinstance(key, OutputKey)
        symptoms = {}
        for mistake, outputs in zip(mistakes, attempts, strict=True):
            if _fails(key, outputs[at]):
                symptoms[mistake] = outputs[at]
        completed.append(replace(case, key=replace(key, symptoms=symptoms)))
    return completed


def _fails(key: OutputKey, stdout: bytes | None) -> bool:
    """An output on which the checker raises is kept too, so that `audit` can report it."""
    return stdout is None or key.judge(stdout, {}).verdict in (Verdict.WRONG, Verdict.ERROR)
