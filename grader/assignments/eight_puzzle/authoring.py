"""What faulty 8-puzzle programs print, and puzzles on which to try them."""

import functools
import random
from collections.abc import Callable, Iterator
from typing import NamedTuple

from grader.api import AuthoringHooks, Case, Fields
from grader.assignments.eight_puzzle.bounds import WITH_BLANK
from grader.assignments.eight_puzzle.input_file import read_board
from grader.assignments.eight_puzzle.judging.boards import (
    ALL,
    HEURISTICS,
    REACHABLE,
    Board,
    can_reach,
    rows,
)
from grader.assignments.eight_puzzle.judging.causes import USUAL_GOALS
from grader.assignments.eight_puzzle.judging.key import EightPuzzleKey
from grader.assignments.eight_puzzle.judging.puzzle import Puzzle
from grader.assignments.eight_puzzle.published import report_lines
from reference import eight_puzzle
from reference.eight_puzzle import Solution

# The program that gives up early does so after this many states.
_GIVE_UP_AFTER = 5000


class _Task(NamedTuple):
    start: Board
    goal: Board
    heuristic: str

    def solved(self, *, with_blank: bool = False) -> Solution:
        return _solve(self, with_blank and self.heuristic in WITH_BLANK)

    def report(self, solution: Solution | None = None) -> str:
        lines = report_lines(self.heuristic, self.start, self.goal, *(solution or self.solved()), 0)
        return "\n".join(lines)


@functools.lru_cache(maxsize=64)
def _solve(task: _Task, with_blank: bool) -> Solution:
    if not can_reach(task.start, task.goal):
        return Solution(None, REACHABLE)
    heuristics = WITH_BLANK if with_blank else eight_puzzle.HEURISTICS
    return eight_puzzle.solve(task.start, task.goal, heuristics[task.heuristic])


def _skipping_boards(task: _Task) -> str:
    path, explored = task.solved()
    if path and len(path) > 5:
        path = path[:2] + path[4:]
    return task.report(Solution(path, explored))


def _cost_on_failure(task: _Task) -> str:
    if task.solved().path:
        return task.report()
    return task.report() + "\nCost: 0"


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


_MISTAKES: list[tuple[str, Callable[[_Task], str]]] = [
    ("blank-counted", lambda task: task.report(task.solved(with_blank=True))),
    ("goal-ignored", _to_the_usual_goal),
    ("start-goal-swapped", lambda task: task._replace(start=task.goal, goal=task.start).report()),
    *(("one-heuristic-for-all", _always_using(heuristic)) for heuristic in ("h1", "h2", "h3")),
    ("illegal-path", _skipping_boards),
    ("path-not-shortest", _always_using("h4")),
    ("cost-states-confused", _states_as_cost),
    ("gave-up-early", _giving_up),
    ("cost-on-failure", _cost_on_failure),
]


def _puzzle(case: Case) -> Puzzle:
    assert isinstance(case.key, EightPuzzleKey)
    return case.key.puzzle


def _mistaken_outputs(case: Case) -> Iterator[tuple[int, bytes]]:
    if case.group != ALL:
        task = _Task(_puzzle(case).start, _puzzle(case).goal, case.group)
        for number, (_, output) in enumerate(_MISTAKES):
            yield number, output(task).encode()


def _draw(chance: random.Random) -> Fields:
    """A random case, made by walking away from a goal. A few are then made unsolvable."""
    shuffled = "".join(chance.sample("012345678", 9))
    walk = chance.choices([*USUAL_GOALS, shuffled], [4, 1, 1, 1])
    for _ in range(chance.choice([0, 1, 6, 12, 13, 14, 14, 15, 15, 16, 16, 17])):
        onward = [board for board in eight_puzzle.children(walk[-1]) if board not in walk[-2:]]
        walk.append(chance.choice(onward))
    start, strategy = walk[-1], chance.choices([*HEURISTICS, ALL], [3, 3, 6, 2, 1])[0]
    if strategy in ("h2", "h3") and chance.random() < 0.1:
        start = start.translate(str.maketrans("12", "21"))
    return _fields(start, walk[0], strategy)


def _simpler(fields: Fields) -> Iterator[Fields]:
    """Cases that start nearer the goal, the nearest first, and then those of one heuristic."""
    start, goal = read_board(fields["start"]), read_board(fields["goal"])
    (strategy,) = fields["heuristics"]
    path = _Task(start, goal, "h3").solved().path or ()
    for board in reversed(path[1:]):
        yield _fields(board, goal, strategy)
    if strategy == ALL:
        for heuristic in HEURISTICS:
            yield _fields(start, goal, heuristic)


def _fields(start: Board, goal: Board, strategy: str) -> Fields:
    start_text, goal_text = ("\n".join([*rows(board), ""]) for board in (start, goal))
    return {"start": start_text, "goal": goal_text, "heuristics": [strategy]}


def _size(case: Case) -> int:
    cost = _puzzle(case).cost
    return REACHABLE if cost is None else cost


AUTHORING = AuthoringHooks(
    mistakes=tuple(code for code, _ in _MISTAKES),
    mistaken_outputs=_mistaken_outputs,
    rewards_giving_up=lambda case: _puzzle(case).cost is None,
    size=_size,
    draw=lambda chance, _: [_draw(chance)],
    simpler=_simpler,
    usual_runs=24,
)
