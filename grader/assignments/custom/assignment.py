"""Sets up a course's own assignment from its settings."""

import json
import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Self

import yaml
from pydantic import AfterValidator, Field, ValidationError, model_validator

from grader.api import (
    SHELL_WORDS,
    Assignment,
    AssignmentType,
    AuthoringHooks,
    Case,
    CaseSpec,
    CoursePath,
    Fields,
    InputFileName,
    Mistake,
    Programs,
    Section,
    SetupError,
    Verdict,
    excerpt,
)
from grader.assignments.custom import judging
from grader.assignments.custom.judging.checker import CaseInput, Checker
from grader.assignments.custom.judging.comparison import Comparison, Mode
from grader.assignments.custom.judging.key import MistakePrograms, OutputKey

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


# Starting a sandbox takes as long as some twenty runs in it.
_BATCH = 24
_MAX_SEED = 2**31 - 1


def draw_cases(
    generator: Path, chance: random.Random, programs: Programs, batches: int = 1
) -> list[Fields]:
    seeds = [str(chance.randrange(_MAX_SEED)) for _ in range(batches * _BATCH)]
    requests = [Case(name=f"seed {seed}", arguments=(seed,)) for seed in seeds]
    drawn = []
    for seed, stdout in zip(seeds, programs.outputs(generator, requests), strict=True):
        try:
            drawn.append(_read_case(stdout))
        except ValueError as error:
            raise SetupError(
                f"With the seed {seed}, the generator {generator.name} does not print one case as "
                f"YAML: {excerpt(' '.join(str(error).split()), 200)}"
            ) from error
    return drawn


def _read_case(stdout: bytes) -> Fields:
    """Takes a case by itself, as the only item of a list, or as a whole file of cases."""
    try:
        value = _parse(stdout)
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(error) from error
    if isinstance(value, dict) and "cases" in value:
        value = value["cases"]
    if isinstance(value, list) and len(value) == 1:
        value = value[0]
    if not isinstance(value, dict):
        raise ValueError("it should be keys with values, such as arguments, files or stdin")
    fields = {key: part for key, part in value.items() if key not in ("name", "hidden") and part}
    try:
        CustomSpec.model_validate({"name": "generated", **fields})
    except ValidationError as failure:
        first = failure.errors()[0]
        raise ValueError(f"{first['loc'][0]}: {first['msg']}") from failure
    return fields


def _parse(stdout: bytes) -> Any:
    """Keeps numbers as text, as in a file of cases."""
    try:
        # JSON escapes an emoji as two surrogates, which YAML would not join.
        return json.loads(stdout, parse_int=str, parse_float=str, parse_constant=str)
    except ValueError:
        return yaml.load(stdout, yaml.BaseLoader)


# Each draw runs the generator, the reference and every mistake.
_MAX_DRAWS = 240
_PRACTICE_BATCHES = 2
_PRACTICE_SECONDS = 2
_MAX_PRACTICE_CHARACTERS = 2000


def create(settings: Settings) -> Assignment:
    mistakes = mistake_programs(settings.mistakes) if settings.mistakes else {}
    return Assignment(
        make_cases=make_cases,
        add_keys=partial(_add_keys, settings),
        add_mistakes=partial(add_mistakes, mistakes) if mistakes else None,
        diagnosis=MistakePrograms(),
        practice=partial(_practice, settings),
        authoring=AuthoringHooks(
            mistakes=tuple(mistakes),
            mistaken_outputs=partial(_mistaken_outputs, list(mistakes)),
            draw=partial(draw_cases, settings.generator) if settings.generator else None,
            accepts_reference=_accepts_reference,
            max_draws=_MAX_DRAWS,
        ),
        reference=(settings.reference,),
        judging_modules=(judging.__name__,),
        public_files=(settings.checker,) if settings.checker else (),
    )


def make_cases(spec: CustomSpec) -> Iterator[Case]:
    values = {f"argument{number}": word for number, word in enumerate(spec.arguments, 1)}
    values |= {f"file{number}": text for number, text in enumerate(spec.files.values(), 1)}
    yield Case(
        name=spec.name,
        group=spec.group,
        arguments=spec.arguments,
        input_files={name: text.encode() for name, text in spec.files.items()},
        stdin=spec.stdin.encode(),
        values=values,
        points=Fraction(spec.points),
        hidden=spec.hidden,
        time_limit=spec.time_limit,
    )


def _add_keys(settings: Settings, cases: Sequence[Case], programs: Programs) -> list[Case]:
    checker = _load_checker(settings, programs)
    comparison = Comparison(settings.compare, settings.tolerance)
    keyed = []
    for case, expected in zip(cases, programs.outputs(settings.reference, cases), strict=True):
        files = {name: contents.decode() for name, contents in case.input_files.items()}
        given = CaseInput(case.name, case.group, list(case.arguments), files, case.stdin.decode())
        keyed.append(replace(case, key=OutputKey(given, expected, comparison, checker)))
    return keyed


def _practice(settings: Settings, programs: Programs) -> list[Case]:
    """The small ones among the generator's cases for some fixed seeds."""
    if not settings.generator:
        return []
    chance, drawn = random.Random("practice"), {}
    for fields in draw_cases(settings.generator, chance, programs, _PRACTICE_BATCHES):
        (case,) = make_cases(CustomSpec.model_validate({"name": "practice", **fields}))
        if case.input_size <= _MAX_PRACTICE_CHARACTERS:
            drawn[case.puzzle, case.group] = case
    smallest_first = sorted(drawn.values(), key=lambda case: case.input_size)
    cases = [replace(case, name=str(number)) for number, case in enumerate(smallest_first, 1)]
    keyed = _add_keys(settings, cases, programs)
    return [replace(case, time_limit=_PRACTICE_SECONDS) for case in keyed]


def _load_checker(settings: Settings, programs: Programs) -> Checker | None:
    if not settings.checker:
        return None
    checker = Checker(settings.checker.name, programs.trusted_source(settings.checker))
    try:
        checker.load()
    except (Exception, SystemExit) as error:
        raise SetupError(f"The checker can't be loaded: {checker.describe(error)}") from error
    return checker


def _mistaken_outputs(codes: list[str], case: Case) -> Iterator[tuple[int, bytes | None]]:
    assert isinstance(case.key, OutputKey)
    for mistake, stdout in case.key.symptoms.items():
        yield codes.index(mistake.code), stdout


def _accepts_reference(case: Case) -> bool:
    assert isinstance(case.key, OutputKey)
    return case.key.judge(case.key.expected, {}).verdict is Verdict.PASS


CUSTOM = AssignmentType(case_spec=CustomSpec, create=create, settings=Settings)
