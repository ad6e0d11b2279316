"""The plug-in for an assignment that a course defines in config.yaml, with no code of ours.

The course gives a reference program. It may also give a checker, a folder of wrong programs (the
known mistakes), and a generator that prints a random case. docs/your-own-assignment.md is the
guide.
"""

import json
import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Self

import yaml
from pydantic import AfterValidator, Field, ValidationError, model_validator

from grader.api import (
    SHELL_WORDS,
    Assignment,
    Authoring,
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

# The generator is run in batches, because starting a sandbox takes as long as some twenty runs.
_SEEDS_PER_BATCH = 24
_MAX_SEED = 2**31 - 1
_PRACTICE_BATCHES = 2
_PRACTICE_SECONDS = 2
_MAX_PRACTICE_CHARACTERS = 2000

_NOT_PROGRAMS = re.compile(r"(?i)[._].*|readme.*|.*(?:~|\.md|\.txt|\.class|\.pyc)")

# Each pattern captures a comment as either `block` or `lines`. MATLAB's `block` never matches.
_PYTHON_COMMENT = re.compile(
    r'(?ms)^[ \t]*[ru]?(?P<quote>"{3}|\'{3})(?P<block>.*?)(?P=quote)'
    r"|(?P<lines>(?:^[ \t]*#(?!!|[^\n]*coding[:=])[^\n]*\n?)+)"
)
_MATLAB_COMMENT = re.compile(r"(?m)(?P<block>(?!))|(?P<lines>(?:^[ \t]*%[^\n]*\n?)+)")
_C_COMMENT = re.compile(r"(?ms)/\*(?P<block>.*?)\*/|(?P<lines>(?:^[ \t]*//[^\n]*\n?)+)")
_COMMENTS = {".py": _PYTHON_COMMENT, ".m": _MATLAB_COMMENT}
_COMMENT_MARKER = re.compile(r"(?m)^[ \t]*(?:#+|/{2,}|%+|\*+)")


def _check_python_file(path: Path) -> Path:
    if path.suffix != ".py" or not path.is_file():
        raise ValueError("must be one Python file")
    return path


def _check_mistakes_folder(path: Path) -> Path:
    _find_mistakes(path)
    return path


class Settings(Section):
    """The assignment's own keys in config.yaml."""

    reference: CoursePath
    compare: Mode = "lines"
    tolerance: Annotated[Decimal, Field(ge=0)] | None = None
    checker: Annotated[CoursePath, AfterValidator(_check_python_file)] | None = None
    mistakes: Annotated[CoursePath, AfterValidator(_check_mistakes_folder)] | None = None
    generator: CoursePath | None = None

    @model_validator(mode="after")
    def _tolerance_needs_tokens(self) -> Self:
        if self.tolerance is not None and self.compare != "tokens" and not self.checker:
            raise ValueError("has a tolerance, which works only with compare: tokens")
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


class CustomAssignment(Assignment):
    """An assignment whose keys come from running the course's own reference program."""

    settings_schema = Settings
    settings: Settings
    diagnosis = MistakePrograms()
    judging_modules = (judging.__name__,)

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._mistake_paths = _find_mistakes(settings.mistakes) if settings.mistakes else {}
        self.authoring = _CustomAuthoring(tuple(self._mistake_paths), settings.generator)
        self.reference = (settings.reference,)
        self.public_files = (settings.checker,) if settings.checker else ()

    @classmethod
    def case_schema(cls) -> type[CaseSpec]:
        return CustomSpec

    def make_cases(self, spec: CustomSpec) -> Iterator[Case]:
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

    def add_keys(self, cases: Sequence[Case], programs: Programs) -> list[Case]:
        """Run the reference on each case, and make a key from what it prints."""
        checker = _load_checker(self.settings, programs)
        comparison = Comparison(self.settings.compare, self.settings.tolerance)
        outputs = programs.outputs(self.settings.reference, cases)
        keyed = []
        for case, expected in zip(cases, outputs, strict=True):
            files = {name: contents.decode() for name, contents in case.input_files.items()}
            stdin = case.stdin.decode()
            given = CaseInput(case.name, case.group, list(case.arguments), files, stdin)
            keyed.append(replace(case, key=OutputKey(given, expected, comparison, checker)))
        return keyed

    def add_mistakes(self, cases: Sequence[Case], programs: Programs) -> list[Case]:
        """Run the course's wrong programs, and record in each key what those that fail it print."""
        if not self._mistake_paths:
            return list(cases)
        mistakes: list[Mistake] = []
        for code, path in self._mistake_paths.items():
            advice = first_comment(*programs.main_source(path))
            if not advice:
                raise SetupError(f"The mistake {code} has no comment. Its first one is its advice.")
            mistakes.append(Mistake(code, advice, len(mistakes)))
        attempts = programs.attempts(list(self._mistake_paths.values()), cases)

        completed = []
        for at, case in enumerate(cases):
            key = _key_of(case)
            symptoms = {}
            for mistake, outputs in zip(mistakes, attempts, strict=True):
                if _fails(key, outputs[at]):
                    symptoms[mistake] = outputs[at]
            completed.append(replace(case, key=replace(key, symptoms=symptoms)))
        return completed

    def practice_cases(self, programs: Programs) -> list[Case]:
        """Run the generator with some fixed seeds, and keep the small cases that it prints."""
        generator = self.settings.generator
        if not generator:
            return []
        chance, drawn = random.Random("practice"), {}
        for fields in _run_generator(generator, chance, programs, _PRACTICE_BATCHES):
            (case,) = self.make_cases(CustomSpec.model_validate({"name": "practice", **fields}))
            if case.input_size <= _MAX_PRACTICE_CHARACTERS:
                drawn[case.puzzle, case.group] = case
        smallest_first = sorted(drawn.values(), key=lambda case: case.input_size)
        cases = [replace(case, name=str(number)) for number, case in enumerate(smallest_first, 1)]
        keyed = self.add_keys(cases, programs)
        return [replace(case, time_limit=_PRACTICE_SECONDS) for case in keyed]


class _CustomAuthoring(Authoring):
    # This is low because each draw runs the generator, the reference and every mistake.
    max_draws = 240

    def __init__(self, mistakes: tuple[str, ...], generator: Path | None) -> None:
        self.mistakes = mistakes
        self._generator = generator

    @property
    def can_draw(self) -> bool:
        return self._generator is not None

    def draw(self, chance: random.Random, programs: Programs) -> list[Fields]:
        assert self._generator
        return _run_generator(self._generator, chance, programs)

    def mistaken_outputs(self, case: Case) -> Iterator[tuple[int, bytes | None]]:
        for mistake, stdout in _key_of(case).symptoms.items():
            yield self.mistakes.index(mistake.code), stdout

    def accepts_reference(self, case: Case) -> bool:
        key = _key_of(case)
        return key.judge(key.expected, {}).verdict is Verdict.PASS


def _key_of(case: Case) -> OutputKey:
    assert isinstance(case.key, OutputKey)
    return case.key


def _load_checker(settings: Settings, programs: Programs) -> Checker | None:
    """Load the course's checker, if it has one, so that a broken file is reported at once."""
    if not settings.checker:
        return None
    checker = Checker(settings.checker.name, programs.trusted_source(settings.checker))
    try:
        checker.load()
    except (Exception, SystemExit) as error:
        raise SetupError(f"The checker can't be loaded: {checker.describe(error)}") from error
    return checker


def _find_mistakes(folder: Path) -> dict[str, Path]:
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


def first_comment(file_name: str, source: str) -> str:
    """Return the text of a source's first comment or docstring, on one line."""
    match = _COMMENTS.get(Path(file_name).suffix.lower(), _C_COMMENT).search(source)
    if not match:
        return ""
    return " ".join(_COMMENT_MARKER.sub("", match["block"] or match["lines"] or "").split())


def _fails(key: OutputKey, stdout: bytes | None) -> bool:
    """Return True if a mistake's output fails the case. None means that it exceeded a limit.

    An output on which the checker raises counts too, so that `audit` can report it.
    """
    return stdout is None or key.judge(stdout, {}).verdict in (Verdict.WRONG, Verdict.ERROR)


def _run_generator(
    generator: Path, chance: random.Random, programs: Programs, batches: int = 1
) -> list[Fields]:
    """Run the generator with random seeds, and return the case that it prints for each."""
    seeds = [str(chance.randrange(_MAX_SEED)) for _ in range(batches * _SEEDS_PER_BATCH)]
    requests = [Case(name=f"seed {seed}", arguments=(seed,)) for seed in seeds]
    drawn = []
    for seed, stdout in zip(seeds, programs.outputs(generator, requests), strict=True):
        try:
            drawn.append(_read_generated_case(stdout))
        except ValueError as error:
            raise SetupError(
                f"With the seed {seed}, the generator {generator.name} does not print one case as "
                f"YAML: {excerpt(' '.join(str(error).split()), 200)}"
            ) from error
    return drawn


def _read_generated_case(stdout: bytes) -> Fields:
    """Read the case that the generator printed, or raise `ValueError`.

    The case may stand by itself, be the only item of a list, or be in a whole file of cases.
    """
    try:
        value = _parse_json_or_yaml(stdout)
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


def _parse_json_or_yaml(stdout: bytes) -> Any:
    """Parse the generator's output, keeping numbers as text, as a file of cases does."""
    try:
        # Try JSON first. It escapes an emoji as two surrogates, which YAML would not join.
        return json.loads(stdout, parse_int=str, parse_float=str, parse_constant=str)
    except ValueError:
        return yaml.load(stdout, yaml.BaseLoader)
