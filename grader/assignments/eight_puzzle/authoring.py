"""The 8-puzzle's part in `audit`, `generate` and `hunt`.

It makes random puzzles, checks that a set of cases stops a program from making up its count of
explored states, and imitates what faulty programs print.
"""

import functools
import heapq
import itertools
import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from grader.api import Authoring, Case, Fields, Programs
from grader.assignments.eight_puzzle.bounds import RIGHT, WITH_BLANK, StateSpace
from grader.assignments.eight_puzzle.formats import read_board, report_lines
from grader.assignments.eight_puzzle.judging.boards import (
    ALL,
    HEURISTICS,
    REACHABLE,
    Board,
    can_reach,
    rows,
)
from grader.assignments.eight_puzzle.judging.judge import USUAL_GOALS
from grader.assignments.eight_puzzle.judging.key import key_of
from grader.assignments.eight_puzzle.judging.puzzle import USUAL, Puzzle, Ranges
from reference import eight_puzzle
from reference.eight_puzzle import Solution

_INFORMED = ("h2", "h3")
"""The heuristics whose counts a program must not be able to guess.

With h1 the count really does follow from the depth, and with h4 it has no bounds.
"""

# The depths tried by `contrasting_starts`. Shallower boards differ too little, and deeper ones
# take longer.
_DEPTHS = (12, 13, 14)
# The mistake `gave-up-early` stops after this many states.
_GIVE_UP_AFTER = 5000


class EightPuzzleAuthoring(Authoring):
    usual_runs = 24
    # The keys are slow to make, and most boards catch most of the mistakes.
    candidates_per_run = 1.25

    def __init__(self) -> None:
        self.mistakes = tuple(code for code, _ in _MISTAKES)

    def mistaken_outputs(self, case: Case) -> Iterator[tuple[int, bytes]]:
        if case.group != ALL:
            task = _Task(_puzzle(case).start, _puzzle(case).goal, case.group)
            for number, (_, output) in enumerate(_MISTAKES):
                yield number, output(task).encode()

    def rewards_giving_up(self, case: Case) -> bool:
        return _puzzle(case).cost is None

    def guessable(self, cases: Sequence[Case]) -> Iterator[str]:
        for heuristic in _INFORMED:
            puzzles = []
            for case in cases:
                if case.group in (heuristic, ALL) and case.points:
                    puzzles.append(_puzzle(case))
            if puzzles and can_be_guessed(puzzles, heuristic):
                yield f"{heuristic}: the number of states explored, from the depth and h(start)"

    def draw(self, chance: random.Random, programs: Programs) -> list[Fields]:
        """Make a random case by walking away from a goal. A few are then made unsolvable."""
        if chance.random() < 0.05:
            return [_draw_long_path(chance, _closing_on_generation, USUAL_GOALS[0])]
        shuffled = "".join(chance.sample("012345678", 9))
        (goal,) = chance.choices([*USUAL_GOALS, shuffled], [4, 1, 1, 1])
        moves = chance.choice([0, 1, 6, 12, 13, 14, 14, 15, 15, 16, 16, 17])
        start = walk_from(goal, moves, chance)
        (strategy,) = chance.choices([*HEURISTICS, ALL], [3, 3, 6, 2, 1])
        if strategy in _INFORMED and chance.random() < 0.1:
            start = _unsolvable(start)
        return [_fields(start, goal, strategy)]

    def draw_rare(self, chance: random.Random) -> Iterator[Fields]:
        """Make two cases in which a faulty search finds a longer path, and an unsolvable one."""
        yield _draw_long_path(chance, _closing_on_generation, USUAL_GOALS[0])
        # For any one goal, very few boards get a longer path when the blank is counted. The course
        # would often have the usual goal's already, so this case has a random goal.
        goal = "".join(chance.sample("12345678", 8)) + eight_puzzle.BLANK
        yield _draw_long_path(chance, lambda task: task.solved(with_blank=True), goal)
        start = _unsolvable(walk_from(USUAL_GOALS[0], 14, chance))
        yield _fields(start, USUAL_GOALS[0], chance.choice(_INFORMED))

    def draw_unguessable(self, chance: random.Random) -> Iterator[Fields]:
        for heuristic in _INFORMED:
            for start in contrasting_starts(chance, USUAL_GOALS[0], heuristic):
                yield _fields(start, USUAL_GOALS[0], heuristic)

    def simpler(self, fields: Fields) -> Iterator[Fields]:
        """Yield cases that start nearer the goal, the nearest first, then each heuristic alone."""
        start, goal = read_board(fields["start"]), read_board(fields["goal"])
        (strategy,) = fields["heuristics"]
        path = _Task(start, goal, "h3").solved().path or ()
        for board in reversed(path[1:]):
            yield _fields(board, goal, strategy)
        if strategy == ALL:
            for heuristic in HEURISTICS:
                yield _fields(start, goal, heuristic)

    def size(self, case: Case) -> int:
        """Return the length of the shortest path. An unsolvable puzzle counts as the largest."""
        cost = _puzzle(case).cost
        return REACHABLE if cost is None else cost


def _puzzle(case: Case) -> Puzzle:
    return key_of(case).puzzle


def _fields(start: Board, goal: Board, strategy: str) -> Fields:
    start_text, goal_text = ("\n".join([*rows(board), ""]) for board in (start, goal))
    return {"start": start_text, "goal": goal_text, "heuristics": [strategy]}


def _unsolvable(start: Board) -> Board:
    """Swap two tiles, so that the board can no longer reach its goal."""
    return start.translate(str.maketrans("12", "21"))


def _draw_long_path(
    chance: random.Random, faulty: Callable[["_Task"], Solution], goal: Board
) -> Fields:
    """Draw boards until the faulty search finds a path that is not the shortest. Few do."""
    moves = 14
    while True:
        task = _Task(walk_from(goal, moves, chance), goal, "h3")
        # The walk is itself a path, so one with more moves is not the shortest.
        if len(faulty(task).path or ()) - 1 > moves:
            return _fields(*task)


def walk_from(board: Board, moves: int, chance: random.Random) -> Board:
    """Return the board at the end of a random walk that never undoes its last move."""
    walk = [board]
    for _ in range(moves):
        onward = [child for child in eight_puzzle.children(walk[-1]) if child not in walk[-2:]]
        walk.append(chance.choice(onward))
    return walk[-1]


class _Profile(NamedTuple):
    """A puzzle's depth and h(start), which a program could guess from, and its right counts."""

    depth: int
    estimate: int
    counts: Ranges

    def contrasts_with(self, other: "_Profile") -> bool:
        """Return True if the two agree in depth and h(start), but share no right count."""
        if (self.depth, self.estimate) != (other.depth, other.estimate):
            return False
        for convention in USUAL:
            mine, theirs = self.counts[convention], other.counts[convention]
            if mine.stop > theirs.start and theirs.stop > mine.start:
                return False
        return True


def can_be_guessed(puzzles: Iterable[Puzzle], heuristic: str) -> bool:
    """Return True if a program could pass by making up its count from the depth and h(start).

    To rule that out takes two puzzles that agree in both, and yet have no right count in common.
    """
    profiles = []
    for puzzle in puzzles:
        if puzzle.cost is not None:
            estimate = eight_puzzle.HEURISTICS[heuristic](puzzle.start, puzzle.goal)
            profiles.append(_Profile(puzzle.cost, estimate, puzzle.counts[heuristic].right))
    return not any(one.contrasts_with(two) for one, two in itertools.combinations(profiles, 2))


def contrasting_starts(chance: random.Random, goal: Board, heuristic: str) -> tuple[Board, Board]:
    """Return two random starts whose counts can't both be guessed. It takes dozens of draws."""
    seen: dict[Board, _Profile] = {}
    while True:
        start = walk_from(goal, chance.choice(_DEPTHS), chance)
        space = StateSpace(start, goal)
        estimate = eight_puzzle.HEURISTICS[heuristic](start, goal)
        profile = _Profile(space.cost, estimate, space.right(heuristic))
        for other, other_profile in seen.items():
            if profile.contrasts_with(other_profile):
                return other, start
        seen[start] = profile


class _Task(NamedTuple):
    """One search that a program is asked to run."""

    start: Board
    goal: Board
    heuristic: str

    def solved(self, *, with_blank: bool = False) -> Solution:
        return _solve(self, with_blank and self.heuristic in WITH_BLANK)

    def report(self, solution: Solution | None = None) -> str:
        """Return the report of `solution`, which by default is the right one."""
        lines = report_lines(self.heuristic, self.start, self.goal, *(solution or self.solved()), 0)
        return "\n".join(lines)


@functools.lru_cache(maxsize=64)
def _solve(task: _Task, with_blank: bool) -> Solution:
    if not can_reach(task.start, task.goal):
        return Solution(None, REACHABLE)
    heuristics = WITH_BLANK if with_blank else RIGHT
    return eight_puzzle.solve(task.start, task.goal, heuristics[task.heuristic])


def _skipping_boards(task: _Task) -> str:
    path, explored = task.solved()
    if path and len(path) > 5:
        path = path[:2] + path[4:]
    return task.report(Solution(path, explored))


def _cost_on_failure(task: _Task) -> str:
    if task.solved().path:
        return task.report()
    return task.report().replace("Time taken", "Optimal cost of the path: 0\nTime taken")


def _to_the_usual_goal(task: _Task) -> str:
    if task.goal == USUAL_GOALS[0]:
        return task.report()
    # Which heuristic finds the wrong goal hardly matters, and h1 could take every state.
    return task._replace(goal=USUAL_GOALS[0], heuristic="h3").report()


def _giving_up(task: _Task) -> str:
    if task.solved().explored > _GIVE_UP_AFTER:
        return task.report(Solution(None, _GIVE_UP_AFTER))
    return task.report()


def _states_as_cost(task: _Task) -> str:
    states = len(task.solved().path or ())
    return task.report().replace(f"of the path: {states - 1}", f"of the path: {states}")


def _always_using(heuristic: str) -> Callable[[_Task], str]:
    return lambda task: task.report(task._replace(heuristic=heuristic).solved())


def _closing_on_generation(task: _Task) -> Solution:
    """Run an A* that never queues a state twice, and takes the deepest of those that tie."""
    if task.heuristic not in _INFORMED or not can_reach(task.start, task.goal):
        return task.solved()
    estimate = RIGHT[task.heuristic]
    fringe: list[tuple[int, int, tuple[Board, ...]]] = [(0, 0, (task.start,))]
    seen, explored = {task.start}, 1
    while True:
        _, _, path = heapq.heappop(fringe)
        if path[-1] == task.goal:
            return Solution(path, explored)
        explored += 1
        for child in set(eight_puzzle.children(path[-1])) - seen:
            seen.add(child)
            f = len(path) + estimate(child, task.goal)
            heapq.heappush(fringe, (f, -len(path), (*path, child)))


# Each known mistake's code, and a function that returns the report that it prints.
_MISTAKES: list[tuple[str, Callable[[_Task], str]]] = [
    ("blank-counted", lambda task: task.report(task.solved(with_blank=True))),
    ("closed-on-generation", lambda task: task.report(_closing_on_generation(task))),
    ("goal-ignored", _to_the_usual_goal),
    ("start-goal-swapped", lambda task: task._replace(start=task.goal, goal=task.start).report()),
    *(("one-heuristic-for-all", _always_using(heuristic)) for heuristic in ("h1", "h2", "h3")),
    ("illegal-path", _skipping_boards),
    ("path-not-shortest", _always_using("h4")),
    ("cost-states-confused", _states_as_cost),
    ("gave-up-early", _giving_up),
    ("cost-on-failure", _cost_on_failure),
]
