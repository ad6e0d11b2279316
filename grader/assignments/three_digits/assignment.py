"""The 3-digit puzzle's settings, case fields, and weights."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Annotated, Final, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from grader.api import (
    DISTINCT,
    LOOSE_LIST,
    Amount,
    Assignment,
    AssignmentType,
    Case,
    CaseSpec,
    Section,
    WeightsSpec,
)
from grader.assignments.three_digits import judging
from grader.assignments.three_digits.authoring import authoring_hooks
from grader.assignments.three_digits.cases import (
    add_mistakes,
    make_case,
    make_input,
    practice_cases,
)
from grader.assignments.three_digits.input_file import check_state, read_input
from grader.assignments.three_digits.judging.diagnosis import ThreeDigitsDiagnosis
from grader.assignments.three_digits.rules import Task
from reference import search, three_digits
from reference.three_digits import EXPANSION_LIMIT, solve

LETTERS: Final = ("B", "D", "I", "G", "A", "H")

# At this limit a right answer is about 50 KB, well within what is captured and read.
MAX_EXPANSION_LIMIT = 10_000

State = Annotated[str, AfterValidator(check_state)]
Letter = Annotated[
    Literal["B", "D", "I", "G", "A", "H"],
    BeforeValidator(lambda letter: letter.upper() if isinstance(letter, str) else letter),
]


class ThreeDigitsSettings(Section):
    expansion_limit: Annotated[int, Field(ge=1, le=MAX_EXPANSION_LIMIT)] = EXPANSION_LIMIT


class ThreeDigitsSpec(CaseSpec):
    start: State
    goal: State
    forbidden: Annotated[tuple[State, ...], LOOSE_LIST] = ()
    algorithms: Annotated[tuple[Letter, ...], Field(min_length=1), LOOSE_LIST, DISTINCT] = LETTERS


class ThreeDigitsWeights(WeightsSpec):
    path: Amount = Decimal(1)
    expansions: Amount = Decimal(1)


def make_cases(
    spec: ThreeDigitsSpec,
    limit: int = EXPANSION_LIMIT,
    make: Callable[[str, Task], Case] = make_case,
) -> Iterator[Case]:
    for letter in spec.algorithms:
        case = make(spec.name, Task(letter, spec.start, spec.goal, spec.forbidden, limit))
        yield replace(
            case, points=Fraction(spec.points), hidden=spec.hidden, time_limit=spec.time_limit
        )


def create(settings: ThreeDigitsSettings) -> Assignment:
    limit = settings.expansion_limit
    return Assignment(
        make_cases=partial(make_cases, limit=limit),
        make_inputs=partial(make_cases, limit=limit, make=make_input),
        add_mistakes=add_mistakes,
        main_name="ThreeDigits",
        groups={
            "B": "breadth-first",
            "D": "depth-first",
            "I": "iterative deepening",
            "G": "greedy",
            "A": "A*",
            "H": "hill-climbing",
        },
        group_noun="strategy",
        diagnosis=ThreeDigitsDiagnosis(),
        practice=lambda programs: practice_cases(limit),
        authoring=authoring_hooks(limit),
        solve=lambda letter, text: str(solve(read_input(text), letter, limit)),
        reference=(Path(search.__file__), Path(three_digits.__file__)),
        judging_modules=(judging.__name__,),
    )


THREE_DIGITS = AssignmentType(
    case_spec=ThreeDigitsSpec,
    create=create,
    settings=ThreeDigitsSettings,
    weights=ThreeDigitsWeights,
)
