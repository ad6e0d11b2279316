"""A record of the reference's search, from which its fringe at any step can be worked out."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

Move = tuple[int, int]
"""Which digit changes, and by how much."""

MOVES: tuple[Move, ...] = tuple(itertools.product(range(3), (-1, +1)))


class TracedNode(NamedTuple):
    digits: str
    last_changed: int | None
    depth: int
    parent: int | None
    """An index into the expansions."""


@functools.cache
def neighbours(
    digits: str, moves: tuple[Move, ...] = MOVES, wraps: bool = False
) -> tuple[tuple[str, int], ...]:
    """Return each state that is one move away, with the place of the digit that changes."""
    found = []
    for place, step in moves:
        digit = int(digits[place]) + step
        if wraps or 0 <= digit <= 9:
            found.append((f"{digits[:place]}{digit % 10}{digits[place + 1 :]}", place))
    return tuple(found)


def distance(digits: str, goal: str) -> int:
    """Return the heuristic: the sum of each digit's distance from the goal's."""
    return sum(abs(int(digit) - int(wanted)) for digit, wanted in zip(digits, goal, strict=True))


@dataclass(frozen=True)
class Trace:
    """The nodes that the reference expanded, in order.

    A method that takes `step` describes the search just before the expansion of that index.
    """

    letter: str
    start: str
    goal: str
    forbidden: frozenset[str]
    limit: int
    """The course's limit on expansions."""
    expansions: tuple[TracedNode, ...]
    after_duplicates: frozenset[int]
    """The steps at which a duplicate left the fringe first."""

    def current_pass(self, step: int) -> range:
        """Return the indices of the expansions since IDS last restarted.

        The other strategies have only one pass.
        """
        return range(max((root for root in self._roots if root < step), default=0), step)

    def depth_limit(self, step: int) -> float:
        if self.letter != "I":
            return float("inf")
        return sum(root < step for root in self._roots) - 1

    def children(self, index: int) -> Iterator[TracedNode]:
        node = self.expansions[index]
        for digits, place in neighbours(node.digits):
            if place != node.last_changed and digits not in self.forbidden:
                yield TracedNode(digits, place, node.depth + 1, index)

    def expanded(self, digits: str, step: int) -> list[int]:
        """Return the indices of this pass's expansions that have these digits."""
        span = self.current_pass(step)
        return [index for index in self._by_digits.get(digits, ()) if index in span]

    def generated(self, digits: str, step: int) -> list[TracedNode]:
        """Return the nodes with these digits that this pass has generated.

        Hill-climbing keeps only the children of the last expansion.
        """
        nodes = []
        for neighbour, _ in neighbours(digits):
            for parent in self.expanded(neighbour, step):
                if self.letter != "H" or parent == step - 1:
                    nodes += [child for child in self.children(parent) if child.digits == digits]
        return nodes

    def original_of(self, node: TracedNode, step: int) -> int | None:
        """Return the index of the expansion that makes `node` a duplicate, if there is one."""
        for index in self.expanded(node.digits, step):
            if self.expansions[index].last_changed == node.last_changed:
                return index
        return None

    def cost(self, node: TracedNode) -> int:
        """Return g + h for A*, and h for the other strategies."""
        estimate = distance(node.digits, self.goal)
        return node.depth + estimate if self.letter == "A" else estimate

    @cached_property
    def _roots(self) -> list[int]:
        return [index for index, node in enumerate(self.expansions) if node.parent is None]

    @cached_property
    def _by_digits(self) -> dict[str, list[int]]:
        indices = defaultdict(list)
        for index, node in enumerate(self.expansions):
            indices[node.digits].append(index)
        return indices
