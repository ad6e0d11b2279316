"""Defines what a course writes for an assignment of its own: the settings, and each case."""

import re
from decimal import Decimal
from pathlib import Path, PurePosixPath
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from grader.api import (
    LOOSE_LIST,
    SHELL_WORDS,
    CaseSpec,
    CoursePath,
    InputFileName,
    Section,
    excerpt,
)
from grader.assignments.custom.judging.comparison import Mode, NearMiss

_NOT_PROGRAMS = re.compile(r"(?i)[._].*|readme.*|.*(?:~|\.md|\.txt|\.class|\.pyc)")


def find_mistakes(folder: Path) -> dict[str, Path]:
    """Return the path of each wrong program in `folder`, by the mistake's code.

    The code is the name of the program's file or folder. Raises `ValueError` if two have the same.
    """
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


def _check_python_file(path: Path) -> Path:
    if path.suffix != ".py" or not path.is_file():
        raise ValueError("must be one Python file")
    return path


def _check_mistakes_folder(path: Path) -> Path:
    find_mistakes(path)
    return path


class Settings(Section):
    """The assignment's own keys in config.yaml."""

    reference: CoursePath
    compare: Mode | None = None
    """The default is `lines`."""
    ignore: Annotated[tuple[NearMiss, ...], LOOSE_LIST] | None = None
    tolerance: Annotated[Decimal, Field(ge=0)] | None = None
    checker: Annotated[CoursePath, AfterValidator(_check_python_file)] | None = None
    checker_seconds: Annotated[float, Field(gt=0, le=3600)] = 10
    same_output: bool = False
    """True if every case is meant to have the same answer."""
    mistakes: Annotated[CoursePath, AfterValidator(_check_mistakes_folder)] | None = None
    generator: CoursePath | None = None

    @property
    def leaves_near_misses_open(self) -> bool:
        """Return True if nothing here says whether a near miss counts, so the marker is asked."""
        return self.compare is None and self.ignore is None and not self.checker

    @model_validator(mode="after")
    def _require_one_way_to_compare(self) -> Self:
        if self.checker and set(self.ignore or ()) - {NearMiss.PROMPTS}:
            raise ValueError("has a checker, so ignore may list only prompts")
        is_lenient = self.tolerance is not None or self.ignore
        if self.compare == "exact" and is_lenient and not self.checker:
            raise ValueError("has compare: exact, which allows neither a tolerance nor ignore")
        return self


def _check_group_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w .*+-]{0,39}", name):
        raise ValueError("must be up to 40 letters, digits, spaces or the signs . * + -")
    return name.strip()


def _check_no_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("holds a NUL character, which no argument can")
    return text


def _check_encodable(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise ValueError("holds half of a surrogate pair, which UTF-8 can't encode") from None
    return text


_Text = Annotated[str, AfterValidator(_check_encodable)]


def _check_no_file_is_a_folder(files: dict[str, str]) -> dict[str, str]:
    for name in files:
        for folder in PurePosixPath(name).parents:
            if str(folder) in files:
                raise ValueError(f"has {excerpt(str(folder))} both as a file and as a folder")
    return files


_Files = Annotated[dict[InputFileName, _Text], AfterValidator(_check_no_file_is_a_folder)]


class CustomSpec(CaseSpec):
    """One entry in a YAML file of cases."""

    group: Annotated[str, AfterValidator(_check_group_name)] = ""
    arguments: Annotated[
        tuple[Annotated[_Text, AfterValidator(_check_no_nul)], ...], SHELL_WORDS
    ] = ()
    files: _Files = Field(default_factory=dict)
    stdin: _Text = ""
    end_last_line: bool = True
    """Whether a line end is added to a `stdin` that lacks one, as pressing Enter would."""
    answer_file: CoursePath | None = None
    """A file with the right output, which the reference must agree with."""
