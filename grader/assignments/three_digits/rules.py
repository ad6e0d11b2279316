"""The rules of the search as settings, so that a mistake can be written as a change to one."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

from grader.assignments.three_digits.judging.moves import MOVES, Move, distance, neighbours


class Node(NamedTuple):
    digits: str
    last_changed: int | None
    depth: int
    parent: "Node | None"

    def path_to_start(self) -> Iterator["Node"]:
        """This node, then its parent, and so on."""
        node: Node | None = self
        while node:
            yield node
            node = node.parent


DuplicateTest = Literal["on pop", "on push", "expanded, on push", "ancestors", "never"]
"""When and against what a node is tested.

"on pop" and "expanded, on push" test it against the expanded nodes, and "on push" against every
node that has been added to the fringe.
"""


@dataclass(frozen=True)
class Rules:
    """The defaults are the handout's rules."""

    strategy: str | None = None
    """Run this strategy, whichever is asked for."""
    moves: tuple[Move, ...] = MOVES
    neighbours: Callable[[str, tuple[Move, ...]], Iterable[tuple[str, int]]] = neighbours
    start_last_changed: int | None = None
    repeatable: tuple[int, ...] = ()
    """The digits that may change twice in a row."""
    avoided: Callable[[tuple[str, ...], str], tuple[str, ...]] = lambda forbidden, goal: forbidden
    """The forbidden states that the search really avoids."""
    identity: Callable[[Node], Hashable] = lambda node: node[:2]
    """What two nodes must share to be duplicates."""
    duplicate_test: DuplicateTest = "on pop"
    duplicates_are: Literal["dropped", "listed", "counted", "fatal"] = "dropped"
    revisits_start: bool = True
    reopens_shallower: bool = False
    goal_test: Literal["on pop", "on push", "on push, listed"] = "on pop"
    heuristic: Callable[[str, str], int] = distance
    cost_so_far: Callable[[Node, Callable[[str], int]], int] = lambda node, estimate: node.depth
    skips_after_forbidden: Literal["nothing", "digit", "all"] = "nothing"
    """Which of the later children are lost after a forbidden one."""
    tie: Callable[[int, int, Node], object] = lambda parent, child, node: (-parent, -child)
    """Orders nodes of equal cost, given the parent's expansion number and the child's index."""
    hill_takes_worse: bool = False
    limit: Callable[[int], int] = lambda limit: limit
    """The expansion limit that the search uses, given the course's."""
    limit_is_per_pass: bool = False
    first_depth: int = 0
    passes_share_closed: bool = False
    lists_every_pass: bool = True
