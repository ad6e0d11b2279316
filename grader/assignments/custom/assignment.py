"""Defines the plug-in for a course's own assignment, which config.yaml alone describes.

The course gives a reference program, or else the answer to each case. It may also give a checker,
a folder of wrong programs (the known mistakes), and a generator that prints a random case.
docs/teacher/write-an-assignment.md is the guide.
"""

import json
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from grader.api import (
    Assignment,
    Authoring,
    Case,
    CaseSpec,
    Fields,
    Mistake,
    Programs,
    Question,
    SetupError,
    Verdict,
    excerpt,
    first_comment,
)
from grader.assignments.custom import judging
from grader.assignments.custom.answer_keys import AnswerKeys, why_too_easy
from grader.assignments.custom.cases import make_case
from grader.assignments.custom.judging.answers import AnswerKey, MistakePrograms, key_of
from grader.assignments.custom.settings import CustomSpec, Settings, find_mistakes

# The generator is run in batches, because starting a sandbox takes as long as some twenty runs.
_SEEDS_PER_BATCH = 24
_MAX_SEED = 2**31 - 1
_PRACTICE_BATCHES = 2
_PRACTICE_SECONDS = 2
_MAX_PRACTICE_CHARACTERS = 2000


class CustomAssignment(Assignment):
    """An assignment whose keys come from the course's own reference, or from its cases."""

    settings_schema = Settings
    settings: Settings
    diagnosis = MistakePrograms()
    judging_modules = (judging.__name__,)

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._mistake_paths = find_mistakes(settings.mistakes) if settings.mistakes else {}
        self.authoring = _CustomAuthoring(tuple(self._mistake_paths), settings.generator)
        self.reference = settings.reference
        self.private_files = (*self._mistake_paths.values(), *filter(None, [settings.generator]))
        self.public_files = (settings.checker,) if settings.checker else ()

    @classmethod
    def case_schema(cls) -> type[CaseSpec]:
        return CustomSpec

    def make_cases(self, spec: CustomSpec) -> Iterator[Case]:
        yield make_case(spec, self.settings)

    def add_keys(self, cases: Sequence[Case], programs: Programs) -> list[Case]:
        """Run the reference on each case, and make a key from what it prints."""
        return AnswerKeys(self.settings, self.answers, programs).added_to(cases)

    def why_too_easy(self, cases: Sequence[Case]) -> str:
        return why_too_easy(cases, self.settings)

    def open_questions(self, cases: Sequence[Case]) -> Iterator[Question]:
        for case in cases:
            yield from key_of(case).reference_questions

    def ignored_output(self, cases: Sequence[Case], programs: Programs) -> list[str]:
        return AnswerKeys(self.settings, self.answers, programs).dropped_prompts(cases)

    def add_mistakes(self, cases: Sequence[Case], programs: Programs) -> list[Case]:
        """Run the course's wrong programs, and store each wrong output in its case's key."""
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
            key = key_of(case)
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
        for mistake, stdout in key_of(case).symptoms.items():
            yield self.mistakes.index(mistake.code), stdout


def _fails(key: AnswerKey, stdout: bytes | None) -> bool:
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
