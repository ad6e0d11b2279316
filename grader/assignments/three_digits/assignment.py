"""The 3-digit puzzle's case fields, weights and answer key."""

import itertools
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from grader.assignments.three_digits.authoring import AUTHORING
from grader.assignments.three_digits.input_file import check_state, read_input, write_input
from grader.assignments.three_digits.judging.diagnosis import diagnose
from grader.assignments.three_digits.judging.judge import ThreeDigitsKey
from grader.assignments.three_digits.judging.trace import Trace, TracedNode
from grader.assignments.three_digits.mistakes import symptoms
from grader.assignments.three_digits.readings import right_answers
from grader.model.assignment import Assignment
from grader.model.cases import Case
from grader.model.schema import DISTINCT, LOOSE_LIST, Amount, CaseSpec, WeightsSpec
from reference.three_digits import STRATEGIES, Puzzle, solve

INPUT_FILE = "sample.txt"

State = Annotated[str, AfterValidator(check_state)]
Letter = Annotated[
    Literal["B", "D", "I", "G", "A", "H"],
    BeforeValidator(lambda letter: letter.upper() if isinstance(letter, str) else letter),
]


class ThreeDigitsSpec(CaseSpec):
    start: State
    goal: State
    forbidden: Annotated[tuple[State, ...], LOOSE_LIST] = ()
    algorithms: Annotated[tuple[Letter, ...], Field(min_length=1), LOOSE_LIST, DISTINCT] = (
        *("B", "D", "I"),
        *("G", "A", "H"),
    )


class ThreeDigitsWeights(WeightsSpec):
    path: Amount = Decimal(1)
    expansions: Amount = Decimal(1)


def make_cases(spec: ThreeDigitsSpec) -> Iterator[Case]:
    for letter in spec.algorithms:
        yield Case(
            name=spec.name,
            strategy=letter,
            arguments=(letter, INPUT_FILE),
            input_files={INPUT_FILE: write_input(spec.start, spec.goal, spec.forbidden)},
            values={"start": spec.start, "goal": spec.goal, "forbidden": ",".join(spec.forbidden)},
            key=_key(spec, letter),
            points=Fraction(spec.points),
            hidden=spec.hidden,
            time_limit=spec.time_limit,
        )


def _key(spec: ThreeDigitsSpec, letter: str) -> ThreeDigitsKey:
    puzzle = Puzzle(spec.start, spec.goal, frozenset(spec.forbidden))
    answers = right_answers(puzzle, letter)
    nodes = itertools.islice(STRATEGIES[letter](puzzle), len(answers[0].expanded))
    places = {node: index for index, node in enumerate(nodes)}
    expansions = tuple(
        TracedNode(*node.state, node.depth, places[node.parent] if node.parent else None)
        for node in places
    )
    return ThreeDigitsKey(
        Trace(letter, spec.start, spec.goal, puzzle.forbidden, expansions),
        answers,
        tuple(symptoms(letter, (spec.start, spec.goal, spec.forbidden), answers)),
    )


THREE_DIGITS = Assignment(
    name="three-digits",
    main_name="ThreeDigits",
    input_file=INPUT_FILE,
    strategies={
        "B": "breadth-first",
        "D": "depth-first",
        "I": "iterative deepening",
        "G": "greedy",
        "A": "A*",
        "H": "hill-climbing",
    },
    case_spec=ThreeDigitsSpec,
    weights_spec=ThreeDigitsWeights,
    make_cases=make_cases,
    solve=lambda letter, text: str(solve(read_input(text), letter)),
    value_names=("start", "goal", "forbidden"),
    authoring=AUTHORING,
    diagnose=diagnose,
)
