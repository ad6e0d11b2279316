"""The 3-digit puzzle, and six strategies for it."""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from reference.search import Cheapest, Fringe, Improving, Node, Queue, Stack, search

EXPANSION_LIMIT = 1000


class State(NamedTuple):
    """Two nodes are duplicates if both fields are equal, since they have the same children."""

    digits: str
    last_changed: int | None = None


@dataclass(frozen=True)
class Puzzle:
    start: str
    goal: str
    forbidden: frozenset[str] = frozenset()

    def children(self, state: State) -> Iterator[State]:
        """The legal next states: digit by digit from the left, with -1 before +1."""
        for place, step in itertools.product(range(3), (-1, +1)):
            digit = int(state.digits[place]) + step
            if place == state.last_changed or not 0 <= digit <= 9:
                continue
            digits = f"{state.digits[:place]}{digit}{state.digits[place + 1 :]}"
            if digits not in self.forbidden:
                yield State(digits, place)

    def heuristic(self, node: Node[State]) -> int:
        """The sum of each digit's distance from the goal's."""
        pairs = zip(node.state.digits, self.goal, strict=True)
        return sum(abs(int(digit) - int(wanted)) for digit, wanted in pairs)

    def explore(self, fringe: Fringe[State]) -> Iterator[Node[State]]:
        return search(State(self.start), self.children, fringe)


def breadth_first(puzzle: Puzzle) -> Iterator[Node[State]]:
    return puzzle.explore(Queue())


def depth_first(puzzle: Puzzle) -> Iterator[Node[State]]:
    return puzzle.explore(Stack())


def iterative_deepening(puzzle: Puzzle) -> Iterator[Node[State]]:
    """Each pass is a new search, so it forgets what the last one expanded."""
    for depth_limit in itertools.count():
        yield from puzzle.explore(Stack(depth_limit))


def greedy(puzzle: Puzzle) -> Iterator[Node[State]]:
    return puzzle.explore(Cheapest(puzzle.heuristic))


def a_star(puzzle: Puzzle) -> Iterator[Node[State]]:
    return puzzle.explore(Cheapest(lambda node: node.depth + puzzle.heuristic(node)))


def hill_climbing(puzzle: Puzzle) -> Iterator[Node[State]]:
    return puzzle.explore(Improving(puzzle.heuristic))


STRATEGIES: dict[str, Callable[[Puzzle], Iterator[Node[State]]]] = {
    "B": breadth_first,
    "D": depth_first,
    "I": iterative_deepening,
    "G": greedy,
    "A": a_star,
    "H": hill_climbing,
}


class Solution(NamedTuple):
    path: tuple[str, ...] | None
    expanded: tuple[str, ...]

    def __str__(self) -> str:
        first_line = ",".join(self.path) if self.path else "No solution found."
        return f"{first_line}\n{','.join(self.expanded)}"


def solve(puzzle: Puzzle, letter: str, limit: int = EXPANSION_LIMIT) -> Solution:
    """Runs the strategy until it expands the goal, runs out of nodes or reaches the limit."""
    expanded = []
    for node in itertools.islice(STRATEGIES[letter](puzzle), limit):
        expanded.append(node.state.digits)
        if node.state.digits == puzzle.goal:
            return Solution(tuple(state.digits for state in node.path()), tuple(expanded))
    return Solution(None, tuple(expanded))
