"""Defines the 8-puzzle's plug-in, and the schemas of its settings, cases and weights."""

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from grader.api import (
    DISTINCT,
    LOOSE_LIST,
    Amount,
    Assignment,
    Case,
    CaseSpec,
    Section,
    WeightsSpec,
)
from grader.assignments.eight_puzzle import judging
from grader.assignments.eight_puzzle.authoring import EightPuzzleAuthoring
from grader.assignments.eight_puzzle.bounds import cost_and_counts
from grader.assignments.eight_puzzle.formats import (
    perfect_output,
    read_board,
    read_input,
)
from grader.assignments.eight_puzzle.judging.boards import (
    ALL,
    HEURISTICS,
    REACHABLE,
    Board,
    input_values,
    write_input,
)
from grader.assignments.eight_puzzle.judging.discovery.finder import RECIPE_FINDER
from grader.assignments.eight_puzzle.judging.key import (
    PATH_IS_SUCCESS,
    EightPuzzleKey,
    JudgeTogether,
)
from grader.assignments.eight_puzzle.judging.puzzle import Puzzle
from grader.assignments.eight_puzzle.judging.reading.vocabulary import ENGLISH, Vocabulary
from reference import eight_puzzle, search

PRACTICE_BOARDS = (
    # 7 moves. There are so few ties that a blank counted in h2 shows.
    ("152480763", "123456780"),
    # 11 moves. The counts of h1, h2 and h3 are far apart.
    ("185462703", "123456780"),
    # 13 moves. With h3, it tells a counted blank from a weaker distance, such as the Euclidean.
    ("501632478", "123456780"),
    # 14 moves. With h3, it shows both a counted blank and closing states on generation.
    ("534712086", "123456780"),
    # 12 moves. A counted blank shows best where the goal has the blank in the centre.
    ("235146087", "123804765"),
)
"""The start and the goal of each calibration case, which shows how a program prints and counts.

With `--only`, these boards are all the evidence that we have of how a program counts. So their
depths differ, each path uses all four directions, and the counts neither follow the depth nor fit
more than one heuristic.
"""

SPARE_BOARDS = {
    # Boards of 2 to 5 moves, and the one of 7, which alone tells the counts of h2 and h3 apart.
    "easy": ("123456780", ("123405786", "123056478", "013425786", "412053786", "152480763")),
    # Boards of 7, 11, 13 and 14 moves, for each of the other goals that programs tend to fix.
    "blank-first": ("012345678", ("632015748", "602735418", "125763804", "310782564")),
    "blank-in-centre": ("123804765", ("813260754", "204638175", "102768543", "482716053")),
}
"""The goal and the starts of each set of boards for programs that can't solve those above.

They are kept apart, since nearly any number fits a board of a few moves. That would weaken what we
learn of other programs' layouts and counts.
"""

_INPUT_FILE = "input.txt"
_STRATEGY_NAMES = {
    "h1": "zero",
    "h2": "misplaced tiles",
    "h3": "Manhattan distance",
    "h4": "an overestimate",
    ALL: "the four reports and the table",
}

# With the default limit of 10 s, this gives a search of every state 120 s.
_EXHAUSTIVE_TIME_SCALE = 12


def _flattened(board: Any) -> Any:
    """Turn a board that was written as a YAML list of tiles, or of rows, into text."""
    if not isinstance(board, list):
        return board
    return " ".join(str(_flattened(part)) for part in board)


def _check_meaning(meaning: str) -> str:
    if meaning not in ENGLISH:
        raise ValueError(f"must be one of {', '.join(ENGLISH)}")
    return meaning


_TypedBoard = Annotated[
    Board,
    AfterValidator(read_board),
    BeforeValidator(_flattened, json_schema_input_type=str | list[str | list[str]]),
]
_Strategy = Annotated[
    Literal["h1", "h2", "h3", "h4", "all"],
    BeforeValidator(lambda name: name.lower() if isinstance(name, str) else name),
]
_Meaning = Annotated[str, AfterValidator(_check_meaning)]


class EightPuzzleSpec(CaseSpec):
    start: _TypedBoard
    """The start board, as nine tiles in reading order. Write a tile as `T3` or `3`, and the blank
    as `B`, `0` or `_`.
    """
    goal: _TypedBoard
    """The goal board, written in the same way."""
    heuristics: Annotated[tuple[_Strategy, ...], Field(min_length=1), LOOSE_LIST, DISTINCT] = (
        HEURISTICS
    )
    """The heuristics to test. The program is run once for each. `all` is the run that prints all
    four reports and a table.
    """


class EightPuzzleWeights(WeightsSpec):
    outcome: Amount = Decimal(1)
    """The weight of saying whether the goal can be reached."""
    start_state: Amount = Decimal("0.5")
    """The weight of printing the start state."""
    goal_state: Amount = Decimal("0.5")
    """The weight of printing the goal state."""
    path: Amount = Decimal(3)
    """The weight of the path."""
    cost: Amount = Decimal(1)
    """The weight of the path's cost."""
    path_states: Amount = Decimal(1)
    """The weight of the number of states on the path."""
    count: Amount = Decimal(3)
    """The weight of the number of states explored."""
    table: Amount = Decimal(10)
    """The weight of the table that compares the heuristics, in a test case of `all`. The four
    reports together weigh as much as one report does elsewhere, which by default is 10. So the
    table is worth half of the test case's points by default.
    """


class EightPuzzleSettings(Section):
    vocabulary: dict[_Meaning, Annotated[tuple[str, ...], LOOSE_LIST]] = Field(default_factory=dict)
    """More words for the grader to recognise in students' output, listed under what they mean, as
    in `{success: [éxito]}`. A word that ends in `*` matches any ending.
    """


class EightPuzzle(Assignment):
    settings_schema = EightPuzzleSettings
    weights_schema = EightPuzzleWeights
    main_name = "EightPuzzle"
    languages = ("python", "java", "c", "cpp", "matlab")
    groups = _STRATEGY_NAMES
    group_noun = "strategy"
    upload_name = r"(?i)group[-_ ]*(\d+)[-_ ]*assignment[-_ ]*\d+(?:-\d| ?\(\d+\))?"
    id_template = r"Group-\1"
    min_output_mb = 64
    reference = (Path(search.__file__), Path(eight_puzzle.__file__))
    judging_modules = (judging.__name__,)
    recipe_finder = RECIPE_FINDER
    authoring = EightPuzzleAuthoring()

    def __init__(self, settings: EightPuzzleSettings) -> None:
        super().__init__(settings)
        self._vocabulary = Vocabulary(settings.vocabulary)

    @classmethod
    def case_schema(cls) -> type[CaseSpec]:
        return EightPuzzleSpec

    def make_cases(self, spec: EightPuzzleSpec) -> Iterator[Case]:
        puzzle = Puzzle(spec.start, spec.goal, *cost_and_counts(spec.start, spec.goal))
        for case in self.make_inputs(spec):
            searches = HEURISTICS if case.group == ALL else (case.group,)
            yield replace(
                case,
                key=EightPuzzleKey(puzzle, case.group, self._vocabulary),
                time_scale=sum(_time_scale(puzzle, name) for name in searches),
                time_scales_of_all=tuple(_time_scale(puzzle, name) for name in HEURISTICS),
            )

    def make_inputs(self, spec: EightPuzzleSpec) -> Iterator[Case]:
        for strategy in spec.heuristics:
            yield Case(
                name=spec.name,
                group=strategy,
                arguments=(strategy, _INPUT_FILE),
                input_files={_INPUT_FILE: write_input(spec.start, spec.goal).encode()},
                values=input_values(spec.start, spec.goal),
                points=Fraction(spec.points),
                hidden=spec.hidden,
                time_limit=spec.time_limit,
            )

    def judge_by_the_answers(self) -> JudgeTogether:
        return JudgeTogether(self.answers.get(PATH_IS_SUCCESS))

    def calibration_specs(self) -> list[EightPuzzleSpec]:
        return [_practice_spec(str(n), *board) for n, board in enumerate(PRACTICE_BOARDS, 1)]

    def spare_calibration_specs(self) -> dict[str, list[EightPuzzleSpec]]:
        specs = {}
        for kind, (goal, starts) in SPARE_BOARDS.items():
            numbered = enumerate(starts, 1)
            specs[kind] = [_practice_spec(f"{kind}-{n}", start, goal) for n, start in numbered]
        return specs

    def solve(self, group: str, input_text: str) -> str:
        start, goal = read_input(input_text)
        return perfect_output(start, goal, group)


def _practice_spec(name: str, start: Board, goal: Board) -> EightPuzzleSpec:
    fields = {"name": name, "start": start, "goal": goal, "heuristics": [*HEURISTICS, ALL]}
    return EightPuzzleSpec.model_validate(fields)


def _time_scale(puzzle: Puzzle, heuristic: str) -> float:
    """Return the factor for a search's time limit, which grows with the states it may explore."""
    if heuristic in puzzle.counts:
        states = min(puzzle.counts[heuristic].most, REACHABLE)
    elif puzzle.cost == 0:
        states = 1
    else:
        # h4 is the student's own, and may explore every state.
        states = REACHABLE
    return round(max(1, _EXHAUSTIVE_TIME_SCALE * states / REACHABLE), 1)
