"""The 3-digit puzzle's case fields, weights and answer key."""

import itertools
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from grader.api import (
    DISTINCT,
    LOOSE_LIST,
    Amount,
    Assignment,
    AssignmentType,
    Case,
    CaseSpec,
    WeightsSpec,
)
from grader.assignments.three_digits import judging
from grader.assignments.three_digits.authoring import AUTHORING
from grader.assignments.three_digits.input_file import check_state, read_input, write_input
from grader.assignments.three_digits.judging.diagnosis import diagnose
from grader.assignments.three_digits.judging.judge import ThreeDigitsKey
from grader.assignments.three_digits.judging.trace import Trace, TracedNode
from grader.assignments.three_digits.mistakes import symptoms
from grader.assignments.three_digits.readings import right_answers
from reference import search, three_digits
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
            group=letter,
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


def create(settings: None) -> Assignment:
    return Assignment(
        make_cases=make_cases,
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
        diagnose=diagnose,
        authoring=AUTHORING,
        solve=lambda letter, text: str(solve(read_input(text), letter)),
        reference=(Path(search.__file__), Path(three_digits.__file__)),
        judging_modules=(judging.__name__,),
    )


THREE_DIGITS = AssignmentType(case_spec=ThreeDigitsSpec, create=create, weights=ThreeDigitsWeights)
