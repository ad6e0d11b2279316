"""Defines a plan for giving a program its input, runs plans, and says what their outputs prove.

Plans are run only on the practice boards, which are small and earn no marks.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from grader.api import Case, Recipe, Run, Trials
from grader.assignments.eight_puzzle.judging.boards import ALL
from grader.assignments.eight_puzzle.judging.key import key_of
from grader.assignments.eight_puzzle.judging.reading.items import texts_in
from grader.assignments.eight_puzzle.judging.reading.output import Output, read_output
from grader.assignments.eight_puzzle.judging.reading.paths import find_path

START, GOAL, CHOICE = "{start}", "{goal}", "{choice}"
"""Placeholders in a plan, for the two boards and for the word that selects the heuristic."""

# Without a path as proof, a program must print the optimal cost on at least this many boards.
_MIN_COSTS = 3
# Wrong input often starts an endless search, so most trials get little time.
_QUICK_SECONDS = 0.4
_PATIENT_SECONDS = 6


class Notation(NamedTuple):
    """How a board is written in a program's input."""

    blank: str = "0"
    gap: str = " "
    """The text between two cells of a row."""
    row_gap: str = "\n"
    prefix: str = ""
    """The text before a tile's number, such as "T"."""
    opening: str = ""
    """The text before the whole board, such as "["."""
    closing: str = ""


_ROWS_OF_DIGITS = Notation()


@dataclass(frozen=True)
class Plan:
    """One way to give a program its input. Its texts are templates, which may hold placeholders."""

    notation: Notation = _ROWS_OF_DIGITS
    arguments: tuple[str, ...] = ()
    files: tuple[tuple[str, str], ...] = ()
    """The name and the text of each file to create."""
    answers: tuple[str, ...] = ()
    """The lines to type on standard input, in order."""
    source: tuple[tuple[str, str], ...] = ()
    """Each text in the program's source that we replace, and what takes its place."""

    def gives(self, placeholder: str) -> bool:
        """Return True if any argument, answer, file or edit holds this placeholder."""
        texts = (text for _, text in (*self.files, *self.source))
        templates = (*self.arguments, *self.answers, *texts)
        return any(placeholder in template for template in templates)

    def then(self, *answers: str) -> "Plan":
        """Return the plan with these answers added at the end."""
        return replace(self, answers=(*self.answers, *answers))

    def swapped(self) -> "Plan":
        """Return the plan with the start and the goal in each other's places."""
        return self._substituted({START: GOAL, GOAL: START})

    def choosing(self, word: str) -> "Plan":
        """Return the plan with this word in place of `{choice}`."""
        return self._substituted({CHOICE: word})

    def recipe(self) -> Recipe:
        """Convert the plan into a recipe that the grader can run."""
        blank, gap, row_gap, prefix, opening, closing = self.notation
        # A recipe describes a notation by how it differs from the handout's "T1 T2 B".
        changes = {"T": prefix, "B": blank, " ": gap}
        if row_gap == gap:
            start, goal = "{start_line}", "{goal_line}"
        else:
            start, goal = START, GOAL
            changes["\n"] = row_gap
        plan = self._substituted({START: opening + start + closing, GOAL: opening + goal + closing})
        return Recipe(
            arguments=plan.arguments,
            files=dict(plan.files),
            stdin="".join(f"{answer}\n" for answer in plan.answers),
            notation={old: new for old, new in changes.items() if old != new},
            source=dict(plan.source),
        )

    def _substituted(self, changes: Mapping[str, str]) -> "Plan":
        """Return the plan with other text in place of some placeholders."""

        def change(template: str) -> str:
            # Go through temporary marks, so that one replacement can't be replaced by the next.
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
            source=tuple((old, change(new)) for old, new in self.source),
        )


class Proof(NamedTuple):
    """How good a working plan is. Greater is better, and earlier fields matter more."""

    takes_goal: bool
    """The program uses the goal that the plan gives it."""
    has_paths: bool
    """The program prints legal paths, and not just the right costs."""
    is_tidy: bool
    """The plan gives no goal that the program ignores, or might take for something else."""


class Bench:
    """Runs plans on the practice boards, for one program."""

    def __init__(self, trials: Trials, practice: str = "") -> None:
        """Use the spare boards that `practice` names, or by default the usual ones."""
        self.trials, self.practice = trials, practice
        own = trials.spare_calibration[practice] if practice else trials.calibration
        cases = {case.name: case for case in own if key_of(case).puzzle.cost}
        self.boards = sorted(cases.values(), key=lambda case: key_of(case).puzzle.cost or 0)
        """One case for each practice board, the easiest first."""
        self.goal = key_of(self.boards[0]).puzzle.goal
        self.usual = [case for case in self.boards if key_of(case).puzzle.goal == self.goal]
        """The cases with that goal. Even a program that has fixed that goal can solve these."""
        self.errors: set[bytes] = set()
        """Everything that the trials so far have printed on stderr."""
        self.unproved: list[Plan] = []
        """The plans that got a legal path on the easiest board, and on no harder one."""
        self.vocabulary = key_of(self.boards[0]).vocabulary
        self._seconds = _QUICK_SECONDS

    def allow_time_for(self, run: Run) -> None:
        """Set the time limit of later trials so that a run like this one has plenty."""
        if not run.limit:
            self._seconds = min(_PATIENT_SECONDS, _QUICK_SECONDS + 3 * run.cpu_seconds)

    def run(self, plan: Plan, case: Case | None = None, *, patient: bool = False) -> Run:
        """Run a plan on one case, by default the easiest. A `patient` run gets more time."""
        seconds = _PATIENT_SECONDS if patient else self._seconds
        run = self.trials.run(plan.recipe(), case or self.usual[0], seconds)
        self.errors.add(run.stderr)
        return run

    def outputs(self, plan: Plan, cases: Sequence[Case], without: bytes = b"") -> list[Output]:
        """Run a plan on each case and read the outputs. Stop at the first that takes too long.

        If an output begins with the same lines as `without`, those are left out.
        """
        outputs = []
        for case in cases:
            run = self.run(plan, case, patient=case is not self.usual[0])
            outputs.append(output_of(case, _without_lines(run, without)))
            if run.limit == "cpu" and not shows_a_solution(outputs[-1]):
                break
        return outputs

    def prove(self, plan: Plan, to_beat: Proof | None = None) -> Proof | None:
        """Test whether a plan works, and return how well. Return None unless it beats `to_beat`.

        A plan works if the program prints a legal path on two boards, or else the optimal cost on
        several.
        """
        (first,) = self.outputs(plan, self.usual[:1])
        at_best = Proof(plan.gives(GOAL), has_path(first), is_tidy=True)
        if not shows_a_solution(first) or (to_beat and at_best <= to_beat):
            return None
        has_paths = has_path(first) and self._has_a_second_path(plan, first)
        if not has_paths and not self._has_costs(plan):
            if has_path(first):
                self.unproved.append(plan)
            return None
        takes_goal = plan.gives(GOAL) and self._solves_backwards(plan, has_paths)
        proof = Proof(takes_goal, has_paths, takes_goal or not plan.gives(GOAL))
        return None if to_beat and proof <= to_beat else proof

    def _has_a_second_path(self, plan: Plan, first: Output) -> bool:
        """Return True if the plan also gets a path on a board with a different first tile.

        A program may read the first tile as the answer to a menu. If that tile never moves, its
        moves are still legal, so one path is not enough proof.
        """
        first_tile = first.puzzle.start[0]
        others = [case for case in self.usual if key_of(case).puzzle.start[0] != first_tile]
        return any(has_path(self.outputs(plan, [case])[0]) for case in others[:2])

    def _has_costs(self, plan: Plan) -> bool:
        """Return True if the program prints the optimal cost, trying two easy boards first."""
        if not all(map(shows_a_solution, self.outputs(plan, self.usual[:2]))):
            return False
        return _always_has_the_cost(self.outputs(plan, self.usual))

    def _solves_backwards(self, plan: Plan, has_paths: bool) -> bool:
        """Return True if the program also solves the puzzle with its two boards swapped.

        This shows that it reads the goal. A program with a fixed goal would have nothing to do.
        """
        backwards = []
        for output in self.outputs(plan.swapped(), self.usual[:1] if has_paths else self.usual):
            puzzle = replace(output.puzzle, start=output.puzzle.goal, goal=output.puzzle.start)
            backwards.append(replace(output, puzzle=puzzle))
        return any(map(has_path, backwards)) if has_paths else _always_has_the_cost(backwards)


def _without_lines(run: Run, first: bytes) -> Run:
    """Return the run without the opening lines that its output shares with `first`."""
    rest = run.stdout
    for line in first.splitlines(keepends=True):
        if not rest.startswith(line):
            break
        rest = rest.removeprefix(line)
    return replace(run, stdout=rest)


def output_of(case: Case, run: Run, asked: str = ALL) -> Output:
    """Read what a run on this case printed."""
    key = key_of(case)
    return read_output(run.stdout, key.puzzle, asked, key.vocabulary)


def has_path(output: Output) -> bool:
    """Return True if the output has a legal path from the start to the goal."""
    path = find_path(output.items, output.puzzle.start, output.puzzle.goal)
    return bool(path and path.moves)


def shows_a_solution(output: Output) -> bool:
    """Return True if the output has a legal path, or a number that may be the cost.

    This is only a first test, since such a number on one board proves nothing.
    """
    return has_path(output) or bool(_places_of_the_cost(output))


def _always_has_the_cost(outputs: Sequence[Output]) -> bool:
    """Return True if the same place in every output has the optimal cost, or one more."""
    if len(outputs) < _MIN_COSTS or len({output.puzzle.cost for output in outputs}) < 2:
        return False
    return bool(set.intersection(*map(_places_of_the_cost, outputs)))


def _places_of_the_cost(output: Output) -> set[tuple[object, ...]]:
    """Return the places where the output has the optimal cost, or one more.

    We look only at the first and last lines of each shape, since a trace may go through every
    number.
    """
    first: dict[tuple[str, int], int | None] = {}
    last = {}
    for text in texts_in(output.items):
        for at, number in enumerate(text.numbers):
            last[text.shape, at] = number.value
            first.setdefault((text.shape, at), number.value)
    cost = output.puzzle.cost or 0
    places: set[tuple[object, ...]] = set()
    for which, values in (("first", first), ("last", last)):
        for place, value in values.items():
            if value is not None and value - cost in (0, 1):
                places.add((which, place, value - cost))
    return places
