"""The right search as data, from which its fringe at any moment can be read."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from grader.assignments.three_digits.judging.moves import distance, neighbours


class TracedNode(NamedTuple):
    digits: str
    place: int | None
    """The digit that changed last."""
    depth: int
    parent: int | None
    """An index into the expansions."""


@dataclass(frozen=True)
class Trace:
    letter: str
    start: str
    goal: str
    forbidden: frozenset[str]
    expansions: tuple[TracedNode, ...]

    def current_pass(self, moment: int) -> range:
        """The expansions that still matter just before expansion `moment`."""
        return range(max((root for root in self._roots if root < moment), default=0), moment)

    def depth_limit(self, moment: int) -> float:
        return (
            sum(root < moment for root in self._roots) - 1 if self.letter == "I" else float("inf")
        )

    def children(self, index: int) -> Iterator[TracedNode]:
        node = self.expansions[index]
        for digits, place in neighbours(node.digits):
            if place != node.place and digits not in self.forbidden:
                yield TracedNode(digits, place, node.depth + 1, index)

    def expanded(self, digits: str, moment: int) -> list[int]:
        """When these digits have been expanded."""
        span = self.current_pass(moment)
        return [index for index in self._by_digits.get(digits, ()) if index in span]

    def generated(self, digits: str, moment: int) -> list[TracedNode]:
        """The nodes with these digits that have been generated. Hill-climbing forgets old ones."""
        parents = [at for other, _ in neighbours(digits) for at in self.expanded(other, moment)]
        parents = [at for at in parents if self.letter != "H" or at == moment - 1]
        return [child for at in parents for child in self.children(at) if child.digits == digits]

    def original_of(self, node: TracedNode, moment: int) -> int | None:
        """The expansion that makes `node` a duplicate."""
        twins = self.expanded(node.digits, moment)
        return next((at for at in twins if self.expansions[at].place == node.place), None)

    def cost(self, node: TracedNode) -> int:
        return distance(node.digits, self.goal) + node.depth * (self.letter == "A")

    @cached_property
    def _roots(self) -> list[int]:
        return [index for index, node in enumerate(self.expansions) if node.parent is None]

    @cached_property
    def _by_digits(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for index, node in enumerate(self.expansions):
            places[node.digits].append(index)
        return places
