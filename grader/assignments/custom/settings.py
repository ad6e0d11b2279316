"""Defines what a course writes for an assignment of its own: the settings, and each case."""

import ast
import re
from decimal import Decimal
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, model_validator

from grader.api import (
    LOOSE_LIST,
    ONE_OR_MORE,
    SHELL_WORDS,
    CaseSpec,
    CoursePath,
    InputFileName,
    Section,
    excerpt,
    existing_path,
    read_files,
    require_nothing_private,
)
from grader.assignments.custom.judging.comparison import Mode, NearMiss

_NOT_PROGRAMS = re.compile(r"(?i)[._].*|readme.*|.*(?:~|\.md|\.txt|\.class|\.pyc)")
_LIST_OF_CASES = re.compile(rb"""\bcases["']? *:""")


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


def _check_pattern(pattern: str) -> str:
    try:
        matches_every_line = re.compile(pattern).match("") and re.match(pattern, "\0")
    except (re.error, OverflowError) as error:
        raise ValueError(f"is not a regular expression: {error}") from error
    if matches_every_line:
        raise ValueError("matches every line, so nothing would be marked")
    return pattern


def _check_python(mode: str) -> AfterValidator:
    """Return a validator for an expression (`eval`) or for statements (`exec`)."""

    def check(code: str) -> str:
        code = code.strip()
        try:
            ast.parse(code, mode=mode)
        except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
            kind = "one Python expression" if mode == "eval" else "Python"
            raise ValueError(f"is not {kind}: {getattr(error, 'msg', error)}") from error
        return code

    return AfterValidator(check)


def _check_encodable(text: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise ValueError("holds half of a surrogate pair, which UTF-8 can't encode") from None
    return text


_Text = Annotated[str, AfterValidator(_check_encodable)]
_Statements = Annotated[_Text, _check_python("exec")]


class Settings(Section):
    """The assignment's own keys in config.yaml."""

    reference: Annotated[tuple[CoursePath, ...], ONE_OR_MORE] = ()
    """Your solution, as a source file or a folder. If you list several, an answer that matches any
    one of them is right. Without a reference, each test case must state its own answer.
    """
    output: InputFileName | None = None
    """The name of a file that the program writes, which is then marked in place of stdout."""
    exit_status: bool = False
    """If true, the program's exit status must be right too."""
    ignore_lines: Annotated[
        tuple[Annotated[str, AfterValidator(_check_pattern)], ...], ONE_OR_MORE
    ] = ()
    """Regular expressions for lines that are not marked, such as timings. A line that contains a
    match is left out of both outputs.
    """
    setup: _Statements = ""
    """Python statements to run before every `call`, and before the test case's own `setup`."""
    compare: Mode | None = None
    """How outputs are compared. With `exact`, every byte counts. `lines` ignores the kind of line
    end, blanks at the end of a line, and empty lines at the end. `tokens` ignores the amount of
    white space between words. If it is not set, `lines` is used.
    """
    ignore: Annotated[tuple[NearMiss, ...], LOOSE_LIST] | None = None
    """The small differences that still count as right. If you set none of `compare`, `ignore` and
    `checker`, the marker is asked about each kind when it first occurs.
    """
    tolerance: Annotated[Decimal, Field(ge=0)] | None = None
    """How far a number may be from the right one. For a decimal above 1, this is relative to its
    size.
    """
    checker: Annotated[CoursePath, AfterValidator(_check_python_file)] | None = None
    """A Python file that judges each output in place of `compare`. Use one when many answers are
    right.
    """
    checker_seconds: Annotated[float, Field(gt=0, le=3600)] = 10
    """How many seconds the checker may take over one output."""
    same_output: bool = False
    """Set this to true if every test case is meant to have the same answer. Otherwise the grader
    takes that for a fault in the reference.
    """
    mistakes: Annotated[CoursePath, AfterValidator(_check_mistakes_folder)] | None = None
    """A folder of wrong programs, with a file or a folder for each. A student whose program goes
    wrong in the same way is shown that program's first comment as advice.
    """
    generator: CoursePath | None = None
    """A program that takes a seed as its argument, and prints one test case as YAML. It needs a
    `reference` to answer the new cases.
    """

    @property
    def leaves_near_misses_open(self) -> bool:
        """Return True if no setting says whether a nearly right output passes, so we must ask."""
        return self.compare is None and self.ignore is None and not self.checker

    @model_validator(mode="after")
    def _require_one_way_to_compare(self) -> Self:
        if self.checker and set(self.ignore or ()) - {NearMiss.PROMPTS}:
            raise ValueError("has a checker, so ignore may list only prompts")
        is_lenient = self.tolerance is not None or self.ignore
        if self.compare == "exact" and is_lenient and not self.checker:
            raise ValueError("has compare: exact, which allows neither a tolerance nor ignore")
        if self.generator and not self.reference:
            raise ValueError("has a generator, so it needs a reference to answer the new cases")
        return self


def _check_group_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w .*+/-]{0,79}", name):
        raise ValueError("must be up to 80 letters, digits, spaces or the signs . * + / -")
    return name.strip()


def _check_no_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("holds a NUL character, which no argument can")
    return text


def _check_no_file_is_a_folder(files: dict[str, bytes]) -> dict[str, bytes]:
    for name in files:
        for folder in PurePosixPath(name).parents:
            if str(folder) in files:
                raise ValueError(f"has {excerpt(str(folder))} both as a file and as a folder")
    return files


def _read_files(files: Any, info: ValidationInfo) -> Any:
    """Read the files from disk, if they are given as the path of a folder."""
    if isinstance(files, str):
        return _read_input_folder(existing_path(files, info), info.data.get("answer_file"))
    for name, text in files.items() if isinstance(files, dict) else ():
        if not isinstance(text, str):
            raise ValueError(f"should give the text of {excerpt(name)}")
        _check_encodable(text)
    return files


def _read_input_folder(place: Path, answer_file: Path | None) -> dict[str, bytes]:
    """Read a case's input files, and make sure that they give no case or answer to the program."""
    files = {}
    for name, contents in read_files(place).items():
        if answer_file in (place, place / name):
            continue
        ending = PurePosixPath(name).suffix.lower()
        if ending == ".ans" or (ending in (".yaml", ".yml") and _LIST_OF_CASES.search(contents)):
            raise ValueError(
                f"would give {excerpt(name)} to the students' programs, and that holds cases or "
                "answers. Put this case's inputs in a folder of their own"
            )
        files[name] = contents
    require_nothing_private(place, files)
    return files


def _check_exception_name(name: str) -> str:
    if not all(part.isidentifier() for part in name.split(".")):
        raise ValueError("must be the name of one type of exception, such as ValueError")
    return name.rpartition(".")[2]


_Files = Annotated[
    dict[InputFileName, bytes],
    BeforeValidator(_read_files, json_schema_input_type=dict[str, str] | Path),
    AfterValidator(_check_no_file_is_a_folder),
]


class CustomSpec(CaseSpec):
    """One entry in a YAML file of cases."""

    group: Annotated[str, AfterValidator(_check_group_name)] = ""
    """The group that the test case belongs to. Each group is a column in the table of marks."""
    arguments: Annotated[
        tuple[Annotated[_Text, AfterValidator(_check_no_nul)], ...], SHELL_WORDS
    ] = ()
    """The program's arguments, as a list, or as one line that is split as a shell would
    split it.
    """
    # This must be declared before `files`, whose validator reads it.
    answer_file: CoursePath | None = None
    """A file that holds the right answer, in place of `expected`."""
    files: _Files = Field(default_factory=dict)
    """The program's input files, each as its name and its text. Or give the path of a folder, and
    its files are copied byte for byte.
    """
    stdin: _Text = ""
    """The text that the program reads on its standard input."""
    end_last_line: bool = True
    """If true, a line end is added to a `stdin` that lacks one, as pressing Enter would add one."""
    call: Annotated[_Text, _check_python("eval")] | None = None
    """A Python expression that uses the student's functions. Its value is marked, in place of the
    program's output.
    """
    setup: _Statements = ""
    """Python statements to run before the `call`, and after the assignment's own `setup`."""
    raises: Annotated[str, AfterValidator(_check_exception_name)] | None = None
    """The type of exception that the `call` must raise, such as `ValueError`."""
    expected: _Text | None = None
    """The right output, or the value of the `call` as Python writes it. If there is a reference, it
    must agree with this.
    """
    exit_status: Annotated[int, Field(ge=0, le=255)] | None = None
    """The right exit status. Setting it makes this case's status count, whatever the assignment's
    own `exit_status` says.
    """

    @model_validator(mode="after")
    def _require_one_question_and_answer(self) -> Self:
        answers = [self.expected is not None, self.answer_file, self.raises]
        if sum(map(bool, answers)) > 1:
            raise ValueError("may have only one of expected, answer_file and raises")
        if not self.call and (self.raises or self.setup):
            raise ValueError(f"has {'raises' if self.raises else 'setup'}, but no call")
        if self.call and self.exit_status is not None:
            raise ValueError("has a call, which has no exit status. Write raises: SystemExit")
        return self
