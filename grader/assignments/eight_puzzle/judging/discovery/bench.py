"""Runs plans on the practice boards, and says what their outputs prove."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from grader.api import Case, Recipe, Run, Trials
from grader.assignments.eight_puzzle.judging.boards import ALL
from grader.assignments.eight_puzzle.judging.judge import USUAL_GOALS
from grader.assignments.eight_puzzle.judging.key import EightPuzzleKey
from grader.assignments.eight_puzzle.judging.reading.items import Text
from grader.assignments.eight_puzzle.judging.reading.output import Output, read_output
from grader.assignments.eight_puzzle.judging.reading.paths import find_path

START, GOAL, CHOICE = "{start}", "{goal}", "{choice}"


class Notation(NamedTuple):
    """How a board is written."""

    blank: str = "0"
    gap: str = " "
    row_gap: str = "\n"
    prefix: str = ""
    """What comes before a tile's number."""
    opening: str = ""
    closing: str = ""


_ROWS_OF_DIGITS = Notation()


@dataclass(frozen=True)
class Plan:
    """The arguments, the files' texts and the answers are a recipe's templates."""

    notation: Notation = _ROWS_OF_DIGITS
    arguments: tuple[str, ...] = ()
    files: tuple[tuple[str, str], ...] = ()
    answers: tuple[str, ...] = ()
    """What is typed, in order."""

    def gives(self, placeholder: str) -> bool:
        templates = (*self.arguments, *self.answers, *(text for _, text in self.files))
        return any(placeholder in template for template in templates)

    def then(self, *answers: str) -> "Plan":
        return replace(self, answers=(*self.answers, *answers))

    def substituted(self, changes: Mapping[str, str]) -> "Plan":
        """With other text in place of some placeholders."""

        def change(template: str) -> str:
            for number, old in enumerate(changes):
                template = template.replace(old, f"\0{number}")
            for number, new in enumerate(changes.values()):
                template = template.replace(f"\0{number}", new)
            return template

        return replace(
            self,
            arguments=tuple(map(change, self.arguments)),
            files=tuple((name, change(text)) for name, text in self.files),
            answers=tuple(map(change, self.answers)),
        )

    def swapped(self) -> "Plan":
        return self.substituted({START: GOAL, GOAL: START})

    def choosing(self, word: str) -> "Plan":
        return self.substituted({CHOICE: word})

    def recipe(self) -> Recipe:
        blank, gap, row_gap, prefix, opening, closing = self.notation
        changes = {"T": prefix, "B": blank, " ": gap}
        if row_gap != gap:
            changes["\n"] = row_gap
        form = "_line" if row_gap == gap else ""
        plan = self.substituted(
            {START: f"{opening}{{start{form}}}{closing}", GOAL: f"{opening}{{goal{form}}}{closing}"}
        )
        return Recipe(
            arguments=plan.arguments,
            files=dict(plan.files),
            stdin="".join(f"{answer}\n" for answer in plan.answers),
            notation={old: new for old, new in changes.items() if old != new},
        )


_MIN_COSTS = 3
# Wrong input often starts an endless search, so most trials get little time.
_QUICK_SECONDS = 0.4
_PATIENT_SECONDS = 6


class Proof(NamedTuple):
    """How good a proved plan is. A greater one is better."""

    takes_goal: bool
    has_paths: bool
    is_tidy: bool
    """It gives no goal that the program ignores, or may take for something else."""


class Bench:
    def __init__(self, trials: Trials) -> None:
        self.trials = trials
        cases = {case.name: case for case in trials.calibration if key_of(case).puzzle.cost}
        self.boards = sorted(cases.values(), key=lambda case: key_of(case).puzzle.cost or 0)
        """One case for each practice board, the easiest first."""
        self.usual = [case for case in self.boards if key_of(case).puzzle.goal == USUAL_GOALS[0]]
        """Those that a program can solve even if its goal is in its source."""
        self.vocabulary = key_of(self.boards[0]).vocabulary
        self._seconds = _QUICK_SECONDS

    def allow_time_for(self, run: Run) -> None:
        """Makes the usual time limit ample for a run like this one."""
        if not run.limit:
            self._seconds = min(_PATIENT_SECONDS, _QUICK_SECONDS + 3 * run.cpu_seconds)

    def run(self, plan: Plan, case: Case | None = None, *, patient: bool = False) -> Run:
        seconds = _PATIENT_SECONDS if patient else self._seconds
        return self.trials.run(plan.recipe(), case or self.usual[0], seconds)

    def outputs(self, plan: Plan, cases: Sequence[Case]) -> list[Output]:
        """Stops at the first board that takes too long."""
        outputs = []
        for case in cases:
            run = self.run(plan, case, patient=case is not self.usual[0])
            outputs.append(output_of(case, run))
            if run.limit == "cpu" and not shows_a_solution(outputs[-1]):
                break
        return outputs

    def prove(self, plan: Plan, to_beat: Proof | None = None) -> Proof | None:
        """It takes a legal path on two boards, or else the optimal cost on several.

        Returns None unless the proof is better than `to_beat`.
        """
        (first,) = self.outputs(plan, self.usual[:1])
        at_best = Proof(plan.gives(GOAL), has_path(first), is_tidy=True)
        if not shows_a_solution(first) or (to_beat and at_best <= to_beat):
            return None
        has_paths = has_path(first) and self._has_a_second_path(plan, first)
        if not has_paths and not self._has_costs(plan):
            return None
        takes_goal = plan.gives(GOAL) and self._solves_backwards(plan, has_paths)
        proof = Proof(takes_goal, has_paths, takes_goal or not plan.gives(GOAL))
        return None if to_beat and proof <= to_beat else proof

    def _has_a_second_path(self, plan: Plan, first: Output) -> bool:
        """If a first tile that never moves is taken for a menu's number, the moves stay legal."""
        others = [c for c in self.usual if key_of(c).puzzle.start[0] != first.puzzle.start[0]]
        return any(has_path(self.outputs(plan, [case])[0]) for case in others[:2])

    def _has_costs(self, plan: Plan) -> bool:
        if not all(map(shows_a_solution, self.outputs(plan, self.usual[:2]))):
            return False
        return cost_follows(self.outputs(plan, self.usual))

    def _solves_backwards(self, plan: Plan, has_paths: bool) -> bool:
        """Swaps the two boards. With a goal of its own, a program then has nothing to do."""
        backwards = []
        for output in self.outputs(plan.swapped(), self.usual[:1] if has_paths else self.usual):
            puzzle = replace(output.puzzle, start=output.puzzle.goal, goal=output.puzzle.start)
            backwards.append(replace(output, puzzle=puzzle))
        return any(map(has_path, backwards)) if has_paths else cost_follows(backwards)


def key_of(case: Case) -> EightPuzzleKey:
    assert isinstance(case.key, EightPuzzleKey)
    return case.key


def output_of(case: Case, run: Run, asked: str = ALL) -> Output:
    key = key_of(case)
    return read_output(run.stdout, key.puzzle, asked, key.vocabulary)


def has_path(output: Output) -> bool:
    path = find_path(output.items, output.puzzle.start, output.puzzle.goal)
    return bool(path and path.moves)


def shows_a_solution(output: Output) -> bool:
    """A legal path, or a number that may be the cost. The number alone proves nothing."""
    return has_path(output) or bool(_places_of_the_cost(output))


def cost_follows(outputs: Sequence[Output]) -> bool:
    """Whether one place in the output has the optimal cost, or one more, on several boards."""
    if len(outputs) < _MIN_COSTS or len({output.puzzle.cost for output in outputs}) < 2:
        return False
    return bool(set.intersection(*map(_places_of_the_cost, outputs)))


def _places_of_the_cost(output: Output) -> set[tuple[object, ...]]:
    """Only a line's first and last time count, since a trace passes through every number."""
    first: dict[tuple[str, int], int | None] = {}
    last = {}
    for text in (item for item in output.items if isinstance(item, Text)):
        for at, number in enumerate(text.numbers):
            last[text.shape, at] = number.value
            first.setdefault((text.shape, at), number.value)
    places: set[tuple[object, ...]] = set()
    for which, values in enumerate((first, last)):
        for place, value in values.items():
            if value is not None and (extra := value - (output.puzzle.cost or 0)) in (0, 1):
                places.add((which, place, extra))
    return places
