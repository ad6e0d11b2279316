"""The keys of a course's own assignment, in config.yaml and in its files of cases."""

import re
from decimal import Decimal
from pathlib import Path, PurePosixPath
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from grader.api import SHELL_WORDS, CaseSpec, CoursePath, InputFileName, Section, excerpt
from grader.assignments.custom.judging.comparison import Mode
from grader.assignments.custom.mistakes import mistake_programs


def _python_file(path: Path) -> Path:
    if path.suffix != ".py" or not path.is_file():
        raise ValueError("must be one Python file")
    return path


def _folder_of_programs(path: Path) -> Path:
    mistake_programs(path)
    return path


class Settings(Section):
    reference: CoursePath
    compare: Mode = "lines"
    tolerance: Annotated[Decimal, Field(ge=0)] | None = None
    checker: Annotated[CoursePath, AfterValidator(_python_file)] | None = None
    mistakes: Annotated[CoursePath, AfterValidator(_folder_of_programs)] | None = None
    generator: CoursePath | None = None

    @model_validator(mode="after")
    def _tolerance_needs_tokens(self) -> Self:
        if self.tolerance is not None and self.compare != "tokens" and not self.checker:
            raise ValueError("has a tolerance, which works only with compare: tokens")
        return self


def _group_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w .*+-]{0,39}", name):
        raise ValueError("must be up to 40 letters, digits, spaces or the signs . * + -")
    return name.strip()


def _no_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("holds a NUL character, which no argument can")
    return text


def _encodable(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise ValueError("holds half of a surrogate pair, which UTF-8 can't encode") from None
    return text


_Text = Annotated[str, AfterValidator(_encodable)]


def _no_file_is_a_folder(files: dict[str, str]) -> dict[str, str]:
    for name in files:
        for folder in PurePosixPath(name).parents:
            if str(folder) in files:
                raise ValueError(f"has {excerpt(str(folder))} both as a file and as a folder")
    return files


_Files = Annotated[dict[InputFileName, _Text], AfterValidator(_no_file_is_a_folder)]


class CustomSpec(CaseSpec):
    group: Annotated[str, AfterValidator(_group_name)] = ""
    arguments: Annotated[tuple[Annotated[_Text, AfterValidator(_no_nul)], ...], SHELL_WORDS] = ()
    files: _Files = Field(default_factory=dict)
    stdin: _Text = ""
