"""Sets up a course's own assignment from its settings."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial

from grader.api import (
    Assignment,
    AssignmentType,
    AuthoringHooks,
    Case,
    Programs,
    SetupError,
    Verdict,
)
from grader.assignments.custom import judging
from grader.assignments.custom.generator import draw_cases
from grader.assignments.custom.judging.checker import CaseInput, Checker
from grader.assignments.custom.judging.comparison import Comparison
from grader.assignments.custom.judging.diagnosis import MistakePrograms
from grader.assignments.custom.judging.key import OutputKey
from grader.assignments.custom.mistakes import add_mistakes, mistake_programs
from grader.assignments.custom.schema import CustomSpec, Settings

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
