"""The 3-digit puzzle's settings, case fields, weights and answer key."""

import itertools
from collections.abc import Iterator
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
from grader.assignments.three_digits.configurable_search import Task
from grader.assignments.three_digits.input_file import check_state, read_input, write_input
from grader.assignments.three_digits.judging.diagnosis import diagnose
from grader.assignments.three_digits.judging.judge import ThreeDigitsKey
from grader.assignments.three_digits.judging.trace import Trace, TracedNode
from grader.assignments.three_digits.right_answers import right_answers
from grader.assignments.three_digits.symptoms import symptoms
from reference import search, three_digits
from reference.three_digits import EXPANSION_LIMIT, STRATEGIES, Puzzle, solve

INPUT_FILE = "sample.txt"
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


def make_cases(spec: ThreeDigitsSpec, limit: int = EXPANSION_LIMIT) -> Iterator[Case]:
    for letter in spec.algorithms:
        yield Case(
            name=spec.name,
            group=letter,
            arguments=(letter, INPUT_FILE),
            input_files={INPUT_FILE: write_input(spec.start, spec.goal, spec.forbidden)},
            values={"start": spec.start, "goal": spec.goal, "forbidden": ",".join(spec.forbidden)},
            key=_key(Task(letter, spec.start, spec.goal, spec.forbidden, limit)),
            points=Fraction(spec.points),
            hidden=spec.hidden,
            time_limit=spec.time_limit,
        )


def _key(task: Task) -> ThreeDigitsKey:
    puzzle = Puzzle(task.start, task.goal, frozenset(task.forbidden))
    answers = right_answers(puzzle, task.letter, task.limit)
    expansions = _traced_nodes(puzzle, task.letter, len(answers[0].expanded))
    trace = Trace(task.letter, task.start, task.goal, puzzle.forbidden, task.limit, expansions)
    return ThreeDigitsKey(trace, answers, tuple(symptoms(task, answers)))


def _traced_nodes(puzzle: Puzzle, letter: str, count: int) -> tuple[TracedNode, ...]:
    """The reference's first `count` expansions, as plain data."""
    nodes = list(itertools.islice(STRATEGIES[letter](puzzle), count))
    indices = {node: index for index, node in enumerate(nodes)}
    traced = []
    for node in nodes:
        parent = indices[node.parent] if node.parent else None
        traced.append(TracedNode(node.state.digits, node.state.last_changed, node.depth, parent))
    return tuple(traced)


def create(settings: ThreeDigitsSettings) -> Assignment:
    limit = settings.expansion_limit
    return Assignment(
        make_cases=partial(make_cases, limit=limit),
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
