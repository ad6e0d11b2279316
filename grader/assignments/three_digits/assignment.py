"""Defines the 3-digit puzzle's plug-in, and the schemas of its settings, cases and weights."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Final, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from grader.api import (
    DISTINCT,
    LOOSE_LIST,
    Amount,
    Assignment,
    Case,
    CaseSpec,
    Programs,
    Section,
    WeightsSpec,
)
from grader.assignments.three_digits import judging
from grader.assignments.three_digits.authoring import ThreeDigitsAuthoring
from grader.assignments.three_digits.cases import (
    add_mistakes,
    make_case,
    make_input,
    practice_cases,
)
from grader.assignments.three_digits.combined import diagnosis_at
from grader.assignments.three_digits.input_file import check_state, read_input
from grader.assignments.three_digits.rules import Task
from reference import search, three_digits
from reference.three_digits import EXPANSION_LIMIT

LETTERS: Final = ("B", "D", "I", "G", "A", "H")
_STRATEGY_NAMES = {
    "B": "breadth-first",
    "D": "depth-first",
    "I": "iterative deepening",
    "G": "greedy",
    "A": "A*",
    "H": "hill-climbing",
}

# At this limit a right answer is about 50 KB, well within what is captured and read.
_MAX_EXPANSION_LIMIT = 10_000

_State = Annotated[str, AfterValidator(check_state)]
_Letter = Annotated[
    Literal["B", "D", "I", "G", "A", "H"],
    BeforeValidator(lambda letter: letter.upper() if isinstance(letter, str) else letter),
]


class ThreeDigitsSettings(Section):
    expansion_limit: Annotated[int, Field(ge=1, le=_MAX_EXPANSION_LIMIT)] = EXPANSION_LIMIT
    """The number of expanded nodes at which a search gives up. Run `grader audit` after changing
    it.
    """


class ThreeDigitsSpec(CaseSpec):
    start: _State
    """The start state, as three digits. It needs no quotes: `018` keeps its zero."""
    goal: _State
    """The goal state, as three digits."""
    forbidden: Annotated[tuple[_State, ...], LOOSE_LIST] = ()
    """The states that the search may not enter."""
    algorithms: Annotated[tuple[_Letter, ...], Field(min_length=1), LOOSE_LIST, DISTINCT] = LETTERS
    """The search strategies to test. The program is run once for each."""


class ThreeDigitsWeights(WeightsSpec):
    path: Amount = Decimal(1)
    """The weight of the first line of the answer, which is the path."""
    expansions: Amount = Decimal(1)
    """The weight of the second line, which lists the expanded nodes."""


class ThreeDigits(Assignment):
    settings_schema = ThreeDigitsSettings
    weights_schema = ThreeDigitsWeights
    main_name = "ThreeDigits"
    languages = ("python", "java", "c", "cpp", "matlab")
    groups = _STRATEGY_NAMES
    group_noun = "strategy"
    reference = (Path(search.__file__), Path(three_digits.__file__))
    judging_modules = (judging.__name__,)

    def __init__(self, settings: ThreeDigitsSettings) -> None:
        super().__init__(settings)
        self._limit = settings.expansion_limit
        self.diagnosis = diagnosis_at(self._limit)
        self.authoring = ThreeDigitsAuthoring(self._limit)

    @classmethod
    def case_schema(cls) -> type[CaseSpec]:
        return ThreeDigitsSpec

    def make_cases(self, spec: ThreeDigitsSpec) -> Iterator[Case]:
        return self._for_each_strategy(spec, make_case)

    def make_inputs(self, spec: ThreeDigitsSpec) -> Iterator[Case]:
        return self._for_each_strategy(spec, make_input)

    def add_mistakes(self, cases: Sequence[Case], programs: Programs) -> list[Case]:
        return add_mistakes(cases)

    def practice_cases(self, programs: Programs) -> list[Case]:
        return practice_cases(self._limit)

    def solve(self, group: str, input_text: str) -> str:
        return str(three_digits.solve(read_input(input_text), group, self._limit))

    def _for_each_strategy(
        self, spec: ThreeDigitsSpec, make: Callable[[str, Task], Case]
    ) -> Iterator[Case]:
        for letter in spec.algorithms:
            case = make(spec.name, Task(letter, spec.start, spec.goal, spec.forbidden, self._limit))
            yield replace(
                case, points=Fraction(spec.points), hidden=spec.hidden, time_limit=spec.time_limit
            )
